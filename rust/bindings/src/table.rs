//! Records as a table: the pass that finds its columns, and the source of its batches.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use fastscan_core::scan::table::{self, ColumnSpec, Error, Reading};
use fastscan_core::summary::Context;
use pyo3::prelude::*;
use tfrecord::frame::ReadOptions;
use tfrecord::source::Control;

use crate::arrow::ArrowSource;
use crate::errors;
use crate::inputs::{Described, Inputs, attached};
use crate::run::run;

struct Shared {
    inputs: Inputs,
    threads: usize,
    batch_bytes: Option<u64>,
    skip_damaged: bool,
}

impl Shared {
    fn reading(&self, control: Control) -> Reading {
        let mut options = ReadOptions { control, ..ReadOptions::default() };
        options.chunk = self.inputs.chunk.unwrap_or(options.chunk);
        Reading {
            inputs: self.inputs.inputs.clone(),
            options,
            threads: self.threads,
            batch_bytes: self.batch_bytes,
            is_local: self.inputs.chunk.is_none(),
            skip_damaged: self.skip_damaged,
        }
    }

    /// `explain` takes a fault as JSON, and returns the exception for it.
    fn error(&self, error: Error, explain: &Py<PyAny>) -> PyErr {
        match error {
            Error::Read(error) => self.inputs.error(error),
            Error::Record(fault) => attached(|py| {
                Ok(PyErr::from_value(explain.bind(py).call1((errors::to_json(&fault)?,))?))
            })
            .unwrap_or_else(PyErr::from),
        }
    }
}

#[pyclass(module = "fastscan._core", frozen)]
pub struct TableReader(Arc<Shared>);

#[pymethods]
impl TableReader {
    #[new]
    #[pyo3(signature = (inputs, *, threads, batch_bytes, skip_damaged))]
    fn new(
        inputs: Vec<Described>,
        threads: usize,
        batch_bytes: Option<u64>,
        skip_damaged: bool,
    ) -> Self {
        Self(Arc::new(Shared { inputs: Inputs::new(inputs), threads, batch_bytes, skip_damaged }))
    }

    /// Each key, whether it is a feature list's, and its facts as JSON.
    fn survey(
        &self,
        py: Python<'_>,
        explain: Py<PyAny>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Vec<(Vec<u8>, bool, String)>> {
        let control = Control::default();
        let reading = self.0.reading(control.clone());
        let keys = run(py, &control, progress.as_ref(), move || table::survey(reading))?;
        let keys = keys.map_err(|error| self.0.error(error, &explain))?;
        keys.into_iter()
            .map(|((key, is_list), facts)| Ok((key, is_list, errors::to_json(&facts)?)))
            .collect()
    }

    /// `names` fills the `file` column. `pipe` names an input that can be read only once.
    fn source(
        &self,
        columns: &str,
        names: Vec<String>,
        pipe: Option<String>,
        explain: Py<PyAny>,
    ) -> PyResult<ArrowSource> {
        let specs: Vec<ColumnSpec> = errors::from_json(columns)?;
        let schema = table::arrow_schema(&specs);
        Ok(self.source_of(schema, pipe, explain, move |reading| {
            table::batches(reading, names.clone(), specs.clone())
        }))
    }

    /// Like `source`, with one row for each box. `settings` has the layouts.
    fn box_source(
        &self,
        settings: &str,
        names: &str,
        pipe: Option<String>,
        explain: Py<PyAny>,
    ) -> PyResult<ArrowSource> {
        let context = Arc::new(Context::new(errors::from_json(settings)?).map_err(errors::usage)?);
        let names = Arc::new(errors::from_json(names)?);
        Ok(self.source_of(table::box_schema(), pipe, explain, move |reading| {
            table::box_batches(reading, Arc::clone(&context), Arc::clone(&names))
        }))
    }
}

impl TableReader {
    fn source_of<Batches: Iterator<Item = Result<RecordBatch, Error>> + 'static>(
        &self,
        schema: SchemaRef,
        pipe: Option<String>,
        explain: Py<PyAny>,
        start: impl Fn(Reading) -> Batches + Send + Sync + 'static,
    ) -> ArrowSource {
        let (shared, explain) = (Arc::clone(&self.0), Arc::new(explain));
        let was_read = AtomicBool::new(false);
        ArrowSource::new(schema, move |control| {
            if let Some(pipe) = &pipe
                && was_read.swap(true, Relaxed)
            {
                return Err(errors::usage(format!("{pipe} is a pipe, so it cannot be read again")));
            }
            let batches = start(shared.reading(control));
            let (shared, explain) = (Arc::clone(&shared), Arc::clone(&explain));
            Ok(Box::new(
                batches.map(move |batch| batch.map_err(|error| shared.error(error, &explain))),
            ))
        })
    }
}
