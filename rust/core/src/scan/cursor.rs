//! Reads one file in order, for callers that want the records themselves.

use std::io;

use serde::Deserialize;

use crate::layout::{Layouts, Name, Role};
use crate::summary::{Place, Record, Scratch};
use tfrecord::frame::{Damage, Frame, Item, ReadOptions, Reader};
use tfrecord::source::{Compression, Source};

/// Which records to yield. A record must meet every condition that is set.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Filter {
    /// The first and last record number.
    pub records: Option<(u64, u64)>,
    /// An offset anywhere in the record.
    pub offset: Option<u64>,
    /// The file name, with or without its folder, or the source id. It may be shortened to
    /// `start...end`, as names are in fastscan's output.
    pub name: Option<Vec<u8>>,
    /// A box, or the image, has one of these texts or one of these ids.
    pub class_texts: Vec<Vec<u8>>,
    pub class_ids: Vec<i64>,
    /// Ids that count only in one layout and role, whose label files number by themselves.
    pub class_ids_of: Vec<(usize, Role, i64)>,
    pub boxes: Option<usize>,
    pub image_bytes: Option<usize>,
}

impl Filter {
    fn covers(&self, record: u64, offset: u64, length: u64) -> bool {
        self.records.is_none_or(|(first, last)| (first..=last).contains(&record))
            && self.offset.is_none_or(|at| (offset..offset + length.max(1)).contains(&at))
    }

    fn is_past(&self, record: u64, offset: u64) -> bool {
        self.records.is_some_and(|(_, last)| record > last)
            || self.offset.is_some_and(|at| offset > at)
    }

    fn has_class_condition(&self) -> bool {
        !(self.class_texts.is_empty() && self.class_ids.is_empty() && self.class_ids_of.is_empty())
    }

    fn looks_inside(&self) -> bool {
        self.name.is_some()
            || self.boxes.or(self.image_bytes).is_some()
            || self.has_class_condition()
    }

    /// Whether the record meets the conditions on its content.
    #[inline]
    pub(super) fn holds_for(&self, frame: Frame, layouts: &Layouts, scratch: &mut Scratch) -> bool {
        let place = Place { file: 0, offset: frame.offset, record: frame.record };
        !self.looks_inside()
            || Record::without_masks(place, frame.payload(), layouts, scratch)
                .is_ok_and(|record| self.accepts(&record))
    }

    fn accepts(&self, record: &Record) -> bool {
        let image_bytes = record.image.map(|(bytes, _)| bytes.len());
        self.name.as_ref().is_none_or(|name| is_named(record, name))
            && self.boxes.is_none_or(|count| count == record.count)
            && self.image_bytes.is_none_or(|length| Some(length) == image_bytes)
            && (!self.has_class_condition() || self.has_class(record))
    }

    fn has_class(&self, record: &Record) -> bool {
        let lists = |roles: [Role; 2]| roles.map(|role| record.view.list(role)).into_iter();
        let mut ids = lists([Role::Label, Role::ImageLabel]).flat_map(|list| list.ints());
        let mut texts = lists([Role::Text, Role::ImageText]).flat_map(|list| list.bytes());
        let has_own = |&(layout, role, wanted): &(usize, Role, i64)| {
            record.view.layout_index == Some(layout)
                && record.view.list(role).ints().any(|id| id == wanted)
        };
        // Some layouts store their boxes' ids as floats.
        let mut of_boxes = record.classes().filter_map(|(id, _)| id);
        ids.any(|id| self.class_ids.contains(&id))
            || of_boxes.any(|id| self.class_ids.contains(&id))
            || self.class_ids_of.iter().any(has_own)
            || texts.any(|text| self.class_texts.iter().any(|wanted| wanted == text))
    }
}

fn is_named(record: &Record, wanted: &[u8]) -> bool {
    let matches = |name: &[u8]| {
        name == wanted
            || is_shortened_to(name, wanted)
            || name.ends_with(wanted)
                && name.rsplit(|byte| b"/\\".contains(byte)).next() == Some(wanted)
    };
    [Role::Filename, Role::SourceId]
        .iter()
        .any(|&role| record.view.first_bytes(role).is_some_and(matches))
        || matches!(record.view.name(), Name::Number(id) if id.to_string().as_bytes() == wanted)
}

/// Whether `short` is `name` with its middle replaced by three dots. The name may have dots of its
/// own next to them, so every run of three is tried.
fn is_shortened_to(name: &[u8], short: &[u8]) -> bool {
    const DOTS: &[u8] = b"...";
    name.len() > short.len()
        && (1..short.len().saturating_sub(DOTS.len())).any(|at| {
            let (start, rest) = short.split_at(at);
            rest.strip_prefix(DOTS)
                .is_some_and(|end| name.starts_with(start) && name.ends_with(end))
        })
}

pub struct Cursor {
    reader: Reader,
    filter: Filter,
    scratch: Scratch,
    until: u64,
}

impl Cursor {
    /// `whole` says that the file will be read through, so that reading ahead pays.
    pub fn open(
        source: &dyn Source,
        filter: Filter,
        whole: bool,
        read: &ReadOptions,
        buffer: Vec<u8>,
    ) -> io::Result<Self> {
        let wanted = 0..if whole { source.size().unwrap_or(u64::MAX) } else { 0 };
        let reader = Reader::open(source, wanted, read, buffer)?;
        Ok(Self { reader, filter, scratch: Scratch::default(), until: u64::MAX })
    }

    /// Hands back the buffer, for the next cursor.
    pub fn into_buffer(self) -> Vec<u8> {
        self.reader.into_buffer()
    }

    /// Ends at the first place, from `offset` on, where a new reader could take over. A compressed
    /// file has none.
    pub fn pause_at(&mut self, offset: u64) {
        if self.reader.compression() == Compression::None {
            self.until = offset;
        }
    }

    /// The offset and the number of the next record, once that place is reached.
    pub fn paused_at(&self) -> Option<(u64, u64)> {
        let reader = &self.reader;
        (reader.position() >= self.until && reader.is_synchronised())
            .then(|| (reader.position(), reader.next_record()))
    }

    /// Goes to a record whose location is known. A compressed file is inflated up to there.
    pub fn seek(&mut self, offset: u64, record: u64) {
        self.reader.seek(offset, record);
    }

    /// Gives the next match to `take`, or returns `None` at the end. Damage within the filter's
    /// range is always a match, since the record that is looked for may be what was damaged.
    pub fn next_with<T>(
        &mut self,
        layouts: &Layouts,
        take: impl FnOnce(Result<Frame, Damage>) -> T,
    ) -> io::Result<Option<T>> {
        while self.paused_at().is_none() {
            let Self { reader, filter, scratch, .. } = self;
            if filter.is_past(reader.next_record(), reader.position()) {
                break;
            }
            match reader.read()? {
                None => break,
                Some(Item::Damage(damage)) => {
                    if filter.covers(damage.record, damage.offset, damage.bytes) {
                        return Ok(Some(take(Err(damage))));
                    }
                }
                Some(Item::Record(frame)) => {
                    if filter.covers(frame.record, frame.offset, frame.bytes.len() as u64)
                        && filter.holds_for(frame, layouts, scratch)
                    {
                        return Ok(Some(take(Ok(frame))));
                    }
                }
            }
        }
        self.reader.confirm_unchanged().map(|()| None)
    }
}
