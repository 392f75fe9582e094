//! One table for a split, with the columns of `xml_to_csv.py`.

use std::fs::File;
use std::io;
use std::path::Path;

use super::classes::Class;
use super::picture::ExportedPicture;

const HEADER: [&str; 8] = ["filename", "width", "height", "class", "xmin", "ymin", "xmax", "ymax"];
const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

pub fn write(path: &Path, pictures: &[ExportedPicture], classes: &[Class]) -> io::Result<()> {
    let names: Vec<_> = classes.iter().map(|class| as_text(&class.name)).collect();
    let mut table = ::csv::Writer::from_writer(File::create_new(path)?);
    table.write_record(HEADER)?;
    for picture in pictures {
        // A file name never starts like a formula, and its ending keeps it from being a number.
        let image = [picture.file_name(), picture.size.0.to_string(), picture.size.1.to_string()];
        if picture.objects.is_empty() {
            table.write_record(image.iter().map(String::as_str).chain([""; 5]))?;
        }
        for object in &picture.objects {
            let corners = object.corners.map(|corner| corner.to_string());
            table.write_record(image.iter().chain([&names[object.class]]).chain(&corners))?;
        }
    }
    table.flush()
}

/// Puts an apostrophe before text that a spreadsheet could read as a formula, number, date or
/// boolean.
fn as_text(name: &str) -> String {
    let lower = name.to_lowercase();
    let is_part_of_number = |word: &str| {
        matches!(word, "" | "e" | "am" | "pm" | "t")
            || word.len() >= 3 && MONTHS.iter().any(|month| month.starts_with(word))
    };
    let is_number = lower.contains(char::is_numeric)
        && lower.split(|character: char| !character.is_alphabetic()).all(is_part_of_number);
    let is_formula = name.starts_with(|character: char| {
        character.is_whitespace() || "=+-@＝＋－＠#'".contains(character)
    });
    if is_formula || is_number || matches!(lower.trim_end(), "true" | "false") {
        format!("'{name}")
    } else {
        name.into()
    }
}
