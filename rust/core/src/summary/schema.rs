//! Every key of any `Example` or `SequenceExample`, with its types, lengths and statistics.

mod distinct;
mod floats;
mod histogram;
mod integers;
mod moments;
mod strings;

use serde::{Deserialize, Serialize};

use super::collections::{Bounds, Capped, Lowest};
use super::merge::{Merge, Merging, merge_fields};
use super::observation::Float;
use super::place::{Located, Place, Text};
use crate::limits;
use floats::Floats;
use integers::Integers;
use strings::{Excerpt, Strings, excerpt};
use tfrecord::example::{
    KeyCache, List, PayloadInfo, for_each_entry, for_each_feature_list, same_text,
};

const SAMPLE_VALUES: usize = 5;
/// Up to this many keys, it is faster to look at each of them for every record.
const FEW_KEYS: usize = 256;
/// Counters of small integers that all keys share. They only save time.
const COUNTERS: usize = 1 << 21;

/// The first values of a list. Only the field of the list's kind has any.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Sample {
    place: Place,
    integers: Vec<i64>,
    floats: Vec<Float>,
    bytes: Vec<Excerpt>,
}

impl Located for Sample {
    fn place(&mut self) -> &mut Place {
        &mut self.place
    }
}

/// The lists of one kind under one key.
#[derive(Default, Serialize, Deserialize)]
struct Lists<V> {
    lists: u64,
    count: u64,
    lengths: Bounds<u64>,
    sample: Lowest<Sample, 1>,
    values: V,
}

