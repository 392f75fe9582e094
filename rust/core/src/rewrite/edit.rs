//! Edits one record: first the requested edits, and then the automatic repairs.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::repeat_n;

use serde_json::{Value, json};

use super::boxes::{remove_repeated_boxes, repair_boxes, reread_boxes};
use super::changes::{Change, text_value};
use super::classes::{drop_classes, reclassify, relabel};
use super::draft::Draft;
use super::merge::Merged;
use super::selection::Subset;
use crate::layout::{BoxFormat, Layouts, Resolved, Role};
use crate::summary::{Objects, Place, Record, Scratch, SkipReason, Text};
use tfrecord::example::{List, Values};

const REPAIR_ROUNDS: usize = 5;
/// The one key that trainers read an id from, and they read text there.
const TEXT_ID: &str = "image/source_id";

/// The edits that change meaning, for one split.
#[derive(Clone, Default)]
pub struct Edits {
    pub renames: BTreeMap<Vec<u8>, Vec<u8>>,
    /// The id for each class text, after renaming.
    pub ids_by_text: BTreeMap<Vec<u8>, i64>,
    /// The new id for each old one, for boxes without text.
    pub ids_by_id: BTreeMap<i64, i64>,
    /// Classes to remove: by text before renaming, and by id for boxes without text.
    pub dropped_texts: BTreeSet<Vec<u8>>,
    pub dropped_ids: BTreeSet<i64>,
    /// Give the records the source ids 1, 2, 3 and so on.
    pub renumber: bool,
    pub reading: Option<BoxFormat>,
    /// Do not repair boxes, because their errors are systematic and not isolated.
    pub hold_boxes: bool,
    /// Make only the edits that were asked for.
    pub no_repair: bool,
    /// The boxes to keep, by their stored numbers.
    pub subset: Subset,
    /// The number in `subset` of the file that places call file 0.
    pub first_file: u32,
}

#[derive(Default)]
pub struct Edited {
    /// `None` where the record stays as it is.
    pub payload: Option<Vec<u8>>,
    pub name: Option<Text>,
    pub changes: Vec<Change>,
    /// Each kind of change that was due and was not made.
    pub skipped: BTreeSet<(&'static str, SkipReason)>,
}

#[derive(Default)]
pub struct Editor {
    last_source_id: u64,
    scratch: Scratch,
}

/// A record under edit.
pub(super) struct Work<'a> {
    pub record: &'a Record<'a>,
    pub layout: &'a Resolved,
    pub draft: Draft<'a>,
    pub changes: Vec<Change>,
    pub skipped: Vec<(&'static str, SkipReason)>,
    /// Which boxes are kept, if any are removed.
    kept: Option<Vec<bool>>,
}

impl Work<'_> {
    pub fn set(&mut self, role: Role, values: Values) {
        if let Some(key) = self.layout.key(role) {
            self.draft.set(key.as_bytes(), values);
        }
    }
}

impl<'a> Work<'a> {
    /// Removes the other boxes from every list.
    pub fn keep_only(&mut self, objects: &Objects<'a>, keep: Vec<bool>) {
        for (&key, each) in &objects.lists {
            if let Some(mut values) = self.draft.get(key) {
                values.retain(keep.iter().zip(each).flat_map(|(&keep, &n)| repeat_n(keep, n)));
                self.draft.set(key, values);
            }
        }
        let count = keep.iter().filter(|&&keep| keep).count() as i64;
        objects.counters.iter().for_each(|key| self.draft.set(key, Values::Ints(vec![count])));
        self.kept = Some(keep);
    }
}

/// The steps of one record's edit. Each sees the record as the one before left it.
struct Steps<'a> {
    place: Place,
    stored: &'a [u8],
    layouts: &'a Layouts,
    scratch: &'a mut Scratch,
    edited: Edited,
    /// The original index of each remaining box, after some were removed.
    origins: Option<Vec<usize>>,
}

impl Steps<'_> {
    /// Returns whether the step changed anything.
    fn take(&mut self, step: impl FnOnce(&mut Work)) -> bool {
        let payload = self.edited.payload.as_deref().unwrap_or(self.stored);
        let Ok(record) = Record::without_masks(self.place, payload, self.layouts, self.scratch)
        else {
            return false;
        };
        let Some(layout) = record.view.layout().filter(|_| record.is_image()) else { return false };
        let Ok(draft) = Draft::parse(payload) else { return false };
        let (changes, skipped) = (Vec::new(), Vec::new());
        let mut work = Work { record: &record, layout, draft, changes, skipped, kept: None };
        step(&mut work);
        let Work { draft, mut changes, skipped, kept, .. } = work;
        if self.edited.name.is_none() && !(changes.is_empty() && skipped.is_empty()) {
            self.edited.name = Text::of_name(record.view.name());
        }
        self.edited.skipped.extend(skipped);
        if changes.is_empty() {
            return false;
        }
        let origin =
            |at| self.origins.as_ref().and_then(|origins| origins.get(at).copied()).unwrap_or(at);
        changes.iter_mut().for_each(|change| change.object = change.object.map(origin));
        if let Some(kept) = kept {
            self.origins = Some((0..kept.len()).filter(|&at| kept[at]).map(origin).collect());
        }
        self.edited.payload = Some(draft.encode());
        self.edited.changes.extend(changes);
        true
    }

    /// This comes before all other steps, since a selection counts the boxes as they are stored.
    fn take_selected(&mut self, edits: &Edits) {
        let (file, record) = (edits.first_file + self.place.file, self.place.record);
        if !edits.subset.names_boxes_of(file, record) {
            return;
        }
        let mut is_editable = false;
        self.take(|work| {
            is_editable = true;
            edits.subset.drop_boxes(work, file, record);
        });
        if !is_editable {
            self.edited.skipped.insert(("drop-box", SkipReason::FixedBoxes));
        }
    }

    fn take_requested(&mut self, edits: &Edits, source_id: u64) {
        if !(edits.dropped_texts.is_empty() && edits.dropped_ids.is_empty()) {
            self.take(|work| drop_classes(work, edits));
        }
        let classes = !(edits.renames.is_empty()
            && edits.ids_by_text.is_empty()
            && edits.ids_by_id.is_empty());
        if classes || edits.renumber || edits.reading.is_some() {
            self.take(|work| {
                reclassify(work, edits);
                if edits.renumber {
                    renumber(work, source_id);
                }
                if let Some(reading) = edits.reading {
                    reread_boxes(work, reading);
                }
            });
        }
    }
}

