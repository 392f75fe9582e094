//! The number, dimensions, area and weight of masks.

use serde::{Deserialize, Serialize};

use super::collections::Bins;
use super::images::Sizes;
use super::merge::merge_fields;
use super::record::Record;
use tfrecord::example::List;

#[derive(Default, Serialize, Deserialize)]
pub struct Masks {
    encoded: u64,
    float: u64,
    /// Records whose floats do not divide into masks.
    shapeless_records: u64,
    stored_bytes: u64,
    /// The remaining fields cover the masks that could be measured.
    pixels: u64,
    foreground: u64,
    areas: Bins,
    sizes: Sizes,
}

merge_fields!(
    Masks: encoded, float, shapeless_records, stored_bytes, pixels, foreground, areas, sizes
);

impl Masks {
    #[inline]
    pub fn add(&mut self, record: &Record) {
        match record.mask_list {
            List::Bytes(masks) => {
                self.encoded += masks.len() as u64;
                self.stored_bytes += masks.map(|mask| mask.len() as u64).sum::<u64>();
            }
            List::Floats(values) => {
                self.float += record.mask_count.unwrap_or(0) as u64;
                self.shapeless_records += u64::from(record.mask_count.is_none());
                self.stored_bytes += 4 * values.len() as u64;
            }
            _ => return,
        }
        for measure in record.masks.iter().flatten() {
            self.pixels += measure.pixels();
            self.foreground += measure.foreground;
            self.areas.add_by_bits(measure.foreground);
            self.sizes.add(measure.size);
        }
    }
}
