//! Joins the objects of records that hold the same image.

use std::collections::{BTreeMap, HashSet};

use serde_json::json;
use twox_hash::{XxHash3_64, XxHash3_128};

use super::changes::Change;
use super::draft::Draft;
use super::edit::Work;
use crate::layout::{Corners, Role};
use crate::summary::{Objects, Record, SkipReason, Text};
use tfrecord::example::{List, Values};

/// Keys that name the record, and so may differ between the records of one image.
const NAMES: [Role; 3] = [Role::Filename, Role::SourceId, Role::Format];
/// Two boxes that overlap this much are taken for two drawings of one object.
const SAME_OBJECT: f32 = 0.8;
const CHECKSUM: &[u8] = b"image/key/sha256";
const OF_THE_BOX: [Role; 7] =
    [Role::Xmin, Role::Ymin, Role::Xmax, Role::Ymax, Role::Bbox, Role::Label, Role::Text];

/// The objects of one image so far. An object that is in several records appears once.
#[derive(Clone, Default)]
pub struct Merged {
    count: usize,
    boxes: Vec<Corners>,
    lists: BTreeMap<Vec<u8>, Values>,
    counters: Vec<Vec<u8>>,
    /// A hash of the box and class of each object, and one of all its values.
    objects: BTreeMap<u128, u128>,
    /// A hash of each feature that describes the image.
    image: Option<BTreeMap<Vec<u8>, u64>>,
}

impl Merged {
    pub fn add(&mut self, record: &Record) -> Result<(), SkipReason> {
        let (objects, layout) =
            (Objects::of(record)?, record.view.layout().ok_or(SkipReason::FixedBoxes)?);
        let draft = Draft::parse(record.view.payload).map_err(|_| SkipReason::FixedBoxes)?;
        if record.boxes.len() < record.count {
            return Err(SkipReason::FixedBoxes);
        }
        let keys_of = |roles: &[Role]| -> HashSet<_> {
            roles.iter().filter_map(|&role| layout.key(role)).map(str::as_bytes).collect()
        };
        let names = keys_of(&NAMES);
        let image = draft.stored().filter(|&(key, feature)| {
            let of_objects = objects.lists.contains_key(key) || objects.counters.contains(&key);
            !of_objects
                && !names.contains(key)
                && key != CHECKSUM
                && List::parse(feature).count() > 0
        });
        let image: BTreeMap<_, _> =
            image.map(|(key, feature)| (key.to_vec(), XxHash3_64::oneshot(feature))).collect();
        let known = self.image.get_or_insert_with(|| image.clone());
        if let Some(key) =
            known.keys().chain(image.keys()).find(|&key| known.get(key) != image.get(key))
        {
            return Err(disagreement(key));
        }
        self.counters.extend(objects.counters.iter().map(|key| key.to_vec()));
        self.add_objects(record, &objects, &draft, &keys_of(&OF_THE_BOX))
    }

    fn add_objects(
        &mut self,
        record: &Record,
        objects: &Objects,
        draft: &Draft,
        of_the_box: &HashSet<&[u8]>,
    ) -> Result<(), SkipReason> {
        let count = record.count;
        let mut keys = objects.lists.keys().copied().chain(self.lists.keys().map(Vec::as_slice));
        let lacking =
            |key: &&[u8]| objects.lists.contains_key(key) != self.lists.contains_key(*key);
        if let Some(key) = keys.find(lacking).filter(|_| count > 0 && self.count > 0) {
            return Err(disagreement(key));
        }
        let mut parts = vec![Vec::new(); count];
        for (&key, each) in &objects.lists {
            let (values, mut start) = (draft.get(key).ok_or_else(|| disagreement(key))?, 0);
            for (object, length) in parts.iter_mut().zip(each) {
                object.push((key, values.slice(start..start + length)));
                start += length;
            }
        }
        let (earlier, earlier_boxes) = (self.objects.clone(), self.boxes.len());
        for (object, &corners) in parts.into_iter().zip(record.boxes) {
            let redrawn = |&earlier: &Corners| earlier.overlap(corners) >= SAME_OBJECT;
            let hash = |all: bool| {
                let lists = object.iter().filter(|(key, _)| all || of_the_box.contains(key));
                XxHash3_128::oneshot(
                    &lists.flat_map(|(_, values)| values.encode()).collect::<Vec<_>>(),
                )
            };
            let (identity, whole) = (hash(false), hash(true));
            match earlier.get(&identity) {
                Some(&known) if known == whole => continue,
                // Keeping both would double the object, and keeping one would lose a value.
                Some(_) => return Err(SkipReason::Redrawn),
                None if self.boxes[..earlier_boxes].iter().any(redrawn) => {
                    return Err(SkipReason::Redrawn);
                }
                None => self.objects.insert(identity, whole),
            };
            self.count += 1;
            self.boxes.push(corners);
            for (key, values) in object {
                let list = self.lists.entry(key.to_vec()).or_insert_with(|| values.slice(0..0));
                if !list.append(values) {
                    return Err(disagreement(key));
                }
            }
        }
        Ok(())
    }

    /// Gives these objects to the first of the records.
    pub(super) fn store(&self, work: &mut Work) {
        if self.count == work.record.count {
            return;
        }
        self.lists.iter().for_each(|(key, values)| work.draft.set(key, values.clone()));
        let count = || Values::Ints(vec![self.count as i64]);
        self.counters.iter().for_each(|key| work.draft.set(key, count()));
        let (old, new) = (json!(work.record.count), json!(self.count));
        work.changes.push(Change::new("merge-boxes", None, old, new));
    }
}

fn disagreement(key: &[u8]) -> SkipReason {
    SkipReason::Disagreement(Text::new(key))
}
