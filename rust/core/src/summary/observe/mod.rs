//! Unusual things in records: how often each occurs, and where first. The caller decides whether
//! they matter.

mod boxes;
mod images;
mod keypoints;
mod masks;
mod repeats;
mod shapes;
mod targets;

use serde::{Deserialize, Serialize};

use super::Context;
use super::decoded::Picture;
use super::merge::merge_fields;
use super::observation::{Detail, Notes, Observation};
use super::place::{Example, Text};
use super::record::Record;
use super::source_id;
use super::tally::Keep;
use crate::image::Decoder;
use crate::layout::Role;
use shapes::Shapes;

#[derive(Default, Serialize, Deserialize)]
pub struct Observations {
    notes: Notes,
    /// The box errors in records that cannot be repaired.
    beyond_repair: Notes,
    shapes: Shapes,
    #[serde(skip)]
    box_hashes: Vec<u64>,
    #[serde(skip)]
    decoder: Decoder,
}

merge_fields!(Observations: notes, beyond_repair, shapes; skip box_hashes, decoder);

/// Takes notes on one record.
struct Observer<'a> {
    notes: &'a mut Notes,
    beyond_repair: &'a mut Notes,
    record: &'a Record<'a>,
    keep: Keep,
}

impl Observer<'_> {
    fn note(&mut self, what: Observation, describe: impl FnOnce(Example) -> Example) {
        self.note_many(what, 1, describe);
    }

    fn note_many(
        &mut self,
        what: Observation,
        count: usize,
        describe: impl FnOnce(Example) -> Example,
    ) {
        let (record, tally) = (self.record, self.notes.tally(what));
        tally.add(record.place, count as u64, self.keep, || describe(record.example()));
    }

    /// Notes the boxes at `indexes`, with the first as the example.
    fn note_boxes(&mut self, what: Observation, mut indexes: impl Iterator<Item = usize>) {
        if let Some(first) = indexes.next() {
            self.note_many(what, 1 + indexes.count(), |example| example.of_object(first));
        }
    }

    fn note_beyond_repair(&mut self, what: Observation) {
        let (record, tally) = (self.record, self.beyond_repair.tally(what));
        tally.add(record.place, 1, Keep::NOTHING, || record.example());
    }
}

impl Observations {
    /// Returns what decoding saw of the image.
    #[inline(never)]
    pub fn add(&mut self, record: &Record, context: &Context) -> Picture {
        if !record.is_image() {
            return Picture::Unseen;
        }
        let Self { notes, beyond_repair, shapes, .. } = self;
        let keep = context.settings.keep();
        shapes.add(record, keep);
        let observer = &mut Observer { notes, beyond_repair, record, keep };
        if keep.hits {
            observer.note(Observation::BoxCount(record.count as u64), |example| example);
        }
        boxes::observe(observer);
        repeats::observe(observer, &mut self.box_hashes);
        targets::observe(observer);
        keypoints::observe(observer);
        let picture = images::observe(observer, context, &mut self.decoder);
        masks::observe(observer);
        observe_source_id(observer);
        picture
    }
}

fn observe_source_id(observer: &mut Observer) {
    let Some(id) = observer.record.view.first_bytes(Role::SourceId) else { return };
    if !id.is_empty() && source_id::as_integer(id).is_none() {
        let what = match source_id::as_float(id) {
            Some(_) => Observation::FloatSourceId,
            None => Observation::TextSourceId,
        };
        observer.note(what, |example| example.with(Detail::Text { text: Text::new(id) }));
    }
}
