//! Groups records by the type and length of all their watched lists at once.
//!
//! What a trainer does with one list often depends on another, so they are not tallied singly.
//! Lengths count relative to the number of boxes, which leaves a real dataset a handful of shapes.

use serde::{Deserialize, Serialize};

use crate::layout::{Role, Watched};
use crate::limits;
use crate::summary::collections::Capped;
use crate::summary::merge::merge_fields;
use crate::summary::observation::Detail;
use crate::summary::record::Record;
use crate::summary::tally::{Keep, Tally};
use tfrecord::example::{Kind, List};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Length {
    Empty,
    /// One value, in a list that is not per object.
    One,
    /// Several values in such a list, or values for objects in a record without boxes.
    Many,
    /// This many for each box.
    Each(u32),
    Fewer,
    /// More values than boxes, and not a multiple of their number.
    More,
    /// Floats that do not divide into masks.
    Shapeless,
}

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
struct Shape {
    layout: usize,
    has_boxes: bool,
    /// In the order of the layout's watched keys.
    lists: Vec<(Kind, Length)>,
}

/// A watched key that the record has, with all that the work for each record needs to know of it.
struct Stored {
    position: usize,
    slot: u8,
    per_object: bool,
    holds_masks: bool,
}

/// Each tally counts boxes.
#[derive(Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Shapes {
    table: Capped<Shape, Tally, { limits::SHAPES }>,
    #[serde(skip)]
    current: Shape,
    /// Which keys the record before had, and which of the watched ones those are.
    #[serde(skip)]
    present: (u64, Vec<Stored>),
    #[serde(skip)]
    previous: usize,
}

merge_fields!(Shapes: table; skip current, present, previous);

impl Shapes {
    pub fn add(&mut self, record: &Record, keep: Keep) {
        let Self { table, current, present, previous } = self;
        let (view, boxes) = (&record.view, record.count);
        let Some(resolved) = view.layout() else { return };
        let layout = view.layout_index.unwrap_or(0);
        let mut changed = current.has_boxes != (boxes > 0);
        current.has_boxes = boxes > 0;
        let holds_masks = |watched: &Watched| Some(&*watched.key) == resolved.key(Role::Mask);
        // Records mostly have the keys of the one before, and few of the watched ones.
        if (present.0, current.layout) != (view.present(), layout) {
            let stored =
                resolved.layout.watched.iter().enumerate().filter_map(|(position, watched)| {
                    let (slot, per_object) = (view.watched_slot(position)?, watched.per_object);
                    Some(Stored { position, slot, per_object, holds_masks: holds_masks(watched) })
                });
            *present = (view.present(), stored.collect());
            current.lists = vec![(Kind::None, Length::Empty); resolved.layout.watched.len()];
            (current.layout, changed) = (layout, true);
        }
        for &Stored { position, slot, per_object, holds_masks } in &present.1 {
            let list = view.slot(slot);
            let shape =
                (list.kind(), Length::of(entries(record, holds_masks, list), per_object, boxes));
            changed |= std::mem::replace(&mut current.lists[position], shape) != shape;
        }
        if changed {
            *previous = table.position(current, || current.clone());
        }
        table.value_at(*previous).add(record.place, boxes as u64, keep, || {
            let length = |(watched, list)| {
                entries(record, holds_masks(watched), list).unwrap_or(list.count()) as u64
            };
            let lengths = view.watched().map(length).collect();
            record.example().with(Detail::Lengths { boxes: boxes as u64, lengths })
        });
    }
}

/// Floats under the masks' key count as whole masks, and as `None` if they do not divide.
#[inline(always)]
fn entries(record: &Record, holds_masks: bool, list: List) -> Option<usize> {
    match (list, record.mask_list) {
        (List::Floats(_), List::Floats(_)) if holds_masks => record.mask_count,
        _ => Some(list.count()),
    }
}

impl Length {
    #[inline(always)]
    fn of(entries: Option<usize>, per_object: bool, boxes: usize) -> Self {
        match entries {
            None => Self::Shapeless,
            Some(0) => Self::Empty,
            Some(1) if !per_object => Self::One,
            Some(_) if !per_object || boxes == 0 => Self::Many,
            Some(count) if count == boxes => Self::Each(1),
            Some(count) if count < boxes => Self::Fewer,
            Some(count) if count % boxes == 0 => Self::Each((count / boxes) as u32),
            Some(_) => Self::More,
        }
    }
}
