//! Finds the image that each annotation means, in a time that does not depend on their names.
//!
//! Annotations that give the same clues form a group. A group takes its images from the nearest
//! scope that holds any of them, and from no other. So an image that is missing from the folder of
//! its group is never replaced by a namesake from farther away.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use indexmap::{IndexMap, IndexSet};
use percent_encoding::percent_decode_str;

use super::scope::{Closeness, Clues, Parts, Scope, Step, folded, is_rooted, parts_of, scopes_of};
use crate::read::{Request, SplitFile};

/// The most images of one name that are compared. An annotation cannot distinguish more.
const MOST_CANDIDATES: usize = 64;

pub struct Image {
    pub folder: usize,
    pub path: PathBuf,
    name: String,
    pub stem: usize,
}

/// All images of the request's folders.
pub struct Images<'a> {
    request: &'a Request,
    pub all: Vec<Image>,
    pub folders: Vec<Parts>,
    /// The file stems, in lower case.
    stems: IndexSet<String, foldhash::fast::RandomState>,
}

pub struct Wanted<'a> {
    pub file: &'a SplitFile,
    /// The candidate image names. For a file that is named after its image, that name comes first,
    /// followed by the names inside the file.
    pub names: &'a [String],
    /// Whether the first name is that of the annotation file.
    pub is_own_name: bool,
    pub split: &'a str,
}

/// The fields are ordered from most to least important.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Strength {
    pub by_first_name: bool,
    pub closeness: Closeness,
    named_folders: usize,
    spelling: Spelling,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Spelling {
    OtherExtension,
    OtherCase,
    Same,
}

#[derive(Clone, Copy)]
pub enum Found {
    One(usize, Strength),
    Several(usize, usize),
    None,
}

impl Strength {
    pub fn is_exact(self) -> bool {
        self.closeness == Closeness::Exact && self.spelling == Spelling::Same
    }
}

/// The scope, the stem and the image, in order.
struct Index(Vec<(usize, usize, usize)>);

struct Group {
    /// Each step with the index of its scope.
    steps: Vec<(usize, Step)>,
    members: Vec<usize>,
}

/// The annotation file or its folder, the written folders, and the split.
type GroupKey<'a> = (&'a Path, Parts, &'a str);

impl<'a> Images<'a> {
    pub fn new(request: &'a Request) -> Self {
        let (mut all, mut stems) = (Vec::new(), IndexSet::default());
        for (number, folder) in request.folders.iter().enumerate() {
            for file in &folder.images {
                let name = file.to_string_lossy().into_owned();
                let stem = stems.insert_full(folded(stem_of(&name))).0;
                all.push(Image { folder: number, path: folder.path.join(file), name, stem });
            }
        }
        let folders = request.folders.iter().map(|folder| parts_of(&folder.path)).collect();
        Self { request, all, folders, stems }
    }

    /// The number of the stem that a written name has. It may lack its extension, or be escaped.
    pub fn stem_named(&self, written: &str) -> Option<usize> {
        let known = |name: &str| {
            let whole = self.stems.get_index_of(&folded(name));
            let without_extension = || self.stems.get_index_of(&folded(stem_of(name)));
            match has_extension(name) {
                true => without_extension().or(whole),
                false => whole,
            }
        };
        let name = file_name(written);
        known(name).or_else(|| known(&percent_decode_str(name).decode_utf8_lossy()))
    }

    pub fn find(&self, wanted: &[Wanted]) -> Vec<Found> {
        let (groups, index) = self.group(wanted);
        let chosen: Vec<_> =
            groups.values().map(|group| self.nearest_step(group, wanted, &index)).collect();
        let stale_prefixes: HashSet<_> = (groups.keys().zip(&chosen))
            .filter_map(|((file, written, _), step)| {
                let named = step.map(|(_, step)| step.named_folders).filter(|&named| named > 0)?;
                Some((*file, &written[..written.len() - named]))
            })
            .collect();
        let mut found = vec![Found::None; wanted.len()];
        for (((file, written, _), group), step) in groups.iter().zip(chosen) {
            let Some((scope, step)) = step else { continue };
            // Other names of this file show which prefix is stale, and the rest of a path counts.
            let mut shorter = usize::from(is_rooted(written))..written.len() - step.named_folders;
            if shorter.any(|length| stale_prefixes.contains(&(*file, &written[..length]))) {
                continue;
            }
            for &member in &group.members {
                let mut each = (0..wanted[member].names.len())
                    .map(|name| self.look_up(&wanted[member], name, *scope, step, &index));
                found[member] =
                    each.find(|found| !matches!(found, Found::None)).unwrap_or(Found::None);
            }
        }
        found
    }

