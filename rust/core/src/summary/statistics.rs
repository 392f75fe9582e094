//! The statistics of a dataset: its records here, and one accumulator for each other subject.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::Settings;
use super::boxes::Boxes;
use super::classes::Classes;
use super::collections::{Bins, Bounds, Capped, Lowest};
use super::crowding::Crowding;
use super::images::Images;
use super::keypoints::Keypoints;
use super::masks::Masks;
use super::merge::merge_fields;
use super::observation::{Notes, Observation};
use super::place::{Example, Place, Text};
use super::record::Record;
use super::schema::Schema;
use super::segmentation::Segmentation;
use super::tally::{Keep, Tally};
use crate::layout::Role;
use crate::limits;
use tfrecord::example::{KeyCache, for_each_entry, for_each_feature_list};

const LARGEST_KEPT: usize = 10;
const SAMPLES_KEPT: usize = 12;

#[derive(Default, Serialize, Deserialize)]
pub struct Statistics {
    payload_bytes: u64,
    size_bounds: Bounds<u64>,
    size_bins: Bins,
    largest: Lowest<(Reverse<u64>, Example), LARGEST_KEPT>,
    /// Images picked by a hash of their location: spread evenly, and the same in every scan.
    samples: Lowest<(u64, Example), SAMPLES_KEPT>,
    /// Replacements for samples that are too far into a compressed file.
    first_images: Lowest<Example, SAMPLES_KEPT>,
    /// Records for each layout, in the order of the settings.
    layouts: Bins,
    /// Payloads that are no plain `Example`, and quirks of encoding.
    notes: Notes,
    /// The keys of the records that have no box key, with their counts.
    other_keys: Capped<Text, Tally, { limits::KEYS }>,
    #[serde(skip)]
    other_key_positions: KeyCache,
    /// Of the records that are not images in a known layout, if the settings ask for it.
    pub(super) keys: Schema,
    boxes: Boxes,
    classes: Classes,
    /// Only rules use this, so it is empty in a scan without observations.
    crowding: Crowding,
    image_classes: Classes,
    images: Images,
    masks: Masks,
    segmentation: Segmentation,
    keypoints: Keypoints,
}

merge_fields!(
    Statistics: payload_bytes, size_bounds, size_bins, largest, samples, first_images, layouts,
    notes, other_keys, keys, boxes, classes, crowding, image_classes, images, masks, segmentation,
    keypoints; skip other_key_positions
);

impl Statistics {
    pub fn add_unparsable(&mut self, place: Place, payload: &[u8], settings: &Settings) {
        self.add_size(place, payload, || Example::at(place));
        let tally = self.notes.tally(Observation::UnparsablePayload);
        tally.add(place, 1, settings.keep(), || Example::at(place));
    }

    #[inline]
    pub fn add(&mut self, record: &Record, settings: &Settings) {
        let (view, keep) = (&record.view, settings.keep());
        self.add_size(record.place, view.payload, || record.example());
        // A comparison lists no keys.
        if !view.has_box_keys() && !settings.contents {
            self.add_other_keys(record);
        }
        match view.layout_index {
            Some(layout) if record.is_image() => {
                self.layouts.add(layout);
                self.add_image(record, settings);
            }
            _ => {
                if settings.key_statistics {
                    self.keys.add(record.place, view.payload);
                }
                let tally = self.notes.tally(kind_of_payload(record));
                tally.add(record.place, 1, keep, || record.example());
            }
        }
        if !view.quirks().is_empty() {
            let quirks = view.quirks().iter().map(Observation::Quirk);
            for quirk in quirks.chain([Observation::AnyQuirk]) {
                self.notes.tally(quirk).add(record.place, 1, keep, || record.example());
            }
        }
    }

    #[inline]
    fn add_image(&mut self, record: &Record, settings: &Settings) {
        self.boxes.add(record, settings.keep());
        // Only rules need to know where a class occurs, which is costly with thousands of classes.
        let keep = if settings.observations { settings.keep() } else { Keep::NOTHING };
        self.images.add(record);
        self.masks.add(record);
        self.segmentation.add(record, &mut self.notes, keep);
        self.keypoints.add(record);
        self.classes
            .add_boxes(record, Keep { hits: keep.hits && !settings.skips_class_hits, ..keep });
        if settings.observations {
            self.crowding.add(record, keep);
        }
        let mut ids = record.view.list(Role::ImageLabel).ints();
        let mut texts = record.view.list(Role::ImageText).bytes();
        for _ in 0..ids.len().max(texts.len()) {
            self.image_classes.add((ids.next(), texts.next()), record, None, keep);
        }
        let Place { file, offset, .. } = record.place;
        let mixed =
            (offset + 1).wrapping_add(u64::from(file) << 44).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let rank = (mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let beats =
            |(kept, example): &(u64, Example)| (rank, record.place) < (*kept, example.place);
        self.samples.offer(0, beats, || (rank, record.example()));
        self.first_images.offer(0, |kept| record.place < kept.place, || record.example());
    }

    #[inline]
    fn add_size(&mut self, place: Place, payload: &[u8], example: impl FnOnce() -> Example) {
        let size = payload.len() as u64;
        self.payload_bytes += size;
        self.size_bounds.add(size);
        self.size_bins.add_by_bits(size);
        let rank = Reverse(size);
        self.largest.offer(0, |kept| (rank, place) < (kept.0, kept.1.place), || (rank, example()));
    }

    fn add_other_keys(&mut self, record: &Record) {
        let mut add = |key| {
            let tally = self.other_keys.cached_entry(Text::cut(key), &mut self.other_key_positions);
            tally.add(record.place, 1, Keep::NOTHING, || record.example());
        };
        // The entries parsed once already, and foreign bytes in the second field are no error.
        let _ = for_each_entry(record.view.payload, |entry| add(entry.key));
        if record.view.info.second_field {
            let _ = for_each_feature_list(record.view.payload, |key, _| add(key));
        }
    }
}

fn kind_of_payload(record: &Record) -> Observation {
    let info = record.view.info;
    if record.is_sequence() {
        Observation::SequencePayload
    } else if info.entries > 0 {
        Observation::OtherKeysPayload
    } else if info.foreign_field || info.second_field {
        Observation::ForeignPayload
    } else {
        Observation::EmptyPayload
    }
}
