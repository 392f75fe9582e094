//! Which values of a record belong to which of its objects, where that can be known.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::place::Text;
use super::record::Record;
use crate::layout::{Layout, Role};
use tfrecord::example::{Kind, List, for_each_entry};

const COUNTING: [&str; 10] =
    ["count", "counts", "num", "number", "n", "len", "length", "lengths", "size", "sizes"];
const OBJECTS: [&str; 9] = [
    "object",
    "objects",
    "box",
    "boxes",
    "bbox",
    "bboxes",
    "instances",
    "annotations",
    "detections",
];
/// Lists that describe the whole image, although they can be as long as its list of boxes.
const OF_THE_IMAGE: [&str; 3] = ["image/class/", "image/shape", "image/caption"];

/// Why an edit is skipped, so that the record stays as it is.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum SkipReason {
    /// It is not known which of this list's entries belong to which box.
    List(Text),
    Steps,
    SeveralImages,
    /// Its boxes are incomplete, or the layout stores them in pixels or as width and height.
    FixedBoxes,
    NoSize,
    /// Records of one image that disagree about it, or have different lists for their objects.
    Disagreement(Text),
    /// Records of one image that describe one object differently.
    Redrawn,
    /// All of its boxes are invalid, and without them it would look like a background image.
    LastBoxes,
    /// Its stored size differs from the image's real size, which may be why its boxes overshoot.
    StaleSize,
}

pub struct Objects<'a> {
    /// For each list that belongs to the objects, how many entries each object has.
    pub lists: BTreeMap<&'a [u8], Vec<usize>>,
    /// The keys that hold the number of objects.
    pub counters: Vec<&'a [u8]>,
    all: BTreeMap<&'a [u8], List<'a>>,
}

impl<'a> Objects<'a> {
    pub fn of(record: &Record<'a>) -> Result<Self, SkipReason> {
        let resolved = record.view.layout().ok_or(SkipReason::FixedBoxes)?;
        if record.has_several_images() {
            return Err(SkipReason::SeveralImages);
        } else if record.is_sequence() {
            return Err(SkipReason::Steps);
        }
        let (layout, boxes, mut all) = (&resolved.layout, record.count, BTreeMap::new());
        for_each_entry(record.view.payload, |entry| {
            _ = all.insert(entry.key, List::parse(entry.value))
        })
        .map_err(|_| SkipReason::FixedBoxes)?;
        let mut found = Self { lists: BTreeMap::new(), counters: Vec::new(), all: BTreeMap::new() };
        for (&key, &list) in all.iter().filter(|(_, list)| list.count() > 0) {
            let (count, reason) = (list.count(), || SkipReason::List(Text::new(key)));
            let is = |role| resolved.key(role).is_some_and(|known| known.as_bytes() == key);
            let watched = layout.watched.iter().find(|list| list.key.as_bytes() == key);
            let each = if watched.is_none() && counts_objects(key, list, boxes, layout) {
                found.counters.push(key);
                continue;
            } else if !watched.map_or_else(|| is_of_objects(key, layout), |list| list.per_object) {
                let known =
                    watched.is_some() || OF_THE_IMAGE.iter().any(|prefix| starts(key, prefix));
                if !known && count > 1 && boxes > 1 && count.is_multiple_of(boxes) {
                    return Err(reason());
                }
                continue;
            } else if is(Role::Mask) && record.mask_count != Some(boxes) {
                None
            } else if is(Role::Mask) || is(Role::Bbox) || has_word(key, &["keypoint", "keypoints"])
            {
                count.is_multiple_of(boxes).then(|| vec![count / boxes; boxes])
            } else if watched.is_some() {
                (count == boxes).then(|| vec![1; boxes])
            } else {
                shares(key, count, boxes, &all)
            };
            found.lists.insert(key, each.ok_or_else(reason)?);
        }
        Ok(Self { all, ..found })
    }