    fn group<'w>(&self, wanted: &[Wanted<'w>]) -> (IndexMap<GroupKey<'w>, Group>, Index) {
        let mut members = IndexMap::<GroupKey, Vec<usize>>::new();
        for (number, one) in wanted.iter().enumerate() {
            let key = match one.is_own_name {
                true => (folder_of(&one.file.path), Vec::new(), one.split),
                false => (&*one.file.path, written_folders(&one.names[0]), one.split),
            };
            members.entry(key).or_default().push(number);
        }
        let homes: Vec<_> =
            members.values().map(|own| parts_of(folder_of(&wanted[own[0]].file.path))).collect();
        let shared = shared_length(homes.iter().chain(&self.folders));
        let given_bases: Vec<_> = self.request.bases.iter().map(|base| parts_of(base)).collect();
        let mut scopes = HashMap::<Scope, usize>::default();
        let mut groups = IndexMap::new();
        for ((key, members), home) in members.into_iter().zip(homes) {
            let first = &wanted[members[0]];
            let (mut bases, mut suggested) = (vec![home.clone()], Vec::new());
            if !first.is_own_name {
                bases.extend(given_bases.iter().cloned());
                let stem = first.file.path.file_stem().unwrap_or_default().to_string_lossy();
                suggested.extend(stem.split(['_', '.']).chain([&*stem]).map(String::from).rev());
            }
            let (written, split) = (&key.1, key.2);
            let clues =
                Clues { home: &home, written, bases: &bases, suggested: &suggested, split, shared };
            let numbered = |step: Step| {
                let next = scopes.len();
                (*scopes.entry(step.scope.clone()).or_insert(next), step)
            };
            let steps = clues.steps().into_iter().map(numbered).collect();
            groups.insert(key, Group { steps, members });
        }
        (groups, self.index(&scopes, shared))
    }

    fn index(&self, scopes: &HashMap<Scope, usize>, shared: usize) -> Index {
        let of_folder: Vec<Vec<usize>> = (self.folders.iter().zip(&self.request.folders))
            .map(|(parts, folder)| {
                let own = scopes_of(parts, &folder.split, shared, folder.holds_masks);
                own.iter().filter_map(|scope| scopes.get(scope).copied()).collect()
            })
            .collect();
        let mut entries = Vec::new();
        for (number, image) in self.all.iter().enumerate() {
            entries
                .extend(of_folder[image.folder].iter().map(|&scope| (scope, image.stem, number)));
        }
        entries.sort_unstable();
        Index(entries)
    }

    /// Masks and previews often differ from their image only in the extension, so a scope that has
    /// the stated extension comes before a nearer one that does not.
    fn nearest_step<'g>(
        &self,
        group: &'g Group,
        wanted: &[Wanted],
        index: &Index,
    ) -> Option<&'g (usize, Step)> {
        let mut nearest = None;
        let states_extension = |one: &Wanted| one.is_own_name && one.names.len() > 1;
        let any_states_extension = group.members.iter().any(|&at| states_extension(&wanted[at]));
        for numbered @ (scope, step) in group.steps.iter().filter(|step| index.has(step.0)) {
            for one in group.members.iter().map(|&member| &wanted[member]) {
                for name in 0..one.names.len() {
                    match self.look_up(one, name, *scope, step, index) {
                        Found::None => {}
                        Found::One(_, strength)
                            if any_states_extension
                                && strength.spelling == Spelling::OtherExtension =>
                        {
                            nearest = nearest.or(Some(numbered));
                        }
                        // A broad scope may contain unrelated images of the same name, so it never
                        // replaces a nearer scope.
                        Found::Several(..) => return nearest.or(Some(numbered)),
                        Found::One(..) if step.closeness == Closeness::Anywhere => {
                            return nearest.or(Some(numbered));
                        }
                        Found::One(..) => return Some(numbered),
                    }
                }
            }
        }
        nearest
    }

    fn look_up(
        &self,
        one: &Wanted,
        name: usize,
        scope: usize,
        step: &Step,
        index: &Index,
    ) -> Found {
        let Some(stem) = self.stem_named(&one.names[name]) else { return Found::None };
        let candidates = index.candidates(scope, stem);
        if candidates.len() > MOST_CANDIDATES {
            return Found::Several(candidates[0].2, candidates[1].2);
        }
        // Splits often count their images from 1, so `valid/1.jpg` is not what `train/1.txt` means.
        let is_named = step.named_folders > 0 || step.closeness == Closeness::Exact;
        let allowed = candidates.iter().map(|entry| entry.2).filter(|&image| {
            let theirs = &self.request.folders[self.all[image].folder].split;
            is_named || !self.request.are_apart(&one.file.split, theirs)
        });
        let mut ranked: Vec<_> =
            allowed.map(|image| (spelling(&self.all[image].name, one), image)).collect();
        ranked.sort_by_key(|&(spelling, _)| std::cmp::Reverse(spelling));
        let in_one_folder = |image: usize| {
            ranked.iter().all(|other| self.all[other.1].folder == self.all[image].folder)
        };
        match ranked[..] {
            [] => Found::None,
            [(best, image), (next, other), ..]
                if best == next || next > Spelling::OtherExtension && !in_one_folder(image) =>
            {
                Found::Several(image, other)
            }
            [(spelling, image), ..] => {
                let Step { named_folders, closeness, .. } = *step;
                Found::One(
                    image,
                    Strength { by_first_name: name == 0, closeness, named_folders, spelling },
                )
            }
        }
    }
}

