//! Hashes of a record's image and annotations that do not depend on how they were serialised.

use serde::{Deserialize, Serialize};
use twox_hash::{XxHash3_64, XxHash3_128};

use super::keys::Keys;
use super::tolerance::{self, Coordinate, Tolerance, pair_nearby};
use crate::layout::Role;
use crate::message::is_another_type;
use crate::summary::place::{Place, Text};
use crate::summary::record::Record;
use tfrecord::example::{List, for_each_feature_list};

/// The parts of the annotations that are compared separately.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Aspect {
    Boxes,
    ClassIds,
    ClassTexts,
    Masks,
    Keypoints,
    ObjectLists,
    ImageClasses,
    OtherFeatures,
}

impl Aspect {
    const ALL: [Self; 8] = [
        Self::Boxes,
        Self::ClassIds,
        Self::ClassTexts,
        Self::Masks,
        Self::Keypoints,
        Self::ObjectLists,
        Self::ImageClasses,
        Self::OtherFeatures,
    ];
}

/// For these keys, a list of only zeros means the same as no list.
const FLAGS: [&[u8]; 7] = [
    b"/is_crowd",
    b"/iscrowd",
    b"/group_of",
    b"/difficult",
    b"/is_difficult",
    b"/truncated",
    b"/is_truncated",
];

pub type Hashes = [u64; Aspect::ALL.len()];

#[derive(Serialize, Deserialize)]
struct Object {
    corners: [Coordinate; 4],
    /// The hash of the object's part of the lists, for each aspect from `ClassIds` to
    /// `ObjectLists`.
    lists: [u32; Aspect::ObjectLists as usize],
}

#[derive(Serialize, Deserialize)]
pub struct Content {
    /// The hash of the image. Without one: of the file name, or else of the annotations.
    pub identity: [u8; 16],
    pub place: Place,
    pub annotations: Hashes,
    pub boxes: u32,
    pub has_image: bool,
    pub name: Option<Text>,
    /// For records whose hashes differ, since their coordinates may still be close.
    objects: Box<[Object]>,
    /// x and y in turn, and equally many for each object.
    keypoints: Box<[Coordinate]>,
    tolerance: Tolerance,
}

/// Reused from record to record.
#[derive(Default)]
pub struct Buffers {
    keys: Keys,
    boxes: Vec<u64>,
    shares: Vec<u64>,
}

impl Content {
    /// For a payload that is not an Example. Without its type, only its bytes can be compared.
    pub fn of_bytes(place: Place, payload: &[u8]) -> Self {
        Self {
            identity: XxHash3_128::oneshot_with_seed(3, payload).to_be_bytes(),
            place,
            annotations: Hashes::default(),
            boxes: 0,
            has_image: false,
            name: None,
            objects: Box::default(),
            keypoints: Box::default(),
            tolerance: Tolerance::default(),
        }
    }

    pub fn of(record: &Record, buffers: &mut Buffers) -> Self {
        if is_another_type(record.view.payload, record.view.info) {
            return Self::of_bytes(record.place, record.view.payload);
        }
        let keypoints = keypoints_of(record);
        let (annotations, objects) = hash_annotations(record, !keypoints.is_empty(), buffers);
        let filled = |role| record.view.first_bytes(role).filter(|bytes| !bytes.is_empty());
        let identity = match (filled(Role::Image), filled(Role::Filename)) {
            (Some(_), _) => (record.view.list(Role::Image).bytes())
                .fold(0, |hash: u128, image| hash.rotate_left(1) ^ XxHash3_128::oneshot(image)),
            (None, Some(name)) => XxHash3_128::oneshot_with_seed(1, name),
            (None, None) => {
                XxHash3_128::oneshot_with_seed(2, annotations.map(u64::to_le_bytes).as_flattened())
            }
        };
        Self {
            identity: identity.to_be_bytes(),
            place: record.place,
            annotations,
            boxes: record.count.try_into().unwrap_or(u32::MAX),
            has_image: filled(Role::Image).is_some(),
            name: Text::of_name(record.view.name()),
            objects,
            keypoints,
            tolerance: Tolerance::of(record),
        }
    }

    /// An object is identified by its box, so its other lists cannot be compared if boxes differ.
    pub fn differences(&self, other: &Self) -> Vec<Aspect> {
        if self.annotations == other.annotations {
            return Vec::new();
        }
        let differs = |aspect: Aspect| {
            self.annotations[aspect as usize] != other.annotations[aspect as usize]
                && !(aspect <= Aspect::ObjectLists && self.objects_agree(other, aspect))
        };
        let boxes_differ = differs(Aspect::Boxes);
        let changed = |&aspect: &Aspect| match aspect {
            Aspect::Boxes => boxes_differ,
            _ if aspect <= Aspect::ObjectLists && boxes_differ => false,
            _ => differs(aspect),
        };
        Aspect::ALL.into_iter().filter(changed).collect()
    }

