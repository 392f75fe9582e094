//! Pairs annotations with images, and each image with its splits.

mod claims;
pub mod lists;
mod scope;
mod search;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use foldhash::HashSet;
use indexmap::IndexMap;

use super::model::{Origin, SourcePicture};
use super::problems::{Log, Note, ProblemKind, quoted};
use super::{Format, Request};
use claims::Outcome;
use search::{Found, Images, Wanted, folder_of};

/// An image with its annotations, which will become one record.
pub struct MatchedImage {
    pub split: String,
    pub path: PathBuf,
    pub picture: SourcePicture,
}

struct Matcher<'a> {
    request: &'a Request,
    images: Images<'a>,
    /// The splits that a manifest or a list gives each image.
    declared: BTreeMap<usize, BTreeSet<&'a str>>,
    matched: IndexMap<(String, PathBuf), SourcePicture>,
    log: &'a mut Log,
}

pub fn match_images(
    request: &Request,
    pictures: Vec<SourcePicture>,
    listed: &[lists::Entry],
    log: &mut Log,
) -> Result<Vec<MatchedImage>, String> {
    let images = Images::new(request);
    let is_own_name = request.format.has_a_file_for_each_image();
    let wanted: Vec<_> = (pictures.iter())
        .map(|picture| {
            let (file, split) = (&request.sources[picture.origin.file], request.split_of(picture));
            Wanted { file, names: &picture.names, is_own_name, split }
        })
        .collect();
    let outcomes = claims::settle(request, &images, &pictures, &images.find(&wanted))?;
    let (declared, matched) = Default::default();
    let mut matcher = Matcher { request, images, declared, matched, log };
    matcher.declare(listed);
    let (mut used, mut doubtful_stems) = (BTreeSet::new(), HashSet::default());
    for (picture, outcome) in pictures.into_iter().zip(outcomes) {
        match (outcome, outside_path(request, &picture, outcome, &matcher.images)) {
            (_, Some(path)) => matcher.add(request.split_of(&picture).into(), path, picture),
            (Outcome::Matched(image), _) if picture.unlabelled => _ = used.insert((image, false)),
            (Outcome::Matched(image), _) => {
                used.insert((image, true));
                matcher.add_to_its_splits(image, picture);
            }
            (Outcome::Repeated, _) => {
                let file = request.path_of(picture.origin.file);
                matcher.log.note(Note::Repeated, || file.display().to_string());
            }
            _ if picture.unlabelled => {}
            _ => {
                let names = picture.names.iter();
                doubtful_stems.extend(names.filter_map(|name| matcher.images.stem_named(name)));
                matcher.report(&picture, outcome)?;
            }
        }
    }
    matcher.account_for_the_rest(&used, &doubtful_stems);
    let matched = matcher.matched.into_iter();
    Ok(matched.map(|((split, path), picture)| MatchedImage { split, path, picture }).collect())
}

/// The file that a written path leads to, if the search did not find it. It may lie outside the
/// dataset, or have no image's extension.
fn outside_path(
    request: &Request,
    picture: &SourcePicture,
    outcome: Outcome,
    images: &Images,
) -> Option<PathBuf> {
    let name = picture.names[0].replace('\\', "/");
    if request.format.has_a_file_for_each_image() || picture.unlabelled {
        return None;
    }
    let known = match outcome {
        Outcome::Repeated => return None,
        Outcome::Matched(_) if !name.starts_with(['/', '.']) && !name.contains(':') => return None,
        Outcome::Matched(image) => images.all[image].path.canonicalize().ok(),
        _ => None,
    };
    let home = folder_of(request.path_of(picture.origin.file));
    let path = home.join(name);
    (!request.has_given_images && path.is_file() && path.canonicalize().ok() != known)
        .then_some(path)
}

