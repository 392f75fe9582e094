//! Everything that the core can observe about a record. The caller decides whether it matters.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use strum::VariantNames;

use super::merge::{Merge, Merging};
use super::place::Text;
use super::tally::Tally;
use crate::image::{Format, NonImage};
use crate::layout::Corners;
use tfrecord::example::Quirk;

/// In JSON: its name, or an object that gives its name a value.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Observation {
    UnparsablePayload,
    SequencePayload,
    /// An Example with none of the known keys.
    OtherKeysPayload,
    ForeignPayload,
    EmptyPayload,
    Quirk(Quirk),
    AnyQuirk,

    NanBox,
    InfiniteBox,
    EmptyBox,
    InvertedBox,
    PixelBox,
    PixelBoxBeyondImage,
    /// Wholly outside the image, and past the bound that trainers assert.
    BoxOutsideAbove,
    BoxOutside,
    /// Wholly outside the image, yet within `OVERSHOOT`, so that clipping empties it.
    BoxJustOutside,
    BoxAbove,
    BoxBelow,
    BoxOvershoot,
    RepeatedBox,
    /// It has the coordinates of another box, and a different class.
    RivalBox,
    FractionalArea,
    CrowdBox,
    WeightlessBox,
    WholeImageBox,
    /// These three count boxes. One whose keypoints fit either way is in none of them.
    KeypointsFitAsStored,
    KeypointsFitSwapped,
    KeypointsAstray,
    /// The number of boxes. It is noted only with `Keep::hits`, since statistics count it already.
    BoxCount(u64),

    NotImage(NonImage),
    RareFormat(Format),
    TruncatedImage(Format),
    BrokenImage(Format),
    UnsupportedImage(Format),
    /// Over TensorFlow's limits, as are `OversizedMask` and `OversizedSegmentation`.
    OversizedImage(Format),
    OverlongBmp,
    MiscolouredBmp,
    GarbledImage(Format),
    StrayImageBytes,
    UndecodedImage,
    RawFormatDeclared,
    OtherFormatDeclared,
    SizeExchanged,
    SizeWrong,
    /// Without stored areas, some trainers work them out from the stored size.
    SizeWrongWithoutArea,
    SizeAbsentWithoutArea,
    Rotated,
    /// The stored size is that of the rotated photo.
    RotatedWithSize,
    /// The long side over the short one, rounded up.
    Thin(u32),

    BlankMask,
    UndecodableMask,
    OversizedMask,
    TooLargeMask,
    TooManyMasks,
    MixedMaskSizes,
    ScaledMask,
    OtherShapeMask,
    EmptyMask,
    /// Its object is stored in a way that decodes to zero.
    LostMask,
    LossyMask,
    MaskOutsideBox,
    WholeImageMask,
    SeveralMaskValues,
    MaskAboveOne,

    UndecodableSegmentation,
    OversizedSegmentation,
    TooLargeSegmentation,
    OtherSizeSegmentation,
    /// Decoding to 8-bit grey changes its values.
    AlteredSegmentation,
    /// Of a semantic mask, apart from the ignore label.
    HighestPixelClass(u32),

    TextSourceId,
    FloatSourceId,
}

/// The values behind one example. In JSON: an object that gives its kind these fields.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Detail {
    Corners {
        xmin: Float,
        ymin: Float,
        xmax: Float,
        ymax: Float,
    },
    /// A box's class, and the index and class of another with its coordinates.
    Rival {
        class_id: Option<i64>,
        text: Option<Text>,
        other: u64,
        other_id: Option<i64>,
        other_text: Option<Text>,
    },
    /// A keypoint, and its box as xmin, ymin, xmax and ymax.
    Keypoint {
        point: [Float; 2],
        corners: [Float; 4],
    },
    /// A box in pixels of a model's input, and its best IoU with an anchor.
    Resized {
        width: Float,
        height: Float,
        iou: Float,
    },
    Area {
        area: Float,
    },
    /// `start` is empty unless the bytes are not an image.
    Image {
        length: u64,
        start: Text,
    },
    /// Bytes of a JPEG that libjpeg skips, and the marker after them.
    Stray {
        bytes: u32,
        marker: u8,
    },
    Format {
        declared: Text,
        real: Format,
    },
    Size {
        width: u32,
        height: u32,
    },
    Sizes {
        found: (i64, i64),
        expected: (i64, i64),
    },
    Orientation {
        orientation: u8,
    },
    MaskValues {
        lowest: u8,
        highest: u8,
    },
    MaskExtent {
        inside: u64,
        foreground: u64,
        extent: [u32; 4],
    },
    Text {
        text: Text,
    },
    /// The record that this one repeats.
    Twin {
        file: u32,
        record: u64,
        offset: u64,
        name: Option<Text>,
    },
    /// The length of each watched list.
    Lengths {
        boxes: u64,
        lengths: Vec<u64>,
    },
}

impl Detail {
    pub fn corners(corners: Corners) -> Self {
        let [xmin, ymin, xmax, ymax] = corners.0.map(Float::from);
        Self::Corners { xmin, ymin, xmax, ymax }
    }

    pub fn sizes(found: (u32, u32), expected: (u32, u32)) -> Self {
        let wide = |(width, height): (u32, u32)| (width.into(), height.into());
        Self::Sizes { found: wide(found), expected: wide(expected) }
    }
}

/// A float by its bits, so that it can be ordered. JSON has no NaN, so there it is text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(transparent)]
pub struct Float(u32);

impl From<f32> for Float {
    fn from(value: f32) -> Self {
        Self(value.to_bits())
    }
}

impl Serialize for Float {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(&f32::from_bits(self.0))
        } else {
            self.0.serialize(serializer)
        }
    }
}

/// A tally for each observation that was made. In JSON: a list of pairs.
#[derive(Default)]
pub struct Notes(BTreeMap<Observation, Tally>);

impl Notes {
    pub fn tally(&mut self, observation: Observation) -> &mut Tally {
        self.0.entry(observation).or_default()
    }
}

impl Merge for Notes {
    fn merge(&mut self, other: Self, by: Merging) {
        Merge::merge(&mut self.0, other.0, by);
    }
}

impl Serialize for Notes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(&self.0)
    }
}

impl<'de> Deserialize<'de> for Notes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Vec::deserialize(deserializer).map(|pairs| Self(pairs.into_iter().collect()))
    }
}
