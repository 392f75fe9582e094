//! The three kinds of list in a `Feature`. Each is validated once and then read in place.

use std::cell::Cell;

use serde::{Deserialize, Serialize};

use super::message::{Quirk, Quirks};
use super::varints;
use super::wire::{Malformed, Wire, delimited_tag};

const BYTES_LIST: u8 = delimited_tag(1);
const FLOAT_LIST: u8 = delimited_tag(2);
const INT64_LIST: u8 = delimited_tag(3);
const DELIMITED: u8 = delimited_tag(1);
const ONE_FLOAT: u8 = 1 << 3 | 5;
const ONE_VARINT: u8 = 1 << 3;

/// The type of a [`List`], without its values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// No list is set.
    None,
    /// A `BytesList`.
    Bytes,
    /// A `FloatList`.
    Float,
    /// An `Int64List`.
    Int64,
    /// TensorFlow cannot parse the feature.
    Malformed,
}

/// The values of one feature, borrowed from the payload.
#[derive(Clone, Copy)]
pub enum List<'a> {
    /// No list is set, which TensorFlow treats like an absent key.
    None,
    /// A `BytesList`.
    Bytes(Bytes<'a>),
    /// A `FloatList`.
    Floats(Floats<'a>),
    /// An `Int64List`.
    Ints(Ints<'a>),
    /// `parse_example` fails if it is asked for this key.
    Malformed,
}

impl<'a> List<'a> {
    /// Reads a serialised `Feature`.
    #[inline]
    pub fn parse(feature: &'a [u8]) -> Self {
        Self::parse_with_quirks(feature, &Cell::default())
    }

    /// Like [`parse`](Self::parse), and adds the feature's unusual encodings to `quirks`.
    #[inline(always)]
    pub fn parse_with_quirks(feature: &'a [u8], quirks: &Cell<Quirks>) -> Self {
        Self::parse_short(feature).unwrap_or_else(|| Self::parse_any(feature, quirks))
    }

    /// The fast path of [`parse`](Self::parse). Returns `None` unless the feature is under 128
    /// bytes long and is filled by one packed chunk or one string.
    #[inline(always)]
    pub fn parse_short(feature: &'a [u8]) -> Option<Self> {
        let &[tag, outer @ 0..0x80, DELIMITED, inner, ref data @ ..] = feature else { return None };
        if usize::from(outer) != data.len() + 2 || usize::from(inner) != data.len() {
            return None;
        }
        match (tag, data) {
            (BYTES_LIST, _) => Some(Self::Bytes(Bytes { data: &feature[2..], count: 1 })),
            (FLOAT_LIST, _) if inner % 4 == 0 => {
                Some(Self::Floats(Floats { data, stride: 4, count: data.len() / 4 }))
            }
            (INT64_LIST, [0x80..=0xff, 0..0x80]) => {
                Some(Self::Ints(Ints { data, count: 1, tagged: false }))
            }
            (INT64_LIST, _) if data.is_ascii() => {
                Some(Self::Ints(Ints { data, count: data.len(), tagged: false }))
            }
            _ => None,
        }
    }

    #[inline(never)]
    fn parse_any(feature: &'a [u8], quirks: &Cell<Quirks>) -> Self {
        let mut found = quirks.get();
        let Ok(list) = Self::try_parse(feature, &mut found) else { return Self::Malformed };
        quirks.set(found);
        list
    }

    #[inline]
    fn try_parse(feature: &'a [u8], quirks: &mut Quirks) -> Result<Self, Malformed> {
        let [tag, rest @ ..] = feature else { return Ok(Self::None) };
        let mut rest = Wire(rest);
        let (list, overran) = rest.message()?;
        quirks.add_if(overran, Quirk::Overrun);
        if !rest.is_empty() {
            note_leftover(rest, &[BYTES_LIST, FLOAT_LIST, INT64_LIST], Quirk::SecondList, quirks);
        }
        match *tag {
            BYTES_LIST => Bytes::parse(list).map(Self::Bytes),
            FLOAT_LIST => Floats::parse(list, quirks).map(Self::Floats),
            INT64_LIST => Ints::parse(list, quirks).map(Self::Ints),
            _ => Err(Malformed),
        }
    }

    /// Whether a feature starts with something other than a list. TensorFlow fails on one even if
    /// its key comes again, which otherwise replaces it.
    #[inline]
    pub fn has_unknown_kind(feature: &[u8]) -> bool {
        !matches!(feature, [] | [BYTES_LIST | FLOAT_LIST | INT64_LIST, ..])
    }

    /// The type of the list.
    #[inline]
    pub fn kind(&self) -> Kind {
        match self {
            Self::None => Kind::None,
            Self::Bytes(_) => Kind::Bytes,
            Self::Floats(_) => Kind::Float,
            Self::Ints(_) => Kind::Int64,
            Self::Malformed => Kind::Malformed,
        }
    }

    /// The number of values, which is 0 if the list is absent or malformed.
    #[inline]
    pub fn count(&self) -> usize {
        match self {
            Self::Bytes(list) => list.len(),
            Self::Floats(list) => list.len(),
            Self::Ints(list) => list.len(),
            Self::None | Self::Malformed => 0,
        }
    }

    /// The values if they are byte strings, and otherwise an empty iterator.
    #[inline]
    pub fn bytes(self) -> Bytes<'a> {
        if let Self::Bytes(list) = self { list } else { Bytes { data: &[], count: 0 } }
    }

    /// The values if they are floats, and otherwise an empty iterator.
    #[inline]
    pub fn floats(self) -> Floats<'a> {
        if let Self::Floats(list) = self { list } else { Floats { data: &[], stride: 4, count: 0 } }
    }

    /// The values if they are integers, and otherwise an empty iterator.
    #[inline]
    pub fn ints(self) -> Ints<'a> {
        if let Self::Ints(list) = self { list } else { Ints { data: &[], count: 0, tagged: false } }
    }
}