    /// Records without `differences` have positions within `reach` of each other.
    pub fn position(&self) -> f64 {
        self.objects.iter().map(|object| tolerance::position(&object.corners)).sum()
    }

    pub fn reach(&self) -> f64 {
        self.tolerance.reach() * self.objects.len() as f64
    }

    /// Whether each object has a partner with a close box, and the same `aspect`.
    fn objects_agree(&self, other: &Self, aspect: Aspect) -> bool {
        let count = self.objects.len();
        if count == 0 || count != other.objects.len() {
            return false;
        }
        let list = (aspect as usize).checked_sub(1);
        let agree = |old: usize, new: usize| {
            let (before, after) = (&self.objects[old], &other.objects[new]);
            self.tolerance.allows(&before.corners, &after.corners)
                && list.is_none_or(|list| before.lists[list] == after.lists[list])
                && (aspect != Aspect::Keypoints
                    || self.tolerance.allows(self.keypoints_at(old), other.keypoints_at(new)))
        };
        let position = |side: usize, index: usize| {
            tolerance::position(&[self, other][side].objects[index].corners)
        };
        (0..count).all(|index| agree(index, index)) || {
            let indices = [(0..count).collect(), (0..count).collect()];
            pair_nearby(indices, position, self.tolerance.reach(), agree)[0].is_empty()
        }
    }

    fn keypoints_at(&self, object: usize) -> &[Coordinate] {
        let each = self.keypoints.len() / self.objects.len();
        &self.keypoints[object * each..][..each]
    }
}

/// Empty, unless each box has the same number of whole keypoints.
fn keypoints_of(record: &Record) -> Box<[Coordinate]> {
    let [xs, ys] = [Role::KeypointX, Role::KeypointY].map(|role| record.view.list(role).floats());
    if xs.len() != ys.len() || !xs.len().is_multiple_of(record.boxes.len()) {
        return Box::default();
    }
    xs.zip(ys).flat_map(|(x, y)| [x.into(), y.into()]).collect()
}

/// Whether `area` is that of the box in pixels. `rounding` is what storing it may have added.
fn is_area_of_box(record: &Record, index: usize, area: f64, rounding: f64) -> bool {
    record.relative_box(index).zip(record.size).is_some_and(|(corners, size)| {
        let [xmin, ymin, xmax, ymax] = corners.0.map(f64::from);
        let (width, height) =
            ((xmax - xmin) * f64::from(size.0), (ymax - ymin) * f64::from(size.1));
        let slack = 2.0 * tolerance::PIXELS * (width.abs() + height.abs());
        (area - width * height).abs() < slack + rounding + area * f64::from(f32::EPSILON)
    })
}

#[inline(always)]
fn mix(hash: u64, word: u64) -> u64 {
    let mixed = (hash.rotate_left(23) ^ word).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mixed = (mixed ^ mixed >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93);
    mixed ^ mixed >> 32
}

/// One step of a long hash. The next step waits for one product, and not two.
#[inline(always)]
fn absorb(hash: u64, word: u64) -> u64 {
    let product = u128::from(hash ^ word ^ 0xd6e8_feb8_6659_fd93) * 0x9e37_79b9_7f4a_7c15;
    product as u64 ^ (product >> 64) as u64
}

/// Equal for both zeros, and for every NaN.
fn float_word(value: f32) -> u64 {
    if value.is_nan() { u64::MAX } else { (value + 0.0).to_bits().into() }
}

