//! Converts boxes from a wrong box format, and repairs isolated errors in boxes.

use serde_json::Value;

use super::changes::{Change, box_value, floats_value};
use super::edit::Work;
use crate::layout::{BoxFormat, Corners, Form, OVERSHOOT, Role, Unit};
use crate::summary::{Objects, SkipReason};
use tfrecord::example::{List, Values};

pub fn reread_boxes(work: &mut Work, reading: BoxFormat) {
    let record = work.record;
    let boxes: Option<Vec<_>> =
        record.boxes.iter().map(|&corners| record.read_as(reading, corners)).collect();
    let boxes = match boxes {
        _ if record.count == 0 => return,
        Some(boxes) if record.boxes_can_change() => boxes,
        _ if record.has_several_images() => {
            return work.skipped.push(("reread-box", SkipReason::SeveralImages));
        }
        None => return work.skipped.push(("reread-box", SkipReason::NoSize)),
        Some(_) => return work.skipped.push(("reread-box", SkipReason::FixedBoxes)),
    };
    for (index, (&old, &new)) in record.boxes.iter().zip(&boxes).enumerate() {
        if old.0.map(f32::to_bits) != new.0.map(f32::to_bits) {
            work.changes.push(Change::new(
                "reread-box",
                Some(index),
                box_value(old),
                box_value(new),
            ));
        }
    }
    if let Some(size) = record.size.filter(|_| reading.unit == Unit::Pixels) {
        normalise_keypoints(work, size);
    }
    store(work, &boxes);
}

/// Converts and repairs the boxes. `reading` is the box format from `--boxes-as`.
pub fn repair_boxes(work: &mut Work, reading: Option<BoxFormat>) {
    let record = work.record;
    if record.boxes.iter().all(|corners| corners.is_valid()) {
        return;
    } else if record.has_several_images() && !record.in_pixels() {
        return work.skipped.push(("repair-box", SkipReason::SeveralImages));
    } else if !record.boxes_can_change() {
        return;
    }
    let objects =
        if record.has_only_lost_boxes() { Err(SkipReason::LastBoxes) } else { Objects::of(record) };
    let removable = objects.is_ok();
    let mut boxes: Vec<_> = record.boxes.iter().copied().map(Some).collect();
    let before = work.changes.len();
    let mut apply = |work: &mut Work, name, repair: &dyn Fn(Corners) -> Option<Corners>| {
        for (index, slot) in boxes.iter_mut().enumerate() {
            let Some(old) = *slot else { continue };
            let new = repair(old);
            if new.is_none_or(|new| old.is_finite() && new != old) {
                let shown = new.map_or(Value::Null, box_value);
                work.changes.push(Change::new(name, Some(index), box_value(old), shown));
                *slot = new;
            }
        }
    };
    let keep = |corners: Corners| (corners.is_usable() || !removable).then_some(corners);
    apply(work, "remove-box", &keep);
    apply(work, "order-corners", &|corners| Some(corners.ordered()));
    // Where the unit was stated, nothing is divided twice.
    let pixel_size = record.pixel_size().filter(|_| reading.is_none());
    if let Some(size) = pixel_size {
        apply(work, "normalise-box", &|corners| Some(corners.normalised(size)));
        normalise_keypoints(work, size);
    }
    let is_vouched_for = reading.is_some_and(|BoxFormat { form, unit }| {
        matches!(form, Form::Xyxy | Form::Yxyx) && unit == Unit::Fractions
    });
    let may_clip = !record.has_stale_size() || pixel_size.is_some() || is_vouched_for;
    let overshoots =
        |corners: &Corners| corners.is_within(OVERSHOOT) && !corners.is_within(0.0..=1.0);
    if !may_clip && record.boxes.iter().any(|corners| corners.is_usable() && overshoots(corners)) {
        work.skipped.push(("clip-box", SkipReason::StaleSize));
    }
    let clips = |corners: Corners| {
        may_clip && overshoots(&corners) && (removable || !corners.clipped().is_empty())
    };
    apply(work, "clip-box", &|corners| {
        Some(if clips(corners) { corners.clipped() } else { corners })
    });
    // Clipping empties a box that lay just outside the image.
    apply(work, "remove-box", &keep);
    let kept: Vec<_> = boxes.iter().flatten().copied().collect();
    match objects {
        Ok(objects) if kept.len() < boxes.len() => {
            work.keep_only(&objects, boxes.iter().map(Option::is_some).collect());
        }
        Err(reason)
            if record.has_only_lost_boxes() || kept.iter().any(|kept| !kept.is_usable()) =>
        {
            work.skipped.push(("remove-box", reason));
        }
        _ => {}
    }
    if work.changes.len() > before {
        store(work, &kept);
    }
}

/// Removes each object that repeats an earlier one in every list.
pub fn remove_repeated_boxes(work: &mut Work) {
    let record = work.record;
    if !record.boxes_can_change() || !has_equal_boxes(record.boxes) {
        return;
    }
    let Ok(objects) = Objects::of(record) else { return };
    let repeated = objects.repeated(record);
    for (index, &corners) in record.boxes.iter().enumerate().filter(|&(at, _)| repeated[at]) {
        let old = box_value(corners);
        work.changes.push(Change::new("remove-duplicate-box", Some(index), old, Value::Null));
    }
    if repeated.contains(&true) {
        work.keep_only(&objects, repeated.iter().map(|repeated| !repeated).collect());
    }
}

fn has_equal_boxes(boxes: &[Corners]) -> bool {
    let mut bits: Vec<_> = boxes.iter().map(|corners| corners.0.map(f32::to_bits)).collect();
    bits.sort_unstable();
    bits.windows(2).any(|pair| pair[0] == pair[1])
}

fn normalise_keypoints(work: &mut Work, (width, height): (u32, u32)) {
    let axes = [(Role::KeypointX, width), (Role::KeypointY, height)];
    let lists = axes.map(|(role, _)| work.record.view.list(role).floats());
    if !lists.into_iter().flatten().any(|value| value > *OVERSHOOT.end()) {
        return;
    }
    for ((role, side), values) in axes.into_iter().zip(lists).filter(|(_, list)| list.len() > 0) {
        let old: Vec<_> = values.collect();
        let new: Vec<_> = old.iter().map(|value| value / side as f32).collect();
        let change =
            Change::new("normalise-keypoints", None, floats_value(&old), floats_value(&new));
        work.changes.push(change);
        work.set(role, Values::Floats(new));
    }
}

fn store(work: &mut Work, boxes: &[Corners]) {
    let view = &work.record.view;
    if matches!(view.list(Role::Bbox), List::None) {
        for (at, role) in Role::CORNERS.into_iter().enumerate() {
            work.set(role, Values::Floats(boxes.iter().map(|corners| corners.0[at]).collect()));
        }
    } else {
        let values = boxes.iter().flat_map(|&corners| view.in_stored_order(corners));
        work.set(Role::Bbox, Values::Floats(values.collect()));
    }
}