/// TensorFlow ignores what follows a list. Protobuf does not, unless it is all unknown fields.
#[cold]
fn note_leftover(mut rest: Wire, known_tags: &[u8], quirk: Quirk, quirks: &mut Quirks) {
    while !rest.is_empty() {
        match rest.skip_field() {
            Ok((tag, false)) if tag >> 3 != 0 => {
                quirks.add_if(known_tags.iter().any(|&known| usize::from(known) == tag), quirk);
            }
            _ => return quirks.add_if(true, Quirk::StrayBytes),
        }
    }
}

/// An iterator over the values of a `BytesList`.
#[derive(Clone, Copy)]
pub struct Bytes<'a> {
    data: &'a [u8],
    count: usize,
}

impl<'a> Bytes<'a> {
    #[inline]
    fn parse(mut list: Wire<'a>) -> Result<Self, Malformed> {
        let mut bytes = Self { data: list.0, count: 0 };
        while !list.is_empty() {
            list.expect(DELIMITED)?;
            list.string()?;
            bytes.count += 1;
        }
        Ok(bytes)
    }
}

impl<'a> Iterator for Bytes<'a> {
    type Item = &'a [u8];

    #[inline(always)]
    fn next(&mut self) -> Option<&'a [u8]> {
        let mut wire = Wire(self.data.get(1..)?);
        let value = wire.string().ok()?;
        (self.data, self.count) = (wire.0, self.count - 1);
        Some(value)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.count, Some(self.count))
    }
}

impl ExactSizeIterator for Bytes<'_> {}

/// An iterator over the values of a `FloatList`, which also has random access.
#[derive(Clone, Copy)]
pub struct Floats<'a> {
    /// Starts at the first value.
    data: &'a [u8],
    /// 4 if packed, 5 if each value has a tag.
    stride: usize,
    count: usize,
}

impl<'a> Floats<'a> {
    #[inline]
    fn parse(mut list: Wire<'a>, quirks: &mut Quirks) -> Result<Self, Malformed> {
        if list.accept(DELIMITED) {
            let length = list.length()?;
            let data = list.take(length & !3)?;
            if !list.is_empty() || length & 3 != 0 {
                quirks.add_if(length & 3 != 0, Quirk::PartialFloat);
                let rest = Wire(list.0.get(length & 3..).unwrap_or_default());
                note_leftover(rest, &[DELIMITED, ONE_FLOAT], Quirk::SplitList, quirks);
            }
            return Ok(Self { data, stride: 4, count: length / 4 });
        }
        let (values, partial) = list.0.as_chunks::<5>();
        if !partial.is_empty() || values.iter().any(|value| value[0] != ONE_FLOAT) {
            return Err(Malformed);
        }
        Ok(Self { data: list.0.get(1..).unwrap_or_default(), stride: 5, count: values.len() })
    }

