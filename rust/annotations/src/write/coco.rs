//! One JSON file for a split.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use serde::Serialize;
use serde_json::{Value, json};

use super::classes::Class;
use super::picture::{ExportedObject, ExportedPicture};
use super::pixels::rounded;

#[derive(Serialize)]
struct Image {
    id: u64,
    file_name: String,
    width: u32,
    height: u32,
}

#[derive(Serialize)]
struct Annotation<'a> {
    id: u64,
    image_id: u64,
    category_id: i64,
    bbox: [f64; 4],
    area: f64,
    iscrowd: u8,
    segmentation: Segmentation<'a>,
    #[serde(flatten)]
    keypoints: Option<Value>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Segmentation<'a> {
    None([(); 0]),
    Mask { size: [u32; 2], counts: &'a str },
}

pub fn write(path: &Path, pictures: &[ExportedPicture], classes: &[Class]) -> io::Result<()> {
    // Source ids are kept if they can be, since a model's detections refer to them.
    let own_ids = pictures.iter().filter_map(|picture| picture.id).collect::<HashSet<_>>().len();
    let numbered = (1..).zip(pictures).map(|(number, picture)| match picture.id {
        Some(id) if own_ids == pictures.len() => (id, picture),
        _ => (number, picture),
    });
    let images = numbered.clone().map(|(id, picture)| {
        let (width, height) = picture.size;
        Image { id, file_name: picture.file_name(), width, height }
    });
    let objects = numbered
        .flat_map(|(id, picture)| picture.objects.iter().map(move |own| (id, picture.size, own)));
    let annotations = (1..).zip(objects).map(|(id, (image, size, object))| {
        annotation(id, image, size, object, &classes[object.class])
    });

    let mut file = BufWriter::with_capacity(256 << 10, File::create_new(path)?);
    file.write_all(br#"{"info":{},"licenses":[]"#)?;
    write_list(&mut file, "categories", classes.iter().map(category))?;
    write_list(&mut file, "images", images)?;
    write_list(&mut file, "annotations", annotations)?;
    file.write_all(b"}\n")?;
    file.flush()
}

/// An entry on each line, so that only one is held as JSON.
fn write_list(
    file: &mut impl Write,
    key: &str,
    all: impl Iterator<Item: Serialize>,
) -> io::Result<()> {
    write!(file, ",\n\"{key}\":[")?;
    for (at, entry) in all.enumerate() {
        file.write_all(if at == 0 { b"\n" } else { b",\n" })?;
        // Many readers, pycocotools among them, open the file in the system's own encoding.
        let text = serde_json::to_string(&entry)?;
        if text.is_ascii() {
            file.write_all(text.as_bytes())?;
            continue;
        }
        for unit in text.encode_utf16() {
            match u8::try_from(unit) {
                Ok(byte) if byte.is_ascii() => file.write_all(&[byte])?,
                _ => write!(file, "\\u{unit:04x}")?,
            }
        }
    }
    file.write_all(b"\n]")
}

fn category(class: &Class) -> Value {
    let mut entry = json!({"id": class.id, "name": class.name, "supercategory": ""});
    if !class.keypoints.is_empty() {
        entry["keypoints"] = json!(class.keypoints);
        entry["skeleton"] = json!([]);
    }
    entry
}

fn annotation<'a>(
    id: u64,
    image_id: u64,
    size: (u32, u32),
    object: &'a ExportedObject,
    class: &Class,
) -> Annotation<'a> {
    let ExportedObject { corners: [xmin, ymin, xmax, ymax], extra, .. } = object;
    let (width, height) = (rounded(xmax - xmin), rounded(ymax - ymin));
    let area = extra.area.map(f64::from).or(extra.mask.as_ref().map(|mask| mask.area as f64));
    let keypoints = (!class.keypoints.is_empty()).then(|| {
        let triples = (0..class.keypoints.len()).flat_map(|at| {
            let ([x, y], visibility) =
                extra.keypoints.get(at).copied().flatten().unwrap_or_default();
            [json!(x), json!(y), json!(visibility)]
        });
        let labelled = extra.keypoints.iter().flatten().count();
        json!({"keypoints": triples.collect::<Value>(), "num_keypoints": labelled})
    });
    Annotation {
        id,
        image_id,
        category_id: class.id,
        bbox: [*xmin, *ymin, width, height],
        area: rounded(area.unwrap_or(width * height)),
        iscrowd: extra.crowd.into(),
        segmentation: match &extra.mask {
            Some(mask) => Segmentation::Mask { size: [size.1, size.0], counts: &mask.counts },
            None => Segmentation::None([]),
        },
        keypoints,
    }
}