impl<V: Merge> Merge for Lists<V> {
    fn merge(&mut self, other: Self, by: Merging) {
        let Self { lists, count, lengths, sample, values } = other;
        self.lists.merge(lists, by);
        self.count.merge(count, by);
        self.lengths.merge(lengths, by);
        self.sample.merge(sample, by);
        self.values.merge(values, by);
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Key {
    records: u64,
    records_with_values: u64,
    /// For a feature list.
    steps: Bounds<u64>,
    none: u64,
    malformed: u64,
    bytes: Option<Box<Lists<Strings>>>,
    float: Option<Box<Lists<Floats>>>,
    int64: Option<Box<Lists<Integers>>>,
    #[serde(skip)]
    latest: Option<(u32, u64)>,
}

merge_fields!(
    Key: records, records_with_values, steps, none, malformed, bytes, float, int64; skip latest
);

#[derive(Default, Serialize, Deserialize)]
#[serde(transparent)]
struct Keys {
    table: Capped<Text, Key, { limits::KEYS }>,
    #[serde(skip)]
    cache: KeyCache,
}

merge_fields!(Keys: table; skip cache);

/// The memory that the keys may use.
#[derive(Default)]
struct Room {
    /// How many distinct values each key may count.
    distinct: usize,
    /// How many counters are in use.
    counters: usize,
}

impl Room {
    /// A part of a scan never has more keys than the whole, so it never has a lower limit.
    fn share_among(&mut self, keys: usize) {
        let (fewest, most) = limits::DISTINCT_PER_KEY;
        self.distinct = (limits::DISTINCT / keys.next_power_of_two()).clamp(fewest, most);
    }

    fn take_counters(&mut self, count: usize) -> bool {
        let fits = self.counters + count <= COUNTERS;
        self.counters += if fits { count } else { 0 };
        fits
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Schema {
    features: Keys,
    feature_lists: Keys,
    sequences: u64,
    unparsable: u64,
    #[serde(skip)]
    room: Room,
}

impl Merge for Schema {
    fn merge(&mut self, mut other: Self, by: Merging) {
        other.settle();
        let Self { features, feature_lists, sequences, unparsable, room: _ } = other;
        self.features.merge(features, by);
        self.feature_lists.merge(feature_lists, by);
        self.sequences += sequences;
        self.unparsable += unparsable;
        self.settle();
    }
}

impl Schema {
    pub fn add(&mut self, place: Place, payload: &[u8]) {
        self.share_room();
        match self.add_known_keys(place, payload).or_else(|| self.add_any_keys(place, payload)) {
            Some(info) if info.second_field => self.add_feature_lists(place, payload),
            Some(_) => {}
            None => self.unparsable += 1,
        }
    }

    /// The fast path, which adds nothing unless it knows every key. It takes the keys in the order
    /// of the table, so the processor can predict their types even if each record has another order.
    fn add_known_keys(&mut self, place: Place, payload: &[u8]) -> Option<PayloadInfo> {
        let count = Some(self.features.table.count()).filter(|&count| count <= FEW_KEYS)?;
        let (mut features, mut all_known) = (vec![None; count], true);
        let info = for_each_entry(payload, |entry| match self.features.find(entry.key) {
            Some(position) => features[position] = Some(entry.value),
            None => all_known = false,
        });
        let info = info.ok().filter(|_| all_known)?;
        for (key, feature) in self.features.table.values_mut().zip(features) {
            if let Some(feature) = feature {
                key.records += 1;
                key.records_with_values += u64::from(key.add(place, feature, &mut self.room));
            }
        }
        Some(info)
    }

    fn add_any_keys(&mut self, place: Place, payload: &[u8]) -> Option<PayloadInfo> {
        let mut entries = Vec::new();
        let info = for_each_entry(payload, |entry| entries.push(entry)).ok()?;
        // Backwards, since the last of a repeated key counts.
        for entry in entries.iter().rev() {
            if let Some(key) = self.features.first_in_record(place, entry.key) {
                key.records_with_values += u64::from(key.add(place, entry.value, &mut self.room));
            }
        }
        Some(info)
    }

    fn add_feature_lists(&mut self, place: Place, payload: &[u8]) {
        let mut lists = Vec::new();
        if for_each_feature_list(payload, |name, steps| lists.push((name, steps))).is_err() {
            return;
        }
        self.sequences += u64::from(!lists.is_empty());
        for (name, steps) in lists.iter().rev() {
            if let Some(key) = self.feature_lists.first_in_record(place, name) {
                key.steps.add(steps.len() as u64);
                let filled = steps.iter().filter(|step| key.add(place, step, &mut self.room));
                key.records_with_values += u64::from(filled.count() > 0);
            }
        }
    }

    fn share_room(&mut self) {
        self.room.share_among(self.features.table.count() + self.feature_lists.table.count());
    }

    /// Finishes the work that `add` put off. It must come before serialising.
    pub fn settle(&mut self) {
        self.share_room();
        for key in self.features.table.values_mut().chain(self.feature_lists.table.values_mut()) {
            key.int64.iter_mut().for_each(|lists| lists.values.settle(&mut self.room));
            key.bytes.iter_mut().for_each(|lists| lists.values.trim(self.room.distinct));
        }
    }
}

impl Keys {
    /// Counts the record for this key. Returns `None` if it has counted already.
    #[inline(always)]
    fn first_in_record(&mut self, place: Place, name: &[u8]) -> Option<&mut Key> {
        let position = self.find(name).or_else(|| self.insert(name))?;
        let (key, record) = (self.table.value_at(position), Some((place.file, place.offset)));
        if key.latest == record {
            return None;
        }
        (key.latest, key.records) = (record, key.records + 1);
        Some(key)
    }

    #[inline(always)]
    fn find(&mut self, name: &[u8]) -> Option<usize> {
        let guess = self.cache.guess(name);
        match self.table.key_at(guess) {
            Some(known) if same_text(known.as_bytes(), name) => Some(guess),
            _ => self.search(name),
        }
    }

    #[inline(never)]
    fn search(&mut self, name: &[u8]) -> Option<usize> {
        self.table.find(name).inspect(|&position| self.cache.remember(name, position))
    }

    #[cold]
    fn insert(&mut self, name: &[u8]) -> Option<usize> {
        if name.len() > limits::TEXT_BYTES {
            self.table.overflow();
            return None;
        }
        Some(self.table.position(name, || Text::new(name)))
    }
}

impl Key {
    /// Adds a serialised `Feature`, and returns whether it has a value.
    #[inline(always)]
    fn add(&mut self, place: Place, feature: &[u8], room: &mut Room) -> bool {
        let list = List::parse(feature);
        match list {
            List::None => self.none += 1,
            List::Malformed => self.malformed += 1,
            List::Floats(values) => {
                count_list(&mut self.float, place, feature, values.len()).add(values)
            }
            List::Ints(values) => {
                count_list(&mut self.int64, place, feature, values.len()).add(values, room)
            }
            List::Bytes(values) => {
                let strings = count_list(&mut self.bytes, place, feature, values.len());
                for value in values {
                    strings.add(value, room.distinct);
                }
            }
        }
        list.count() > 0
    }
}

/// Returns the accumulator for the list's values.
#[inline(always)]
fn count_list<'a, V: Default>(
    lists: &'a mut Option<Box<Lists<V>>>,
    place: Place,
    feature: &[u8],
    length: usize,
) -> &'a mut V {
    let lists = lists.get_or_insert_default();
    lists.lists += 1;
    lists.count += length as u64;
    lists.lengths.add(length as u64);
    // Records come in order, so the first sample is the lowest.
    if lists.count == length as u64 && length > 0 {
        lists.sample.insert(0, sample(place, feature));
    }
    &mut lists.values
}

#[cold]
fn sample(place: Place, feature: &[u8]) -> Sample {
    let list = List::parse(feature);
    Sample {
        place,
        integers: list.ints().take(SAMPLE_VALUES).collect(),
        floats: list.floats().take(SAMPLE_VALUES).map(Float::from).collect(),
        bytes: list.bytes().take(SAMPLE_VALUES).map(excerpt).collect(),
    }
}
