//! Summaries that can be pickled and merged.

use crate::data::{Array, Data, work_of};
use crate::model::Model;
use crate::report::Report;
use crate::settings::{Checks, Parameters};
use crate::{value_error, work};
use cca_core::Schema;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

#[pyclass(frozen, module = "cca_rs._native")]
pub struct Moments(cca_core::Moments);

#[pymethods]
impl Moments {
    #[new]
    fn from_bytes(bytes: &[u8]) -> PyResult<Self> {
        cca_core::Moments::from_bytes(bytes).map(Self).map_err(value_error)
    }

    fn __getnewargs__(&self) -> PyResult<(Vec<u8>,)> {
        Ok((self.0.to_bytes().map_err(value_error)?,))
    }

    #[staticmethod]
    fn of(py: Python, data: Data) -> PyResult<Self> {
        let sets = data.sets()?;
        work::run(py, work_of(&sets), |_| cca_core::Moments::of(&sets)).map(Self)
    }

    #[staticmethod]
    fn from_covariance(
        py: Python,
        covariance: Array,
        rows: usize,
        widths: Vec<usize>,
    ) -> PyResult<Self> {
        let view = covariance.view();
        work::run(py, usize::MAX, |_| {
            cca_core::Moments::from_covariance(view, rows, Schema::numbered(&widths)?)
        })
        .map(Self)
    }

    #[staticmethod]
    fn merge(py: Python, parts: Vec<Py<Self>>) -> PyResult<Self> {
        work::run(py, usize::MAX, |_| {
            cca_core::Moments::merge(parts.iter().map(|part| &part.get().0))
        })
        .map(Self)
    }

    fn rows(&self) -> usize {
        self.0.rows()
    }

    fn fit(&self, py: Python, parameters: Parameters) -> PyResult<Model> {
        work::run(py, usize::MAX, |monitor| {
            parameters.estimator(self.0.schema().sets().len(), monitor)?.fit_moments(&self.0)
        })
        .map(Model)
    }
}

#[pyclass(frozen, module = "cca_rs._native")]
pub struct Buckets(cca_core::Buckets);

#[pymethods]
impl Buckets {
    #[new]
    fn from_bytes(bytes: &[u8]) -> PyResult<Self> {
        cca_core::Buckets::from_bytes(bytes).map(Self).map_err(value_error)
    }

    fn __getnewargs__(&self) -> PyResult<(Vec<u8>,)> {
        Ok((self.0.to_bytes().map_err(value_error)?,))
    }

    #[staticmethod]
    fn of(
        py: Python,
        parameters: Parameters,
        data: Data,
        checks: Checks,
        first_row: u64,
    ) -> PyResult<Self> {
        let sets = data.sets()?;
        let estimator = parameters.estimator_for(&sets)?;
        // A cluster spreads the partitions over its own threads.
        let summarize = || {
            let mut buckets =
                cca_core::Buckets::new(&*estimator, &checks.validation(), sets.schema())?
                    .starting_at(first_row);
            buckets.push(&sets).map(|()| Self(buckets))
        };
        work::run(py, 0, |_| summarize())
    }

    #[staticmethod]
    fn merge(py: Python, parts: Vec<Py<Self>>) -> PyResult<Self> {
        let (first, rest) =
            parts.split_first().ok_or_else(|| PyValueError::new_err("there are no partitions"))?;
        work::run(py, 0, |_| {
            rest.iter().try_fold(first.get().0.clone(), |mut all, part| {
                all.merge(part.get().0.clone()).map(|()| all)
            })
        })
        .map(Self)
    }

    fn analyse(&self, py: Python, parameters: Parameters, sets: usize) -> PyResult<Report> {
        work::run(py, usize::MAX, |monitor| {
            Ok(Report::new(self.0.analyse(&*parameters.estimator(sets, monitor)?)?, None))
        })
    }
}
