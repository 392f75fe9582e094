//! Scans one unit.

use std::io;

use serde::{Deserialize, Serialize};

use super::assembly::FileReport;
use super::feed::feed_workers;
use super::plan::Unit;
use super::{Input, Job, ReadError};
use crate::summary::{Scratch, Summary};
use tfrecord::frame::{Frame, Item, Reader};
use tfrecord::source::Compression;

/// A stream shorter than this is not worth starting threads for.
const FEED_FROM: u64 = 256 << 10;

/// The result of a unit. Its record numbers count from the unit's first record.
#[derive(Serialize, Deserialize)]
pub struct Part {
    pub(super) unit: Unit,
    /// Where reading began; `None` if no guess was worth keeping.
    pub(super) first: Option<u64>,
    /// Where the next unit must begin for the two to join.
    pub(super) next: u64,
    /// The record numbers that were used up.
    pub(super) numbers: u64,
    pub(super) file: FileReport,
    pub(super) summary: Summary,
}

/// One thread's buffers, which serve unit after unit.
#[derive(Default)]
pub struct Worker {
    buffer: Vec<u8>,
    scratch: Scratch,
    /// That of the boxes merged so far, which spares a unit filling a sample of its own.
    pub(super) sample_ceiling: Option<u64>,
}

impl Worker {
    /// Scans `unit`. A stream, which cannot be split, is shared among `helpers` further threads.
    pub fn scan(
        &mut self,
        job: &Job,
        input: &Input,
        unit: Unit,
        helpers: usize,
    ) -> Result<Part, ReadError> {
        self.try_scan(job, input, unit, helpers)
            .map_err(|cause| ReadError { file: unit.file, cause })
    }

    fn try_scan(
        &mut self,
        job: &Job,
        input: &Input,
        unit: Unit,
        helpers: usize,
    ) -> io::Result<Part> {
        let (size, buffer) = (input.source.size(), std::mem::take(&mut self.buffer));
        let wanted = unit.start..unit.end.min(size.unwrap_or(u64::MAX));
        let mut reader = Reader::open(&*input.source, wanted, &job.read, buffer)?;
        let is_stream = size.is_none() || reader.compression() != Compression::None;
        let first = match unit.proved {
            true => Some(unit.start),
            false if is_stream => None,
            false => reader.find_header(unit.start, unit.end)?,
        };
        let file = FileReport { compression: reader.compression(), ..FileReport::default() };
        let mut summary = Summary::new(&job.context.settings);
        summary.box_sample.ceiling = self.sample_ceiling;
        let mut part = Part { unit, first, next: 0, numbers: 0, file, summary };
        if let Some(first) = first {
            if first > 0 {
                reader.seek(first, 0);
            }
            let Part { file, summary, .. } = &mut part;
            let end = if is_stream { u64::MAX } else { unit.end };
            let mut walk = Walk { reader: &mut reader, file, end, limit: input.limit, unit };
            let next = if is_stream && helpers > 0 && size.is_none_or(|size| size >= FEED_FROM) {
                feed_workers(&mut walk, summary, job, helpers)?
            } else {
                walk.run(|frame| summary.add(unit.file, frame, &job.context, &mut self.scratch))?
            };
            summary.settle();
            (part.first, part.next) = (next.and(part.first), next.unwrap_or(0));
            part.numbers = reader.next_record();
            part.file.stream_bytes = reader.position() - first;
        }
        reader.confirm_unchanged()?;
        self.buffer = reader.into_buffer();
        Ok(part)
    }
}

/// A walk through one unit's items.
pub(super) struct Walk<'a> {
    reader: &'a mut Reader,
    file: &'a mut FileReport,
    end: u64,
    limit: Option<u64>,
    pub unit: Unit,
}

impl Walk<'_> {
    /// Visits each record, and returns where the next unit begins; `None` if the guess is given up.
    #[inline]
    pub fn run(&mut self, mut visit: impl FnMut(Frame)) -> io::Result<Option<u64>> {
        while Some(self.file.records) != self.limit {
            if self.reader.position() >= self.end {
                if self.reader.is_synchronised() {
                    return Ok(Some(self.reader.position()));
                } else if !self.unit.proved {
                    // Only a confirmed unit reads on, or all units might read to the file's end.
                    return Ok(None);
                }
            }
            match self.reader.read()? {
                Some(Item::Record(frame)) => {
                    self.file.records += 1;
                    visit(frame);
                }
                Some(Item::Damage(_)) if !self.unit.proved && self.file.records == 0 => {
                    return Ok(None);
                }
                Some(Item::Damage(damage)) => self.file.add_damage(damage),
                None => break,
            }
        }
        Ok(Some(u64::MAX))
    }
}
