//! The native half of the `cca_rs` Python package. Its adapters hand over plain arrays and lists.

mod data;
mod model;
mod report;
mod settings;
mod summaries;
mod work;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

fn value_error(error: cca_core::Error) -> PyErr {
    PyValueError::new_err(error.to_string())
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        model::{Model, fit},
        report::{Report, analyse},
        summaries::{Buckets, Moments},
    };
}
