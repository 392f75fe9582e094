//! Writing a repaired copy.

use std::collections::BTreeMap;
use std::path::PathBuf;

use fastscan_core::rewrite::{self as core, Destination, Plan, RewriteError};
use fastscan_core::summary::Hits;
use pyo3::prelude::*;

use crate::errors::{self, from_json, to_json};
use crate::inputs::{Described, Inputs};
use crate::outcome::{DecodedImages, Outcome, new_job};
use crate::run::run;
use crate::selection::Subset;

/// These five are read from the attributes of their namesakes in `fastscan._scan.rewriting`.
#[derive(FromPyObject)]
pub struct Rewrite {
    groups: Vec<Group>,
    shuffle_seed: Option<u64>,
    edits: Vec<Edits>,
    dropped: Py<Drops>,
    log: Option<PathBuf>,
    spill: Option<PathBuf>,
}

#[derive(FromPyObject)]
struct Group {
    split: usize,
    inputs: Vec<u32>,
    outputs: Vec<Output>,
    carved: bool,
}

#[derive(FromPyObject)]
struct Output {
    path: Option<PathBuf>,
    compression: String,
    records: u64,
}

#[derive(FromPyObject)]
pub struct Edits {
    renames: BTreeMap<Vec<u8>, Vec<u8>>,
    ids_by_text: BTreeMap<Vec<u8>, i64>,
    ids_by_id: BTreeMap<i64, i64>,
    dropped_texts: Vec<Vec<u8>>,
    dropped_ids: Vec<i64>,
    renumber: bool,
    reading: String,
    hold_boxes: bool,
    no_repair: bool,
    subset: Option<Py<Subset>>,
    first_file: u32,
}

#[derive(FromPyObject)]
struct SampleRequest {
    edits: Edits,
    records: usize,
    seed: u64,
    divides: bool,
    decoded: Option<Py<Outcome>>,
    threads: usize,
}

impl Edits {
    fn into_core(self) -> PyResult<core::Edits> {
        Ok(core::Edits {
            renames: self.renames,
            ids_by_text: self.ids_by_text,
            ids_by_id: self.ids_by_id,
            dropped_texts: self.dropped_texts.into_iter().collect(),
            dropped_ids: self.dropped_ids.into_iter().collect(),
            renumber: self.renumber,
            reading: from_json(&self.reading)?,
            hold_boxes: self.hold_boxes,
            no_repair: self.no_repair,
            subset: self.subset.map(|subset| subset.get().subset.clone()).unwrap_or_default(),
            first_file: self.first_file,
        })
    }
}

#[pyclass(module = "fastscan._core")]
#[derive(Default)]
pub struct Drops(pub core::Drops);

#[pymethods]
impl Drops {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    fn add(&mut self, reason: &str, first_file: u32, hits: Vec<String>) -> PyResult<()> {
        let hits: Option<Vec<_>> = hits.iter().map(|text| Hits::from_hex(text)).collect();
        let hits = hits.ok_or_else(|| errors::failed("the list of records is not valid"))?;
        self.0.add(reason, first_file, hits.iter());
        Ok(())
    }

    /// Leaves the records that go out of a split's comparisons.
    fn hide_from(&self, outcome: &mut Outcome, first_file: u32) {
        let prints = &mut outcome.0.summary.fingerprints;
        prints.forget(|at| self.0.reason(first_file + at.file, at.offset).is_some());
    }

