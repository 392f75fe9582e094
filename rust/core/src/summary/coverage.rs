//! How a dataset's boxes fit a model's anchors: exact counts, and a sample for testing other
//! anchors.

use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use super::merge::{Merge, Merging, merge_fields};
use super::observation::Detail;
use super::place::Place;
use super::record::Record;
use super::tally::{Keep, Tally};
use crate::anchors::{Geometry, Placed};
use crate::layout::{Corners, OVERSHOOT};
use crate::limits;

/// The IoUs and the short side, in pixels of the model's input, that boxes are counted against.
const COVERED: f32 = 0.5;
const POOR: f32 = 0.3;
const TINY: f32 = 4.0;

#[derive(Default, Serialize, Deserialize)]
pub struct Coverage {
    /// The boxes that are valid enough to be measured, and the images that have any.
    boxes: u64,
    images: u64,
    /// The boxes that reach the model's threshold. For a grid model, the first box of each cell.
    matched: u64,
    /// The boxes with an IoU under `POOR`. For a grid model, those that are not first in their
    /// cell.
    poor: Tally,
    tiny: Tally,
    #[serde(skip)]
    placed: Placed,
    #[serde(skip)]
    cells: foldhash::HashSet<[i32; 2]>,
}

merge_fields!(Coverage: boxes, images, matched, poor, tiny; skip placed, cells);

/// Skips invalid boxes, which have their own finding and say nothing about the anchors.
fn measurable<'a>(record: &'a Record) -> impl Iterator<Item = (usize, Corners)> + 'a {
    let boxes = (0..record.boxes.len()).filter_map(|at| Some((at, record.relative_box(at)?)));
    boxes.filter(|(_, it)| it.is_within(OVERSHOOT) && !it.is_empty() && !it.is_inverted())
}

impl Coverage {
    pub fn add(&mut self, record: &Record, geometry: &Geometry, keep: Keep) {
        if record.size.is_none() && geometry.resize.needs_size() {
            return;
        }
        let before = self.boxes;
        self.placed.turn_to(geometry, record.size.unwrap_or((1, 1)));
        self.cells.clear();
        for (index, corners) in measurable(record) {
            let (sides, iou) = self.count(corners, geometry);
            let [width, height] = sides.map(Into::into);
            let detail = || Detail::Resized { width, height, iou: iou.into() };
            let example = || record.example().of_object(index).with(detail());
            if iou < POOR {
                self.poor.add(record.place, 1, keep, example);
            }
            if is_tiny(sides) {
                self.tiny.add(record.place, 1, keep, example);
            }
        }
        self.images += u64::from(self.boxes > before);
    }

    /// Returns the box's sides after resizing, and its best IoU. The first box of a cell has 1.
    #[inline(always)]
    fn count(&mut self, corners: Corners, geometry: &Geometry) -> ([f32; 2], f32) {
        let pixels = self.placed.in_pixels(corners);
        let iou = match geometry.cell {
            Some(side) => f32::from(self.cells.insert(self.placed.cell_of(pixels, side))),
            None => self.placed.anchors().best_iou(pixels),
        };
        self.boxes += 1;
        self.matched += u64::from(iou >= geometry.threshold);
        (sides(pixels), iou)
    }
}

fn sides(Corners([xmin, ymin, xmax, ymax]): Corners) -> [f32; 2] {
    [xmax - xmin, ymax - ymin]
}

fn is_tiny([width, height]: [f32; 2]) -> bool {
    width < TINY || height < TINY
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Sampled {
    hash: u64,
    size: Option<(u32, u32)>,
    /// As bits, so that they can be ordered.
    corners: [u32; 4],
}

/// The boxes whose places have the lowest hashes. Equal boxes count as often as they occur.
#[derive(Default, Serialize, Deserialize)]
pub struct CoverageSample {
    /// Extra boxes are removed in batches, which is faster than a heap.
    boxes: Vec<Sampled>,
    /// No box with a higher hash can be among the lowest.
    ceiling: Option<u64>,
}

/// How well a geometry fits the sample.
#[derive(Default, Serialize)]
pub struct Trial {
    boxes: usize,
    covered: usize,
    poor: usize,
    tiny: usize,
}

#[derive(Serialize)]
pub struct Plot {
    /// Width, height and best IoU.
    boxes: Vec<[f32; 3]>,
    anchors: Vec<[f32; 2]>,
}

impl CoverageSample {
    pub fn add(&mut self, record: &Record) {
        let Place { file, offset, .. } = record.place;
        let seed = XxHash3_64::oneshot_with_seed(file.into(), &offset.to_le_bytes());
        for (index, Corners(corners)) in measurable(record) {
            let hash = XxHash3_64::oneshot_with_seed(seed, &(index as u64).to_le_bytes());
            self.offer(Sampled { hash, size: record.size, corners: corners.map(f32::to_bits) });
        }
    }

    #[inline]
    fn offer(&mut self, sampled: Sampled) {
        if self.ceiling.is_none_or(|ceiling| sampled.hash <= ceiling) {
            self.boxes.push(sampled);
        }
        if self.boxes.len() >= 2 * limits::SAMPLED_BOXES {
            self.ceiling = Some(self.boxes.select_nth_unstable(limits::SAMPLED_BOXES).1.hash);
            self.boxes.truncate(limits::SAMPLED_BOXES);
        }
    }

    pub fn trials(&self, geometries: &[Geometry]) -> Vec<Trial> {
        let sample = self.by_size(usize::MAX);
        let trial = |geometry| {
            let mut trial = Trial::default();
            for [width, height, iou] in measured(&sample, geometry) {
                trial.boxes += 1;
                trial.covered += usize::from(iou >= COVERED);
                trial.poor += usize::from(iou < POOR);
                trial.tiny += usize::from(is_tiny([width, height]));
            }
            trial
        };
        geometries.iter().map(trial).collect()
    }

    /// Up to `most` boxes, and the anchors for an image of `size`.
    pub fn plot(&self, geometry: &Geometry, size: (u32, u32), most: usize) -> Plot {
        let mut placed = Placed::default();
        placed.turn_to(geometry, size);
        let boxes = measured(&self.by_size(most), geometry).collect();
        Plot { boxes, anchors: placed.anchors().sides().collect() }
    }

    /// Groups the sample by image size, because images of one size share their anchors.
    fn by_size(&self, most: usize) -> Vec<Sampled> {
        let mut sample = self.boxes.clone();
        sample.sort_unstable();
        sample.truncate(most.min(limits::SAMPLED_BOXES));
        sample.sort_by_key(|it| it.size);
        sample
    }
}

/// Each box's width, height and best IoU.
fn measured(sample: &[Sampled], geometry: &Geometry) -> impl Iterator<Item = [f32; 3]> {
    let mut placed = Placed::default();
    let sized = sample.iter().filter(|it| it.size.is_some() || !geometry.resize.needs_size());
    sized.map(move |it| {
        placed.turn_to(geometry, it.size.unwrap_or((1, 1)));
        let pixels = placed.in_pixels(Corners(it.corners.map(f32::from_bits)));
        let [width, height] = sides(pixels);
        [width, height, placed.anchors().best_iou(pixels)]
    })
}

impl Merge for CoverageSample {
    fn merge(&mut self, other: Self, _: Merging) {
        other.boxes.into_iter().for_each(|sampled| self.offer(sampled));
    }
}
