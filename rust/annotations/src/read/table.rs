//! CSV: one row for each object, as scripts write it and as spreadsheets save it.

use csv::{ReaderBuilder, StringRecord, Trim};
use indexmap::IndexMap;

use super::boxes::BoxReading;
use super::columns::Columns;
use super::model::{FileError, Origin, ParsedAnnotations, SourceObject, SourcePicture};
use super::numbers::{self, DecimalMark};
use super::problems::{Note, ProblemKind, quoted};
use super::text::Lines;
use super::{Request, table_boxes};
use fastscan_core::layout::{Form, Unit};

pub(super) const SEPARATORS: [u8; 4] = *b",;\t|";
/// The number of rows that are searched for a header, because a title may come before it.
pub(super) const TOP_ROWS: usize = 20;
const NO_COLUMNS: &str = "expected a header with the columns filename, class, xmin, ymin, xmax and \
    ymax, or rows of the form image,x1,y1,x2,y2,class";
const BARE_X_AND_Y: &str = "the columns x and y could be either the corner or the centre of a box. \
    Add --boxes-as xywh for the corner, or --boxes-as cxcywh for the centre";

struct Table<'a> {
    text: &'a str,
    separator: u8,
    columns: Columns,
    /// How many rows lie above the data.
    above: usize,
}

/// The rows that are not empty, with their lines.
pub(super) fn rows(text: &str, separator: u8) -> impl Iterator<Item = (usize, StringRecord)> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true).trim(Trim::All);
    // The text is UTF-8 and in memory, and rows may differ in length, so no read fails.
    let rows = builder.from_reader(text.as_bytes()).into_records().flatten();
    let mut lines = Lines::new(text);
    rows.filter(|row| row.iter().any(|cell| !cell.is_empty())).map(move |row| {
        // A row's position is that of the blank lines before it.
        let start = row.position().map_or(0, |position| position.byte() as usize);
        (lines.at(text.len() - text[start..].trim_start_matches('\n').len()), row)
    })
}

impl<'a> Table<'a> {
    fn of(text: &'a str) -> Option<Self> {
        let by = |read: fn(&StringRecord) -> Option<Columns>, has_header: bool| {
            SEPARATORS.into_iter().find_map(|separator| {
                let mut top = rows(text, separator).take(TOP_ROWS).enumerate();
                let (index, columns) =
                    top.find_map(|(index, (_, row))| Some((index, read(&row)?)))?;
                Some(Self {
                    text,
                    separator,
                    columns,
                    above: if has_header { index + 1 } else { text.starts_with("sep=").into() },
                })
            })
        };
        // A first row of other titles may mean other columns, such as a width for a corner.
        let is_titled = |table: &Self| {
            let has_digit =
                |cell: &str| cell.starts_with(|first: char| first.is_ascii_digit() || first == '-');
            let first = rows(text, table.separator).next();
            first.is_some_and(|(_, row)| {
                row.iter().filter(|cell| !cell.is_empty() && !has_digit(cell)).count() > 4
            })
        };
        by(Columns::named_by, true)
            .or_else(|| by(Columns::shown_by, false).filter(|table| !is_titled(table)))
    }

    /// Files that were joined repeat their header.
    fn data(&self) -> impl Iterator<Item = (usize, StringRecord)> {
        let is_header = |row: &StringRecord| {
            let first = row.get(self.columns.numbers[0]).unwrap_or_default();
            first.starts_with(char::is_alphabetic) && Columns::named_by(row).is_some()
        };
        rows(self.text, self.separator).skip(self.above).filter(move |(_, row)| !is_header(row))
    }

    fn decimal_mark(&self) -> Result<DecimalMark, FileError> {
        // No cell can hold a comma, so a pass over all rows would find nothing.
        if self.separator == b',' && !self.text.contains('"') {
            return Ok(DecimalMark::EITHER[0]);
        }
        let cells = self.data().flat_map(|(line, row)| {
            let side = self.size(&row).into_iter().flatten().reduce(f64::max);
            self.columns.numbers.map(|at| (line, row.get(at).unwrap_or_default().to_owned(), side))
        });
        DecimalMark::of(cells, self.separator).map_err(|(line, cell)| {
            (
                line,
                format!(
                    "the separator in {cell} could be either a decimal mark or a thousands \
                         separator. Save the numbers without thousands separators"
                ),
            )
        })
    }

    fn size(&self, row: &StringRecord) -> [Option<f64>; 2] {
        self.columns.size.map(|at| DecimalMark::parse_side(row.get(at?)?))
    }

