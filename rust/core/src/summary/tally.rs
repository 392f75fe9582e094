//! How often something occurs, and where.

use serde::{Deserialize, Serialize};

use super::collections::Lowest;
use super::hits::Hits;
use super::merge::merge_fields;
use super::place::{Example, Place};

/// What a tally keeps besides its counts.
#[derive(Clone, Copy, Debug, Default)]
pub struct Keep {
    pub examples: usize,
    /// Keep the place of every record.
    pub hits: bool,
}

impl Keep {
    pub const NOTHING: Self = Self { examples: 0, hits: false };
}

/// How often something occurs, in how many records, and the first of those.
#[derive(Default, Serialize, Deserialize)]
pub struct Tally {
    count: u64,
    records: u64,
    examples: Lowest<Example>,
    hits: Option<Box<Hits>>,
    #[serde(skip)]
    current: Option<(u32, u64)>,
}

merge_fields!(Tally: count, records, examples, hits; skip current);

impl Tally {
    /// Adds `count` occurrences, and returns whether they are the record's first. All of one
    /// record's must be added before any of the next.
    #[inline(always)]
    pub fn add(
        &mut self,
        place: Place,
        count: u64,
        keep: Keep,
        example: impl FnOnce() -> Example,
    ) -> bool {
        self.count += count;
        // No branch depends on this alone: among a record's boxes it cannot be predicted.
        let first = self.current.replace((place.file, place.offset)) != self.current;
        self.records += u64::from(first);
        if self.examples.would_take(keep.examples, |highest| place < highest.place) && first {
            self.examples.insert(keep.examples, example());
        }
        if keep.hits && first {
            self.add_hit(place);
        }
        first
    }

    /// A quicker `add` of one occurrence, for records that come in order.
    #[inline(always)]
    pub fn add_in_order(
        &mut self,
        place: Place,
        first: bool,
        keep: Keep,
        example: impl FnOnce() -> Example,
    ) {
        self.count += 1;
        self.records += u64::from(first);
        if self.examples.items().len() < keep.examples && first {
            self.examples.insert(keep.examples, example());
        }
        if keep.hits && first {
            self.add_hit(place);
        }
    }

    #[cold]
    fn add_hit(&mut self, place: Place) {
        self.hits.get_or_insert_default().add(place.file, place.offset);
    }
}
