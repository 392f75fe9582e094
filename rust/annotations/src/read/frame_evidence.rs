//! Works out from the whole dataset on which picture each image's boxes were drawn.
//!
//! Most tools show a photo upright, and some as it is stored. An image may also have been resized
//! since it was labelled, or the size in its annotation may be stale.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::frames::{PreparedImage, Size, as_floats};
use super::problems::{Log, Note};
use crate::orientation::Orientation;

/// A box fits a picture if it crosses the edge by no more than this proportion of the side, plus
/// one pixel.
const SLACK: f64 = 0.02;
/// Two interpretations are equivalent if no box moves by more than this many pixels.
const SAME_READING: f64 = 1.5;
/// Boxes that contradict an interpretation count as isolated errors if this many times more boxes
/// support it.
const MAJORITY: usize = 8;
/// A box is at the edge of a picture if it ends within this share of the side.
const EDGE: f64 = 0.1;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DrawnOn {
    Stored,
    Upright,
}

/// The size that the coordinates refer to, when the size in an annotation differs from the size of
/// its image.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PixelsOf {
    Annotation,
    Image,
}

fn passes(value: f64, side: f64) -> bool {
    value > side * (1.0 + SLACK) + 1.0
}

/// Sets the orientation of each image to the one in which its boxes were drawn.
pub fn settle_orientations(
    images: &mut [PreparedImage],
    given: Option<DrawnOn>,
    log: &mut Log,
) -> Result<(), String> {
    let is_rotated = |image: &&mut PreparedImage| {
        image.orientation != Orientation::UPRIGHT && !image.picture.objects.is_empty()
    };
    let mut groups = BTreeMap::<Option<DrawnOn>, Vec<&mut PreparedImage>>::new();
    for image in images.iter_mut().filter(is_rotated) {
        groups.entry(image.frame_by_size()).or_default().push(image);
    }
    let verdicts: Vec<_> = groups.iter().map(|(&shape, own)| frame_of_group(shape, own)).collect();
    let mut told = verdicts.iter().flatten().flatten();
    let usual = told.next().copied().filter(|first| told.all(|other| other == first));
    for (own, verdict) in groups.into_values().zip(verdicts) {
        let frame = given.or(verdict.ok().and_then(|own| own.or(usual)));
        for image in own {
            let shown = || image.path.display().to_string();
            match frame {
                Some(DrawnOn::Upright) => log.note(Note::Turned, shown),
                Some(DrawnOn::Stored) => {
                    log.note(Note::NotTurned, shown);
                    image.orientation = Orientation::UPRIGHT;
                }
                None if image.is_symmetric() => {}
                None => {
                    return Err(format!(
                        "{} has an EXIF orientation, and the annotations do not show whether its \
                         boxes were drawn on the upright photo or on the pixels as they are \
                         stored. Add --drawn-on upright, which is correct for most labelling \
                         tools, or --drawn-on stored",
                        shown()
                    ));
                }
            }
        }
    }
    Ok(())
}

/// Decides the frame for images whose stated sizes have the same `shape`. Fails if their boxes
/// contradict that shape or each other. Returns `None` if there is no evidence.
fn frame_of_group(
    shape: Option<DrawnOn>,
    images: &[&mut PreparedImage],
) -> Result<Option<DrawnOn>, ()> {
    let votes = |frame| images.iter().filter(|image| image.frame_by_boxes() == Some(frame)).count();
    let (stored, upright) = (votes(DrawnOn::Stored), votes(DrawnOn::Upright));
    let (frame, most, fewest) = match upright >= stored {
        true => (DrawnOn::Upright, upright, stored),
        false => (DrawnOn::Stored, stored, upright),
    };
    if most == 0 {
        return Ok(shape);
    }
    // Some tools write the stored size for an upright photo, but one stray box does not show that.
    let is_enough = shape == Some(frame) || 4 * most >= images.len();
    if is_enough && most >= MAJORITY * fewest { Ok(Some(frame)) } else { Err(()) }
}

/// How well the boxes fit the stated size and the real size of the image, in that order.
#[derive(Clone, Copy, Default)]
struct SizeEvidence {
    boxes: usize,
    fit_only: [usize; 2],
    /// The number of boxes that end at the edge of one size, although the other size is larger.
    at_the_edge: [usize; 2],
}

impl SizeEvidence {
    fn add(&mut self, image: &PreparedImage, stated: Size) {
        let sizes = [stated, as_floats(image.canvas())].map(<[f64; 2]>::from);
        for object in &image.picture.objects {
            let ends = [object.corners[2], object.corners[3]];
            let fits = sizes.map(|size| !passes(ends[0], size[0]) && !passes(ends[1], size[1]));
            self.boxes += 1;
            for (own, other) in [(0, 1), (1, 0)] {
                let is_at_the_edge = |axis: usize| {
                    let (side, larger) = (sizes[own][axis], sizes[other][axis]);
                    let room = (larger - side * (1.0 + SLACK) - 1.0).min(EDGE * side);
                    room > 0.0 && ends[axis] >= side - room
                };
                self.fit_only[own] += usize::from(fits[own] && !fits[other]);
                self.at_the_edge[own] += usize::from(fits[own] && (0..2).any(is_at_the_edge));
            }
        }
    }

