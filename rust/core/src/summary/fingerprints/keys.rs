//! What each key of a record means to a comparison. Records repeat their keys, so it is remembered.

use indexmap::IndexMap;
use twox_hash::XxHash3_64;

use super::content::Aspect;
use crate::layout::{Resolved, Role};
use crate::limits;
use crate::summary::record::Record;
use tfrecord::example::{Entry, KeyCache, for_each_entry, same_text};

/// These keys are derived from the image, or only name it.
const NO_ANNOTATIONS: [&[u8]; 5] = [
    crate::image::STORED_FRAME_KEY.as_bytes(),
    b"image/key/sha256",
    b"image/id",
    b"image/channels",
    b"image/colorspace",
];

/// Everything about a record that the meaning of a key depends on.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Situation {
    file: u32,
    layout: Option<u32>,
    has_image: bool,
    has_boxes: bool,
    has_incomplete_boxes: bool,
}

#[derive(Default)]
struct Key {
    situation: Option<Situation>,
    meaning: Option<(Aspect, u64)>,
    /// Where its last value in the current record lies.
    span: std::ops::Range<usize>,
}

#[derive(Default)]
pub struct Keys {
    known: IndexMap<Box<[u8]>, Key, foldhash::fast::RandomState>,
    positions: KeyCache,
    /// A bit for each position whose key the current record has. Visiting keys in this order, and
    /// not in the record's, lets the processor predict the type of each.
    present: Vec<u64>,
}

impl Keys {
    /// Visits each entry that counts, with its aspect and its seed. Of a repeated key, that is the last.
    #[inline(always)]
    pub fn for_each(&mut self, record: &Record, mut visit: impl FnMut(Entry, Aspect, u64)) {
        if self.known.len() > limits::KEYS {
            self.known.clear();
        }
        let payload = record.view.payload;
        // The record has been parsed once, so this cannot fail.
        _ = for_each_entry(payload, |Entry { key, value }| {
            let position = self.position(key);
            // An empty value need not lie in the payload.
            let start =
                if value.is_empty() { 0 } else { value.as_ptr().addr() - payload.as_ptr().addr() };
            self.known[position].span = start..start + value.len();
            self.present[position / 64] |= 1 << (position % 64);
        });
        let situation = Situation {
            file: record.place.file,
            layout: record.view.layout_index.map(|index| index as u32),
            has_image: record.image.is_some(),
            has_boxes: record.count > 0,
            has_incomplete_boxes: record.boxes.len() < record.count,
        };
        for (word, bits) in self.present.iter_mut().enumerate() {
            while *bits != 0 {
                let position = 64 * word + bits.trailing_zeros() as usize;
                *bits &= *bits - 1;
                let Some((key, known)) = self.known.get_index_mut(position) else { continue };
                if known.situation != Some(situation) {
                    known.situation = Some(situation);
                    known.meaning = meaning_of(key, record.view.layout(), situation);
                }
                if let Some((aspect, seed)) = known.meaning {
                    visit(Entry { key, value: &payload[known.span.clone()] }, aspect, seed);
                }
            }
        }
    }

    #[inline(always)]
    fn position(&mut self, key: &[u8]) -> usize {
        let guess = self.positions.guess(key);
        if self.known.get_index(guess).is_some_and(|(known, _)| same_text(known, key)) {
            return guess;
        }
        self.search(key)
    }

    #[inline(never)]
    fn search(&mut self, key: &[u8]) -> usize {
        let position = self.known.get_index_of(key);
        let position =
            position.unwrap_or_else(|| self.known.insert_full(key.into(), Key::default()).0);
        self.positions.remember(key, position);
        self.present.resize(self.known.len().div_ceil(64), 0);
        position
    }
}

#[inline(never)]
fn meaning_of(
    key: &[u8],
    layout: Option<&Resolved>,
    situation: Situation,
) -> Option<(Aspect, u64)> {
    let key_hash = XxHash3_64::oneshot(key);
    // Without an image, no key is derived from one, so every key counts.
    let is_plain = !situation.has_image && !situation.has_boxes;
    aspect_of(key, key_hash, layout, situation)
        .or(is_plain.then_some((Aspect::OtherFeatures, key_hash)))
}

/// With a seed that is the same in every layout for keys of one role.
fn aspect_of(
    key: &[u8],
    key_hash: u64,
    layout: Option<&Resolved>,
    situation: Situation,
) -> Option<(Aspect, u64)> {
    let layout = layout.map(|Resolved { layout, .. }| layout);
    let role =
        layout.and_then(|layout| layout.keys.iter().find(|(_, known)| known.as_bytes() == key));
    let Some(&(role, _)) = role else {
        let has = |word: &[u8]| memchr::memmem::find(key, word).is_some();
        let mut prefixes = layout.iter().flat_map(|layout| &layout.object_prefixes);
        let aspect = if NO_ANNOTATIONS.contains(&key) {
            return None;
        } else if !prefixes.any(|prefix| key.starts_with(prefix.as_bytes())) {
            Aspect::OtherFeatures
        } else if has(b"keypoint") {
            Aspect::Keypoints
        } else if key == b"objects/id" {
            // TFDS numbers the objects, as a source id does the images.
            return None;
        } else {
            Aspect::ObjectLists
        };
        return Some((aspect, key_hash));
    };
    let aspect = match role {
        Role::Label => Aspect::ClassIds,
        Role::Text => Aspect::ClassTexts,
        Role::Mask => Aspect::Masks,
        Role::KeypointX | Role::KeypointY => Aspect::Keypoints,
        Role::Area => Aspect::ObjectLists,
        Role::ImageLabel | Role::ImageText => Aspect::ImageClasses,
        // Coordinates that do not form a complete box are in no other hash.
        _ if role <= Role::Bbox && situation.has_incomplete_boxes => Aspect::Boxes,
        _ if role <= Role::Bbox => return None,
        // Pixels may be stored as numbers, and are then not the record's identity.
        Role::Image if situation.has_image => return None,
        Role::Format | Role::Filename | Role::SourceId | Role::Height | Role::Width => return None,
        _ => Aspect::OtherFeatures,
    };
    Some((aspect, role as u64))
}
