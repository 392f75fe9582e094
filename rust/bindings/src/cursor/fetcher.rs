//! Single records of plain local files, read in any order and from any thread.

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use fastscan_core::scan::{Batch, BatchRecord, Job, Listed};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};
use tfrecord::frame::{Damage, DamageKind, HEADER_BYTES, TRAILER_BYTES, parse_header};
use tfrecord::source::read_exact_at;

use super::fields::Fields;
use super::index::Index;
use super::open_file::changed;
use crate::errors::{self, to_json};
use crate::outcome::new_job;

const FRAMING_BYTES: usize = HEADER_BYTES + TRAILER_BYTES;
/// The memory that a longer record took is given back.
const KEPT_BYTES: usize = 32 << 20;

/// What one read needs. It is kept for the next, since fresh memory is slow to fill.
struct Workspace {
    batch: Batch,
    fields: Fields,
}

/// They are boxed, since each read moves one out and back.
type Idle = Vec<Box<Workspace>>;

/// Returns the same items as a `Cursor`.
#[pyclass(module = "fastscan._core", frozen)]
pub struct Fetcher {
    job: Job,
    layouts: Vec<Py<PyAny>>,
    keys: Option<Vec<Vec<u8>>>,
    is_wanted: Option<Py<PyAny>>,
    raw: bool,
    /// Locked only by the thread that has the GIL, so that `fork` never copies a held lock.
    idle: Mutex<Idle>,
}

#[pymethods]
impl Fetcher {
    #[new]
    #[pyo3(signature = (layouts, settings, *, keys, is_wanted=None, raw=false))]
    fn new(
        layouts: Vec<Py<PyAny>>,
        settings: &str,
        keys: Option<Vec<Vec<u8>>>,
        is_wanted: Option<Py<PyAny>>,
        raw: bool,
    ) -> PyResult<Self> {
        let job = new_job(settings, 1)?;
        Ok(Self { job, layouts, keys, is_wanted, raw, idle: Mutex::default() })
    }

    /// The record at a position of the index, or its damage as JSON.
    fn listed<'py>(
        &self,
        index: &Index,
        position: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, listed) = (position.py(), index.get(position)?);
        let Listed { file, record, offset, length, checksum } = listed;
        let path = index.shown_path(file).bind(py);
        let unreadable = |cause| errors::unreadable(&path.to_string(), cause);
        let open = index.open(py, file).map_err(unreadable)?;
        let item = self.fetch(path, |batch| {
            let frame = batch.space_for_frame(length);
            let outcome = read_exact_at(&open.file, offset, frame);
            open.confirm_unchanged()?;
            outcome?;
            // The checksum also tells of a change that left the file's size and time as they were.
            if !frame.ends_with(&checksum) {
                return Err(changed());
            }
            Ok(batch.keep_in_place(record, offset, length, &self.job.context.layouts))
        });
        if let Some(item) = item.map_err(unreadable)? {
            return Ok(item);
        }
        let damage = Damage {
            kind: DamageKind::CorruptPayload,
            record,
            offset,
            bytes: length as u64,
            claimed: Some((length - FRAMING_BYTES) as u64),
            detail: String::new(),
        };
        Ok(PyString::new(py, &to_json(&damage)?).into_any())
    }

    /// The record at an offset of a file of `size` bytes, or `None` if no intact one starts there.
    fn at<'py>(
        &self,
        path: &Bound<'py, PyAny>,
        size: u64,
        offset: u64,
        record: u64,
    ) -> PyResult<Option<Bound<'py, PyAny>>> {
        let name: PathBuf = path.extract()?;
        let room = size.saturating_sub(offset).checked_sub(FRAMING_BYTES as u64);
        let Some(room) = room.map(|room| room.min(tfrecord::MAX_PAYLOAD_BYTES)) else {
            return Ok(None);
        };
        let item = self.fetch(path, |batch| {
            let (file, mut header) = (File::open(&name)?, [0; HEADER_BYTES]);
            read_exact_at(&file, offset, &mut header)?;
            let Some(length) = parse_header(&header).filter(|&length| length <= room) else {
                return Ok(None);
            };
            let length = length as usize + FRAMING_BYTES;
            read_exact_at(&file, offset, batch.space_for_frame(length))?;
            Ok(batch.keep_in_place(record, offset, length, &self.job.context.layouts))
        });
        item.map_err(|cause| errors::unreadable(&name.to_string_lossy(), cause))
    }
}

impl Fetcher {
    fn idle(&self) -> MutexGuard<'_, Idle> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn new_workspace(&self, py: Python<'_>) -> Box<Workspace> {
        let layouts = self.layouts.iter().map(|layout| layout.clone_ref(py)).collect();
        let is_wanted = self.is_wanted.as_ref().map(|test| test.clone_ref(py));
        let batch = if self.raw { Batch::of_payloads() } else { Batch::new(self.keys.clone()) };
        Box::new(Workspace { batch, fields: Fields::new(layouts, true, is_wanted) })
    }

    /// Runs `read` without the GIL, and converts the record that it leaves in the batch.
    fn fetch<'py>(
        &self,
        path: &Bound<'py, PyAny>,
        read: impl FnOnce(&mut Batch) -> io::Result<Option<BatchRecord>> + Send,
    ) -> io::Result<Option<Bound<'py, PyAny>>> {
        let (py, idle) = (path.py(), self.idle().pop());
        let mut workspace = idle.unwrap_or_else(|| self.new_workspace(py));
        let Workspace { batch, fields } = &mut *workspace;
        let Some(kept) = py.detach(|| read(batch))? else { return Ok(None) };
        let item = match batch.payload(&kept) {
            Some(payload) if self.raw => Ok(PyBytes::new(py, payload).into_any()),
            _ => fields.set_path(path).and_then(|()| fields.of(py, batch, &kept)),
        };
        if kept.length <= KEPT_BYTES {
            self.idle().push(workspace);
        }
        item.map(Some).map_err(io::Error::other)
    }
}
