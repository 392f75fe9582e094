//! Masks as COCO's compressed run lengths, which go down the columns.

use fastscan_core::image::mask::{SparseMeasurer, Stretch};
use fastscan_core::image::probe;
use hotcoco::mask;

use crate::orientation::Orientation;

pub struct Rle {
    pub counts: String,
    pub area: u64,
}

/// Rotates a mask of size `stored` upright, and scales it to `size` by taking the nearest pixels.
pub fn encode(
    pixels: &[u8],
    stored: (u32, u32),
    orientation: Orientation,
    size: (u32, u32),
) -> Rle {
    let is_ready = orientation == Orientation::UPRIGHT && stored == size;
    if is_ready {
        encode_pixels(pixels, size)
    } else {
        encode_pixels(&upright_pixels(pixels, stored, orientation, size), size)
    }
}

/// Buffers that are reused from mask to mask.
#[derive(Default)]
pub struct MaskEncoder(SparseMeasurer);

impl MaskEncoder {
    /// Never holds the pixels. Returns `None` unless `png` is a plain mask of exactly this size.
    pub fn encode_from_runs(&mut self, png: &[u8], size: (u32, u32)) -> Option<Rle> {
        probe(png).size.filter(|&own| own == size)?;
        let mut columns = Columns::new(size);
        self.0.for_each_new_row(png, |y, stretches| {
            columns.set_row(y, stretches.iter().map(|&Stretch { end, value }| (end, value > 0)));
        })?;
        Some(columns.finish())
    }
}

fn upright_pixels(
    pixels: &[u8],
    stored: (u32, u32),
    orientation: Orientation,
    size: (u32, u32),
) -> Vec<u8> {
    let upright = orientation.size(stored);
    let stored_index = orientation.stored_index(upright);
    let nearest = |mask_side: u32, image_side: u32| {
        let (from, to) = (u64::from(mask_side), u64::from(image_side));
        (0..to).map(move |pixel| ((2 * pixel + 1) * from / (2 * to)) as usize)
    };
    let columns: Vec<_> = nearest(upright.0, size.0).collect();
    let mut result = Vec::with_capacity(columns.len() * size.1 as usize);
    for row in nearest(upright.1, size.1) {
        result.extend(columns.iter().map(|&column| pixels[stored_index(column, row)]));
    }
    result
}

fn encode_pixels(pixels: &[u8], size: (u32, u32)) -> Rle {
    let (mut columns, mut above) = (Columns::new(size), &[][..]);
    for (y, row) in (0..).zip(pixels.chunks_exact(size.0.max(1) as usize)) {
        if row != std::mem::replace(&mut above, row) {
            let stretches = row.chunk_by(|left, right| (*left > 0) == (*right > 0));
            columns.set_row(
                y,
                stretches.scan(0, |end, stretch| {
                    *end += stretch.len() as u32;
                    Some((*end, stretch[0] > 0))
                }),
            );
        }
    }
    columns.finish()
}

/// Reading down a column is slow, so each row is compared with the one above it instead.
struct Columns {
    size: (u32, u32),
    /// The columns at which the foreground of the last row starts and ends.
    edges: Vec<u32>,
    /// The pixels that differ from the one above them, numbered down the columns.
    changes: Vec<u32>,
}

impl Columns {
    fn new(size: (u32, u32)) -> Self {
        Self { size, edges: Vec::new(), changes: Vec::new() }
    }

    /// Takes the end of each stretch of a row, and whether the stretch is foreground. Rows come
    /// in order, and a row that is not set equals the one above it.
    fn set_row(&mut self, y: u32, stretches: impl Iterator<Item = (u32, bool)>) {
        let above = self.edges.len();
        let (mut start, mut is_inside) = (0, false);
        for (end, is_foreground) in stretches.chain([(self.size.0, false)]) {
            if is_foreground != is_inside {
                self.edges.push(start);
            }
            (start, is_inside) = (end, is_foreground);
        }
        // Two rows differ between every second pair of their joined edges.
        let mut joined = self.edges.clone();
        joined.sort();
        for &[first, end] in joined.as_chunks().0 {
            self.changes.extend((first..end).map(|x| x * self.size.1 + y));
        }
        self.edges.drain(..above);
    }

    fn finish(mut self) -> Rle {
        let (width, height) = self.size;
        // A blank row below the mask ends every run. Its pixel has the number of the next column's
        // first, so where a run goes on there, two changes cancel out.
        self.set_row(height, std::iter::empty());
        self.changes.sort_unstable();
        let groups = self.changes.chunk_by(u32::eq).filter(|same| same.len() == 1);
        let ends = groups.map(|same| same[0]).filter(|&end| end < width * height);
        let mut start = 0;
        let counts =
            ends.chain([width * height]).map(|end| end - std::mem::replace(&mut start, end));
        let rle = hotcoco::Rle { h: height, w: width, counts: counts.collect() };
        Rle { counts: mask::rle_to_string(&rle), area: mask::area(&rle) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_small_mask_gives_the_runs_of_its_pixels() {
        let stored = (4, 3);
        for (exif, bits) in (1..=8).flat_map(|exif| (0..1 << 12).map(move |bits| (exif, bits))) {
            let pixels: Vec<_> = (0..12).map(|at| u8::from(bits >> at & 1 == 1)).collect();
            let orientation = Orientation::from_exif(exif);
            let upright = orientation.size(stored);
            let index = orientation.stored_index(upright);
            for scale in if bits % 64 == 5 { [1, 17] } else { [1, 2] } {
                let (width, height) = (upright.0 * scale, upright.1 * scale);
                let pixel = |at: u32| {
                    pixels[index((at / height / scale) as usize, (at % height / scale) as usize)]
                };
                let by_columns: Vec<_> = (0..width * height).map(pixel).collect();
                let mut counts = vec![0; usize::from(by_columns[0])];
                counts.extend(by_columns.chunk_by(u8::eq).map(|run| run.len() as u32));
                let expected = mask::rle_to_string(&hotcoco::Rle { h: height, w: width, counts });
                assert_eq!(encode(&pixels, stored, orientation, (width, height)).counts, expected);
            }
        }
    }

    #[test]
    fn runs_give_what_pixels_give() {
        use png::Filter::{Adaptive, NoFilter, Paeth, Sub, Up};
        let (size, mut encoder) = ((90, 40), MaskEncoder::default());
        for (seed, filter) in (0..200u32).zip([NoFilter, Sub, Up, Paeth, Adaptive].iter().cycle()) {
            let (centre, radius) = ((seed * 37 % size.0, seed * 11 % size.1), seed % 50);
            let pixel = |at: u32| {
                let distance = (at % size.0).abs_diff(centre.0) + (at / size.0).abs_diff(centre.1);
                u8::from(distance < 2 * radius) + u8::from(distance < radius)
            };
            let (pixels, mut png): (Vec<_>, _) =
                ((0..size.0 * size.1).map(pixel).collect(), Vec::new());
            let mut writer = png::Encoder::new(&mut png, size.0, size.1);
            writer.set_filter(*filter);
            writer.write_header().unwrap().write_image_data(&pixels).unwrap();
            let fast = encoder.encode_from_runs(&png, size).unwrap();
            assert_eq!(fast.counts, encode_pixels(&pixels, size).counts, "{seed}");
        }
    }
}
