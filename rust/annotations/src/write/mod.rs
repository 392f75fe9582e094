//! Writes records as image files with annotations. The caller makes the output appear atomically.

mod classes;
mod coco;
mod csv;
mod extras;
mod names;
mod picture;
mod pixels;
mod problems;
mod rle;
mod voc;
mod yolo;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use classes::{Class, Classes};
use fastscan_core::parallel;
use fastscan_core::rewrite::{RewriteError, for_each_item};
use fastscan_core::scan::{Input, Job};
use fastscan_core::summary::{Place, Record, Scratch, Text};
use names::Stems;
use picture::ExportedPicture;
use problems::{Note, Position, Problem, Report};
use rle::MaskEncoder;
use tfrecord::frame::Item;

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Target {
    Coco,
    Voc,
    Yolo,
    Csv,
}

#[derive(Deserialize)]
pub struct Plan {
    pub target: Target,
    pub splits: Vec<Split>,
    /// Tables of class names by id, and the number of each input's table.
    pub names: Vec<BTreeMap<i64, String>>,
    pub names_of_file: Vec<usize>,
    /// The ids of the label map that was given, which take priority over the ids in the records.
    pub ids_by_text: BTreeMap<String, i64>,
    pub nearby_map: Option<NearbyMap>,
}

/// A label map that was found near the records. It only names ids that have no class text.
#[derive(Deserialize)]
pub struct NearbyMap {
    pub names: BTreeMap<i64, String>,
    pub ids_by_text: BTreeMap<String, i64>,
}

#[derive(Deserialize)]
pub struct Split {
    /// A name that is safe for a folder.
    pub folder: String,
    /// Its key in `data.yaml`.
    pub yolo_key: String,
    pub inputs: Vec<u32>,
}

#[derive(Serialize)]
pub struct Exported {
    /// The images and boxes of each split.
    pub splits: Vec<(usize, usize)>,
    pub without_boxes: usize,
    pub classes: Vec<Class>,
    #[serde(rename = "faults")]
    pub problems: Vec<(Position, Problem)>,
    #[serde(rename = "fault_count")]
    pub problem_count: u64,
    #[serde(rename = "remarks")]
    pub notes: BTreeMap<Note, u64>,
    pub unwritten_keys: BTreeSet<Text>,
}

/// Handing over each record alone would keep the threads waking each other.
const BATCH_RECORDS: usize = 256;
const BATCH_BYTES: usize = 1 << 20;

struct Task {
    split: usize,
    place: Place,
    stem: String,
    renamed: bool,
    /// Where the record is in its batch's `payloads`.
    payload: Range<usize>,
}

#[derive(Default)]
struct Batch {
    tasks: Vec<Task>,
    payloads: Vec<u8>,
}

struct Exporter<'a> {
    plan: &'a Plan,
    job: &'a Job,
    image_folders: Vec<PathBuf>,
    classes: Mutex<Classes>,
    report: Mutex<Report>,
}

/// A worker's panic is passed on when it is joined, so a poisoned lock need not add another.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Images are written as they are read. Annotations follow, once all classes are known.
pub fn export(
    plan: &Plan,
    root: PathBuf,
    inputs: &[Input],
    job: &Job,
) -> Result<Exported, RewriteError> {
    let images = if plan.target == Target::Yolo { root.join("images") } else { root.clone() };
    let image_folders: Vec<_> =
        plan.splits.iter().map(|split| images.join(&split.folder)).collect();
    image_folders.iter().try_for_each(fs::create_dir_all)?;
    let (classes, report) = Default::default();
    let exporter = Exporter { plan, job, image_folders, classes, report };
    let mut splits = exporter.copy_images(inputs)?;

    let mut report = std::mem::take(&mut *locked(&exporter.report));
    let classes = std::mem::take(&mut *locked(&exporter.classes));
    let classes = classes.finish(plan, splits.iter_mut().flatten(), &mut report);
    for ((split, pictures), folder) in plan.splits.iter().zip(&splits).zip(&exporter.image_folders)
    {
        let write_each =
            |folder: &PathBuf, ending, text: fn(&ExportedPicture, &[Class]) -> String| {
                fs::create_dir_all(folder)?;
                let written = parallel::map(pictures.len(), job.threads, |at| {
                    job.read.control.proceed()?;
                    let path = folder.join(format!("{}.{ending}", pictures[at].stem));
                    names::write_new(&path, text(&pictures[at], &classes).as_bytes())
                });
                written.into_iter().collect::<io::Result<()>>()
            };
        match plan.target {
            Target::Coco => coco::write(&folder.join("annotations.json"), pictures, &classes),
            Target::Csv => csv::write(&folder.join("annotations.csv"), pictures, &classes),
            Target::Voc => write_each(folder, "xml", voc::document),
            Target::Yolo => write_each(&root.join("labels").join(&split.folder), "txt", yolo::rows),
        }?;
    }
    if plan.target == Target::Yolo {
        names::write_new(&root.join("data.yaml"), yolo::data(&plan.splits, &classes).as_bytes())?;
    }
    let counts = |all: &Vec<ExportedPicture>| {
        (all.len(), all.iter().map(|picture| picture.objects.len()).sum())
    };
    let without_boxes =
        splits.iter().flatten().filter(|picture| picture.objects.is_empty()).count();
    Ok(Exported {
        splits: splits.iter().map(counts).collect(),
        without_boxes,
        classes,
        problems: std::mem::take(report.log.listed_problems()),
        problem_count: report.log.problem_count,
        notes: report
            .log
            .notes
            .iter()
            .map(|(&note, occurrences)| (note, occurrences.count))
            .collect(),
        unwritten_keys: report.unwritten_keys,
    })
}

