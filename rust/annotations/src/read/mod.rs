//! From a labelling tool's files to records: parse them, find each image, normalise its boxes,
//! and write the shards.

mod boxes;
mod coco;
mod columns;
mod dataset;
mod frame_evidence;
mod frames;
mod header;
mod image_ids;
mod json;
mod matching;
mod model;
mod numbers;
mod outline;
mod pose;
mod problems;
mod recognise;
mod record;
mod selection;
mod table;
mod table_boxes;
mod text;
mod voc;
mod yolo;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

pub use dataset::{Dataset, Reencode};
pub use encoding_rs::{Encoding, UTF_8};
pub use frame_evidence::{DrawnOn, PixelsOf};
pub use image_ids::numeric_image_ids;
pub use problems::Note;
pub use recognise::has_format;
pub use selection::parse_selection;
pub use text::{decode, find_encoding, read_text};

use fastscan_core::layout::{Form, Unit};
use fastscan_core::parallel;
use matching::{MatchedImage, lists};
use model::{Origin, ParsedAnnotations, SourcePicture};
use tfrecord::source::Control;

#[derive(Clone, Copy, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Format {
    Coco,
    Voc,
    Yolo,
    Csv,
}

impl Format {
    fn has_a_file_for_each_image(self) -> bool {
        matches!(self, Self::Voc | Self::Yolo)
    }

    /// Whether a text looks like annotations in this format.
    pub fn matches(self, text: &str) -> bool {
        match self {
            _ if recognise::is_foreign(text) => false,
            Self::Coco => coco::matches(text),
            Self::Voc => voc::matches(text),
            Self::Yolo => yolo::matches(text),
            Self::Csv => table::matches(text),
        }
    }
}

/// A file of annotations, or one that lists a split's images. A split without a name is empty.
pub struct SplitFile {
    pub path: PathBuf,
    pub split: String,
    /// The index of this file's class list in the request's `names`.
    pub names: usize,
    pub boxes_as: Option<BoxesAs>,
    /// Whether a manifest leads to it.
    pub is_declared: bool,
}

/// The box format from `--boxes-as`. Without a unit, the default unit of the annotation format
/// applies.
#[derive(Clone, Copy, serde::Deserialize)]
pub struct BoxesAs {
    pub form: Form,
    pub unit: Option<Unit>,
}

pub struct Folder {
    pub path: PathBuf,
    /// The split that its name or its place suggests.
    pub split: String,
    /// The splits in which a manifest puts its images.
    pub declared_splits: Vec<String>,
    pub images: Vec<OsString>,
    /// Whether the folder holds masks. If so, its images only match an annotation that names this
    /// exact folder.
    pub holds_masks: bool,
}

pub struct Request {
    pub format: Format,
    pub sources: Vec<SplitFile>,
    pub lists: Vec<SplitFile>,
    pub folders: Vec<Folder>,
    /// Where relative names may start, besides the folder of their file.
    pub bases: Vec<PathBuf>,
    /// Whether the user has said where the images are, so that no other file is taken.
    pub has_given_images: bool,
    /// For each split, the splits whose images it may hold too, as `trainval` holds `val`'s.
    pub contains: BTreeMap<String, Vec<String>>,
    pub drawn_on: Option<DrawnOn>,
    pub pixels_of: Option<PixelsOf>,
    /// YOLO's class names, by their numbers.
    pub names: Vec<Vec<String>>,
    /// How many keypoints a row of YOLO has, and how many values each.
    pub keypoints: Option<(usize, usize)>,
    /// The label of the split that each word means, in lower case.
    pub split_words: BTreeMap<String, String>,
    /// The encoding of files that do not declare one.
    pub encoding: &'static Encoding,
    pub masks: bool,
    pub threads: usize,
    pub control: Control,
}

impl Request {
    /// The lists are numbered after the sources. A background image has no file.
    fn path_of(&self, file: usize) -> &Path {
        let list = || self.lists.get(file - self.sources.len());
        self.sources.get(file).or_else(list).map_or(Path::new("."), |file| &file.path)
    }

    fn split_of<'a>(&'a self, picture: &'a SourcePicture) -> &'a str {
        let of_file = self.sources.get(picture.origin.file).map(|file| &file.split);
        picture.split.as_ref().or(of_file).map_or("", String::as_str)
    }

    /// Whether only the images that a manifest or a list names belong to the dataset.
    fn declares_splits(&self) -> bool {
        !self.lists.is_empty() || self.sources.first().is_some_and(|file| file.is_declared)
    }

    fn holds(&self, whole: &str, part: &str) -> bool {
        let parts = self.contains.get(whole);
        whole.is_empty()
            || whole == part
            || parts.is_some_and(|own| own.iter().any(|own| own == part))
    }

