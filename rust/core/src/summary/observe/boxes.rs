//! Impossible boxes. A box gets one note for each cause.

use std::cell::LazyCell;

use super::Observer;
use crate::layout::{Corners, OVERSHOOT, Role};
use crate::summary::observation::Detail;
use crate::summary::observation::Observation::{self, *};
use crate::summary::place::Example;

/// Below this many square pixels, an area of at most 1 may well be right.
const PLAINLY_LARGE: f32 = 100.0;

pub fn observe(observer: &mut Observer) {
    let record = observer.record;
    if record.in_pixels() || !record.boxes.iter().all(|corners| corners.is_valid()) {
        observe_corners(observer);
    }
    observe_areas(observer);
}

fn observe_corners(observer: &mut Observer) {
    let record = observer.record;
    let pixels = record.looks_like_pixels();
    let divisible = pixels && record.pixel_size().is_some();
    let removable = LazyCell::new(|| record.lists_are_aligned() && !record.has_only_lost_boxes());
    for (index, &stored) in record.boxes.iter().enumerate() {
        let relative = record.relative_box(index);
        if relative.is_some_and(Corners::is_valid) {
            continue;
        }
        let mut note = |fault| {
            observer.note(fault, |example| describe(example, index, stored));
            let needs_removal = matches!(fault, EmptyBox | NanBox | InfiniteBox | BoxJustOutside);
            let needs_clipping = matches!(fault, BoxOvershoot | BoxJustOutside);
            if !record.boxes_can_change()
                || needs_removal && !*removable
                || needs_clipping && record.has_stale_size()
            {
                observer.note_beyond_repair(fault);
            }
        };
        match fault(stored) {
            // Ordering its corners fixes that problem, and leaves any other.
            Some(InvertedBox) => note(InvertedBox),
            Some(fault) => {
                note(fault);
                continue;
            }
            None => {}
        }
        if pixels {
            note(PixelBox);
            if !divisible {
                note(PixelBoxBeyondImage);
            }
        } else if let Some(corners) = relative.filter(|corners| !corners.is_within(0.0..=1.0)) {
            note(range_fault(corners));
        }
    }
}

fn describe(example: Example, index: usize, corners: Corners) -> Example {
    example.of_object(index).with(Detail::corners(corners))
}

fn fault(corners: Corners) -> Option<Observation> {
    if corners.0.iter().any(|value| value.is_nan()) {
        Some(NanBox)
    } else if !corners.is_finite() {
        Some(InfiniteBox)
    } else if corners.is_empty() {
        Some(EmptyBox)
    } else {
        corners.is_inverted().then_some(InvertedBox)
    }
}

fn range_fault(corners: Corners) -> Observation {
    let above = !corners.is_within(f32::MIN..=*OVERSHOOT.end());
    match (corners.clipped().is_empty(), above) {
        (true, true) => BoxOutsideAbove,
        (true, false) if corners.is_within(OVERSHOOT) => BoxJustOutside,
        (true, false) => BoxOutside,
        (false, true) => BoxAbove,
        _ if corners.is_within(OVERSHOOT) => BoxOvershoot,
        _ => BoxBelow,
    }
}

/// Notes a record whose stored areas are all at most 1 although a box is clearly larger.
fn observe_areas(observer: &mut Observer) {
    let record = observer.record;
    let (areas, Some((width, height))) = (record.view.list(Role::Area).floats(), record.size)
    else {
        return;
    };
    let large = |corners: &Corners| {
        let [xmin, ymin, xmax, ymax] = corners.0;
        (xmax - xmin) * width as f32 * (ymax - ymin) * height as f32 > PLAINLY_LARGE
    };
    if let Some(first) = areas.get(0)
        && { areas }.all(|area| area <= 1.0)
        && record.boxes.iter().any(large)
    {
        let detail = Detail::Area { area: first.into() };
        observer.note_many(FractionalArea, areas.len(), |example| example.with(detail));
    }
}
