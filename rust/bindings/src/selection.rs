//! Selections of records and boxes.

use std::path::PathBuf;
use std::sync::Arc;

use fastscan_annotations::read::{UTF_8, parse_selection, read_text};
use fastscan_core::rewrite::{self as core, LocateError, Misfit};
use fastscan_core::summary::Place;
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::inputs::{Described, Inputs};
use crate::outcome::new_job;
use crate::rewrite::Drops;
use crate::run::run;

type Column<'py> = Bound<'py, PyArray1<i64>>;

/// Raises the exception that a Python function makes.
fn raised(exception: PyResult<Bound<'_, PyAny>>) -> PyErr {
    exception.map_or_else(|error| error, PyErr::from_value)
}

#[pyclass(module = "fastscan._core", frozen)]
pub struct Selection(Arc<core::Selection>);

#[pymethods]
impl Selection {
    /// `find` takes a file's name and its line to the number of an input. `refusal` takes a line,
    /// or 0 for the whole file, and a cause to an exception.
    #[new]
    fn new(
        py: Python<'_>,
        path: PathBuf,
        find: &Bound<'_, PyAny>,
        refusal: &Bound<'_, PyAny>,
    ) -> PyResult<Self> {
        let mut table = py
            .detach(|| parse_selection(&read_text(&path, UTF_8).map_err(|cause| (0, cause))?))
            .map_err(|problem| raised(refusal.call1(problem)))?;
        let inputs = table.files.iter().map(|named| find.call1(named)?.extract::<u32>());
        let inputs = inputs.collect::<PyResult<Vec<_>>>()?;
        table.rows.iter_mut().for_each(|row| row.file = inputs[row.file as usize]);
        Ok(Self(Arc::new(core::Selection::new(table.rows))))
    }

    /// Files, records and objects. The object of a whole record is -1.
    fn columns<'py>(&self, py: Python<'py>) -> (Column<'py>, Column<'py>, Column<'py>) {
        let column = |value: fn(&core::SelectedRow) -> i64| {
            PyArray1::from_iter(py, self.0.rows().iter().map(value))
        };
        (
            column(|row| row.file.into()),
            column(|row| row.record as i64),
            column(|row| row.object.map_or(-1, |object| object as i64)),
        )
    }
}

#[pyclass(module = "fastscan._core", frozen)]
pub struct Subset {
    pub subset: core::Subset,
    named: Vec<Place>,
}

#[pymethods]
impl Subset {
    /// Compares the selections with the data, and adds the records to remove to `drops`.
    #[new]
    #[pyo3(signature = (selections, inputs, settings, refusal, *, drops, progress))]
    fn new(
        selections: (Option<Py<Selection>>, Option<Py<Selection>>),
        inputs: Vec<Described>,
        settings: &str,
        refusal: &Bound<'_, PyAny>,
        drops: Option<PyRefMut<'_, Drops>>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Self> {
        let shared = |selection: Py<Selection>| selection.get().0.clone();
        let subset =
            core::Subset { only: selections.0.map(shared), without: selections.1.map(shared) };
        let (job, inputs) = (new_job(settings, 1)?, Inputs::new(inputs));
        let (sought, lists_removed) = (subset.clone(), drops.is_some());
        let located =
            run(refusal.py(), &job.read.control.clone(), progress.as_ref(), move || match sought
                .locate(&job, &inputs.inputs, lists_removed)
            {
                Ok(located) => Ok(Ok(located)),
                Err(LocateError::Misfit(used, row, misfit)) => Ok(Err((used, row, misfit))),
                Err(LocateError::Read(error)) => Err(inputs.error(error)),
            })??;
        let located = located.map_err(|(used, row, misfit)| {
            let found = match misfit {
                Misfit::Records(count) => ("records", count),
                Misfit::Boxes(count) => ("boxes", count as u64),
                Misfit::Damage => ("damage", 0),
            };
            let named = (row.file, row.record, row.object);
            raised(refusal.call1((<&str>::from(used), row.line, named, found)))
        })?;
        if let Some(mut drops) = drops {
            drops.0.add_unselected(&located.removed);
        }
        Ok(Self { subset, named: located.named })
    }

    /// The number and offset of each record of a file that `only` names and that stays.
    fn places(&self, file: u32) -> Vec<(u64, u64)> {
        let rest = &self.named[self.named.partition_point(|place| place.file < file)..];
        let own = rest.iter().take_while(|place| place.file == file);
        own.map(|place| (place.record, place.offset)).collect()
    }

    fn keeps_record(&self, file: u32, record: u64) -> bool {
        self.subset.remover_of(file, record).is_none()
    }

    /// Among the `count` boxes of a record.
    fn removed_boxes(&self, file: u32, record: u64, count: u64) -> Vec<u64> {
        (0..count).filter(|&object| !self.subset.keeps_box(file, record, object)).collect()
    }

    fn keeps_records<'py>(
        &self,
        files: PyReadonlyArray1<'py, i64>,
        records: PyReadonlyArray1<'py, i64>,
    ) -> Bound<'py, PyArray1<bool>> {
        let rows = files.as_array().into_iter().zip(records.as_array());
        let kept = rows.map(|(&file, &record)| self.keeps_record(file as u32, record as u64));
        PyArray1::from_iter(files.py(), kept)
    }

    fn keeps_boxes<'py>(
        &self,
        files: PyReadonlyArray1<'py, i64>,
        records: PyReadonlyArray1<'py, i64>,
        objects: PyReadonlyArray1<'py, i64>,
    ) -> Bound<'py, PyArray1<bool>> {
        let rows = files.as_array().into_iter().zip(records.as_array()).zip(objects.as_array());
        let kept = rows.map(|((&file, &record), &object)| {
            self.subset.keeps_box(file as u32, record as u64, object as u64)
        });
        PyArray1::from_iter(files.py(), kept)
    }
}
