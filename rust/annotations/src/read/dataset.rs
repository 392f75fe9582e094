//! Numbers classes and images, cuts the splits into shards, and writes them.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::path::PathBuf;

use foldhash::{HashMap, HashSet};
use indexmap::{IndexMap, IndexSet};
use serde_json::{Value, json};
use twox_hash::XxHash3_64;

use super::Request;
use super::frames::PreparedImage;
use super::model::ParsedAnnotations;
use super::problems::{Log, Note, quoted};
use super::record::{Builder, Skeleton};
use fastscan_core::{limits, parallel};

/// Makes a PNG of an image that TensorFlow cannot read, or says why it cannot.
pub type Reencode<'a> = dyn Fn(&[u8]) -> Result<Vec<u8>, String> + Sync + 'a;

const SHARD_BYTES: u64 = 200 << 20;
/// A thread builds about this much before it is written.
const PIECE_BYTES: u64 = 2 << 20;
/// EfficientDet holds source ids as 32-bit floats.
const EXACT_IDS: Range<i64> = 1..1 << 24;

pub struct Dataset {
    request: Request,
    /// How many images had annotations, before any was read.
    matched: usize,
    /// The images, sorted by split.
    images: Vec<PreparedImage>,
    shards: Vec<Range<usize>>,
    /// Each class with its number of objects.
    classes: IndexMap<String, u64>,
    skeleton: Skeleton,
    log: Log,
}

/// What went into a shard.
#[derive(Default)]
struct Written {
    images: u64,
    boxes: BTreeMap<i64, u64>,
    log: Log,
}

impl Dataset {
    pub(super) fn new(
        request: Request,
        matched: usize,
        mut images: Vec<PreparedImage>,
        mut parsed: ParsedAnnotations,
    ) -> Result<Self, String> {
        number(&mut images);
        // Files are often named by class, and trainers shuffle only within a buffer.
        let order = |image: &PreparedImage| {
            XxHash3_64::oneshot(image.path.file_name().unwrap_or_default().as_encoded_bytes())
        };
        images.sort_by_cached_key(|image| (image.split.clone(), order(image)));
        let mut shards = Vec::new();
        for split in images.chunk_by(|a, b| a.split == b.split) {
            let total: u64 = split.iter().map(|image| image.bytes).sum();
            let start = shards.last().map_or(0, |shard: &Range<usize>| shard.end);
            let own = cut(split, total.div_ceil(total.div_ceil(SHARD_BYTES).max(1)));
            shards.extend(own.into_iter().map(|shard| start + shard.start..start + shard.end));
        }
        let classes = classes(&images, &mut parsed)?;
        let skeleton = skeleton(&images, &parsed)?;
        Ok(Self { request, matched, images, shards, classes, skeleton, log: parsed.log })
    }

    /// What would be written: the classes in order with their counts, each shard's split with its
    /// images and boxes, and the bytes to read.
    pub fn survey(&self) -> Value {
        let shards = self.shards.iter().map(|shard| {
            let images = &self.images[shard.clone()];
            let boxes: usize = images.iter().map(|image| image.picture.objects.len()).sum();
            (&images[0].split, images.len(), boxes)
        });
        json!({
            "classes": Vec::from_iter(&self.classes),
            "shards": Vec::from_iter(shards),
            "matched": self.matched,
            "bytes": self.images.iter().map(|image| image.bytes).sum::<u64>(),
        })
    }

    /// Returns the problems, each with its file, and the notes.
    pub fn log(&mut self) -> Value {
        let listed = self.log.listed_problems().iter();
        let problems: Value = listed
            .map(|(origin, (kind, text))| {
                json!([
                    self.request.path_of(origin.file).to_string_lossy(),
                    origin.line,
                    kind,
                    text
                ])
            })
            .collect();
        let (problem_count, notes) = (self.log.problem_count, &self.log.notes);
        json!({"problems": problems, "problem_count": problem_count, "notes": notes})
    }

    /// Takes a path for each shard and an id for each class. Returns each shard's images, and its
    /// boxes by id.
    pub fn write(
        &mut self,
        paths: &[PathBuf],
        ids: &[i64],
        reencode: &Reencode,
    ) -> io::Result<Vec<(u64, BTreeMap<i64, u64>)>> {
        let ids = &self.classes.keys().map(String::as_str).zip(ids.iter().copied()).collect();
        let builder =
            Builder { ids, skeleton: &self.skeleton, masks: self.request.masks, reencode };
        let threads = self.request.threads.div_ceil(self.shards.len().max(1));
        let shards = parallel::map(self.shards.len(), self.request.threads, |shard| {
            let images = &self.images[self.shards[shard].clone()];
            self.write_shard(File::create_new(&paths[shard])?, images, &builder, threads)
        });
        let mut totals = Vec::new();
        for written in shards {
            let Written { images, boxes, log } = written?;
            self.log.append(log);
            totals.push((images, boxes));
        }
        Ok(totals)
    }

