//! Converts each image's boxes to the frame of its stored pixels, which is the frame that trainers
//! see.

use std::path::PathBuf;

use super::Request;
use super::frame_evidence::{settle_orientations, settle_sizes};
use super::header::{self, ImageHeader};
use super::matching::MatchedImage;
use super::model::SourcePicture;
use super::problems::{Log, Note, ProblemKind};
use crate::impossible_box::ImpossibleBox;
use crate::orientation::Orientation;
use fastscan_core::parallel;

pub type Size = (f64, f64);

/// An image that will become a record. Its boxes are valid, and normalised to the stored image.
pub struct PreparedImage {
    pub split: String,
    pub path: PathBuf,
    pub picture: SourcePicture,
    pub bytes: u64,
    pub size: (u32, u32),
    /// The EXIF orientation under which the objects were drawn.
    pub orientation: Orientation,
    /// Whether the image's own EXIF orientation swaps the width and the height.
    pub exchanges_axes: bool,
}

/// It fails if the dataset does not show on which picture the boxes were drawn.
pub fn prepare(
    request: &Request,
    matched: Vec<MatchedImage>,
    log: &mut Log,
) -> Result<Vec<PreparedImage>, String> {
    let headers = parallel::map(matched.len(), request.threads, |at| {
        request.control.proceed().map_err(|error| error.to_string())?;
        request.control.advance(1);
        header::read(&matched[at].path)
    });
    let mut images = Vec::new();
    for (MatchedImage { split, path, picture }, header) in matched.into_iter().zip(headers) {
        match header {
            Ok(ImageHeader { size, orientation, bytes }) => {
                let exchanges_axes = orientation.size(size) != size;
                images.push(PreparedImage {
                    split,
                    path,
                    picture,
                    bytes,
                    size,
                    orientation,
                    exchanges_axes,
                });
            }
            Err(cause) => {
                let message = format!("cannot read {}: {cause}", path.display());
                log.problem(picture.origin, ProblemKind::UnreadableImage, message);
            }
        }
    }
    settle_orientations(&mut images, request.drawn_on, log)?;
    let mut units = settle_sizes(&images, request.pixels_of, log)?.into_iter();
    images.retain_mut(|image| {
        image.normalise(units.next().unwrap_or_default(), request.masks, log);
        // An image that lost all its boxes would teach the model that its objects are background.
        let is_emptied = image.picture.incomplete && image.picture.objects.is_empty();
        if is_emptied {
            log.note(Note::NoBoxLeft, || image.path.display().to_string());
        }
        !is_emptied
    });
    Ok(images)
}

/// Converts corners in `unit` on the picture with this orientation to normalised coordinates of the
/// stored image.
pub fn to_stored([xmin, ymin, xmax, ymax]: [f64; 4], unit: Size, frame: Orientation) -> [f64; 4] {
    let [[a, b], [c, d]] =
        [[xmin, ymin], [xmax, ymax]].map(|[x, y]| frame.to_stored([x / unit.0, y / unit.1]));
    [a.min(c), b.min(d), a.max(c), b.max(d)]
}

impl PreparedImage {
    /// The size of the picture that was drawn on, at the image's own scale.
    pub fn canvas(&self) -> (u32, u32) {
        self.orientation.size(self.size)
    }

    /// Validates and normalises the boxes. `unit` is the size that the coordinates refer to.
    fn normalise(&mut self, unit: Size, masks: bool, log: &mut Log) {
        let (canvas, orientation) = (as_floats(self.canvas()), self.orientation);
        let scale = (canvas.0 / unit.0, canvas.1 / unit.1);
        let (path, before) = (&self.path, self.picture.objects.len());
        self.picture.objects.retain_mut(|object| {
            let [a, b, c, d] = object.corners.map(|corner| corner as f32);
            let mut report = |kind, what: &str| {
                log.problem_of(
                    object,
                    kind,
                    format!("the box from ({a}, {b}) to ({c}, {d}) {what}"),
                );
            };
            if let Some(cause) = ImpossibleBox::test(object.corners, unit) {
                report(ProblemKind::ImpossibleBox, &describe(cause, unit));
                return false;
            } else if a == c || b == d {
                // The box is kept, because it marks an object and does not crash any trainer.
                report(
                    ProblemKind::EmptyBox,
                    "has no area. It was kept, and `fastscan fix` can remove it",
                );
            }
            if masks && object.outline.is_none() {
                log.problem_of(
                    object,
                    ProblemKind::BadMask,
                    "the object has no segmentation, which --masks needs".into(),
                );
                return false;
            }
            let corners = to_stored(object.corners, unit, orientation);
            object.corners = corners.map(|corner| corner.clamp(0.0, 1.0));
            if corners.iter().any(|corner| !(-1e-3..=1.001).contains(corner)) {
                log.note(Note::Clipped, || path.display().to_string());
            }
            for [x, y, visibility] in &mut object.keypoints {
                let stored = orientation.to_stored([*x / unit.0, *y / unit.1]);
                [*x, *y] = if *visibility > 0.0 { stored } else { [0.0; 2] };
            }
            object.area = object.area.map(|area| area * scale.0 * scale.1);
            if scale != (1.0, 1.0) {
                let outline = object.outline.take();
                object.outline = outline.map(|outline| Box::new(outline.scaled(scale.0, scale.1)));
            }
            true
        });
        self.picture.incomplete |= self.picture.objects.len() < before;
    }
}

pub fn as_floats((width, height): (u32, u32)) -> Size {
    (width.into(), height.into())
}

fn describe(cause: ImpossibleBox, (width, height): Size) -> String {
    match cause {
        ImpossibleBox::NotFinite => "has a coordinate that is NaN or infinite".into(),
        ImpossibleBox::Inverted => "has xmin > xmax or ymin > ymax".into(),
        ImpossibleBox::Outside => {
            format!("is partly or completely outside the image, which is {width} by {height}")
        }
    }
}
