//! The records of local files, numbered across the files, and the means to read any of them.

use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use fastscan_core::scan::{Job, Listed, Listing, ListingError, Offsets, Run};
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyBytes;

use super::open_file::{OpenFile, Stamp, stamp_of};
use crate::errors::{self, to_json};
use crate::inputs::{Described, Inputs};
use crate::outcome::new_job;
use crate::run::run;

/// No more files than this stay open between reads, however many there are.
const OPEN_FILES: usize = 16;

/// The path to show, the path to open whatever the working directory is, and the file's stamp.
type SavedFile = (Py<PyAny>, PathBuf, Stamp);
type SavedRun<Entries> = (u32, u64, u64, Entries);
type Saved<'a, 'py> = (&'a Vec<SavedFile>, Vec<SavedRun<Bound<'py, PyBytes>>>);
type OpenFiles = [Option<(u32, Arc<OpenFile>)>; OPEN_FILES];

#[pyclass(module = "fastscan._core", frozen)]
pub struct Index {
    files: Vec<SavedFile>,
    offsets: Offsets,
    /// Locked only by the thread that has the GIL, so that `fork` never copies a held lock.
    open: Mutex<OpenFiles>,
}

/// Why files cannot be indexed: the number of a file, and its damage as JSON unless it is compressed.
type Refusal = (u32, Option<String>);

#[derive(IntoPyObject)]
pub enum Built {
    Index(Py<Index>),
    Refused(Refusal),
}

#[pymethods]
impl Index {
    /// Restores a pickled index.
    #[new]
    fn new(files: Vec<SavedFile>, runs: Vec<SavedRun<PyBackedBytes>>) -> Self {
        let runs = runs.into_iter().map(|(file, record, offset, bytes)| Run {
            file,
            record,
            offset,
            entries: bytes.as_chunks().0.as_chunks().0.to_vec(),
        });
        Self { files, offsets: Offsets::new(runs.collect()), open: Mutex::default() }
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> Saved<'_, 'py> {
        let runs = self.offsets.runs().iter().map(|run| {
            let entries = PyBytes::new(py, run.entries.as_flattened().as_flattened());
            (run.file, run.record, run.offset, entries)
        });
        (&self.files, runs.collect())
    }

    #[staticmethod]
    #[pyo3(signature = (inputs, settings, *, raw, skip_damaged, threads, split=None))]
    fn build(
        py: Python<'_>,
        inputs: Vec<Bound<'_, PyAny>>,
        settings: &str,
        raw: bool,
        skip_damaged: bool,
        threads: usize,
        split: Option<u64>,
    ) -> PyResult<Built> {
        let (mut files, mut described) = (Vec::new(), Vec::new());
        for input in inputs {
            let found: Described = input.extract()?;
            let unreadable = |cause| errors::unreadable(&found.path.to_string_lossy(), cause);
            let path = std::path::absolute(&found.path).map_err(unreadable)?;
            let stamp = stamp_of(&path).map_err(unreadable)?;
            files.push((input.getattr("path")?.unbind(), path, stamp));
            described.push(found);
        }
        let listing = match (skip_damaged, raw) {
            (false, _) => Listing::Headers,
            (true, true) => Listing::Intact,
            (true, false) => Listing::Examples,
        };
        let (job, inputs) = (Job { split, ..new_job(settings, threads)? }, Inputs::new(described));
        let (control, sources) = (job.read.control.clone(), inputs.inputs.clone());
        Ok(match run(py, &control, None, move || Offsets::list(&job, &sources, listing))? {
            Ok(offsets) => {
                Built::Index(Py::new(py, Self { files, offsets, open: Mutex::default() })?)
            }
            Err(ListingError::Read(error)) => return Err(inputs.error(error)),
            Err(ListingError::Compressed { file }) => Built::Refused((file, None)),
            Err(ListingError::Damaged { file, damage }) => {
                Built::Refused((file, Some(to_json(&damage)?)))
            }
        })
    }

    fn __len__(&self) -> usize {
        self.offsets.count()
    }

    /// The number of the file, the record's number in it, and its offset.
    fn locate(&self, index: &Bound<'_, PyAny>) -> PyResult<(u32, u64, u64)> {
        self.get(index).map(|listed| (listed.file, listed.record, listed.offset))
    }

    fn find(&self, file: u32, record: u64) -> Option<usize> {
        self.offsets.find(file, record)
    }
}

impl Index {
    /// A negative index counts from the end, as it does for a list.
    pub fn get(&self, index: &Bound<'_, PyAny>) -> PyResult<Listed> {
        let count = self.offsets.count();
        let position = match index.extract::<isize>() {
            Ok(from_end @ ..0) => count.checked_add_signed(from_end),
            Ok(position) => Some(position as usize),
            Err(error) if error.is_instance_of::<pyo3::exceptions::PyOverflowError>(index.py()) => {
                None
            }
            Err(error) => return Err(error),
        };
        position.and_then(|position| self.offsets.get(position)).ok_or_else(|| {
            PyIndexError::new_err(format!(
                "index {index} is out of range for a dataset of length {count}"
            ))
        })
    }

    pub fn shown_path(&self, file: u32) -> &Py<PyAny> {
        &self.files[file as usize].0
    }

    pub fn open(&self, py: Python<'_>, file: u32) -> io::Result<Arc<OpenFile>> {
        let slots = || self.open.lock().unwrap_or_else(PoisonError::into_inner);
        let slot = file as usize % OPEN_FILES;
        if let Some((_, open)) = slots()[slot].as_ref().filter(|(held, _)| *held == file) {
            return Ok(Arc::clone(open));
        }
        let (_, path, stamp) = &self.files[file as usize];
        let open = Arc::new(py.detach(|| OpenFile::new(path, *stamp))?);
        slots()[slot] = Some((file, Arc::clone(&open)));
        Ok(open)
    }
}
