//! Pairs the records of two versions of a dataset, and counts what differs.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::content::{Aspect, Buffers, Content, Hashes};
use super::tolerance::pair_nearby;
use crate::summary::collections::Lowest;
use crate::summary::merge::{Merge, Merging};
use crate::summary::place::{Place, Text};
use crate::summary::record::Record;

/// Records kept of one version. Past it, both versions keep the same sample of images.
pub const MOST: usize = 5_000_000;

/// Holds at least the `LIMIT` records of the lowest identities, in no order.
#[derive(Default, Serialize, Deserialize)]
pub struct Contents<const LIMIT: usize = MOST> {
    kept: Vec<Content>,
    offered: u64,
    #[serde(skip)]
    buffers: Buffers,
}

impl<const LIMIT: usize> Merge for Contents<LIMIT> {
    fn merge(&mut self, other: Self, by: Merging) {
        self.offered += other.offered;
        for mut content in other.kept {
            content.place.record += by.first_record;
            self.keep(content);
        }
    }
}

impl<const LIMIT: usize> Contents<LIMIT> {
    pub fn add_record(&mut self, record: &Record) {
        let content = Content::of(record, &mut self.buffers);
        self.add(content);
    }

    pub fn add(&mut self, content: Content) {
        self.offered += 1;
        self.keep(content);
    }

    #[inline]
    fn keep(&mut self, content: Content) {
        if self.kept.len() > LIMIT + LIMIT / 8 {
            self.kept.select_nth_unstable_by_key(LIMIT, |content| content.identity);
            self.kept.truncate(LIMIT);
        }
        self.kept.push(content);
    }

    /// The records, in order of identity.
    fn sorted(&self, splits: &[u32]) -> Vec<Item<'_>> {
        let item = |content| Item::new(content, splits);
        let mut items: Vec<_> = self.kept.iter().map(item).collect();
        items.sort_unstable_by_key(|item| item.identity);
        items
    }

    /// The lowest identity for which records may have been rejected.
    fn cut(&self, sorted: &[Item]) -> Option<u128> {
        sorted.get(LIMIT - 1).filter(|_| self.offered > LIMIT as u64).map(|item| item.identity)
    }
}

#[derive(Clone, Copy)]
struct Item<'a> {
    /// These two are copies, so that sorting and counting need not follow `content`.
    identity: u128,
    has_image: bool,
    content: &'a Content,
    split: u32,
}

