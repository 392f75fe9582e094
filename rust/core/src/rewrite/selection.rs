//! The records and boxes that a user has named, and whether the data has them.

use std::sync::Arc;

use serde_json::Value;

use super::changes::{Change, box_value};
use super::edit::Work;
use super::passes::for_each_item;
use crate::scan::{Input, Job, ReadError};
use crate::summary::{Objects, Place, Record, Scratch};
use tfrecord::frame::Item;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct SelectedRow {
    pub file: u32,
    pub record: u64,
    /// `None` stands for the whole record.
    pub object: Option<u64>,
    pub line: usize,
}

/// The rows of one selection file, in the order of the data.
pub struct Selection(Vec<SelectedRow>);

impl Selection {
    pub fn new(mut rows: Vec<SelectedRow>) -> Self {
        rows.sort_unstable();
        Self(rows)
    }

    pub fn rows(&self) -> &[SelectedRow] {
        &self.0
    }

    fn of_file(&self, file: u32) -> &[SelectedRow] {
        let rest = &self.0[self.0.partition_point(|row| row.file < file)..];
        &rest[..rest.partition_point(|row| row.file == file)]
    }

    /// A row for the whole record comes first.
    fn of_record(&self, file: u32, record: u64) -> &[SelectedRow] {
        let rest = &self.0[self.0.partition_point(|row| (row.file, row.record) < (file, record))..];
        &rest[..rest.partition_point(|row| (row.file, row.record) == (file, record))]
    }

    fn has_whole(&self, file: u32, record: u64) -> bool {
        self.of_record(file, record).first().is_some_and(|row| row.object.is_none())
    }

    fn has_box(&self, file: u32, record: u64, object: u64) -> bool {
        let rows = self.of_record(file, record);
        rows.first().is_some_and(|row| row.object.is_none())
            || rows.binary_search_by_key(&Some(object), |row| row.object).is_ok()
    }
}

/// How a selection is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum SelectionUse {
    Only,
    Without,
}

/// What `only` names and `without` does not. The default is all of the data.
#[derive(Clone, Default)]
pub struct Subset {
    pub only: Option<Arc<Selection>>,
    pub without: Option<Arc<Selection>>,
}

/// What the data has in place of what a row names.
pub enum Misfit {
    /// The file ends after so many records.
    Records(u64),
    Boxes(usize),
    Damage,
}

pub enum LocateError {
    Read(ReadError),
    Misfit(SelectionUse, SelectedRow, Misfit),
}

/// Where the records of a subset lie.
#[derive(Default)]
pub struct Located {
    /// The records that `only` selects and that are kept, in order.
    pub named: Vec<Place>,
    /// The file and offset of each removed record, with the selection that removes it.
    pub removed: Vec<(u32, u64, SelectionUse)>,
}

/// Why a file is not read to its end.
enum Stop {
    PastLastRow,
    Failed(LocateError),
}

impl From<ReadError> for Stop {
    fn from(error: ReadError) -> Self {
        Self::Failed(LocateError::Read(error))
    }
}

impl Subset {
    fn selections(&self) -> impl Iterator<Item = (SelectionUse, &Selection)> {
        [(SelectionUse::Only, &self.only), (SelectionUse::Without, &self.without)]
            .into_iter()
            .filter_map(|(used, selection)| Some((used, selection.as_deref()?)))
    }

    /// The selection that removes a whole record, if one does.
    pub fn remover_of(&self, file: u32, record: u64) -> Option<SelectionUse> {
        let removes = |&(used, selection): &(SelectionUse, &Selection)| match used {
            SelectionUse::Only => selection.of_record(file, record).is_empty(),
            SelectionUse::Without => selection.has_whole(file, record),
        };
        self.selections().find(removes).map(|(used, _)| used)
    }

    pub fn keeps_box(&self, file: u32, record: u64, object: u64) -> bool {
        self.selections().all(|(used, selection)| {
            selection.has_box(file, record, object) == (used == SelectionUse::Only)
        })
    }

    /// Whether the record stays and may lose boxes.
    pub(super) fn names_boxes_of(&self, file: u32, record: u64) -> bool {
        self.selections().any(|(_, selection)| {
            selection.of_record(file, record).first().is_some_and(|row| row.object.is_some())
        }) && self.remover_of(file, record).is_none()
    }

