//! The viewer's catalogue. Filters and answers are JSON, and no answer holds the GIL.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use fastscan_core::catalogue::{self as core, Address, Findings, RuleHits};
use fastscan_core::summary::Hits;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;

use crate::errors::{self, from_json, to_json};
use crate::outcome::Outcome;
use crate::selection::Subset;

/// A `RuleHits` whose records are still hexadecimal text.
type PackedRuleHits = (Vec<Address>, Vec<(PyBackedStr, Vec<Option<u32>>)>);

#[pyclass(module = "fastscan._core", frozen)]
pub struct Catalogue {
    rows: core::Catalogue,
    findings: Mutex<Arc<Findings>>,
}

#[pymethods]
impl Catalogue {
    /// Moves the records out of a scan that was made with the setting `catalogue`.
    #[new]
    fn new(
        mut outcome: PyRefMut<'_, Outcome>,
        class_names: &str,
        split_of_file: Vec<u32>,
        subset: Option<&Subset>,
    ) -> PyResult<Self> {
        let blocks = std::mem::take(&mut outcome.0.summary.blocks);
        let names = from_json(class_names)?;
        let mut rows = core::Catalogue::new(blocks, &outcome.0.files, &names, split_of_file)
            .map_err(errors::usage)?;
        if let Some(chosen) = subset {
            rows.restrict(&chosen.subset);
        }
        Ok(Self { rows, findings: Mutex::default() })
    }

    fn totals(&self) -> PyResult<String> {
        to_json(&self.rows.totals())
    }

    fn set_hits(&self, py: Python<'_>, rules: BTreeMap<String, PackedRuleHits>) -> PyResult<()> {
        let unpack = |(text, files): (PyBackedStr, _)| {
            Ok((
                Hits::from_hex(&text)
                    .ok_or_else(|| errors::failed("the list of records is not valid"))?,
                files,
            ))
        };
        let mut hits = BTreeMap::new();
        for (rule, (examples, packed)) in rules {
            let records = packed.into_iter().map(unpack).collect::<PyResult<_>>()?;
            hits.insert(rule, RuleHits { examples, records });
        }
        let findings = Arc::new(py.detach(|| self.rows.findings(hits)));
        *self.findings.lock().unwrap_or_else(PoisonError::into_inner) = findings;
        Ok(())
    }

    fn rules_of(&self, index: u32) -> Vec<String> {
        self.findings().rules_of(index).map(String::from).collect()
    }

    fn page(&self, py: Python<'_>, filter: &str, start: usize, end: usize) -> PyResult<String> {
        let (filter, findings) = (from_json(filter)?, self.findings());
        py.detach(|| to_json(&self.rows.page(&filter, &findings, start..end)))
    }

    fn counts(&self, py: Python<'_>, filter: &str) -> PyResult<String> {
        let (filter, findings) = (from_json(filter)?, self.findings());
        py.detach(|| to_json(&self.rows.counts(&filter, &findings)))
    }

    fn image(&self, index: u32) -> PyResult<String> {
        to_json(&self.rows.image(index).map_err(errors::usage)?)
    }

    fn select(
        &self,
        py: Python<'_>,
        filter: &str,
        all: bool,
        items: Vec<(u32, Option<u32>)>,
    ) -> PyResult<Vec<Address>> {
        let (filter, findings) = (from_json(filter)?, self.findings());
        py.detach(|| self.rows.select(&filter, &findings, all, &items)).map_err(errors::usage)
    }
}

impl Catalogue {
    fn findings(&self) -> Arc<Findings> {
        Arc::clone(&self.findings.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
