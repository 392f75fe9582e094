//! A seeded choice of records in which each class has its share: a sample, or a validation split.

use foldhash::{HashMap, HashMapExt};
use twox_hash::XxHash3_128;

use super::drops::{Drops, Reason};
use super::edit::{Editor, Edits};
use super::passes::map_payloads;
use crate::disjoint_sets::DisjointSets;
use crate::scan::{Input, Job, ReadError};
use crate::summary::{Fingerprints, Place, Record, Scratch, hash_in_any_order};
use tfrecord::example::{Entry, List, for_each_entry};

/// Where classification records keep their class.
const IMAGE_LABELS: [&[u8]; 2] = [b"image/class/label", b"label"];

#[derive(Clone, Copy)]
pub struct SampleRequest {
    pub count: usize,
    pub seed: u64,
    pub mode: SampleMode,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SampleMode {
    /// The records that are not chosen are dropped.
    Subset,
    /// The rest is used too. So copies of an image stay together, the rest keeps every class,
    /// and more records are taken if that is the price of having every class.
    Split,
}

pub struct Choice {
    /// The file and offset of each chosen record.
    pub taken: Vec<(u32, u64)>,
    pub rest: Vec<(u32, u64)>,
    /// The text, or else the id, of each class that no taken record has.
    pub lacking: Vec<Vec<u8>>,
}

/// Records that are taken or left together.
#[derive(Default)]
struct Unit {
    places: Vec<(u32, u64)>,
    classes: Vec<usize>,
}

/// What the choice needs to know of one record.
struct Candidate {
    offset: u64,
    is_kept: bool,
    rank: u128,
    source: Option<u128>,
    classes: Vec<Vec<u8>>,
}

/// What a record can have in common with another that would make a leak between two splits.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Tie {
    Image(u128),
    Source(u128),
    Family(usize),
}

/// Chooses among the records of a split that `drops` leaves, by the classes that `edits` leave.
/// `family_of` takes a file and an offset to a number that edited copies share.
pub fn choose(
    job: &Job,
    inputs: &[Input],
    edits: &Edits,
    (drops, first_file): (&Drops, u32),
    family_of: impl Fn((u32, u64)) -> Option<usize>,
    request: SampleRequest,
) -> Result<Choice, ReadError> {
    let (mut numbers, mut found) = (HashMap::new(), Vec::new());
    let mut ties = Vec::new();
    for (file, input) in (0..).zip(inputs) {
        let layouts = job.context.layouts_of(file);
        let describe = |(editor, scratch): &mut (Editor, Scratch), place: Place, stored: &[u8]| {
            let at = (first_file + file, place.offset);
            let reason = drops.reason(at.0, at.1);
            // A merged record hands its classes to its image's first.
            if reason.is_some_and(|reason| {
                !(request.mode == SampleMode::Split && matches!(reason, Reason::Merged))
            }) {
                return None;
            }
            let edited = editor.as_requested(place, stored, layouts, edits);
            let payload = edited.as_deref().unwrap_or(stored);
            let record = Record::without_masks(place, payload, layouts, scratch).ok();
            let hash = |bytes: &[u8]| XxHash3_128::oneshot_with_seed(request.seed, bytes);
            let images = record.as_ref().and_then(|record| record.hash_images(hash));
            Some(Candidate {
                offset: place.offset,
                is_kept: reason.is_none(),
                rank: images.unwrap_or_else(|| hash(&hash_in_any_order(stored).to_le_bytes())),
                source: record.as_ref().and_then(Fingerprints::source_of).map(hash),
                classes: classes_of(record.as_ref(), payload),
            })
        };
        map_payloads(job, file, input, describe, |candidate| {
            let Some(Candidate { offset, is_kept, rank, source, classes }) = candidate else {
                return;
            };
            if request.mode == SampleMode::Split {
                let family = family_of((file, offset));
                let own =
                    [Some(Tie::Image(rank)), source.map(Tie::Source), family.map(Tie::Family)];
                ties.extend(own.into_iter().flatten().map(|tie| (tie, found.len())));
            }
            let mut number = |name| {
                let next = numbers.len();
                *numbers.entry(name).or_insert(next)
            };
            let mut classes: Vec<_> = classes.into_iter().map(&mut number).collect();
            classes.shrink_to_fit();
            let places = is_kept.then_some((first_file + file, offset)).into_iter().collect();
            found.push((rank, Unit { places, classes }));
        })?;
    }
    let units = ranked(found, ties);
    let mut picker = Picker::new(&units, numbers.len(), request);
    picker.take_each_class();
    picker.fill();
    let places = |taken| {
        let own = units.iter().zip(&picker.taken).filter(|&(_, &is_taken)| is_taken == taken);
        own.flat_map(|(unit, _)| unit.places.iter().copied()).collect()
    };
    let lacking = numbers.into_iter().filter(|&(_, class)| !picker.has(class));
    let mut lacking: Vec<_> = lacking.map(|(name, _)| name).collect();
    lacking.sort_unstable();
    Ok(Choice { taken: places(true), rest: places(false), lacking })
}

