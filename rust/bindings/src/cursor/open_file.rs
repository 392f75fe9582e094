//! An indexed file, which must stay as it was when it was indexed.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

/// A file's size, and when it was last written, in nanoseconds.
pub type Stamp = (u64, u128);

pub fn stamp_of(path: &Path) -> io::Result<Stamp> {
    let metadata = fs::metadata(path)?;
    let written = metadata.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default();
    Ok((metadata.len(), written.as_nanos()))
}

pub fn changed() -> io::Error {
    io::Error::other("it changed after it was indexed; call fastscan.dataset again")
}

pub struct OpenFile {
    pub file: File,
    path: PathBuf,
    stamp: Stamp,
    status_when_opened: Option<Status>,
}

/// It changes when the file is written, renamed, removed or replaced.
type Status = (u64, u64, i64, i64);

#[cfg(unix)]
fn status_of(file: &File) -> Option<Status> {
    use std::os::unix::fs::MetadataExt;
    file.metadata().ok().map(|own| (own.len(), own.nlink(), own.ctime(), own.ctime_nsec()))
}

#[cfg(not(unix))]
fn status_of(_: &File) -> Option<Status> {
    None
}

impl OpenFile {
    pub fn new(path: &Path, stamp: Stamp) -> io::Result<Self> {
        let file = File::open(path)?;
        let open = Self { status_when_opened: status_of(&file), file, path: path.into(), stamp };
        open.confirm_path().map(|()| open)
    }

    /// Following the path takes a tenth of a small record's time, so the open file is asked first.
    pub fn confirm_unchanged(&self) -> io::Result<()> {
        let is_untouched =
            self.status_when_opened.is_some_and(|old| Some(old) == status_of(&self.file));
        if is_untouched { Ok(()) } else { self.confirm_path() }
    }

    fn confirm_path(&self) -> io::Result<()> {
        if stamp_of(&self.path)? == self.stamp { Ok(()) } else { Err(changed()) }
    }
}
