//! Files and pipes. They are read, never mapped: a file that shrinks must not kill the process.

use std::fs::{self, File};
use std::io::{self, Read};
use std::ops::Range;
use std::path::PathBuf;

use super::{ReadAt, Source};

/// A path on this machine. It is opened for each unit of work, so that a scan of many thousand
/// files holds only a few descriptors.
pub struct LocalFile {
    path: PathBuf,
    size: Option<u64>,
}

impl LocalFile {
    /// Describes a file without opening it. `size` is its length in bytes, or `None` for a pipe.
    /// Reading fails if the file turns out to have another length. The pipe `-` is standard input.
    pub fn new(path: PathBuf, size: Option<u64>) -> Self {
        Self { path, size }
    }
}

impl Source for LocalFile {
    fn size(&self) -> Option<u64> {
        self.size
    }

    fn open(&self, _wanted: Range<u64>) -> io::Result<Box<dyn ReadAt>> {
        if self.size.is_none() && self.path.as_os_str() == "-" {
            return Ok(Box::new(Pipe(io::stdin())));
        }
        let file = File::open(&self.path)?;
        Ok(match self.size {
            Some(size) => Box::new(Regular { file, size }),
            None => Box::new(Pipe(file)),
        })
    }
}

struct Regular {
    file: File,
    size: u64,
}

impl Regular {
    fn changed(&self, now: &fs::Metadata) -> io::Error {
        let (before, after) = (self.size, now.len());
        io::Error::other(format!(
            "its size changed from {before} to {after} bytes while it was read; \
             wait until the program that writes it has finished"
        ))
    }
}

impl ReadAt for Regular {
    fn read_at(&mut self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = self.size.saturating_sub(offset).min(buffer.len() as u64) as usize;
        if wanted == 0 {
            return Ok(0);
        }
        match uninterrupted(|| pread(&self.file, offset, &mut buffer[..wanted]))? {
            0 => Err(self.changed(&self.file.metadata()?)),
            count => Ok(count),
        }
    }

    fn confirm_unchanged(&mut self) -> io::Result<()> {
        let now = self.file.metadata()?;
        if now.len() == self.size { Ok(()) } else { Err(self.changed(&now)) }
    }
}

struct Pipe<R>(R);

impl<R: Read + Send + Sync> ReadAt for Pipe<R> {
    fn read_at(&mut self, _offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        uninterrupted(|| self.0.read(buffer))
    }
}

/// Fills `buffer` from `offset` on. Threads and forked processes can share the file.
///
/// # Errors
///
/// Fails if the file cannot be read, or ends first.
pub fn read_exact_at(file: &File, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
    let mut filled = 0;
    while filled < buffer.len() {
        match uninterrupted(|| pread(file, offset + filled as u64, &mut buffer[filled..]))? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            count => filled += count,
        }
    }
    Ok(())
}

fn uninterrupted(mut read: impl FnMut() -> io::Result<usize>) -> io::Result<usize> {
    loop {
        match read() {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            result => return result,
        }
    }
}

#[cfg(unix)]
fn pread(file: &File, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
    std::os::unix::fs::FileExt::read_at(file, buffer, offset)
}

#[cfg(windows)]
fn pread(file: &File, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
    std::os::windows::fs::FileExt::seek_read(file, buffer, offset)
}
