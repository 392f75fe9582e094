//! Tells plain, GZIP and ZLIB apart by content, and opens a reader on the framed stream.

use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use flate2::{FlushDecompress, Status};

use super::header::{HEADER_BYTES, TRAILER_BYTES, find_header, parse_header};
use super::reader::{PartialRead, Reader};
use super::window::Window;
use crate::source::{Compression, Control, Framing, Inflater, LocalFile, ReadAt, Source, WithHead};

/// Enough for a gzip header with a long name and the first block's code tables.
const TRIAL_BYTES: usize = 8 << 10;
const FRAMING: Framing = Framing {
    header_bytes: HEADER_BYTES,
    find_header,
    record_bytes: |bytes| {
        parse_header(bytes)
            .map(|length| length.saturating_add((HEADER_BYTES + TRAILER_BYTES) as u64))
    },
};

/// How a [`Reader`] reads. By default it verifies every checksum.
#[derive(Clone)]
pub struct ReadOptions {
    /// The size of one read. It should fit the processor's cache, where it is checksummed.
    pub chunk: usize,
    /// If this is set, payload checksums are not verified, and only the parts of a large payload
    /// that it asks for are read. The other parts hold arbitrary bytes.
    pub partial_read: Option<Arc<dyn PartialRead>>,
    /// Reports progress, and lets another thread cancel the reading.
    pub control: Control,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self { chunk: 256 << 10, partial_read: None, control: Control::default() }
    }
}

/// Reads the start of `input`, and returns its compression with the bytes that were read.
///
/// The length checksum is tried first, since an ordinary length can look like either magic.
fn sniff(input: &mut dyn ReadAt) -> io::Result<(Compression, Vec<u8>)> {
    let mut head = Vec::new();
    extend(&mut head, input, HEADER_BYTES)?;
    let suggested = Compression::suggested_by(&head);
    if suggested == Compression::None || parse_header(&head).is_some() {
        return Ok((Compression::None, head));
    }
    extend(&mut head, input, TRIAL_BYTES)?;
    let mut trial = suggested.decompressor();
    let mut inflated = [0; HEADER_BYTES];
    let status = trial.decompress(&head, &mut inflated, FlushDecompress::None);
    let confirmed = match suggested {
        Compression::Gzip => status.is_ok() || trial.total_out() > 0,
        // One start in a thousand passes zlib's header test, so more evidence is needed.
        _ => parse_header(&inflated).is_some() || matches!(status, Ok(Status::StreamEnd)),
    };
    Ok((if confirmed { suggested } else { Compression::None }, head))
}

/// Whether a file that begins with `head` holds records, compressed or not.
pub fn starts_with_record(head: &[u8]) -> bool {
    let mut inflated = [0; HEADER_BYTES];
    let mut trial = Compression::suggested_by(head).decompressor();
    // An error leaves zeros, which are no header.
    let _ = trial.decompress(head, &mut inflated, FlushDecompress::None);
    parse_header(head).or(parse_header(&inflated)).is_some()
}

fn extend(head: &mut Vec<u8>, input: &mut dyn ReadAt, length: usize) -> io::Result<()> {
    let held = head.len();
    head.resize(length, 0);
    let count = input.read_fully(held as u64, &mut head[held..])?;
    head.truncate(held + count);
    Ok(())
}

impl Reader {
    /// Opens a file or a named pipe with the default options.
    ///
    /// # Errors
    ///
    /// Fails if the file cannot be opened, or its first bytes cannot be read.
    pub fn from_path(path: impl AsRef<Path>) -> io::Result<Self> {
        let metadata = path.as_ref().metadata()?;
        let size = metadata.is_file().then_some(metadata.len());
        Self::from_source(&LocalFile::new(path.as_ref().into(), size), &ReadOptions::default())
    }

    /// Opens `source` in order to read all of it.
    ///
    /// # Errors
    ///
    /// Fails if the source cannot be opened, or its first bytes cannot be read.
    pub fn from_source(source: &dyn Source, options: &ReadOptions) -> io::Result<Self> {
        Self::open(source, 0..source.size().unwrap_or(u64::MAX), options, Vec::new())
    }

    /// Opens `source` at its first record, in order to read a part of it. `wanted` is the range of
    /// the file that will be read, which is a hint for reading ahead. `buffer` may be empty, or
    /// come from [`into_buffer`](Self::into_buffer).
    ///
    /// # Errors
    ///
    /// Fails if the source cannot be opened, or its first bytes cannot be read.
    pub fn open(
        source: &dyn Source,
        wanted: Range<u64>,
        options: &ReadOptions,
        buffer: Vec<u8>,
    ) -> io::Result<Self> {
        let control = &options.control;
        let from_start = wanted.start == 0;
        let mut rest = control.watch(source.open(wanted.clone())?);
        let (compression, head) = sniff(&mut *rest)?;
        let size = source.size();
        let window = |input, size| Window::new(input, size, options.chunk, buffer);
        let window = match compression {
            Compression::None if size.is_some() => window(rest, size),
            Compression::None => window(Box::new(WithHead { head, rest }), None),
            _ => {
                // A compressed file is read to its end, whatever was wanted.
                if let Some(size) = size.filter(|&size| from_start && wanted.end < size) {
                    rest = control.watch(source.open(0..size)?);
                }
                let input = Box::new(WithHead { head, rest });
                window(Box::new(Inflater::new(input, compression, FRAMING, control.clone())), None)
            }
        };
        Ok(Self::new(window, compression, options.partial_read.clone()))
    }
}
