//! Numbers as tools and spreadsheets write them.

use super::problems::quoted;

/// Parses a number that a program wrote. It may have a decimal comma, but no thousands separators.
pub fn plain(text: &str) -> Result<f64, String> {
    let text = text.trim();
    let number = text.parse().or_else(|_| text.replace(',', ".").parse());
    number.map_err(|_| format!("{} is not a number", quoted(text)))
}

/// Whether a flag such as `difficult` is set. Open Images writes -1 for one that is unknown.
pub fn is_set(text: &str) -> bool {
    let text = text.trim();
    ["true", "yes"].iter().any(|word| text.eq_ignore_ascii_case(word))
        || plain(text).is_ok_and(|number| number > 0.0)
}

/// The decimal mark of a table. The other mark may be a thousands separator.
#[derive(Clone, Copy)]
pub struct DecimalMark(char);

impl DecimalMark {
    /// Takes each coordinate with its line, and with the longer side of its image if that is stated.
    /// `Err` holds a value such as 1,234 if nothing in the table tells what it means.
    pub fn of(
        cells: impl Iterator<Item = (usize, String, Option<f64>)>,
        separator: u8,
    ) -> Result<Self, (usize, String)> {
        let (mut doubtful, mut unmarked, mut ungrouped) = (None, false, false);
        for (line, cell, side) in cells {
            match Self::EITHER.map(|mark| mark.parse(&cell).ok()) {
                [None, None] => {}
                [Some(_), None] => return Ok(Self('.')),
                [None, Some(_)] => return Ok(Self(',')),
                [Some(_), Some(_)] if !cell.contains(['.', ',']) => {
                    unmarked = true;
                    ungrouped |= cell.len() > 3 && cell.bytes().all(|byte| byte.is_ascii_digit());
                }
                [Some(first), Some(second)] => {
                    // As thousands, it would lie far outside its image.
                    ungrouped |= side.is_some_and(|side| first.max(second) > 1.5 * side);
                    doubtful = doubtful.or(Some((line, cell)));
                }
            }
        }
        let Some((line, cell)) = doubtful else { return Ok(Self('.')) };
        let mark = if cell.contains(',') { ',' } else { '.' };
        // If points separate thousands, commas are decimal marks and cannot separate cells. Small
        // numbers have no thousands separator, so a mark that is in every value is a decimal mark.
        if ungrouped || !unmarked || (mark, separator) == ('.', b',') {
            Ok(Self(mark))
        } else {
            Err((line, cell))
        }
    }

    /// An image's side is a whole number, so a mark before three digits groups thousands.
    pub fn parse_side(cell: &str) -> Option<f64> {
        let sides = Self::EITHER.into_iter().flat_map(|mark| mark.parse(cell));
        sides.reduce(
            |a, b| if a.min(b).fract() == 0.0 && a.min(b) >= 16.0 { a.min(b) } else { a.max(b) },
        )
    }

    pub const EITHER: [Self; 2] = [Self('.'), Self(',')];

    pub fn parse(self, cell: &str) -> Result<f64, String> {
        if let (Ok(number), '.') = (cell.parse(), self.0) {
            return Ok(number);
        }
        let groups_digits = |character: char| {
            character != self.0 && (character.is_whitespace() || ".,'’".contains(character))
        };
        let (whole, decimals) = cell.split_once(self.0).unwrap_or((cell, ""));
        let groups: Vec<_> = whole.split(groups_digits).collect();
        let first = groups[0].trim_start_matches(['-', '+', '−']);
        let grouped = (1..=3).contains(&first.len())
            && !first.starts_with('0')
            && groups[1..].iter().all(|group| group.len() == 3);
        let mark = if decimals.is_empty() { "" } else { "." };
        let number = format!("{}{mark}{decimals}", groups.concat().replace('−', "-")).parse().ok();
        number
            .filter(|_| groups.len() == 1 || grouped)
            .ok_or_else(|| format!("{} is not a number", quoted(cell)))
    }
}
