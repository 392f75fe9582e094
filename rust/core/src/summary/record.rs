//! One record, read and measured once for all the accumulators.

use super::objects::Objects;
use super::place::{Example, Place, Text};
use crate::image::mask::{Measure, SparseMeasurer, Unmeasured, measure_encoded, measure_floats};
use crate::image::{Header, probe};
use crate::layout::{Corners, Ids, Layouts, OVERSHOOT, Role, Slots, View, looks_like_pixels};
use crate::limits;
use tfrecord::example::{Bytes, Floats, List, Malformed};

/// A worker's buffers. With them, reading a record allocates nothing.
#[derive(Default)]
pub struct Scratch {
    slots: Slots,
    boxes: Vec<Corners>,
    masks: Vec<Result<Measure, Unmeasured>>,
    sparse: SparseMeasurer,
    row: Vec<u8>,
}

pub struct Record<'a> {
    pub place: Place,
    pub view: View<'a>,
    /// The number of boxes: the length of the longest coordinate list.
    pub count: usize,
    /// The boxes that have all four coordinates, as stored.
    pub boxes: &'a [Corners],
    pub image: Option<(&'a [u8], Header)>,
    /// Width and height as stored, if both are plausible.
    pub stored_size: Option<(u32, u32)>,
    /// Width and height from the image's header, or else as stored.
    pub size: Option<(u32, u32)>,
    pub mask_list: List<'a>,
    /// `None` where floats do not divide into whole masks.
    pub mask_count: Option<usize>,
    /// The first `limits::MASKS_PER_RECORD` masks.
    pub masks: &'a [Result<Measure, Unmeasured>],
}

impl<'a> Record<'a> {
    /// Reads a record and measures its masks.
    #[inline(always)]
    pub fn read(
        place: Place,
        payload: &'a [u8],
        layouts: &'a Layouts,
        scratch: &'a mut Scratch,
    ) -> Result<Self, Malformed> {
        let Scratch { slots, boxes, masks, sparse, row } = scratch;
        let mut record = Self::unmeasured(place, View::parse(payload, layouts, slots)?, boxes);
        masks.clear();
        match record.mask_list {
            List::Bytes(list) => {
                masks.extend(list.take(limits::MASKS_PER_RECORD).enumerate().map(
                    |(index, bytes)| measure_encoded(bytes, record.relative_box(index), sparse),
                ))
            }
            List::Floats(values) => {
                masks.extend(record.float_masks(values).enumerate().map(|(index, (mask, size))| {
                    Ok(measure_floats(mask, size, record.relative_box(index), row))
                }))
            }
            _ => {}
        }
        record.masks = masks;
        Ok(record)
    }

    /// Reads a record, and leaves `masks` empty.
    pub fn without_masks(
        place: Place,
        payload: &'a [u8],
        layouts: &'a Layouts,
        scratch: &'a mut Scratch,
    ) -> Result<Self, Malformed> {
        let view = View::parse(payload, layouts, &mut scratch.slots)?;
        Ok(Self::unmeasured(place, view, &mut scratch.boxes))
    }

    #[inline(always)]
    fn unmeasured(place: Place, view: View<'a>, boxes: &'a mut Vec<Corners>) -> Self {
        let count = view.read_boxes(boxes);
        let image = view.first_bytes(Role::Image).map(|bytes| (bytes, probe(bytes)));
        let side = |side| u32::try_from(side).ok().filter(|&side| side > 0);
        let stored_size = view.stored_size().and_then(|(w, h)| side(w).zip(side(h)));
        let size = image.and_then(|(_, header)| header.size).or(stored_size);
        let mask_list = view.list(Role::Mask);
        let mask_count = match mask_list {
            List::Floats(values) if values.len() > 0 => stored_size.or(size).and_then(|(w, h)| {
                let (values, pixels) = (values.len() as u64, u64::from(w) * u64::from(h));
                (values % pixels == 0).then_some((values / pixels) as usize)
            }),
            list => Some(list.count()),
        };
        let masks = &[];
        Self { place, view, count, boxes, image, stored_size, size, mask_list, mask_count, masks }
    }

    /// Trainers reshape float masks by the stored size, so that comes first here.
    pub fn float_mask_size(&self) -> Option<(u32, u32)> {
        self.stored_size.or(self.size)
    }

    fn float_masks(&self, values: Floats<'a>) -> impl Iterator<Item = (Floats<'a>, (u32, u32))> {
        let (width, height) = self.float_mask_size().unwrap_or_default();
        let pixels = (width as usize).saturating_mul(height as usize);
        (0..self.mask_count.unwrap_or(0).min(limits::MASKS_PER_RECORD))
            .map(move |index| (values.slice(index * pixels, pixels), (width, height)))
    }

