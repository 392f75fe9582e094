//! Verifies a PNG's rows, and shrinks them to a greyscale thumbnail.

use super::header::Layout;
use super::rows::Png;
use crate::image::Decoding;
use crate::image::thumbnail::{Shrinker, Thumbnail, luma};

pub fn decode(bytes: &[u8]) -> (Decoding, Option<Thumbnail>) {
    let Some(png) = Png::open(bytes) else { return (Decoding::Failed, None) };
    let (layout, lookup) = (png.layout, lookup(png.layout, png.palette));
    let (mut shrinker, mut greys, mut spread) =
        (Shrinker::new(layout.size), Vec::new(), Vec::new());
    let decoding = png.read_rows(|row| {
        to_greys(layout, &lookup, row.bytes, &mut greys);
        shrinker.add_row(row.y as usize, row.spread(&greys, &mut spread));
    });
    (decoding, (decoding == Decoding::Clean).then(|| shrinker.finish()))
}

/// The grey of each value, for pixels of one sample and at most 8 bits.
fn lookup(layout: Layout, palette: &[[u8; 3]]) -> [u8; 256] {
    let top = (1 << layout.depth.min(8)) - 1;
    std::array::from_fn(|value| match layout.indexed {
        true => palette.get(value).copied().map_or(0, luma),
        false => (value.min(top) * 255 / top) as u8,
    })
}

fn to_greys(layout: Layout, lookup: &[u8; 256], row: &[u8], greys: &mut Vec<u8>) {
    let (depth, step) = (layout.depth, layout.depth / 8);
    greys.clear();
    match (layout.channels, depth) {
        (1, 8) => greys.extend(row.iter().map(|&value| lookup[usize::from(value)])),
        (1, ..8) => greys.extend(row.iter().flat_map(|byte| {
            (0..8).step_by(depth).map(move |at| lookup[usize::from(byte << at >> (8 - depth))])
        })),
        (3, 8) => greys.extend(row.as_chunks().0.iter().copied().map(luma)),
        (channels @ (1 | 2), _) => greys.extend(row.iter().step_by(channels * step)),
        (channels, _) => greys.extend(
            row.chunks_exact(channels * step).map(|it| luma([it[0], it[step], it[2 * step]])),
        ),
    }
}
