//! The native half of the `cca_rs` Python package. Its adapters hand over plain arrays and lists.

mod data;
mod labels;
mod model;
mod report;
mod settings;
mod summaries;
mod work;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

fn value_error(error: cca_core::Error) -> PyErr {
    PyValueError::new_err(visible(&error.to_string()))
}

#[pyfunction]
fn visible(text: &str) -> String {
    cca_report::visible(text)
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        labels::{
            are_positions, canonical, find_columns, find_levels, first_disagreement,
            indicator_names, indicators, most_levels, sorted_levels,
        },
        model::{Model, fit},
        report::{Report, analyse},
        settings::defaults,
        summaries::{Buckets, Moments},
        visible,
    };
}
