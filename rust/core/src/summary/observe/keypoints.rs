//! Whether each box contains its keypoints as they are stored, or only with x and y swapped.

use super::Observer;
use crate::layout::{Corners, Role};
use crate::summary::observation::Observation::{self, *};
use crate::summary::observation::{Detail, Float};

/// A keypoint may lie outside its box by this share of the box's side.
const MARGIN: f32 = 0.1;

pub fn observe(observer: &mut Observer) {
    let record = observer.record;
    let (count, boxes) = (record.view.list(Role::KeypointX).floats().len(), record.count);
    if count == 0
        || !count.is_multiple_of(boxes)
        || record.view.list(Role::KeypointY).floats().len() != count
    {
        return;
    }
    let in_fractions = !record.in_pixels() && !record.looks_like_pixels();
    let aspect = record.size.filter(|_| in_fractions).map_or(1.0, |(w, h)| w as f32 / h as f32);
    let mut points = record.keypoints();
    for (index, &corners) in record.boxes.iter().enumerate() {
        let fit = Fit::of(corners, points.by_ref().take(count / boxes), aspect);
        if let Some(what) = fit.verdict().filter(|_| corners.is_usable()) {
            observer.note(what, |example| {
                let point = fit.outlier.unwrap_or_default().map(Float::from);
                let corners = corners.0.map(Float::from);
                example.of_object(index).with(Detail::Keypoint { point, corners })
            });
        }
    }
}

/// How many of a box's keypoints lie outside it, for each order of x and y.
#[derive(Default)]
struct Fit {
    labelled: usize,
    as_stored: usize,
    /// With x and y swapped after dividing by the image's size, and before.
    swapped: [usize; 2],
    outlier: Option<[f32; 2]>,
}

impl Fit {
    fn of(corners: Corners, points: impl Iterator<Item = [f32; 2]>, aspect: f32) -> Self {
        let [xmin, ymin, xmax, ymax] = corners.ordered().0;
        let widened =
            |low: f32, high: f32| low - MARGIN * (high - low)..=high + MARGIN * (high - low);
        let (columns, rows) = (widened(xmin, xmax), widened(ymin, ymax));
        let outside = |x: f32, y: f32| !(columns.contains(&x) && rows.contains(&y));
        let mut fit = Self::default();
        // Without visibility flags, converters write (0, 0) or (-1, -1) for a missing keypoint.
        for [x, y] in points.filter(|&[x, y]| (x + y).is_finite() && (x > 0.0 || y > 0.0)) {
            fit.labelled += 1;
            if outside(x, y) {
                fit.as_stored += 1;
                fit.outlier.get_or_insert([x, y]);
            }
            fit.swapped[0] += usize::from(outside(y, x));
            fit.swapped[1] += usize::from(outside(y / aspect, x * aspect));
        }
        fit
    }

    fn verdict(&self) -> Option<Observation> {
        let swapped = self.swapped[0].min(self.swapped[1]);
        // A limb may well reach out of its box, so a quarter of the keypoints may.
        if self.as_stored.min(swapped) * 4 > self.labelled {
            Some(KeypointsAstray)
        } else if swapped < self.as_stored {
            Some(KeypointsFitSwapped)
        } else {
            (self.as_stored < swapped).then_some(KeypointsFitAsStored)
        }
    }
}
