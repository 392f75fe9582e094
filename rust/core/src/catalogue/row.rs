//! One record of a block, with its boxes.

use super::HIDDEN;
use crate::layout::Corners;
use crate::summary::{Block, Entry};

#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub index: u32,
    pub file: u32,
    pub record: u64,
    pub entry: &'a Entry,
    pub name: &'a [u8],
    pub corners: &'a [[f32; 4]],
    pub areas: &'a [f32],
    pub classes: &'a [u32],
}

#[derive(Clone, Copy)]
pub struct Object {
    pub number: u32,
    pub class: u32,
    /// In square pixels, or NaN if that is not known.
    pub area: f32,
}

impl<'a> Row<'a> {
    #[inline(always)]
    pub fn new(block: &'a Block, position: usize, index: u32) -> Self {
        let entry = &block.entries[position];
        let before = position.checked_sub(1).map(|before| &block.entries[before]);
        let (boxes, name) = before.map_or((0, 0), |before| (before.boxes_end, before.name_end));
        let boxes = boxes as usize..entry.boxes_end as usize;
        Self {
            index,
            file: block.file,
            record: block.first_record + position as u64,
            entry,
            name: &block.names[name as usize..entry.name_end as usize],
            corners: &block.corners[boxes.clone()],
            areas: &block.areas[boxes.clone()],
            classes: &block.classes[boxes],
        }
    }

    pub fn size(self) -> Option<(u32, u32)> {
        Some(self.entry.size.into()).filter(|&(width, _)| width > 0)
    }

    /// The boxes that are shown.
    #[inline(always)]
    pub fn objects(self) -> impl Iterator<Item = Object> + 'a {
        let boxes = self.areas.iter().zip(self.classes).zip(0..);
        let objects = boxes.map(|((&area, &class), number)| Object { number, class, area });
        objects.filter(|object| object.class != HIDDEN)
    }

    /// A box in normalised coordinates, or NaN if that cannot be known.
    pub fn fractions(self, object: u32) -> [f32; 4] {
        let stored = self.corners[object as usize];
        match self.size() {
            _ if !self.entry.in_pixels => stored,
            Some(size) => Corners(stored).normalised(size).0,
            None => [f32::NAN; 4],
        }
    }
}
