//! File names that stay in their folder, and differ on every file system.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use fastscan_core::layout::Name;
use fastscan_core::summary::Text;

/// Leaves room for a number and an ending, even where a file system decomposes letters.
const STEM_BYTES: usize = 120;
const ENDINGS: [&str; 12] =
    ["jpg", "jpeg", "jfif", "png", "gif", "bmp", "webp", "tif", "tiff", "heic", "jxl", "jp2"];

pub fn write_new(path: &Path, bytes: &[u8]) -> io::Result<()> {
    File::create_new(path)?.write_all(bytes)
}

/// The stems of one folder, each with the last number that was put after it.
#[derive(Default)]
pub struct Stems(HashMap<String, u64>);

impl Stems {
    /// Returns a stem that no other image has, and whether it differs from the record's own name.
    pub fn claim(&mut self, name: Name) -> (String, bool) {
        let name = Text::of_name(name).unwrap_or_default();
        let name = String::from_utf8_lossy(name.as_bytes());
        let own = without_ending(name.rsplit(['/', '\\']).next().unwrap_or_default());
        let base = harmless(own);
        let (key, mut stem) = (folded(&base), base.clone());
        while self.0.contains_key(&folded(&stem)) {
            let number = self.0.entry(key.clone()).or_default();
            *number += 1;
            stem = format!("{base}-{number}");
        }
        self.0.insert(folded(&stem), 1);
        let changed = stem != own && !name.is_empty();
        (stem, changed)
    }
}

fn without_ending(name: &str) -> &str {
    let is_known = |ending: &str| ENDINGS.iter().any(|known| known.eq_ignore_ascii_case(ending));
    name.rsplit_once('.').filter(|(_, ending)| is_known(ending)).map_or(name, |(stem, _)| stem)
}

fn harmless(stem: &str) -> String {
    let is_plain = |character: char| {
        character.is_alphanumeric() || is_combining_mark(character) || "-_. ()".contains(character)
    };
    let mut plain: String =
        stem.nfc().map(|character| if is_plain(character) { character } else { '_' }).collect();
    while plain.len() > STEM_BYTES {
        plain.pop();
    }
    // A dot would hide the file, and a dash would start a flag or a formula.
    match plain.trim_start_matches(['.', ' ', '-']).trim_end_matches(['.', ' ']) {
        "" => "image".into(),
        stem if is_reserved(stem) => format!("_{stem}"),
        stem => stem.into(),
    }
}

/// Returns whether a stem is reserved: a Windows device name with any extension, or the name of
/// YOLO's class list.
fn is_reserved(stem: &str) -> bool {
    let stem = folded(stem);
    let device = stem.split('.').next().unwrap_or_default().trim_end();
    let port = device.strip_suffix(|character: char| character.is_ascii_digit());
    matches!(device, "con" | "prn" | "aux" | "nul")
        || matches!(port, Some("com" | "lpt"))
        || stem == "classes"
}

/// Returns a key that is equal for names that some file system treats as the same.
fn folded(stem: &str) -> String {
    if stem.is_ascii() { stem.to_ascii_lowercase() } else { folded_as_unicode(stem) }
}

fn folded_as_unicode(stem: &str) -> String {
    let lower = stem.nfkd().flat_map(char::to_lowercase);
    lower.flat_map(char::to_uppercase).flat_map(char::to_lowercase).nfkd().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ascii_folds_as_it_does_in_unicode() {
        let ascii: String = (0..128u8).map(char::from).collect();
        assert_eq!(folded(&ascii), folded_as_unicode(&ascii));
    }
}
