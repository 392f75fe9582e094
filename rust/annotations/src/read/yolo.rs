//! YOLO: one text file for each image, with a row of normalised coordinates for each object.

use super::boxes::BoxReading;
use super::model::{FileError, Origin, ParsedAnnotations, SourceObject, SourcePicture};
use super::outline::Outline;
use super::problems::{Note, ProblemKind, quoted};
use super::{Request, numbers, pose};
use fastscan_core::layout::{Form, Unit};

/// The rows with their line numbers, without blank ones and comments.
fn rows(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let rows =
        (1..).zip(text.lines().map(|line| line.split('#').next().unwrap_or_default().trim()));
    rows.filter(|(_, row)| !row.is_empty())
}

fn values(row: &str) -> Result<Vec<f64>, String> {
    let cells: Vec<_> = match row.contains(char::is_whitespace) {
        true => row.split_whitespace().map(|cell| cell.trim_end_matches(',')).collect(),
        false => row.split(',').collect(),
    };
    cells.into_iter().map(numbers::plain).collect()
}

pub fn matches(text: &str) -> bool {
    rows(text).take(20).any(|(_, row)| values(row).is_ok_and(|values| values.len() >= 5))
}

pub fn read(
    text: &str,
    file: usize,
    request: &Request,
    parsed: &mut ParsedAnnotations,
) -> Result<(), FileError> {
    let source = &request.sources[file];
    let names = request.names.get(source.names).map_or(&[][..], Vec::as_slice);
    let reading = BoxReading::new(Form::Cxcywh, Unit::Fractions, source.boxes_as)?;
    let mut picture = SourcePicture {
        relative: reading.is_relative(),
        ..SourcePicture::of_file(file, &source.path)
    };
    for (line, row) in rows(text) {
        let origin = Origin { file, line };
        let read =
            |values: Vec<f64>| Ok((object(&values, names, reading, request.keypoints)?, values));
        match values(row).and_then(read) {
            Ok((mut object, values)) => {
                let mut may_be_pose = false;
                if values.len() == 6 {
                    parsed.log.note(Note::Scores, || source.path.display().to_string());
                } else if values.len() > 6 && request.keypoints.is_none() {
                    may_be_pose = parsed.long_rows.add(origin, reading, &values[1..]);
                }
                if !request.masks && object.outline.take().is_some() && !may_be_pose {
                    parsed.log.note(Note::UnusedOutlines, String::new);
                }
                picture.objects.push(SourceObject { origin, ..object });
            }
            Err(cause) => {
                picture.incomplete = true;
                parsed.log.problem(origin, ProblemKind::UnreadableRow, cause);
            }
        }
    }
    parsed.pictures.push(picture);
    Ok(())
}

fn object(
    values: &[f64],
    names: &[String],
    reading: BoxReading,
    keypoint_shape: Option<(usize, usize)>,
) -> Result<SourceObject, String> {
    let &[number, x, y, width, height, ref rest @ ..] = values else {
        return Err(format!(
            "expected 5 values (a class and 4 box values), but found {}",
            values.len()
        ));
    };
    let corners = reading.corners([x, y, width, height]);
    let plain = SourceObject { class: class(number, names)?, corners, ..SourceObject::default() };
    let object = match keypoint_shape {
        Some((count, each)) if rest.len() == count * each => {
            SourceObject { keypoints: pose::keypoints(rest, each), ..plain }
        }
        _ if rest.len() <= 1 => plain,
        None if rest.len().is_multiple_of(2) && values.iter().all(|value| value.is_finite()) => {
            let around = |[a, b, c, d]: [f64; 4], &[x, y]: &[f64; 2]| {
                [a.min(x), b.min(y), c.max(x), d.max(y)]
            };
            let corners = values[1..].as_chunks().0.iter().fold([x, y, x, y], around);
            let outline = Some(Box::new(Outline::polygon(values[1..].to_vec())));
            SourceObject { corners, outline, ..plain }
        }
        None if pose::has_flags(rest) => {
            SourceObject { keypoints: pose::keypoints(rest, 3), ..plain }
        }
        _ => {
            return Err(format!(
                "expected a class and 4 box values, a polygon, or keypoints that match kpt_shape \
                 in data.yaml, but found {} values",
                values.len()
            ));
        }
    };
    reading.check_points(&object)?;
    Ok(object)
}

fn class(number: f64, names: &[String]) -> Result<String, String> {
    let shown = number.to_string();
    match shown.parse::<usize>() {
        Ok(_) if names.is_empty() => Ok(shown),
        Ok(index) => {
            let name = names.get(index).filter(|name| !name.is_empty());
            name.cloned().ok_or_else(|| {
                format!(
                    "class {index} has no name in the class list, whose length is {}",
                    names.len()
                )
            })
        }
        Err(_) => Err(format!("{} is not a valid class number", quoted(&shown))),
    }
}
