//! Annotations that have been read, and their writing as records.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use fastscan_annotations::read::{
    self as core, BoxesAs, DrawnOn, Folder, Format, PixelsOf, Request, SplitFile,
};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use serde::Deserialize;
use tfrecord::source::Control;

use crate::errors::{self, InputError};
use crate::files::encoding_named;
use crate::run::run;

/// Python's `PlannedFile`.
#[derive(FromPyObject)]
struct PlannedFile(PathBuf, String, usize);

/// Python's `ImageFolder`.
#[derive(FromPyObject)]
struct ImageFolder(PathBuf, String, Vec<String>, Vec<OsString>, bool);

/// Python's `Plan`.
#[derive(FromPyObject)]
pub struct Plan {
    format: String,
    files: Vec<PlannedFile>,
    lists: Vec<PlannedFile>,
    folders: Vec<ImageFolder>,
    bases: Vec<PathBuf>,
    manifest: Option<PathBuf>,
    class_lists: Vec<Vec<String>>,
    keypoints: Option<(usize, usize)>,
}

/// What the user has chosen, and what Python knows about splits.
#[derive(Deserialize)]
struct Settings {
    has_given_images: bool,
    masks: bool,
    encoding: String,
    drawn_on: Option<DrawnOn>,
    pixels_of: Option<PixelsOf>,
    /// By the split of the annotation file.
    boxes_as: BTreeMap<String, BoxesAs>,
    split_words: BTreeMap<String, String>,
    contains: BTreeMap<String, Vec<String>>,
}

fn format_named(name: &str) -> PyResult<Format> {
    name.parse().map_err(|_| errors::usage(format!("unknown format {name}")))
}

/// Whether a file looks like annotations in a format.
#[pyfunction]
#[pyo3(signature = (path, format, encoding="utf-8"))]
pub fn has_format(path: PathBuf, format: &str, encoding: &str) -> PyResult<bool> {
    core::has_format(&path, format, encoding_named(encoding)?)
        .ok_or_else(|| errors::usage(format!("unknown format {format}")))
}

/// A file's text, decoded as annotations are.
#[pyfunction]
#[pyo3(signature = (path, encoding="utf-8"))]
pub fn read_text(path: PathBuf, encoding: &str) -> PyResult<String> {
    let refuse = |cause| InputError::new_err(format!("cannot read {}: {cause}", path.display()));
    core::read_text(&path, encoding_named(encoding)?).map_err(refuse)
}

/// Annotations that have been read and paired with their images.
#[pyclass(module = "fastscan._core")]
pub struct Matched {
    inner: Option<core::Matched>,
    control: Control,
}

#[pymethods]
impl Matched {
    #[new]
    #[pyo3(signature = (plan, settings, *, threads, progress=None))]
    fn new(
        py: Python<'_>,
        plan: Plan,
        settings: &str,
        threads: usize,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Self> {
        let settings: Settings = errors::from_json(settings)?;
        let file = |PlannedFile(path, split, names)| {
            let boxes_as = settings.boxes_as.get(&split).copied();
            SplitFile { path, split, names, boxes_as, is_declared: plan.manifest.is_some() }
        };
        let folder = |ImageFolder(path, split, declared_splits, images, holds_masks)| Folder {
            path,
            split,
            declared_splits,
            images,
            holds_masks,
        };
        let control = Control::default();
        let request = Request {
            format: format_named(&plan.format)?,
            sources: plan.files.into_iter().map(file).collect(),
            lists: plan.lists.into_iter().map(file).collect(),
            folders: plan.folders.into_iter().map(folder).collect(),
            bases: plan.bases,
            has_given_images: settings.has_given_images,
            contains: settings.contains,
            drawn_on: settings.drawn_on,
            pixels_of: settings.pixels_of,
            names: plan.class_lists,
            keypoints: plan.keypoints,
            split_words: settings.split_words,
            encoding: crate::files::encoding_named(&settings.encoding)?,
            masks: settings.masks,
            threads,
            control: control.clone(),
        };
        let matched = run(py, &control, progress.as_ref(), move || core::Matched::read(request))?;
        Ok(Self { inner: Some(matched.map_err(InputError::new_err)?), control })
    }

    fn __len__(&self) -> usize {
        self.inner.iter().flat_map(core::Matched::image_paths).count()
    }

    fn image_paths(&self) -> Vec<&OsStr> {
        self.inner.iter().flat_map(core::Matched::image_paths).map(Path::as_os_str).collect()
    }

    fn annotation_folders(&self) -> Vec<&OsStr> {
        self.inner.iter().flat_map(core::Matched::annotation_folders).map(Path::as_os_str).collect()
    }

    fn class_names(&self) -> BTreeSet<&str> {
        self.inner.iter().flat_map(core::Matched::class_names).collect()
    }

    /// This uses up the annotations.
    #[pyo3(signature = (progress=None))]
    fn prepare(&mut self, py: Python<'_>, progress: Option<Py<PyAny>>) -> PyResult<Dataset> {
        let matched = self
            .inner
            .take()
            .ok_or_else(|| errors::failed("the conversion was already prepared"))?;
        let dataset = run(py, &self.control, progress.as_ref(), move || matched.prepare())?;
        let inner = Arc::new(Mutex::new(dataset.map_err(InputError::new_err)?));
        Ok(Dataset { inner, control: self.control.clone() })
    }
}

#[pyclass(module = "fastscan._core", frozen)]
pub struct Dataset {
    inner: Arc<Mutex<core::Dataset>>,
    control: Control,
}

fn locked(dataset: &Mutex<core::Dataset>) -> MutexGuard<'_, core::Dataset> {
    dataset.lock().unwrap_or_else(PoisonError::into_inner)
}

#[pymethods]
impl Dataset {
    fn survey(&self) -> String {
        locked(&self.inner).survey().to_string()
    }

    fn log(&self) -> String {
        locked(&self.inner).log().to_string()
    }

    /// `reencode` turns an image's bytes into a PNG's, or raises an error that says why not.
    #[pyo3(signature = (paths, ids, reencode, progress=None))]
    fn write(
        &self,
        py: Python<'_>,
        paths: Vec<PathBuf>,
        ids: Vec<i64>,
        reencode: Py<PyAny>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Vec<(u64, BTreeMap<i64, u64>)>> {
        let reencode = move |image: &[u8]| {
            Python::attach(|py| {
                let png = reencode
                    .call1(py, (PyBytes::new(py, image),))
                    .and_then(|result| result.extract(py));
                png.map_err(|error| error.value(py).to_string())
            })
        };
        let dataset = Arc::clone(&self.inner);
        let write = move || locked(&dataset).write(&paths, &ids, &reencode);
        run(py, &self.control, progress.as_ref(), write)?
            .map_err(|cause| errors::unwritable(&cause))
    }
}
