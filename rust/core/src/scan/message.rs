//! A part as bytes, for its way from a cluster's worker to the client. This is no stored format.

use twox_hash::XxHash3_64;

use super::unit::Part;
use crate::summary::Settings;

const VERSION: &str = env!("CARGO_PKG_VERSION");

fn digest(settings: &Settings) -> u64 {
    XxHash3_64::oneshot(&postcard::to_stdvec(settings).unwrap_or_default())
}

pub fn encode_part(part: &Part, settings: &Settings) -> Result<Vec<u8>, String> {
    postcard::to_stdvec(&(VERSION, digest(settings), part)).map_err(|error| error.to_string())
}

/// Refuses a part from another version, or one made with other settings.
pub fn decode_part(bytes: &[u8], settings: &Settings) -> Result<Part, String> {
    let unreadable = |error| format!("a worker's summary cannot be read: {error}");
    let ((version, theirs), rest) =
        postcard::take_from_bytes::<(&str, u64)>(bytes).map_err(unreadable)?;
    if version != VERSION {
        return Err(format!("a worker runs fastscan {version}, but this process runs {VERSION}"));
    } else if theirs != digest(settings) {
        return Err("a worker scanned with other settings than this process".into());
    }
    postcard::from_bytes(rest).map_err(unreadable)
}
