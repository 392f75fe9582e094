//! Pascal VOC: one XML file for each image. The parser refuses a DTD, and with it every entity.

use roxmltree::{Document, Error, Node};

use super::boxes::BoxReading;
use super::model::{FileError, Origin, ParsedAnnotations, SourceObject, SourcePicture};
use super::problems::{Note, ProblemKind};
use super::text::Lines;
use super::{Request, numbers};
use fastscan_core::layout::{Form, Unit};

/// The parser recurses, and annotations are four levels deep.
const MOST_OPEN_TAGS: isize = 256;

pub fn matches(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    text.contains("<bndbox") || text.contains("<annotation>") || text.contains("<annotation ")
}

pub fn read(
    text: &str,
    file: usize,
    request: &Request,
    parsed: &mut ParsedAnnotations,
) -> Result<(), FileError> {
    let path = request.path_of(file);
    let reading = BoxReading::new(Form::Xyxy, Unit::Pixels, request.sources[file].boxes_as)?;
    if !matches(text) && text.trim_end().ends_with('>') {
        parsed.log.note(Note::OtherFile, || path.display().to_string());
        return Ok(());
    }
    let trimmed = text.trim_start();
    let skipped = text.len() - trimmed.len();
    refuse_deep(text)?;
    let document = Document::parse(trimmed).map_err(|error| match error {
        Error::DtdDetected => (
            0,
            "the file has a DOCTYPE declaration, and fastscan never expands XML entities. \
                     Remove the declaration"
                .into(),
        ),
        Error::UnclosedRootNode | Error::UnexpectedEndOfStream => {
            (text.lines().count(), "the XML file is truncated".into())
        }
        _ => (
            error.pos().row as usize + Lines::new(text).at(skipped) - 1,
            format!("the file is not valid XML: {error}"),
        ),
    })?;
    let (root, mut lines) = (document.root_element(), Lines::new(text));
    let mut picture =
        SourcePicture { relative: reading.is_relative(), ..SourcePicture::of_file(file, path) };
    picture.names.extend(["filename", "path"].iter().filter_map(|tag| value(root, tag)));
    if let Some(name) = children(root, "filename").next() {
        picture.origin.line = Lines::new(text).at(skipped + name.range().start);
    }
    let side = |tag| numbers::plain(&value(children(root, "size").next()?, tag)?).ok();
    picture.set_size(side("width"), side("height"));
    for node in root.descendants().filter(|node| is_named(node, "object")) {
        let origin = Origin { file, line: lines.at(skipped + node.range().start) };
        match object(node, reading) {
            Ok(object) => picture.objects.push(SourceObject { origin, ..object }),
            Err(cause) => {
                picture.incomplete = true;
                parsed.log.problem(origin, ProblemKind::UnreadableRow, cause);
            }
        }
    }
    parsed.pictures.push(picture);
    Ok(())
}

fn refuse_deep(text: &str) -> Result<(), FileError> {
    let mut depth = 0;
    for tag in text.split('<').skip(1) {
        let is_leaf = tag.starts_with(['?', '!']) || tag.trim_end().ends_with("/>");
        depth = (depth + if tag.starts_with('/') { -1 } else { isize::from(!is_leaf) }).max(0);
        if depth > MOST_OPEN_TAGS {
            return Err((
                0,
                format!("the XML tags are nested more than {MOST_OPEN_TAGS} levels deep"),
            ));
        }
    }
    Ok(())
}

fn object(node: Node, reading: BoxReading) -> Result<SourceObject, String> {
    let class = value(node, "name").ok_or("an object has no name")?;
    let bounds = children(node, "bndbox").next().ok_or("an object has no bndbox")?;
    let mut corners = [0.0; 4];
    for (corner, tag) in corners.iter_mut().zip(["xmin", "ymin", "xmax", "ymax"]) {
        *corner =
            numbers::plain(&value(bounds, tag).ok_or_else(|| format!("a box has no {tag}"))?)?;
    }
    let rotation = children(node, "attributes")
        .flat_map(|list| children(list, "attribute"))
        .find(|&attribute| value(attribute, "name").is_some_and(|name| name == "rotation"));
    // Users may have an attribute of this name too, with a value such as "left".
    let degrees = rotation.and_then(|attribute| numbers::plain(&value(attribute, "value")?).ok());
    let corners = reading.rotated_corners(corners, degrees.unwrap_or(0.0))?;
    let [difficult, truncated] = ["difficult", "truncated"]
        .map(|tag| value(node, tag).is_some_and(|flag| numbers::is_set(&flag)));
    Ok(SourceObject { class, corners, difficult, truncated, ..SourceObject::default() })
}

fn is_named(node: &Node, tag: &str) -> bool {
    node.tag_name().name().eq_ignore_ascii_case(tag)
}

fn children<'a, 'i>(node: Node<'a, 'i>, tag: &'a str) -> impl Iterator<Item = Node<'a, 'i>> {
    node.children().filter(move |child| is_named(child, tag))
}

/// A child's text, unless it has none.
fn value(node: Node, tag: &str) -> Option<String> {
    let pieces = children(node, tag).next()?.children().filter(Node::is_text);
    let text: String = pieces.filter_map(|piece| piece.text()).collect();
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}