    /// Whether two splits are meant to share no image.
    fn are_apart(&self, one: &str, other: &str) -> bool {
        !self.holds(one, other) && !self.holds(other, one)
    }

    fn is_union(&self, split: &str) -> bool {
        let parts = self.contains.get(split).into_iter().flatten();
        split.is_empty() || parts.into_iter().any(|part| !self.holds(part, split))
    }

    fn require_decoded(&self, name: &str, origin: Origin) -> Result<(), String> {
        if !name.contains(char::REPLACEMENT_CHARACTER) {
            return Ok(());
        }
        Err(format!(
            "{}:{}: the name {} is not valid {}. Give the file's encoding with --encoding, such \
             as --encoding cp1252 for a file from Excel in Western Europe",
            self.path_of(origin.file).display(),
            origin.line,
            problems::quoted(name),
            self.encoding.name()
        ))
    }
}

/// Annotations with their images, of which nothing has been read yet.
pub struct Matched {
    request: Request,
    images: Vec<MatchedImage>,
    parsed: ParsedAnnotations,
}

impl Matched {
    /// It fails if a file for many images cannot be read, or if two files contradict each other.
    pub fn read(mut request: Request) -> Result<Self, String> {
        let listed = lists::read(&request)?;
        if let (Format::Yolo, Some(list)) = (request.format, request.lists.first()) {
            let mut labels = lists::yolo_labels(&request, &listed);
            request.sources.iter().for_each(|file| _ = labels.remove(&file.path));
            let like_list = |path| SplitFile { path, split: String::new(), ..*list };
            request.sources.extend(labels.into_iter().map(like_list));
        }
        let threads = if request.format.has_a_file_for_each_image() { request.threads } else { 1 };
        let mut parsed = ParsedAnnotations::default();
        parsed.declared.extend(request.names.iter().flatten().map(|name| (name.clone(), true)));
        for own in parallel::map(request.sources.len(), threads, |file| parse_file(&request, file))
        {
            parsed.append(own?);
        }
        pose::settle(&request, &mut parsed)?;
        parsed.normalise_classes();
        let pictures = std::mem::take(&mut parsed.pictures);
        for object in pictures.iter().flat_map(|picture| &picture.objects) {
            request.require_decoded(&object.class, object.origin)?;
        }
        let images = matching::match_images(&request, pictures, &listed, &mut parsed.log)?;
        Ok(Self { request, images, parsed })
    }

    pub fn image_paths(&self) -> impl Iterator<Item = &Path> {
        self.images.iter().map(|image| &*image.path)
    }

    pub fn annotation_folders(&self) -> BTreeSet<&Path> {
        self.request.sources.iter().filter_map(|file| file.path.parent()).collect()
    }

    pub fn class_names(&self) -> foldhash::HashSet<&str> {
        let objects = self.images.iter().flat_map(|image| &image.picture.objects);
        objects.map(|object| &*object.class).collect()
    }

    /// Reads each image's header, and places the boxes.
    pub fn prepare(self) -> Result<Dataset, String> {
        let Self { request, images, mut parsed } = self;
        let matched = images.len();
        let images = frames::prepare(&request, images, &mut parsed.log)?;
        request.control.proceed().map_err(|error| error.to_string())?;
        Dataset::new(request, matched, images, parsed)
    }
}

fn parse_file(request: &Request, file: usize) -> Result<ParsedAnnotations, String> {
    request.control.proceed().map_err(|error| error.to_string())?;
    let (source, mut parsed) = (&request.sources[file], ParsedAnnotations::default());
    let outcome =
        read_text(&source.path, request.encoding).map_err(|cause| (0, cause)).and_then(|text| {
            match request.format {
                Format::Coco => coco::read(&text, file, request, &mut parsed),
                Format::Voc => voc::read(&text, file, request, &mut parsed),
                Format::Yolo => yolo::read(&text, file, request, &mut parsed),
                Format::Csv => table::read(&text, file, request, &mut parsed),
            }
        });
    request.control.advance(1);
    match outcome {
        Ok(()) => {}
        Err((line, cause)) if request.format.has_a_file_for_each_image() => {
            parsed.log.problem(Origin { file, line }, problems::ProblemKind::UnreadableFile, cause);
            parsed.pictures = vec![SourcePicture::unread(file, &source.path)];
        }
        Err((0, cause)) => return Err(format!("{}: {cause}", source.path.display())),
        Err((line, cause)) => return Err(format!("{}:{line}: {cause}", source.path.display())),
    }
    Ok(parsed)
}
