//! The records to drop, each with the reason for the log, and the records that receive merged
//! objects.

use std::collections::BTreeMap;

use super::merge::Merged;
use super::selection::SelectionUse;
use crate::summary::{Hits, Place, SkipReason};

#[derive(Clone, Debug)]
pub enum Reason {
    Rule(String),
    Merged,
    Unsampled,
    Unselected(SelectionUse),
}

#[derive(Default)]
pub struct Drops {
    /// File, offset and the index of the reason, in that order and once for each record.
    records: Vec<(u32, u64, u32)>,
    reasons: Vec<Reason>,
    /// The sorted files and offsets of the records that move to the new validation split.
    carved: Vec<(u32, u64)>,
    /// By the file and offset of an image's first record: its objects, or why it keeps its own.
    pub(super) merges: BTreeMap<(u32, u64), Result<Merged, SkipReason>>,
}

impl Drops {
    /// `first_file` is what the hits call file 0. A record keeps the first reason that it is given.
    pub fn add<'a>(&mut self, rule: &str, first_file: u32, hits: impl Iterator<Item = &'a Hits>) {
        let places = hits.flat_map(Hits::iter).map(|(file, offset)| (first_file + file, offset));
        self.add_places(Reason::Rule(rule.into()), places);
    }

    /// Keeps the first record of each image, which receives the objects of the others, and drops
    /// the others.
    pub fn add_merges(
        &mut self,
        first_file: u32,
        merges: Vec<(Vec<Place>, Result<Merged, SkipReason>)>,
    ) {
        let (at, mut gone) = (|place: &Place| (first_file + place.file, place.offset), Vec::new());
        for (places, merged) in merges {
            if merged.is_ok() {
                gone.extend(places[1..].iter().map(at));
            }
            self.merges.insert(at(&places[0]), merged);
        }
        self.add_places(Reason::Merged, gone.into_iter());
    }

    pub fn add_unsampled(&mut self, places: Vec<(u32, u64)>) {
        self.add_places(Reason::Unsampled, places.into_iter());
    }

    pub fn add_unselected(&mut self, removed: &[(u32, u64, SelectionUse)]) {
        for used in [SelectionUse::Only, SelectionUse::Without] {
            let own = removed.iter().filter(|record| record.2 == used);
            self.add_places(Reason::Unselected(used), own.map(|&(file, offset, _)| (file, offset)));
        }
    }

    pub fn add_carved(&mut self, places: Vec<(u32, u64)>) {
        self.carved.extend(places);
        self.carved.sort_unstable();
    }

    pub(super) fn is_carved(&self, file: u32, offset: u64) -> bool {
        self.carved.binary_search(&(file, offset)).is_ok()
    }

    fn add_places(&mut self, reason: Reason, places: impl Iterator<Item = (u32, u64)>) {
        let index = self.reasons.len() as u32;
        self.reasons.push(reason);
        self.records.extend(places.map(|(file, offset)| (file, offset, index)));
        self.records.sort_unstable();
        self.records.dedup_by_key(|&mut (file, offset, _)| (file, offset));
    }

    pub fn reason(&self, file: u32, offset: u64) -> Option<&Reason> {
        let at = self
            .records
            .binary_search_by_key(&(file, offset), |record| (record.0, record.1))
            .ok()?;
        Some(&self.reasons[self.records[at].2 as usize])
    }

    /// How many records a file loses.
    pub fn count(&self, file: u32) -> usize {
        self.records.partition_point(|record| record.0 <= file)
            - self.records.partition_point(|record| record.0 < file)
    }
}
