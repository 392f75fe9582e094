//! Whether the byte strings under a key are images, and whether those decode.

use serde::{Deserialize, Serialize};

use super::Visit;
use crate::image::{Decoding, Format, Header, Integrity, integrity, probe};
use crate::layout::Role;
use crate::summary::merge::merge_fields;
use crate::summary::observation::Detail;
use crate::summary::place::Text;
use crate::summary::tally::Tally;
use tfrecord::example::Bytes;

/// An example's `object` is the position of the value in its record.
#[derive(Default, Serialize, Deserialize)]
pub struct Pictures {
    images: u64,
    truncated: Tally,
    broken: Tally,
    garbled: Tally,
    undecoded: u64,
    empty: Tally,
    /// Values that are not images, which is an error only if the other values are images.
    other: Tally,
}

merge_fields!(Pictures: images, truncated, broken, garbled, undecoded, empty, other);

impl Pictures {
    /// `start` is the position of the first string. Returns whether any is an image.
    pub fn add(&mut self, key: &[u8], strings: Bytes, start: usize, visit: &mut Visit) -> bool {
        let (record, keep, before) = (visit.record, visit.context.settings.keep(), self.images);
        let has_role = |role| {
            let known = record.view.layout().and_then(|layout| layout.key(role));
            known.is_some_and(|known| known.as_bytes() == key) && record.is_image()
        };
        // The layout's own observations cover these.
        let covered = if has_role(Role::Mask) || has_role(Role::Segmentation) {
            usize::MAX
        } else {
            usize::from(has_role(Role::Image))
        };
        for (position, bytes) in (start..).zip(strings) {
            let header = probe(bytes);
            let is_image = is_image(bytes, header);
            self.images += u64::from(is_image);
            let tally = match is_image {
                _ if position < covered => continue,
                false if bytes.is_empty() => &mut self.empty,
                false => &mut self.other,
                true => match verdict(bytes, header, visit) {
                    Decoding::Clean | Decoding::Stray { .. } => continue,
                    Decoding::Truncated => &mut self.truncated,
                    Decoding::Garbled => &mut self.garbled,
                    Decoding::Failed => &mut self.broken,
                    Decoding::Skipped => {
                        self.undecoded += 1;
                        continue;
                    }
                },
            };
            tally.add(record.place, 1, keep, || {
                let detail = Detail::Image { length: bytes.len() as u64, start: Text::default() };
                record.example().of_object(position).with(detail)
            });
        }
        self.images > before
    }
}

/// Text can start with the two letters of a BMP, but has no zeros in the size of its header.
fn is_image(bytes: &[u8], header: Header) -> bool {
    header.format.is_image() && (header.format != Format::Bmp || bytes.get(16..18) == Some(&[0, 0]))
}

/// The reader is unknown, so a valid image is accepted even if TensorFlow cannot read its format.
fn verdict(bytes: &[u8], header: Header, visit: &mut Visit) -> Decoding {
    let has_decoder = !matches!(header.format, Format::Tiff | Format::Heif | Format::Jp2);
    match integrity(bytes, header) {
        Integrity::Truncated => Decoding::Truncated,
        Integrity::Broken => Decoding::Failed,
        _ if !visit.context.settings.decode => Decoding::Clean,
        Integrity::Whole if has_decoder => visit.decoder.decode(bytes, header).0,
        _ => Decoding::Skipped,
    }
}
