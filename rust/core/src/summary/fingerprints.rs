//! Hashes of each record's image and id, or of its whole content, for finding duplicates within and
//! across datasets.

mod appearances;
mod compare;
mod content;
mod index;
mod keys;
mod near;
mod perceptual_hash;
mod store;
mod tolerance;

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};
use twox_hash::{XxHash3_64, XxHash3_128};

use super::decoded::Picture;
use super::merge::{Merge, Merging, merge_fields};
use super::observation::Detail;
use super::place::{Example, Place, Text};
use super::record::Record;
use super::source_id;
use super::tally::{Keep, Tally};
use crate::layout::{Corners, Name, Role};
use crate::limits;
pub use perceptual_hash::PerceptualHash;
use store::{Fingerprint, FingerprintStore};

const HASHED_BYTES: usize = 4096;
/// Of a feature that may be a second image, only the length and this much of the end are hashed.
const HASHED_FEATURE_BYTES: usize = 64;

/// What records are compared by.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct RecordHashes {
    /// The hash of all the record's images, or of its place if it has no image.
    hash: [u8; 16],
    has_image: bool,
    /// Of the records of one image, the first with the best boxes is the one to keep.
    box_quality: BoxQuality,
    annotations: u32,
    other_features: u16,
    id_text: Option<std::num::NonZeroU64>,
    /// NaN if the id is not a number. An `Option` would add eight bytes to every record.
    id_number: f64,
}

/// The best comes first.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum BoxQuality {
    #[default]
    Valid,
    Invalid,
    NoBoxes,
}

impl BoxQuality {
    fn of(record: &Record) -> Self {
        let is_valid = |index| record.relative_box(index).is_some_and(Corners::is_valid);
        match record.count {
            0 => Self::NoBoxes,
            count if (0..count).all(is_valid) => Self::Valid,
            _ => Self::Invalid,
        }
    }
}

impl RecordHashes {
    fn id_number(&self) -> Option<f64> {
        Some(self.id_number).filter(|id| !id.is_nan())
    }

    fn image(&self) -> Option<[u8; 16]> {
        self.has_image.then_some(self.hash)
    }
}

impl Fingerprint<'_> {
    fn add_to(self, tally: &mut Tally, twin: Self, keep: Keep) {
        let name = |fingerprint: Self| {
            Some(fingerprint.name()).filter(|name| !name.is_empty()).map(Text::new)
        };
        add_pair(tally, [self.place(), twin.place()], keep, || [name(self), name(twin)]);
    }
}

fn add_pair(
    tally: &mut Tally,
    places: [Place; 2],
    keep: Keep,
    names: impl FnOnce() -> [Option<Text>; 2],
) {
    let [place, Place { file, record, offset }] = places;
    tally.add(place, 1, keep, || {
        let [name, of_twin] = names();
        let example = Example { name, ..Example::at(place) };
        example.with(Detail::Twin { file, record, offset, name: of_twin })
    });
}

#[derive(Default, Serialize, Deserialize)]
pub struct Fingerprints {
    store: FingerprintStore,
    offered: u64,
    /// Records without an image, keyed by the hash of their whole content.
    whole: FingerprintStore,
    whole_offered: u64,
    /// The number of records whose name identifies a source image. Most splits have none, and skip
    /// the search.
    exported: u64,
    appearances: appearances::Appearances,
    contents: compare::Contents,
}

merge_fields!(Fingerprints: store, offered, whole, whole_offered, exported, appearances, contents);

/// Each tally holds the records that repeat an earlier record, or one with better boxes.
#[derive(Default, Serialize)]
pub struct Repeats {
    images: Tally,
    /// Repeated images whose boxes, classes or other features differ from the first one's.
    images_annotated_otherwise: u64,
    ids: Tally,
    /// Repeated ids whose record is not simply a copy of the first one.
    ids_of_other_records: u64,
    /// Ids that differ as text, and are equal as 32-bit floats.
    ids_as_floats: Tally,
    /// Records without an image that equal an earlier one, and how many were compared.
    records: Tally,
    records_compared: u64,
    overflowed: bool,
}

