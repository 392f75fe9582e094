//! How many boxes of one class are in one image, for comparison with per-class detection limits.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::collections::Lowest;
use super::merge::merge_fields;
use super::place::Example;
use super::record::Record;
use super::tally::Keep;
use crate::limits::FEW_OF_A_CLASS;

/// A group is the boxes of one image that agree in class id and text. Small ones are left out.
#[derive(Default, Serialize, Deserialize)]
pub struct Crowding {
    /// The number of groups of each size.
    groups: BTreeMap<u64, u64>,
    /// Records by their largest group.
    largest: Lowest<(Reverse<u64>, Example)>,
}

merge_fields!(Crowding: groups, largest);

impl Crowding {
    #[inline]
    pub fn add(&mut self, record: &Record, keep: Keep) {
        if record.count > FEW_OF_A_CLASS {
            self.add_groups(record, keep);
        }
    }

    #[inline(never)]
    fn add_groups(&mut self, record: &Record, keep: Keep) {
        let mut classes: Vec<_> = record.classes().collect();
        classes.sort_unstable();
        let mut most = 0;
        for group in classes.chunk_by(PartialEq::eq).filter(|it| it.len() > FEW_OF_A_CLASS) {
            *self.groups.entry(group.len() as u64).or_default() += 1;
            most = most.max(group.len() as u64);
        }
        if most > 0 {
            let rank = Reverse(most);
            let beats = |kept: &(_, Example)| (rank, record.place) < (kept.0, kept.1.place);
            self.largest.offer(keep.examples, beats, || (rank, record.example()));
        }
    }
}