    /// For each object, whether an earlier one has the same entries in every list.
    pub fn repeated(&self, record: &Record<'a>) -> Vec<bool> {
        let mut identities = vec![Vec::new(); record.count];
        for (&key, each) in &self.lists {
            let mut entries = entries(self.all[key]).into_iter();
            for (identity, &count) in identities.iter_mut().zip(each) {
                identity.push(entries.by_ref().take(count).collect::<Vec<_>>());
            }
        }
        let mut seen = BTreeSet::new();
        identities.into_iter().map(|identity| !seen.insert(identity)).collect()
    }
}

/// One value of a list, in a form that can be ordered.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Entry<'a> {
    Bytes(&'a [u8]),
    FloatBits(u32),
    Int(i64),
}

fn entries(list: List<'_>) -> Vec<Entry<'_>> {
    let floats = list.floats().map(|value| Entry::FloatBits(value.to_bits()));
    list.bytes().map(Entry::Bytes).chain(floats).chain(list.ints().map(Entry::Int)).collect()
}

fn starts(key: &[u8], start: &str) -> bool {
    key.starts_with(start.as_bytes())
}

fn is_of_objects(key: &[u8], layout: &Layout) -> bool {
    layout.object_prefixes.iter().any(|prefix| starts(key, prefix))
}

fn words(key: &[u8]) -> impl Iterator<Item = &[u8]> {
    key.split(|byte| !byte.is_ascii_alphabetic()).filter(|word| !word.is_empty())
}

fn is_among(word: &[u8], wanted: &[&str]) -> bool {
    wanted.iter().any(|known| known.as_bytes().eq_ignore_ascii_case(word))
}

fn has_word(key: &[u8], wanted: &[&str]) -> bool {
    words(key).any(|word| is_among(word, wanted))
}

/// Such as `image/object/count` and `image/num_boxes`, but not `image/object/polygon/count`.
fn counts_objects(key: &[u8], list: List, boxes: usize, layout: &Layout) -> bool {
    let counting = &COUNTING[..5];
    let plain =
        |word| [counting, &OBJECTS, &["image", "of"]].iter().any(|known| is_among(word, known));
    list.count() == 1
        && list.ints().next() == Some(boxes as i64)
        && has_word(key, counting)
        && (has_word(key, &OBJECTS) || is_of_objects(key, layout))
        && words(key).all(plain)
}

fn folder_and_name(key: &[u8]) -> (&[u8], &[u8]) {
    key.split_at(key.iter().rposition(|&byte| byte == b'/').map_or(0, |at| at + 1))
}

/// Divides a list that no trainer reads among the objects: by a related list of counts, or one
/// entry each. A length that is only a multiple of the number of boxes is not enough, because
/// polygons can have such a length by chance.
fn shares(
    key: &[u8],
    count: usize,
    boxes: usize,
    all: &BTreeMap<&[u8], List>,
) -> Option<Vec<usize>> {
    if boxes == 1 {
        return Some(vec![count]);
    }
    let beside = all.iter().filter(|&(&other, list)| {
        let (folder, name) = folder_and_name(other);
        let counts =
            list.kind() == Kind::Int64 && list.count() == boxes && has_word(name, &COUNTING);
        counts && other != key && folder == folder_and_name(key).0
    });
    let ragged = beside.filter_map(|(_, counts)| {
        let counts: Vec<usize> =
            counts.ints().map(|length| length.try_into().ok()).collect::<Option<_>>()?;
        let total = counts.iter().try_fold(0usize, |sum, &length| sum.checked_add(length))?;
        count
            .is_multiple_of(total)
            .then(|| counts.iter().map(|length| length * (count / total)).collect())
    });
    // DensePose's points are always divided by their counts.
    let of_points = has_word(key, &["densepose"]) && !has_word(key, &COUNTING);
    let mut ways = ragged.chain((count == boxes && !of_points).then(|| vec![1; boxes]));
    let first = ways.next()?;
    ways.all(|other| other == first).then_some(first)
}
