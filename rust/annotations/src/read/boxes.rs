//! Converts the four numbers of a box to its corners.

use super::BoxesAs;
use super::model::{FileError, SourceObject};
use fastscan_core::layout::{Form, Unit};

/// How the boxes of one file are read.
#[derive(Clone, Copy)]
pub struct BoxReading {
    form: Form,
    unit: Unit,
    /// The default unit of the annotation format, which keypoints and outlines always use.
    own_unit: Unit,
}

impl BoxReading {
    /// `form` and `own_unit` are the defaults of the annotation format. `given` is `--boxes-as`.
    pub fn new(form: Form, own_unit: Unit, given: Option<BoxesAs>) -> Result<Self, FileError> {
        let unit = given.and_then(|given| given.unit).unwrap_or(own_unit);
        if matches!(unit, Unit::Twice | Unit::Crossed | Unit::Positional) {
            let cause = "when you convert annotations, the unit in --boxes-as must be `pixels`, \
                     `fractions`, `percent` or `permille`";
            return Err((0, cause.into()));
        }
        Ok(Self { form: given.map_or(form, |given| given.form), unit, own_unit })
    }

    pub fn is_relative(self) -> bool {
        self.unit != Unit::Pixels
    }

    /// Returns the corners, in pixels or in normalised coordinates.
    pub fn corners(self, numbers: [f64; 4]) -> [f64; 4] {
        let whole = match self.unit {
            Unit::Percent => 100.0,
            Unit::Permille => 1000.0,
            _ => 1.0,
        };
        self.form.corners(numbers).map(|corner| corner / whole)
    }

    /// Returns the axis-aligned box around a rotated box. CVAT stores the unrotated box and the
    /// angle in degrees.
    pub fn rotated_corners(self, numbers: [f64; 4], degrees: f64) -> Result<[f64; 4], String> {
        if degrees == 0.0 {
            return Ok(self.corners(numbers));
        } else if self.is_relative() {
            return Err(
                "the box is rotated, and a rotated box must have its coordinates in pixels".into(),
            );
        }
        let [xmin, ymin, xmax, ymax] = self.corners(numbers);
        let (width, height) = (xmax - xmin, ymax - ymin);
        let (sin, cos) = degrees.to_radians().sin_cos();
        let across = (width * (cos.abs() - 1.0) + height * sin.abs()) / 2.0;
        let down = (height * (cos.abs() - 1.0) + width * sin.abs()) / 2.0;
        Ok([xmin - across, ymin - down, xmax + across, ymax + down])
    }

    /// Refuses an object whose keypoints or outline may be in either of two units.
    pub fn check_points(self, object: &SourceObject) -> Result<(), String> {
        if self.unit != self.own_unit && (object.outline.is_some() || !object.keypoints.is_empty())
        {
            let cause = "--boxes-as changes the unit of the box, so the unit of its keypoints or \
                     segmentation is unknown";
            return Err(cause.into());
        }
        Ok(())
    }
}
