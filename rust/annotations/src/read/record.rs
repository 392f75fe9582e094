//! Builds one record, with the keys that every trainer reads.

use foldhash::HashMap;

use super::dataset::Reencode;
use super::frames::PreparedImage;
use super::model::SourceObject;
use super::problems::{Log, Note, ProblemKind};
use super::text::reason;
use fastscan_core::image::{
    Format, Header, Integrity, STORED_FRAME_KEY, integrity, orientation, probe,
};
use tfrecord::example::{Values, encode_entry, encode_field, encode_field_start};
use tfrecord::frame::write_frame_of;

/// Every object has a place for each keypoint of any class.
#[derive(Default)]
pub struct Skeleton {
    pub names: Vec<String>,
    /// For each class that has keypoints, their places.
    pub places: HashMap<String, Vec<usize>>,
}

pub struct Builder<'a> {
    pub ids: &'a HashMap<&'a str, i64>,
    pub skeleton: &'a Skeleton,
    pub masks: bool,
    pub reencode: &'a Reencode<'a>,
}

impl Builder<'_> {
    /// Appends the framed record, and returns its objects; `None` if it is left out.
    pub fn build<'s>(
        &self,
        image: &'s PreparedImage,
        frames: &mut Vec<u8>,
        log: &mut Log,
    ) -> Option<Vec<&'s SourceObject>> {
        let (bytes, header) = self
            .load(image, log)
            .map_err(|cause| {
                let message = format!("cannot read {}: {cause}", image.path.display());
                log.problem(image.picture.origin, ProblemKind::UnreadableImage, message);
            })
            .ok()?;
        let (mut objects, mut masks, mut areas) = (Vec::new(), Vec::new(), Vec::new());
        let pixels = f64::from(image.size.0) * f64::from(image.size.1);
        for object in &image.picture.objects {
            let [xmin, ymin, xmax, ymax] = object.corners;
            let mut area = (xmax - xmin) * (ymax - ymin) * pixels;
            match object
                .outline
                .as_ref()
                .map(|outline| outline.png(image.canvas(), image.orientation))
            {
                Some(Err(cause)) => {
                    log.problem_of(object, ProblemKind::BadMask, cause);
                    continue;
                }
                Some(Ok((png, foreground))) => {
                    masks.push(png);
                    area = foreground as f64;
                }
                None => {}
            }
            areas.push(object.area.unwrap_or(area) as f32);
            objects.push(object);
        }
        if objects.is_empty() && !image.picture.objects.is_empty() {
            log.note(Note::NoBoxLeft, || image.path.display().to_string());
            return None;
        }

        let mut features = Vec::new();
        let mut add = |key: &str, values: Values| {
            encode_entry(&mut features, key.as_bytes(), &values.encode())
        };
        let text = |text: &str| Values::Bytes(vec![text.into()]);
        add("image/filename", text(&image.path.file_name().unwrap_or_default().to_string_lossy()));
        add("image/format", text(header.format.name()));
        add("image/source_id", text(&image.picture.id.unwrap_or_default().to_string()));
        add("image/width", Values::Ints(vec![image.size.0.into()]));
        add("image/height", Values::Ints(vec![image.size.1.into()]));
        if orientation(&bytes, header).is_some_and(|value| value != 1) {
            add(STORED_FRAME_KEY, Values::Ints(vec![1]));
        }
        add("image/object/area", Values::Floats(areas));
        self.add_objects(&objects, &mut add);
        if self.masks {
            add("image/object/mask", Values::Bytes(masks));
        }
        if !self.skeleton.names.is_empty() {
            self.add_keypoints(&objects, &mut add);
        }
        write_frame_of(frames, &[&before_image(&features, bytes.len()), &bytes]);
        Some(objects)
    }

    fn load(&self, image: &PreparedImage, log: &mut Log) -> Result<(Vec<u8>, Header), String> {
        let bytes = std::fs::read(&image.path).map_err(|error| reason(&error))?;
        let header = probe(&bytes);
        let bytes = match (header.format, integrity(&bytes, header)) {
            (Format::Jpeg | Format::Png | Format::Bmp, Integrity::Whole) => bytes,
            (_, Integrity::Truncated) => return Err("the image is truncated".into()),
            (_, Integrity::Oversized) => {
                return Err("the image has more pixels than TensorFlow can decode".into());
            }
            _ => {
                let png = (self.reencode)(&bytes)?;
                log.note(Note::Reencoded, || image.path.display().to_string());
                png
            }
        };
        let header = probe(&bytes);
        if header.size != Some(image.size) {
            return Err(
                "the size of the image differs from the size that was read from its header \
                     earlier"
                    .into(),
            );
        }
        Ok((bytes, header))
    }

    fn add_objects(&self, objects: &[&SourceObject], add: &mut impl FnMut(&str, Values)) {
        for (at, corner) in ["xmin", "ymin", "xmax", "ymax"].iter().enumerate() {
            let values = objects.iter().map(|object| object.corners[at] as f32).collect();
            add(&format!("image/object/bbox/{corner}"), Values::Floats(values));
        }
        let each = |value: &dyn Fn(&SourceObject) -> i64| {
            Values::Ints(objects.iter().map(|object| value(object)).collect())
        };
        add("image/object/class/label", each(&|object| self.ids[object.class.as_str()]));
        add(
            "image/object/class/text",
            Values::Bytes(objects.iter().map(|object| object.class.clone().into()).collect()),
        );
        add("image/object/is_crowd", each(&|object| object.crowd.into()));
        add("image/object/difficult", each(&|object| object.difficult.into()));
        add("image/object/truncated", each(&|object| object.truncated.into()));
    }

    fn add_keypoints(&self, objects: &[&SourceObject], add: &mut impl FnMut(&str, Values)) {
        let names = &self.skeleton.names;
        let mut points = vec![[0.0; 3]; objects.len() * names.len()];
        for (own, object) in points.chunks_mut(names.len()).zip(objects) {
            let places = self.skeleton.places.get(&object.class).into_iter().flatten();
            places.zip(&object.keypoints).for_each(|(&place, &point)| own[place] = point);
        }
        let axis =
            |at: usize| Values::Floats(points.iter().map(|point| point[at] as f32).collect());
        let labelled = |own: &[[f64; 3]]| own.iter().filter(|point| point[2] > 0.0).count() as i64;
        add("image/object/keypoint/x", axis(0));
        add("image/object/keypoint/y", axis(1));
        add(
            "image/object/keypoint/visibility",
            Values::Ints(points.iter().map(|point| point[2].ceil() as i64).collect()),
        );
        add(
            "image/object/keypoint/num",
            Values::Ints(points.chunks(names.len()).map(labelled).collect()),
        );
        let texts = names.iter().cycle().take(points.len());
        add(
            "image/object/keypoint/text",
            Values::Bytes(texts.map(|name| name.clone().into()).collect()),
        );
    }
}

/// An `Example` up to the bytes of its image, which come last so that they are copied only once.
fn before_image(features: &[u8], length: usize) -> Vec<u8> {
    let wrapped = |field: u8, inner: &[u8]| {
        let mut outer = Vec::new();
        encode_field_start(&mut outer, field, inner.len() + length);
        outer.extend(inner);
        outer
    };
    let mut entry = Vec::new();
    encode_field(&mut entry, 1, b"image/encoded");
    entry.extend(wrapped(2, &wrapped(1, &wrapped(1, &[]))));
    wrapped(1, &[features, &wrapped(1, &entry)].concat())
}
