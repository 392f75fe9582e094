//! Small sorted tables, of which every key has several.

use serde::{Deserialize, Serialize};

use crate::summary::merge::{Merge, Merging};
use crate::summary::record::Record;
use crate::summary::tally::{Keep, Tally};

const VARIANTS: usize = 64;
const HASHES: usize = 128;

/// The records of each of the lowest variants, such as lengths. Their tallies are exact.
#[derive(Serialize, Deserialize)]
#[serde(transparent)]
pub struct Variants<V>(Vec<(V, Tally)>);

impl<V> Default for Variants<V> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<V: Ord> Variants<V> {
    #[inline]
    pub fn add(&mut self, variant: V, record: &Record, examples: usize) {
        if let Some(tally) = self.tally(variant) {
            tally.add(record.place, 1, Keep { examples, hits: false }, || record.example());
        }
    }

    #[inline]
    fn tally(&mut self, variant: V) -> Option<&mut Tally> {
        let position = self.0.binary_search_by(|(known, _)| known.cmp(&variant));
        if let Err(position @ ..VARIANTS) = position {
            self.0.truncate(VARIANTS - 1);
            self.0.insert(position, (variant, Tally::default()));
        }
        let (Ok(position) | Err(position)) = position;
        self.0.get_mut(position).map(|(_, tally)| tally)
    }
}

impl<V: Ord> Merge for Variants<V> {
    fn merge(&mut self, other: Self, by: Merging) {
        for (variant, theirs) in other.0 {
            if let Some(tally) = self.tally(variant) {
                tally.merge(theirs, by);
            }
        }
    }
}

/// The lowest distinct hashes. Their size gives an estimate of the number of distinct values.
#[derive(Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct LowestHashes(Vec<u64>);

impl LowestHashes {
    #[inline]
    pub fn add(&mut self, hash: u64) {
        if self.0.get(HASHES - 1).is_none_or(|&highest| hash < highest)
            && let Err(position) = self.0.binary_search(&hash)
        {
            self.0.truncate(HASHES - 1);
            self.0.insert(position, hash);
        }
    }
}

impl Merge for LowestHashes {
    fn merge(&mut self, other: Self, _: Merging) {
        other.0.into_iter().for_each(|hash| self.add(hash));
    }
}
