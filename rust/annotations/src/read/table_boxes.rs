//! What a table's four numbers mean, where its header does not say.

use std::cell::LazyCell;
use std::ffi::OsStr;
use std::path::PathBuf;

use foldhash::HashMap;

use super::model::{FileError, SourceObject, SourcePicture};
use super::{Request, header};
use fastscan_core::layout::Unit;

/// Normalised coordinates may cross the image's edge a little.
const LARGEST_FRACTION: f64 = 1.5;
/// Two box formats are equivalent if their boxes differ by no more than this many pixels.
const SAME_PIXELS: f64 = 2.0;
/// A box format is ruled out if it puts a box this far beyond the image.
const OVERSHOOT: f64 = 1.05;

/// `pictures` hold the numbers as they are stored.
pub fn unit(pictures: &[SourcePicture]) -> Result<Unit, FileError> {
    let objects = || pictures.iter().flat_map(|picture| &picture.objects);
    let is_small = |object: &SourceObject| {
        !object.corners.iter().any(|value| value.is_finite() && *value >= LARGEST_FRACTION)
    };
    let has_decimals =
        |object: &SourceObject| object.corners.iter().any(|value| value.fract() > 0.0);
    let fractional = objects().find(|object| is_small(object) && has_decimals(object));
    let doubtful = match (fractional, objects().all(is_small)) {
        (Some(_), true) => return Ok(Unit::Fractions),
        (Some(object), false) => Some(object),
        (None, true) => objects().find(|object| object.corners.contains(&1.0)),
        (None, false) => None,
    };
    let cause = "the box could be either in normalised coordinates (0 to 1) or in pixels, and the \
             other rows do not show which. Set the unit with --boxes-as, such as xyxy:fractions \
             or xyxy:pixels";
    doubtful.map_or(Ok(Unit::Pixels), |object| Err((object.origin.line, cause.into())))
}

/// Without a header, the last two numbers are a corner only if they cannot be a width and a height.
pub fn require_corners(
    pictures: &[SourcePicture],
    unit: Unit,
    request: &Request,
) -> Result<(), FileError> {
    let images = LazyCell::new(|| images_by_name(request));
    let size_of = |picture: &SourcePicture| match unit {
        Unit::Pixels => picture.size.or_else(|| {
            let name = picture.names[0].rsplit(['/', '\\']).next()?;
            let headers = images.get(OsStr::new(name))?.iter().flat_map(|path| header::read(path));
            let sizes = headers.map(|header| match header.orientation.size(header.size) {
                upright if upright == header.size => upright,
                (width, height) => (width.max(height), width.max(height)),
            });
            let (width, height) = sizes.reduce(|a, b| (a.0.max(b.0), a.1.max(b.1)))?;
            Some((width.into(), height.into()))
        }),
        Unit::Percent => Some((100.0, 100.0)),
        Unit::Permille => Some((1000.0, 1000.0)),
        _ => Some((1.0, 1.0)),
    };
    let same = if unit == Unit::Pixels { SAME_PIXELS } else { 0.0 };
    let mut doubtful = None;
    for picture in pictures {
        let size = LazyCell::new(|| size_of(picture));
        for object in &picture.objects {
            let [x, y, third, fourth] = object.corners;
            let overshoots = |(width, height): (f64, f64)| {
                x + third > width * OVERSHOOT || y + fourth > height * OVERSHOOT
            };
            if third > x && fourth > y && size.is_some_and(overshoots) {
                return Ok(());
            } else if x.abs().max(y.abs()) > same {
                doubtful = doubtful.or(Some(object.origin.line));
            }
        }
    }
    let cause = "the table has no header, so the last two values of a box could be either xmax and \
             ymax or a width and a height. Add --boxes-as xyxy or --boxes-as xywh";
    doubtful.map_or(Ok(()), |line| Err((line, cause.into())))
}

fn images_by_name(request: &Request) -> HashMap<&OsStr, Vec<PathBuf>> {
    let mut images = HashMap::<_, Vec<_>>::default();
    for folder in &request.folders {
        for name in &folder.images {
            images.entry(name.as_os_str()).or_default().push(folder.path.join(name));
        }
    }
    images
}