fn classes_of(record: Option<&Record>, payload: &[u8]) -> Vec<Vec<u8>> {
    let of_id = |id: i64| id.to_string().into_bytes();
    let mut classes: Vec<_> = match record.filter(|record| record.count > 0) {
        Some(record) => {
            let mut pairs: Vec<_> = record.classes().collect();
            pairs.sort_unstable();
            pairs.dedup();
            let name = |(id, text): (Option<i64>, Option<&[u8]>)| {
                text.filter(|text| !text.is_empty()).map(<[u8]>::to_vec).or(id.map(of_id))
            };
            pairs.into_iter().filter_map(name).collect()
        }
        None => {
            let mut lists = [List::None; IMAGE_LABELS.len()];
            let parsed = for_each_entry(payload, |Entry { key, value }| {
                if let Some(at) = IMAGE_LABELS.iter().position(|&label| label == key) {
                    lists[at] = List::parse(value);
                }
            });
            let has_values = |list: &List| !matches!(list, List::None | List::Malformed);
            let list = lists.into_iter().find(has_values).filter(|_| parsed.is_ok());
            list.map_or(Vec::new(), |list| list.ints().map(of_id).collect())
        }
    };
    classes.sort_unstable();
    classes.dedup();
    classes
}

/// In the order of their seeded hashes, which does not depend on the order of the records.
/// Records that share a tie become one unit, which has the lowest of their hashes.
fn ranked(mut found: Vec<(u128, Unit)>, mut ties: Vec<(Tie, usize)>) -> Vec<Unit> {
    let mut sets = DisjointSets::new(found.len());
    ties.sort_unstable();
    for pair in ties.windows(2).filter(|pair| pair[0].0 == pair[1].0) {
        sets.join(pair[0].1, pair[1].1);
    }
    let mut units = Vec::new();
    // Backwards, so that the first record of a unit has received the others when its turn comes.
    while let Some((rank, mut unit)) = found.pop() {
        let lowest = sets.lowest(found.len());
        if let Some((first_rank, first)) = found.get_mut(lowest) {
            *first_rank = rank.min(*first_rank);
            first.places.append(&mut unit.places);
            first.classes.append(&mut unit.classes);
        } else {
            unit.classes.sort_unstable();
            unit.classes.dedup();
            units.push((rank, unit));
        }
    }
    units.reverse();
    units.sort_by_key(|entry| entry.0);
    units.into_iter().map(|(_, unit)| unit).collect()
}

struct Picker<'a> {
    units: &'a [Unit],
    request: SampleRequest,
    /// For each class, the units that have it, and how many of them are not taken.
    members: Vec<Vec<usize>>,
    left: Vec<usize>,
    taken: Vec<bool>,
    units_left: usize,
    records: usize,
}

impl<'a> Picker<'a> {
    fn new(units: &'a [Unit], classes: usize, request: SampleRequest) -> Self {
        let mut members = vec![Vec::new(); classes];
        for (at, unit) in units.iter().enumerate() {
            unit.classes.iter().for_each(|&class| members[class].push(at));
        }
        let (left, taken) = (members.iter().map(Vec::len).collect(), vec![false; units.len()]);
        Self { units, request, members, left, taken, units_left: units.len(), records: 0 }
    }

    fn has(&self, class: usize) -> bool {
        self.left[class] < self.members[class].len()
    }

    fn may_take(&self, at: usize) -> bool {
        let spare = || self.units[at].classes.iter().all(|&class| self.left[class] > 1);
        !self.taken[at]
            && (self.request.mode == SampleMode::Subset || self.units_left > 1 && spare())
    }

    fn take(&mut self, at: usize) {
        self.taken[at] = true;
        self.units_left -= 1;
        self.records += self.units[at].places.len();
        self.units[at].classes.iter().for_each(|&class| self.left[class] -= 1);
    }

    /// Class numbers follow the order of the records, so ties go by the members.
    fn rarest_first(&self) -> Vec<usize> {
        let mut classes: Vec<_> = (0..self.members.len()).collect();
        classes.sort_by_key(|&class| (self.members[class].len(), &self.members[class]));
        classes
    }

    fn take_each_class(&mut self) {
        for class in self.rarest_first() {
            if self.has(class)
                || self.request.mode == SampleMode::Subset && self.records >= self.request.count
            {
                continue;
            }
            if let Some(&at) = self.members[class].iter().find(|&&at| self.may_take(at)) {
                self.take(at);
            }
        }
    }

    /// A unit counts for its rarest class, and the classes are drawn on in step with their sizes.
    fn fill(&mut self) {
        let mut placed = vec![false; self.units.len()];
        let everyone: Vec<_> = (0..self.units.len()).collect();
        let mut queue = Vec::new();
        let classes = self.rarest_first();
        for members in classes.iter().map(|&class| &self.members[class]).chain([&everyone]) {
            let mut own = members.clone();
            own.retain(|&at| !std::mem::replace(&mut placed[at], true));
            own.sort_by_key(|&at| !self.taken[at]);
            let turn = |index: usize| ((2 * index as u128 + 1) << 64) / own.len() as u128;
            queue.extend(own.iter().enumerate().map(|(index, &at)| (turn(index), at)));
        }
        queue.sort_unstable();
        for (_, at) in queue {
            let missing = self.request.count.saturating_sub(self.records);
            let nearer = self.units[at].places.len() < 2 * missing;
            if (nearer || self.records == 0) && self.may_take(at) {
                self.take(at);
            }
        }
    }
}
