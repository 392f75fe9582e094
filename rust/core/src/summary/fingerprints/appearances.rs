//! The appearances of a split's records, within a bound on memory.

use std::collections::BinaryHeap;

use serde::{Deserialize, Serialize};

use super::perceptual_hash::{PerceptualHash, RoundedBox, RoundedBoxes};
use crate::limits;
use crate::summary::decoded::Picture;
use crate::summary::merge::{Merge, Merging};
use crate::summary::place::{Place, Text};
use crate::summary::record::Record;

/// The memory that an appearance uses besides its boxes and its name. It is the same on every
/// machine of a cluster.
const FIXED_BYTES: usize = 128;

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Appearance {
    /// The hash of the image's bytes.
    pub image: [u8; 16],
    pub place: Place,
    pub hash: PerceptualHash,
    pub boxes: RoundedBoxes,
    pub name: Option<Text>,
}

impl Appearance {
    fn bytes(&self) -> usize {
        let name = self.name.as_ref().map_or(0, |name| name.as_bytes().len());
        FIXED_BYTES + self.boxes.0.len() * size_of::<RoundedBox>() + name
    }
}

/// Past the limit it keeps the images with the lowest hashes, whatever order they came in.
#[derive(Default, Serialize, Deserialize)]
pub struct Appearances<const LIMIT: usize = { limits::APPEARANCE_BYTES }> {
    kept: BinaryHeap<Appearance>,
    bytes: usize,
    /// The lowest image hash that was rejected.
    cut: Option<[u8; 16]>,
    /// Images that gave no thumbnail.
    pub unseen: u64,
}

impl<const LIMIT: usize> Appearances<LIMIT> {
    #[inline(never)]
    pub fn add(&mut self, record: &Record, image: [u8; 16], picture: Picture) {
        self.unseen += u64::from(matches!(picture, Picture::Unseen));
        if let Picture::Hashed(hash) = picture {
            let (boxes, name) = (RoundedBoxes::of(record), Text::of_name(record.view.name()));
            self.insert(Appearance { image, place: record.place, hash, boxes, name });
        }
    }

    fn insert(&mut self, appearance: Appearance) {
        self.bytes += appearance.bytes();
        self.kept.push(appearance);
        self.trim();
    }

    fn trim(&mut self) {
        while let Some(highest) = self.kept.peek() {
            if self.cut.is_none_or(|cut| highest.image < cut) {
                if self.bytes <= LIMIT {
                    return;
                }
                self.cut = Some(highest.image);
            }
            self.bytes -= highest.bytes();
            self.kept.pop();
        }
    }

    pub fn is_sample(&self) -> bool {
        self.cut.is_some()
    }

    pub fn forget(&mut self, gone: impl Fn(Place) -> bool) {
        self.kept.retain(|appearance| !gone(appearance.place));
        self.bytes = self.kept.iter().map(Appearance::bytes).sum();
    }

    pub fn items(&self) -> &[Appearance] {
        self.kept.as_slice()
    }
}

impl<const LIMIT: usize> Merge for Appearances<LIMIT> {
    fn merge(&mut self, other: Self, by: Merging) {
        self.unseen += other.unseen;
        self.cut = self.cut.into_iter().chain(other.cut).min();
        self.trim();
        for mut appearance in other.kept {
            appearance.place.record += by.first_record;
            self.insert(appearance);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn past_the_limit_the_same_appearances_stay_however_the_work_was_split() {
        let appearance = |n: u64| Appearance {
            image: [(n * 37 % 50) as u8; 16],
            place: Place { file: 0, offset: n, record: n },
            hash: postcard::from_bytes(&[0; 16]).unwrap(),
            boxes: RoundedBoxes(
                vec![RoundedBox { class: 0, corners: [0; 4] }; n as usize % 50 * 3].into(),
            ),
            name: None,
        };
        let numbers: Vec<_> = (0..100).collect();
        let total_below = |cut| -> usize {
            (0..100)
                .map(appearance)
                .filter(|kept| kept.image[0] < cut)
                .map(|kept| kept.bytes())
                .sum()
        };
        let cut = (0..50).rfind(|&cut| total_below(cut) <= 9_000).unwrap();
        for part in [1, 7, 30, 100] {
            let mut whole = Appearances::<9_000>::default();
            for numbers in numbers.chunks(part).rev() {
                let mut appearances = Appearances::default();
                numbers.iter().for_each(|&n| appearances.insert(appearance(n)));
                whole.merge(appearances, Merging { first_record: 0, examples: 0 });
            }
            assert_eq!((whole.cut, whole.bytes), (Some([cut; 16]), total_below(cut)));
            assert_eq!(whole.items().len(), 2 * usize::from(cut));
        }
    }
}
