//! Where every record of some plain files lies, found on all threads and held in 8 bytes a record.

use std::io;

use super::batch::Batch;
use super::plan::{Unit, plan};
use super::{Input, Job, ReadError};
use crate::parallel;
use tfrecord::MAX_PAYLOAD_BYTES;
use tfrecord::frame::{Damage, HEADER_BYTES, Item, Reader, TRAILER_BYTES, parse_header};
use tfrecord::source::Compression;

/// From this length on, a system call for each header is cheaper than reading the payloads too.
const JUMP_FROM: u64 = 8 << 10;
/// A record's checksum and the header that follows it.
const JOINT_BYTES: usize = TRAILER_BYTES + HEADER_BYTES;

/// Which records are listed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Listing {
    /// All of them. Only the headers are verified, and a damaged one is an error.
    Headers,
    /// Those whose checksums hold.
    Intact,
    /// Those whose checksums hold, and whose every list TensorFlow can parse.
    Examples,
}

pub enum ListingError {
    Read(ReadError),
    Compressed { file: u32 },
    Damaged { file: u32, damage: Damage },
}

/// Records that follow one another in a file without a gap.
pub struct Run {
    pub file: u32,
    /// The number and the offset of the first record.
    pub record: u64,
    pub offset: u64,
    /// For each record, where it ends, counted from `offset`, and its stored checksum.
    pub entries: Vec<[[u8; 4]; 2]>,
}

/// One record as it was when it was listed.
#[derive(Clone, Copy)]
pub struct Listed {
    pub file: u32,
    pub record: u64,
    pub offset: u64,
    /// With its header and its checksum.
    pub length: usize,
    pub checksum: [u8; 4],
}

impl Run {
    fn start_of(&self, position: usize) -> u64 {
        let end = |before: usize| u32::from_le_bytes(self.entries[before][0]);
        self.offset + u64::from(position.checked_sub(1).map_or(0, end))
    }

    fn get(&self, position: usize) -> Option<Listed> {
        let checksum = self.entries.get(position)?[1];
        let offset = self.start_of(position);
        let length = self.start_of(position + 1).checked_sub(offset)? as usize;
        let record = self.record + position as u64;
        Some(Listed { file: self.file, record, offset, length, checksum })
    }
}

/// Numbers the records across all files.
pub struct Offsets {
    runs: Vec<Run>,
    /// The index of each run's first record, and at last the number of records.
    firsts: Vec<usize>,
}

impl Offsets {
    pub fn new(runs: Vec<Run>) -> Self {
        let mut firsts = vec![0];
        for (number, run) in runs.iter().enumerate() {
            firsts.push(firsts[number] + run.entries.len());
        }
        Self { runs, firsts }
    }

    pub fn list(job: &Job, inputs: &[Input], listing: Listing) -> Result<Self, ListingError> {
        let sizes: Vec<_> = inputs.iter().map(|input| input.source.size()).collect();
        let units = plan(&sizes, job.threads, job.split);
        let walk = |unit: Unit| walk(job, &inputs[unit.file as usize], unit, listing);
        let guesses = parallel::map(units.len(), job.threads, |number| walk(units[number]));

        let (mut runs, mut offset, mut record) = (Vec::<Run>::new(), 0, 0);
        for (&unit, guess) in units.iter().zip(guesses) {
            let file = unit.file;
            let unreadable = |cause| ListingError::Read(ReadError { file, cause });
            if unit.proved {
                (offset, record) = (0, 0);
            } else if offset >= unit.end {
                continue;
            }
            // A guessed start is confirmed if the previous unit ends exactly there.
            let mut part = guess.map_err(unreadable)?;
            if part.is_compressed {
                return Err(ListingError::Compressed { file });
            } else if part.first != Some(offset) {
                part = walk(Unit { start: offset, proved: true, ..unit }).map_err(unreadable)?;
            }
            runs.extend(
                part.runs.into_iter().map(|run| Run { record: record + run.record, ..run }),
            );
            (offset, record) = (part.next, record + part.numbers);
            if part.is_stuck {
                let last = runs.last().filter(|run| run.file == file);
                let last = last.and_then(|run| run.get(run.entries.len() - 1));
                let damage = first_damage(job, &inputs[file as usize], last).map_err(unreadable)?;
                return Err(ListingError::Damaged { file, damage });
            }
        }
        Ok(Self::new(runs))
    }

    pub fn runs(&self) -> &[Run] {
        &self.runs
    }

    pub fn count(&self) -> usize {
        self.firsts[self.runs.len()]
    }

    pub fn get(&self, index: usize) -> Option<Listed> {
        let run = self.firsts.partition_point(|&first| first <= index) - 1;
        self.runs.get(run)?.get(index - self.firsts[run])
    }

    /// The index of a file's record, unless it is not listed.
    pub fn find(&self, file: u32, record: u64) -> Option<usize> {
        let after = self.runs.partition_point(|run| (run.file, run.record) <= (file, record));
        let run = self.runs[..after].last().filter(|run| run.file == file)?;
        let position = usize::try_from(record - run.record).ok()?;
        (position < run.entries.len()).then(|| self.firsts[after - 1] + position)
    }
}

