//! How the records differ under each key, whatever kind of data they hold.
//!
//! In a record with boxes, the keys that its layout watches are left to the other observations.

mod key;
mod pictures;
mod tables;

use foldhash::HashSet;
use serde::{Deserialize, Serialize};
use twox_hash::{XxHash3_64, XxHash3_128};

use super::Context;
use super::collections::{Capped, Lowest};
use super::merge::{Merge, Merging};
use super::place::{Example, Text};
use super::record::Record;
use crate::image::Decoder;
use crate::limits;
use key::Key;
use tfrecord::example::{KeyCache, for_each_entry, for_each_feature_list};

/// The features, or the feature lists.
#[derive(Default, Serialize, Deserialize)]
struct Keys {
    table: Capped<Text, Key, { limits::KEYS }>,
    #[serde(skip)]
    positions: KeyCache,
    /// How many keys still have room for an example of a record that lacks them.
    #[serde(skip)]
    open: usize,
}

#[derive(Default, Serialize, Deserialize)]
pub struct KeyChecks {
    features: Keys,
    feature_lists: Keys,
    /// The records that have any key.
    records: u64,
    with_box_keys: u64,
    /// These lack every key that first occurs after them.
    first: Lowest<Example>,
    #[serde(skip)]
    decoder: Decoder,
}

/// The state of one record while its keys are visited.
struct Visit<'a> {
    record: &'a Record<'a>,
    context: &'a Context,
    decoder: &'a mut Decoder,
    earlier: &'a Lowest<Example>,
    /// Counts the records from 1.
    number: u64,
    /// A sum over the keys, so that their order does not matter.
    hash: u128,
}

impl KeyChecks {
    /// Returns a hash of the record's whole content, unless it is empty or has box keys.
    #[inline]
    pub fn add(&mut self, record: &Record, context: &Context) -> Option<u128> {
        let (view, settings) = (&record.view, &context.settings);
        let (info, has_box_keys) = (view.info, view.has_box_keys());
        if info.entries == 0 && !record.is_sequence() {
            return (info.foreign_field || info.second_field).then(|| hash_payload(view.payload));
        }
        self.records += 1;
        self.with_box_keys += u64::from(has_box_keys);
        let skips_watched = has_box_keys && !settings.every_key;
        let is_all_watched = skips_watched && !info.second_field && view.has_only_watched_keys();
        let hash = if is_all_watched && self.features.open + self.feature_lists.open == 0 {
            None
        } else {
            Some(self.add_keys(record, context, skips_watched))
        };
        if self.first.items().len() < settings.examples {
            self.first.insert(settings.examples, record.example());
        }
        hash.filter(|_| !has_box_keys)
    }

    #[inline(never)]
    fn add_keys(&mut self, record: &Record, context: &Context, skips_watched: bool) -> u128 {
        let Self { features, feature_lists, decoder, first, records, .. } = self;
        let visit =
            &mut Visit { record, context, decoder, earlier: first, number: *records, hash: 0 };
        let (view, layouts) = (&record.view, context.layouts_of(record.place.file));
        let mut entries = Vec::with_capacity(view.info.entries);
        // The payload has been parsed before.
        _ = for_each_entry(view.payload, |entry| {
            if !(skips_watched && view.watches(layouts, entry.key)) {
                entries.push((entry.key, [entry.value]));
            }
        });
        features.add(&entries, visit);
        let mut lists = Vec::new();
        let has_foreign_lists = view.info.second_field
            && for_each_feature_list(view.payload, |key, steps| lists.push((key, steps))).is_err();
        if has_foreign_lists {
            lists.clear();
        }
        // A feature and a feature list can have the same key.
        visit.hash = visit.hash.rotate_left(1);
        feature_lists.add(&lists, visit);
        let has_more = has_foreign_lists || view.info.foreign_field;
        if has_more { hash_payload(view.payload) } else { visit.hash }
    }
}

pub fn hash_payload(payload: &[u8]) -> u128 {
    XxHash3_128::oneshot(payload)
}

/// Equal for two copies of a record, even if protobuf wrote their keys in different orders.
pub fn hash_in_any_order(payload: &[u8]) -> u128 {
    let mut sum = 0u128;
    let mut add = |name: &[u8], steps: &[&[u8]]| sum = sum.wrapping_add(hash_entry(name, steps));
    let is_example =
        for_each_entry(payload, |entry| add(entry.key, &[entry.value])).is_ok_and(|info| {
            !info.foreign_field
                && (!info.second_field
                    || for_each_feature_list(payload, |key, steps| add(key, &steps)).is_ok())
        });
    if is_example { sum } else { hash_payload(payload) }
}

#[inline]
fn hash_entry(name: &[u8], steps: &[&[u8]]) -> u128 {
    let of_name = XxHash3_64::oneshot(name).into();
    steps.iter().fold(of_name, |hash: u128, step| XxHash3_128::oneshot_with_seed(hash as u64, step))
}

impl Keys {
    fn add<'a>(&mut self, entries: &[(&[u8], impl AsRef<[&'a [u8]]>)], visit: &mut Visit) {
        let examples = visit.context.settings.examples;
        let mut open_and_present = 0;
        // Backwards, since the last of a repeated key counts.
        for (name, steps) in entries.iter().rev() {
            let steps = steps.as_ref();
            let hash = hash_entry(name, steps);
            if name.len() > limits::TEXT_BYTES {
                visit.hash = visit.hash.wrapping_add(hash);
                self.table.overflow();
                continue;
            }
            let key = self.table.cached_entry(name, &mut self.positions);
            if key.last_visit == visit.number {
                continue;
            }
            if key.last_visit == 0 {
                key.lacking = visit.earlier.clone();
                self.open += usize::from(key.is_open(examples));
            }
            key.last_visit = visit.number;
            visit.hash = visit.hash.wrapping_add(hash);
            key.add(name, steps, hash as u64, visit);
            open_and_present += usize::from(key.is_open(examples) && key.has_value_in(visit));
        }
        if open_and_present != self.open {
            self.note_absences(visit);
        }
    }

    /// A key causes this only until it has its examples, so sparse records stay cheap.
    #[cold]
    fn note_absences(&mut self, visit: &Visit) {
        let examples = visit.context.settings.examples;
        self.open = 0;
        for (_, key) in self.table.iter_mut() {
            if key.is_open(examples) && !key.has_value_in(visit) {
                key.lacking.insert(examples, visit.record.example());
            }
            self.open += usize::from(key.is_open(examples));
        }
    }

    /// `first` has the first records of each side, which lack the keys that only the other has.
    fn merge(&mut self, mut other: Self, first: [&Lowest<Example>; 2], by: Merging) {
        for (name, key) in self.table.iter_mut() {
            if !other.table.contains(name) {
                key.lacking.merge(first[1].clone(), by);
            }
        }
        let names = other.table.iter_mut().map(|(name, _)| name);
        let new: HashSet<_> = names.filter(|name| !self.table.contains(name)).cloned().collect();
        self.table.merge(other.table, by);
        for (_, key) in self.table.iter_mut().filter(|(name, _)| new.contains(*name)) {
            key.lacking.merge(first[0].clone(), Merging { first_record: 0, ..by });
        }
    }
}

impl Merge for KeyChecks {
    fn merge(&mut self, other: Self, by: Merging) {
        let Self { features, feature_lists, records, with_box_keys, first, decoder: _ } = other;
        self.features.merge(features, [&self.first, &first], by);
        self.feature_lists.merge(feature_lists, [&self.first, &first], by);
        self.records += records;
        self.with_box_keys += with_box_keys;
        self.first.merge(first, by);
    }
}
