//! Passes, on all threads, over what a cursor would read without yielding anything.
//!
//! Every checksum is verified on the way. Whatever is not plainly an intact record that the filter
//! rejects is left to a cursor, so the answer, damage and errors included, is the cursor's own.

use std::io;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::cursor::Filter;
use super::plan::{Unit, plan};
use super::{Input, Job};
use crate::parallel::join;
use crate::summary::{Place, Scratch};
use tfrecord::frame::{Item, Reader};
use tfrecord::source::Compression;

/// A compressed file with a match is inflated twice, which pays only if it is one of this many.
const STREAM_SHARE: u64 = 4;

/// Records that were passed over, one after another.
struct SkippedRecords {
    offsets: std::ops::Range<u64>,
    records: u64,
    /// They reach the end of the unit.
    whole: bool,
}

/// Where a cursor must go on. `from` is the offset and number of a record of the first input.
/// Past the last input, the place is the start of the file that would follow it.
pub fn skip(job: &Job, inputs: &[Input], filter: &Filter, from: (u64, u64)) -> Place {
    let sizes: Vec<_> = inputs.iter().map(|input| input.source.size()).collect();
    let longest_stream = sizes.iter().flatten().sum::<u64>() / STREAM_SHARE;
    let mut units = plan(&sizes, job.threads, job.split);
    units.retain(|unit| unit.file > 0 || unit.end > from.0);
    if let Some(first) = units.first_mut() {
        (first.start, first.proved) = (from.0, true);
    }
    let results: Vec<_> = units.iter().map(|_| OnceLock::new()).collect();
    let (taken, stopped_at) = (AtomicUsize::new(0), AtomicUsize::new(units.len()));

    let work = || {
        let mut walker = Walker { job, filter, longest_stream, buffer: Vec::new() };
        loop {
            let index = taken.fetch_add(1, Relaxed);
            let is_needed = || index < stopped_at.load(Relaxed);
            if !is_needed() {
                return;
            }
            let unit = units[index];
            match walker.pass(&inputs[unit.file as usize], unit, is_needed) {
                Ok(None) => {}
                Ok(Some(passed)) => {
                    if !results[index].get_or_init(|| passed).whole {
                        stopped_at.fetch_min(index, Relaxed);
                    }
                }
                Err(_) => drop(stopped_at.fetch_min(index, Relaxed)),
            }
        }
    };
    std::thread::scope(|scope| {
        let others: Vec<_> = (1..job.threads.min(units.len())).map(|_| scope.spawn(work)).collect();
        work();
        others.into_iter().for_each(join);
    });

    let mut place = Place { file: 0, offset: from.0, record: from.1 };
    for (unit, result) in units.iter().zip(&results) {
        if unit.file < place.file || place.offset >= unit.end {
            continue;
        }
        // A guessed start is confirmed if the previous unit ends exactly there.
        let Some(passed) = result.get().filter(|skipped| skipped.offsets.start == place.offset)
        else {
            break;
        };
        place = match passed.offsets.end {
            u64::MAX => Place { file: unit.file + 1, offset: 0, record: 0 },
            offset => Place { file: unit.file, offset, record: place.record + passed.records },
        };
        if !passed.whole {
            break;
        }
    }
    place
}

struct Walker<'a> {
    job: &'a Job,
    filter: &'a Filter,
    longest_stream: u64,
    buffer: Vec<u8>,
}

impl Walker<'_> {
    /// `None` if no record starts in the unit. The end of the file is the offset `u64::MAX`.
    fn pass(
        &mut self,
        input: &Input,
        unit: Unit,
        is_needed: impl Fn() -> bool,
    ) -> io::Result<Option<SkippedRecords>> {
        let nothing = SkippedRecords { offsets: unit.start..unit.start, records: 0, whole: false };
        let Some(size) = input.source.size() else { return Ok(Some(nothing)) };
        let (wanted, buffer) = (unit.start..unit.end.min(size), std::mem::take(&mut self.buffer));
        let mut reader = Reader::open(&*input.source, wanted, &self.job.read, buffer)?;
        let mut passed = match (reader.compression(), unit.proved) {
            (Compression::None, true) => {
                reader.seek(unit.start, 0);
                Some(self.walk(&mut reader, unit.end, is_needed)?)
            }
            (Compression::None, false) => match reader.find_header(unit.start, unit.end)? {
                Some(first) => {
                    reader.seek(first, 0);
                    Some(self.walk(&mut reader, unit.end, is_needed)?)
                }
                None => None,
            },
            (_, false) => None,
            (_, true) if size > self.longest_stream => Some(nothing),
            // A stream cannot be entered in the middle.
            (_, true) => match self.walk(&mut reader, u64::MAX, is_needed)? {
                passed if passed.whole => Some(passed),
                _ => Some(nothing),
            },
        };
        // The file's last record may start before its last unit.
        if let Some(passed) = &mut passed
            && passed.whole
            && passed.offsets.end == size
        {
            passed.offsets.end = u64::MAX;
        }
        reader.confirm_unchanged()?;
        self.buffer = reader.into_buffer();
        Ok(passed)
    }

    fn walk(
        &self,
        reader: &mut Reader,
        end: u64,
        is_needed: impl Fn() -> bool,
    ) -> io::Result<SkippedRecords> {
        let (first, mut scratch) = (reader.position(), Scratch::default());
        let mut passed = SkippedRecords { offsets: first..first, records: 0, whole: false };
        while !passed.whole && is_needed() {
            match reader.read()? {
                None => passed.offsets.end = u64::MAX,
                Some(Item::Record(frame))
                    if !self.filter.holds_for(frame, &self.job.context.layouts, &mut scratch) =>
                {
                    passed.offsets.end = frame.offset + frame.bytes.len() as u64;
                    passed.records += 1;
                }
                Some(_) => break,
            }
            passed.whole = passed.offsets.end >= end;
        }
        Ok(passed)
    }
}