impl Exporter<'_> {
    /// The pictures of each split, in the order of their records.
    fn copy_images(&self, inputs: &[Input]) -> Result<Vec<Vec<ExportedPicture>>, RewriteError> {
        let (sender, receiver) = sync_channel(self.job.threads);
        // Only workers hold the receiver, so that sending fails once they have all failed.
        let receivers = std::iter::repeat_n(Arc::new(Mutex::new(receiver)), self.job.threads);
        let (read, done) = std::thread::scope(|scope| {
            let spawn = |batches: Arc<_>| scope.spawn(move || self.work(&batches));
            let workers: Vec<_> = receivers.map(spawn).collect();
            let read = self.hand_out(inputs, sender);
            (read, workers.into_iter().map(parallel::join).collect::<Vec<_>>())
        });
        let mut splits: Vec<Vec<ExportedPicture>> =
            self.plan.splits.iter().map(|_| Vec::new()).collect();
        for pictures in done {
            pictures?.into_iter().for_each(|(split, picture)| splits[split].push(picture));
        }
        read?;
        splits
            .iter_mut()
            .for_each(|pictures| pictures.sort_unstable_by_key(|picture| picture.place));
        Ok(splits)
    }

    /// Names are given here, in order, so that they do not depend on the threads.
    fn hand_out(&self, inputs: &[Input], batches: SyncSender<Batch>) -> Result<(), RewriteError> {
        let (mut scratch, mut batch) = (Scratch::default(), Batch::default());
        let send = |batch| batches.send(batch).map_err(|_| io::Error::other("stopped"));
        for (split, Split { inputs: files, .. }) in self.plan.splits.iter().enumerate() {
            let mut stems = Stems::default();
            for &file in files {
                let layouts = self.job.context.layouts_of(file);
                for_each_item(self.job, file, &inputs[file as usize], |place, item| {
                    let payload = match item {
                        Item::Record(frame) => frame.payload(),
                        Item::Damage(damage) => {
                            locked(&self.report).problem(place, None, Problem::Damage { damage });
                            return Ok(());
                        }
                    };
                    let Ok(record) = Record::without_masks(place, payload, layouts, &mut scratch)
                    else {
                        locked(&self.report).problem(place, None, Problem::NotExample);
                        return Ok(());
                    };
                    // A record that is left out must not use up a name.
                    if let Err(problem) = picture::require_exportable(&record) {
                        locked(&self.report).problem(place, None, problem);
                        return Ok(());
                    }
                    let (stem, renamed) = stems.claim(record.view.name());
                    let start = batch.payloads.len();
                    batch.payloads.extend_from_slice(payload);
                    let payload = start..batch.payloads.len();
                    batch.tasks.push(Task { split, place, stem, renamed, payload });
                    if batch.tasks.len() >= BATCH_RECORDS || batch.payloads.len() >= BATCH_BYTES {
                        send(std::mem::take(&mut batch))?;
                    }
                    Ok::<_, RewriteError>(())
                })?;
            }
        }
        Ok(send(batch)?)
    }

    fn work(&self, batches: &Mutex<Receiver<Batch>>) -> io::Result<Vec<(usize, ExportedPicture)>> {
        let (mut pictures, mut scratch, mut report) =
            (Vec::new(), Scratch::default(), Report::default());
        let mut masks = MaskEncoder::default();
        for Batch { tasks, payloads } in std::iter::from_fn(|| locked(batches).recv().ok()) {
            for Task { split, place, stem, renamed, payload } in tasks {
                let layouts = self.job.context.layouts_of(place.file);
                let record =
                    Record::without_masks(place, &payloads[payload], layouts, &mut scratch)
                        .map_err(|_| {
                            io::Error::other(
                                "a record that was valid earlier can no longer be parsed",
                            )
                        })?;
                match ExportedPicture::of(
                    &record,
                    stem,
                    self.plan,
                    &self.classes,
                    &mut masks,
                    &mut report,
                ) {
                    Ok((picture, bytes)) => {
                        names::write_new(
                            &self.image_folders[split].join(picture.file_name()),
                            bytes,
                        )?;
                        report.log.count_note(Note::Renamed, renamed.into());
                        pictures.push((split, picture));
                    }
                    Err(problem) => report.problem(place, None, problem),
                }
            }
        }
        locked(&self.report).merge(report);
        Ok(pictures)
    }
}