    /// Its corners are the four numbers as they are stored. `None` for a row that only names a
    /// background image.
    fn object(
        &self,
        row: &StringRecord,
        mark: DecimalMark,
    ) -> Result<Option<SourceObject>, String> {
        let (cell, columns) = (|at: usize| row.get(at).unwrap_or_default(), self.columns);
        if row.iter().skip(columns.count).any(|cell| !cell.is_empty()) {
            return Err(format!(
                "the row has {} cells, but {} were expected",
                row.len(),
                columns.count
            ));
        }
        let class = as_text(cell(columns.class));
        if class.is_empty()
            && columns.numbers.iter().all(|&at| cell(at).is_empty())
            && row.len() > 1
        {
            return Ok(None);
        }
        let mut numbers = [0.0; 4];
        for (number, at) in numbers.iter_mut().zip(columns.numbers) {
            *number = match cell(at) {
                "" => return Err(format!("column {} is empty", at + 1)),
                text => mark.parse(text)?,
            };
        }
        if class.is_empty() {
            return Err("the row has no class".into());
        }
        for [x, y] in columns.other_corners.into_iter().flatten() {
            if !cell(x).is_empty() || !cell(y).is_empty() {
                let ([a, b, c, d], x, y) = (numbers, mark.parse(cell(x))?, mark.parse(cell(y))?);
                numbers = [a.min(c).min(x), b.min(d).min(y), a.max(c).max(x), b.max(d).max(y)];
            }
        }
        let [crowd, difficult, truncated] =
            columns.flags.map(|at| at.is_some_and(|at| numbers::is_set(cell(at))));
        Ok(Some(SourceObject {
            class: class.into(),
            corners: numbers,
            crowd,
            difficult,
            truncated,
            ..SourceObject::default()
        }))
    }
}

/// A leading apostrophe tells a spreadsheet that the cell is text. Quotes stay on a padded cell.
pub(super) fn as_text(cell: &str) -> &str {
    let quoted = cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    cell.strip_prefix('\'').or(quoted).unwrap_or(cell)
}

pub fn matches(text: &str) -> bool {
    Table::of(text).is_some()
}

pub fn read(
    text: &str,
    file: usize,
    request: &Request,
    parsed: &mut ParsedAnnotations,
) -> Result<(), FileError> {
    let path = request.path_of(file);
    let table = Table::of(text).ok_or((0, NO_COLUMNS.into()))?;
    let (mark, columns) = (table.decimal_mark()?, table.columns);
    let given = request.sources[file].boxes_as;
    if columns.has_header && columns.form.is_none() && given.is_none() {
        return Err((0, BARE_X_AND_Y.into()));
    }
    if table.above > 1 {
        parsed.log.note(Note::TitleRows, || path.display().to_string());
    }
    let mut pictures = IndexMap::<(String, Option<&str>), SourcePicture>::new();
    let unended_line = (!text.ends_with('\n')).then(|| text.lines().count());
    let mut fewest_cells = columns.count;
    for (line, row) in table.data() {
        // A truncated row could look like a background image, or lack only its split.
        if Some(line) == unended_line && columns.has_header && row.len() < fewest_cells {
            let message = "the file ends in the middle of this row".into();
            parsed.log.problem(Origin { file, line }, ProblemKind::UnreadableRow, message);
            continue;
        }
        fewest_cells = fewest_cells.min(row.len());
        let (origin, name) =
            (Origin { file, line }, as_text(row.get(columns.name).unwrap_or_default()));
        let object = table.object(&row, mark);
        if name.is_empty()
            || row.iter().filter(|cell| !cell.is_empty()).count() == 1 && object.is_err()
        {
            parsed.log.problem(
                origin,
                ProblemKind::UnreadableRow,
                "the row does not contain an image name and a box".into(),
            );
            continue;
        }
        let stated = columns
            .split
            .and_then(|at| row.get(at))
            .filter(|cell| !cell.is_empty() && !cell.eq_ignore_ascii_case("unassigned"));
        let split = stated
            .and_then(|cell| request.split_words.get(&cell.to_lowercase()))
            .map(String::as_str);
        if let (Some(cell), None) = (stated, split) {
            parsed.log.note(Note::UnknownSplit, || quoted(cell));
        }
        let new = || SourcePicture {
            origin,
            names: vec![name.into()],
            split: split.map(String::from),
            ..SourcePicture::default()
        };
        let picture = pictures.entry((name.into(), split)).or_insert_with(new);
        if picture.size.is_none() {
            let [width, height] = table.size(&row);
            picture.set_size(width, height);
        }
        let confidence = columns.confidence.and_then(|at| numbers::plain(row.get(at)?).ok());
        match object {
            Ok(None) => {}
            Ok(Some(_)) if confidence == Some(0.0) => parsed.log.note(Note::Absent, || name.into()),
            Ok(Some(object)) => {
                if confidence.is_some_and(|confidence| confidence != 1.0) {
                    parsed.log.note(Note::Scores, || path.display().to_string());
                }
                picture.objects.push(SourceObject { origin, ..object });
            }
            Err(cause) => {
                picture.incomplete = true;
                parsed.log.problem(origin, ProblemKind::UnreadableRow, cause);
            }
        }
    }
    let mut pictures: Vec<_> = pictures.into_values().collect();
    let stated_unit = given.and_then(|given| given.unit).or(columns.unit);
    let unit = stated_unit.map_or_else(|| table_boxes::unit(&pictures), Ok)?;
    if stated_unit.is_none() && unit == Unit::Fractions {
        parsed.log.note(Note::Fractions, || path.display().to_string());
    }
    if columns.form.is_none() && given.is_none() {
        table_boxes::require_corners(&pictures, unit, request)?;
    }
    let reading = BoxReading::new(columns.form.unwrap_or(Form::Xyxy), unit, given)?;
    for picture in &mut pictures {
        picture.relative = reading.is_relative();
        for object in &mut picture.objects {
            object.corners = reading.corners(object.corners);
        }
    }
    parsed.pictures.extend(pictures);
    Ok(())
}
