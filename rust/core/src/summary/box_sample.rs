//! A sample of a dataset's distinct boxes, which does not depend on the order of the records.

use serde::{Deserialize, Serialize};

use super::merge::{Merge, Merging};
use super::record::Record;
use crate::layout::{Corners, OVERSHOOT};
use crate::limits;

/// Floats are stored as bits, so that boxes can be ordered.
type Bits = [u32; 4];

/// The object's position according to its mask or keypoints, in normalised coordinates.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum ObjectExtent {
    Mask(Bits),
    Keypoints(Bits),
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Sampled {
    hash: u64,
    stored: Bits,
    /// The box as the layout reads it, but normalised if the record is clearly in pixels.
    plain: Bits,
    pub size: Option<(u32, u32)>,
    pub witness: Option<ObjectExtent>,
}

impl Sampled {
    pub fn stored(&self) -> [f32; 4] {
        self.stored.map(f32::from_bits)
    }

    pub fn plain(&self) -> Corners {
        Corners(self.plain.map(f32::from_bits))
    }
}

/// The boxes with the lowest hashes. Extra boxes are removed in batches, which is faster than a
/// heap.
#[derive(Default, Serialize, Deserialize)]
pub struct BoxSample {
    boxes: Vec<Sampled>,
    /// A box with a higher hash cannot be among the lowest, either now or after a merge.
    pub ceiling: Option<u64>,
}

impl BoxSample {
    pub fn add(&mut self, record: &Record) {
        let is_above = |&corners: &Corners| self.is_above(hash(corners));
        if record.boxes.iter().all(is_above) || !record.boxes_can_change() {
            return;
        }
        let mut shared = None;
        for (index, &corners) in record.boxes.iter().enumerate() {
            let hash = hash(corners);
            if self.is_above(hash) || !corners.is_finite() {
                continue;
            }
            let (pixels, points) = shared.get_or_insert_with(|| {
                (record.size.filter(|_| record.looks_like_pixels()), keypoints(record))
            });
            self.push(Sampled {
                hash,
                stored: record.view.in_stored_order(corners).map(f32::to_bits),
                plain: pixels.map_or(corners, |size| corners.normalised(size)).0.map(f32::to_bits),
                size: record.size,
                witness: mask(record, index).or_else(|| around(points, index, record.count)),
            });
        }
    }

    pub fn boxes(&self) -> Vec<Sampled> {
        let mut boxes = self.boxes.clone();
        cut(&mut boxes);
        boxes
    }

    fn is_above(&self, hash: u64) -> bool {
        self.ceiling.is_some_and(|ceiling| hash > ceiling)
    }

    fn push(&mut self, sampled: Sampled) {
        self.boxes.push(sampled);
        if self.boxes.len() >= 2 * limits::SAMPLED_BOXES {
            cut(&mut self.boxes);
            let last = self.boxes.get(limits::SAMPLED_BOXES - 1);
            self.ceiling = last.map(|sampled| sampled.hash).or(self.ceiling);
        }
    }
}

impl Merge for BoxSample {
    fn merge(&mut self, other: Self, _: Merging) {
        for sampled in other.boxes {
            if !self.is_above(sampled.hash) {
                self.push(sampled);
            }
        }
    }
}

fn cut(boxes: &mut Vec<Sampled>) {
    boxes.sort_unstable();
    boxes.dedup();
    boxes.truncate(limits::SAMPLED_BOXES);
}

#[inline]
pub(super) fn hash(corners: Corners) -> u64 {
    let [a, b, c, d] = corners.0.map(|value| u64::from(value.to_bits()));
    let mixed = u128::from((a << 32 | b) ^ 0x9e37_79b9_7f4a_7c15)
        * u128::from((c << 32 | d) ^ 0xc2b2_ae3d_27d4_eb4f);
    mixed as u64 ^ (mixed >> 64) as u64
}

/// Uses only a mask of the image's size, because any other mask may be cropped or rotated.
fn mask(record: &Record, index: usize) -> Option<ObjectExtent> {
    let measure = record.masks.get(index)?.as_ref().ok()?;
    let usable = record.mask_count == Some(record.count) && record.size == Some(measure.size);
    let [xmin, ymin, xmax, ymax] = measure.extent.map(|value| value as f32);
    let extent = Corners([xmin, ymin, xmax + 1.0, ymax + 1.0]).normalised(measure.size);
    (usable && measure.foreground > 0).then_some(ObjectExtent::Mask(extent.0.map(f32::to_bits)))
}

/// Returns the keypoints in normalised coordinates.
fn keypoints(record: &Record) -> Vec<[f32; 2]> {
    let mut points: Vec<_> = record.keypoints().collect();
    if points.as_flattened().iter().any(|value| value > OVERSHOOT.end()) {
        let Some((width, height)) = record.size else { return Vec::new() };
        points.iter_mut().for_each(|[x, y]| (*x, *y) = (*x / width as f32, *y / height as f32));
    }
    points
}

fn around(points: &[[f32; 2]], index: usize, boxes: usize) -> Option<ObjectExtent> {
    let each = points.len().is_multiple_of(boxes).then_some(points.len() / boxes)?;
    // Converters write a keypoint that is not labelled as 0, 0.
    let labelled = points[index * each..][..each].iter().filter(|[x, y]| x + y > 0.0);
    let bounds = labelled
        .map(|&[x, y]| [x, y, x, y])
        .reduce(|a, b| [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])])?;
    Some(ObjectExtent::Keypoints(bounds.map(f32::to_bits)))
}
