//! What a filter matches: one sorted page of it, or the addresses of all of it.

use std::borrow::Cow;
use std::hint::select_unpredictable;
use std::ops::Range;

use serde::Serialize;
use twox_hash::XxHash3_64;

use super::filter::{Filter, Matcher, Sort, View, is_marked, take_marks};
use super::row::{Object, Row};
use super::verdicts::{ALL, Verdicts};
use super::{Address, Catalogue, Findings, HIDDEN, Mark, WHOLE};
use crate::summary::{Block, Kind};

/// One in so many crops is sampled to learn between which keys a page lies.
const SAMPLE_STEP: usize = 61;

/// Its normalised corners, its class, whether it matches the filter, and its number.
type ShownBox = (f32, f32, f32, f32, u32, bool, u32);

#[derive(Serialize)]
pub struct Image<'a> {
    index: u32,
    name: Option<Cow<'a, str>>,
    file: u32,
    record: u64,
    offset: u64,
    split: u32,
    width: Option<u32>,
    height: Option<u32>,
    kind: Kind,
    has_image: bool,
    has_masks: bool,
    box_count: u32,
    boxes: Vec<ShownBox>,
}

#[derive(Serialize)]
pub struct Crop<'a> {
    index: u32,
    object: u32,
    name: Option<Cow<'a, str>>,
    class: u32,
    #[serde(rename = "box")]
    corners: [f32; 4],
    width: f32,
    height: f32,
}

#[derive(Serialize)]
pub struct Group {
    class: usize,
    count: usize,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Page<'a> {
    Images { total: usize, items: Vec<Image<'a>>, groups: [Group; 0] },
    Crops { total: usize, items: Vec<Crop<'a>>, groups: Vec<Group> },
}

impl Catalogue {
    pub fn page(&self, filter: &Filter, findings: &Findings, wanted: Range<usize>) -> Page<'_> {
        let matcher = Matcher::new(self, filter, findings);
        match filter.view {
            View::Images => self.page_of_images(filter, &matcher, wanted),
            View::Crops => self.page_of_crops(filter, &matcher, wanted),
        }
    }

    pub fn image(&self, index: u32) -> Result<Image<'_>, String> {
        Ok(self.describe(self.shown_row(index)?, |_| true))
    }

    /// The addresses of `items` in order, or with `all`, those of everything else that matches.
    pub fn select(
        &self,
        filter: &Filter,
        findings: &Findings,
        all: bool,
        items: &[(u32, Option<u32>)],
    ) -> Result<Vec<Address>, String> {
        let mut marks = Vec::new();
        for &(index, object) in items {
            let classes = self.shown_row(index)?.classes;
            if let Some(object) = object {
                if classes.get(object as usize).is_none_or(|&class| class == HIDDEN) {
                    return Err(format!("the record with the index {index} has no box {object}"));
                } else if all && filter.view == View::Images {
                    return Err("a box cannot be left out of a selection of images".into());
                }
            }
            marks.push((index, object.unwrap_or(WHOLE)));
        }
        marks.sort_unstable();
        marks.dedup();
        let address =
            |row: Row, object| (row.file, row.record, (object != WHOLE).then_some(object));
        if !all {
            return Ok(marks.iter().map(|&(index, at)| address(self.row(index), at)).collect());
        }
        let (matcher, mut addresses) = (Matcher::new(self, filter, findings), Vec::new());
        matcher.for_each_record(self, |row, found| {
            let mut later = &marks[marks.partition_point(|mark| mark.0 < row.index)..];
            let left_out = take_marks(&mut later, row.index);
            if filter.view == View::Crops {
                let matching = row.objects().filter(|&object| matcher.allows_box(object, found));
                let kept = matching.filter(|object| !is_marked(left_out, object.number));
                addresses.extend(kept.map(|object| address(row, object.number)));
            } else if left_out.is_empty() && matcher.allows_image(row, found) {
                addresses.push(address(row, WHOLE));
            }
        });
        Ok(addresses)
    }

