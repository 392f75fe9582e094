//! Reads COCO JSON. Each entry is parsed separately, so a bad entry does not affect the others.

use foldhash::{HashMap, HashSet};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::boxes::BoxReading;
use super::json::{cause, parse_object, quote_non_finite};
use super::model::{
    FileError, Origin, ParsedAnnotations, SourceCategory, SourceObject, SourcePicture,
};
use super::outline::Outline;
use super::problems::{Note, ProblemKind, quoted};
use super::recognise::{has_key, is_object};
use super::text::Lines;
use super::{Request, numbers};
use fastscan_core::layout::{Form, Unit};
use fastscan_core::parallel;

const BATCH: usize = 4096;

#[derive(Deserialize)]
#[serde(expecting = "an object with images, annotations and categories")]
struct Document<'a> {
    #[serde(borrow)]
    images: Vec<&'a RawValue>,
    annotations: Option<Vec<&'a RawValue>>,
    categories: Option<Vec<&'a RawValue>>,
}

#[derive(Deserialize)]
struct Category<'a> {
    #[serde(borrow)]
    id: Scalar<'a>,
    name: Scalar<'a>,
    supercategory: Option<Scalar<'a>>,
    keypoints: Option<Vec<Scalar<'a>>>,
}

#[derive(Deserialize)]
struct Image<'a> {
    #[serde(borrow)]
    id: Scalar<'a>,
    file_name: Option<String>,
    filename: Option<Scalar<'a>>,
    coco_url: Option<Scalar<'a>>,
    width: Option<Scalar<'a>>,
    height: Option<Scalar<'a>>,
}

#[derive(Deserialize)]
struct Annotation<'a> {
    #[serde(borrow)]
    id: Option<Scalar<'a>>,
    image_id: Option<Scalar<'a>>,
    category_id: Scalar<'a>,
    bbox: Vec<Scalar<'a>>,
    area: Option<Scalar<'a>>,
    iscrowd: Option<Scalar<'a>>,
    ignore: Option<Scalar<'a>>,
    keypoints: Option<Vec<f64>>,
    segmentation: Option<&'a RawValue>,
    attributes: Option<&'a RawValue>,
}

/// The attributes that CVAT writes.
#[derive(Deserialize)]
struct Attributes {
    rotation: f64,
}

/// What is still known of an annotation that cannot be read.
#[derive(Default, Deserialize)]
struct Ids<'a> {
    #[serde(borrow)]
    id: Option<Scalar<'a>>,
    image_id: Option<Scalar<'a>>,
}

/// Tools write ids and numbers as text, and text as numbers.
#[derive(Clone, Copy, Deserialize)]
struct Scalar<'a>(#[serde(borrow)] &'a RawValue);

impl<'a> Scalar<'a> {
    fn key(self) -> &'a str {
        let raw = self.0.get();
        raw.strip_suffix(".0").unwrap_or(raw).trim_matches('"')
    }

    fn text(self) -> String {
        let text = serde_json::from_str::<Option<String>>(self.0.get());
        text.unwrap_or_else(|_| Some(self.0.get().into())).unwrap_or_default().trim().into()
    }

    fn number(self) -> Result<f64, String> {
        numbers::plain(self.key())
    }
}

/// Returns whether the text looks like COCO JSON. A truncated file matches too, so that reading it
/// reports the error.
pub fn matches(text: &str) -> bool {
    let has = |key| has_key(text, key);
    is_object(text)
        && (has("images")
            && ["file_name", "coco_url", "annotations", "categories"].into_iter().any(has)
            || has("annotations") && has("image_id") && has("category_id"))
}

