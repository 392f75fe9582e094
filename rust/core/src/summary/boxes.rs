//! Boxes per image, and the size, shape and position of boxes.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::classes::Class;
use super::collections::{Bins, Lowest};
use super::merge::merge_fields;
use super::place::Example;
use super::record::Record;
use super::tally::Keep;
use crate::layout::Corners;

/// Counts below this go in an array; the rest are rare.
const DENSE_COUNTS: usize = 1024;
const GRID: usize = 10;
/// Width over height.
pub const ASPECT_EDGES: [f64; 8] = [0.125, 0.25, 0.5, 0.8, 1.25, 2.0, 4.0, 8.0];
/// COCO's bounds between small, medium and large, in square pixels.
const COCO_EDGES: [f64; 2] = [32.0 * 32.0, 96.0 * 96.0];
pub const SIDE_BINS: usize = 14;

#[derive(Default, Serialize, Deserialize)]
pub struct Boxes {
    per_image: Bins,
    per_crowded_image: BTreeMap<u64, u64>,
    most_crowded: Lowest<(Reverse<u64>, Example)>,
    /// Images without boxes, counted as a separate class.
    background: Class,
    coco_sizes: [u64; 3],
    /// By the square root of the area: bin n holds `2^n` to `2^(n+1)` pixels, and the ends are open.
    sides: [u64; SIDE_BINS],
    aspects: [u64; ASPECT_EDGES.len() + 1],
    /// Rows from the top.
    centres: [[u64; GRID]; GRID],
}

merge_fields!(
    Boxes: per_image, per_crowded_image, most_crowded, background, coco_sizes, sides, aspects, centres
);

impl Boxes {
    #[inline]
    pub fn add(&mut self, record: &Record, keep: Keep) {
        match record.count {
            count @ 0..DENSE_COUNTS => self.per_image.add(count),
            count => *self.per_crowded_image.entry(count as u64).or_default() += 1,
        }
        if record.count == 0 {
            return self.background.add(record, None, keep);
        }
        let rank = Reverse(record.count as u64);
        let beats = |kept: &(_, Example)| (rank, record.place) < (kept.0, kept.1.place);
        self.most_crowded.offer(keep.examples, beats, || (rank, record.example()));

        for corners in (0..record.boxes.len()).filter_map(|index| record.relative_box(index)) {
            if corners.is_valid() {
                self.add_shape(corners, record.size);
            } else if corners.is_within(crate::layout::OVERSHOOT) && corners.clipped().is_valid() {
                self.add_shape(corners.clipped(), record.size);
            }
        }
    }

    #[inline]
    fn add_shape(&mut self, Corners([xmin, ymin, xmax, ymax]): Corners, size: Option<(u32, u32)>) {
        let cell =
            |low: f32, high: f32| (((low + high) * (GRID / 2) as f32) as u8).min(GRID as u8 - 1);
        self.centres[usize::from(cell(ymin, ymax))][usize::from(cell(xmin, xmax))] += 1;
        let Some((image_width, image_height)) = size else { return };
        let width = (f64::from(xmax) - f64::from(xmin)) * f64::from(image_width);
        let height = (f64::from(ymax) - f64::from(ymin)) * f64::from(image_height);
        // Coordinates are 32-bit, so a box exactly on a bound may come out slightly below it.
        let area = width * height * (1.0 + 1e-5);
        self.coco_sizes[COCO_EDGES.iter().filter(|&&edge| area >= edge).count()] += 1;
        let log2_area = (area.to_bits() >> 52).saturating_sub(1023) as usize;
        self.sides[(log2_area / 2).min(SIDE_BINS - 1)] += 1;
        let aspect = width as f32 / height as f32;
        let passed = ASPECT_EDGES.iter().map(|&edge| u32::from(aspect >= edge as f32));
        self.aspects[passed.sum::<u32>() as usize] += 1;
    }
}
