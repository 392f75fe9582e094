//! Coordinates in pixels of the upright picture, as the annotation formats have them.

use crate::orientation::Orientation;

/// From normalised coordinates of the stored image to pixels of the upright one, which has `size`.
pub fn upright_point(point: [f32; 2], orientation: Orientation, size: (u32, u32)) -> [f64; 2] {
    let [x, y] = orientation.to_upright(point.map(f64::from));
    [rounded(x * f64::from(size.0)), rounded(y * f64::from(size.1))]
}

/// Rounds to a thousandth of a pixel, so that integer pixels are recovered exactly from 32-bit
/// normalised coordinates.
pub fn rounded(pixels: f64) -> f64 {
    // Adding zero changes -0.0 to 0.0.
    (pixels * 1000.0).round() / 1000.0 + 0.0
}
