//! Bounded collections whose content does not depend on the order of insertion.

use std::collections::BinaryHeap;
use std::hash::Hash;

use indexmap::{Equivalent, IndexMap};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::merge::{Merge, Merging};
use super::place::{Located, Text};
use tfrecord::example::{KeyCache, same_text};

/// Keeps the lowest items. If `LIMIT` is zero, the limit is the number of examples in the settings.
#[derive(Clone, Deserialize)]
#[serde(transparent)]
pub struct Lowest<T: Ord, const LIMIT: usize = 0>(BinaryHeap<T>);

impl<T: Ord, const LIMIT: usize> Default for Lowest<T, LIMIT> {
    fn default() -> Self {
        Self(BinaryHeap::new())
    }
}

impl<T: Ord, const LIMIT: usize> Lowest<T, LIMIT> {
    /// Whether there is room for an item, or it `beats` the highest one kept. Asking first avoids
    /// building an item that would be rejected, as nearly all are.
    #[inline(always)]
    pub fn would_take(&self, examples: usize, beats: impl FnOnce(&T) -> bool) -> bool {
        self.0.len() < Self::limit(examples) || self.0.peek().is_some_and(beats)
    }

    #[inline(always)]
    pub fn offer(
        &mut self,
        examples: usize,
        beats: impl FnOnce(&T) -> bool,
        make: impl FnOnce() -> T,
    ) {
        if self.would_take(examples, beats) {
            self.insert(examples, make());
        }
    }

    #[inline(never)]
    pub fn insert(&mut self, examples: usize, item: T) {
        if self.0.len() < Self::limit(examples) {
            self.0.push(item);
        } else if let Some(mut highest) = self.0.peek_mut().filter(|highest| item < **highest) {
            *highest = item;
        }
    }

    fn limit(examples: usize) -> usize {
        if LIMIT == 0 { examples } else { LIMIT }
    }

    pub fn sorted(&self) -> Vec<&T> {
        let mut items: Vec<_> = self.0.iter().collect();
        items.sort_unstable();
        items
    }

    pub fn items(&self) -> &[T] {
        self.0.as_slice()
    }
}

impl<T: Ord + Located, const LIMIT: usize> Merge for Lowest<T, LIMIT> {
    fn merge(&mut self, other: Self, by: Merging) {
        for mut item in other.0 {
            item.place().record += by.first_record;
            self.insert(by.examples, item);
        }
    }
}

impl<T: Ord + Serialize, const LIMIT: usize> Serialize for Lowest<T, LIMIT> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.sorted().serialize(serializer)
    }
}

/// A table that keeps its `CAP` lowest keys. Those are never evicted from any part of a scan, so
/// their values are exact however the work was split. Keeping the first keys seen would not be.
pub struct Capped<K, V, const CAP: usize> {
    entries: IndexMap<K, V, foldhash::fast::RandomState>,
    overflowed: bool,
}

#[derive(Serialize, Deserialize)]
struct Stored<E> {
    entries: Vec<E>,
    overflowed: bool,
}

impl<K, V, const CAP: usize> Default for Capped<K, V, CAP> {
    fn default() -> Self {
        Self { entries: IndexMap::default(), overflowed: false }
    }
}

impl<K: Hash + Ord, V: Default, const CAP: usize> Capped<K, V, CAP> {
    /// The position of `key`, which is added if it is new. Positions change when the table is full.
    pub fn position<Q: Hash + Equivalent<K> + ?Sized>(
        &mut self,
        key: &Q,
        own: impl FnOnce() -> K,
    ) -> usize {
        self.entries.get_index_of(key).unwrap_or_else(|| {
            self.make_room();
            self.entries.insert_full(own(), V::default()).0
        })
    }

    pub fn find<Q: Hash + Equivalent<K> + ?Sized>(&self, key: &Q) -> Option<usize> {
        self.entries.get_index_of(key)
    }

    fn make_room(&mut self) {
        if self.entries.len() >= 2 * CAP {
            self.entries.sort_unstable_keys();
            self.entries.truncate(CAP);
            self.overflowed = true;
        }
    }

    pub fn entry<Q: Hash + Equivalent<K> + ?Sized>(
        &mut self,
        key: &Q,
        own: impl FnOnce() -> K,
    ) -> &mut V {
        let position = self.position(key, own);
        &mut self.entries[position]
    }

    #[inline]
    pub fn key_at(&self, position: usize) -> Option<&K> {
        self.entries.get_index(position).map(|(key, _)| key)
    }