    /// Reads the records of a split that share an image, and joins their objects.
    #[pyo3(signature = (outcome, edits, inputs, settings, *, progress=None))]
    fn merge(
        &mut self,
        py: Python<'_>,
        outcome: &Outcome,
        edits: Option<Edits>,
        inputs: Vec<Described>,
        settings: &str,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<()> {
        let edits = edits.map(Edits::into_core).transpose()?.unwrap_or_default();
        let first_file = edits.first_file;
        let copies = outcome.0.summary.fingerprints.copies();
        let (job, inputs) = (new_job(settings, 1)?, Inputs::new(inputs));
        let merges =
            run(
                py,
                &job.read.control.clone(),
                progress.as_ref(),
                move || match core::merge_copies(&job, &inputs.inputs, &copies, &edits) {
                    Ok(merges) => Ok(copies.into_iter().zip(merges).collect()),
                    Err(error) => Err(inputs.error(error)),
                },
            )??;
        self.0.add_merges(first_file, merges);
        Ok(())
    }

    /// Splits off the chosen records, or drops the others. Returns their number, and what they lack.
    #[pyo3(signature = (inputs, settings, sample_request, *, progress=None))]
    fn choose(
        &mut self,
        py: Python<'_>,
        inputs: Vec<Described>,
        settings: &str,
        sample_request: SampleRequest,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<(usize, Vec<Vec<u8>>)> {
        let SampleRequest { edits, records, seed, divides, decoded, threads } = sample_request;
        let first_file = edits.first_file;
        let decoded = decoded.as_ref().map(|outcome| outcome.borrow(py));
        let fingerprints = decoded.as_ref().map(|outcome| &outcome.0.summary.fingerprints);
        let families =
            py.detach(|| fingerprints.map(|all| all.families(threads)).unwrap_or_default());
        let (job, inputs, edits) =
            (new_job(settings, threads)?, Inputs::new(inputs), edits.into_core()?);
        let mode = if divides { core::SampleMode::Split } else { core::SampleMode::Subset };
        let request = core::SampleRequest { count: records, seed, mode };
        let drops = std::mem::take(&mut self.0);
        let (drops, choice) = run(py, &job.read.control.clone(), progress.as_ref(), move || {
            let family_of = |place| families.get(&place).copied();
            let choice = core::choose(
                &job,
                &inputs.inputs,
                &edits,
                (&drops, first_file),
                family_of,
                request,
            );
            (drops, choice.map_err(|error| inputs.error(error)))
        })?;
        self.0 = drops;
        let core::Choice { taken, rest, lacking } = choice?;
        let count = taken.len();
        if divides {
            self.0.add_carved(taken);
        } else {
            self.0.add_unsampled(rest);
        }
        Ok((count, lacking))
    }

    fn count(&self, file: u32) -> usize {
        self.0.count(file)
    }
}

impl Group {
    fn into_core(self, shuffle_seed: Option<u64>) -> PyResult<core::Group> {
        let destination = |Output { path, compression, records }| match compression.parse() {
            Ok(compression) => Ok(Destination { path, compression, records }),
            Err(_) => Err(errors::usage(format!("unknown compression {compression}"))),
        };
        let destinations = self.outputs.into_iter().map(destination).collect::<PyResult<_>>()?;
        Ok(core::Group {
            split: self.split,
            inputs: self.inputs,
            destinations,
            shuffle_seed,
            carved: self.carved,
        })
    }
}

/// Replaces the summary in `outcome` with that of the same records after `edits`.
#[pyfunction]
#[pyo3(signature = (outcome, inputs, settings, edits, *, decoded=None, progress=None))]
pub fn preview(
    py: Python<'_>,
    outcome: &mut Outcome,
    inputs: Vec<Described>,
    settings: &str,
    edits: Edits,
    decoded: Option<&DecodedImages>,
    progress: Option<Py<PyAny>>,
) -> PyResult<()> {
    let (mut job, inputs, edits) = (new_job(settings, 1)?, Inputs::new(inputs), edits.into_core()?);
    job.context.decoded = decoded.map(|images| images.0.clone());
    outcome.0.summary = run(py, &job.read.control.clone(), progress.as_ref(), move || {
        core::preview(&job, &inputs.inputs, &edits).map_err(|error| inputs.error(error))
    })??;
    Ok(())
}

/// This uses up the request's drops.
#[pyfunction]
#[pyo3(signature = (inputs, settings, request, *, threads, progress=None))]
pub fn rewrite(
    py: Python<'_>,
    inputs: Vec<Described>,
    settings: &str,
    request: Rewrite,
    threads: usize,
    progress: Option<Py<PyAny>>,
) -> PyResult<String> {
    let Rewrite { groups, shuffle_seed, edits, dropped, log, spill } = request;

    let plan = Plan {
        groups: groups
            .into_iter()
            .map(|group| group.into_core(shuffle_seed))
            .collect::<PyResult<_>>()?,
        // Here the files of all splits are numbered together.
        edits: edits
            .into_iter()
            .map(|own| Edits { first_file: 0, ..own }.into_core())
            .collect::<PyResult<_>>()?,
        dropped: std::mem::take(&mut dropped.borrow_mut(py).0),
        names: inputs.iter().map(|input| input.path.clone()).collect(),
        log,
        spill,
    };
    let (job, inputs) = (new_job(settings, threads)?, Inputs::new(inputs));
    run(py, &job.read.control.clone(), progress.as_ref(), move || {
        match core::rewrite(&plan, &inputs.inputs, &job) {
            Ok(totals) => to_json(&totals),
            Err(RewriteError::Read(error)) => Err(inputs.error(error)),
            Err(RewriteError::Write(cause)) => Err(errors::unwritable(&cause)),
        }
    })?
}
