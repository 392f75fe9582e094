//! What must be known of an image before its boxes can be placed on it.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::text::{LFS_POINTER, is_lfs_pointer, reason};
use crate::orientation::Orientation;
use fastscan_core::image::{orientation, probe};
use fastscan_core::limits;

/// How many bytes to read on each attempt. Most headers end within the first length, or within the
/// second if there is an EXIF thumbnail.
const PREFIXES: [u64; 3] = [4 << 10, 128 << 10, u64::MAX];

pub struct ImageHeader {
    /// The width and height of the stored pixels.
    pub size: (u32, u32),
    pub orientation: Orientation,
    /// The length of the file.
    pub bytes: u64,
}

/// The error says why the file cannot be used.
pub fn read(path: &Path) -> Result<ImageHeader, String> {
    let (start, bytes) = read_start(path).map_err(|error| reason(&error))?;
    let header = probe(&start);
    let size = header.size.ok_or_else(|| {
        if is_lfs_pointer(&start) {
            LFS_POINTER
        } else {
            "the file is not an image in a known format"
        }
    })?;
    let orientation = Orientation::from_exif(orientation(&start, header).unwrap_or(1));
    Ok(ImageHeader { size, orientation, bytes })
}

/// Returns enough of a file to find its size and orientation, and the length of the file.
fn read_start(path: &Path) -> io::Result<(Vec<u8>, u64)> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    let length = file.metadata()?.len();
    if length > limits::RECORD_BYTES / 2 {
        return Err(io::Error::other("the file is too large to store in a record"));
    }
    for prefix in PREFIXES {
        let more = prefix.min(length).saturating_sub(bytes.len() as u64);
        bytes.reserve(more as usize);
        file.by_ref().take(more).read_to_end(&mut bytes)?;
        let header = probe(&bytes);
        if header.size.is_some() && orientation(&bytes, header).is_some() {
            break;
        }
    }
    Ok((bytes, length))
}
