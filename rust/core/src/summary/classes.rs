//! Boxes, images and mask area for each pair of class id and class text.

use indexmap::Equivalent;
use serde::{Deserialize, Serialize};

use super::collections::Capped;
use super::merge::{Merge, Merging, merge_fields};
use super::place::{Example, Place, Text};
use super::record::Record;
use super::tally::{Keep, Tally};
use crate::limits;
use tfrecord::example::same_text;

const SHORTCUTS: usize = 1024;

/// The last place seen. A worker reads records in order, so each new place overwrites it.
#[derive(Default, Serialize, Deserialize)]
#[serde(transparent)]
struct Last(Option<Place>);

impl Merge for Last {
    fn merge(&mut self, other: Self, by: Merging) {
        self.0 = self.0.max(other.0.map(|at| Place { record: at.record + by.first_record, ..at }));
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Class {
    tally: Tally,
    /// Together with the first example, this shows whether the class is spread over the dataset.
    last: Last,
    masks: u64,
    mask_pixels: u64,
}

merge_fields!(Class: tally, last, masks, mask_pixels);

impl Class {
    #[inline(always)]
    pub fn add(&mut self, record: &Record, object: Option<usize>, keep: Keep) {
        // A summary grows by the records of one file, in order.
        let first = self.last.0.is_none_or(|last| last.offset != record.place.offset);
        self.last.0 = Some(record.place);
        self.tally.add_in_order(record.place, first, keep, || example(record, object));
        if let Some(area) = object.and_then(|index| record.mask_area(index)) {
            self.masks += 1;
            self.mask_pixels += area;
        }
    }
}

#[cold]
fn example(record: &Record, object: Option<usize>) -> Example {
    object.into_iter().fold(record.example(), Example::of_object)
}

type Key = (Option<i64>, Option<Text>);

#[derive(Hash)]
struct Borrowed<'a>(Option<i64>, Option<&'a [u8]>);

impl Equivalent<Key> for Borrowed<'_> {
    #[inline(always)]
    fn equivalent(&self, key: &Key) -> bool {
        self.0 == key.0
            && match (self.1, &key.1) {
                (Some(text), Some(known)) => same_text(text, known.as_bytes()),
                (text, known) => text.is_none() && known.is_none(),
            }
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Classes {
    table: Capped<Key, Class, { limits::CLASSES }>,
    /// Where a class was last found, by its id or by the ends of its text. A hit is confirmed by
    /// comparing, so the usual box costs no hashing.
    #[serde(skip)]
    shortcuts: Vec<u32>,
}

merge_fields!(Classes: table; skip shortcuts);

impl Classes {
    #[inline(never)]
    pub fn add_boxes(&mut self, record: &Record, keep: Keep) {
        let (mut ids, mut texts) = record.ids_and_texts();
        for index in 0..record.count {
            self.add((ids.next(), texts.next()), record, Some(index), keep);
        }
    }

    #[inline(always)]
    pub fn add(
        &mut self,
        (id, text): (Option<i64>, Option<&[u8]>),
        record: &Record,
        object: Option<usize>,
        keep: Keep,
    ) {
        let shortcut = match (id, text) {
            (Some(id), _) => id as usize,
            (None, Some(text @ [first, .., before, last])) => [*first, *before, *last]
                .iter()
                .fold(text.len(), |sum, &b| sum * 37 + usize::from(b)),
            _ => 0,
        } % SHORTCUTS;
        let position = self.shortcuts.get(shortcut).map_or(0, |&at| at as usize);
        match self.table.entry_at(position) {
            Some((known, class)) if Borrowed(id, text).equivalent(known) => class,
            _ => self.look_up(id, text, shortcut),
        }
        .add(record, object, keep);
    }

    #[cold]
    fn look_up(&mut self, id: Option<i64>, text: Option<&[u8]>, shortcut: usize) -> &mut Class {
        let key = Borrowed(id, text.map(Text::cut));
        let position = self.table.position(&key, || (id, text.map(Text::new)));
        self.shortcuts.resize(SHORTCUTS, 0);
        self.shortcuts[shortcut] = position as u32;
        self.table.value_at(position)
    }
}
