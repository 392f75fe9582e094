//! Detects a file's format from its first bytes, including formats that cannot be converted.

use std::path::Path;

use encoding_rs::Encoding;

use super::Format;
use super::text::{is_lfs_pointer, read_start, read_text};

const START_BYTES: u64 = 256 << 10;

/// `None` if no format has this name. A file that cannot be read has no format.
pub fn has_format(path: &Path, name: &str, encoding: &'static Encoding) -> Option<bool> {
    let start = read_start(path, START_BYTES, encoding).unwrap_or_default();
    Some(match name {
        "cvat" => is_cvat(&start),
        "labelme" => is_labelme(&start),
        "label-studio" => is_label_studio(&start),
        "kitti" => is_kitti(&start),
        "git-lfs" => is_lfs_pointer(start.as_bytes()),
        _ => {
            let format: Format = name.parse().ok()?;
            // JSON keys have no order, so the identifying keys may come after a long list of
            // others.
            let may_follow = format == Format::Coco && is_object(&start) && !is_labelme(&start);
            format.matches(&start)
                || may_follow && read_text(path, encoding).is_ok_and(|text| format.matches(&text))
        }
    })
}

pub fn is_foreign(text: &str) -> bool {
    is_cvat(text) || is_labelme(text) || is_label_studio(text) || is_kitti(text)
}

pub fn is_object(text: &str) -> bool {
    text.trim_start().starts_with('{')
}

pub fn has_key(text: &str, key: &str) -> bool {
    let key = format!("\"{key}\"");
    text.match_indices(&key).any(|(at, _)| text[at + key.len()..].trim_start().starts_with(':'))
}

fn is_cvat(text: &str) -> bool {
    text.trim_start().starts_with('<')
        && text.contains("<annotations")
        && !text.contains("<bndbox")
        && ["<meta>", "<image ", "<track "].iter().any(|tag| text.contains(tag))
}

fn is_labelme(text: &str) -> bool {
    is_object(text)
        && has_key(text, "shapes")
        && ["imagePath", "imageData", "shape_type"].iter().any(|key| has_key(text, key))
}

/// The full export names the tool of each result. The minimal one has only the results' values.
fn is_label_studio(text: &str) -> bool {
    let has = |key| has_key(text, key);
    let is_list = text.trim_start().starts_with('[');
    (is_list || is_object(text) && !has("image_id") && !has("file_name"))
        && (has("from_name")
            || has("rectanglelabels")
            || has("polygonlabels")
            || is_list
                && (has("annotation_id") && has("annotator") || has("data") && has("annotations")))
}

/// A class and 14 numbers, which a score may follow.
fn is_kitti(text: &str) -> bool {
    let row = text.trim_start().lines().next().unwrap_or_default();
    let cells: Vec<_> = row.split_whitespace().take(17).collect();
    matches!(cells.len(), 15 | 16)
        && cells[0].parse::<f64>().is_err()
        && cells[1..].iter().all(|cell| cell.parse::<f64>().is_ok())
}
