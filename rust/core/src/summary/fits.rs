//! How well each box format fits a sample of boxes. The caller decides which format is right.

use std::collections::BTreeSet;

use serde::Serialize;
use twox_hash::XxHash3_64;

use super::box_sample::{BoxSample, ObjectExtent, Sampled};
use crate::layout::{BoxFormat, Corners, OVERSHOOT, Unit};

/// Rounding to whole pixels or to a few digits leaves a box this far outside.
const INSIDE: std::ops::RangeInclusive<f32> = -0.002..=1.002;
const NEAR_THE_EDGE: f32 = 0.9;
/// An overshoot that is too large to come from rounding, or from counting pixels from 1.
const CLEAR_OVERSHOOT: f32 = 0.02;
const MASK_OVERLAP: f32 = 0.6;
const KEYPOINT_MARGIN: f32 = 0.02;

/// Pairs are for x and y. Counts are of boxes.
#[derive(Default, Serialize)]
pub struct Fit {
    /// Boxes that have ordered corners and an area, and lie inside the image.
    inside: u64,
    /// The same, with some overshoot allowed.
    nearly: u64,
    /// Boxes that are inside the image in this format, but neither valid nor empty as stored.
    rescued: u64,
    /// The highest maxima and the highest minima, ignoring the top 1% of boxes.
    reach: [f32; 2],
    reach_of_minima: [f32; 2],
    near_the_edge: [u64; 2],
    /// Those that start near the left edge, and near the top edge.
    near_the_start: [u64; 2],
    /// Those that clearly overshoot the left or top edge, and the right or bottom edge.
    overshooting: [u64; 2],
    /// Those that agree with their mask or keypoints.
    confirmed: u64,
    /// Equal for formats that convert the sample to the same boxes.
    digest: u64,
}

/// Two of the four stored values, which are equal as they are or in pixels.
#[derive(Serialize)]
pub struct Copied {
    columns: [usize; 2],
    boxes: u64,
    distinct_values: usize,
}

#[derive(Serialize)]
pub struct Fits {
    boxes: usize,
    /// Without width or height as stored.
    empty: usize,
    only_zeros_and_ones: usize,
    /// Those with a mask or keypoints.
    witnessed: usize,
    /// Those with a mask that cannot have been transposed, as the image is not square.
    firmly_witnessed: usize,
    copied: Vec<Copied>,
    plain: Fit,
    readings: Vec<(BoxFormat, Fit)>,
}

impl BoxSample {
    pub fn fits(&self) -> Fits {
        let boxes = self.boxes();
        let count =
            |holds: fn(&Sampled) -> bool| boxes.iter().filter(|sampled| holds(sampled)).count();
        let pairs = (0..4).flat_map(|first| (first + 1..4).map(move |second| [first, second]));
        Fits {
            boxes: boxes.len(),
            empty: count(|sampled| sampled.plain().is_empty()),
            only_zeros_and_ones: count(|sampled| {
                sampled.stored().iter().all(|&v| v == 0.0 || v == 1.0)
            }),
            witnessed: count(|sampled| sampled.witness.is_some()),
            firmly_witnessed: count(|sampled| {
                matches!(sampled.witness, Some(ObjectExtent::Mask(_)))
                    && sampled.size.is_some_and(|(w, h)| w != h)
            }),
            copied: pairs.map(|columns| copied(&boxes, columns)).collect(),
            plain: fit(&boxes, |sampled| Some(sampled.plain())),
            readings: BoxFormat::known()
                .map(|format| (format, fit(&boxes, |one| read(format, one))))
                .collect(),
        }
    }
}

/// Normalised coordinates would fit any larger unit, as tiny boxes in the image's corner.
fn read(reading: BoxFormat, sampled: &Sampled) -> Option<Corners> {
    let larger = matches!(reading.unit, Unit::Pixels | Unit::Percent | Unit::Permille);
    let speck = larger && Corners(sampled.stored()).is_within(0.0..=1.0);
    reading.apply(sampled.stored(), sampled.size).filter(|_| !speck)
}

fn lies_in(corners: Corners, range: std::ops::RangeInclusive<f32>) -> bool {
    !corners.is_inverted() && !corners.is_empty() && corners.is_within(range)
}

fn fit(boxes: &[Sampled], read: impl Fn(&Sampled) -> Option<Corners>) -> Fit {
    let (mut fit, mut columns) = (Fit::default(), [const { Vec::new() }; 4]);
    for sampled in boxes {
        let Some(corners) = read(sampled).filter(|&corners| lies_in(corners, OVERSHOOT)) else {
            continue;
        };
        fit.nearly += 1;
        fit.overshooting[0] += u64::from(!corners.is_within(-CLEAR_OVERSHOOT..=f32::MAX));
        fit.overshooting[1] += u64::from(!corners.is_within(f32::MIN..=1.0 + CLEAR_OVERSHOOT));
        fit.confirmed += u64::from(sampled.witness.is_some_and(|extent| agrees(corners, extent)));
        let rounded = corners.0.map(|value| ((value * 4096.0).round() as i32).to_le_bytes());
        fit.digest = XxHash3_64::oneshot_with_seed(fit.digest, rounded.as_flattened());
        if corners.is_within(INSIDE) {
            let plain = sampled.plain();
            fit.inside += 1;
            fit.rescued += u64::from(!lies_in(plain, OVERSHOOT) && !plain.is_empty());
            columns.iter_mut().zip(corners.0).for_each(|(column, value)| column.push(value));
        }
    }
    let near =
        |column: &Vec<f32>| column.iter().filter(|&&value| value > NEAR_THE_EDGE).count() as u64;
    fit.near_the_edge = [near(&columns[2]), near(&columns[3])];
    fit.near_the_start = [0, 1]
        .map(|at| columns[at].iter().filter(|&&value| value < 1.0 - NEAR_THE_EDGE).count() as u64);
    let [xmin, ymin, xmax, ymax] = columns.map(|mut column| match column.len() {
        0 => 0.0,
        count => *column.select_nth_unstable_by(count / 100, |a, b| b.total_cmp(a)).1,
    });
    Fit { reach: [xmax, ymax], reach_of_minima: [xmin, ymin], ..fit }
}

fn agrees(Corners(corners): Corners, witness: ObjectExtent) -> bool {
    match witness {
        ObjectExtent::Mask(extent) => {
            Corners(corners).overlap(Corners(extent.map(f32::from_bits))) >= MASK_OVERLAP
        }
        ObjectExtent::Keypoints(bounds) => {
            let bounds = bounds.map(f32::from_bits);
            (0..2).all(|at| {
                corners[at] - KEYPOINT_MARGIN <= bounds[at]
                    && bounds[at + 2] <= corners[at + 2] + KEYPOINT_MARGIN
            })
        }
    }
}

fn copied(boxes: &[Sampled], columns: [usize; 2]) -> Copied {
    let equal = boxes.iter().filter(|sampled| {
        let (stored, (width, height)) = (sampled.stored(), sampled.size.unwrap_or((1, 1)));
        let [a, b] = columns.map(|at| stored[at] * [width, height][at % 2] as f32);
        stored[columns[0]] == stored[columns[1]] || (a - b).abs() <= 1e-6 * a.abs()
    });
    let values: Vec<_> = equal.map(|sampled| sampled.stored()[columns[0]].to_bits()).collect();
    let distinct_values = values.iter().collect::<BTreeSet<_>>().len();
    Copied { columns, boxes: values.len() as u64, distinct_values }
}
