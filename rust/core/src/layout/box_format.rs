//! The box formats that a converter may have stored by mistake, and their conversion to corners.

use serde::{Deserialize, Serialize};
use strum::{VariantArray, VariantNames};

use super::boxes::Corners;

/// What the four stored values are, in the order in which they are stored.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, VariantArray, VariantNames)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Form {
    Xyxy,
    Yxyx,
    Xywh,
    Yxhw,
    Cxcywh,
    Cycxhw,
    Xxyy,
    Yyxx,
    X2y2x1y1,
    X1y2x2y1,
    X2y1x1y2,
}

impl Form {
    /// xmin, ymin, xmax and ymax, in the unit of the stored values.
    pub fn corners(self, [a, b, c, d]: [f64; 4]) -> [f64; 4] {
        match self {
            Self::Xyxy => [a, b, c, d],
            Self::Yxyx => [b, a, d, c],
            Self::Xywh => [a, b, a + c, b + d],
            Self::Yxhw => [b, a, b + d, a + c],
            Self::Cxcywh => [a - c / 2.0, b - d / 2.0, a + c / 2.0, b + d / 2.0],
            Self::Cycxhw => [b - d / 2.0, a - c / 2.0, b + d / 2.0, a + c / 2.0],
            Self::Xxyy => [a, c, b, d],
            Self::Yyxx => [c, a, d, b],
            Self::X2y2x1y1 => [c, d, a, b],
            Self::X1y2x2y1 => [a, d, c, b],
            Self::X2y1x1y2 => [c, b, a, d],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, VariantArray, VariantNames)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Unit {
    Fractions,
    Pixels,
    Percent,
    Permille,
    /// Divided by the image's side, and then again.
    Twice,
    /// x was divided by the height, and y by the width.
    Crossed,
    /// Divided by the width, the height, the width and the height, whatever each value is.
    Positional,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct BoxFormat {
    pub form: Form,
    pub unit: Unit,
}

/// Sums of rounded values miss an edge by this much.
const ROUNDING: f64 = 1e-6;

impl BoxFormat {
    /// The formats that converters are known to write. A user may name any other pair.
    pub fn known() -> impl Iterator<Item = Self> {
        use Form::*;
        let units = <Unit as VariantArray>::VARIANTS;
        let pairs = <Form as VariantArray>::VARIANTS
            .iter()
            .flat_map(|&form| units.iter().map(move |&unit| Self { form, unit }));
        pairs.filter(|Self { form, unit }| match unit {
            Unit::Fractions | Unit::Pixels => true,
            Unit::Percent => matches!(form, Xyxy | Yxyx | Xywh | Yxhw | Cxcywh | Cycxhw),
            Unit::Permille | Unit::Twice | Unit::Crossed => matches!(form, Xyxy | Yxyx),
            Unit::Positional => matches!(form, Xxyy | Yyxx),
        })
    }

    /// Returns the box in normalised coordinates, or `None` if that needs a size and there is none.
    pub fn apply(self, stored: [f32; 4], size: Option<(u32, u32)>) -> Option<Corners> {
        let mut values = stored.map(f64::from);
        let sides = size.map(|(width, height)| (f64::from(width), f64::from(height)));
        let (x, y) = match self.unit {
            Unit::Fractions => (1.0, 1.0),
            Unit::Percent => (100.0, 100.0),
            Unit::Permille => (1000.0, 1000.0),
            Unit::Pixels => sides?,
            Unit::Twice => sides.map(|(width, height)| (1.0 / width, 1.0 / height))?,
            Unit::Crossed => sides.map(|(width, height)| (width / height, height / width))?,
            Unit::Positional => {
                let ((width, height), [a, b, c, d]) = (sides?, values);
                values = [a * width, b * height, c * width, d * height];
                (width, height)
            }
        };
        let [xmin, ymin, xmax, ymax] = self.form.corners(values);
        Some(Corners([xmin / x, ymin / y, xmax / x, ymax / y].map(|value| {
            let inside = value.clamp(0.0, 1.0);
            (if (value - inside).abs() < ROUNDING { inside } else { value }) as f32
        })))
    }
}
