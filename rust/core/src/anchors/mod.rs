//! How well a box fits a model's anchors after its resize. The geometry comes as plain data.
//!
//! Pairs are always x, then y.

mod best;
mod grid;
mod resize;

use serde::{Deserialize, Serialize};

pub use best::Anchors;
pub use grid::{Edge, Grid};
pub use resize::{Resize, Resized};

use crate::layout::Corners;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Geometry {
    pub resize: Resize,
    pub grids: Vec<Grid>,
    pub edge: Edge,
    /// The IoU from which the model takes an anchor as positive.
    pub threshold: f32,
    /// The side of a cell, for a model that has cells in place of anchors.
    pub cell: Option<u32>,
}

/// A geometry, laid out for one size of image at a time.
#[derive(Default)]
pub struct Placed {
    resized: Resized,
    anchors: Anchors,
}

impl Placed {
    /// The anchors are laid again only if the model's input changes its size.
    pub fn turn_to(&mut self, geometry: &Geometry, size: (u32, u32)) {
        let resized = geometry.resize.of(size);
        if resized.canvas != self.resized.canvas {
            self.anchors = Anchors::new(&geometry.grids, resized.canvas, geometry.edge);
        }
        self.resized = resized;
    }

    /// Converts a box from normalised coordinates to pixels of the model's input.
    #[inline]
    pub fn in_pixels(&self, corners: Corners) -> Corners {
        self.resized.in_pixels(corners)
    }

    /// The cell of a box's centre.
    #[inline]
    pub fn cell_of(&self, Corners(pixels): Corners, side: u32) -> [i32; 2] {
        [0, 1].map(|axis| {
            let whole = self.resized.canvas[axis];
            let per_pixel = (whole / side.max(1)) as f32 / whole as f32;
            ((pixels[axis] + pixels[axis + 2]) * 0.5 * per_pixel).floor() as i32
        })
    }

    pub fn anchors(&self) -> &Anchors {
        &self.anchors
    }
}