impl Index {
    fn has(&self, scope: usize) -> bool {
        self.0.binary_search_by_key(&scope, |entry| entry.0).is_ok()
    }

    fn candidates(&self, scope: usize, stem: usize) -> &[(usize, usize, usize)] {
        let start = self.0.partition_point(|entry| (entry.0, entry.1) < (scope, stem));
        let end = self.0.partition_point(|entry| (entry.0, entry.1) <= (scope, stem));
        &self.0[start..end]
    }
}

fn spelling(image: &str, wanted: &Wanted) -> Spelling {
    let has_image_name = wanted.names.len() > usize::from(wanted.is_own_name);
    let each = wanted.names.iter().map(|written| match file_name(written) {
        name if name == image => Spelling::Same,
        name if stem_of(name) == stem_of(image) && !has_image_name => Spelling::OtherCase,
        name if folded(&percent_decode_str(name).decode_utf8_lossy()) == folded(image) => {
            Spelling::OtherCase
        }
        _ => Spelling::OtherExtension,
    });
    each.max().unwrap_or(Spelling::OtherExtension)
}

fn shared_length<'p>(mut paths: impl Iterator<Item = &'p Parts>) -> usize {
    let Some(first) = paths.next() else { return 0 };
    let agreeing = |path: &Parts| first.iter().zip(path).take_while(|(a, b)| a == b).count();
    paths.map(agreeing).min().unwrap_or(first.len())
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

fn stem_of(name: &str) -> &str {
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// Returns whether a name has a file extension. `frame.0012` has none.
fn has_extension(name: &str) -> bool {
    let is_extension = |last: &str| last.len() <= 4 && last.starts_with(char::is_alphabetic);
    name.rsplit_once('.').is_some_and(|(_, last)| is_extension(last))
}

/// The last part of a path, whichever system wrote it.
fn file_name(written: &str) -> &str {
    written.trim().rsplit(['/', '\\']).next().unwrap_or_default()
}

pub fn written_folders(written: &str) -> Parts {
    let mut parts: Vec<_> = written.trim().split(['/', '\\']).collect();
    parts.pop();
    let is_kept = |&(at, part): &(usize, &str)| part != "." && (at == 0 || !part.is_empty());
    parts.into_iter().enumerate().filter(is_kept).map(|(_, part)| part.into()).collect()
}
