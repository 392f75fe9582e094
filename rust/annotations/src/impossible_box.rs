//! The test for a box that cannot be converted, in either direction.

use fastscan_core::layout::{Corners, OVERSHOOT};

#[derive(Clone, Copy)]
pub enum ImpossibleBox {
    NotFinite,
    Inverted,
    /// The box is outside the image, or crosses its edge by more than a rounding error.
    Outside,
}

impl ImpossibleBox {
    /// `corners` are xmin, ymin, xmax and ymax in an image of this size. A box without area is
    /// possible, and what becomes of it is for the caller to decide.
    pub fn test(corners: [f64; 4], (width, height): (f64, f64)) -> Option<Self> {
        let [xmin, ymin, xmax, ymax] = corners;
        let normalised = [xmin / width, ymin / height, xmax / width, ymax / height];
        let stored = Corners(normalised.map(|value| value as f32));
        let misses_the_image = |axis: usize| {
            let (low, high) = (stored.0[axis], stored.0[axis + 2]);
            let only_touches = low < high && (low == 1.0 || high == 0.0);
            low > 1.0 || high < 0.0 || only_touches
        };
        if !stored.is_finite() {
            Some(Self::NotFinite)
        } else if xmin > xmax || ymin > ymax {
            Some(Self::Inverted)
        } else if misses_the_image(0) || misses_the_image(1) || !stored.is_within(OVERSHOOT) {
            Some(Self::Outside)
        } else {
            None
        }
    }
}
