//! Every record and box of a dataset, for the viewer to filter, count, sort and page through.
//!
//! Records are numbered across the files, and a damaged span takes a number as a record does.

mod counts;
mod filter;
mod findings;
mod pages;
mod row;
mod verdicts;

use std::collections::BTreeSet;

pub use counts::Counts;
pub use filter::{Filter, Sort, View};
pub use findings::{Findings, RuleHits};
pub use pages::{Image, Page};

use crate::limits;
use crate::rewrite::Subset;
use crate::scan::FileReport;
use crate::summary::{Block, Blocks, ClassNames, Entry, Kind, escaped};
use row::Row;

/// The class of a box that a selection left out.
const HIDDEN: u32 = u32::MAX;
/// Stands for the object where the whole record is meant.
const WHOLE: u32 = u32::MAX;

/// A file, a record in it, and perhaps one of the record's objects.
pub type Address = (u32, u64, Option<u32>);
/// The index of a record, and one of its objects or `WHOLE`.
type Mark = (u32, u32);
/// An id and a name, either of which may be lacking.
pub type Class = (Option<i64>, String);

#[derive(serde::Serialize)]
pub struct Totals<'a> {
    records: usize,
    boxes: u64,
    has_masks: bool,
    has_examples: bool,
    classes: &'a [Class],
}

pub struct Catalogue {
    blocks: Vec<Block>,
    /// The index of each block's first record, and at last the number of records.
    firsts: Vec<u32>,
    /// Whether a selection left out each record.
    hidden: Vec<bool>,
    classes: Vec<Class>,
    split_of_file: Vec<u32>,
}

impl Catalogue {
    /// The files must be plain ones, in which every damaged span has a number of its own.
    pub fn new(
        Blocks(mut blocks): Blocks,
        files: &[FileReport],
        names: &ClassNames,
        split_of_file: Vec<u32>,
    ) -> Result<Self, String> {
        let classes = number_classes(&mut blocks, names)?;
        let blocks = with_damage(blocks, files);
        let mut firsts = vec![0u32];
        for (number, block) in blocks.iter().enumerate() {
            let next = firsts[number].checked_add(block.entries.len() as u32);
            firsts.push(next.ok_or("the viewer cannot hold so many records")?);
        }
        let hidden = vec![false; firsts[blocks.len()] as usize];
        Ok(Self { blocks, firsts, hidden, classes, split_of_file })
    }

    pub fn totals(&self) -> Totals<'_> {
        let (mut records, mut boxes, mut has_masks) = (0, 0, false);
        self.for_each_row(|row| {
            records += 1;
            boxes += u64::from(row.entry.boxes);
            has_masks |= row.entry.has_masks;
        });
        let mut entries = self.blocks.iter().flat_map(|block| &block.entries);
        let has_examples = entries.any(|entry| entry.kind == Kind::Example);
        Totals { records, boxes, has_masks, has_examples, classes: &self.classes }
    }

    /// Hides the records and the boxes that are not in the subset.
    pub fn restrict(&mut self, subset: &Subset) {
        for (block, &first) in self.blocks.iter_mut().zip(&self.firsts) {
            let mut start = 0;
            let numbers = (block.first_record..).zip(first as usize..);
            for (entry, (record, index)) in block.entries.iter_mut().zip(numbers) {
                self.hidden[index] = subset.remover_of(block.file, record).is_some();
                let classes = &mut block.classes[start..entry.boxes_end as usize];
                start = entry.boxes_end as usize;
                for (class, object) in classes.iter_mut().zip(0..) {
                    if self.hidden[index] || !subset.keeps_box(block.file, record, object) {
                        *class = HIDDEN;
                    }
                }
                entry.boxes = classes.iter().filter(|&&class| class != HIDDEN).count() as u32;
            }
        }
    }

    fn find(&self, file: u32, record: u64) -> Option<Row<'_>> {
        let is_before = |block: &Block| (block.file, block.first_record) <= (file, record);
        let number = self.blocks.partition_point(is_before).checked_sub(1)?;
        let block = &self.blocks[number];
        (block.file == file && record < block.next_record())
            .then(|| self.row(self.firsts[number] + (record - block.first_record) as u32))
    }

    /// The index must exist.
    fn row(&self, index: u32) -> Row<'_> {
        let number = self.firsts.partition_point(|&first| first <= index) - 1;
        Row::new(&self.blocks[number], (index - self.firsts[number]) as usize, index)
    }

    fn shown_row(&self, index: u32) -> Result<Row<'_>, String> {
        match self.hidden.get(index as usize) {
            Some(false) => Ok(self.row(index)),
            _ => Err(format!("there is no record with the index {index}")),
        }
    }

    #[inline(always)]
    fn for_each_row<'a>(&'a self, mut visit: impl FnMut(Row<'a>)) {
        for (block, &first) in self.blocks.iter().zip(&self.firsts) {
            for (position, index) in (0..block.entries.len()).zip(first..) {
                if !self.hidden[index as usize] {
                    visit(Row::new(block, position, index));
                }
            }
        }
    }
}

/// Gives each box the position of its class among those returned, which are ordered by id. Stored
/// text comes before the name that the id has.
fn number_classes(blocks: &mut [Block], names: &ClassNames) -> Result<Vec<Class>, String> {
    let classes_of = |block: &Block| -> Vec<Class> {
        let table = names.of_file(block.file);
        let name = |id: Option<i64>, text: &[u8]| match text {
            [] => id.and_then(|id| table?.get(&id).cloned()).unwrap_or_default(),
            _ => escaped(text),
        };
        block.stored_classes.iter().map(|(id, text)| (*id, name(*id, text.as_bytes()))).collect()
    };
    let mut distinct = BTreeSet::new();
    for block in blocks.iter() {
        distinct.extend(classes_of(block));
        if distinct.len() > limits::CLASSES {
            return Err(format!("the viewer cannot show more than {} classes", limits::CLASSES));
        }
    }
    let classes = Vec::from_iter(distinct);
    for block in blocks {
        let position = |class: &Class| classes.partition_point(|other| other < class) as u32;
        let positions: Vec<_> = classes_of(block).iter().map(position).collect();
        block.classes.iter_mut().for_each(|class| *class = positions[*class as usize]);
        block.stored_classes = Default::default();
    }
    Ok(classes)
}

/// Orders the blocks, and adds an entry for each number that no intact record has.
fn with_damage(mut blocks: Vec<Block>, files: &[FileReport]) -> Vec<Block> {
    blocks.sort_unstable_by_key(|block| (block.file, block.first_record));
    let (mut intact, mut all) = (blocks.into_iter().peekable(), Vec::new());
    for (report, file) in files.iter().zip(0..) {
        let damaged = |first_record: u64, end: u64| {
            let entries = vec![Entry::default(); end.saturating_sub(first_record) as usize];
            (first_record < end).then(|| Block { file, first_record, entries, ..Block::default() })
        };
        let mut next = 0;
        while let Some(block) = intact.next_if(|block| block.file == file) {
            all.extend(damaged(next, block.first_record));
            next = block.next_record();
            all.push(block);
        }
        all.extend(damaged(next, report.records + report.damaged_spans));
    }
    all
}
