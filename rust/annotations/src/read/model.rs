//! Annotations as a labelling tool states them, whatever its format.

use std::path::Path;

use foldhash::{HashMap, HashSet};
use indexmap::{IndexMap, IndexSet};

use super::outline::Outline;
use super::pose::LongRows;
use super::problems::{Log, Note, quoted};
use super::text::normalise;

/// Why a whole file cannot be read, and on which line; 0 if on none.
pub type FileError = (usize, String);

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Origin {
    pub file: usize,
    pub line: usize,
}

#[derive(Clone, Default)]
pub struct SourceObject {
    pub origin: Origin,
    /// The annotation's id, which identifies it in a file that has only one line.
    pub id: Option<Box<str>>,
    pub class: String,
    /// xmin, ymin, xmax and ymax. In a `PreparedImage` they are normalised to the stored image.
    pub corners: [f64; 4],
    pub crowd: bool,
    pub difficult: bool,
    pub truncated: bool,
    /// The area in pixels, if it differs from the area of the box.
    pub area: Option<f64>,
    /// x, y and visibility, which is 0 for one that is not labelled.
    pub keypoints: Vec<[f64; 3]>,
    pub outline: Option<Box<Outline>>,
}

#[derive(Clone, Default)]
pub struct SourcePicture {
    pub origin: Origin,
    /// What the image may be called, the likeliest first.
    pub names: Vec<String>,
    pub id: Option<i64>,
    /// The split that the image's own row states.
    pub split: Option<String>,
    pub size: Option<(f64, f64)>,
    /// Whether the coordinates are normalised, and not in pixels.
    pub relative: bool,
    pub objects: Vec<SourceObject>,
    /// Whether an object was skipped. If so, the image is not background even if it has no other
    /// objects.
    pub incomplete: bool,
    /// Its file lists images and no annotations, so it says nothing about what the image shows.
    pub unlabelled: bool,
}

impl SourcePicture {
    /// Creates the picture for an annotation file that is named after its image.
    pub fn of_file(file: usize, path: &Path) -> Self {
        let names = vec![path.file_name().unwrap_or_default().to_string_lossy().into_owned()];
        Self { origin: Origin { file, line: 0 }, names, ..Self::default() }
    }

    pub fn unread(file: usize, path: &Path) -> Self {
        Self { incomplete: true, ..Self::of_file(file, path) }
    }

    /// Tools write 0 for a size that they do not know.
    pub fn set_size(&mut self, width: Option<f64>, height: Option<f64>) {
        let known = |side: &f64| side.is_finite() && *side >= 1.0;
        self.size = width.filter(known).zip(height.filter(known)).or(self.size);
    }
}

pub struct SourceCategory {
    pub file: usize,
    pub id: String,
    pub name: String,
    /// Another category of its file has this name too.
    pub has_namesake: bool,
}

impl SourceCategory {
    pub fn name_with_id(&self) -> String {
        format!("{} ({})", self.name, self.id)
    }
}

/// What one file holds, or several.
#[derive(Default)]
pub struct ParsedAnnotations {
    pub pictures: Vec<SourcePicture>,
    /// Classes in the source's order, and whether each counts even if no object has it.
    pub declared: Vec<(String, bool)>,
    /// The names of each class's keypoints.
    pub keypoints: IndexMap<String, Vec<String>>,
    /// COCO's categories, without the unused parent categories.
    pub categories: Vec<SourceCategory>,
    pub long_rows: LongRows,
    pub log: Log,
}

impl ParsedAnnotations {
    pub fn append(&mut self, other: Self) {
        self.pictures.extend(other.pictures);
        self.declared.extend(other.declared);
        self.keypoints.extend(other.keypoints);
        self.categories.extend(other.categories);
        self.long_rows.append(other.long_rows);
        self.log.append(other.log);
    }

    /// A name that two categories of one file share has its id added in the other files too.
    fn separate_namesakes(&mut self) {
        let (shared, single): (Vec<_>, Vec<_>) =
            self.categories.iter().partition(|category| category.has_namesake);
        let shared_names: HashSet<_> = shared.iter().map(|category| &category.name).collect();
        if shared_names.is_empty() {
            return;
        }
        let mut classes: IndexSet<_> =
            shared.iter().map(|category| category.name_with_id()).collect();
        let mut renamed = HashMap::default();
        for category in single.into_iter().filter(|category| shared_names.contains(&category.name))
        {
            let class = category.name_with_id();
            if let Some(names) = self.keypoints.get(&category.name).cloned() {
                self.keypoints.entry(class.clone()).or_insert(names);
            }
            if let Some(declared) =
                self.declared.iter_mut().find(|declared| declared.0 == category.name)
            {
                declared.0.clone_from(&class);
            }
            classes.insert(class.clone());
            renamed.insert((category.file, category.name.clone()), class);
        }
        for object in self.pictures.iter_mut().flat_map(|picture| &mut picture.objects) {
            if let Some(class) = renamed.get(&(object.origin.file, object.class.clone())) {
                object.class.clone_from(class);
            }
        }
        classes.iter().for_each(|class| self.log.note(Note::SameName, || quoted(class)));
    }

    pub fn normalise_classes(&mut self) {
        self.separate_namesakes();
        let objects = self.pictures.iter_mut().flat_map(|picture| &mut picture.objects);
        objects
            .map(|object| &mut object.class)
            .chain(self.declared.iter_mut().map(|class| &mut class.0))
            .for_each(normalise);
        for (mut class, names) in std::mem::take(&mut self.keypoints) {
            normalise(&mut class);
            self.keypoints.insert(class, names);
        }
    }
}
