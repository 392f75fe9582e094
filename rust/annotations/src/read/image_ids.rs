//! The ids of the images that a COCO file lists.

use std::fs::File;
use std::io::{self, BufReader};
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
struct Listing {
    images: Vec<Image>,
}

#[derive(Deserialize)]
struct Image {
    id: Value,
}

/// Returns only the numeric ids, because an evaluator never treats a string as equal to a record's
/// id. The file is streamed, so its annotations use no memory.
pub fn numeric_image_ids(path: &Path) -> io::Result<Vec<f64>> {
    let listing: Listing = serde_json::from_reader(BufReader::new(File::open(path)?))?;
    Ok(listing.images.iter().filter_map(|image| image.id.as_f64()).collect())
}
