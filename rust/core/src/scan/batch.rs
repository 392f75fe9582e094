//! A few records, cut down to the wanted features, so that they outlive the reader's window.

use std::collections::{HashSet, VecDeque};
use std::io;
use std::ops::Range;

use super::cursor::Cursor;
use crate::layout::{Layouts, Name, Slots, View};
use crate::message::is_another_type;
use crate::summary::Text;
use tfrecord::example::{Entry, List, for_each_entry, for_each_feature_list};
use tfrecord::frame::{Damage, Frame, HEADER_BYTES};

/// A batch ends once its records took up this much of the file.
const BATCH_BYTES: usize = 1 << 20;

type Span = Range<usize>;

/// A record of a batch, which holds its bytes.
#[derive(Default)]
pub struct BatchRecord {
    pub record: u64,
    pub offset: u64,
    /// Of the whole payload.
    pub length: usize,
    pub layout: Option<usize>,
    pub is_example: bool,
    /// Kept only where it is not read as features.
    payload: Option<Span>,
    name: Option<Span>,
    entries: Span,
    feature_lists: Vec<(Span, Vec<Span>)>,
}

#[derive(Default)]
pub struct Batch {
    /// Sorted by `by_length`. `None` wants every key.
    wanted: Option<Vec<Vec<u8>>>,
    /// Payloads are kept whole, and are not parsed.
    raw: bool,
    items: VecDeque<Result<BatchRecord, Damage>>,
    entries: Vec<(Span, Span)>,
    bytes: Vec<u8>,
    names: Vec<u8>,
    slots: Slots,
}

/// An order in which most comparisons need not look at the bytes.
fn by_length(key: &[u8]) -> (usize, &[u8]) {
    (key.len(), key)
}

fn store(bytes: &mut Vec<u8>, more: &[u8]) -> Span {
    bytes.extend_from_slice(more);
    bytes.len() - more.len()..bytes.len()
}

/// Of a repeated key, only the last value counts.
fn counts_as_malformed<'a, T>(
    entries: &[(Span, T)],
    at: impl Fn(&Span) -> &'a [u8],
    is_malformed: impl Fn(&T) -> bool,
) -> bool {
    let mut later = HashSet::new();
    entries.iter().any(|(_, value)| is_malformed(value))
        && entries.iter().rev().any(|(key, value)| later.insert(at(key)) && is_malformed(value))
}

impl Batch {
    pub fn new(mut wanted: Option<Vec<Vec<u8>>>) -> Self {
        wanted.iter_mut().for_each(|keys| keys.sort_by(|a, b| by_length(a).cmp(&by_length(b))));
        Self { wanted, ..Self::default() }
    }

    pub fn of_payloads() -> Self {
        Self { raw: true, ..Self::default() }
    }

