//! Semantic and panoptic masks: the pixels of each class, and what is odd about them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::collections::Capped;
use super::images::Sizes;
use super::merge::merge_fields;
use super::observation::Observation::*;
use super::observation::{Detail, Notes};
use super::place::Example;
use super::record::Record;
use super::tally::{Keep, Tally};
use crate::image::mask::{PixelCounts, Unmeasured, count_values};
use crate::layout::Role;
use crate::limits;

/// The value that DeepLab and Model Garden exclude from the loss by default.
const IGNORED: u32 = 255;

#[derive(Default, Serialize, Deserialize)]
pub struct Segmentation {
    masks: u64,
    /// The remaining fields cover the masks that could be decoded.
    measured: u64,
    pixels: u64,
    sizes: Sizes,
    /// Each tally counts pixels.
    classes: Capped<i64, Tally, { limits::CLASSES }>,
}

merge_fields!(Segmentation: masks, measured, pixels, sizes, classes);

impl Segmentation {
    #[inline]
    pub fn add(&mut self, record: &Record, notes: &mut Notes, keep: Keep) {
        if let Some(mask) = record.view.first_bytes(Role::Segmentation) {
            self.add_mask(mask, record, notes, keep);
        }
    }

    #[inline(never)]
    fn add_mask(&mut self, mask: &[u8], record: &Record, notes: &mut Notes, keep: Keep) {
        let mut note = |what, detail: Option<Detail>| {
            let example = || detail.into_iter().fold(record.example(), Example::with);
            notes.tally(what).add(record.place, 1, keep, example);
        };
        self.masks += 1;
        let panoptic =
            record.view.layout().is_some_and(|layout| layout.key(Role::SegmentId).is_some());
        let ids = record.view.list(Role::SegmentId).ints();
        let segments: Vec<_> = ids.map(|id| u32::try_from(id).unwrap_or(u32::MAX)).collect();
        let PixelCounts { size, mut pixels, altered } =
            match count_values(mask, panoptic.then_some(&segments)) {
                Ok(counted) => counted,
                Err(Unmeasured::TooLarge) => return note(TooLargeSegmentation, None),
                Err(Unmeasured::Oversized) => return note(OversizedSegmentation, None),
                Err(_) => return note(UndecodableSegmentation, None),
            };
        self.measured += 1;
        self.pixels += u64::from(size.0) * u64::from(size.1);
        self.sizes.add(size);
        if let Some(image) = record.size.filter(|&image| image != size) {
            note(OtherSizeSegmentation, Some(Detail::sizes(size, image)));
        }
        if altered {
            note(AlteredSegmentation, None);
        }
        let mut classes = BTreeMap::new();
        if panoptic {
            for (segment, class) in segments.iter().zip(record.view.list(Role::Label).ints()) {
                *classes.entry(class).or_default() += pixels.remove(segment).unwrap_or(0);
            }
        } else {
            if let Some(&highest) = pixels.keys().rfind(|&&value| value != IGNORED) {
                note(HighestPixelClass(highest), None);
            }
            classes.extend(pixels.into_iter().map(|(value, count)| (i64::from(value), count)));
        }
        for (class, count) in classes.into_iter().filter(|&(_, count)| count > 0) {
            let tally = self.classes.entry(&class, || class);
            tally.add(record.place, count, Keep::NOTHING, || record.example());
        }
    }
}
