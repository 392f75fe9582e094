//! Plan, scan and merge as separate calls, for work that is spread over other processes.

use fastscan_core::scan::{self as core, Job, Unit, Worker};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::errors;
use crate::inputs::{Described, Inputs};
use crate::outcome::{Outcome, new_job};
use crate::run::run;

/// File, start, end, and whether a record is known to begin at the start.
type Plain = (u32, u64, u64, bool);

fn plain(unit: Unit) -> Plain {
    (unit.file, unit.start, unit.end, unit.proved)
}

#[pyfunction]
pub fn plan(sizes: Vec<Option<u64>>, split: u64) -> Vec<Plain> {
    core::plan(&sizes, 1, Some(split)).into_iter().map(plain).collect()
}

#[pyfunction]
pub fn scan_unit<'py>(
    py: Python<'py>,
    input: Described,
    settings: &str,
    unit: Plain,
) -> PyResult<Bound<'py, PyBytes>> {
    let (job, Inputs { inputs, names, .. }) = (new_job(settings, 1)?, Inputs::new([input]));
    let (file, start, end, proved) = unit;
    let message = run(py, &job.read.control.clone(), None, move || {
        let part = Worker::default()
            .scan(&job, &inputs[0], Unit { file, start, end, proved }, 0)
            .map_err(|error| errors::unreadable(&names[0], error.cause))?;
        core::encode_part(&part, &job.context.settings).map_err(errors::failed)
    })??;
    Ok(PyBytes::new(py, &message))
}

#[pyclass(module = "fastscan._core")]
pub struct Assembly {
    job: Job,
    assembly: Option<core::Assembly>,
}

#[pymethods]
impl Assembly {
    #[new]
    fn new(files: usize, settings: &str) -> PyResult<Self> {
        let job = new_job(settings, 1)?;
        Ok(Self { assembly: Some(core::Assembly::new(files, &job.context)), job })
    }

    fn add(&mut self, py: Python<'_>, message: &[u8]) -> PyResult<Option<Plain>> {
        let context = &self.job.context;
        let assembly =
            self.assembly.as_mut().ok_or_else(|| errors::failed("the scan was already merged"))?;
        py.detach(|| {
            let part = core::decode_part(message, &context.settings).map_err(errors::failed)?;
            Ok(assembly.add(part, context).map(plain))
        })
    }

    fn finish(&mut self) -> PyResult<Outcome> {
        let outcome = self.assembly.take().and_then(core::Assembly::finish);
        outcome.map(Outcome).ok_or_else(|| errors::failed("some parts of the scan are missing"))
    }
}
