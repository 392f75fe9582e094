//! Valid boxes that a model learns nothing from: crowds, boxes with zero weight, and boxes that
//! cover the whole image.

use super::Observer;
use crate::layout::{Corners, OVERSHOOT};
use crate::summary::observation::Observation::*;

/// How far from the image's edges a box may end and still be the whole image. Converters count
/// from 1 or stop at the last pixel, so in a small image it grows to a pixel.
const LEAST_MARGIN: f32 = 0.02;
const MOST_MARGIN: f32 = 0.05;

pub fn observe(observer: &mut Observer) {
    let record = observer.record;
    if record.boxes.is_empty() {
        return;
    }
    let [flags, weights] = record.view.crowds_and_weights();
    let (flags, weights) = (flags.ints(), weights.floats());
    observer.note_boxes(CrowdBox, positions(flags.take(record.count), |flag| flag != 0));
    observer
        .note_boxes(WeightlessBox, positions(weights.take(record.count), |weight| weight <= 0.0));

    let (width, height) = record.size.map_or((f32::MAX, f32::MAX), |(w, h)| (w as f32, h as f32));
    let [x, y] = [width, height].map(|side| (1.01 / side).clamp(LEAST_MARGIN, MOST_MARGIN));
    let is_whole = |corners: Corners| {
        let [xmin, ymin, xmax, ymax] = corners.0;
        (xmin <= x) & (ymin <= y) & (xmax >= 1.0 - x) & (ymax >= 1.0 - y)
            && corners.is_within(OVERSHOOT)
    };
    let boxes = (0..record.boxes.len()).map_while(|index| record.relative_box(index));
    observer.note_boxes(WholeImageBox, positions(boxes, is_whole));
}

fn positions<T>(
    values: impl Iterator<Item = T>,
    wanted: impl Fn(T) -> bool,
) -> impl Iterator<Item = usize> {
    values.enumerate().filter_map(move |(index, value)| wanted(value).then_some(index))
}
