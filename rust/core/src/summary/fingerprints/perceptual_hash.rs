//! What an image and its boxes look like, in a form that survives recompressing and resizing.

use std::array::from_fn;
use std::f64::consts::PI;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use crate::image::Thumbnail;
use crate::limits;
use crate::summary::record::Record;

const SIDE: usize = Thumbnail::SIDE;
/// Frequencies along each axis. The coarse hash has the lower half of them.
const TERMS: usize = 16;
/// How many bits of each hash may differ between copies.
const COARSE_DISTANCE: u32 = 10;
const FINE_DISTANCE: u32 = 64;
/// Rounding alone makes terms up to this large, so their signs say nothing.
const FAINT: f32 = 0.5;
/// A picture with fewer terms that are not faint is blank.
const FEWEST_TERMS: usize = 64;
/// Corners are rounded to this many steps, and may differ by `SLACK`, which is 1% of a side.
pub const STEPS: u8 = 200;
pub const SLACK: u8 = 2;

/// The orthonormal cosine transform: for each sample, its weight in each term.
static COSINES: LazyLock<[[f32; TERMS]; SIDE]> = LazyLock::new(|| {
    from_fn(|at| {
        from_fn(|term| {
            let scale = (if term == 0 { 1.0 } else { 2.0 } / SIDE as f64).sqrt();
            (scale * (PI * term as f64 * (at as f64 + 0.5) / SIDE as f64).cos()) as f32
        })
    })
});

/// One of the eight ways to mirror and rotate. The axes are swapped first.
#[derive(Clone, Copy)]
pub struct Symmetry {
    exchange: bool,
    mirror_x: bool,
    mirror_y: bool,
}

impl Symmetry {
    #[inline]
    pub fn all() -> impl Iterator<Item = Self> {
        (0..8).map(|n| Self { exchange: n & 4 != 0, mirror_x: n & 1 != 0, mirror_y: n & 2 != 0 })
    }

    /// Mirroring changes the sign of the terms that are odd along its axis.
    #[inline]
    fn changed_signs(self, row: usize) -> u16 {
        let across = if self.mirror_x { 0xaaaa } else { 0 };
        if self.mirror_y && row % 2 == 1 { !across } else { across }
    }
}

/// The signs of the lowest 8 by 8 terms, a byte for each row: as they are, and with axes swapped.
#[derive(Clone, Copy)]
pub struct CoarseHash([u64; 2]);

impl CoarseHash {
    #[inline]
    pub fn transformed(self, symmetry: Symmetry) -> u64 {
        let changed = u64::from_le_bytes(from_fn(|row| symmetry.changed_signs(row) as u8));
        self.0[usize::from(symmetry.exchange)] ^ changed
    }

    #[inline]
    pub fn is_near(self, symmetry: Symmetry, other: Self) -> bool {
        (self.transformed(symmetry) ^ other.0[0]).count_ones() <= COARSE_DISTANCE
    }
}

/// The signs of a thumbnail's lowest terms. Brightness and contrast do not change them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct PerceptualHash([u16; TERMS]);

impl PerceptualHash {
    /// None for a blank picture.
    pub fn of(thumbnail: &Thumbnail) -> Option<Self> {
        let (cosines, mut terms) = (&*COSINES, [[0.0; TERMS]; TERMS]);
        for (pixels, weights) in thumbnail.0.iter().zip(cosines) {
            let mut across = [0.0; TERMS];
            pixels
                .iter()
                .zip(cosines)
                .for_each(|(&pixel, factors)| add_scaled(&mut across, factors, pixel));
            terms
                .iter_mut()
                .zip(weights)
                .for_each(|(row, &weight)| add_scaled(row, &across, weight));
        }
        let clear = terms.as_flattened().iter().filter(|term| term.abs() > FAINT).count();
        (clear > FEWEST_TERMS).then(|| Self(terms.map(|row| bits(|at| row[at] < 0.0))))
    }