pub fn read(
    text: &str,
    file: usize,
    request: &Request,
    parsed: &mut ParsedAnnotations,
) -> Result<(), FileError> {
    let quoted_text;
    let (text, document) = match parse_object::<Document>(text) {
        Err(error) if error.is_syntax() => {
            quoted_text = quote_non_finite(text);
            (&*quoted_text, parse_object(&quoted_text))
        }
        document => (text, document),
    };
    let document = document.map_err(|error| {
        (
            error.line(),
            format!(
                "the file is not valid COCO JSON: {}, in column {}",
                cause(&error),
                error.column()
            ),
        )
    })?;
    if document.annotations.is_some() && document.categories.is_none() {
        return Err((
            0,
            "the file is not valid COCO JSON: it has annotations but no categories".into(),
        ));
    }
    let reading = BoxReading::new(Form::Xywh, Unit::Pixels, request.sources[file].boxes_as)?;
    let classes = declare(text, file, &document.categories.unwrap_or_default(), parsed)?;
    let pictures = read_images(text, file, &document.images, parsed);
    for picture in &mut parsed.pictures {
        picture.relative = reading.is_relative();
        picture.unlabelled = document.annotations.is_none();
    }
    let annotations = document.annotations.unwrap_or_default();
    let batches: Vec<_> = annotations.chunks(BATCH).collect();
    let mut lines = Lines::new(text);
    for batches in batches.chunks(4 * request.threads) {
        request.control.proceed().map_err(|error| (0, error.to_string()))?;
        let results = parallel::map(batches.len(), request.threads, |batch| {
            let entries =
                batches[batch].iter().map(|raw| match parse_object::<Annotation>(raw.get()) {
                    Ok(entry) => {
                        let ids = Ids { id: entry.id, image_id: entry.image_id };
                        (ids, parse_annotation(entry, &classes, reading, request.masks))
                    }
                    Err(error) => {
                        let ids = parse_object(raw.get()).unwrap_or_default();
                        (ids, Err((ProblemKind::UnreadableRow, cause(&error))))
                    }
                });
            entries.collect::<Vec<_>>()
        });
        for (raw, (ids, result)) in
            batches.iter().copied().flatten().zip(results.into_iter().flatten())
        {
            let origin = Origin { file, line: lines.of(raw.get()) };
            let known = SourceObject {
                origin,
                id: ids.id.map(|id| id.key().into()),
                ..SourceObject::default()
            };
            let image = ids.image_id.map_or("", Scalar::key);
            let Some(picture) = pictures.get(image).map(|&at| &mut parsed.pictures[at]) else {
                let message = format!(
                    "the annotation refers to the image id {}, but no image has that id",
                    quoted(image)
                );
                parsed.log.problem_of(&known, ProblemKind::MissingImage, message);
                continue;
            };
            match result {
                Ok(ParsedObject { object, outlined, ignored }) => {
                    parsed.log.count_note(Note::Ignored, ignored.into());
                    picture.objects.push(SourceObject { origin, id: known.id, ..object });
                    if outlined && !request.masks {
                        parsed.log.note(Note::UnusedOutlines, String::new);
                    }
                }
                Err((kind, message)) => {
                    picture.incomplete = true;
                    parsed.log.problem_of(&known, kind, message);
                }
            }
        }
    }
    Ok(())
}

/// The class of each category id.
fn declare<'a>(
    text: &str,
    file: usize,
    entries: &[&'a RawValue],
    parsed: &mut ParsedAnnotations,
) -> Result<HashMap<&'a str, String>, FileError> {
    let parse = |raw: &&'a RawValue| {
        parse_object::<Category>(raw.get()).map_err(|error| {
            (
                Lines::new(text).of(raw.get()),
                format!("cannot read a category entry: {}", cause(&error)),
            )
        })
    };
    let mut categories = entries.iter().map(parse).collect::<Result<Vec<_>, _>>()?;
    categories.sort_by_key(|category| category.id.key().parse::<i64>().ok());
    let mut ids_by_name = HashMap::<String, HashSet<&str>>::default();
    for category in categories.iter().filter(|category| !is_heading(category, &categories)) {
        ids_by_name.entry(category.name.text()).or_default().insert(category.id.key());
    }
    let mut classes = HashMap::default();
    for category in &categories {
        let (id, name) = (category.id.key(), category.name.text());
        let has_namesake = !name.is_empty()
            && ids_by_name.get(&name).is_some_and(|ids| ids.iter().any(|&other| other != id));
        let source = SourceCategory { file, id: id.into(), name, has_namesake };
        let class = if has_namesake { source.name_with_id() } else { source.name.clone() };
        if classes.insert(id, class.clone()).is_some_and(|earlier| earlier != class) {
            return Err((0, format!("two categories have the same id, {}", quoted(id))));
        }
        if let Some(names) = &category.keypoints {
            parsed.keypoints.insert(class.clone(), names.iter().map(|name| name.text()).collect());
        }
        let is_class = !is_heading(category, &categories);
        parsed.declared.push((class, is_class));
        parsed.categories.extend(is_class.then_some(source));
    }
    Ok(classes)
}

/// MediaPipe reserves the id 0 for the background, and Roboflow for a group of all other categories.
fn is_heading(category: &Category, all: &[Category]) -> bool {
    if category.id.key() != "0" {
        return false;
    }
    let name = category.name.text();
    let is_under = |member: &Category, group: &str| {
        member.supercategory.is_some_and(|supercategory| supercategory.text() == group)
    };
    ["background", "bg"].contains(&name.to_lowercase().trim_matches('_'))
        || is_under(category, "none")
        || all.iter().any(|other| other.id.key() != "0" && is_under(other, &name))
}

