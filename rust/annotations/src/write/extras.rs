//! The attributes of objects other than box and class, as far as the target format supports them.

use std::collections::BTreeMap;

use super::Target;
use super::picture::valid;
use super::pixels::upright_point;
use super::problems::{Note, Problem, Report};
use super::rle::{self, MaskEncoder, Rle};
use crate::orientation::Orientation;
use fastscan_core::image::STORED_FRAME_KEY;
use fastscan_core::image::mask::decode_pixels;
use fastscan_core::layout::Role;
use fastscan_core::limits;
use fastscan_core::summary::{Annotations, Masks, Place, Record, Text};
use tfrecord::example::{Entry, List, for_each_entry};

/// Roles whose values are written, or follow from the image.
const WRITTEN: [Role; 14] = {
    use Role::*;
    [
        Xmin, Ymin, Xmax, Ymax, Bbox, Label, FloatLabel, Text, Image, Format, Filename, SourceId,
        Height, Width,
    ]
};
const CHECKSUM: &[u8] = b"image/key/sha256";

#[derive(Default)]
pub struct Extra {
    pub crowd: bool,
    pub difficult: bool,
    pub truncated: bool,
    pub area: Option<f32>,
    pub mask: Option<Box<Rle>>,
    /// The place and the visibility of each, or `None` if it is not labelled.
    pub keypoints: Vec<Option<([f64; 2], u8)>>,
}

/// Each list is empty, or has the same number of entries for every object.
pub struct Extras<'a> {
    place: Place,
    orientation: Orientation,
    size: (u32, u32),
    crowds: Vec<f32>,
    difficult: Vec<f32>,
    truncated: Vec<f32>,
    areas: Vec<f32>,
    masks: Masks<'a>,
    keypoints: Vec<[f32; 2]>,
    keypoints_each: usize,
    visibilities: Vec<f32>,
    keypoint_names: Vec<&'a [u8]>,
}

fn numbers(list: List) -> Vec<f32> {
    list.floats().chain(list.ints().map(|value| value as f32)).collect()
}

impl<'a> Extras<'a> {
    pub fn of(
        record: &Record<'a>,
        target: Target,
        orientation: Orientation,
        size: (u32, u32),
        report: &mut Report,
    ) -> Self {
        let mut lists = BTreeMap::new();
        // The payload has been parsed before.
        let _ = for_each_entry(record.view.payload, |Entry { key, value }| {
            lists.insert(key, value);
        });
        let layout = record.view.layout();
        let key_of =
            |role| layout.and_then(|layout| layout.key(role)).unwrap_or_default().to_owned();
        let prefix = layout
            .and_then(|resolved| resolved.layout.object_prefixes.first())
            .map_or("", |prefix| prefix);
        let own = |name| format!("{prefix}{name}");
        let mut remove = |key: &str| lists.remove(key.as_bytes()).map_or(List::None, List::parse);
        for role in WRITTEN.into_iter().chain([Role::Mask, Role::KeypointX, Role::KeypointY]) {
            remove(&key_of(role));
        }

        let (place, count) = (record.place, record.count);
        let mut per_object = |keys: [String; 2], holder, lost| {
            let found = keys.map(|key| (numbers(remove(&key)), key));
            let (values, key) =
                found.into_iter().find(|candidate| !candidate.0.is_empty()).unwrap_or_default();
            if target != holder {
                report.log.count_note(lost, values.iter().filter(|&&value| value > 0.0).count());
            } else if values.len() == count {
                return values;
            } else if !values.is_empty() {
                report.problem(place, None, Problem::UnevenExtra { key });
            }
            Vec::new()
        };
        let (coco, voc) = (Target::Coco, Target::Voc);
        let crowds = per_object(["is_crowd", "iscrowd"].map(own), coco, Note::LostCrowds);
        let areas = per_object([key_of(Role::Area), own("area")], coco, Note::LostAreas);
        let difficult =
            per_object(["difficult", "is_difficult"].map(own), voc, Note::LostDifficult);
        let truncated =
            per_object(["truncated", "is_truncated"].map(own), voc, Note::LostTruncated);
        let visibilities = numbers(remove(&own("keypoint/visibility")));
        let keypoint_names = remove(&own("keypoint/text")).bytes().collect();
        for (key, value) in lists {
            if key != CHECKSUM
                && key != STORED_FRAME_KEY.as_bytes()
                && List::parse(value).count() > 0
            {
                report.unwritten(key);
            }
        }

        let Annotations { mut masks, mut keypoints, .. } = Annotations::of(record, None);
        let [xs, ys] =
            [Role::KeypointX, Role::KeypointY].map(|role| record.view.list(role).count());
        let masks_fit = record.mask_count.is_some_and(|length| length == count || length == 0);
        let keypoints_fit = xs == ys && xs == keypoints.len() && xs.is_multiple_of(count);
        if target != coco {
            report.log.count_note(Note::LostMasks, record.mask_count.unwrap_or(1));
            report.log.count_note(
                Note::LostKeypoints,
                keypoints.iter().filter(|point| !point[0].is_nan()).count(),
            );
        }
        for (fits, role) in [(masks_fit, Role::Mask), (keypoints_fit, Role::KeypointX)] {
            if target == coco && !fits {
                report.problem(place, None, Problem::UnevenExtra { key: key_of(role) });
            }
        }
        if target != coco || !masks_fit {
            masks = Masks::Encoded(Vec::new());
        }
        if target != coco || !keypoints_fit {
            keypoints.clear();
        }
        let keypoints_each = keypoints.len() / count.max(1);
        Self {
            place,
            orientation,
            size,
            crowds,
            difficult,
            truncated,
            areas,
            masks,
            keypoints,
            keypoints_each,
            visibilities,
            keypoint_names,
        }
    }

