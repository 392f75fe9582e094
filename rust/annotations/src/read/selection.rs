//! A selection: a CSV with the columns `file`, `record` and optionally `object`.

use csv::StringRecord;
use fastscan_core::rewrite::SelectedRow;
use indexmap::IndexMap;

use super::model::FileError;
use super::problems::quoted;
use super::table::{SEPARATORS, TOP_ROWS, as_text, rows};

const NO_HEADER: &str = "there is no header with the columns file and record. A selection must be \
    a CSV file that starts with file,record or with file,record,object";

pub struct SelectionTable {
    /// Each spelling of a file, with the first line that has it.
    pub files: IndexMap<String, usize>,
    /// A row's `file` is a position in `files`.
    pub rows: Vec<SelectedRow>,
}

fn columns_named<'a>(header: &'a StringRecord, name: &'a str) -> impl Iterator<Item = usize> {
    (0..header.len()).filter(move |&column| as_text(&header[column]).eq_ignore_ascii_case(name))
}

fn is_header(row: &StringRecord) -> bool {
    ["file", "record"].iter().all(|name| columns_named(row, name).next().is_some())
}

/// pandas writes `3.0` in a column with gaps. `3.000` is refused, since it may mean 3000.
fn whole_number(cell: &str, column: &str) -> Result<u64, String> {
    let cell = as_text(cell);
    let (digits, decimals) = cell.split_once(['.', ',']).unwrap_or((cell, ""));
    let may_be_grouped = decimals.len() == 3 && digits.len() <= 3 && digits != "0";
    let is_whole = decimals.bytes().all(|digit| digit == b'0') && !may_be_grouped;
    let number = digits.parse::<i64>().ok().and_then(|number| u64::try_from(number).ok());
    number.filter(|_| is_whole).ok_or_else(|| match cell {
        "" => format!("the {column} column is empty"),
        _ => format!(
            "the {column} must be a non-negative integer in plain digits, not {}",
            quoted(cell)
        ),
    })
}

pub fn parse_selection(text: &str) -> Result<SelectionTable, FileError> {
    let header_with = |separator| {
        let (line, header) =
            rows(text, separator).take(TOP_ROWS).find(|(_, row)| is_header(row))?;
        Some((separator, line, header))
    };
    let (separator, header_line, header) =
        SEPARATORS.into_iter().find_map(header_with).ok_or((1, NO_HEADER.into()))?;
    let column = |name| match columns_named(&header, name).collect::<Vec<_>>()[..] {
        [] => Ok(None),
        [column] => Ok(Some(column)),
        _ => Err((header_line, format!("several columns are named {name}. Keep only one of them"))),
    };
    let (Some(file), Some(record), object) =
        (column("file")?, column("record")?, column("object")?)
    else {
        return Err((header_line, NO_HEADER.into()));
    };
    let last_needed = file.max(record).max(object.unwrap_or(0));
    let mut table = SelectionTable { files: IndexMap::new(), rows: Vec::new() };
    let mut add = |line, row: &StringRecord| {
        // A truncated row would look like a row that selects a whole record.
        if row.len() <= last_needed || row.iter().skip(header.len()).any(|cell| !cell.is_empty()) {
            return Err(format!(
                "the header has {} cells, but this row has {}",
                header.len(),
                row.len()
            ));
        }
        let name = as_text(&row[file]);
        if name.is_empty() {
            return Err("the file column is empty".into());
        }
        let known = table.files.get_index_of(name);
        let object = object.map(|column| &row[column]).filter(|cell| !cell.is_empty());
        table.rows.push(SelectedRow {
            file: known.unwrap_or_else(|| table.files.insert_full(name.into(), line).0) as u32,
            record: whole_number(&row[record], "record")?,
            object: object.map(|cell| whole_number(cell, "object")).transpose()?,
            line,
        });
        Ok(())
    };
    for (line, row) in rows(text, separator) {
        if line < header_line {
            // A title may come before the header, but a data row must not be skipped.
            if row.get(record).is_some_and(|cell| whole_number(cell, "record").is_ok()) {
                return Err((
                    line,
                    "this data row is above the header. Move the header to the top".into(),
                ));
            }
        } else if row != header {
            // Files that were joined repeat their header.
            add(line, &row).map_err(|cause| (line, cause))?;
        }
    }
    Ok(table)
}