impl<'a> Item<'a> {
    fn new(content: &'a Content, splits: &[u32]) -> Self {
        let split = splits.get(content.place.file as usize).copied().unwrap_or(0);
        let identity = u128::from_be_bytes(content.identity);
        Self { identity, has_image: content.has_image, content, split }
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct Seen {
    place: Place,
    name: Option<Text>,
    boxes: u32,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct Example {
    new: Option<Seen>,
    old: Option<Seen>,
    aspects: Vec<Aspect>,
}

#[derive(Default, Serialize)]
struct Group {
    count: u64,
    examples: Lowest<Example>,
}

impl Group {
    fn add(&mut self, old: Option<Item>, new: Option<Item>, examples: usize) {
        self.count += 1;
        let seen = |Item { content: it, .. }: Item| Seen {
            place: it.place,
            name: it.name.clone(),
            boxes: it.boxes,
        };
        let place = new.or(old).map(|it| it.content.place);
        let beats = |it: &Example| place < it.new.as_ref().or(it.old.as_ref()).map(|it| it.place);
        self.examples.offer(examples, beats, || Example {
            new: new.map(seen),
            old: old.map(seen),
            aspects: old.zip(new).map_or(Vec::new(), |(a, b)| a.content.differences(b.content)),
        });
    }
}

#[derive(Default, Serialize)]
pub struct Difference {
    added: Group,
    removed: Group,
    changed: Group,
    unchanged: u64,
    /// These are also among the changed or the unchanged.
    moved: Group,
    /// From one split to another.
    moves: BTreeMap<u32, BTreeMap<u32, u64>>,
    aspects: BTreeMap<Aspect, u64>,
    /// The added and the removed records whose image the other version has too.
    copies: [u64; 2],
    /// In each version.
    without_image: [u64; 2],
    sampled: bool,
}

pub fn compare<const LIMIT: usize>(
    versions: [&Contents<LIMIT>; 2],
    splits: [&[u32]; 2],
    examples: usize,
) -> Difference {
    let sorted = [0, 1].map(|side| versions[side].sorted(splits[side]));
    let cut = (0..2).filter_map(|side| versions[side].cut(&sorted[side])).min();
    let mut found = Difference { sampled: cut.is_some(), ..Difference::default() };
    let [old, new] = [0, 1].map(|side| {
        let items = &sorted[side];
        let items =
            &items[..items.partition_point(|item| cut.is_none_or(|cut| item.identity < cut))];
        found.without_image[side] = items.iter().filter(|item| !item.has_image).count() as u64;
        items
    });
    let (mut old, mut new) = (old, new);
    while let Some(next) = old.first().into_iter().chain(new.first()).map(identity).min() {
        let length = |items: &[Item]| items.iter().take_while(|it| identity(it) == next).count();
        let (before, after);
        ((before, old), (after, new)) = (old.split_at(length(old)), new.split_at(length(new)));
        found.add_image(before, after, examples);
    }
    found
}

fn identity(item: &Item) -> u128 {
    item.identity
}

impl Difference {
    /// Takes all the records of one image. The most alike are paired first.
    fn add_image(&mut self, old: &[Item], new: &[Item], examples: usize) {
        if let ([old], [new]) = (old, new) {
            return self.add_pair(*old, *new, examples);
        }
        let in_both = !old.is_empty() && !new.is_empty();
        let mut left = [old.to_vec(), new.to_vec()];
        if in_both {
            for (annotations, split) in [(true, true), (true, false), (false, true), (false, false)]
            {
                let key = |it: &Item| {
                    (annotations.then_some(it.content.annotations), split.then_some(it.split))
                };
                left = pair_off(left, key, |old, new| self.add_pair(old, new, examples));
                if annotations {
                    left = self.pair_close(left, split, examples);
                }
            }
            self.copies[0] += left[1].len() as u64;
            self.copies[1] += left[0].len() as u64;
        }
        left[0].iter().for_each(|&it| self.removed.add(Some(it), None, examples));
        left[1].iter().for_each(|&it| self.added.add(None, Some(it), examples));
    }

    /// Pairs the records that differ only within the tolerance, and returns the rest.
    fn pair_close<'a>(
        &mut self,
        sides: [Vec<Item<'a>>; 2],
        same_split: bool,
        examples: usize,
    ) -> [Vec<Item<'a>>; 2] {
        let reach = sides[0].iter().map(|item| item.content.reach()).fold(0.0, f64::max);
        let take_pair = |old: Item, new: Item| {
            let close = (!same_split || old.split == new.split)
                && old.content.differences(new.content).is_empty();
            if close {
                self.add_pair(old, new, examples);
            }
            close
        };
        pair_nearby(sides, |_, item| item.content.position(), reach, take_pair)
    }

    fn add_pair(&mut self, old: Item, new: Item, examples: usize) {
        let aspects = old.content.differences(new.content);
        if aspects.is_empty() {
            self.unchanged += 1;
        } else {
            self.changed.add(Some(old), Some(new), examples);
            for aspect in aspects {
                *self.aspects.entry(aspect).or_default() += 1;
            }
        }
        if old.split != new.split {
            self.moved.add(Some(old), Some(new), examples);
            *self.moves.entry(old.split).or_default().entry(new.split).or_default() += 1;
        }
    }
}

/// Pairs items with equal keys, and returns the rest.
fn pair_off<'a>(
    mut sides: [Vec<Item<'a>>; 2],
    key: impl Fn(&Item) -> (Option<Hashes>, Option<u32>),
    mut pair: impl FnMut(Item, Item),
) -> [Vec<Item<'a>>; 2] {
    for side in &mut sides {
        // The place comes last, so that no count depends on the order of the records.
        side.sort_unstable_by_key(|it| {
            (key(it), it.split, it.content.annotations, it.content.place)
        });
    }
    let [mut old, mut new] = sides.map(|side| side.into_iter().peekable());
    let mut left = [Vec::new(), Vec::new()];
    while let (Some(&a), Some(&b)) = (old.peek(), new.peek()) {
        match key(&a).cmp(&key(&b)) {
            Ordering::Less => left[0].extend(old.next()),
            Ordering::Greater => left[1].extend(new.next()),
            Ordering::Equal => {
                pair(a, b);
                old.next();
                new.next();
            }
        }
    }
    left[0].extend(old);
    left[1].extend(new);
    left
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn past_the_limit_both_versions_keep_the_lowest_identities_in_any_order() {
        let content = |number: u64| {
            Content::of_bytes(
                Place { file: 0, offset: number, record: number },
                &number.to_le_bytes(),
            )
        };
        let (mut old, mut new) = (Contents::<50>::default(), Contents::<50>::default());
        (0..1000).for_each(|number| old.add(content(number)));
        for part in (0..10).rev() {
            let mut other = Contents::<50>::default();
            (100 * part..100 * (part + 1)).for_each(|number| other.add(content(number)));
            new.merge(other, Merging { first_record: 0, examples: 0 });
        }
        let mut all: Vec<_> =
            (0..1000).map(|number| u128::from_be_bytes(content(number).identity)).collect();
        all.sort_unstable();
        assert_eq!(new.cut(&new.sorted(&[])), Some(all[49]));
        let found = compare([&old, &new], [&[], &[]], 0);
        assert_eq!((found.unchanged, found.added.count, found.removed.count), (49, 0, 0));
        assert!(found.sampled && old.kept.len() < 60);
    }
}
