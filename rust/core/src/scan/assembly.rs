//! Merges parts as they arrive, and confirms each guessed start before it counts.
//!
//! A payload can hold valid frames, so a header found in mid-file is only a guess. It is confirmed
//! when the previous unit ends exactly there. Otherwise the unit is scanned again from that end.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::plan::Unit;
use super::unit::Part;
use crate::limits;
use crate::summary::{Context, Merge, Merging, Summary};
use tfrecord::frame::Damage;
use tfrecord::source::Compression;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FileReport {
    pub compression: Compression,
    pub records: u64,
    /// The length of the framed stream, after inflating.
    pub stream_bytes: u64,
    /// The first `limits::DAMAGE_LISTED` spans.
    pub damage: Vec<Damage>,
    pub damaged_spans: u64,
}

impl FileReport {
    pub fn add_damage(&mut self, damage: Damage) {
        self.damaged_spans += 1;
        if self.damage.len() < limits::DAMAGE_LISTED {
            self.damage.push(damage);
        }
    }

    fn append(&mut self, later: Self, first_record: u64) {
        self.compression = later.compression;
        self.records += later.records;
        self.stream_bytes += later.stream_bytes;
        self.damaged_spans += later.damaged_spans;
        let room = limits::DAMAGE_LISTED - self.damage.len();
        let renumber = |damage: Damage| Damage { record: damage.record + first_record, ..damage };
        self.damage.extend(later.damage.into_iter().take(room).map(renumber));
    }
}

pub struct Outcome {
    pub files: Vec<FileReport>,
    pub summary: Summary,
    /// How long merging kept other threads out. Benchmarks read it.
    pub serial: Duration,
}

/// How far one file is merged.
#[derive(Default)]
struct Chain {
    /// The planned start of the unit whose turn it is.
    turn: u64,
    /// Where its first record must start.
    next: u64,
    numbers: u64,
    waiting: BTreeMap<u64, Part>,
}

pub struct Assembly {
    chains: Vec<Chain>,
    files: Vec<FileReport>,
    splits: Vec<Summary>,
    merging: Merging,
    pub(super) serial: Duration,
}

impl Assembly {
    pub fn new(files: usize, context: &Context) -> Self {
        let chains = (0..files).map(|_| Chain::default()).collect();
        let last = context.settings.split_of_file.iter().copied().max().unwrap_or(0);
        let splits = (0..=last).map(|_| Summary::new(&context.settings)).collect();
        Self {
            chains,
            files: vec![FileReport::default(); files],
            splits,
            merging: context.merging(0),
            serial: Duration::ZERO,
        }
    }

    /// Takes a part, and returns a unit that must be scanned again, if that shows one to be needed.
    /// A part that was merged before is ignored, so a retried task does no harm.
    pub fn add(&mut self, part: Part, context: &Context) -> Option<Unit> {
        let file = part.unit.file as usize;
        let chain = self.chains.get_mut(file)?;
        // Units are keyed by their end, which a second scan keeps.
        if part.unit.end > chain.turn {
            chain.waiting.insert(part.unit.end, part);
        }
        while let Some(entry) = chain.waiting.first_entry() {
            let unit = entry.get().unit;
            if unit.start != chain.turn && !(unit.proved && unit.start == chain.next) {
                break;
            }
            let part = entry.remove();
            if chain.next < unit.end {
                if part.first != Some(chain.next) {
                    return Some(Unit { start: chain.next, proved: true, ..unit });
                }
                self.files[file].append(part.file, chain.numbers);
                let split = context.settings.split_of_file.get(file).copied().unwrap_or(0);
                self.splits[split].merge(part.summary, context.merging(chain.numbers));
                (chain.next, chain.numbers) = (part.next, chain.numbers + part.numbers);
            }
            chain.turn = unit.end;
        }
        if chain.waiting.is_empty() {
            // An emptied map keeps a node of several kilobytes, and there is one for each file.
            chain.waiting.clear();
        }
        None
    }

    pub(super) fn sample_ceiling(&self) -> Option<u64> {
        self.splits.iter().filter_map(|split| split.box_sample.ceiling).min()
    }

    /// `None` unless every file has been merged to its end.
    pub fn finish(self) -> Option<Outcome> {
        let Self { chains, files, splits, merging, serial } = self;
        let outcome = || Outcome { files, summary: Summary::of_splits(splits, merging), serial };
        chains.iter().all(|chain| chain.turn == u64::MAX).then(outcome)
    }
}