    fn supports(&self, own: usize) -> bool {
        let (only, against) = (self.fit_only[own], self.fit_only[1 - own]);
        let are_many = 2 * only >= self.boxes || (only >= 3 && 10 * only >= self.boxes);
        let need_it =
            are_many && only >= MAJORITY * against && 2 * only >= self.at_the_edge[1 - own];
        need_it || self.at_the_edge[own] >= MAJORITY * against.max(1)
    }

    fn verdict(&self) -> Option<PixelsOf> {
        match (self.supports(0), self.supports(1)) {
            (true, false) => Some(PixelsOf::Annotation),
            (false, true) => Some(PixelsOf::Image),
            _ => None,
        }
    }
}

/// Returns the size that each image's coordinates refer to.
pub fn settle_sizes(
    images: &[PreparedImage],
    given: Option<PixelsOf>,
    log: &mut Log,
) -> Result<Vec<Size>, String> {
    let pair = |image: &PreparedImage, stated: Size| {
        (stated.0.to_bits(), stated.1.to_bits(), image.canvas())
    };
    let (mut whole, mut of_pair) = (SizeEvidence::default(), BTreeMap::<_, SizeEvidence>::new());
    for image in images {
        if let Some(stated) = image.other_size() {
            whole.add(image, stated);
            of_pair.entry(pair(image, stated)).or_default().add(image, stated);
        }
    }
    // A few boxes with one pair of sizes are weak evidence, but many of them overrule the verdict
    // for the whole dataset.
    let own_verdict = |own: &SizeEvidence| own.verdict().filter(|_| own.boxes >= MAJORITY);
    let usual = (whole.verdict())
        .filter(|&usual| of_pair.values().filter_map(own_verdict).all(|own| own == usual));
    let unit = |image: &PreparedImage| {
        let (canvas, shown) = (as_floats(image.canvas()), || image.path.display().to_string());
        let Some(stated) = image.other_size() else {
            return Ok(if image.picture.relative { (1.0, 1.0) } else { canvas });
        };
        let told = own_verdict(&of_pair[&pair(image, stated)]).or(usual);
        // Resizing never swaps width and height. Such a photo has lost its EXIF orientation.
        let is_exchanged = (stated.1, stated.0) == canvas;
        match given.or(told.filter(|&told| told == PixelsOf::Image || !is_exchanged)) {
            Some(PixelsOf::Annotation) => {
                log.note(Note::Resized, shown);
                Ok(stated)
            }
            Some(PixelsOf::Image) => {
                log.note(Note::StaleSize, shown);
                Ok(canvas)
            }
            None => Err(format!(
                "{} has {} x {} pixels, but its annotation says {} x {}. The boxes do not show \
                 which size they were drawn on. Add --pixels-of annotation if the images were \
                 resized after they were labelled, or --pixels-of image if the stated size is \
                 wrong",
                shown(),
                canvas.0,
                canvas.1,
                stated.0,
                stated.1
            )),
        }
    };
    images.iter().map(unit).collect()
}

impl PreparedImage {
    fn frame_by_size(&self) -> Option<DrawnOn> {
        let (width, height) = self.picture.size.filter(|_| self.canvas() != self.size)?;
        let as_stored = (width > height) == (self.size.0 > self.size.1);
        (width != height).then_some(if as_stored { DrawnOn::Stored } else { DrawnOn::Upright })
    }

    fn frame_by_boxes(&self) -> Option<DrawnOn> {
        let (stored, upright) = (as_floats(self.size), as_floats(self.canvas()));
        let fits = |(width, height): Size| {
            let mut corners = self.picture.objects.iter().map(|object| object.corners);
            !corners.any(|[_, _, xmax, ymax]| passes(xmax, width) || passes(ymax, height))
        };
        let same_scale = self.picture.size.is_none_or(|size| size == stored || size == upright);
        match (fits(stored), fits(upright)) {
            (true, false) if same_scale => Some(DrawnOn::Stored),
            (false, true) if same_scale => Some(DrawnOn::Upright),
            _ => None,
        }
    }

    /// Whether its boxes end in the same place, whichever frame they were drawn on.
    fn is_symmetric(&self) -> bool {
        let size = as_floats(self.size);
        let read = |corners: [f64; 4], orientation: Orientation| {
            let own = as_floats(orientation.size(self.size));
            let unit = if self.picture.relative { (1.0, 1.0) } else { own };
            super::frames::to_stored(corners, unit, orientation)
        };
        self.picture.objects.iter().all(|object| {
            let [one, other] =
                [self.orientation, Orientation::UPRIGHT].map(|frame| read(object.corners, frame));
            let sides = [size.0, size.1, size.0, size.1];
            object.keypoints.is_empty()
                && object.outline.is_none()
                && (0..4).all(|at| (one[at] - other[at]).abs() * sides[at] <= SAME_READING)
        })
    }

    /// Returns the size in the annotation, if using that size would move the boxes.
    fn other_size(&self) -> Option<Size> {
        let stated = self.picture.size.filter(|_| !self.picture.relative)?;
        let canvas = as_floats(self.canvas());
        // The choice of the frame has already overruled a size that has the other frame's shape.
        if self.exchanges_axes && (stated.1, stated.0) == canvas {
            return None;
        }
        let moves = |[_, _, xmax, ymax]: [f64; 4]| {
            (xmax * (canvas.0 / stated.0 - 1.0)).abs() > SAME_READING
                || (ymax * (canvas.1 / stated.1 - 1.0)).abs() > SAME_READING
        };
        self.picture.objects.iter().any(|object| moves(object.corners)).then_some(stated)
    }
}