impl Editor {
    pub fn name(&mut self, place: Place, payload: &[u8], layouts: &Layouts) -> Option<Text> {
        Text::of_name(
            Record::without_masks(place, payload, layouts, &mut self.scratch).ok()?.view.name(),
        )
    }

    /// `merged` holds the objects of all the records of this one's image.
    pub fn edit(
        &mut self,
        place: Place,
        payload: &[u8],
        layouts: &Layouts,
        edits: &Edits,
        merged: Option<&Merged>,
    ) -> Edited {
        let (mut steps, source_id) = self.begin(place, payload, layouts);
        steps.take_selected(edits);
        if merged.is_some_and(|merged| steps.take(|work| merged.store(work))) {
            // From here on, boxes are counted as they were joined.
            steps.origins = None;
        }
        steps.take_requested(edits, source_id);
        if edits.no_repair {
            return steps.edited;
        }
        // One repair can make another possible. Repeating them here means that a second `fix` has
        // nothing to do.
        for _ in 0..REPAIR_ROUNDS {
            let changed = steps.take(|work| {
                correct_format(work);
                if !edits.hold_boxes {
                    repair_boxes(work, edits.reading);
                    // A step sees the record as it began, so this waits for one without changes.
                    if work.changes.is_empty() {
                        remove_repeated_boxes(work);
                    }
                }
            });
            if !changed {
                break;
            }
        }
        // A box whose text has no id keeps the others from getting theirs, until it is removed.
        let has_made = |name| steps.edited.changes.iter().any(|change| change.change == name);
        if !edits.ids_by_text.is_empty() && has_made("remove-box") && !has_made("relabel") {
            steps.take(|work| {
                let texts: Vec<_> = work.record.view.list(Role::Text).bytes().collect();
                relabel(work, edits, &texts);
            });
        }
        steps.edited
    }

    /// The payload with only the edits that were asked for, if they change it.
    pub fn as_requested(
        &mut self,
        place: Place,
        payload: &[u8],
        layouts: &Layouts,
        edits: &Edits,
    ) -> Option<Vec<u8>> {
        let (mut steps, source_id) = self.begin(place, payload, layouts);
        steps.take_selected(edits);
        steps.take_requested(edits, source_id);
        steps.edited.payload
    }

    /// Removes the boxes that the subset leaves out, and makes no other edit.
    pub(super) fn selected(
        &mut self,
        place: Place,
        payload: &[u8],
        layouts: &Layouts,
        edits: &Edits,
    ) -> Edited {
        let mut steps = self.steps(place, payload, layouts);
        steps.take_selected(edits);
        steps.edited
    }

    fn begin<'a>(
        &'a mut self,
        place: Place,
        stored: &'a [u8],
        layouts: &'a Layouts,
    ) -> (Steps<'a>, u64) {
        self.last_source_id += 1;
        let source_id = self.last_source_id;
        (self.steps(place, stored, layouts), source_id)
    }

    fn steps<'a>(&'a mut self, place: Place, stored: &'a [u8], layouts: &'a Layouts) -> Steps<'a> {
        let (scratch, edited) = (&mut self.scratch, Edited::default());
        Steps { place, stored, layouts, scratch, edited, origins: None }
    }
}

fn correct_format(work: &mut Work) {
    let view = &work.record.view;
    if let (Some(declared), Some((_, header))) = (view.first_bytes(Role::Format), work.record.image)
        && header.format.contradicts(declared)
    {
        if work.record.has_several_images() {
            return work.skipped.push(("correct-format", SkipReason::SeveralImages));
        }
        let name = header.format.name();
        work.changes.push(Change::new("correct-format", None, text_value(declared), name.into()));
        work.set(Role::Format, Values::Bytes(vec![name.into()]));
    }
}

fn renumber(work: &mut Work, id: u64) {
    let Some(key) = work.layout.key(Role::SourceId) else { return };
    if work.record.has_several_images() {
        return work.skipped.push(("renumber", SkipReason::SeveralImages));
    }
    let stored = work.record.view.list(Role::SourceId);
    let old = match stored {
        List::Bytes(mut ids) if ids.len() == 1 => ids.next().map_or(Value::Null, text_value),
        _ => json!(stored.ints().next()),
    };
    let (new, values) = match stored {
        List::Ints(_) if key != TEXT_ID => (json!(id), Values::Ints(vec![id as i64])),
        _ => (json!(id.to_string()), Values::Bytes(vec![id.to_string().into()])),
    };
    if old != new {
        work.changes.push(Change::new("renumber", None, old, new));
        work.set(Role::SourceId, values);
    }
}
