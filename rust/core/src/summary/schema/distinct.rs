//! How many different values there are, and which are the commonest.
//!
//! Up to a limit, every value is counted. Past it, only the lowest hashes are kept, and how closely
//! they lie estimates the number of values. Neither depends on the order of the work.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize, Serializer};

use crate::summary::{Merge, Merging};

const COMMONEST: usize = 20;

#[derive(Deserialize)]
pub struct Distinct<V> {
    /// By hash. It is empty once there is a ceiling.
    counts: HashMap<u64, (V, u64)>,
    /// Has every hash up to the ceiling.
    lowest: HashSet<u64>,
    ceiling: Option<u64>,
}

impl<V> Default for Distinct<V> {
    fn default() -> Self {
        Self { counts: HashMap::default(), lowest: HashSet::default(), ceiling: None }
    }
}

/// A hash that differs for any two words.
#[inline(always)]
pub fn spread(word: u64) -> u64 {
    let mixed = word.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mixed = (mixed ^ mixed >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb)
}

impl<V> Distinct<V> {
    /// `limit` may fall from one call to the next, but never rise.
    #[inline(always)]
    pub fn add(&mut self, hash: u64, count: u64, limit: usize, value: impl FnOnce() -> V) {
        match self.ceiling {
            Some(ceiling) if hash > ceiling => {}
            Some(_) => self.add_low_hash(hash, limit),
            None => match self.counts.get_mut(&hash) {
                Some((_, total)) => *total += count,
                None => {
                    self.counts.insert(hash, (value(), count));
                    self.trim(limit);
                }
            },
        }
    }

    fn add_low_hash(&mut self, hash: u64, limit: usize) {
        if self.lowest.insert(hash) && self.lowest.len() / 3 >= limit {
            self.trim(limit);
        }
    }

    /// Reduces the state to the only one that these values can have under this limit.
    pub fn trim(&mut self, limit: usize) {
        if self.counts.len() + self.lowest.len() > limit {
            let counted = std::mem::take(&mut self.counts).into_keys();
            let mut hashes: Vec<_> = counted.chain(self.lowest.drain()).collect();
            self.ceiling = Some(*hashes.select_nth_unstable(limit - 1).1);
            self.lowest.shrink_to(3 * limit);
            self.lowest.extend(&hashes[..limit]);
        }
    }
}

/// The result must be trimmed.
impl<V> Merge for Distinct<V> {
    fn merge(&mut self, other: Self, _: Merging) {
        if let Some(theirs) = other.ceiling {
            self.ceiling = Some(self.ceiling.map_or(theirs, |mine| mine.min(theirs)));
            self.lowest.extend(std::mem::take(&mut self.counts).into_keys());
        }
        let ceiling = self.ceiling.unwrap_or(u64::MAX);
        self.lowest.extend(other.lowest.into_iter().filter(|&hash| hash <= ceiling));
        for (hash, (value, count)) in other.counts {
            self.add(hash, count, usize::MAX, || value);
        }
    }
}

#[derive(Serialize)]
struct Answer<'a, V> {
    count: u64,
    is_estimate: bool,
    top: Vec<&'a (V, u64)>,
}

/// JSON gets the answer, and another machine gets the state.
impl<V: Ord + Serialize> Serialize for Distinct<V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if !serializer.is_human_readable() {
            return (&self.counts, &self.lowest, self.ceiling).serialize(serializer);
        }
        let mut top: Vec<_> = self.counts.values().collect();
        top.sort_unstable_by_key(|(value, count)| (Reverse(count), value));
        top.truncate(COMMONEST);
        let kept = self.lowest.len() as u64;
        let estimate = |ceiling| ((kept - 1) as f64 * u64::MAX as f64 / ceiling as f64) as u64;
        let count = self
            .ceiling
            .map_or(self.counts.len() as u64, |ceiling| estimate(ceiling).max(kept + 1));
        Answer { count, is_estimate: self.ceiling.is_some(), top }.serialize(serializer)
    }
}
