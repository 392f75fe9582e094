//! A record's annotations as its layout defines them, for callers that draw or export the record.

use super::record::Record;
use crate::layout::{BoxFormat, Corners, Role};
use tfrecord::example::{Floats, List};

const VISIBILITY: &str = "keypoint/visibility";

pub enum Masks<'a> {
    Encoded(Vec<&'a [u8]>),
    /// Whole masks of this width and height, one after another.
    Planes(Floats<'a>, (u32, u32)),
    /// Floats whose number is not a multiple of the mask size.
    Shapeless,
}

pub struct Annotations<'a> {
    pub image: Option<&'a [u8]>,
    /// The size from the image's header, or else the stored size.
    pub size: Option<(u32, u32)>,
    /// The number of boxes in the record, including incomplete ones.
    pub count: usize,
    /// The boxes that have all four coordinates, in the stored unit.
    pub corners: Vec<Corners>,
    pub in_pixels: bool,
    /// The boxes are in pixels, although the layout expects normalised coordinates.
    pub wrongly_in_pixels: bool,
    pub classes: Vec<(Option<i64>, Option<&'a [u8]>)>,
    pub masks: Masks<'a>,
    /// x and y, or NaN for a keypoint that is not labelled.
    pub keypoints: Vec<[f32; 2]>,
}

impl<'a> Annotations<'a> {
    /// If a box format is given, the corners are normalised. They are NaN if the conversion needs
    /// an image size that is not known.
    pub fn of(record: &Record<'a>, reading: Option<BoxFormat>) -> Self {
        let reading = reading.filter(|_| record.boxes_can_change());
        let wrongly_in_pixels = reading.is_none() && record.pixel_size().is_some();
        let read = |&stored| match reading {
            None => stored,
            Some(format) => record.read_as(format, stored).unwrap_or(Corners([f32::NAN; 4])),
        };
        let masks = match (record.mask_list, record.mask_count.and(record.float_mask_size())) {
            (List::Floats(values), Some(size)) if values.len() > 0 => Masks::Planes(values, size),
            (List::Floats(values), None) if values.len() > 0 => Masks::Shapeless,
            (list, _) => Masks::Encoded(list.bytes().collect()),
        };
        Self {
            image: record.image.map(|(bytes, _)| bytes),
            size: record.size,
            count: record.count,
            corners: record.boxes.iter().map(read).collect(),
            in_pixels: record.in_pixels() || wrongly_in_pixels,
            wrongly_in_pixels,
            classes: record.classes().take(record.boxes.len()).collect(),
            masks,
            keypoints: record.keypoints().collect(),
        }
    }
}

impl Record<'_> {
    pub fn read_as(&self, reading: BoxFormat, stored: Corners) -> Option<Corners> {
        reading.apply(self.view.in_stored_order(stored), self.size)
    }

    /// x and y of each keypoint, with NaN for one that is not labelled.
    pub fn keypoints(&self) -> impl Iterator<Item = [f32; 2]> {
        let [xs, ys] = [Role::KeypointX, Role::KeypointY].map(|role| self.view.list(role).floats());
        let count = xs.len().min(ys.len());
        let flags = self.view.watched_list(|key| key.ends_with(VISIBILITY));
        let mut flags = if flags.count() == count { flags } else { List::None }.ints();
        xs.zip(ys).map(move |(x, y)| if flags.next() == Some(0) { [f32::NAN; 2] } else { [x, y] })
    }
}
