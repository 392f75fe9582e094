//! An object's outline, as polygons or runs, and the mask that pycocotools draws from it.

use hotcoco::mask;
use serde::Deserialize;
use serde_json::Value;

use crate::orientation::Orientation;
use fastscan_core::limits;

/// Beyond this coordinate, pycocotools' integers overflow, so no correct mask exists.
const FARTHEST: f64 = (1 << 22) as f64;
/// The most pixels that an object's edges may pass. Drawing takes some 40 bytes for each.
const EDGE_PIXELS: f64 = (1 << 22) as f64;
/// The most polygons in one object. The time to merge them is quadratic in their number.
const POLYGONS: usize = 10_000;

#[derive(Clone)]
pub struct Outline(Shape);

#[derive(Clone)]
enum Shape {
    /// Each holds x, y, x, y...
    Polygons(Vec<Vec<f64>>),
    Runs {
        size: (u32, u32),
        counts: Counts,
    },
}

/// Lengths of background and foreground in turn, down each column.
#[derive(Clone, Deserialize)]
#[serde(untagged)]
enum Counts {
    Plain(Vec<u32>),
    Compressed(String),
}

impl Outline {
    /// Reads a COCO `segmentation`. `None` if it is null or empty.
    pub fn parse(json: &str) -> Result<Option<Outline>, String> {
        const UNKNOWN: &str = "the segmentation is neither a list of polygons nor an RLE";
        let mut polygons: Vec<Vec<f64>> = match serde_json::from_str(json) {
            Ok(polygons) => polygons,
            Err(_) => match serde_json::from_str(json).map_err(|_| UNKNOWN)? {
                Value::Null => return Ok(None),
                Value::String(text) if text.is_empty() => return Ok(None),
                Value::Object(fields) if fields.is_empty() => return Ok(None),
                rle @ Value::Object(_) => return Self::runs(&rle).map(Some),
                // Some tools leave out the outer list of a single polygon.
                flat => vec![Vec::deserialize(flat).map_err(|_| UNKNOWN)?],
            },
        };
        polygons.retain(|points| !points.is_empty());
        Ok((!polygons.is_empty()).then_some(Outline(Shape::Polygons(polygons))))
    }

    fn runs(rle: &Value) -> Result<Outline, String> {
        let (height, width) = Deserialize::deserialize(&rle["size"])
            .map_err(|_| "the RLE's size must be [height, width]")?;
        let counts = Counts::deserialize(&rle["counts"])
            .map_err(|_| "the RLE's counts must be a string or a list of non-negative integers")?;
        Ok(Outline(Shape::Runs { size: (width, height), counts }))
    }

    /// One polygon, from x, y, x, y...
    pub fn polygon(points: Vec<f64>) -> Outline {
        Outline(Shape::Polygons(vec![points]))
    }

    /// Multiplies the coordinates of polygons. Runs stay as they are.
    pub fn scaled(mut self, x: f64, y: f64) -> Outline {
        if let Shape::Polygons(polygons) = &mut self.0 {
            for point in polygons.iter_mut().flat_map(|points| points.chunks_exact_mut(2)) {
                point[0] *= x;
                point[1] *= y;
            }
        }
        self
    }

    /// An 8-bit grey PNG of 0 and 1, and the foreground's area. `size` is the width and height
    /// of the upright view of a photo with this EXIF orientation; the PNG is in the stored frame.
    pub fn png(
        &self,
        size: (u32, u32),
        orientation: Orientation,
    ) -> Result<(Vec<u8>, u64), String> {
        let (width, height) = size;
        if !(1..=limits::PIXELS).contains(&(u64::from(width) * u64::from(height))) {
            return Err(format!("a mask of {width}x{height} pixels cannot be drawn"));
        }
        let counts = self.counts(size)?;
        let area = counts.iter().skip(1).step_by(2).map(|&run| u64::from(run)).sum();
        let png = encode(&paint(&counts, size, orientation), orientation.size(size))
            .map_err(|error| format!("the mask cannot be written as a PNG: {error}"))?;
        Ok((png, area))
    }

    /// Returns run lengths that cover exactly an image of this size.
    fn counts(&self, (width, height): (u32, u32)) -> Result<Vec<u32>, String> {
        let counts = match &self.0 {
            Shape::Polygons(polygons) => {
                check_polygons(polygons, (width, height))?;
                let drawn = mask::fr_polys(polygons, height, width);
                drawn.map_err(|error| format!("the polygons cannot be drawn: {error}"))?.counts
            }
            Shape::Runs { size: (w, h), .. } if (*w, *h) != (width, height) => {
                return Err(format!(
                    "the RLE is for {w}x{h} pixels, but the image has {width}x{height}"
                ));
            }
            Shape::Runs { counts: Counts::Plain(counts), .. } => counts.clone(),
            Shape::Runs { counts: Counts::Compressed(text), .. } => {
                let read = mask::rle_from_string(text, height, width);
                read.map_err(|error| {
                    format!("the RLE's compressed counts cannot be decoded: {error}")
                })?
                .counts
            }
        };
        let covered: u64 = counts.iter().map(|&run| u64::from(run)).sum();
        let pixels = u64::from(width) * u64::from(height);
        if covered != pixels {
            return Err(format!(
                "the RLE's runs add up to {covered} pixels, but the image has {pixels}"
            ));
        }
        Ok(counts)
    }
}

fn check_polygons(polygons: &[Vec<f64>], (width, height): (u32, u32)) -> Result<(), String> {
    if let Some(far) =
        polygons.iter().flatten().find(|value| !(-FARTHEST..=FARTHEST).contains(*value))
    {
        return Err(format!(
            "a polygon has the coordinate {far:e}, which is far outside the image"
        ));
    }
    if polygons.len() > POLYGONS {
        return Err(format!("the object has more than {POLYGONS} polygons"));
    }
    if polygons.iter().all(|points| points.len() < 6) {
        return Err("the polygon has fewer than three points".into());
    }
    // Only the part of an edge that is near the image is walked.
    let longest = f64::from(width) + f64::from(height);
    let mut walked = 0.0;
    for polygon in polygons {
        let (points, _) = polygon.as_chunks::<2>();
        for (from, to) in points.iter().zip(points.iter().cycle().skip(1)) {
            walked += (from[0] - to[0]).abs().max((from[1] - to[1]).abs()).min(longest);
        }
    }
    if walked > EDGE_PIXELS {
        return Err(format!(
            "the edges of the polygons are more than {EDGE_PIXELS} pixels long in total"
        ));
    }
    Ok(())
}

/// The rows of the stored frame, from runs down the columns of the upright view.
fn paint(counts: &[u32], size: (u32, u32), orientation: Orientation) -> Vec<u8> {
    let (w, h) = (size.0 as usize, size.1 as usize);
    let stored_index = orientation.stored_index(size);
    let mut pixels = vec![0; w * h];
    let mut at = 0;
    for &[background, foreground] in counts.as_chunks().0 {
        at += background as usize;
        let end = at + foreground as usize;
        while at < end {
            let (x, top) = (at / h, at % h);
            let bottom = h.min(top + end - at);
            for y in top..bottom {
                pixels[stored_index(x, y)] = 1;
            }
            at += bottom - top;
        }
    }
    pixels
}

fn encode(pixels: &[u8], (width, height): (u32, u32)) -> Result<Vec<u8>, png::EncodingError> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(png::ColorType::Grayscale);
    encoder.set_deflate_compression(png::DeflateCompression::Level(2));
    encoder.set_filter(png::Filter::NoFilter);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels)?;
    writer.finish()?;
    Ok(bytes)
}