/// The result of a unit. Its record numbers count from the unit's first record.
#[derive(Default)]
struct Part {
    runs: Vec<Run>,
    /// Where the walk began; `None` if no guess was worth keeping.
    first: Option<u64>,
    /// Where the next unit must begin for the two to join.
    next: u64,
    numbers: u64,
    /// No whole record starts at `next`.
    is_stuck: bool,
    is_compressed: bool,
}

impl Part {
    /// Lists the record from `next` to `end`.
    #[inline]
    fn add(&mut self, file: u32, end: u64, checksum: [u8; 4]) {
        let entry = |start: u64| [((end - start) as u32).to_le_bytes(), checksum];
        match self.runs.last_mut() {
            Some(run)
                if run.record + run.entries.len() as u64 == self.numbers
                    && end - run.offset <= u64::from(u32::MAX) =>
            {
                run.entries.push(entry(run.offset));
            }
            _ => {
                let (record, offset) = (self.numbers, self.next);
                self.runs.push(Run { file, record, offset, entries: vec![entry(offset)] });
            }
        }
        (self.next, self.numbers) = (end, self.numbers + 1);
    }
}

fn walk(job: &Job, input: &Input, unit: Unit, listing: Listing) -> io::Result<Part> {
    let end = unit.end.min(input.source.size().unwrap_or(0));
    let mut reader = Reader::open(&*input.source, unit.start..end, &job.read, Vec::new())?;
    if reader.compression() != Compression::None {
        return Ok(Part { is_compressed: true, ..Part::default() });
    }
    let first = if unit.proved { Some(unit.start) } else { reader.find_header(unit.start, end)? };
    let Some(next) = first else { return Ok(Part::default()) };
    let (mut part, unit) = (Part { first, next, ..Part::default() }, Unit { end, ..unit });
    reader.confirm_unchanged()?;
    match listing {
        Listing::Headers => walk_headers(job, input, unit, reader.into_buffer(), &mut part)?,
        _ => walk_records(job, reader, unit, listing, &mut part)?,
    }
    part.runs.iter_mut().for_each(|run| run.entries.shrink_to_fit());
    Ok(part)
}

fn walk_headers(
    job: &Job,
    input: &Input,
    unit: Unit,
    mut buffer: Vec<u8>,
    part: &mut Part,
) -> io::Result<()> {
    let size = input.source.size().unwrap_or(0);
    let mut file = job.read.control.watch(input.source.open(part.next..unit.end)?);
    let (mut start, mut filled) = (part.next, 0);
    let mut header = [0; HEADER_BYTES];
    let count = file.read_fully(start, &mut header)?;
    let mut claimed = parse_header(&header[..count]);
    while part.next < unit.end {
        let fits = |&length: &u64| {
            length <= MAX_PAYLOAD_BYTES && part.next + length + JOINT_BYTES as u64 <= size
        };
        let Some(length) = claimed.filter(fits) else {
            part.is_stuck = true;
            break;
        };
        let trailer = part.next + HEADER_BYTES as u64 + length;
        if trailer + JOINT_BYTES as u64 > start + filled as u64 {
            let wanted = if length < JUMP_FROM { job.read.chunk } else { 0 };
            let wanted = wanted.min((size - trailer) as usize).max(JOINT_BYTES);
            buffer.resize(buffer.len().max(wanted), 0);
            (start, filled) = (trailer, file.read_fully(trailer, &mut buffer[..wanted])?);
        }
        let joint = &buffer[(trailer - start) as usize..filled];
        let (checksum, header) = joint.split_first_chunk().ok_or(io::ErrorKind::UnexpectedEof)?;
        part.add(unit.file, trailer + TRAILER_BYTES as u64, *checksum);
        claimed = parse_header(header);
    }
    Ok(())
}

/// Numbers the records as every other scan does, so that a damaged span takes a number.
fn walk_records(
    job: &Job,
    mut reader: Reader,
    unit: Unit,
    listing: Listing,
    part: &mut Part,
) -> io::Result<()> {
    let mut batch = Batch::default();
    reader.seek(part.next, 0);
    while part.next < unit.end || !reader.is_synchronised() {
        if part.next >= unit.end && !unit.proved {
            // Only a confirmed unit reads on, or all units might read to the file's end.
            part.first = None;
            break;
        }
        match reader.read()? {
            None => break,
            Some(Item::Record(frame))
                if listing == Listing::Intact || batch.can_parse(frame, &job.context.layouts) =>
            {
                let checksum = frame.bytes.last_chunk().copied().unwrap_or_default();
                part.add(unit.file, frame.offset + frame.bytes.len() as u64, checksum);
            }
            Some(_) => (part.next, part.numbers) = (reader.position(), reader.next_record()),
        }
    }
    Ok(())
}

/// Starts at the last listed record, since bytes that it lost make the next header look damaged.
fn first_damage(job: &Job, input: &Input, last: Option<Listed>) -> io::Result<Damage> {
    let mut reader = Reader::from_source(&*input.source, &job.read)?;
    if let Some(last) = last {
        reader.seek(last.offset, last.record);
    }
    loop {
        match reader.read()? {
            Some(Item::Damage(damage)) => return Ok(damage),
            Some(Item::Record(_)) => {}
            None => return Err(io::Error::other("it changed while it was read")),
        }
    }
}