    fn write_shard(
        &self,
        mut file: File,
        images: &[PreparedImage],
        builder: &Builder,
        threads: usize,
    ) -> io::Result<Written> {
        let (control, mut whole) = (&self.request.control, Written::default());
        for pieces in cut(images, PIECE_BYTES).chunks(if threads > 1 { 4 * threads } else { 1 }) {
            let built = parallel::map(pieces.len(), threads, |piece| {
                let images = &images[pieces[piece].clone()];
                let room: u64 = images.iter().map(|image| image.bytes + 8192).sum();
                let (mut frames, mut written) =
                    (Vec::with_capacity(room as usize), Written::default());
                for image in images.iter().take_while(|_| control.proceed().is_ok()) {
                    if let Some(objects) = builder.build(image, &mut frames, &mut written.log) {
                        written.images += 1;
                        for object in objects {
                            *written
                                .boxes
                                .entry(builder.ids[object.class.as_str()])
                                .or_default() += 1;
                        }
                    }
                    control.advance(image.bytes);
                }
                (frames, written)
            });
            control.proceed()?;
            for (frames, Written { images, boxes, log }) in built {
                file.write_all(&frames)?;
                whole.images += images;
                boxes
                    .into_iter()
                    .for_each(|(id, count)| *whole.boxes.entry(id).or_default() += count);
                whole.log.append(log);
            }
        }
        fastscan_core::durable::sync(&file)?;
        Ok(whole)
    }
}

/// Divides the images into consecutive ranges. A range ends once it reaches `bytes`.
fn cut(images: &[PreparedImage], bytes: u64) -> Vec<Range<usize>> {
    let (mut runs, mut start, mut held) = (Vec::new(), 0, 0);
    for (end, image) in (1..).zip(images) {
        held += image.bytes;
        if held >= bytes || end == images.len() {
            runs.push(start..end);
            (start, held) = (end, 0);
        }
    }
    runs
}

/// Assigns the source ids. The original ids are kept if possible, because COCO's evaluation looks
/// images up by them.
fn number(images: &mut [PreparedImage]) {
    let mut seen = HashSet::default();
    if !images
        .iter()
        .all(|image| image.picture.id.is_some_and(|id| EXACT_IDS.contains(&id) && seen.insert(id)))
    {
        (1..).zip(images).for_each(|(id, image)| image.picture.id = Some(id));
    }
}

/// Returns the classes in the source's order if it has one, and otherwise in numeric or
/// alphabetical order.
fn classes(
    images: &[PreparedImage],
    parsed: &mut ParsedAnnotations,
) -> Result<IndexMap<String, u64>, String> {
    let mut counts = HashMap::<&str, u64>::default();
    for object in images.iter().flat_map(|image| &image.picture.objects) {
        *counts.entry(&object.class).or_default() += 1;
    }
    let mut classes = IndexMap::new();
    let mut headings = IndexSet::new();
    for (name, is_real) in parsed.declared.iter().filter(|(name, _)| !name.is_empty()) {
        match counts.get(name.as_str()) {
            None if !is_real => _ = headings.insert(name),
            count => _ = classes.insert(name.clone(), count.copied().unwrap_or(0)),
        }
    }
    headings.into_iter().for_each(|name| parsed.log.note(Note::Placeholder, || quoted(name)));
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_unstable_by_key(|&(name, _)| (name.parse::<u64>().ok(), name));
    classes.extend(counts.into_iter().map(|(name, count)| (name.into(), count)));
    if classes.len() > limits::CLASSES {
        return Err(format!(
            "the dataset has {} classes, but the limit is {}",
            classes.len(),
            limits::CLASSES
        ));
    }
    Ok(classes)
}

fn skeleton(images: &[PreparedImage], parsed: &ParsedAnnotations) -> Result<Skeleton, String> {
    let mut most = BTreeMap::<&str, usize>::new();
    for object in images
        .iter()
        .flat_map(|image| &image.picture.objects)
        .filter(|object| !object.keypoints.is_empty())
    {
        let count = most.entry(&object.class).or_default();
        *count = object.keypoints.len().max(*count);
    }
    let (mut names, mut places) = (IndexSet::new(), HashMap::default());
    for (class, count) in most {
        let given = parsed
            .keypoints
            .get(class)
            .filter(|listed| HashSet::from_iter(*listed).len() == listed.len());
        let name = |at: usize| {
            given.and_then(|listed| listed.get(at).cloned()).unwrap_or_else(|| at.to_string())
        };
        places.insert(class.into(), (0..count).map(|at| names.insert_full(name(at)).0).collect());
    }
    if names.len() > limits::KEYPOINTS {
        return Err(format!(
            "the dataset has {} keypoints, but the limit is {}",
            names.len(),
            limits::KEYPOINTS
        ));
    }
    Ok(Skeleton { names: names.into_iter().collect(), places })
}
