//! Decides between several annotations that lead to one image.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashSet;

use super::scope::{Closeness, parts_of};
use super::search::{Found, Images, Strength, folder_of, written_folders};
use crate::read::Request;
use crate::read::model::SourcePicture;

/// What becomes of an annotation.
#[derive(Clone, Copy)]
pub enum Outcome {
    Matched(usize),
    /// Another file says the same about its image.
    Repeated,
    Missing,
    /// Its image is missing, and this image of the same name belongs to another annotation.
    OnlyNamesake(usize),
    Ambiguous(usize, usize),
    /// It and another annotation fit the image equally well.
    Contested(usize),
}

#[derive(Clone, Copy)]
struct Claim<'a> {
    number: usize,
    picture: &'a SourcePicture,
    strength: Strength,
}

/// It fails if two files give one image different objects.
pub fn settle(
    request: &Request,
    images: &Images,
    pictures: &[SourcePicture],
    found: &[Found],
) -> Result<Vec<Outcome>, String> {
    let mut claims = BTreeMap::<usize, Vec<Claim>>::new();
    let mut outcomes = Vec::new();
    let mut owned_folders = HashSet::default();
    for (number, (picture, &found)) in pictures.iter().zip(found).enumerate() {
        outcomes.push(match found {
            Found::One(image, strength) => {
                claims.entry(image).or_default().push(Claim { number, picture, strength });
                if strength.closeness > Closeness::Anywhere {
                    owned_folders.insert(images.all[image].folder);
                }
                Outcome::Matched(image)
            }
            Found::Several(one, other) => Outcome::Ambiguous(one, other),
            Found::None => Outcome::Missing,
        });
    }
    for (image, mut claims) in claims {
        let folder = images.all[image].folder;
        let is_union = |claim: &Claim| request.is_union(request.split_of(claim.picture));
        claims.sort_by_key(|claim| (claim.picture.unlabelled, Reverse(claim.strength)));
        let mut kept: Vec<Claim> = Vec::new();
        for claim in claims {
            let best = *kept.first().unwrap_or(&claim);
            let overlaps = |other: &&mut Claim| {
                let splits = [other.picture, claim.picture].map(|one| request.split_of(one));
                !request.are_apart(splits[0], splits[1])
            };
            outcomes[claim.number] = if kept.is_empty() {
                kept.push(claim);
                // The folder's images have annotations of their own, so this one only shares a name.
                let is_stranger = claim.strength.closeness == Closeness::Anywhere
                    && owned_folders.contains(&folder);
                if is_stranger { Outcome::OnlyNamesake(image) } else { Outcome::Matched(image) }
            } else if means_another_image(request, &images.folders[folder], best, claim) {
                if claim.strength == best.strength && names_differ(request, best, claim) {
                    outcomes[best.number] = Outcome::Contested(image);
                    Outcome::Contested(image)
                } else {
                    Outcome::OnlyNamesake(image)
                }
            } else if claim.picture.origin.file == best.picture.origin.file {
                Outcome::Matched(image)
            } else if let Some(other) = kept.iter_mut().find(overlaps) {
                if !claim.picture.unlabelled
                    && objects_of(other.picture) != objects_of(claim.picture)
                {
                    return Err(disagreement(request, [*other, claim], &images.all[image].path));
                }
                if is_union(other) && !is_union(&claim) && !claim.picture.unlabelled {
                    outcomes[std::mem::replace(other, claim).number] = Outcome::Repeated;
                    Outcome::Matched(image)
                } else {
                    Outcome::Repeated
                }
            } else {
                kept.push(claim);
                Outcome::Matched(image)
            };
        }
    }
    Ok(outcomes)
}

/// Returns whether `other` refers to a different image of the same name, and is not a second
/// annotation of the image in `folder`.
fn means_another_image(request: &Request, folder: &[String], best: Claim, other: Claim) -> bool {
    if names_differ(request, best, other) {
        return true;
    }
    // `clip1` and `clip2` are different data if the image lies in `clip1`.
    let [own, theirs] =
        [best, other].map(|claim| parts_of(folder_of(request.path_of(claim.picture.origin.file))));
    let fork = own.iter().zip(&theirs).enumerate().find(|(_, (own, theirs))| own != theirs);
    fork.is_some_and(|(depth, (own, theirs))| {
        let below = folder.get(depth.min(folder.len().saturating_sub(1))..).unwrap_or_default();
        below.contains(own) && !below.contains(theirs)
    })
}

/// Two spellings of one path, such as `a.jpg` and `./a.jpg`, do not differ.
fn names_differ(request: &Request, one: Claim, other: Claim) -> bool {
    let [own, theirs] = [one, other].map(|claim| &claim.picture.names[0]);
    let in_one_file = one.picture.origin.file == other.picture.origin.file;
    if one.strength.is_exact() && other.strength.is_exact() && other.strength.by_first_name {
        false
    } else if in_one_file || request.format.has_a_file_for_each_image() {
        own != theirs
    } else {
        let [own, theirs] = [own, theirs].map(|name| written_folders(name));
        own.iter().rev().zip(theirs.iter().rev()).next().is_some_and(|(a, b)| a != b)
    }
}

fn objects_of(picture: &SourcePicture) -> Vec<(&str, [u64; 4])> {
    let objects = picture.objects.iter();
    let mut objects: Vec<_> =
        objects.map(|object| (&*object.class, object.corners.map(f64::to_bits))).collect();
    objects.sort_unstable();
    objects
}

fn disagreement(request: &Request, claims: [Claim; 2], image: &std::path::Path) -> String {
    let [one, other] = claims.map(|claim| request.path_of(claim.picture.origin.file).display());
    let source = if request.format.has_a_file_for_each_image() { "folder" } else { "file" };
    format!(
        "{one} and {other} have different annotations for {}. Give only the correct annotation \
         {source} as SOURCE, and add --images DIR if the images are in another folder",
        image.display()
    )
}
