//! The folders that are searched for an annotation's image, from the exact folder to the whole
//! dataset.

use std::path::{Component, Path};

use crate::read::text::normalise;

/// Where tools put the images that belong to a folder of labels.
const IMAGE_FOLDERS: [&str; 2] = ["images", "JPEGImages"];

/// An absolute path, without `.` and `..`.
pub type Parts = Vec<String>;

/// A set of folders.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Scope {
    Folder(String),
    /// The folders below the first path that end in the second, which is in lower case.
    EndingIn(String, String),
    /// The folders below the path that belong to the split.
    OfSplit(String, String),
}

pub struct Step {
    pub scope: Scope,
    /// How many of the folders that the annotation names are part of the scope.
    pub named_folders: usize,
    pub closeness: Closeness,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Closeness {
    /// Nothing but the image's name ties it to the annotation.
    Anywhere,
    /// The folders' names or their places in the tree tie them together.
    Related,
    Exact,
}

/// Windows ignores case, and macOS decomposes accents.
pub fn folded(text: &str) -> String {
    let mut folded = text.to_lowercase();
    normalise(&mut folded);
    folded
}

pub fn parts_of(path: &Path) -> Parts {
    let mut parts = Vec::new();
    for component in std::path::absolute(path.join(".")).unwrap_or_default().components() {
        match component {
            Component::ParentDir => drop(parts.pop()),
            Component::CurDir | Component::RootDir => {}
            name => parts.push(name.as_os_str().to_string_lossy().into_owned()),
        }
    }
    parts
}

/// Every scope that holds a folder. All paths have their first `shared` parts in common.
pub fn scopes_of(folder: &[String], split: &str, shared: usize, is_masks: bool) -> Vec<Scope> {
    let mut scopes = vec![Scope::Folder(folder.join("/"))];
    for depth in (shared..=folder.len()).filter(|_| !is_masks) {
        let above = folder[..depth].join("/");
        let endings = (depth..=folder.len()).map(|start| folded(&folder[start..].join("/")));
        scopes.extend(endings.map(|ending| Scope::EndingIn(above.clone(), ending)));
        scopes.push(Scope::OfSplit(above, split.into()));
    }
    scopes
}

/// What is known about the place of some annotations' images.
pub struct Clues<'a> {
    /// The folder of the annotation file.
    pub home: &'a [String],
    /// The folders that come before the image's name in the annotation.
    pub written: &'a [String],
    /// The folders from which a written path may start.
    pub bases: &'a [Parts],
    /// Names of folders that the file's own name suggests, as `instances_val2017` does.
    pub suggested: &'a [String],
    pub split: &'a str,
    pub shared: usize,
}

impl Clues<'_> {
    /// Returns the scopes to search, nearest first.
    pub fn steps(&self) -> Vec<Step> {
        let mut steps = Vec::new();
        let mut add = |scope, named_folders, closeness| {
            steps.push(Step { scope, named_folders, closeness });
        };
        let (home, written) = (self.home, self.written);
        let folder = |parts: &[&[String]]| {
            let path = Path::new("/").join(parts.concat().join("/"));
            Scope::Folder(parts_of(&path).join("/"))
        };
        let depths = || (self.shared..=home.len()).rev();
        if is_rooted(written) {
            add(folder(&[written]), written.len(), Closeness::Exact);
        }
        for base in self.bases {
            add(folder(&[base, written]), written.len(), Closeness::Exact);
        }
        for (base, name) in
            self.bases.iter().flat_map(|base| IMAGE_FOLDERS.map(|name| (base, name)))
        {
            if !written.is_empty() {
                add(folder(&[base, &[name.into()], written]), written.len(), Closeness::Related);
            }
        }
        // The paths in `instances_val.json` start in the folder `val`.
        for name in self.suggested.iter().filter(|_| !written.is_empty() && !is_rooted(written)) {
            let ending = folded(&format!("{name}/{}", written.join("/")));
            for depth in depths() {
                let scope = Scope::EndingIn(home[..depth].join("/"), ending.clone());
                add(scope, written.len(), Closeness::Related);
            }
        }
        for start in 0..written.len() {
            let ending = folded(&written[start..].join("/"));
            for depth in depths() {
                let scope = Scope::EndingIn(home[..depth].join("/"), ending.clone());
                add(scope, written.len() - start, Closeness::Related);
            }
        }
        for depth in depths() {
            let (above, below) = (home[..depth].join("/"), &home[depth..]);
            let alone = if depth > self.shared { Closeness::Related } else { Closeness::Anywhere };
            let mirrored = below.get(1..).unwrap_or_default();
            for name in IMAGE_FOLDERS {
                let closeness = if mirrored.is_empty() { alone } else { Closeness::Related };
                add(folder(&[&home[..depth], &[name.into()], mirrored]), 0, closeness);
            }
            let own = (0..below.len()).map(|start| below[start..].join("/"));
            for ending in own.chain(self.suggested.iter().cloned()) {
                add(Scope::EndingIn(above.clone(), folded(&ending)), 0, Closeness::Related);
            }
            if !self.split.is_empty() {
                add(Scope::OfSplit(above.clone(), self.split.into()), 0, Closeness::Related);
            }
            add(Scope::EndingIn(above, String::new()), 0, alone);
        }
        steps
    }
}

/// Whether written folders start at the root of a file system or of a drive, or are a URL.
pub fn is_rooted(written: &[String]) -> bool {
    written.first().is_some_and(|first| first.is_empty() || first.ends_with(':'))
}