    fn exchanged(self) -> Self {
        Self(from_fn(|column| bits(|row| self.0[row] >> column & 1 == 1)))
    }

    pub fn coarse(self) -> CoarseHash {
        CoarseHash(
            [self, self.exchanged()].map(|hash| u64::from_le_bytes(from_fn(|at| hash.0[at] as u8))),
        )
    }

    pub fn is_near(self, symmetry: Symmetry, other: Self) -> bool {
        let rows = if symmetry.exchange { self.exchanged().0 } else { self.0 };
        let differing =
            |at: usize| (rows[at] ^ symmetry.changed_signs(at) ^ other.0[at]).count_ones();
        (0..TERMS).map(differing).sum::<u32>() <= FINE_DISTANCE
    }
}

fn add_scaled(sums: &mut [f32; TERMS], values: &[f32; TERMS], factor: f32) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value);
}

fn bits(is_set: impl Fn(usize) -> bool) -> u16 {
    (0..TERMS).fold(0, |bits, at| bits | u16::from(is_set(at)) << at)
}

/// A box with rounded coordinates.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RoundedBox {
    pub class: u16,
    pub corners: [u8; 4],
}

impl RoundedBox {
    fn transformed(self, symmetry: Symmetry) -> Self {
        let [a, b, c, d] = self.corners;
        let (x, y) = if symmetry.exchange { ([b, d], [a, c]) } else { ([a, c], [b, d]) };
        let mirror =
            |[low, high]: [u8; 2], on| if on { [STEPS - high, STEPS - low] } else { [low, high] };
        let (x, y) = (mirror(x, symmetry.mirror_x), mirror(y, symmetry.mirror_y));
        Self { corners: [x[0], y[0], x[1], y[1]], ..self }
    }

    fn is_among(self, sorted: &[Self]) -> bool {
        let (left, key) =
            (self.corners[0], |candidate: &Self| (candidate.class, candidate.corners[0]));
        let first = sorted
            .partition_point(|candidate| key(candidate) < (self.class, left.saturating_sub(SLACK)));
        let mut near = sorted[first..]
            .iter()
            .take_while(|candidate| key(candidate) <= (self.class, left + SLACK));
        near.any(|candidate| {
            candidate.corners.iter().zip(self.corners).all(|(a, b)| a.abs_diff(b) <= SLACK)
        })
    }
}

/// A record's boxes, sorted. Those that cover no part of the image are left out.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RoundedBoxes(pub Box<[RoundedBox]>);

impl RoundedBoxes {
    pub fn of(record: &Record) -> Self {
        let pixel_size = record.pixel_size();
        let classes = record.classes().take(limits::BOXES_PER_APPEARANCE).enumerate();
        let boxes = classes.filter_map(|(index, (id, text))| {
            let stored = record.relative_box(index).filter(|corners| corners.is_finite())?;
            let corners =
                pixel_size.map_or(stored, |size| stored.normalised(size)).ordered().clipped();
            let class = text.map_or(id.unwrap_or(0) as u64, XxHash3_64::oneshot) as u16;
            let rounded = corners.0.map(|corner| (corner * f32::from(STEPS)).round() as u8);
            (!corners.is_empty()).then_some(RoundedBox { class, corners: rounded })
        });
        let mut boxes: Box<[_]> = boxes.collect();
        boxes.sort_unstable();
        Self(boxes)
    }

    /// Whether each box has a similar box in `other`.
    pub fn are_near(&self, symmetry: Symmetry, other: &Self) -> bool {
        let transformed = self.0.iter().map(|rounded| rounded.transformed(symmetry));
        if !transformed.clone().all(|rounded| rounded.is_among(&other.0)) {
            return false;
        }
        let mut transformed: Vec<_> = transformed.collect();
        transformed.sort_unstable();
        other.0.iter().all(|rounded| rounded.is_among(&transformed))
    }
}