    pub fn clear(&mut self) {
        self.items.clear();
        self.entries.clear();
        self.bytes.clear();
        self.names.clear();
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    /// Replaces the items by the cursor's next ones. Returns false if the cursor has ended.
    pub fn fill(
        &mut self,
        cursor: &mut Cursor,
        layouts: &Layouts,
        most: usize,
    ) -> io::Result<bool> {
        self.clear();
        let mut passed = 0;
        while self.items.len() < most && passed < BATCH_BYTES {
            let item = cursor.next_with(layouts, |item| {
                item.map(|frame| {
                    passed += frame.bytes.len();
                    if self.raw {
                        return self.keep_payload(frame);
                    }
                    // If every key is wanted, one long copy is quicker than many short ones.
                    let copy =
                        self.wanted.is_none().then(|| store(&mut self.bytes, frame.payload()));
                    self.keep(frame, layouts, copy.map(|span| span.start))
                })
            })?;
            let Some(item) = item else { return Ok(false) };
            self.items.push_back(item);
        }
        Ok(true)
    }

    #[inline]
    fn keep_payload(&mut self, frame: Frame) -> BatchRecord {
        BatchRecord { payload: Some(store(&mut self.bytes, frame.payload())), ..Default::default() }
    }

    /// Where to read one whole record to, for [`keep_in_place`](Self::keep_in_place).
    pub fn space_for_frame(&mut self, length: usize) -> &mut [u8] {
        self.bytes.resize(self.bytes.len().max(length), 0);
        &mut self.bytes[..length]
    }

    /// Makes that record the only one of the batch, without a copy. `None` if it is damaged.
    pub fn keep_in_place(
        &mut self,
        record: u64,
        offset: u64,
        length: usize,
        layouts: &Layouts,
    ) -> Option<BatchRecord> {
        let bytes = std::mem::take(&mut self.bytes);
        self.clear();
        let kept = Frame::verified(record, offset, &bytes[..length]).map(|frame| {
            if !self.raw {
                return self.keep(frame, layouts, Some(HEADER_BYTES));
            }
            let length = frame.payload().len();
            let payload = Some(HEADER_BYTES..HEADER_BYTES + length);
            BatchRecord { payload, length, ..Default::default() }
        });
        self.bytes = bytes;
        kept
    }

    /// Whether TensorFlow can parse the record and all of its wanted lists. It empties the batch.
    pub(super) fn can_parse(&mut self, frame: Frame, layouts: &Layouts) -> bool {
        self.clear();
        let kept = self.keep(frame, layouts, Some(0));
        let at = |span: &Span| &frame.payload()[span.clone()];
        let is_malformed = |span: &Span| matches!(List::parse(at(span)), List::Malformed);
        kept.is_example
            && !counts_as_malformed(&self.entries, at, is_malformed)
            && !counts_as_malformed(&kept.feature_lists, at, |steps| steps.iter().any(is_malformed))
    }

    /// `held_at` is where the batch has the whole payload. Otherwise the wanted parts are copied.
    fn keep(&mut self, frame: Frame, layouts: &Layouts, held_at: Option<usize>) -> BatchRecord {
        let Self { wanted, entries, bytes, names, slots, .. } = self;
        let Frame { record, offset, .. } = frame;
        let payload = frame.payload();
        let is_wanted = |key: &[u8]| {
            let find = |wanted_key: &Vec<u8>| by_length(wanted_key).cmp(&by_length(key));
            wanted.as_ref().is_none_or(|keys| keys.binary_search_by(find).is_ok())
        };

        let mut span_of = |part: &[u8]| match held_at {
            // An empty part need not point into the payload.
            Some(_) if part.is_empty() => 0..0,
            Some(start) => {
                let start = start + (part.as_ptr().addr() - payload.as_ptr().addr());
                start..start + part.len()
            }
            None => store(bytes, part),
        };

        let (first, mut fatal) = (entries.len(), Vec::new());
        let info = for_each_entry(payload, |Entry { key, value }| {
            if is_wanted(key) {
                let entry = (span_of(key), span_of(value));
                if List::has_unknown_kind(value) {
                    fatal.push(entry.clone());
                }
                entries.push(entry);
            }
        });
        // These come again at the end, where no repeat of their key replaces them.
        entries.append(&mut fatal);

        let mut feature_lists = Vec::new();
        let keep_steps = |key, steps: Vec<&[u8]>| {
            if is_wanted(key) {
                let steps = steps.iter().map(|step| span_of(step)).collect();
                feature_lists.push((span_of(key), steps));
            }
        };
        if info.is_ok_and(|info| info.second_field)
            && for_each_feature_list(payload, keep_steps).is_err()
        {
            feature_lists.clear();
        }

        let view = View::parse(payload, layouts, slots).ok();
        let name = view.as_ref().and_then(|view| match view.name() {
            Name::Text(text) => Some(store(names, Text::cut(text))),
            other => Text::of_name(other).map(|text| store(names, text.as_bytes())),
        });
        let has_features = info.is_ok_and(|info| !is_another_type(payload, &info));
        BatchRecord {
            payload: (!has_features).then(|| span_of(payload)),
            record,
            offset,
            length: payload.len(),
            layout: view.filter(View::is_image).and_then(|view| view.layout_index),
            is_example: info.is_ok(),
            name,
            entries: first..entries.len(),
            feature_lists,
        }
    }

    #[inline]
    pub fn pop(&mut self) -> Option<Result<BatchRecord, Damage>> {
        self.items.pop_front()
    }

    #[inline]
    pub fn payload(&self, kept: &BatchRecord) -> Option<&[u8]> {
        kept.payload.as_ref().map(|span| self.at(span))
    }

    pub fn name(&self, kept: &BatchRecord) -> Option<&[u8]> {
        kept.name.clone().map(|span| &self.names[span])
    }

    /// Of a repeated key, the last counts.
    #[inline]
    pub fn entries(&self, kept: &BatchRecord) -> impl ExactSizeIterator<Item = Entry<'_>> + Clone {
        let entries = self.entries[kept.entries.clone()].iter();
        entries.map(|(key, value)| Entry { key: self.at(key), value: self.at(value) })
    }

    /// Each key, with the serialised `Feature` of every step.
    pub fn feature_lists(&self, kept: &BatchRecord) -> impl Iterator<Item = (&[u8], Vec<&[u8]>)> {
        let lists = kept.feature_lists.iter();
        lists.map(|(key, steps)| (self.at(key), steps.iter().map(|step| self.at(step)).collect()))
    }

    #[inline]
    fn at(&self, span: &Span) -> &[u8] {
        &self.bytes[span.clone()]
    }
}
