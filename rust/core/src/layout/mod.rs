//! Which keys hold boxes, classes and masks, and a view of one record through them.

mod box_format;
mod boxes;
mod ids;
mod keys;
mod slots;
mod view;

use serde::{Deserialize, Serialize};

pub use box_format::{BoxFormat, Form, Unit};
pub use boxes::{Corners, OVERSHOOT, looks_like_pixels};
pub use ids::Ids;
pub use keys::{Layouts, Resolved};
pub use slots::Slots;
pub use view::{Name, View};

/// What a key is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Xmin,
    Ymin,
    Xmax,
    Ymax,
    /// All four coordinates of each box in one list.
    Bbox,
    Label,
    /// Class ids that are floats by design.
    FloatLabel,
    Text,
    Mask,
    Area,
    KeypointX,
    KeypointY,
    /// The colour that represents each object in a panoptic mask.
    SegmentId,
    Image,
    /// One picture that gives every pixel a class, or with `SegmentId` an object.
    Segmentation,
    Format,
    Filename,
    SourceId,
    Height,
    Width,
    ImageLabel,
    ImageText,
}

impl Role {
    const COUNT: usize = Self::ImageText as usize + 1;
    pub const CORNERS: [Self; 4] = [Self::Xmin, Self::Ymin, Self::Xmax, Self::Ymax];
}

/// A key whose type and length are observed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Watched {
    pub key: String,
    pub per_object: bool,
}

/// One way of storing detection data. Layouts are data: the caller supplies them all.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Layout {
    pub name: String,
    pub keys: Vec<(Role, String)>,
    /// A record with one of these keys has this layout, unless an earlier layout claims it.
    pub markers: Vec<String>,
    /// Keys that readers take as one value, which changes how a repeated key is read.
    pub scalars: Vec<String>,
    pub watched: Vec<Watched>,
    /// A key with one of these prefixes holds entries for the objects.
    pub object_prefixes: Vec<String>,
    /// The positions of xmin, ymin, xmax and ymax among the four values of a `Bbox`.
    pub order: [usize; 4],
    /// Coordinates are meant to be in pixels.
    pub pixels: bool,
    /// The last two coordinates are a width and a height.
    pub extents: bool,
}
