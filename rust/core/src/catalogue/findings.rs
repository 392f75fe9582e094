//! The records and boxes in which the rules of `check` found something.

use std::collections::BTreeMap;

use super::{Address, Catalogue, HIDDEN, Mark, WHOLE};
use crate::summary::{Block, Entry, Hits, Kind};

/// What each rule found, in order.
#[derive(Default)]
pub struct Findings(pub(super) BTreeMap<String, Vec<Mark>>);

pub struct RuleHits {
    /// The first few places, which may name a box.
    pub examples: Vec<Address>,
    /// Every record, with the catalogue's number for each file of the scan that found them.
    pub records: Vec<(Hits, Vec<Option<u32>>)>,
}

impl Findings {
    /// The rules that found something in the record with this index.
    pub fn rules_of(&self, index: u32) -> impl Iterator<Item = &str> {
        let has_it =
            move |marks: &[Mark]| marks.binary_search_by_key(&index, |mark| mark.0).is_ok();
        self.0.iter().filter(move |(_, marks)| has_it(marks)).map(|(rule, _)| rule.as_str())
    }
}

impl Catalogue {
    /// Leaves out what is not shown.
    pub fn findings(&self, hits: BTreeMap<String, RuleHits>) -> Findings {
        Findings(hits.into_iter().map(|(rule, hits)| (rule, self.marks(hits))).collect())
    }

    fn marks(&self, RuleHits { mut examples, records }: RuleHits) -> Vec<Mark> {
        examples.sort_unstable();
        let has_no_example = |&(file, record, _): &Address| {
            examples.binary_search_by_key(&(file, record), |own| (own.0, own.1)).is_err()
        };
        let others = records.iter().flat_map(|(hits, files)| {
            hits.iter().filter_map(|(file, offset)| {
                let file = (*files.get(file as usize)?)?;
                Some((file, offset))
            })
        });
        let blocks = self.intact_blocks();
        let others = others.filter_map(|(file, offset)| {
            let is_before =
                |block: &&Block| (block.file, block.entries[0].offset) <= (file, offset);
            let block = blocks[..blocks.partition_point(is_before)].last()?;
            let position =
                block.entries.binary_search_by_key(&offset, |entry| entry.offset).ok()?;
            (block.file == file).then_some((file, block.first_record + position as u64, None))
        });
        let all = examples.iter().copied().chain(others.filter(has_no_example));
        let mut marks: Vec<_> = all.filter_map(|address| self.mark(address)).collect();
        marks.sort_unstable();
        marks.dedup();
        marks.shrink_to_fit();
        marks
    }

    /// Only these know the offsets of their records.
    fn intact_blocks(&self) -> Vec<&Block> {
        let is_intact = |entry: &Entry| entry.kind != Kind::Damaged;
        self.blocks.iter().filter(|block| block.entries.first().is_some_and(is_intact)).collect()
    }

    /// An object that is no box, such as a surplus mask, stands for its record.
    fn mark(&self, (file, record, object): Address) -> Option<Mark> {
        let row = self.find(file, record).filter(|row| !self.hidden[row.index as usize])?;
        match object.and_then(|object| Some((object, *row.classes.get(object as usize)?))) {
            Some((_, HIDDEN)) => None,
            found => Some((row.index, found.map_or(WHOLE, |(object, _)| object))),
        }
    }
}
