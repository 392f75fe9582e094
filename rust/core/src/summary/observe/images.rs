//! Images that cannot be decoded, or that disagree with what the record says of them.

use super::Observer;
use crate::image::STORED_FRAME_KEY;
use crate::image::{Decoder, Decoding, Format, Header, Integrity, describe_other, integrity};
use crate::layout::Role;
use crate::summary::Context;
use crate::summary::decoded::{self, Picture};
use crate::summary::observation::Detail;
use crate::summary::observation::Observation::*;
use crate::summary::place::Text;
use tfrecord::example::{List, for_each_entry};

/// The ratio of the long side to the short side is noted if it is at least this large.
const THIN_FROM: u32 = 8;
const THIN_CAP: u32 = 4096;
const QUOTED_BYTES: usize = 16;

/// If the settings ask for it, this decodes the image and returns what it saw.
pub fn observe(observer: &mut Observer, context: &Context, decoder: &mut Decoder) -> Picture {
    let (record, mut picture) = (observer.record, Picture::Unseen);
    let Some((bytes, header)) = record.image else { return picture };
    let declared = record.view.first_bytes(Role::Format).unwrap_or_default();
    let format = header.format;
    // Every note on an image has its length, which is what decoders' errors quote.
    let detail = |start| Detail::Image { length: bytes.len() as u64, start: Text::new(start) };
    if !format.is_image() {
        let head = &bytes[..bytes.len().min(QUOTED_BYTES)];
        let content = describe_other(bytes, record.stored_size);
        observer.note(NotImage(content), |example| example.with(detail(head)));
        return picture;
    }
    let fault = match integrity(bytes, header) {
        Integrity::Truncated => Some(TruncatedImage(format)),
        Integrity::Broken => Some(BrokenImage(format)),
        Integrity::Unsupported => Some(UnsupportedImage(format)),
        Integrity::Overlong => Some(OverlongBmp),
        Integrity::Miscoloured => Some(MiscolouredBmp),
        Integrity::Oversized => {
            let (width, height) = header.size.unwrap_or_default();
            observer.note(OversizedImage(format), |example| {
                example.with(Detail::Size { width, height })
            });
            None
        }
        Integrity::Whole => {
            let mut decoding = Decoding::Clean;
            // The other formats stop the trainers whether or not the image is valid.
            if context.settings.decode
                && !matches!(format, Format::Tiff | Format::Heif | Format::Jp2)
            {
                let mut decode = || decoded::decode(decoder, bytes, header);
                (decoding, picture) = match &context.decoded {
                    Some(images) => images.get_or_decode(bytes, decode),
                    None => decode(),
                };
            }
            let is_common = matches!(format, Format::Jpeg | Format::Png | Format::Bmp);
            if !is_common && !matches!(decoding, Decoding::Failed | Decoding::Truncated) {
                observer.note(RareFormat(format), |example| example.with(detail(&[])));
            }
            match decoding {
                Decoding::Clean => None,
                Decoding::Stray { bytes, marker } => {
                    observer.note(StrayImageBytes, |example| {
                        example.with(Detail::Stray { bytes, marker })
                    });
                    None
                }
                Decoding::Truncated => Some(TruncatedImage(format)),
                Decoding::Garbled => Some(GarbledImage(format)),
                Decoding::Failed => Some(BrokenImage(format)),
                Decoding::Skipped => Some(UndecodedImage),
            }
        }
    };
    if let Some(fault) = fault {
        observer.note(fault, |example| example.with(detail(&[])));
    }
    if format.contradicts(declared) {
        let raw = declared == b"raw" || declared == b"RAW";
        let what = if raw { RawFormatDeclared } else { OtherFormatDeclared };
        observer.note(what, |example| {
            example.with(Detail::Format { declared: Text::new(declared), real: format })
        });
    }
    observe_geometry(observer, header);
    picture
}

/// Few records need this, so the key has no slot that every scan would pay for.
fn states_stored_frame(payload: &[u8]) -> bool {
    let mut stated = false;
    // The payload has been parsed before.
    _ = for_each_entry(payload, |entry| {
        if entry.key == STORED_FRAME_KEY.as_bytes() {
            stated = List::parse(entry.value).ints().eq([1]);
        }
    });
    stated
}

fn observe_geometry(observer: &mut Observer, header: Header) {
    let (view, Some((width, height))) = (&observer.record.view, header.size) else { return };
    let real = (i64::from(width), i64::from(height));
    let orientation = observer
        .record
        .image
        .and_then(|(bytes, _)| crate::image::orientation(bytes, header))
        .unwrap_or(1);
    let needed = observer.record.count > 0 && view.list(Role::Area).count() == 0;
    match view.stored_size() {
        Some(stored) if stored == real => {}
        Some(stored) if (stored.1, stored.0) == real && orientation >= 5 => {
            return observer.note(RotatedWithSize, |example| {
                example.with(Detail::Orientation { orientation })
            });
        }
        Some(stored) => {
            let what = match needed {
                _ if (stored.1, stored.0) == real => SizeExchanged,
                true => SizeWrongWithoutArea,
                false => SizeWrong,
            };
            observer.note(what, |example| {
                example.with(Detail::Sizes { found: stored, expected: real })
            });
        }
        None if needed => observer.note(SizeAbsentWithoutArea, |example| example),
        None => {}
    }
    if orientation != 1 && !states_stored_frame(view.payload) {
        observer.note(Rotated, |example| example.with(Detail::Orientation { orientation }));
    }
    let ratio = width.max(height).div_ceil(width.min(height));
    if ratio >= THIN_FROM {
        observer.note(Thin(ratio.min(THIN_CAP)), |example| {
            example.with(Detail::Size { width, height })
        });
    }
}