    #[inline(always)]
    pub fn entry_at(&mut self, position: usize) -> Option<(&K, &mut V)> {
        self.entries.get_index_mut(position)
    }

    #[inline]
    pub fn value_at(&mut self, position: usize) -> &mut V {
        &mut self.entries[position]
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.entries.len()
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut V> {
        self.entries.values_mut()
    }

    pub fn contains(&self, key: &K) -> bool {
        self.entries.contains_key(key)
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (&K, &mut V)> {
        self.entries.iter_mut()
    }

    /// Records that a key was left out.
    pub fn overflow(&mut self) {
        self.overflowed = true;
    }
}

impl<V: Default, const CAP: usize> Capped<Text, V, CAP> {
    /// A faster `entry` for the keys of records. `cache` must be used only with this table.
    #[inline(always)]
    pub fn cached_entry(&mut self, key: &[u8], cache: &mut KeyCache) -> &mut V {
        let mut position = cache.guess(key);
        if !self.key_at(position).is_some_and(|known| same_text(known.as_bytes(), key)) {
            position = self.position(key, || Text::new(key));
            cache.remember(key, position);
        }
        self.value_at(position)
    }
}

impl<K: Hash + Ord, V: Merge + Default, const CAP: usize> Merge for Capped<K, V, CAP> {
    fn merge(&mut self, other: Self, by: Merging) {
        self.overflowed |= other.overflowed;
        for (key, value) in other.entries {
            self.make_room();
            self.entries.entry(key).or_default().merge(value, by);
        }
    }
}

impl<K: Ord + Serialize, V: Serialize, const CAP: usize> Serialize for Capped<K, V, CAP> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut entries: Vec<_> = self.entries.iter().collect();
        entries.sort_unstable_by_key(|&(key, _)| key);
        let overflowed = self.overflowed || entries.len() > CAP;
        entries.truncate(CAP);
        Stored { entries, overflowed }.serialize(serializer)
    }
}

impl<'de, K, V, const CAP: usize> Deserialize<'de> for Capped<K, V, CAP>
where
    K: Hash + Eq + Deserialize<'de>,
    V: Deserialize<'de>,
{
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Stored { entries, overflowed } = Stored::<(K, V)>::deserialize(deserializer)?;
        Ok(Self { entries: entries.into_iter().collect(), overflowed })
    }
}

/// Counts in numbered bins, of which only those up to the highest used are stored.
#[derive(Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Bins(Vec<u64>);

impl Bins {
    #[inline]
    pub fn add(&mut self, bin: usize) {
        if bin >= self.0.len() {
            self.0.resize(bin + 1, 0);
        }
        self.0[bin] += 1;
    }

    /// Bin 0 holds zero, and bin n the values from `2^(n-1)` up to `2^n`.
    #[inline]
    pub fn add_by_bits(&mut self, value: u64) {
        self.add((u64::BITS - value.leading_zeros()) as usize);
    }
}

impl Merge for Bins {
    fn merge(&mut self, other: Self, by: Merging) {
        self.0.merge(other.0, by);
    }
}

/// The lowest and the highest value seen.
#[derive(Serialize, Deserialize)]
#[serde(transparent)]
pub struct Bounds<T>(Option<(T, T)>);

impl<T> Default for Bounds<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T: PartialOrd + Copy> Bounds<T> {
    #[inline]
    pub fn highest(&self) -> Option<T> {
        self.0.map(|(_, high)| high)
    }

    #[inline]
    pub fn add(&mut self, value: T) {
        let (low, high) = self.0.get_or_insert((value, value));
        if value < *low {
            *low = value;
        } else if value > *high {
            *high = value;
        }
    }
}

impl<T: PartialOrd + Copy> Merge for Bounds<T> {
    fn merge(&mut self, other: Self, _: Merging) {
        other.0.into_iter().flat_map(<[T; 2]>::from).for_each(|value| self.add(value));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_table_keeps_exact_counts_for_its_lowest_keys_however_it_is_split() {
        let keys: Vec<u64> = (0..600).map(|n| n * 37 % 50).collect();
        for part in [1, 7, 100, 600] {
            let mut whole = Capped::<u64, u64, 4>::default();
            for keys in keys.chunks(part).rev() {
                let mut table = Capped::default();
                keys.iter().for_each(|key| *table.entry(key, || *key) += 1);
                whole.merge(table, Merging { first_record: 0, examples: 0 });
            }
            let expected = r#"{"entries":[[0,12],[1,12],[2,12],[3,12]],"overflowed":true}"#;
            assert_eq!(serde_json::to_string(&whole).unwrap(), expected);
        }
    }
}
