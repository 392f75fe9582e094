//! Records one at a time, as Python objects.

mod fetcher;
mod fields;
mod file;
mod index;
mod message;
mod open_file;
mod values;

use std::sync::{Arc, Mutex, PoisonError};

use fastscan_core::image::mask::{SparseMeasurer, measure_encoded};
use fastscan_core::image::probe;
use fastscan_core::scan::{self as core, Batch, Filter, Job};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};

pub use self::fetcher::Fetcher;
use self::fields::Fields;
use self::file::File;
pub use self::index::Index;
pub use self::message::{find_images, message_fields};
use crate::errors::{from_json, to_json};
use crate::inputs::{Described, Inputs};
use crate::outcome::new_job;
use crate::run::run;

const BATCH_RECORDS: usize = 1024;

/// Reads one file after another. It yields damage as JSON, and a record as the dictionary of its
/// fields. That comes in a pair if TensorFlow rejects one of its lists, or if the payload is not an
/// Example, and the payload is then the second item.
///
/// With `raw`, it yields only payloads, and stops at each damaged span. `take_damage` gives that.
#[pyclass(module = "fastscan._core")]
pub struct Cursor {
    job: Arc<Job>,
    filter: Filter,
    /// The mutex only makes the class `Sync`.
    file: Mutex<Option<File>>,
    batch: Batch,
    /// The length of the next batch; `None` at the end.
    most: Option<usize>,
    fields: Fields,
    raw: bool,
    damage: Option<String>,
}

#[pymethods]
impl Cursor {
    #[new]
    #[pyo3(signature = (layouts, settings, *, filter, keys, numpy, is_wanted=None, raw=false))]
    fn new(
        layouts: Vec<Py<PyAny>>,
        settings: &str,
        filter: &str,
        keys: Option<Vec<Vec<u8>>>,
        numpy: bool,
        is_wanted: Option<Py<PyAny>>,
        raw: bool,
    ) -> PyResult<Self> {
        Ok(Self {
            job: Arc::new(new_job(settings, 1)?),
            filter: from_json(filter)?,
            file: Mutex::new(None),
            batch: if raw { Batch::of_payloads() } else { Batch::new(keys) },
            most: None,
            fields: Fields::new(layouts, numpy, is_wanted),
            raw,
            damage: None,
        })
    }

    #[pyo3(signature = (input, *, whole))]
    fn open(&mut self, input: &Bound<'_, PyAny>, whole: bool) -> PyResult<()> {
        self.fields.set_path(&input.getattr(pyo3::intern!(input.py(), "path"))?)?;
        let (earlier, filter) = (self.file().take(), self.filter.clone());
        let file = File::open(input.py(), input.extract()?, &self.job, filter, whole, earlier)?;
        *self.file() = Some(file);
        self.restart();
        Ok(())
    }

    /// Goes to a record, and ends at the first chance from the offset `until` on.
    #[pyo3(signature = (offset, record, until=u64::MAX))]
    fn seek(&mut self, offset: u64, record: u64, until: u64) {
        if let Some(file) = self.file() {
            file.cursor.pause_at(until);
            // A seek would drop a fault of the compression that lies at the very start.
            if until == u64::MAX || offset > 0 {
                file.cursor.seek(offset, record);
            }
        }
        self.restart();
    }

    /// The offset and the number of the next record, if `until` was reached.
    fn paused_at(&mut self) -> Option<(u64, u64)> {
        self.file().as_ref()?.cursor.paused_at()
    }

    fn take_damage(&mut self) -> Option<String> {
        self.damage.take()
    }

    fn __iter__(this: Bound<'_, Self>) -> Bound<'_, Self> {
        this
    }

    /// Converting one record at a time lets each have the memory that the last one gave up.
    fn __next__<'py>(&mut self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        if self.batch.is_empty() {
            self.refill(py)?;
        }
        if self.raw {
            return self.next_payload(py);
        }
        let item = self.batch.pop().map(|item| match item {
            Ok(kept) => self.fields.of(py, &self.batch, &kept),
            Err(damage) => Ok(PyString::new(py, &to_json(&damage)?).into_any()),
        });
        item.transpose()
    }
}

impl Cursor {
    fn file(&mut self) -> &mut Option<File> {
        self.file.get_mut().unwrap_or_else(PoisonError::into_inner)
    }

    #[inline]
    fn next_payload<'py>(&mut self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        Ok(match self.batch.pop() {
            Some(Ok(kept)) => {
                self.batch.payload(&kept).map(|bytes| PyBytes::new(py, bytes).into_any())
            }
            Some(Err(damage)) => {
                self.damage = Some(to_json(&damage)?);
                None
            }
            None => None,
        })
    }

    /// Batches start small, so that a caller who wants one match does not wait for a thousand.
    fn restart(&mut self) {
        self.batch.clear();
        self.most = Some(1);
    }

    #[cold]
    fn refill(&mut self, py: Python<'_>) -> PyResult<()> {
        py.check_signals()?;
        let Some(most) = self.most.take() else { return Ok(()) };
        let Some(file) = self.file().take() else { return Ok(()) };
        let (file, batch, goes_on) =
            file.fill(py, &self.job, std::mem::take(&mut self.batch), most)?;
        *self.file() = Some(file);
        (self.batch, self.most) = (batch, goes_on.then_some(BATCH_RECORDS.min(2 * most)));
        Ok(())
    }
}

/// Local files, and a filter that few of their records meet.
#[pyclass(module = "fastscan._core", frozen)]
pub struct Search(Arc<(Job, Vec<core::Input>, Filter)>);

#[pymethods]
impl Search {
    #[new]
    #[pyo3(signature = (inputs, settings, *, filter, threads, split=None))]
    fn new(
        inputs: Vec<Described>,
        settings: &str,
        filter: &str,
        threads: usize,
        split: Option<u64>,
    ) -> PyResult<Self> {
        let job = Job { split, ..new_job(settings, threads)? };
        Ok(Self(Arc::new((job, Inputs::new(inputs).inputs, from_json(filter)?))))
    }

    /// From a record on, the first file, offset and record at which a cursor may yield something.
    fn skip(
        &self,
        py: Python<'_>,
        file: usize,
        offset: u64,
        record: u64,
    ) -> PyResult<(usize, u64, u64)> {
        let shared = Arc::clone(&self.0);
        run(py, &self.0.0.read.control, None, move || {
            let (job, inputs, filter) = &*shared;
            let place = core::skip(job, &inputs[file..], filter, (offset, record));
            (file + place.file as usize, place.offset, place.record)
        })
    }
}

type Description = (&'static str, Option<(u32, u32)>, u8, Option<u64>);

/// Format, size, EXIF orientation and, if asked for, the area as a mask.
#[pyfunction]
#[pyo3(signature = (data, *, measure=false))]
pub fn describe_image(py: Python<'_>, data: &[u8], measure: bool) -> Description {
    let header = probe(data);
    let area = || measure_encoded(data, None, &mut SparseMeasurer::default()).ok();
    let area = measure.then(|| py.detach(area)).flatten().map(|mask| mask.foreground);
    (header.format.name(), header.size, header.orientation, area)
}

/// The number with the fewest digits that is stored as `value`, so that 0.2 stays 0.2.
#[pyfunction]
pub fn shortest(value: f32) -> PyResult<f64> {
    // Unlike Rust's own formatting, this breaks ties as NumPy does.
    Ok(to_json(&value)?.parse().unwrap_or(value.into()))
}
