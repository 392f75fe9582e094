//! Writes a repaired copy. The caller chooses the names and makes the files appear atomically.

mod boxes;
mod changes;
mod choose;
mod classes;
mod deflate;
mod draft;
mod drops;
mod edit;
mod merge;
mod output;
mod passes;
mod selection;
mod shuffle;

use std::io;
use std::path::PathBuf;

pub use changes::{Change, Totals};
pub use choose::{Choice, SampleMode, SampleRequest, choose};
pub use drops::Drops;
pub use edit::{Edited, Editor, Edits};
pub use output::Destination;
pub use passes::for_each_item;
pub use passes::{merge_copies, preview};
pub use selection::{LocateError, Misfit, SelectedRow, Selection, SelectionUse, Subset};

use crate::scan::{Input, Job, ReadError};
use crate::summary::Place;
use changes::Log;
use drops::Reason;
use output::Output;
use shuffle::Shuffler;
use tfrecord::frame::{Item, write_frame};

/// Inputs whose records go, in order, to one series of outputs.
pub struct Group {
    /// The index of its edits.
    pub split: usize,
    pub inputs: Vec<u32>,
    pub destinations: Vec<Destination>,
    pub shuffle_seed: Option<u64>,
    /// Whether this group receives the records that are split off for validation. Another group
    /// writes or logs everything else.
    pub carved: bool,
}

pub struct Plan {
    pub groups: Vec<Group>,
    pub edits: Vec<Edits>,
    pub dropped: Drops,
    /// How the log names each input.
    pub names: Vec<PathBuf>,
    /// `None`, like a destination without a path, writes nothing.
    pub log: Option<PathBuf>,
    /// A folder for the shuffle's spill files.
    pub spill: Option<PathBuf>,
}

#[derive(Debug)]
pub enum RewriteError {
    Read(ReadError),
    Write(io::Error),
}

impl From<io::Error> for RewriteError {
    fn from(error: io::Error) -> Self {
        Self::Write(error)
    }
}

impl From<ReadError> for RewriteError {
    fn from(error: ReadError) -> Self {
        Self::Read(error)
    }
}

pub fn rewrite(plan: &Plan, inputs: &[Input], job: &Job) -> Result<Totals, RewriteError> {
    let log = Log::new(plan.log.as_deref(), &plan.names)?;
    let mut copier = Copier { plan, job, editor: Editor::default(), log, framed: Vec::new() };
    for group in &plan.groups {
        let mut output = Output::new(&group.destinations, job.threads)?;
        let mut shuffler = match (group.shuffle_seed, &plan.spill) {
            (Some(seed), Some(folder)) => Some(Shuffler::new(seed, folder, &job.read.control)),
            _ => None,
        };
        for &file in &group.inputs {
            let mut write = |frame: &[u8]| match &mut shuffler {
                Some(shuffler) => shuffler.add(frame),
                None => output.write(frame),
            };
            for_each_item(job, file, &inputs[file as usize], |place, item| {
                copier.copy(place, item, group, &mut write).map_err(RewriteError::Write)
            })?;
        }
        if let Some(shuffler) = shuffler {
            shuffler.drain(&mut |frame| output.write(frame))?;
        }
        output.finish()?;
    }
    Ok(copier.log.finish()?)
}

struct Copier<'a> {
    plan: &'a Plan,
    job: &'a Job,
    editor: Editor,
    log: Log,
    framed: Vec<u8>,
}

impl Copier<'_> {
    fn copy(
        &mut self,
        place: Place,
        item: Item,
        group: &Group,
        write: &mut dyn FnMut(&[u8]) -> io::Result<()>,
    ) -> io::Result<()> {
        let (dropped, Place { file, offset, .. }) = (&self.plan.dropped, place);
        let frame = match item {
            Item::Record(frame) if dropped.is_carved(file, offset) == group.carved => frame,
            Item::Damage(damage) if !group.carved => {
                return self.log.add(place, None, Change::damage(&damage));
            }
            _ => return Ok(()),
        };
        let (layouts, edits) = (self.job.context.layouts_of(file), &self.plan.edits[group.split]);
        self.log.totals.records_in += 1;
        if let Some(reason) = dropped.reason(file, offset) {
            if matches!(reason, Reason::Merged) {
                // These boxes were not handed to the record that stays.
                let selected = self.editor.selected(place, frame.payload(), layouts, edits);
                for change in selected.changes {
                    self.log.add(place, selected.name.as_ref(), change)?;
                }
            }
            if let Some(change) = Change::dropped(reason) {
                let name = self.editor.name(place, frame.payload(), layouts);
                self.log.add(place, name.as_ref(), change)?;
            }
            return Ok(());
        }
        self.log.totals.records_out += 1;
        let merge = dropped.merges.get(&(file, offset));
        if let Some(Err(reason)) = merge {
            self.log.totals.add_skipped("merge-boxes", place, reason.clone());
        }
        let merged = merge.and_then(|result| result.as_ref().ok());
        let edited = self.editor.edit(place, frame.payload(), layouts, edits, merged);
        for (change, reason) in edited.skipped {
            self.log.totals.add_skipped(change, place, reason);
        }
        let Some(payload) = edited.payload else { return write(frame.bytes) };
        self.log.totals.records_edited += 1;
        for change in edited.changes {
            self.log.add(place, edited.name.as_ref(), change)?;
        }
        self.framed.clear();
        write_frame(&mut self.framed, &payload);
        write(&self.framed)
    }
}
