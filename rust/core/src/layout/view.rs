//! One record seen through a layout. Values are as stored: nothing is clipped or reordered.

use std::cell::Cell;
use std::ops::Range;

use super::boxes::Corners;
use super::keys::{Layouts, Resolved, UNUSED};
use super::slots::Slots;
use super::{Role, Watched};
use tfrecord::example::{List, Malformed, PayloadInfo, Quirks, for_each_feature_list};

/// The name that a record gives its image.
#[derive(Clone, Copy)]
pub enum Name<'a> {
    None,
    Text(&'a [u8]),
    Number(i64),
}

pub struct View<'a> {
    pub payload: &'a [u8],
    pub info: &'a PayloadInfo,
    /// The index of the record's layout; `None` if it has none of the known keys.
    pub layout_index: Option<usize>,
    layout: Option<&'a Resolved>,
    roles: &'a [u8; Role::COUNT],
    slots: &'a Slots,
    quirks: Cell<Quirks>,
}

impl<'a> View<'a> {
    #[inline(always)]
    pub fn parse(
        payload: &'a [u8],
        layouts: &'a Layouts,
        slots: &'a mut Slots,
    ) -> Result<Self, Malformed> {
        slots.fill(payload, layouts)?;
        let info = &slots.info;
        let layout_index = layouts.choose(slots.present());
        let layout = layout_index.and_then(|index| layouts.all().get(index));
        let roles = layout.map_or(&[UNUSED; Role::COUNT], |layout| &layout.roles);
        let quirks = Cell::new(info.quirks);
        Ok(Self { payload, info, layout_index, layout, roles, slots, quirks })
    }

