//! A trainer's resizing, in the 32-bit arithmetic that TensorFlow uses for it.

use serde::{Deserialize, Serialize};

use crate::layout::Corners;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scale {
    Keep,
    Stretch([u32; 2]),
    /// Fits inside the size, with sides that are rounded.
    Fit([u32; 2]),
    FitRoundingDown([u32; 2]),
    /// Fits inside a short and a long side, in the same orientation as the image.
    Range([u32; 2]),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Resize {
    pub scale: Scale,
    /// Padding goes to the bottom and the right: to this size, or else to a `multiple`.
    pub padded: Option<[u32; 2]>,
    pub multiple: u32,
    /// Whether boxes are normalised to the padded image.
    pub ignores_padding: bool,
    /// The highest coordinates that a box keeps.
    pub clip_to: Option<[f32; 2]>,
}

#[derive(Clone, Copy, Default)]
pub struct Resized {
    /// The model's input.
    pub canvas: [u32; 2],
    /// The size to which a box's coordinates are normalised.
    span: [f32; 2],
    clip_to: Option<[f32; 2]>,
}

impl Resize {
    pub fn of(&self, (width, height): (u32, u32)) -> Resized {
        let size = [width, height].map(|side| side as f32);
        let fitted = |[x, y]: [u32; 2], whole: fn(f32) -> f32| {
            let factor = (x as f32 / size[0]).min(y as f32 / size[1]);
            size.map(|side| whole(side * factor) as u32)
        };
        let scaled = match self.scale {
            Scale::Keep => [width, height],
            Scale::Stretch(to) => to,
            Scale::Fit(to) => fitted(to, f32::round_ties_even),
            Scale::FitRoundingDown(to) => fitted(to, f32::trunc),
            Scale::Range([short, long]) => {
                let to = if height < width { [long, short] } else { [short, long] };
                fitted(to, f32::round_ties_even)
            }
        };
        let canvas = self.padded.unwrap_or(scaled).map(|side| round_up(side.max(1), self.multiple));
        let span = if self.ignores_padding { canvas } else { scaled };
        Resized { canvas, span: span.map(|side| side as f32), clip_to: self.clip_to }
    }

    /// Whether the result depends on the image's own size.
    pub fn needs_size(&self) -> bool {
        !matches!(self.scale, Scale::Stretch(_))
    }
}

impl Resized {
    #[inline]
    pub fn in_pixels(&self, Corners(fractions): Corners) -> Corners {
        Corners(std::array::from_fn(|at| {
            let pixels = fractions[at] * self.span[at % 2];
            self.clip_to.map_or(pixels, |highest| pixels.min(highest[at % 2]).max(0.0))
        }))
    }
}

pub(super) fn round_up(side: u32, multiple: u32) -> u32 {
    side.checked_next_multiple_of(multiple).unwrap_or(side)
}
