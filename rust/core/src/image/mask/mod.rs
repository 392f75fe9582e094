//! Measures instance masks. Foreground is what TensorFlow's one-channel decoding gives above zero.

mod dense;
mod grey;
mod huffman;
mod measure;
mod pixels;
mod runs;
mod semantic;
mod sparse;

pub use dense::measure_png_densely;
pub use measure::Measure;
pub use pixels::decode_pixels;
pub use semantic::{PixelCounts, count_values};
pub use sparse::{SparseMeasurer, Stretch};

use super::decode::{exceeds_limit, jpeg_luminance};
use super::probe::{Format, Header, Integrity, integrity, is_oversized, probe};
use crate::layout::Corners;
use tfrecord::example::Floats;

/// Why a mask has no measure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unmeasured {
    /// An empty string.
    Blank,
    Undecodable,
    /// Over `limits::PIXELS`.
    TooLarge,
    /// Over TensorFlow's limits on size.
    Oversized,
}

/// The header of a mask whose pixels are worth reading.
fn within_limits(bytes: &[u8]) -> Result<Header, Unmeasured> {
    let header = probe(bytes);
    match header.format {
        Format::Empty => Err(Unmeasured::Blank),
        Format::Png | Format::Jpeg if is_oversized(bytes, header) => Err(Unmeasured::Oversized),
        Format::Png | Format::Jpeg if !exceeds_limit(header) => Ok(header),
        Format::Png | Format::Jpeg if integrity(bytes, header) == Integrity::Whole => {
            Err(Unmeasured::TooLarge)
        }
        _ => Err(Unmeasured::Undecodable),
    }
}

/// Measures an encoded mask. `object` is the box that it belongs to, normalised.
pub fn measure_encoded(
    bytes: &[u8],
    object: Option<Corners>,
    sparse: &mut SparseMeasurer,
) -> Result<Measure, Unmeasured> {
    let header = within_limits(bytes)?;
    let measure = match (header.format, header.size) {
        (Format::Png, _) => {
            sparse.measure(bytes, object).or_else(|| measure_png_densely(bytes, object))
        }
        (Format::Jpeg, Some(size)) if integrity(bytes, header) == Integrity::Whole => {
            jpeg_luminance(bytes).map(|pixels| {
                let mut measure = Measure { lossy: true, ..Measure::new(size, object) };
                for (y, row) in (0..size.1).zip(pixels.chunks_exact(size.0 as usize)) {
                    measure.add_pixels(y, row);
                }
                measure
            })
        }
        _ => None,
    };
    measure.ok_or(Unmeasured::Undecodable)
}

/// Measures `width * height` floats. Any value above zero is foreground, and counts as 1.
pub fn measure_floats(
    values: Floats,
    (width, height): (u32, u32),
    object: Option<Corners>,
    row: &mut Vec<u8>,
) -> Measure {
    let mut measure = Measure::new((width, height), object);
    for y in 0..height {
        let values = values.slice(y as usize * width as usize, width as usize);
        row.clear();
        match values.packed() {
            Some(words) => row.extend(words.iter().map(|&w| u8::from(f32::from_le_bytes(w) > 0.0))),
            None => row.extend(values.map(|value| u8::from(value > 0.0))),
        }
        measure.add_pixels(y, row);
    }
    measure
}
