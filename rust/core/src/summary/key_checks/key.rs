//! What is observed of one key.

use serde::{Deserialize, Serialize};

use super::Visit;
use super::pictures::Pictures;
use super::tables::{LowestHashes, Variants};
use crate::image::probe;
use crate::summary::collections::Lowest;
use crate::summary::merge::merge_fields;
use crate::summary::place::Example;
use crate::summary::tally::Tally;
use tfrecord::example::{Floats, Kind, List};

/// The ways in which a parser can arrive at a number of values.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Reading {
    List,
    Image,
    Raw,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Key {
    /// The records that have a list under this key.
    records: u64,
    /// The records that have the key, and no list under it.
    unset: u64,
    /// The first records without a list.
    pub lacking: Lowest<Example>,
    /// The lowest and the highest of a record, which differ only among the steps of a feature list.
    kinds: Variants<(Kind, Kind)>,
    lengths: Variants<(u64, u64)>,
    /// The length of a record's only byte string, unless that is an image.
    byte_lengths: Variants<u64>,
    hashes: LowestHashes,
    nan: Tally,
    infinite: Tally,
    pictures: Pictures,
    /// Keyed by the interpretation, its channels or bytes for each value, and the number of values.
    /// Only the numbers that the settings ask for are kept.
    sought: Variants<(Reading, u64, u64)>,
    #[serde(skip)]
    pub last_visit: u64,
    #[serde(skip)]
    last_value: u64,
}

merge_fields!(
    Key: records, unset, lacking, kinds, lengths, byte_lengths, hashes, nan, infinite, pictures,
    sought; skip last_visit, last_value
);

impl Key {
    pub fn is_open(&self, examples: usize) -> bool {
        self.lacking.items().len() < examples
    }

    pub fn has_value_in(&self, visit: &Visit) -> bool {
        self.last_value == visit.number
    }

    /// A feature has one step, and a feature list has any number.
    pub fn add(&mut self, name: &[u8], steps: &[&[u8]], hash: u64, visit: &mut Visit) {
        let (record, examples) = (visit.record, visit.context.settings.examples);
        let (mut kinds, mut lengths, mut values) = (None, None, 0);
        self.hashes.add(hash);
        for list in steps.iter().map(|step| List::parse(step)) {
            match list {
                List::None => continue,
                List::Floats(floats) => self.add_floats(floats, visit),
                List::Bytes(mut strings) => {
                    let has_image = self.pictures.add(name, strings, values, visit);
                    if let (1, 1, false) = (steps.len(), strings.len(), has_image) {
                        let length = strings.next().unwrap_or_default().len();
                        self.byte_lengths.add(length as u64, record, examples);
                    }
                }
                List::Ints(_) | List::Malformed => {}
            }
            widen(&mut kinds, list.kind());
            widen(&mut lengths, list.count() as u64);
            values += list.count();
            self.seek(list, visit);
        }
        if let Some((kinds, lengths)) = kinds.zip(lengths) {
            self.kinds.add(kinds, record, examples);
            self.lengths.add(lengths, record, examples);
        } else if !steps.is_empty() {
            self.unset += 1;
            return;
        }
        self.records += 1;
        self.last_value = visit.number;
    }

    fn add_floats(&mut self, floats: Floats, visit: &Visit) {
        // Without an early exit, this loop is vectorised.
        let are_finite = |words: &[[u8; 4]]| {
            words.iter().fold(true, |finite, word| finite & f32::from_le_bytes(*word).is_finite())
        };
        if floats.packed().is_some_and(are_finite) {
            return;
        }
        let (record, keep) = (visit.record, visit.context.settings.keep());
        for value in floats.filter(|value| !value.is_finite()) {
            let tally = if value.is_nan() { &mut self.nan } else { &mut self.infinite };
            tally.add(record.place, 1, keep, || record.example());
        }
    }

    fn seek(&mut self, list: List, visit: &Visit) {
        let settings = &visit.context.settings;
        for &sought in &settings.sought_values {
            let mut note = |reading, factor| {
                self.sought.add((reading, factor, sought), visit.record, settings.examples);
            };
            if list.count() as u64 == sought {
                note(Reading::List, 1);
            }
            for bytes in list.bytes() {
                if let Some((width, height)) = probe(bytes).size {
                    let pixels = u64::from(width) * u64::from(height);
                    let fits = |channels: &u64| pixels.checked_mul(*channels) == Some(sought);
                    (1..=4).filter(fits).for_each(|channels| note(Reading::Image, channels));
                } else {
                    let fits = |size: &u64| sought.checked_mul(*size) == Some(bytes.len() as u64);
                    [1, 2, 4, 8].into_iter().filter(fits).for_each(|size| note(Reading::Raw, size));
                }
            }
        }
    }
}

fn widen<T: Ord + Copy>(bounds: &mut Option<(T, T)>, value: T) {
    let (low, high) = bounds.unwrap_or((value, value));
    *bounds = Some((low.min(value), high.max(value)));
}