    #[inline(always)]
    pub fn layout(&self) -> Option<&'a Resolved> {
        self.layout
    }

    /// The quirks of the outer message and of the lists that were read so far.
    pub fn quirks(&self) -> Quirks {
        self.quirks.get()
    }

    #[inline(always)]
    pub fn slot(&self, slot: u8) -> List<'a> {
        match self.slots.feature(slot, self.payload) {
            Some(feature) => List::parse_with_quirks(feature, &self.quirks),
            None => List::None,
        }
    }

    #[inline(always)]
    pub fn list(&self, role: Role) -> List<'a> {
        self.slot(self.roles[role as usize])
    }

    /// A bit for each known key that the record has.
    #[inline(always)]
    pub fn present(&self) -> u64 {
        self.slots.present()
    }

    /// The slot of the layout's watched key at `position`, if the record has that key.
    pub fn watched_slot(&self, position: usize) -> Option<u8> {
        let slot = *self.layout?.watched.get(position)?;
        self.slots.feature(slot, self.payload).map(|_| slot)
    }

    /// Whether the record's layout watches this key.
    pub fn watches(&self, layouts: &Layouts, key: &[u8]) -> bool {
        let found = self.layout.zip(layouts.slot(key));
        found.is_some_and(|(layout, slot)| layout.watched_keys >> slot & 1 == 1)
    }

    #[inline(always)]
    pub fn has_only_watched_keys(&self) -> bool {
        let watched = self.layout.map_or(0, |layout| layout.watched_keys);
        (self.present() & watched).count_ones() as usize == self.info.entries
    }

    /// Which objects are crowds, and the weight of each.
    #[inline(always)]
    pub fn crowds_and_weights(&self) -> [List<'a>; 2] {
        let [crowds, weights] =
            self.layout.map_or([UNUSED; 2], |resolved| resolved.crowds_and_weights);
        [self.slot(crowds), self.slot(weights)]
    }

    /// Each watched key of the layout, with its list.
    pub fn watched(&self) -> impl Iterator<Item = (&'a Watched, List<'a>)> {
        let keys = self
            .layout()
            .into_iter()
            .flat_map(|resolved| resolved.layout.watched.iter().zip(&resolved.watched));
        keys.map(|(watched, &slot)| (watched, self.slot(slot)))
    }

    /// The list of the first watched key that is `wanted`.
    pub fn watched_list(&self, wanted: impl Fn(&str) -> bool) -> List<'a> {
        let Some(Resolved { layout, watched, .. }) = self.layout else { return List::None };
        let position = layout.watched.iter().position(|list| wanted(&list.key));
        position.map_or(List::None, |at| self.slot(watched[at]))
    }

    /// Every serialised feature but the lists of the objects, the image, its names and its format.
    #[inline]
    pub fn other_features(&self) -> impl Iterator<Item = &'a [u8]> {
        self.slots.with_unknown(self.layout.map_or(0, |layout| layout.other_keys), self.payload)
    }

    #[inline]
    pub fn is_sequence(&self) -> bool {
        let mut lists = 0;
        self.info.second_field
            && for_each_feature_list(self.payload, |_, _| lists += 1).is_ok()
            && lists > 0
    }

    #[inline]
    pub fn is_image(&self) -> bool {
        self.layout_index.is_some() && (self.has_box_keys() || !self.is_sequence())
    }

    pub fn has_box_keys(&self) -> bool {
        self.layout().is_some_and(|layout| layout.box_keys & self.slots.present() != 0)
    }

    #[inline(always)]
    pub fn first_bytes(&self, role: Role) -> Option<&'a [u8]> {
        self.list(role).bytes().next()
    }

    /// The stored width and height, whatever their values.
    #[inline(always)]
    pub fn stored_size(&self) -> Option<(i64, i64)> {
        Some((self.list(Role::Width).ints().next()?, self.list(Role::Height).ints().next()?))
    }

    /// The file name, or else the source id.
    pub fn name(&self) -> Name<'a> {
        let text = |role| self.first_bytes(role).filter(|text| !text.is_empty());
        match text(Role::Filename).or_else(|| text(Role::SourceId)) {
            Some(text) => Name::Text(text),
            None => self.list(Role::SourceId).ints().next().map_or(Name::None, Name::Number),
        }
    }

    /// Fills `boxes` with those that have all four coordinates, and returns the record's number of
    /// boxes, which is the length of its longest coordinate list.
    #[inline(always)]
    pub fn read_boxes(&self, boxes: &mut Vec<Corners>) -> usize {
        boxes.clear();
        self.read_usual_boxes(boxes).unwrap_or_else(|| self.read_any_boxes(boxes))
    }

    #[inline(always)]
    fn short_floats(&self, role: Role) -> Option<&'a [[u8; 4]]> {
        let feature = self.slots.feature(self.roles[role as usize], self.payload)?;
        let List::Floats(floats) = List::parse_short(feature)? else { return None };
        floats.packed()
    }

    /// The fast path for four short lists of corners, all of one length.
    #[inline(always)]
    fn read_usual_boxes(&self, boxes: &mut Vec<Corners>) -> Option<usize> {
        let joined = self.slots.feature(self.roles[Role::Bbox as usize], self.payload);
        if self.layout?.layout.extents || joined.is_some() {
            return None;
        }
        let (xmin, ymin) = (self.short_floats(Role::Xmin)?, self.short_floats(Role::Ymin)?);
        let (xmax, ymax) = (self.short_floats(Role::Xmax)?, self.short_floats(Role::Ymax)?);
        let count = xmin.len();
        if ymin.len() != count || xmax.len() != count || ymax.len() != count {
            return None;
        }
        let corners = xmin.iter().zip(ymin).zip(xmax.iter().zip(ymax));
        boxes.extend(
            corners.map(|((a, b), (c, d))| Corners([*a, *b, *c, *d].map(f32::from_le_bytes))),
        );
        Some(count)
    }

    /// The general path, which adds to `boxes`.
    #[inline(never)]
    pub fn read_any_boxes(&self, boxes: &mut Vec<Corners>) -> usize {
        let Some(Resolved { layout, .. }) = self.layout() else { return 0 };
        let count = match self.list(Role::Bbox) {
            List::None => {
                let [xmin, ymin, xmax, ymax] = Role::CORNERS.map(|role| self.list(role));
                let corners =
                    xmin.floats().zip(ymin.floats()).zip(xmax.floats().zip(ymax.floats()));
                boxes.extend(corners.map(|((a, b), (c, d))| Corners([a, b, c, d])));
                xmin.count().max(ymin.count()).max(xmax.count().max(ymax.count()))
            }
            joined => {
                let values = joined.floats();
                boxes.extend((0..values.len() / 4).map(|index| {
                    Corners(layout.order.map(|at| values.get(4 * index + at).unwrap_or(f32::NAN)))
                }));
                joined.count().div_ceil(4)
            }
        };
        if layout.extents {
            for Corners([x, y, width, height]) in boxes {
                (*width, *height) = (*x + *width, *y + *height);
            }
        }
        count
    }

    /// A box's four values in the order of the record: that of its one list, if it has one.
    pub fn in_stored_order(&self, corners: Corners) -> [f32; 4] {
        let joined = self.slots.feature(self.roles[Role::Bbox as usize], self.payload).is_some();
        let mut values = corners.0;
        if let Some(Resolved { layout, .. }) = self.layout.filter(|_| joined) {
            layout.order.iter().zip(corners.0).for_each(|(&at, value)| values[at] = value);
        }
        values
    }

    /// The boxes at `indexes`, with NaN for each coordinate that is not stored.
    #[cold]
    pub fn incomplete_boxes(&self, indexes: Range<usize>) -> Vec<[f32; 4]> {
        let Some(Resolved { layout, .. }) = self.layout() else { return Vec::new() };
        let (joined, apart) = (self.list(Role::Bbox), Role::CORNERS.map(|role| self.list(role)));
        let corners = |index| {
            let value = |at: usize| match joined {
                List::None => apart[at].floats().get(index),
                _ => joined.floats().get(4 * index + layout.order[at]),
            };
            let [x, y, c, d] = [0, 1, 2, 3].map(|at| value(at).unwrap_or(f32::NAN));
            if layout.extents { [x, y, x + c, y + d] } else { [x, y, c, d] }
        };
        indexes.map(corners).collect()
    }
}
