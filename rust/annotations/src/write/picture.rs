//! One record as a labelling tool would show it: upright, in pixels, and with named classes.

use std::fmt::Write;
use std::sync::Mutex;

use super::classes::{Classes, Label};
use super::extras::{Extra, Extras};
use super::pixels::upright_point;
use super::problems::{Note, Problem, Report};
use super::rle::MaskEncoder;
use super::{Plan, Target, locked, voc};
use crate::impossible_box::ImpossibleBox;
use crate::orientation::Orientation;
use fastscan_core::image::{Format, Header, Integrity, integrity};
use fastscan_core::layout::{Corners, Role};
use fastscan_core::summary::{Place, Record, Text};
use tfrecord::example::List;

pub struct ExportedPicture {
    pub place: Place,
    pub stem: String,
    format: Format,
    pub size: (u32, u32),
    /// The source id, if it is a number.
    pub id: Option<u64>,
    pub objects: Vec<ExportedObject>,
}

pub struct ExportedObject {
    pub class: usize,
    /// xmin, ymin, xmax and ymax.
    pub corners: [f64; 4],
    pub extra: Extra,
}

impl ExportedPicture {
    pub fn file_name(&self) -> String {
        let ending = if self.format == Format::Jpeg { "jpg" } else { self.format.name() };
        format!("{}.{ending}", self.stem)
    }

    /// Returns the picture and the bytes of its image. An error means that the whole record is
    /// skipped.
    pub fn of<'a>(
        record: &Record<'a>,
        stem: String,
        plan: &Plan,
        classes: &Mutex<Classes>,
        masks: &mut MaskEncoder,
        report: &mut Report,
    ) -> Result<(Self, &'a [u8]), Problem> {
        let StoredImage { bytes, header, size: stored } = require_exportable(record)?;
        let (place, orientation) = (
            record.place,
            Orientation::from_exif(fastscan_core::image::orientation(bytes, header).unwrap_or(1)),
        );
        if matches!(integrity(bytes, header), Integrity::Truncated | Integrity::Broken) {
            report.problem(place, None, Problem::BrokenImage);
        }
        let (size, wrongly_in_pixels) = (orientation.size(stored), record.pixel_size().is_some());
        report.log.count_note(Note::Turned, (orientation != Orientation::UPRIGHT).into());
        report.log.count_note(Note::InPixels, wrongly_in_pixels.into());

        let extras = Extras::of(record, plan.target, orientation, size, report);
        let mut objects = Vec::with_capacity(record.count);
        let mut labels = Vec::with_capacity(record.count);
        for (index, (&given, (id, text))) in record.boxes.iter().zip(record.classes()).enumerate() {
            let in_pixels = record.in_pixels() || wrongly_in_pixels;
            let relative = if in_pixels { given.normalised(stored) } else { given };
            let corners = match upright_corners(relative, orientation, size) {
                Ok(corners) => corners,
                Err(why) => {
                    let corners = given.0.map(|corner| format!("{corner:?}")).join(", ");
                    report.problem(place, Some(index), Problem::ImpossibleBox { corners, why });
                    continue;
                }
            };
            report.log.count_note(Note::Clipped, (!relative.is_valid()).into());
            let label = label_of(id, text, plan, place.file, report);
            let (extra, keypoint_names) = extras.take(index, corners, masks, report);
            labels.push((label, keypoint_names));
            objects.push(ExportedObject { class: 0, corners, extra });
        }
        // The threads share this lock, so it is taken once for all boxes.
        let mut classes = locked(classes);
        for (object, (label, keypoint_names)) in objects.iter_mut().zip(labels) {
            object.class = classes.add(label, keypoint_names);
        }
        let id = numeric_source_id(record);
        Ok((Self { place, stem, format: header.format, size, id, objects }, bytes))
    }
}

pub struct StoredImage<'a> {
    bytes: &'a [u8],
    header: Header,
    size: (u32, u32),
}