merge_fields!(Repeats: images, images_annotated_otherwise, ids, ids_of_other_records, ids_as_floats, records; skip records_compared, overflowed);

impl Fingerprints {
    /// How many records of one version `compare` can hold.
    pub const MOST_COMPARED: usize = compare::MOST;

    /// Keeps what `compare` needs, which is more than a search for repeats does.
    #[inline(never)]
    pub fn add_content(&mut self, record: &Record) {
        self.contents.add_record(record);
    }

    pub fn add_unparsable_content(&mut self, place: Place, payload: &[u8]) {
        self.contents.add(content::Content::of_bytes(place, payload));
    }

    /// What changed from this version to `new`. `splits` has a number for each file of each.
    pub fn compare(&self, new: &Self, splits: [&[u32]; 2], examples: usize) -> impl Serialize {
        compare::compare([&self.contents, &new.contents], splits, examples)
    }

    /// Keeps what a search for edited copies needs. `image` is what `add` returned.
    pub fn add_look(&mut self, record: &Record, image: [u8; 16], picture: Picture) {
        // The picture shows only the first image, and the others may differ.
        let picture = if record.has_several_images() { Picture::Unseen } else { picture };
        self.appearances.add(record, image, picture);
    }

    /// Returns the hash of the record's image.
    pub fn add(&mut self, record: &Record) -> Option<[u8; 16]> {
        if !record.is_image() {
            return None;
        }
        let Place { file, offset, .. } = record.place;
        let image = record.hash_images(hash_image);
        let place = (u128::from(file) << 64 | u128::from(offset)).to_le_bytes();
        let id = record.view.first_bytes(Role::SourceId).filter(|id| !id.is_empty());
        self.offered += 1;
        let hashes = RecordHashes {
            hash: image.unwrap_or_else(|| hash_image(&place)).to_be_bytes(),
            has_image: image.is_some(),
            box_quality: BoxQuality::of(record),
            annotations: hash_annotations(record),
            other_features: hash_other_features(record),
            id_text: id.and_then(|id| XxHash3_64::oneshot(id).try_into().ok()),
            id_number: id.and_then(source_id::as_double).unwrap_or(f64::NAN),
        };
        let name = match record.view.name() {
            Name::None => Cow::default(),
            Name::Text(text) => Cow::Borrowed(Text::cut(text)),
            Name::Number(number) => Cow::Owned(number.to_string().into_bytes()),
        };
        self.exported += u64::from(near::source_of(&name).is_some());
        self.store.add(hashes, record.place, &name);
        hashes.image()
    }

    /// Adds a record that has no image to identify it.
    pub fn add_whole(&mut self, place: Place, hash: u128) {
        self.whole_offered += 1;
        let hashes = RecordHashes { hash: hash.to_be_bytes(), ..RecordHashes::default() };
        self.whole.add(hashes, place, &[]);
    }

    /// Ends the merging.
    pub(super) fn finish(&mut self) {
        self.store.cut();
        self.whole.cut();
    }

    fn is_sample(&self) -> bool {
        self.offered.max(self.whole_offered) > limits::FINGERPRINTS as u64
    }

