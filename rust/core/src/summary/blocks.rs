//! What the viewer keeps of every record: 32 bytes and its name, and 24 bytes for each box.
//!
//! The blocks are never joined, since a copy would double the peak memory.

use indexmap::{Equivalent, IndexSet};
use serde::{Deserialize, Serialize};

use super::merge::{Merge, Merging};
use super::place::{Place, Text};
use super::record::{Record, Scratch};
use crate::layout::{Layouts, Name, Role};

/// A block ends once it has this many records or boxes, so that the position of a record in it
/// fits 16 bits, and that of a box 32.
const BLOCK_RECORDS: usize = 1 << 14;
const BLOCK_BOXES: usize = 1 << 16;

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    #[default]
    Damaged,
    /// Intact, but TensorFlow's Example parser rejects it.
    Rejected,
    Featureless,
    Example,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Entry {
    pub offset: u64,
    /// Where the record's boxes and name end in the block. They start where those of the previous
    /// record end.
    pub boxes_end: u32,
    pub name_end: u32,
    /// Width and height, or zeros if they are not known.
    pub size: [u32; 2],
    /// How many of its boxes are shown.
    pub boxes: u32,
    pub kind: Kind,
    pub has_image: bool,
    pub has_masks: bool,
    pub in_pixels: bool,
}

impl Entry {
    /// A box's width and height in pixels, rounded as in the table of boxes. NaN if not known.
    #[inline]
    pub fn sides(&self, corners: [f32; 4]) -> [f32; 2] {
        [0, 1].map(|axis| {
            let scale = match self.size[axis] {
                _ if self.in_pixels => 1.0,
                0 => f64::NAN,
                side => f64::from(side),
            };
            ((f64::from(corners[axis + 2]) - f64::from(corners[axis])) * scale).abs() as f32
        })
    }
}

/// A class id and a text, as a record stores them.
type StoredClass = (Option<i64>, Text);

#[derive(Hash)]
struct BorrowedClass<'a>(Option<i64>, &'a [u8]);

impl Equivalent<StoredClass> for BorrowedClass<'_> {
    fn equivalent(&self, (id, text): &StoredClass) -> bool {
        self.0 == *id && self.1 == text.as_bytes()
    }
}

/// Consecutive records of one file.
#[derive(Default, Serialize, Deserialize)]
pub struct Block {
    pub file: u32,
    pub first_record: u64,
    pub entries: Vec<Entry>,
    pub names: Vec<u8>,
    /// As stored, with NaN for a coordinate that is missing.
    pub corners: Vec<[f32; 4]>,
    /// In square pixels, or NaN.
    pub areas: Vec<f32>,
    /// For each box, a position in `stored_classes`, until the catalogue numbers the classes.
    pub classes: Vec<u32>,
    pub stored_classes: IndexSet<StoredClass, foldhash::fast::RandomState>,
}

impl Block {
    pub fn next_record(&self) -> u64 {
        self.first_record + self.entries.len() as u64
    }

    fn add(&mut self, record: &Record) -> Entry {
        self.corners.extend(record.boxes.iter().map(|corners| corners.0));
        if record.count > record.boxes.len() {
            self.corners.extend(record.view.incomplete_boxes(record.boxes.len()..record.count));
        }
        let stored = &mut self.stored_classes;
        self.classes.extend(record.classes().map(|(id, text)| {
            let text = Text::cut(text.unwrap_or_default());
            let known = stored.get_index_of(&BorrowedClass(id, text));
            known.unwrap_or_else(|| stored.insert_full((id, Text::new(text))).0) as u32
        }));
        match record.view.name() {
            Name::None => {}
            Name::Text(text) => self.names.extend(Text::cut(text)),
            Name::Number(number) => self.names.extend(number.to_string().bytes()),
        }
        let has_segmentation = record.view.first_bytes(Role::Segmentation).is_some();
        let entry = Entry {
            size: record.size.unwrap_or_default().into(),
            boxes: record.count as u32,
            kind: if record.view.info.entries > 0 { Kind::Example } else { Kind::Featureless },
            has_image: record.image.is_some(),
            has_masks: record.mask_list.count() > 0 || has_segmentation,
            in_pixels: record.in_pixels() || record.pixel_size().is_some(),
            ..Entry::default()
        };
        let sides = self.corners[self.areas.len()..].iter().map(|&corners| entry.sides(corners));
        self.areas.extend(sides.map(|[width, height]| width * height));
        entry
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Blocks(pub Vec<Block>);

impl Blocks {
    #[inline(never)]
    pub fn add(&mut self, place: Place, payload: &[u8], layouts: &Layouts, scratch: &mut Scratch) {
        let continues = self.0.last().is_some_and(|block| {
            block.next_record() == place.record
                && block.entries.len() < BLOCK_RECORDS
                && block.corners.len() < BLOCK_BOXES
        });
        if !continues {
            self.settle();
            self.0.push(Block { file: place.file, first_record: place.record, ..Block::default() });
        }
        let Some(block) = self.0.last_mut() else { return };
        let entry = match Record::without_masks(place, payload, layouts, scratch) {
            Ok(record) => block.add(&record),
            Err(_) => Entry { kind: Kind::Rejected, ..Entry::default() },
        };
        let (boxes_end, name_end) = (block.corners.len() as u32, block.names.len() as u32);
        block.entries.push(Entry { offset: place.offset, boxes_end, name_end, ..entry });
    }

    /// Frees the unused capacity of the last block.
    pub fn settle(&mut self) {
        if let Some(block) = self.0.last_mut() {
            block.entries.shrink_to_fit();
            block.names.shrink_to_fit();
            block.corners.shrink_to_fit();
            block.areas.shrink_to_fit();
            block.classes.shrink_to_fit();
        }
    }
}

impl Merge for Blocks {
    fn merge(&mut self, other: Self, by: Merging) {
        let renumbered =
            |block: Block| Block { first_record: block.first_record + by.first_record, ..block };
        self.0.extend(other.0.into_iter().map(renumbered));
    }
}
