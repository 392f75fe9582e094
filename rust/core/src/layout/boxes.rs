//! Box geometry that observing and repairing must agree on.

/// How far outside 0..1 a coordinate may lie and still count as a rounding error. The Object
/// Detection API asserts this bound on the upper side.
pub const OVERSHOOT: std::ops::RangeInclusive<f32> = -0.1..=1.1;

/// A tiny box ends within this many pixels of the origin, and within this part of the image.
const SPECK_PIXELS: f32 = 10.0;
const SPECK_REACH: f32 = 0.1;
/// A box that starts at the origin and reaches this far is the whole image.
const SPANNING_REACH: f32 = 0.9;

/// xmin, ymin, xmax, ymax.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Corners(pub [f32; 4]);

impl Corners {
    /// Finite, in order, with area, and inside 0..1.
    #[inline]
    pub fn is_valid(self) -> bool {
        let [xmin, ymin, xmax, ymax] = self.0;
        (0.0 <= xmin)
            & (xmin < xmax)
            & (xmax <= 1.0)
            & (0.0 <= ymin)
            & (ymin < ymax)
            & (ymax <= 1.0)
    }

    pub fn is_finite(self) -> bool {
        self.0.iter().all(|value| value.is_finite())
    }

    pub fn is_inverted(self) -> bool {
        self.0[0] > self.0[2] || self.0[1] > self.0[3]
    }

    pub fn is_empty(self) -> bool {
        self.0[0] == self.0[2] || self.0[1] == self.0[3]
    }

    /// Finite and with area, whatever the order and the range.
    pub fn is_usable(self) -> bool {
        self.is_finite() && !self.is_empty()
    }

    pub fn is_within(self, range: std::ops::RangeInclusive<f32>) -> bool {
        self.0.iter().all(|value| range.contains(value))
    }

    pub fn ordered(self) -> Self {
        let [a, b, c, d] = self.0;
        Self([a.min(c), b.min(d), a.max(c), b.max(d)])
    }

    pub fn clipped(self) -> Self {
        Self(self.0.map(|value| value.clamp(0.0, 1.0)))
    }

    /// Intersection over union.
    pub fn overlap(self, Self(other): Self) -> f32 {
        let area = |[a, b, c, d]: [f32; 4]| (c - a).max(0.0) * (d - b).max(0.0);
        let [a, b] = [0, 1].map(|at| self.0[at].max(other[at]));
        let [c, d] = [2, 3].map(|at| self.0[at].min(other[at]));
        let shared = area([a, b, c, d]);
        shared / (area(self.0) + area(other) - shared)
    }

    /// Whether, taken as pixels, the box lies in an image of this size or nearly so.
    pub fn fits(self, size: (u32, u32)) -> bool {
        self.normalised(size).is_within(OVERSHOOT)
    }

    /// Whether, read as pixels, the box would be a tiny box at the origin, or would start within
    /// the first pixel on both axes without spanning the image.
    pub fn is_bad_fraction(self, size: (u32, u32)) -> bool {
        let [xmin, ymin, xmax, ymax] = self.ordered().0;
        let [_, _, right, bottom] = self.ordered().normalised(size).0;
        let is_speck = xmax.max(ymax) <= SPECK_PIXELS && right.max(bottom) <= SPECK_REACH;
        let starts_as_fraction = [xmin, ymin].iter().all(|&start| 0.0 < start && start < 1.0);
        is_speck || starts_as_fraction && right.min(bottom) < SPANNING_REACH
    }

    /// Divides by the image's width and height.
    pub fn normalised(self, (width, height): (u32, u32)) -> Self {
        let [xmin, ymin, xmax, ymax] = self.0;
        let (width, height) = (width as f32, height as f32);
        Self([xmin / width, ymin / height, xmax / width, ymax / height])
    }
}

/// Whether a record's boxes are plainly in pixels: each reaches past 1 on both axes, and one past 2.
/// Dividing by the wrong side of the image stretches one axis only, and so does not count.
pub fn looks_like_pixels(boxes: &[Corners]) -> bool {
    let mut largest = 0f32;
    for corners in boxes.iter().filter(|corners| corners.is_usable()) {
        let [_, _, xmax, ymax] = corners.ordered().0;
        if xmax <= 1.0 || ymax <= 1.0 {
            return false;
        }
        largest = largest.max(xmax).max(ymax);
    }
    largest > 2.0
}