    /// The value at `index` among those that are left.
    #[inline(always)]
    pub fn get(&self, index: usize) -> Option<f32> {
        let bytes = self.data.get(index * self.stride..)?.first_chunk()?;
        Some(f32::from_le_bytes(*bytes))
    }

    /// `count` values from `start`, or as many as there are.
    #[inline]
    pub fn slice(&self, start: usize, count: usize) -> Self {
        let data = self.data.get(start * self.stride..).unwrap_or_default();
        let count = count.min(self.count.saturating_sub(start));
        Self { data: &data[..data.len().min(count * self.stride)], stride: self.stride, count }
    }

    /// The values as little-endian words, if they are packed. Loops over these vectorise.
    #[inline(always)]
    pub fn packed(&self) -> Option<&'a [[u8; 4]]> {
        (self.stride == 4).then_some(self.data.as_chunks().0)
    }
}

impl Iterator for Floats<'_> {
    type Item = f32;

    #[inline(always)]
    fn next(&mut self) -> Option<f32> {
        let value = self.get(0)?;
        self.data = self.data.get(self.stride..).unwrap_or_default();
        self.count -= 1;
        Some(value)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.count, Some(self.count))
    }
}

impl ExactSizeIterator for Floats<'_> {}

/// An iterator over the values of an `Int64List`.
#[derive(Clone, Copy)]
pub struct Ints<'a> {
    data: &'a [u8],
    count: usize,
    tagged: bool,
}

impl<'a> Ints<'a> {
    #[inline]
    fn parse(mut list: Wire<'a>, quirks: &mut Quirks) -> Result<Self, Malformed> {
        if list.accept(DELIMITED) {
            let (Wire(data), overran) = list.message()?;
            quirks.add_if(overran, Quirk::Overrun);
            if !list.is_empty() {
                note_leftover(list, &[DELIMITED, ONE_VARINT], Quirk::SplitList, quirks);
            }
            let count = varints::count(data).ok_or(Malformed)?;
            return Ok(Self { data, count, tagged: false });
        }
        let mut ints = Self { data: list.0, count: 0, tagged: true };
        while !list.is_empty() {
            list.expect(ONE_VARINT)?;
            list.varint()?;
            ints.count += 1;
        }
        Ok(ints)
    }

    /// Visits the values that are left. On long lists it is several times faster than iterating.
    #[inline(always)]
    pub fn visit_all(self, visit: impl FnMut(i64)) {
        self.pour_into(visit);
    }

    /// Stores the values that are left in `slots`, whose length must be their number.
    #[inline(never)]
    pub fn decode_into(self, slots: &mut [i64]) {
        self.pour_into(varints::Slots(slots));
    }

    #[inline(always)]
    fn pour_into(mut self, mut sink: impl varints::Sink) {
        if !self.tagged {
            // The count may now be too high, but iterating also stops at the end of the data.
            self.data = varints::visit_blocks(self.data, &mut sink);
        }
        for value in self {
            sink.add(value);
        }
    }
}

impl Iterator for Ints<'_> {
    type Item = i64;

    #[inline(always)]
    fn next(&mut self) -> Option<i64> {
        self.count = self.count.checked_sub(1)?;
        let mut wire = Wire(self.data.get(usize::from(self.tagged)..)?);
        let value = wire.varint().ok()?;
        self.data = wire.0;
        Some(value as i64)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.count, Some(self.count))
    }
}

impl ExactSizeIterator for Ints<'_> {}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::example::Values;

    #[test]
    fn the_short_path_equals_the_general_one() {
        let mut taken = 0;
        for seed in 0..40_000u64 {
            let noise = seed.wrapping_mul(0x9e37_79b9_7f4a_7c15).to_be_bytes();
            let length = noise[0] % 6;
            let head = [
                [BYTES_LIST, FLOAT_LIST, INT64_LIST][seed as usize % 3],
                length + 2 + noise[1] / 250,
                DELIMITED,
                length,
            ];
            let feature = [&head, &noise[2..2 + usize::from(length)]].concat();
            let Some(short) = List::parse_short(&feature) else { continue };
            let quirks = Cell::default();
            let any = List::parse_any(&feature, &quirks);
            let encoded = |list| Values::copied_from(list).map(|values| values.encode());
            assert_eq!(
                (short.count(), encoded(short), Quirks::default()),
                (any.count(), encoded(any), quirks.get())
            );
            taken += 1;
        }
        assert!(taken > 10_000);
    }
}