    pub fn repeats(&self, keep: Keep, threads: usize) -> Repeats {
        let images = self.store.fold_repeats(
            threads,
            RecordHashes::image,
            spread,
            |(found, with_several_ids): &mut (Repeats, Vec<_>), group| {
                if differ(group, |hashes| hashes.id_text) {
                    with_several_ids.push(group[0].hashes().hash);
                }
                for (fingerprint, first) in with_keeper(group, |_| false) {
                    fingerprint.add_to(&mut found.images, first, keep);
                    let differs = differ(&[fingerprint, first], |hashes| {
                        (hashes.annotations, hashes.other_features)
                    });
                    found.images_annotated_otherwise += u64::from(differs);
                }
            },
        );
        let (images, with_several_ids): (Vec<_>, Vec<_>) = images.into_iter().unzip();
        let with_several_ids: HashSet<_> = with_several_ids.into_iter().flatten().collect();
        // An image that has no other id keeps this one, so that dropping the other records loses
        // the fewest images.
        let has_other_id = |hashes: &RecordHashes| with_several_ids.contains(&hashes.hash);
        let ids = self.store.fold_repeats(
            threads,
            |hashes| hashes.id_text,
            u64::from,
            |found: &mut Repeats, group| {
                for (fingerprint, first) in with_keeper(group, has_other_id) {
                    fingerprint.add_to(&mut found.ids, first, keep);
                    let content = |fingerprint: Fingerprint| {
                        (fingerprint.hashes().hash, fingerprint.hashes().annotations)
                    };
                    found.ids_of_other_records += u64::from(content(fingerprint) != content(first));
                }
            },
        );
        let spread_float = |bits: u32| XxHash3_64::oneshot(&bits.to_le_bytes());
        let floats = self.store.fold_repeats(
            threads,
            |hashes| hashes.id_number().map(|id| (id as f32).to_bits()),
            spread_float,
            |found: &mut Repeats, group| {
                for (fingerprint, first) in with_keeper(group, has_other_id) {
                    if fingerprint.hashes().id_text != first.hashes().id_text {
                        fingerprint.add_to(&mut found.ids_as_floats, first, keep);
                    }
                }
            },
        );
        let records = self.whole.fold_repeats(
            threads,
            |hashes| Some(hashes.hash),
            spread,
            |found: &mut Repeats, group| {
                for (fingerprint, first) in with_keeper(group, |_| false) {
                    fingerprint.add_to(&mut found.records, first, keep);
                }
            },
        );
        let mut found = Repeats {
            records_compared: self.whole.iter().count() as u64,
            overflowed: self.is_sample(),
            ..Repeats::default()
        };
        let by = Merging { first_record: 0, examples: keep.examples };
        [images, ids, floats, records].into_iter().flatten().for_each(|part| found.merge(part, by));
        found
    }

    /// The records whose id is a number that `listed` lacks, and then those that have no id.
    pub fn unlisted_ids(&self, listed: &[f64], keep: Keep) -> [Tally; 2] {
        let listed: HashSet<_> = listed.iter().map(|id| id.to_bits()).collect();
        let (mut unlisted, mut absent) = (Tally::default(), Tally::default());
        for fingerprint in self.store.iter() {
            let (hashes, place) = (fingerprint.hashes(), fingerprint.place());
            let tally = match hashes.id_number() {
                Some(id) if !listed.contains(&id.to_bits()) => &mut unlisted,
                None if hashes.id_text.is_none() => &mut absent,
                _ => continue,
            };
            tally.add(place, 1, keep, || {
                let name = Some(fingerprint.name()).filter(|name| !name.is_empty()).map(Text::new);
                Example { name, ..Example::at(place) }
            });
        }
        [unlisted, absent]
    }

    /// Leaves records out of every comparison from now on.
    pub fn forget(&mut self, gone: impl Fn(Place) -> bool) {
        self.store.retain(|fingerprint| !gone(fingerprint.place()));
        self.whole.retain(|fingerprint| !gone(fingerprint.place()));
        self.appearances.forget(gone);
    }

    /// The records of each image that has several, in the order of the files. Those whose id
    /// another image has too come last, since a merge keeps the id of the first.
    pub fn copies(&self) -> Vec<Vec<Place>> {
        let note = |ids: &mut Vec<_>, group: &[Fingerprint]| {
            if differ(group, |hashes| hashes.hash) {
                ids.push(group[0].hashes().id_text);
            }
        };
        let shared_ids = self.store.fold_repeats(1, |hashes| hashes.id_text, u64::from, note);
        let shared_ids: HashSet<_> = shared_ids.into_iter().flatten().collect();
        let list = |copies: &mut Vec<Vec<_>>, group: &[Fingerprint]| {
            let mut group = group.to_vec();
            group.sort_by_key(|copy| (shared_ids.contains(&copy.hashes().id_text), copy.place()));
            copies.push(group.into_iter().map(Fingerprint::place).collect());
        };
        let mut copies = self.store.fold_repeats(1, RecordHashes::image, spread, list).concat();
        copies.sort_unstable();
        copies
    }