pub fn require_exportable<'a>(record: &Record<'a>) -> Result<StoredImage<'a>, Problem> {
    let (bytes, header) =
        record.image.filter(|image| !image.0.is_empty()).ok_or(Problem::NoImage)?;
    let size = record.size.filter(|_| header.format.is_image()).ok_or(Problem::NotAnImage)?;
    require_whole_objects(record)?;
    Ok(StoredImage { bytes, header, size })
}

/// Rejects a record with incomplete object lists. Otherwise a box could get the class of another
/// box, or an image could look like background.
fn require_whole_objects(record: &Record) -> Result<(), Problem> {
    let (ids, texts) = record.ids_and_texts();
    let is_unreadable = |role| !matches!(record.view.list(role), List::None | List::Floats(_));
    let fits = |length| length == 0 || length == record.count;
    if record.has_several_images() {
        Err(Problem::SeveralImages)
    } else if record.count > 0 && Role::CORNERS.into_iter().chain([Role::Bbox]).any(is_unreadable) {
        Err(Problem::UnreadableBoxes)
    } else if record.boxes.len() != record.count || !fits(ids.len()) || !fits(texts.len()) {
        Err(Problem::UnevenLists)
    } else {
        Ok(())
    }
}

fn upright_corners(
    given: Corners,
    orientation: Orientation,
    size: (u32, u32),
) -> Result<[f64; 4], &'static str> {
    match ImpossibleBox::test(given.0.map(f64::from), (1.0, 1.0)) {
        Some(ImpossibleBox::NotFinite) => return Err("not-finite"),
        Some(ImpossibleBox::Inverted) => return Err("inverted"),
        Some(ImpossibleBox::Outside) => return Err("outside"),
        None => {}
    }
    let [xmin, ymin, xmax, ymax] = given.clipped().0;
    let ([a, b], [c, d]) = (
        upright_point([xmin, ymin], orientation, size),
        upright_point([xmax, ymax], orientation, size),
    );
    if a == c || b == d { Err("empty") } else { Ok([a.min(c), b.min(d), a.max(c), b.max(d)]) }
}

fn label_of(
    id: Option<i64>,
    text: Option<&[u8]>,
    plan: &Plan,
    file: u32,
    report: &mut Report,
) -> Label {
    let names = &plan.names[plan.names_of_file[file as usize]];
    let named = id.and_then(|id| names.get(&id)).map(|name| name.as_bytes());
    let name =
        [text, named].into_iter().flatten().find_map(|text| class_name(text, 1, plan, report));
    match (name, id) {
        (Some(name), _) => Label::Named(name, id),
        (None, Some(id)) => Label::OnlyId(id),
        (None, None) => {
            report.log.count_note(Note::NoClass, 1);
            Label::Named("object".into(), None)
        }
    }
}

/// Returns the class text in a form that the target format can store. `boxes` is the number of
/// boxes with this text. An empty text does not count as a name.
pub fn class_name(text: &[u8], boxes: usize, plan: &Plan, report: &mut Report) -> Option<String> {
    let name =
        valid(Text::cut(text), |character| plan.target != Target::Voc || voc::can_hold(character));
    report.log.count_note(Note::EscapedText, if name.as_bytes() == text { 0 } else { boxes });
    (!name.is_empty()).then_some(name)
}

/// Bytes that are not UTF-8, and characters that are not `allowed`, become escapes such as `\xe9`.
pub fn valid(text: &[u8], allowed: impl Fn(char) -> bool) -> String {
    let mut name = String::with_capacity(text.len());
    for chunk in text.utf8_chunks() {
        for character in chunk.valid().chars() {
            if allowed(character) {
                name.push(character);
            } else {
                let _ = write!(name, "\\x{:02x}", u32::from(character));
            }
        }
        let _ = write!(name, "{}", chunk.invalid().escape_ascii());
    }
    name
}

/// JavaScript, in which many labelling tools read COCO, holds whole numbers up to 2^53.
fn numeric_source_id(record: &Record) -> Option<u64> {
    let id = match record.view.first_bytes(Role::SourceId) {
        Some(text) => str::from_utf8(text).ok()?.parse().ok(),
        None => record.view.list(Role::SourceId).ints().next()?.try_into().ok(),
    };
    id.filter(|&id| id < 1 << 53)
}
