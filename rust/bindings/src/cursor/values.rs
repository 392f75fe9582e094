//! A feature's values, in objects that own their memory.

use numpy::{Element, IntoPyArray, PyArray1};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList, PyMemoryView};
use tfrecord::example::{Ints, List};

/// Up to this many values are copied into NumPy's own memory, which it keeps at hand.
const COPIED_UP_TO: usize = 1024;
/// Up to this many integers are decoded into a buffer that stays in the cache, and then copied.
const DECODED_IN_CACHE_UP_TO: usize = 32 << 10;

pub struct Values {
    /// Otherwise numbers come as a `memoryview`, which saves importing NumPy.
    numpy: bool,
    floats: Vec<f32>,
    ints: Vec<i64>,
}

impl Values {
    pub fn new(numpy: bool) -> Self {
        Self { numpy, floats: Vec::new(), ints: Vec::new() }
    }

    /// A feature without a list is an empty list, and one that TensorFlow rejects is `None`.
    #[inline]
    pub fn of<'py>(&mut self, py: Python<'py>, feature: &[u8]) -> PyResult<Bound<'py, PyAny>> {
        Ok(match List::parse(feature) {
            List::Malformed => py.None().into_bound(py),
            List::Floats(values) if !self.numpy => view(py, values.map(f32::to_ne_bytes), "f")?,
            List::Ints(values) if !self.numpy => view(py, values.map(i64::to_ne_bytes), "q")?,
            List::Floats(values) => match values.packed() {
                Some(words) => {
                    array(py, words.iter().map(|word| f32::from_le_bytes(*word)), &mut self.floats)
                }
                None => array(py, values, &mut self.floats),
            },
            List::Ints(values) => int_array(py, values, &mut self.ints),
            list => PyList::new(py, list.bytes().map(|value| PyBytes::new(py, value)))?.into_any(),
        })
    }
}

#[inline]
fn array<'py, T: Element>(
    py: Python<'py>,
    values: impl ExactSizeIterator<Item = T>,
    scratch: &mut Vec<T>,
) -> Bound<'py, PyAny> {
    if values.len() > COPIED_UP_TO {
        return values.collect::<Vec<_>>().into_pyarray(py).into_any();
    }
    scratch.clear();
    scratch.extend(values);
    PyArray1::from_slice(py, scratch).into_any()
}

#[inline]
fn int_array<'py>(py: Python<'py>, values: Ints, scratch: &mut Vec<i64>) -> Bound<'py, PyAny> {
    let count = values.len();
    if count > DECODED_IN_CACHE_UP_TO {
        let mut owned = vec![0; count];
        values.decode_into(&mut owned);
        return owned.into_pyarray(py).into_any();
    }
    scratch.resize(scratch.len().max(count), 0);
    values.decode_into(&mut scratch[..count]);
    PyArray1::from_slice(py, &scratch[..count]).into_any()
}

#[inline(never)]
fn view<'py, const N: usize>(
    py: Python<'py>,
    values: impl Iterator<Item = [u8; N]>,
    format: &str,
) -> PyResult<Bound<'py, PyAny>> {
    let bytes = PyBytes::new(py, values.collect::<Vec<_>>().as_flattened());
    PyMemoryView::from(&bytes)?.call_method1("cast", (format,))
}