/// Sums, so that the order of neither keys nor objects matters.
fn hash_annotations(
    record: &Record,
    has_keypoints: bool,
    buffers: &mut Buffers,
) -> (Hashes, Box<[Object]>) {
    let Buffers { keys, boxes, shares } = buffers;
    let hash_box = |corners: [f32; 4]| corners.into_iter().map(float_word).fold(0, absorb);
    let whole = record.boxes.iter().enumerate();
    let corners = whole.map(|(index, &stored)| record.relative_box(index).unwrap_or(stored).0);
    boxes.clear();
    boxes.extend(corners.clone().map(hash_box));
    let mut objects: Box<[_]> = corners
        .map(|corners| Object { corners: corners.map(Coordinate::from), lists: Default::default() })
        .collect();
    let mut hashes = Hashes::default();
    let mut add = |aspect: Aspect, hash: u64| {
        hashes[aspect as usize] = hashes[aspect as usize].wrapping_add(hash);
    };
    boxes.iter().for_each(|&hash| add(Aspect::Boxes, hash));

    keys.for_each(record, |entry, aspect, seed| {
        let list = List::parse(entry.value);
        if aspect == Aspect::OtherFeatures
            && let Some((seed, word)) = only_word(list, seed)
        {
            return add(aspect, hash_word(seed, word));
        }
        let count = list.count();
        let of_objects = aspect == Aspect::ObjectLists && count == boxes.len();
        let is_flag = of_objects && FLAGS.iter().any(|flag| entry.key.ends_with(flag));
        let is_area = of_objects && (seed == Role::Area as u64 || entry.key.ends_with(b"/area"));
        let is_tied = aspect <= Aspect::ObjectLists
            && count > 0
            && (count == boxes.len() || count.is_multiple_of(boxes.len()));
        // A division is slow, and most lists have one value for each box.
        let length = if !is_tied {
            count
        } else if count == boxes.len() {
            1
        } else {
            count / boxes.len()
        };
        shares.clear();
        // A value that adds no information contributes 0, as if the list were absent.
        match list {
            List::Malformed => shares.push(XxHash3_64::oneshot_with_seed(seed, entry.value)),
            _ if count == 0 => return,
            List::Ints(ints) if is_flag || is_area => {
                shares.extend(ints.enumerate().map(|(index, value)| {
                    let implied = if is_flag {
                        value == 0
                    } else {
                        is_area_of_box(record, index, value as f64, 1.0)
                    };
                    if implied { 0 } else { mix(!seed, value as u64) }
                }));
            }
            List::Floats(floats) if is_area => {
                shares.extend(floats.enumerate().map(|(index, area)| {
                    let implied = is_area_of_box(record, index, area.into(), 0.0);
                    if implied { 0 } else { mix(seed, float_word(area)) }
                }));
            }
            List::Floats(floats) => {
                floats.map(float_word).for_each(hash_parts(shares, length, seed))
            }
            List::Ints(ints) => {
                let mut add_word = hash_parts(shares, length, !seed);
                ints.visit_all(|value| add_word(value as u64));
            }
            _ => list.bytes().map(XxHash3_64::oneshot).for_each(hash_parts(shares, length, seed)),
        }
        for (index, &share) in shares.iter().enumerate().filter(|&(_, &share)| share != 0) {
            add(aspect, if is_tied { mix(boxes[index], share) } else { share });
        }
        let is_measured =
            has_keypoints && [Role::KeypointX as u64, Role::KeypointY as u64].contains(&seed);
        if (Aspect::ClassIds..=Aspect::ObjectLists).contains(&aspect) && !is_measured {
            // A list that does not divide among the objects belongs to each of them.
            for (object, &share) in objects.iter_mut().zip(shares.iter().cycle()) {
                let hash = &mut object.lists[aspect as usize - 1];
                *hash = hash.wrapping_add(share as u32);
            }
        }
    });
    if record.is_sequence() {
        _ = for_each_feature_list(record.view.payload, |key, steps| {
            let steps = steps.into_iter().map(XxHash3_64::oneshot);
            add(Aspect::OtherFeatures, steps.fold(XxHash3_64::oneshot(key), mix));
        });
    }
    // A stored size matters only if it differs from the image's real size.
    let own = record.image.and_then(|(_, header)| header.size);
    let own = own.map(|(width, height)| (i64::from(width), i64::from(height)));
    if let Some((width, height)) = record.view.stored_size().filter(|&size| Some(size) != own) {
        add(Aspect::OtherFeatures, mix(mix(0, width as u64), height as u64));
    }
    // Coordinates that do not form a complete box can only be compared exactly.
    (hashes, if boxes.len() == record.count { objects } else { Box::default() })
}

/// The seed and the word of a list of one value, as most lists of a table are.
#[inline(always)]
fn only_word(list: List, seed: u64) -> Option<(u64, u64)> {
    match list {
        _ if list.count() != 1 => None,
        List::Floats(mut floats) => Some((seed, float_word(floats.next()?))),
        List::Ints(mut ints) => Some((!seed, ints.next()? as u64)),
        _ => Some((seed, XxHash3_64::oneshot(list.bytes().next()?))),
    }
}

/// What `hash_parts` gives for a part of one word.
#[inline(always)]
fn hash_word(seed: u64, word: u64) -> u64 {
    absorb(absorb(absorb(0, seed), word), 0)
}

/// Takes words one at a time, and adds the hash of each `length` of them to `hashes`.
#[inline(always)]
fn hash_parts(hashes: &mut Vec<u64>, length: usize, seed: u64) -> impl FnMut(u64) {
    let start = absorb(0, seed);
    let (mut hash, mut left) = (start, length);
    move |word| {
        (hash, left) = (absorb(hash, word), left - 1);
        if left == 0 {
            hashes.push(absorb(hash, 0));
            (hash, left) = (start, length);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_word_hashes_like_a_part_of_one_word() {
        for number in 0..1000 {
            let (seed, word, mut hashes) = (mix(1, number), mix(2, number), Vec::new());
            hash_parts(&mut hashes, 1, seed)(word);
            assert_eq!(hashes, [hash_word(seed, word)]);
        }
    }
}
