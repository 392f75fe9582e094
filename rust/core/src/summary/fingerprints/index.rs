//! Finds each appearance's match without trying all pairs.
//!
//! Each table sorts the images by some bits of the coarse hash, and then by their boxes, in a way
//! that rotating and mirroring do not change. Copies are neighbours in most tables, even among the
//! frames of a fixed camera, and only neighbours are compared.

use std::sync::atomic::{AtomicU8, AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use twox_hash::XxHash3_64;

use super::appearances::Appearance;
use super::perceptual_hash::{CoarseHash, SLACK, STEPS, Symmetry};
use crate::disjoint_sets::DisjointSets;
use crate::parallel;

const TABLES: u32 = 32;
/// Neighbours compared on each side, in each table.
const WINDOW: usize = 16;
/// Means over boxes are kept in this many parts of a step.
const PARTS: u32 = 32;
/// How far the means of two copies can lie apart.
const MEAN_SLACK: u32 = 4 * SLACK as u32 * PARTS + 1;
/// How far the slots of two copies can lie apart.
const SLOT_SLACK: u64 = (MEAN_SLACK * (TABLES + 1)) as u64;
const RANK_BITS: u32 = 19;
const _: () = assert!(2 * STEPS as u32 * PARTS * (TABLES + 1) < 1 << RANK_BITS);
const _: () = assert!(crate::limits::BOXES_PER_APPEARANCE < 1 << (32 - RANK_BITS));

/// Added to the number of a match that has only the scene in common, so that any copy wins.
const SCENE: u32 = 1 << 31;
const NO_TWIN: u32 = u32::MAX;

pub struct Found<'a> {
    pub appearance: &'a Appearance,
    /// The first with the same picture and the same boxes.
    pub copy: Option<&'a Appearance>,
    /// Without a copy: the first with the same picture.
    pub scene: Option<&'a Appearance>,
    /// No copy was found, and most tables had more candidates than were compared.
    pub crowded: bool,
}

/// The fields that rule out most pairs, kept close together. Rotation changes only the hash.
#[derive(Clone, Copy)]
struct Point {
    coarse: CoarseHash,
    boxes: u16,
    classes: u16,
    /// The mean of the boxes' width plus height.
    size: u16,
    /// The mean of their distance from the image's middle.
    spread: u16,
}

impl Point {
    fn of(appearance: &Appearance) -> Self {
        let boxes = &appearance.boxes.0;
        let mean = |measure: fn(u32, u32) -> u32| {
            let corners = boxes.iter().map(|rounded| rounded.corners.map(u32::from));
            let sum: u32 = corners.map(|[a, b, c, d]| measure(a, c) + measure(b, d)).sum();
            (sum * PARTS).checked_div(boxes.len() as u32).unwrap_or(0) as u16
        };
        Self {
            coarse: appearance.hash.coarse(),
            boxes: boxes.len() as u16,
            classes: boxes.iter().fold(0, |sum, rounded| sum.wrapping_add(rounded.class)),
            size: mean(|low, high| high - low),
            spread: mean(|low, high| (low + high).abs_diff(STEPS.into())),
        }
    }

    /// Without boxes, a copy cannot be distinguished from another frame of the same camera.
    fn may_share_boxes(&self, other: &Self) -> bool {
        let apart = self.size.abs_diff(other.size).max(self.spread.abs_diff(other.spread));
        (self.boxes > 0)
            & (self.boxes == other.boxes)
            & (self.classes == other.classes)
            & (u32::from(apart) <= MEAN_SLACK)
    }

    /// From the top: the bucket in 32 bits, the number of boxes, and their rank.
    fn slot(&self, table: u32, mask: u64) -> u64 {
        let bits = Symmetry::all()
            .map(|symmetry| self.coarse.transformed(symmetry) & mask)
            .fold(u64::MAX, u64::min);
        let bucket = XxHash3_64::oneshot(&bits.to_le_bytes()) >> 32;
        let rank = u32::from(self.size) * (table + 1) + u32::from(self.spread) * (TABLES - table);
        bucket << 32 | u64::from(self.boxes) << RANK_BITS | u64::from(rank)
    }
}

/// A table's bits, with each one's partner across the diagonal. There are enough of them to leave
/// about two unrelated appearances in a bucket.
fn mask(table: u32, appearances: usize) -> u64 {
    let wanted = (appearances.max(1).ilog2() + 3).clamp(8, 24);
    let mut terms: Vec<[u8; 2]> = (1..8).flat_map(|u| (0..=u).map(move |v| [u, v])).collect();
    terms.sort_by_key(|term| XxHash3_64::oneshot_with_seed(table.into(), term));
    terms.into_iter().fold(0, |mask: u64, [u, v]| {
        if mask.count_ones() < wanted { mask | 1 << (8 * u + v) | 1 << (8 * v + u) } else { mask }
    })
}

struct Side<'a> {
    appearances: Vec<&'a Appearance>,
    points: Vec<Point>,
}

impl<'a> Side<'a> {
    fn new(mut appearances: Vec<&'a Appearance>) -> Self {
        appearances.sort_by_cached_key(|appearance| appearance.place);
        Self {
            points: appearances.iter().map(|appearance| Point::of(appearance)).collect(),
            appearances,
        }
    }

    fn sorted(&self, table: u32, mask: u64) -> Vec<(u64, u32)> {
        let slots = self.points.iter().map(|point| point.slot(table, mask));
        let mut entries: Vec<_> = slots.zip(0..).collect();
        entries.sort_unstable();
        entries
    }
}