impl Matcher<'_> {
    fn declare(&mut self, listed: &[lists::Entry]) {
        let request = self.request;
        for (number, image) in self.images.all.iter().enumerate() {
            for split in &request.folders[image.folder].declared_splits {
                self.declared.entry(number).or_default().insert(split);
            }
        }
        let mut reported = HashSet::default();
        for entry in listed {
            let origin = Origin { file: request.sources.len() + entry.list, line: entry.line };
            match entry.found {
                Found::One(image, _) => {
                    self.declared
                        .entry(image)
                        .or_default()
                        .insert(&request.lists[entry.list].split);
                }
                _ if !reported.insert(&entry.name) => {}
                Found::Several(one, other) => {
                    self.skip(origin, &entry.name, Outcome::Ambiguous(one, other));
                }
                Found::None => self.skip(origin, &entry.name, Outcome::Missing),
            }
        }
        for splits in self.declared.values_mut() {
            if splits.iter().any(|split| !request.is_union(split)) {
                splits.retain(|split| !request.is_union(split));
            }
        }
    }

    fn add_to_its_splits(&mut self, image: usize, picture: SourcePicture) {
        let search::Image { folder, path, .. } = &self.images.all[image];
        let (path, own) = (path.clone(), self.request.split_of(&picture));
        let splits: Vec<String> = match self.declared.get(&image) {
            Some(splits) => splits.iter().map(|&split| split.into()).collect(),
            None if self.request.declares_splits() => {
                return self.log.note(Note::Unlisted, || path.display().to_string());
            }
            None if own.is_empty() => vec![self.request.folders[*folder].split.clone()],
            None => vec![own.into()],
        };
        for (picture, split) in std::iter::repeat_n(picture, splits.len()).zip(splits) {
            self.add(split, path.clone(), picture);
        }
    }

    /// A table may have several entries for one image.
    fn add(&mut self, split: String, path: PathBuf, later: SourcePicture) {
        let key = (split, path);
        let Some(earlier) = self.matched.get_mut(&key) else {
            self.matched.insert(key, later);
            return;
        };
        self.log.note(Note::Joined, || key.1.display().to_string());
        if (earlier.relative, earlier.size) != (later.relative, later.size) {
            earlier.incomplete = true;
            let message =
                format!("{} has two entries with different sizes", quoted(&later.names[0]));
            return self.log.problem(later.origin, ProblemKind::AmbiguousImage, message);
        }
        let identity = |object: &super::model::SourceObject| {
            (object.class.clone(), object.corners.map(f64::to_bits))
        };
        let known: HashSet<_> = earlier.objects.iter().map(identity).collect();
        let new = later.objects.into_iter().filter(|object| !known.contains(&identity(object)));
        earlier.objects.extend(new);
        earlier.incomplete |= later.incomplete;
    }

    fn report(&mut self, picture: &SourcePicture, outcome: Outcome) -> Result<(), String> {
        let name = picture.names.get(1).unwrap_or(&picture.names[0]);
        if !self.request.format.has_a_file_for_each_image() {
            self.request.require_decoded(name, picture.origin)?;
        }
        // If a list names this image, it is already reported. Otherwise it is not part of the
        // dataset.
        let is_listed_apart = self.request.format == Format::Voc && self.request.declares_splits();
        let stems = picture.names.iter().map(|name| self.images.stem_named(name));
        if !(is_listed_apart && stems.flatten().next().is_none()) {
            self.skip(picture.origin, name, outcome);
        }
        Ok(())
    }

    fn skip(&mut self, origin: Origin, name: &str, outcome: Outcome) {
        let (name, shown) = (quoted(name), |image: usize| self.images.all[image].path.display());
        let (is_missing, message) = match outcome {
            Outcome::Ambiguous(one, other) => (
                false,
                format!(
                    "the image name {name} is ambiguous: it matches both {} and {}",
                    shown(one),
                    shown(other)
                ),
            ),
            Outcome::Contested(image) => (
                false,
                format!(
                    "the image name {name} is ambiguous: another annotated name matches {} \
                         equally well",
                    shown(image)
                ),
            ),
            Outcome::OnlyNamesake(image) => (
                true,
                format!(
                    "no image was found for {name}. The closest match, {}, belongs to other \
                     annotations",
                    shown(image)
                ),
            ),
            _ => (true, format!("no image was found for {name}")),
        };
        let (kind, reason) = match is_missing {
            true => (ProblemKind::MissingImage, Note::Missing),
            false => (ProblemKind::AmbiguousImage, Note::Ambiguous),
        };
        self.log.problem(origin, kind, message);
        self.log.count_note(reason, 1);
    }

    /// `used` holds each image that an annotation file names, and whether that file labels it.
    fn account_for_the_rest(&mut self, used: &BTreeSet<(usize, bool)>, doubtful: &HashSet<usize>) {
        let request = self.request;
        let in_use: HashSet<_> = used.iter().map(|entry| self.images.all[entry.0].folder).collect();
        let labelled: HashSet<_> = self.matched.keys().map(|key| key.0.clone()).collect();
        for number in (0..self.images.all.len()).filter(|&image| !used.contains(&(image, true))) {
            let (image, declared) = (&self.images.all[number], self.declared.get(&number));
            let shown = || image.path.display().to_string();
            let is_part =
                declared.is_some() || in_use.contains(&image.folder) && !request.declares_splits();
            // Only in YOLO does a missing label file mean that the image has no objects.
            let is_background = request.format == Format::Yolo
                && !doubtful.contains(&image.stem)
                && declared
                    .is_none_or(|splits| splits.iter().any(|&split| labelled.contains(split)));
            if is_part && is_background {
                self.log.note(Note::Background, shown);
                let origin = Origin { file: usize::MAX, line: 0 };
                let picture = SourcePicture { origin, relative: true, ..SourcePicture::default() };
                self.add_to_its_splits(number, picture);
            } else if is_part {
                self.log.note(Note::Unannotated, shown);
            } else {
                self.log.note(Note::OtherImages, shown);
            }
        }
    }
}
