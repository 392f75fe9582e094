//! One row for each box, stored by column.

use std::collections::HashMap;
use std::iter::repeat_n;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::collections::Lowest;
use super::merge::{Merge, Merging};
use super::place::{Place, Text};
use super::record::Record;
use crate::layout::Role;
use tfrecord::example::{List, for_each_entry};

/// Represents an absent class, size, flag or mask.
const ABSENT: i32 = -1;

type Texts = IndexSet<Text, foldhash::fast::RandomState>;

/// The names of class ids, for the boxes that have no text.
#[derive(Default, Deserialize)]
pub struct ClassNames {
    tables: Vec<HashMap<i64, String>>,
    table_of_file: Vec<usize>,
}

impl ClassNames {
    pub fn of_file(&self, file: u32) -> Option<&HashMap<i64, String>> {
        self.tables.get(*self.table_of_file.get(file as usize)?).filter(|table| !table.is_empty())
    }
}

#[derive(Default)]
pub struct Table {
    pub file: Vec<u32>,
    pub record: Vec<i64>,
    pub offset: Vec<i64>,
    /// The number of the box within its record.
    pub object: Vec<i32>,
    /// xmin, ymin, xmax, ymax.
    pub corners: [Vec<f32>; 4],
    /// Width and height in pixels.
    pub sides: [Vec<f32>; 2],
    pub is_crowd: Vec<i8>,
    pub class_id: Vec<i64>,
    /// Indexes into `texts`.
    pub class_text: Vec<i32>,
    pub image_width: Vec<i32>,
    pub image_height: Vec<i32>,
    pub mask_area: Vec<i64>,
    pub texts: IndexSet<String, foldhash::fast::RandomState>,
    /// The records that have boxes.
    pub images: Vec<Image>,
}

/// The boxes of consecutive records. Allocating memory is the main cost here, so the values that a
/// record's boxes share are stored once.
#[derive(Default, Serialize, Deserialize)]
struct Run {
    images: Vec<Image>,
    corners: Vec<[f32; 4]>,
    class_id: Vec<i64>,
    class_text: Vec<i32>,
    /// Ends with the last record that has masks.
    mask_area: Vec<i64>,
    /// Ends with the last flag.
    is_crowd: Vec<i8>,
    texts: Texts,
}

#[derive(Serialize, Deserialize)]
pub struct Image {
    pub boxes: u32,
    /// This many of the first boxes have all four coordinates.
    pub complete_boxes: u32,
    /// This many of the first boxes have a class id.
    pub class_ids: u32,
    pub name: Option<Text>,
    offset: u64,
    width: i32,
    height: i32,
    in_pixels: bool,
}