struct Search<'a> {
    mine: Side<'a>,
    theirs: Option<Side<'a>>,
    /// The lowest offer wins, so the order of the tables does not matter.
    twins: Vec<AtomicU32>,
    crowded_tables: Vec<AtomicU8>,
}

/// Searches `theirs`, or else the earlier ones of `mine`, where scenes are not sought.
pub fn search<'a>(
    mine: Vec<&'a Appearance>,
    theirs: Option<Vec<&'a Appearance>>,
    threads: usize,
) -> impl Iterator<Item = Found<'a>> {
    let search = Search::new(mine, theirs);
    search.for_each_candidate(threads, |at, other| search.compare(at, other));
    (0..search.twins.len()).map(move |at| search.found(at))
}

/// Each appearance with the number of its family: its copies, their copies, and so on.
pub fn families(appearances: Vec<&Appearance>, threads: usize) -> Vec<(&Appearance, usize)> {
    let sets = Mutex::new(DisjointSets::new(appearances.len()));
    let sets = || sets.lock().unwrap_or_else(PoisonError::into_inner);
    let search = Search::new(appearances, None);
    search.for_each_candidate(threads, |at, other| {
        if (other as usize) < at && search.likeness(at, other, true, false).is_some() {
            sets().join(at, other as usize);
        }
    });
    let numbered = search.mine.appearances.iter().enumerate();
    numbered.map(|(at, &appearance)| (appearance, sets().lowest(at))).collect()
}

impl<'a> Search<'a> {
    fn new(mine: Vec<&'a Appearance>, theirs: Option<Vec<&'a Appearance>>) -> Self {
        Self {
            twins: mine.iter().map(|_| AtomicU32::new(NO_TWIN)).collect(),
            crowded_tables: mine.iter().map(|_| AtomicU8::new(0)).collect(),
            mine: Side::new(mine),
            theirs: theirs.map(Side::new),
        }
    }

    fn for_each_candidate(&self, threads: usize, visit: impl Fn(usize, u32) + Sync) {
        parallel::map(TABLES as usize, threads.min(self.twins.len()), |table| {
            self.walk(table as u32, &visit)
        });
    }

    fn searched(&self) -> &Side<'a> {
        self.theirs.as_ref().unwrap_or(&self.mine)
    }

    fn walk(&self, table: u32, visit: impl Fn(usize, u32)) {
        let mask = mask(table, self.searched().appearances.len());
        let mine = self.mine.sorted(table, mask);
        let theirs = self.theirs.as_ref().map(|side| side.sorted(table, mask));
        // Another frame of the same scene can have any boxes.
        let reach = if self.theirs.is_some() { u64::MAX } else { SLOT_SLACK };
        let (theirs, mut at) = (theirs.as_ref().unwrap_or(&mine), 0);
        for &(slot, appearance) in &mine {
            at += theirs[at..].iter().take_while(|entry| entry.0 < slot).count();
            let is_candidate = |entry: &&(u64, u32)| {
                entry.0 >> 32 == slot >> 32 && entry.0.abs_diff(slot) <= reach
            };
            let mut before = theirs[..at].iter().rev().take_while(is_candidate);
            let mut after = theirs[at..].iter().take_while(is_candidate);
            for &(_, other) in before.by_ref().take(WINDOW).chain(after.by_ref().take(WINDOW)) {
                visit(appearance as usize, other);
            }
            let mut beyond = before.next().into_iter().chain(after.next());
            if beyond.any(|entry| entry.0.abs_diff(slot) <= SLOT_SLACK) {
                self.crowded_tables[appearance as usize].fetch_add(1, Relaxed);
            }
        }
    }

    #[inline]
    fn compare(&self, at: usize, other: u32) {
        if self.theirs.is_none() && other as usize >= at {
            return;
        }
        let best = self.twins[at].load(Relaxed);
        let seeks_scene = self.theirs.is_some() && SCENE + other < best;
        if let Some(twin) = self.likeness(at, other, other < best, seeks_scene) {
            self.twins[at].fetch_min(twin, Relaxed);
        }
    }

    /// `other` if it is a copy, or `SCENE + other` if it has only the scene in common.
    #[inline]
    fn likeness(&self, at: usize, other: u32, seeks_copy: bool, seeks_scene: bool) -> Option<u32> {
        let side = self.searched();
        let (point, their_point) = (&self.mine.points[at], &side.points[other as usize]);
        let seeks_copy = seeks_copy && point.may_share_boxes(their_point);
        if !(seeks_copy || seeks_scene) {
            return None;
        }
        let (appearance, theirs) = (self.mine.appearances[at], side.appearances[other as usize]);
        Symmetry::all()
            .filter(|&symmetry| point.coarse.is_near(symmetry, their_point.coarse))
            .filter_map(|symmetry| {
                let copy = seeks_copy && appearance.boxes.are_near(symmetry, &theirs.boxes);
                ((copy || seeks_scene) && appearance.hash.is_near(symmetry, theirs.hash))
                    .then_some(if copy { other } else { SCENE + other })
            })
            .min()
    }

    fn found(&self, at: usize) -> Found<'a> {
        let best = self.twins[at].load(Relaxed);
        let twin = (best != NO_TWIN).then(|| self.searched().appearances[(best % SCENE) as usize]);
        let crowded = u32::from(self.crowded_tables[at].load(Relaxed)) > TABLES / 2;
        Found {
            appearance: self.mine.appearances[at],
            copy: twin.filter(|_| best < SCENE),
            scene: twin.filter(|_| best >= SCENE),
            crowded: crowded && best >= SCENE && self.mine.points[at].boxes > 0,
        }
    }
}
