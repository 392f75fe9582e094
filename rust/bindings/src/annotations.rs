//! What a layout makes of the features that a cursor gave to Python.

use fastscan_core::summary::{Annotations, Masks, Place, Record, Scratch};
use numpy::{IntoPyArray, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};
use tfrecord::example::{Values, encode_example};

use crate::errors;
use crate::outcome::new_job;

#[derive(FromPyObject)]
pub enum Feature<'py> {
    Floats(PyReadonlyArray1<'py, f32>),
    Ints(PyReadonlyArray1<'py, i64>),
    Bytes(Vec<Bound<'py, PyBytes>>),
}

impl Feature<'_> {
    fn values(&self) -> Values {
        match self {
            Self::Floats(values) => Values::Floats(values.as_array().to_vec()),
            Self::Ints(values) => Values::Ints(values.as_array().to_vec()),
            Self::Bytes(values) => {
                Values::Bytes(values.iter().map(|value| value.as_bytes().into()).collect())
            }
        }
    }
}

/// The fields of `fastscan._results.annotations.Annotations`. A record keeps no payload, which
/// would double its size, so one is made again for the core's one reader of layouts.
#[pyfunction]
pub fn annotate<'py>(
    py: Python<'py>,
    features: Vec<(Vec<u8>, Feature<'py>)>,
    settings: &str,
    reading: &str,
) -> PyResult<Bound<'py, PyDict>> {
    let features: Vec<_> = features.iter().map(|(key, feature)| (key, feature.values())).collect();
    let payload = encode_example(&features);
    let (job, mut scratch) = (new_job(settings, 1)?, Scratch::default());
    let place = Place { file: 0, offset: 0, record: 0 };
    let record = Record::without_masks(place, &payload, &job.context.layouts, &mut scratch)
        .map_err(|_| errors::failed("the features do not form a valid Example"))?;
    let found = Annotations::of(&record, errors::from_json(reading)?);

    let fields = PyDict::new(py);
    fields.set_item("image", found.image)?;
    fields.set_item("size", found.size)?;
    fields.set_item("count", found.count)?;
    let corners: Vec<_> = found.corners.iter().flat_map(|corners| corners.0).collect();
    fields.set_item("corners", corners.into_pyarray(py).reshape([found.corners.len(), 4])?)?;
    fields.set_item("in_pixels", found.in_pixels)?;
    fields.set_item("wrongly_in_pixels", found.wrongly_in_pixels)?;
    fields.set_item("classes", found.classes)?;
    let points = found.keypoints.as_flattened().to_vec().into_pyarray(py);
    fields.set_item("keypoints", points.reshape([found.keypoints.len(), 2])?)?;
    match found.masks {
        Masks::Encoded(masks) => fields.set_item("masks", masks)?,
        Masks::Shapeless => fields.set_item("masks", py.None())?,
        Masks::Planes(values, (width, height)) => {
            let (rows, columns) = (height as usize, width as usize);
            let shape = [values.len() / (rows * columns), rows, columns];
            fields
                .set_item("masks", values.collect::<Vec<_>>().into_pyarray(py).reshape(shape)?)?;
        }
    }
    Ok(fields)
}
