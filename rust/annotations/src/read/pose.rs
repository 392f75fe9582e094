//! Without `kpt_shape`, a long YOLO row is either a polygon or a box with keypoints. The decision
//! uses all rows.

use std::collections::{BTreeMap, BTreeSet};

use super::Request;
use super::boxes::BoxReading;
use super::model::{Origin, ParsedAnnotations};
use super::problems::Note;

const VISIBLE: f64 = 2.0;
/// How far a box may cross the image's edge, relative to the size of the image.
const BOX_MARGIN: f64 = 0.05;
/// How far a keypoint may be from its box's centre, relative to the side of the box.
const KEYPOINT_REACH: f64 = 0.75;
/// Some polygons fit a pose by chance, and a few poses have stray keypoints.
const SHARE_OF_POSES: f64 = 0.8;

/// `each` is the number of values for one keypoint.
pub fn keypoints(values: &[f64], each: usize) -> Vec<[f64; 3]> {
    let keypoint = |point: &[f64]| {
        let labelled = point[0] > 0.0 || point[1] > 0.0;
        [point[0], point[1], point.get(2).copied().unwrap_or(if labelled { VISIBLE } else { 0.0 })]
    };
    values.chunks(each).map(keypoint).collect()
}

/// Whether every third value is a visibility flag.
pub fn has_flags(values: &[f64]) -> bool {
    let (points, rest) = values.as_chunks::<3>();
    rest.is_empty() && points.iter().all(|point| [0.0, 1.0, VISIBLE].contains(&point[2]))
}

/// Whether the values are keypoints around a box that lies in the image.
fn fits_box(corners: [f64; 4], values: &[f64], each: usize) -> bool {
    let is_near = |point: &[f64], axis: usize| {
        let (low, high) = (corners[axis], corners[axis + 2]);
        (point[axis] - (low + high) / 2.0).abs() <= (high - low) * KEYPOINT_REACH
    };
    let is_unlabelled = |point: &[f64]| point[0] <= 0.0 && point[1] <= 0.0;
    values.len().is_multiple_of(each)
        && corners.iter().all(|corner| (-BOX_MARGIN..=1.0 + BOX_MARGIN).contains(corner))
        && values
            .chunks(each)
            .all(|point| is_unlabelled(point) || is_near(point, 0) && is_near(point, 1))
}

/// What the rows with more than a box show. Each is read as a polygon until `settle` decides.
#[derive(Default)]
pub struct LongRows {
    count: usize,
    lengths: BTreeSet<usize>,
    /// The rows that can be poses, with their box and the values after it.
    possible_poses: BTreeMap<Origin, ([f64; 4], Vec<f64>)>,
}

impl LongRows {
    /// Returns whether the row can be a pose.
    pub fn add(&mut self, origin: Origin, reading: BoxReading, values: &[f64]) -> bool {
        let Some((&numbers, rest)) = values.split_first_chunk() else { return false };
        let corners = reading.corners(numbers);
        self.count += 1;
        self.lengths.insert(rest.len());
        let possible = has_flags(rest) || fits_box(corners, rest, 2) || fits_box(corners, rest, 3);
        if possible {
            self.possible_poses.insert(origin, (corners, rest.to_vec()));
        }
        possible
    }

    pub fn append(&mut self, other: Self) {
        self.count += other.count;
        self.lengths.extend(other.lengths);
        self.possible_poses.extend(other.possible_poses);
    }
}

/// Converts the long rows to poses if their visibility flags show that they are poses. Fails if the
/// rows are ambiguous.
pub fn settle(request: &Request, parsed: &mut ParsedAnnotations) -> Result<(), String> {
    let LongRows { count, lengths, possible_poses } = std::mem::take(&mut parsed.long_rows);
    let Some(first) = possible_poses.keys().next() else { return Ok(()) };
    // No polygon has an odd number of values, or a coordinate of 2.
    let is_proven = |rest: &[f64]| {
        has_flags(rest) && (!rest.len().is_multiple_of(2) || rest.contains(&VISIBLE))
    };
    let proven = possible_poses.iter().find(|(_, (_, rest))| is_proven(rest));
    let flagged = possible_poses.values().filter(|(_, rest)| has_flags(rest)).count();
    if proven.is_some() && lengths.len() == 1 && flagged == count {
        for object in parsed.pictures.iter_mut().flat_map(|picture| &mut picture.objects) {
            if let Some((corners, rest)) = possible_poses.get(&object.origin) {
                (object.corners, object.outline) = (*corners, None);
                object.keypoints = keypoints(rest, 3);
            }
        }
        return Ok(());
    }
    // A user who asks for masks says that the rows are polygons.
    let may_be_poses = !request.masks
        && lengths.len() == 1
        && possible_poses.len() as f64 >= SHARE_OF_POSES * count as f64;
    if let Some(origin) = proven.map(|(origin, _)| origin).or(may_be_poses.then_some(first)) {
        return Err(format!(
            "{}:{}: the row could be either a polygon or a box with keypoints. For keypoints, set \
             kpt_shape in data.yaml, such as [17, 3]. For polygons, add --masks",
            request.path_of(origin.file).display(),
            origin.line
        ));
    }
    if !request.masks {
        parsed.log.count_note(Note::UnusedOutlines, possible_poses.len());
    }
    Ok(())
}
