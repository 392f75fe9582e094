//! Gathers the values of one key, and turns them into an Arrow array.

use std::sync::Arc;

use arrow_array::{
    ArrayRef, BinaryArray, Float32Array, Int64Array, ListArray, NullArray, StringArray,
};
use arrow_buffer::{NullBuffer, NullBufferBuilder, OffsetBuffer};
use arrow_schema::{DataType, Field};
use serde::Deserialize;
use tfrecord::example::List;

use super::Cause;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ValueType {
    /// The key never has a list, so nothing tells its type.
    Null,
    Int64,
    Float32,
    String,
    Binary,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Shape {
    Scalar,
    List,
    /// A feature list: a list of steps, each of which is a list.
    Steps,
}

pub fn data_type(value_type: ValueType, shape: Shape) -> DataType {
    let value = match value_type {
        ValueType::Null => DataType::Null,
        ValueType::Int64 => DataType::Int64,
        ValueType::Float32 => DataType::Float32,
        ValueType::String => DataType::Utf8,
        ValueType::Binary => DataType::Binary,
    };
    match shape {
        Shape::Scalar => value,
        Shape::List => DataType::new_list(value, true),
        Shape::Steps => DataType::new_list(DataType::new_list(value, true), true),
    }
}

#[inline(always)]
pub fn is_utf8(value: &[u8]) -> bool {
    value.is_ascii() || str::from_utf8(value).is_ok()
}

/// Takes the items, and leaves room for about as many, since batches resemble each other.
fn take<T>(items: &mut Vec<T>) -> Vec<T> {
    let room = items.len() + items.len() / 16;
    std::mem::replace(items, Vec::with_capacity(room))
}

/// Where each of a run of lists or strings starts, and where the last one ends.
struct Offsets(Vec<i32>);

impl Default for Offsets {
    fn default() -> Self {
        Self(vec![0])
    }
}

impl Offsets {
    #[inline(always)]
    fn count(&self) -> usize {
        self.0.len() - 1
    }

    /// The caller keeps a batch below 2 GiB.
    #[inline(always)]
    fn end_at(&mut self, end: usize) {
        self.0.push(end as i32);
    }

    fn pad_to(&mut self, count: usize) {
        self.0.resize(count + 1, self.0[self.count()]);
    }

    fn finish(&mut self) -> OffsetBuffer<i32> {
        let offsets = take(&mut self.0);
        self.0.push(0);
        OffsetBuffer::new(offsets.into())
    }

    fn finish_lists(&mut self, items: ArrayRef, nulls: Option<NullBuffer>) -> ArrayRef {
        let field = Arc::new(Field::new_list_field(items.data_type().clone(), true));
        Arc::new(ListArray::new(field, self.finish(), items, nulls))
    }
}

/// The values of many lists of one type, end to end.
pub struct Values {
    value_type: ValueType,
    ints: Vec<i64>,
    floats: Vec<f32>,
    bytes: Vec<u8>,
    byte_offsets: Offsets,
    count: usize,
}

impl Values {
    pub fn new(value_type: ValueType) -> Self {
        let (ints, floats, bytes, byte_offsets) = Default::default();
        Self { value_type, ints, floats, bytes, byte_offsets, count: 0 }
    }

    /// `column` is for the error.
    #[inline(always)]
    pub fn append(&mut self, list: List, column: usize) -> Result<(), Box<Cause>> {
        match (list, self.value_type) {
            (List::Ints(mut ints), ValueType::Int64) if ints.len() == 1 => {
                self.ints.push(ints.next().unwrap_or_default());
            }
            (List::Ints(ints), ValueType::Int64) => {
                // Filling a slice is faster than pushing, which stores the length every time.
                self.ints.resize(self.count + ints.len(), 0);
                ints.decode_into(&mut self.ints[self.count..]);
            }
            (List::Floats(floats), ValueType::Float32) => match floats.packed() {
                Some(&[word]) => self.floats.push(f32::from_le_bytes(word)),
                Some(words) => {
                    self.floats.extend(words.iter().map(|&word| f32::from_le_bytes(word)))
                }
                None => self.floats.extend(floats),
            },
            (List::Bytes(values), ValueType::String | ValueType::Binary) => {
                for value in values {
                    if self.value_type == ValueType::String && !is_utf8(value) {
                        return Err(Cause::NotUtf8 { column }.into());
                    }
                    self.bytes.extend_from_slice(value);
                    self.byte_offsets.end_at(self.bytes.len());
                }
            }
            (List::None, _) => {}
            (List::Malformed, _) => return Err(Cause::MalformedList { column }.into()),
            _ => return Err(Cause::WrongType { column, found: list.kind() }.into()),
        }
        self.count += list.count();
        Ok(())
    }

    /// Adds the placeholders that Arrow keeps for null values.
    fn pad_to(&mut self, count: usize) {
        self.count = count;
        match self.value_type {
            ValueType::Null => {}
            ValueType::Int64 => self.ints.resize(count, 0),
            ValueType::Float32 => self.floats.resize(count, 0.0),
            ValueType::String | ValueType::Binary => self.byte_offsets.pad_to(count),
        }
    }

    /// Takes the values, and starts again.
    pub fn finish(&mut self, nulls: Option<NullBuffer>) -> ArrayRef {
        let count = std::mem::take(&mut self.count);
        let mut strings = || (self.byte_offsets.finish(), take(&mut self.bytes).into());
        match self.value_type {
            ValueType::Null => Arc::new(NullArray::new(count)),
            ValueType::Int64 => Arc::new(Int64Array::new(take(&mut self.ints).into(), nulls)),
            ValueType::Float32 => Arc::new(Float32Array::new(take(&mut self.floats).into(), nulls)),
            ValueType::String => {
                let (offsets, bytes) = strings();
                Arc::new(StringArray::new(offsets, bytes, nulls))
            }
            ValueType::Binary => {
                let (offsets, bytes) = strings();
                Arc::new(BinaryArray::new(offsets, bytes, nulls))
            }
        }
    }
}

/// One column of a batch. Rows are set in ascending order, and those that are not set are null.
pub struct Column {
    number: usize,
    shape: Shape,
    values: Values,
    lists: Offsets,
    steps: Offsets,
    nulls: NullBufferBuilder,
    rows: usize,
}

impl Column {
    pub fn new(number: usize, value_type: ValueType, shape: Shape) -> Self {
        let (values, nulls) = (Values::new(value_type), NullBufferBuilder::new(0));
        let (lists, steps) = Default::default();
        Self { number, shape, values, lists, steps, nulls, rows: 0 }
    }

    /// After an error, the column must not be used again.
    #[inline(always)]
    pub fn set(&mut self, row: usize, list: List) -> Result<(), Box<Cause>> {
        let (column, count) = (self.number, list.count());
        self.pad_to(row);
        self.values.append(list, column)?;
        match (self.shape, count) {
            (Shape::Scalar, 1) => {}
            (Shape::Scalar, 0) => return Ok(()),
            (Shape::Scalar, _) => return Err(Cause::SeveralValues { column, count }.into()),
            _ if matches!(list, List::None) => return Ok(()),
            _ => self.lists.end_at(self.values.count),
        }
        self.end_row();
        Ok(())
    }

    pub fn set_steps(&mut self, row: usize, steps: &[&[u8]]) -> Result<(), Box<Cause>> {
        self.pad_to(row);
        for step in steps {
            self.values.append(List::parse(step), self.number)?;
            self.lists.end_at(self.values.count);
        }
        self.steps.end_at(self.lists.count());
        self.end_row();
        Ok(())
    }

    #[inline(always)]
    fn end_row(&mut self) {
        self.nulls.append_non_null();
        self.rows += 1;
    }

    #[inline(always)]
    fn pad_to(&mut self, rows: usize) {
        if self.rows < rows {
            self.add_nulls(rows);
        }
    }

    #[inline(never)]
    fn add_nulls(&mut self, rows: usize) {
        self.nulls.append_n_nulls(rows - self.rows);
        self.rows = rows;
        match self.shape {
            Shape::Scalar => self.values.pad_to(rows),
            Shape::List => self.lists.pad_to(rows),
            Shape::Steps => self.steps.pad_to(rows),
        }
    }

    /// Takes the rows, and starts again.
    pub fn finish(&mut self, rows: usize) -> ArrayRef {
        self.pad_to(rows);
        self.rows = 0;
        let nulls = self.nulls.finish();
        match self.shape {
            Shape::Scalar => self.values.finish(nulls),
            Shape::List => self.lists.finish_lists(self.values.finish(None), nulls),
            Shape::Steps => {
                let lists = self.lists.finish_lists(self.values.finish(None), None);
                self.steps.finish_lists(lists, nulls)
            }
        }
    }
}
