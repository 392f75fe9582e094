//! Numbers the keys, and decides which entry of a record counts for each, as TensorFlow does.

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use tfrecord::example::{
    Entry, KeyCache, List, Malformed, for_each_entry, for_each_feature_list, same_text,
};

/// A key's number and its serialised `Feature`.
pub type Feature<'a> = (usize, &'a [u8]);
/// A key's number, and the serialised `Feature` of every step.
pub type FeatureList<'a> = (usize, Vec<&'a [u8]>);

/// The entries of one record, with each key once.
pub struct Entries<'a> {
    pub features: Vec<Feature<'a>>,
    pub feature_lists: Vec<FeatureList<'a>>,
    /// The payload is a valid `Example`, but not a valid `SequenceExample`.
    pub has_malformed_lists: bool,
}

#[derive(Default)]
pub struct KeyTable {
    names: IndexSet<Box<[u8]>, RandomState>,
    cache: KeyCache,
    /// For each key, the last record that had it, and its index among that record's features.
    last_seen: Vec<(u64, usize)>,
    records: u64,
    spare: Vec<Feature<'static>>,
    second_spare: Vec<Feature<'static>>,
}

impl KeyTable {
    pub fn count(&self) -> usize {
        self.names.len()
    }

    pub fn name(&self, number: usize) -> &[u8] {
        &self.names[number]
    }

    /// The key's number. A new key gets the next one.
    #[inline(always)]
    pub fn number(&mut self, key: &[u8]) -> usize {
        let guess = self.cache.guess(key);
        match self.names.get_index(guess) {
            Some(name) if same_text(name, key) => guess,
            _ => self.search(key),
        }
    }

    #[inline(never)]
    fn search(&mut self, key: &[u8]) -> usize {
        let number = self.names.get_index_of(key).unwrap_or_else(|| {
            self.last_seen.push((0, 0));
            self.names.insert_full(key.into()).0
        });
        self.cache.remember(key, number);
        number
    }

    /// Forgets all keys but the first `count`.
    pub fn truncate(&mut self, count: usize) {
        self.names.truncate(count);
        self.last_seen.truncate(count);
    }

    /// Hand the result to [`recycle`](Self::recycle), so that the next record need not allocate.
    #[inline(always)]
    pub fn read<'a>(&mut self, payload: &'a [u8]) -> Result<Entries<'a>, Malformed> {
        self.records += 1;
        let mut features: Vec<Feature<'a>> = std::mem::take(&mut self.spare);
        let info = for_each_entry(
            payload,
            #[inline(always)]
            |Entry { key, value }| {
                let number = self.number(key);
                let (record, index) = &mut self.last_seen[number];
                if *record != self.records {
                    (*record, *index) = (self.records, features.len());
                    features.push((number, value));
                } else if !List::has_unknown_kind(features[*index].1) {
                    // Of a repeated key the last counts, unless an earlier one is fatal.
                    features[*index].1 = value;
                }
            },
        )?;
        if self.count() <= 2 * features.len() && !features.is_sorted_by_key(|&(number, _)| number) {
            features = self.in_order_of_keys(features);
        }
        let lists = if info.second_field { self.read_lists(payload) } else { Ok(Vec::new()) };
        let has_malformed_lists = lists.is_err();
        Ok(Entries { features, feature_lists: lists.unwrap_or_default(), has_malformed_lists })
    }

    /// If every record has its lists in one order, the processor can predict their types.
    fn in_order_of_keys<'a>(&mut self, features: Vec<Feature<'a>>) -> Vec<Feature<'a>> {
        let mut ordered: Vec<Feature<'a>> = std::mem::take(&mut self.second_spare);
        ordered.resize(features.len() + 1, (0, &[]));
        let mut count = 0;
        for &(record, index) in &self.last_seen {
            // No branch depends on which keys are missing.
            ordered[count] = features[index.min(features.len() - 1)];
            count += usize::from(record == self.records);
        }
        ordered.truncate(count);
        self.second_spare = emptied(features);
        ordered
    }

    fn read_lists<'a>(&mut self, payload: &'a [u8]) -> Result<Vec<FeatureList<'a>>, Malformed> {
        let mut lists = Vec::new();
        for_each_feature_list(payload, |key, steps| lists.push((self.number(key), steps)))?;
        // The sort is stable, so the last entry of a repeated key is the one that stays.
        lists.reverse();
        lists.sort_by_key(|&(number, _)| number);
        lists.dedup_by_key(|&mut (number, _)| number);
        Ok(lists)
    }

    #[inline(always)]
    pub fn recycle(&mut self, entries: Entries) {
        self.spare = emptied(entries.features);
    }
}

/// Collecting keeps the allocation, and ends the borrow of the payload.
#[inline(always)]
fn emptied(mut features: Vec<Feature>) -> Vec<Feature<'static>> {
    features.clear();
    features.into_iter().map(|(number, _)| (number, &[][..])).collect()
}