    /// The records whose image also occurs in `other`. A record without an image must occur there
    /// with exactly the same content.
    pub fn shared_with(&self, other: &Self, keep: Keep) -> Tally {
        // `self` is usually the evaluation split, which is much smaller.
        let mut twins: HashMap<_, Option<Fingerprint>> =
            self.identities().map(|(hash, _)| (hash, None)).collect();
        for (hash, theirs) in other.identities() {
            if let Some(twin) = twins.get_mut(&hash) {
                let rank = |fingerprint: &Fingerprint| {
                    (fingerprint.hashes().box_quality, fingerprint.place())
                };
                *twin = Some(twin.map_or(theirs, |twin| std::cmp::min_by_key(twin, theirs, rank)));
            }
        }
        let mut shared = Tally::default();
        for (hash, fingerprint) in self.identities() {
            twins[&hash].into_iter().for_each(|twin| fingerprint.add_to(&mut shared, twin, keep));
        }
        shared
    }

    fn identities(&self) -> impl Iterator<Item = ([u8; 16], Fingerprint<'_>)> {
        let whole = self.whole.iter().map(|fingerprint| (fingerprint.hashes().hash, fingerprint));
        self.images().chain(whole)
    }

    fn images(&self) -> impl Iterator<Item = ([u8; 16], Fingerprint<'_>)> {
        self.store
            .iter()
            .filter_map(|fingerprint| Some((fingerprint.hashes().image()?, fingerprint)))
    }
}

fn spread(hash: [u8; 16]) -> u64 {
    u128::from_be_bytes(hash) as u64
}

fn differ<T: PartialEq>(group: &[Fingerprint], value: impl Fn(&RecordHashes) -> T) -> bool {
    group.iter().any(|fingerprint| value(fingerprint.hashes()) != value(group[0].hashes()))
}

/// Pairs the other records of a group with the one to keep: the first that is not spare, if any.
fn with_keeper<'a>(
    group: &[Fingerprint<'a>],
    is_spare: impl Fn(&RecordHashes) -> bool,
) -> impl Iterator<Item = (Fingerprint<'a>, Fingerprint<'a>)> {
    let keeper = group.iter().position(|fingerprint| !is_spare(fingerprint.hashes())).unwrap_or(0);
    let others = group[..keeper].iter().chain(&group[keeper + 1..]);
    others.map(move |&fingerprint| (fingerprint, group[keeper]))
}

/// Identifies a large image by its length, its last bytes and its 64-bit CRC, which is several
/// times faster than hashing all of it.
fn hash_image(image: &[u8]) -> u128 {
    match image.last_chunk::<HASHED_BYTES>() {
        Some(end) => {
            let crc = crc_fast::checksum(crc_fast::CrcAlgorithm::Crc64Nvme, image);
            XxHash3_128::oneshot_with_seed(image.len() as u64, end) ^ u128::from(crc)
        }
        None => XxHash3_128::oneshot(image),
    }
}

/// Hashes the other features that would be lost with a dropped copy, such as a label or a second
/// image.
fn hash_other_features(record: &Record) -> u16 {
    let hashes = record.view.other_features().map(|feature| {
        let end = &feature[feature.len().saturating_sub(HASHED_FEATURE_BYTES)..];
        XxHash3_64::oneshot_with_seed(feature.len() as u64, end) as u16
    });
    hashes.fold(0, u16::wrapping_add)
}

/// A sum, so that the order of the boxes does not matter.
fn hash_annotations(record: &Record) -> u32 {
    let mix = |hash: u64, word: u32| {
        (hash ^ u64::from(word)).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
    };
    let (mut ids, mut texts) = record.ids_and_texts();
    let mut sum = 0u64;
    for corners in record.boxes {
        let numbers =
            corners.0.map(f32::to_bits).into_iter().fold(ids.next().unwrap_or(0) as u64, mix);
        sum = sum.wrapping_add(XxHash3_64::oneshot(texts.next().unwrap_or_default()) ^ numbers);
    }
    sum as u32
}
