//! What decoding showed of each image, kept for a command that reads the images several times.

use std::sync::{Mutex, PoisonError};

use foldhash::HashMap;
use twox_hash::XxHash3_128;

use super::fingerprints::PerceptualHash;
use crate::image::{Decoder, Decoding, Header};
use crate::limits;

/// An image's input to the search for edited copies.
#[derive(Clone, Copy)]
pub enum Picture {
    /// The image was not decoded, or is damaged.
    Unseen,
    Blank,
    Hashed(PerceptualHash),
}

pub fn decode(decoder: &mut Decoder, bytes: &[u8], header: Header) -> (Decoding, Picture) {
    let (decoding, thumbnail) = decoder.decode(bytes, header);
    let picture = thumbnail.map_or(Picture::Unseen, |thumbnail| {
        PerceptualHash::of(&thumbnail).map_or(Picture::Blank, Picture::Hashed)
    });
    (decoding, picture)
}

/// The results depend only on an image's bytes, so they are valid wherever those bytes occur again.
#[derive(Default)]
pub struct DecodedImages(Mutex<HashMap<[u8; 16], (Decoding, Picture)>>);

impl DecodedImages {
    pub fn get_or_decode(
        &self,
        bytes: &[u8],
        decode: impl FnOnce() -> (Decoding, Picture),
    ) -> (Decoding, Picture) {
        let results = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let key = XxHash3_128::oneshot(bytes).to_le_bytes();
        if let Some(&known) = results().get(&key) {
            return known;
        }
        let result = decode();
        let mut results = results();
        if results.len() < limits::DECODED_IMAGES {
            results.insert(key, result);
        }
        result
    }

    pub fn count(&self) -> usize {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_other_bytes_are_decoded_again() {
        let images = DecodedImages::default();
        let verdict = |bytes, fresh| images.get_or_decode(bytes, || (fresh, Picture::Unseen)).0;
        assert_eq!(verdict(b"one", Decoding::Garbled), Decoding::Garbled);
        assert_eq!(verdict(b"two", Decoding::Clean), Decoding::Clean);
        assert_eq!(verdict(b"one", Decoding::Clean), Decoding::Garbled);
    }
}
