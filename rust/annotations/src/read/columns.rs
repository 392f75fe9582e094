//! Which column of a table holds what.

use csv::StringRecord;

use super::numbers::DecimalMark;
use fastscan_core::layout::{Form, Unit};

#[derive(Clone, Copy, Default)]
pub struct Columns {
    pub name: usize,
    pub class: usize,
    pub numbers: [usize; 4],
    /// `None` if the table does not say.
    pub form: Option<Form>,
    pub unit: Option<Unit>,
    pub has_header: bool,
    /// AutoML may give the other two corners as well.
    pub other_corners: Option<[[usize; 2]; 2]>,
    pub confidence: Option<usize>,
    /// The columns with the width and height of the image.
    pub size: [Option<usize>; 2],
    /// The columns with the crowd, difficult and truncated flags.
    pub flags: [Option<usize>; 3],
    pub split: Option<usize>,
    /// The number of columns.
    pub count: usize,
}

impl Columns {
    /// Finds the columns by their names. Plain `x` and `y` leave `form` unknown, because tools use
    /// them for a corner as often as for a centre.
    pub fn named_by(header: &StringRecord) -> Option<Self> {
        let letters = |title: &str| {
            title.to_lowercase().replace(|character: char| !character.is_alphanumeric(), "")
        };
        let titles: Vec<_> = header.iter().map(letters).collect();
        let find = |names: &str| {
            names.split(' ').find_map(|name| titles.iter().position(|title| title == name))
        };
        let pair = |x: &str, y: &str| find(x).zip(find(y));
        let low = pair("xmin x1 left bboxx", "ymin y1 top bboxy");
        let high = pair("xmax x2 right", "ymax y2 bottom");
        let centre = pair("xcenter xcentre centerx cx", "ycenter ycentre centery cy");
        let sides = pair("bboxwidth boxwidth w width", "bboxheight boxheight h height");
        let (form, first, second) = match (low, high, centre) {
            (Some(low), Some(high), _) => (Some(Form::Xyxy), low, high),
            (Some(low), None, _) => (Some(Form::Xywh), low, sides?),
            (None, _, Some(centre)) => (Some(Form::Cxcywh), centre, sides?),
            (None, _, None) => (None, pair("x", "y")?, sides?),
        };
        let numbers = [first.0, first.1, second.0, second.1];
        let size = [find("imagewidth width"), find("imageheight height")];
        Some(Self {
            name: find("filename imagename imagepath filepath image path file imageid")?,
            class: find("class classname label labelname category name classid")?,
            numbers,
            form,
            unit: find("isgroupof")
                .and(find("imageid"))
                .map(|_| Unit::Fractions)
                .filter(|_| find("labelname").is_some()),
            has_header: true,
            other_corners: None,
            confidence: find("confidence score conf"),
            size: size.map(|at| at.filter(|column| !numbers.contains(column))),
            flags: [
                "iscrowd crowd isgroupof groupof",
                "difficult isdifficult",
                "truncated istruncated",
            ]
            .map(find),
            split: find("split subset set"),
            count: titles.len(),
        })
    }

    /// Recognises the columns of a table without a header: AutoML, keras-retinanet, SKU110K or
    /// `xml_to_csv`.
    pub fn shown_by(row: &StringRecord) -> Option<Self> {
        let is_number =
            |at: usize| DecimalMark::EITHER.iter().any(|mark| mark.parse(&row[at]).is_ok());
        let count = row.iter().collect::<Vec<_>>().iter().rposition(|cell| !cell.is_empty())? + 1;
        // AutoML's first column, the split, may be left out.
        for name in [1, 0] {
            let [first, second, third, fourth] = [2, 4, 6, 8].map(|at| [name + at, name + at + 1]);
            let has_two = count == name + 8 && second.iter().all(|&at| row[at].is_empty());
            let has_four = count == name + 10 && second.into_iter().chain(fourth).all(is_number);
            let numbers = [first[0], first[1], third[0], third[1]];
            if (has_two || has_four) && numbers.into_iter().all(is_number) {
                return Some(Self {
                    name,
                    class: name + 1,
                    numbers,
                    form: Some(Form::Xyxy),
                    unit: Some(Unit::Fractions),
                    other_corners: Some([second, fourth]),
                    split: name.checked_sub(1),
                    count: name + 10,
                    ..Self::default()
                });
            }
        }
        let (class, numbers, size) = match count {
            6 => (5, [1, 2, 3, 4], [None; 2]),
            8 if !is_number(5) => (5, [1, 2, 3, 4], [Some(6), Some(7)]),
            8 if !is_number(3) => (3, [4, 5, 6, 7], [Some(1), Some(2)]),
            _ => return None,
        };
        let columns = Self { class, numbers, size, count, ..Self::default() };
        numbers.into_iter().all(is_number).then_some(columns)
    }
}