    pub(super) fn drop_boxes(&self, work: &mut Work, file: u32, record: u64) {
        let keeps = |object| self.keeps_box(file, record, object);
        let keep: Vec<_> = (0..work.record.count as u64).map(keeps).collect();
        if !keep.contains(&false) {
            return;
        }
        let objects = match Objects::of(work.record) {
            Ok(objects) => objects,
            Err(reason) => return work.skipped.push(("drop-box", reason)),
        };
        for index in (0..keep.len()).filter(|&index| !keep[index]) {
            let old = work.record.boxes.get(index).copied().map_or(Value::Null, box_value);
            work.changes.push(Change::new("drop-box", Some(index), old, Value::Null));
        }
        work.keep_only(&objects, keep);
    }

    /// Checks every row against the data. Unless `lists_removed` is set, `Located::removed` stays
    /// empty, and a file is read only as far as its last row.
    pub fn locate(
        &self,
        job: &Job,
        inputs: &[Input],
        lists_removed: bool,
    ) -> Result<Located, LocateError> {
        let (mut located, mut scratch) = (Located::default(), Scratch::default());
        let reads_all = lists_removed && self.only.is_some();
        for (file, input) in (0..).zip(inputs) {
            // The rows that have not matched a record yet.
            let mut pending: Vec<_> = self
                .selections()
                .map(|(used, selection)| (used, selection.of_file(file)))
                .collect();
            let is_done = |pending: &[(_, &[SelectedRow])]| {
                !reads_all && pending.iter().all(|(_, rows)| rows.is_empty())
            };
            if is_done(&pending) {
                continue;
            }
            let (mut records, mut damaged) = (0, Vec::new());
            let layouts = job.context.layouts_of(file);
            let ended = for_each_item(job, file, input, |place, item| {
                let Item::Record(frame) = item else {
                    damaged.push(place);
                    return Ok(());
                };
                records = place.record + 1;
                for (used, rows) in &mut pending {
                    let count = rows.iter().take_while(|row| row.record <= place.record).count();
                    let (met, rest) = rows.split_at(count);
                    *rows = rest;
                    let (passed, own) =
                        met.split_at(met.partition_point(|row| row.record < place.record));
                    let misfit =
                        |row, misfit| Stop::Failed(LocateError::Misfit(*used, row, misfit));
                    if let Some(&row) = passed.iter().find(|row| !names_damage(row, &damaged)) {
                        return Err(misfit(row, Misfit::Damage));
                    }
                    if let Some(&row @ SelectedRow { object: Some(highest), .. }) = own.last() {
                        let boxes =
                            Record::without_masks(place, frame.payload(), layouts, &mut scratch)
                                .map_or(0, |record| record.count);
                        if highest >= boxes as u64 {
                            return Err(misfit(row, Misfit::Boxes(boxes)));
                        }
                    }
                }
                match self.remover_of(file, place.record) {
                    Some(used) if lists_removed => located.removed.push((file, place.offset, used)),
                    None if self.only.is_some() => located.named.push(place),
                    _ => {}
                }
                if is_done(&pending) { Err(Stop::PastLastRow) } else { Ok(()) }
            });
            if let Err(Stop::Failed(error)) = ended {
                return Err(error);
            }
            for (used, rows) in pending {
                if let Some(&row) = rows.iter().find(|row| !names_damage(row, &damaged)) {
                    let is_damaged = damaged.iter().any(|place| place.record == row.record);
                    let misfit = if is_damaged { Misfit::Damage } else { Misfit::Records(records) };
                    return Err(LocateError::Misfit(used, row, misfit));
                }
            }
            let is_named = |place: &Place| {
                self.only.is_some() && self.remover_of(file, place.record).is_none()
            };
            located.named.extend(damaged.into_iter().filter(is_named));
        }
        located.named.sort_unstable_by_key(|place| (place.file, place.offset));
        Ok(located)
    }
}

/// A damaged record can be named as a whole, since it is listed with a number.
fn names_damage(row: &SelectedRow, damaged: &[Place]) -> bool {
    row.object.is_none() && damaged.binary_search_by_key(&row.record, |place| place.record).is_ok()
}
