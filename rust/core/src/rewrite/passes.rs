//! Read-only scans of a split, which decide what to write.

use std::collections::BTreeMap;
use std::ops::Range;

use super::edit::{Editor, Edits};
use super::merge::Merged;
use crate::parallel;
use crate::scan::{Input, Job, ReadError};
use crate::summary::{Merge, Place, Record, Scratch, SkipReason, Summary};
use tfrecord::frame::{Item, Reader};

const LARGE_BYTES: usize = 16 << 10;
const HELD_BYTES: usize = 8 << 20;
const HELD_RECORDS: usize = 1 << 15;
const SHARE_RECORDS: usize = 512;

/// Visits each record and each piece of damage of one input, in order.
pub fn for_each_item<E: From<ReadError>>(
    job: &Job,
    file: u32,
    input: &Input,
    mut visit: impl FnMut(Place, Item) -> Result<(), E>,
) -> Result<(), E> {
    let unreadable = |cause| ReadError { file, cause };
    let mut reader = Reader::from_source(&*input.source, &job.read).map_err(unreadable)?;
    while let Some(item) = reader.read().map_err(unreadable)? {
        let (offset, record) = match &item {
            Item::Record(frame) => (frame.offset, frame.record),
            Item::Damage(damage) => (damage.offset, damage.record),
        };
        visit(Place { file, offset, record }, item)?;
    }
    Ok(reader.confirm_unchanged().map_err(unreadable)?)
}

/// Maps the payloads on several threads, each with a `State` of its own, and visits the results
/// in order.
pub(super) fn map_payloads<State: Default, T: Send>(
    job: &Job,
    file: u32,
    input: &Input,
    map: impl Fn(&mut State, Place, &[u8]) -> T + Sync,
    mut visit: impl FnMut(T),
) -> Result<(), ReadError> {
    let (mut own_state, mut bytes) = (State::default(), Vec::new());
    let mut held: Vec<(Place, Range<usize>)> = Vec::new();
    let map_held = |held: &mut Vec<(Place, Range<usize>)>, bytes: &mut Vec<u8>| {
        let shares: Vec<_> = held.chunks(SHARE_RECORDS).collect();
        let results = parallel::map(shares.len(), job.threads, |share| {
            let mut state = State::default();
            let each = shares[share].iter();
            each.map(|(place, span)| map(&mut state, *place, &bytes[span.clone()]))
                .collect::<Vec<_>>()
        });
        held.clear();
        bytes.clear();
        results.into_iter().flatten()
    };
    for_each_payload(job, file, input, |place, payload| {
        // Copying a large record for another thread takes as long as mapping it here.
        let is_large = payload.len() > LARGE_BYTES;
        if is_large || bytes.len() >= HELD_BYTES || held.len() >= HELD_RECORDS {
            map_held(&mut held, &mut bytes).for_each(&mut visit);
        }
        if is_large {
            return visit(map(&mut own_state, place, payload));
        }
        held.push((place, bytes.len()..bytes.len() + payload.len()));
        bytes.extend_from_slice(payload);
    })?;
    map_held(&mut held, &mut bytes).for_each(visit);
    Ok(())
}

fn for_each_payload(
    job: &Job,
    file: u32,
    input: &Input,
    mut visit: impl FnMut(Place, &[u8]),
) -> Result<(), ReadError> {
    for_each_item(job, file, input, |place, item| {
        if let Item::Record(frame) = item {
            visit(place, frame.payload());
        }
        Ok(())
    })
}

/// Summarises the records as the edits leave them, at the places where they are stored.
pub fn preview(job: &Job, inputs: &[Input], edits: &Edits) -> Result<Summary, ReadError> {
    let (context, mut editor, mut scratch) = (&job.context, Editor::default(), Scratch::default());
    let mut whole = Summary::new(&context.settings);
    for (file, input) in (0..).zip(inputs) {
        let mut summary = Summary::new(&context.settings);
        for_each_payload(job, file, input, |place, payload| {
            let edited = editor.as_requested(place, payload, context.layouts_of(file), edits);
            summary.add_payload(place, edited.as_deref().unwrap_or(payload), context, &mut scratch);
        })?;
        whole.merge(summary, context.merging(0));
    }
    Ok(whole)
}

/// Joins the objects of each image's records, without those that the subset of `edits` leaves out.
pub fn merge_copies(
    job: &Job,
    inputs: &[Input],
    copies: &[Vec<Place>],
    edits: &Edits,
) -> Result<Vec<Result<Merged, SkipReason>>, ReadError> {
    let places = copies
        .iter()
        .enumerate()
        .flat_map(|(image, places)| places.iter().map(move |&at| (at, image)));
    let images: BTreeMap<_, _> = places.map(|(at, image)| ((at.file, at.offset), image)).collect();
    let (mut merges, mut scratch) = (vec![Ok(Merged::default()); copies.len()], Scratch::default());
    let mut editor = Editor::default();
    for (file, input) in (0..).zip(inputs) {
        if images.range((file, 0)..=(file, u64::MAX)).next().is_none() {
            continue;
        }
        for_each_payload(job, file, input, |place, payload| {
            let Some(&image) = images.get(&(file, place.offset)) else { return };
            let Ok(merged) = &mut merges[image] else { return };
            let layouts = job.context.layouts_of(file);
            let selected = editor.selected(place, payload, layouts, edits).payload;
            let payload = selected.as_deref().unwrap_or(payload);
            let record = Record::without_masks(place, payload, layouts, &mut scratch);
            if let Err(reason) =
                record.map_err(|_| SkipReason::FixedBoxes).and_then(|record| merged.add(&record))
            {
                merges[image] = Err(reason);
            }
        })?;
    }
    Ok(merges)
}