/// Returns the index of each image id among the parsed pictures. An id that two images share has no
/// index.
fn read_images<'a>(
    text: &str,
    file: usize,
    images: &[&'a RawValue],
    parsed: &mut ParsedAnnotations,
) -> HashMap<&'a str, usize> {
    let (mut places, mut lines) = (HashMap::default(), Lines::new(text));
    let mut shared = Vec::new();
    for raw in images {
        let origin = Origin { file, line: lines.of(raw.get()) };
        let image: Image = match parse_object(raw.get()) {
            Ok(image) => image,
            Err(error) => {
                parsed.log.problem(
                    origin,
                    ProblemKind::UnreadableRow,
                    format!("cannot read an image entry: {}", cause(&error)),
                );
                continue;
            }
        };
        let (id, name) = (
            image.id.key(),
            image
                .file_name
                .or_else(|| image.filename.or(image.coco_url).map(Scalar::text))
                .unwrap_or_default(),
        );
        let place = *places.entry(id).or_insert(parsed.pictures.len());
        if let Some(earlier) = parsed.pictures.get_mut(place) {
            if earlier.names[0] != name {
                let message = format!(
                    "{} and {} have the same id, {id}",
                    quoted(&earlier.names[0]),
                    quoted(&name)
                );
                parsed.log.problem(origin, ProblemKind::AmbiguousImage, message);
                earlier.incomplete = true;
                shared.push(id);
            }
            continue;
        }
        let mut picture = SourcePicture {
            origin,
            names: vec![name],
            id: id.parse().ok(),
            ..SourcePicture::default()
        };
        let [width, height] = [image.width, image.height].map(|side| side?.number().ok());
        picture.set_size(width, height);
        parsed.pictures.push(picture);
    }
    for id in shared {
        places.remove(id);
    }
    places
}

struct ParsedObject {
    object: SourceObject,
    outlined: bool,
    ignored: bool,
}

fn parse_annotation(
    entry: Annotation,
    classes: &HashMap<&str, String>,
    reading: BoxReading,
    masks: bool,
) -> Result<ParsedObject, (ProblemKind, String)> {
    let unreadable = |message| (ProblemKind::UnreadableRow, message);
    let category = entry.category_id.key();
    let class = classes.get(category).ok_or_else(|| {
        unreadable(format!(
            "the annotation refers to the category id {}, but no category has that id",
            quoted(category)
        ))
    })?;
    if class.is_empty() {
        return Err(unreadable(format!("the category {} has no name", quoted(category))));
    }
    let bbox: Vec<_> = entry
        .bbox
        .iter()
        .map(|value| value.number())
        .collect::<Result<_, _>>()
        .map_err(unreadable)?;
    let Ok(numbers) = bbox.as_slice().try_into() else {
        return Err(unreadable(format!("expected 4 values in bbox, but found {}", bbox.len())));
    };
    let keypoints = entry.keypoints.unwrap_or_default();
    let (keypoints, []) = keypoints.as_chunks() else {
        return Err(unreadable(
            "the number of keypoint values is not a multiple of 3 (x, y, visibility)".into(),
        ));
    };
    let segmentation = entry.segmentation.map_or("null", RawValue::get);
    let outline = if masks {
        Outline::parse(segmentation).map_err(|cause| (ProblemKind::BadMask, cause))?
    } else {
        None
    };
    let attributes = entry.attributes.and_then(|raw| parse_object::<Attributes>(raw.get()).ok());
    let degrees = attributes.map_or(0.0, |attributes| attributes.rotation);
    let [crowd, ignored] = [entry.iscrowd, entry.ignore]
        .map(|flag| flag.is_some_and(|flag| numbers::is_set(flag.key())));
    let area = entry.area.and_then(|area| area.number().ok());
    let object = SourceObject {
        class: class.clone(),
        corners: reading.rotated_corners(numbers, degrees).map_err(unreadable)?,
        // A crowd is the one kind of object that both training and pycocotools' evaluation ignore.
        crowd: crowd || ignored,
        area: area.filter(|&area| area > 0.0 && area.is_finite() && !reading.is_relative()),
        keypoints: keypoints.to_vec(),
        outline: outline.map(Box::new),
        ..SourceObject::default()
    };
    reading.check_points(&object).map_err(unreadable)?;
    let outlined = segmentation.bytes().any(|byte| byte.is_ascii_digit());
    Ok(ParsedObject { object, outlined, ignored: ignored && !crowd })
}