impl Image {
    /// How many pixels one unit of x (axis 0) or y (axis 1) is. NaN if that is not known.
    fn scale(&self, axis: usize) -> f64 {
        match [self.width, self.height][axis] {
            _ if self.in_pixels => 1.0,
            ABSENT => f64::NAN,
            side => side.into(),
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Columns {
    /// Each run, with the place where it starts.
    runs: Vec<(Place, Run)>,
    first_unparsable: Lowest<Place, 1>,
}

impl Columns {
    pub fn add_unparsable(&mut self, place: Place) {
        self.first_unparsable.insert(0, place);
    }

    pub fn first_unparsable(&self) -> Option<Place> {
        self.first_unparsable.items().first().copied()
    }

    #[inline(never)]
    pub fn add(&mut self, record: &Record) {
        // A worker on a compressed file gets batches with gaps, which other workers fill.
        let next = self.runs.last().map(|(start, run)| start.record + run.images.len() as u64);
        if next != Some(record.place.record) {
            self.runs.push((record.place, Run::default()));
        }
        if let Some((_, run)) = self.runs.last_mut() {
            run.add(record);
        }
    }

    /// All rows, in file order.
    pub fn into_table(mut self, names: &ClassNames) -> Table {
        self.runs.sort_unstable_by_key(|&(place, _)| place);
        let mut table = Table::default();
        let texts = &mut table.texts;
        // Most of the time is spent on page faults, and a second thread halves that time.
        std::thread::scope(|scope| {
            scope.spawn(|| {
                table.record = self.column(|column, start, run| {
                    for (number, image) in (start.record as i64..).zip(&run.images) {
                        column.extend(repeat_n(number, image.boxes as usize));
                    }
                });
                table.offset = self.repeated(|image| image.offset as i64);
                table.is_crowd = self.column(|column, _, run| {
                    let rest = repeat_n(ABSENT as i8, run.rows() - run.is_crowd.len());
                    column.extend(run.is_crowd.iter().copied().chain(rest));
                });
                table.object = self.column(|column, _, run| {
                    run.images.iter().for_each(|image| column.extend(0..image.boxes as i32));
                });
                table.class_id = self.column(|column, _, run| column.extend(&run.class_id));
                table.mask_area = self.column(|column, _, run| {
                    let rest = repeat_n(i64::from(ABSENT), run.rows() - run.mask_area.len());
                    column.extend(run.mask_area.iter().copied().chain(rest));
                });
                table.file =
                    self.column(|column, at, run| column.extend(repeat_n(at.file, run.rows())));
            });
            table.class_text = self.column(|column, start, run| {
                run.append_text_codes(column, texts, names.of_file(start.file));
            });
            table.sides = [0, 1].map(|axis| {
                self.column(|column, _, run| {
                    for (image, rows) in run.rows_of_images() {
                        let scale = image.scale(axis);
                        column.extend(run.corners[rows].iter().map(|corners| {
                            ((f64::from(corners[axis + 2]) - f64::from(corners[axis])) * scale)
                                as f32
                        }));
                    }
                })
            });
            table.corners = [0, 1, 2, 3].map(|at| {
                self.column(|column, _, run| {
                    column.extend(run.corners.iter().map(|corners| corners[at]))
                })
            });
            table.image_width = self.repeated(|image| image.width);
            table.image_height = self.repeated(|image| image.height);
        });
        let images = self.runs.into_iter().flat_map(|(_, run)| run.images);
        table.images = images.filter(|image| image.boxes > 0).collect();
        table
    }

    fn column<T>(&self, mut append: impl FnMut(&mut Vec<T>, Place, &Run)) -> Vec<T> {
        let mut column = Vec::with_capacity(self.runs.iter().map(|(_, run)| run.rows()).sum());
        self.runs.iter().for_each(|(start, run)| append(&mut column, *start, run));
        column
    }

    fn repeated<T: Clone>(&self, value: impl Fn(&Image) -> T) -> Vec<T> {
        self.column(|column, _, run| {
            for image in &run.images {
                column.extend(repeat_n(value(image), image.boxes as usize));
            }
        })
    }
}

impl Merge for Columns {
    fn merge(&mut self, other: Self, by: Merging) {
        self.first_unparsable.merge(other.first_unparsable, by);
        for (start, run) in other.runs {
            self.runs.push((Place { record: start.record + by.first_record, ..start }, run));
        }
    }
}

impl Run {
    fn rows(&self) -> usize {
        self.corners.len()
    }

    fn rows_of_images(&self) -> impl Iterator<Item = (&Image, std::ops::Range<usize>)> {
        self.images.iter().scan(0, |end, image| {
            let start = std::mem::replace(end, *end + image.boxes as usize);
            Some((image, start..*end))
        })
    }

    /// Appends the index in `texts` of each box's own text, or else of the name of its id.
    fn append_text_codes(
        &self,
        column: &mut Vec<i32>,
        texts: &mut IndexSet<String, foldhash::fast::RandomState>,
        names: Option<&HashMap<i64, String>>,
    ) {
        let mut code_of = |text: String| texts.insert_full(text).0 as i32;
        let codes: Vec<_> =
            self.texts.iter().map(|text| code_of(escaped(text.as_bytes()))).collect();
        let start = column.len();
        let recode = |&code| usize::try_from(code).map_or(ABSENT, |code| codes[code]);
        column.extend(self.class_text.iter().map(recode));
        let Some(names) = names else { return };
        let mut code_of_id = foldhash::HashMap::default();
        for (image, rows) in self.rows_of_images() {
            for row in rows.take(image.class_ids as usize) {
                if column[start + row] == ABSENT {
                    let id = self.class_id[row];
                    let named = || names.get(&id).cloned().map_or(ABSENT, &mut code_of);
                    column[start + row] = *code_of_id.entry(id).or_insert_with(named);
                }
            }
        }
    }

    #[inline(always)]
    fn add(&mut self, record: &Record) {
        let side = |side: i64| i32::try_from(side).ok().filter(|&side| side > 0).unwrap_or(ABSENT);
        let stored = |role| record.view.list(role).ints().next().map_or(ABSENT, side);
        let (width, height) = match record.size {
            Some((width, height)) => (side(width.into()), side(height.into())),
            None => (stored(Role::Width), stored(Role::Height)),
        };
        let before = self.rows();
        self.corners.extend(record.boxes.iter().map(|corners| corners.0));
        if record.count > record.boxes.len() {
            self.corners.extend(record.view.incomplete_boxes(record.boxes.len()..record.count));
        }
        let (mut ids, mut texts) = record.ids_and_texts();
        self.class_id.extend(ids.by_ref().take(record.count));
        self.images.push(Image {
            boxes: record.count as u32,
            complete_boxes: record.boxes.len() as u32,
            class_ids: (self.class_id.len() - before) as u32,
            name: Text::of_name(record.view.name()),
            offset: record.place.offset,
            width,
            height,
            in_pixels: record.in_pixels(),
        });
        self.class_id.resize(self.rows(), ABSENT.into());
        let flags = crowd_flags(record);
        if flags.count() > 0 {
            let flags =
                flags.ints().map(|flag| flag != 0).chain(flags.floats().map(|flag| flag != 0.0));
            self.is_crowd.resize(before, ABSENT as i8);
            self.is_crowd.extend(flags.take(record.count).map(i8::from));
        }
        for _ in 0..record.count {
            self.class_text.push(texts.next().map_or(ABSENT, |text| code(&mut self.texts, text)));
        }
        if !record.masks.is_empty() {
            let area = |index| record.mask_area(index).map_or(ABSENT.into(), |area| area as i64);
            self.mask_area.resize(before, ABSENT.into());
            self.mask_area.extend((0..record.count).map(area));
        }
    }
}

/// No layout has a role for these flags, so they are found by their name among the objects' keys.
fn crowd_flags<'a>(record: &Record<'a>) -> List<'a> {
    let Some(resolved) = record.view.layout() else { return List::None };
    let mut feature: &[u8] = &[];
    // The record has been parsed once, so this cannot fail.
    _ = for_each_entry(record.view.payload, |entry| {
        let group = entry.key.strip_suffix(b"is_crowd").or(entry.key.strip_suffix(b"iscrowd"));
        let prefixes = &resolved.layout.object_prefixes;
        if group.is_some_and(|group| prefixes.iter().any(|prefix| prefix.as_bytes() == group)) {
            feature = entry.value;
        }
    });
    List::parse(feature)
}

/// A byte that is not UTF-8 becomes an escape such as `\xe9`, so that unequal texts stay unequal.
pub fn escaped(bytes: &[u8]) -> String {
    let chunks = bytes.utf8_chunks();
    chunks.map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii())).collect()
}

#[inline(always)]
fn code(texts: &mut Texts, text: &[u8]) -> i32 {
    let known = texts.get_index_of(Text::cut(text));
    known.unwrap_or_else(|| texts.insert_full(Text::new(text)).0) as i32
}
