//! Decodes a mask whole.

use super::grey::Grey;
use super::{dense, within_limits};
use crate::image::decode::jpeg_luminance;
use crate::image::{Decoding, Format};

/// Width and height, and the rows as TensorFlow's one-channel decoding gives them.
pub fn decode_pixels(bytes: &[u8]) -> Option<((u32, u32), Vec<u8>)> {
    let header = within_limits(bytes).ok()?;
    let size = header.size?;
    let (width, count) = (size.0 as usize, size.0 as usize * size.1 as usize);
    if header.format == Format::Jpeg {
        return jpeg_luminance(bytes).map(|pixels| (size, pixels));
    }
    let png = dense::open(bytes)?;
    let (mut grey, mut converted, mut pixels) = (Grey::new(&png), Vec::new(), vec![0; count]);
    let decoding = png.read_rows(|row| {
        let values = grey.convert(row.bytes, row.columns.len(), &mut converted);
        let line = &mut pixels[row.y as usize * width..][..width];
        if row.columns.len() == width {
            line.copy_from_slice(&values[..width]);
        } else {
            row.columns.zip(values).for_each(|(x, &value)| line[x] = value);
        }
    });
    (decoding != Decoding::Failed).then_some((size, pixels))
}