    /// Whether the layout stores pixels by design.
    #[inline]
    pub fn in_pixels(&self) -> bool {
        self.view.layout().is_some_and(|resolved| resolved.layout.pixels)
    }

    /// Whether the boxes are in pixels, although the layout expects normalised coordinates.
    pub fn looks_like_pixels(&self) -> bool {
        !self.in_pixels() && looks_like_pixels(self.boxes) && !self.has_only_bad_fractions()
    }

    /// Whether each box is more likely normalised with a wrong maximum than in pixels at the
    /// origin.
    fn has_only_bad_fractions(&self) -> bool {
        let Some(size) = self.size else { return false };
        self.boxes.iter().filter(|corners| corners.is_usable()).all(|c| c.is_bad_fraction(size))
    }

    /// Whether the record states another size than its image has. Its boxes may then have been
    /// divided by the wrong one.
    pub fn has_stale_size(&self) -> bool {
        self.stored_size.is_some_and(|stored| Some(stored) != self.size)
    }

    /// Whether the record has boxes, and repairs would remove every one of them.
    pub fn has_only_lost_boxes(&self) -> bool {
        let is_lost = |corners: &Corners| {
            !corners.is_usable() || corners.is_within(OVERSHOOT) && corners.clipped().is_empty()
        };
        !self.boxes.is_empty() && self.boxes.iter().all(is_lost)
    }

    /// The size to divide by, if the boxes look like pixels and all fit the image as such. If they
    /// fit another size that the record stores, they may have been drawn on that one.
    pub fn pixel_size(&self) -> Option<(u32, u32)> {
        let fit =
            |size| self.boxes.iter().all(|corners| !corners.is_usable() || corners.fits(size));
        let size = self.size.filter(|&size| self.looks_like_pixels() && fit(size))?;
        let turned = self.image.is_some_and(|(_, header)| header.orientation >= 5);
        let other = |&stored: &_| stored != size && (turned || stored != (size.1, size.0));
        (!self.stored_size.filter(other).is_some_and(fit)).then_some(size)
    }

    /// A box in normalised coordinates, if they can be determined.
    #[inline]
    pub fn relative_box(&self, index: usize) -> Option<Corners> {
        let corners = *self.boxes.get(index)?;
        if self.in_pixels() {
            self.size.map(|size| corners.normalised(size))
        } else {
            Some(corners)
        }
    }

    #[inline(always)]
    pub fn ids_and_texts(&self) -> (Ids<'a>, Bytes<'a>) {
        (self.view.class_ids(), self.view.list(Role::Text).bytes())
    }

    /// The class id and text of each box.
    #[inline(always)]
    pub fn classes(&self) -> impl Iterator<Item = (Option<i64>, Option<&'a [u8]>)> + use<'a> {
        let (mut ids, mut texts) = self.ids_and_texts();
        (0..self.count).map(move |_| (ids.next(), texts.next()))
    }

    #[inline(always)]
    pub fn mask_area(&self, index: usize) -> Option<u64> {
        Some(self.masks.get(index)?.as_ref().ok()?.foreground)
    }

    /// Whether boxes may be repaired: they are complete, and stored as corners from 0 to 1.
    pub fn boxes_can_change(&self) -> bool {
        let as_corners = self
            .view
            .layout()
            .is_some_and(|resolved| !resolved.layout.pixels && !resolved.layout.extents);
        as_corners && self.boxes.len() == self.count && !self.has_several_images()
    }

    /// Combines a hash of each of the record's images, in order. None if they hold no bytes.
    #[inline]
    pub fn hash_images(&self, hash: impl Fn(&[u8]) -> u128) -> Option<u128> {
        let images = self.view.list(Role::Image).bytes();
        let combine = |earlier: u128, next: u128| {
            twox_hash::XxHash3_128::oneshot([earlier, next].map(u128::to_le_bytes).as_flattened())
        };
        images.clone().find(|bytes| !bytes.is_empty())?;
        images.map(hash).reduce(combine)
    }

    pub fn has_several_images(&self) -> bool {
        self.view.list(Role::Image).count() > 1
    }

    /// Whether it is known which entries go with each box. If not, none may be removed.
    pub fn lists_are_aligned(&self) -> bool {
        Objects::of(self).is_ok()
    }

    /// Whether the payload has feature lists, which makes it a `SequenceExample`.
    #[inline]
    pub fn is_sequence(&self) -> bool {
        self.view.is_sequence()
    }

    /// Whether the record is one image in a known layout. A sequence's context is not.
    #[inline]
    pub fn is_image(&self) -> bool {
        self.view.is_image()
    }

    #[cold]
    pub fn example(&self) -> Example {
        Example { name: Text::of_name(self.view.name()), ..Example::at(self.place) }
    }
}