    /// Returns an object's attributes and the names of its keypoints.
    pub fn take(
        &self,
        index: usize,
        corners: [f64; 4],
        masks: &mut MaskEncoder,
        report: &mut Report,
    ) -> (Extra, Vec<String>) {
        let is_set = |flags: &[f32]| flags.get(index).is_some_and(|&flag| flag > 0.0);
        let own = index * self.keypoints_each..(index + 1) * self.keypoints_each;
        let keypoint = |at: usize| {
            let (point, hidden) = (self.keypoints[at], self.visibilities.get(at) == Some(&1.0));
            let labelled = point.iter().all(|value| value.is_finite());
            labelled.then(|| {
                (upright_point(point, self.orientation, self.size), if hidden { 1 } else { 2 })
            })
        };
        let name = |at: usize| match self.keypoint_names.get(at) {
            Some(name) => valid(Text::cut(name), |_| true),
            None => (at - own.start + 1).to_string(),
        };
        // Some converters store the area relative to the image, but COCO uses pixels.
        let is_tiny = (corners[2] - corners[0]) * (corners[3] - corners[1]) < 16.0;
        let is_in_pixels = |&area: &f32| area.is_finite() && area > if is_tiny { 0.0 } else { 1.0 };
        let extra = Extra {
            crowd: is_set(&self.crowds),
            difficult: is_set(&self.difficult),
            truncated: is_set(&self.truncated),
            area: self.areas.get(index).copied().filter(is_in_pixels),
            mask: self.mask(index, masks, report).map(Box::new),
            keypoints: own.clone().map(keypoint).collect(),
        };
        (extra, own.clone().map(name).collect())
    }

    fn mask(&self, index: usize, encoder: &mut MaskEncoder, report: &mut Report) -> Option<Rle> {
        let decoded = match &self.masks {
            Masks::Encoded(all) => {
                let mask = all.get(index).filter(|mask| !mask.is_empty())?;
                if self.orientation == Orientation::UPRIGHT
                    && let Some(encoded) = encoder.encode_from_runs(mask, self.size)
                {
                    return Some(encoded);
                }
                decode_pixels(mask)
            }
            Masks::Planes(values, size) => {
                let count = size.0 as usize * size.1 as usize;
                let plane = values.slice(index * count, count);
                Some((*size, plane.map(|value| u8::from(value > 0.0)).collect()))
            }
            Masks::Shapeless => None,
        };
        let within_limit = u64::from(self.size.0) * u64::from(self.size.1) <= limits::PIXELS;
        let Some((stored, pixels)) = decoded.filter(|_| within_limit) else {
            report.problem(self.place, Some(index), Problem::UnreadableMask);
            return None;
        };
        report
            .log
            .count_note(Note::ScaledMask, (self.orientation.size(stored) != self.size).into());
        Some(rle::encode(&pixels, stored, self.orientation, self.size))
    }
}