    fn page_of_images(&self, filter: &Filter, matcher: &Matcher, wanted: Range<usize>) -> Page<'_> {
        let mut keys = Vec::with_capacity(self.hidden.len());
        matcher.for_each_record(self, |row, found| {
            if matcher.allows_image(row, found) {
                let area = |object: Object| {
                    select_unpredictable(matcher.allows_box(object, found), object.area, f32::NAN)
                };
                let rank =
                    rank(filter, (row.index, WHOLE), row.entry.boxes, row.objects().map(area));
                keys.push(u64::from(rank) << 32 | u64::from(row.index));
            }
        });
        let total = keys.len();
        let items = sorted_part(&mut keys, wanted).iter().map(|&key| {
            let found = matcher.found_in(key as u32);
            self.describe(self.row(key as u32), |object| matcher.allows_box(object, found))
        });
        Page::Images { total, items: items.collect(), groups: [] }
    }

    /// The keys of all crops would take nearly as much memory as the catalogue. So a sample of them
    /// gives two bounds, and only the keys between those are kept.
    fn page_of_crops(&self, filter: &Filter, matcher: &Matcher, wanted: Range<usize>) -> Page<'_> {
        let key_of = |block: &Block, verdicts: &Verdicts, at: usize| {
            let owner = verdicts.owners[at] as usize;
            let start = owner.checked_sub(1).map_or(0, |before| block.entries[before].boxes_end);
            let (index, object) = (verdicts.first + owner as u32, at as u32 - start);
            let (boxes, areas) = (block.entries[owner].boxes, [block.areas[at]].into_iter());
            u128::from(block.classes[at]) << 96
                | u128::from(rank(filter, (index, object), boxes, areas)) << 64
                | u128::from(index) << 32
                | u128::from(object)
        };
        // A last class, which never counts, stands for the hidden boxes.
        let classes = self.classes.len();
        let (mut counts, mut sample) = (vec![0; classes + 1], Vec::new());
        matcher.for_each_block(self, |block, verdicts| {
            if matcher.allows_file(block.file) {
                for (&class, &bits) in block.classes.iter().zip(&verdicts.boxes) {
                    counts[(class as usize).min(classes)] += usize::from(bits == ALL);
                }
                let sampled = (0..verdicts.boxes.len()).step_by(SAMPLE_STEP);
                let matching = sampled.filter(|&at| verdicts.boxes[at] == ALL);
                sample.extend(matching.map(|at| key_of(block, verdicts, at)));
            }
        });
        let total: usize = counts.iter().sum();
        let wanted = wanted.start.min(total)..wanted.end.min(total);
        let mut margin = 2 * sample.len().isqrt() + 1;
        let (below, mut keys) = loop {
            let mut bound = |at: usize| sorted_part(&mut sample, at..at + 1).first().copied();
            let low = (wanted.start / SAMPLE_STEP).checked_sub(margin).and_then(&mut bound);
            let high = bound(wanted.end / SAMPLE_STEP + margin);
            let (low, high) = (low.unwrap_or(0), high.unwrap_or(u128::MAX));
            let [lowest, highest] = [low, high].map(|key| (key >> 96) as u32);
            let mut below: usize = counts[..lowest as usize].iter().sum();
            let mut keys = Vec::new();
            matcher.for_each_block(self, |block, verdicts| {
                let in_split = matcher.allows_file(block.file);
                for (at, (&class, &bits)) in block.classes.iter().zip(&verdicts.boxes).enumerate() {
                    if class.wrapping_sub(lowest) <= highest - lowest && bits == ALL && in_split {
                        let key = key_of(block, verdicts, at);
                        below += usize::from(key < low);
                        if key.wrapping_sub(low) <= high - low {
                            keys.push(key);
                        }
                    }
                }
            });
            if below <= wanted.start && wanted.end <= below + keys.len() {
                break (below, keys);
            }
            margin *= 8;
        };
        let page = sorted_part(&mut keys, wanted.start - below..wanted.end - below);
        let items = page.iter().filter_map(|&key| {
            let row = self.row((key >> 32) as u32);
            let object = row.objects().find(|object| object.number == key as u32)?;
            let [width, height] = row.entry.sides(row.corners[object.number as usize]);
            Some(Crop {
                index: row.index,
                object: object.number,
                name: name_of(row),
                class: object.class,
                corners: row.fractions(object.number),
                width,
                height,
            })
        });
        let groups = counts.into_iter().enumerate().map(|(class, count)| Group { class, count });
        let groups = groups.filter(|group| group.count > 0).collect();
        Page::Crops { total, items: items.collect(), groups }
    }

    fn describe<'a>(&self, row: Row<'a>, matches: impl Fn(Object) -> bool) -> Image<'a> {
        let boxes = row.objects().map(|object| {
            let [xmin, ymin, xmax, ymax] = row.fractions(object.number);
            (xmin, ymin, xmax, ymax, object.class, matches(object), object.number)
        });
        let (width, height) = row.size().unzip();
        Image {
            index: row.index,
            name: name_of(row),
            file: row.file,
            record: row.record,
            offset: row.entry.offset,
            split: self.split_of_file[row.file as usize],
            width,
            height,
            kind: row.entry.kind,
            has_image: row.entry.has_image,
            has_masks: row.entry.has_masks,
            box_count: row.entry.boxes,
            boxes: boxes.collect(),
        }
    }
}

fn name_of(row: Row<'_>) -> Option<Cow<'_, str>> {
    (!row.name.is_empty()).then(|| String::from_utf8_lossy(row.name))
}

/// Lower ranks come first. What has no box of a known size comes last among the smallest.
#[inline(always)]
fn rank(
    filter: &Filter,
    (index, object): Mark,
    boxes: u32,
    areas: impl Iterator<Item = f32>,
) -> u32 {
    match filter.sort {
        Sort::Order => 0,
        Sort::Random => {
            let place = u64::from(index) << 32 | u64::from(object);
            XxHash3_64::oneshot_with_seed(filter.seed, &place.to_le_bytes()) as u32
        }
        Sort::MostBoxes => !boxes,
        // The bits of positive floats are ordered as the floats are.
        Sort::SmallestBox => {
            areas.map(|area| area.abs().to_bits()).fold(f32::INFINITY.to_bits(), u32::min)
        }
    }
}

/// The keys that would be at `wanted` if all were sorted.
fn sorted_part<T: Ord>(keys: &mut [T], wanted: Range<usize>) -> &[T] {
    let end = wanted.end.min(keys.len());
    if wanted.start >= end {
        return &[];
    }
    keys.select_nth_unstable(end - 1);
    keys[..end].select_nth_unstable(wanted.start);
    keys[wanted.start..end].sort_unstable();
    &keys[wanted.start..end]
}
