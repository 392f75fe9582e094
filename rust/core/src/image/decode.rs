//! Full decoding, which alone finds damage in the middle of an image.

use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::probe::{Format, Header, is_oversized, probe};
use super::{Thumbnail, Walker, bmp, gif, png, webp};
use crate::limits;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decoding {
    Clean,
    /// The pixels are right, and libjpeg passes over this many bytes before the marker.
    Stray {
        bytes: u32,
        marker: u8,
    },
    Truncated,
    /// The scan data is damaged. libjpeg only warns, and delivers wrong pixels.
    Garbled,
    Failed,
    /// Over `limits::PIXELS`, or in a format or variant that there is no decoder for here.
    Skipped,
}

impl Decoding {
    /// Whether the pixels were verified.
    pub fn is_valid(self) -> bool {
        matches!(self, Self::Clean | Self::Stray { .. })
    }

    /// The verdict on two parts of an image: the first of the graver kind.
    pub(super) fn then(self, later: Self) -> Self {
        if self == Self::Clean || (self.is_valid() && !later.is_valid()) { later } else { self }
    }
}

/// Holds the buffers and tables that serve image after image.
#[derive(Default)]
pub struct Decoder {
    jpeg: Walker,
}

impl Decoder {
    /// An image whose pixels are right also has a thumbnail.
    pub fn decode(&mut self, bytes: &[u8], header: Header) -> (Decoding, Option<Thumbnail>) {
        let proved = |thumbnail: Option<Thumbnail>| match thumbnail {
            Some(_) => (Decoding::Clean, thumbnail),
            None => (Decoding::Failed, None),
        };
        match header.format {
            Format::Gif => gif::decode(bytes),
            _ if exceeds_limit(header) || is_oversized(bytes, header) => (Decoding::Skipped, None),
            Format::Jpeg => self.jpeg.walk(bytes),
            Format::Png => png::decode(bytes),
            Format::Bmp => proved(bmp::thumbnail(bytes)),
            Format::Webp => proved(webp::thumbnail(bytes)),
            _ => (Decoding::Skipped, None),
        }
    }
}

pub(super) fn exceeds_limit(header: Header) -> bool {
    header.size.is_some_and(|(width, height)| u64::from(width) * u64::from(height) > limits::PIXELS)
}

/// The luminance of a JPEG, row after row.
pub(super) fn jpeg_luminance(bytes: &[u8]) -> Option<Vec<u8>> {
    // In a damaged file, the library may find another size than the one held to the limits.
    let (width, height) = probe(bytes).size?;
    let options = DecoderOptions::default()
        .set_strict_mode(false)
        .set_max_width(width as usize)
        .set_max_height(height as usize)
        .jpeg_set_out_colorspace(ColorSpace::Luma);
    guarded(|| JpegDecoder::new_with_options(ZCursor::new(bytes), options).decode().ok())
        .filter(|pixels| pixels.len() == width as usize * height as usize)
}

/// The JPEG and WebP libraries do not promise to be free of panics.
pub(super) fn guarded<T>(decode: impl FnOnce() -> Option<T> + std::panic::UnwindSafe) -> Option<T> {
    std::panic::catch_unwind(decode).ok().flatten()
}
