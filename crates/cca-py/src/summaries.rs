//! Summaries that can be pickled and merged.

use crate::data::{Array, Data, work_of};
use crate::model::Model;
use crate::report::Report;
use crate::settings::{Checks, Parameters};
use crate::{value_error, work};
use cca_core::labels::label_key;
use cca_core::{Estimator, Monitor, Schema};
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

/// The checks, whether to keep a sample, the groups of all parts, and this part's first row.
#[derive(FromPyObject)]
struct Part(Checks, bool, Option<Vec<String>>, u64);

impl Part {
    fn empty(
        &self,
        estimator: &dyn Estimator,
        schema: &Schema,
    ) -> cca_core::Result<cca_core::Buckets> {
        let Self(checks, is_sampled, groups, first_row) = self;
        let buckets = cca_core::Buckets::new(estimator, &checks.validation(), schema)?
            .starting_at(*first_row);
        let buckets = groups
            .iter()
            .fold(buckets, |buckets, all| buckets.with_groups(all.iter().map(label_key)));
        Ok(if *is_sampled { buckets.with_sample() } else { buckets })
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
    fn of(py: Python, parameters: Parameters, data: Data, part: Part) -> PyResult<Self> {
        let sets = data.sets()?;
        let estimator = parameters.estimator_for(&sets)?;
        // A cluster spreads the partitions over its own threads.
        work::run(py, 0, |_| {
            let mut buckets = part.empty(&*estimator, sets.schema())?;
            buckets.push(&sets).map(|()| Self(buckets))
        })
    }

    fn needs_second_pass(&self, parameters: Parameters) -> PyResult<bool> {
        let needs = |schema: &Schema| {
            parameters.estimator(schema.sets().len(), Monitor::default())?.needs(schema)
        };
        Ok(self.0.schema().and_then(|schema| needs(schema)).map_err(value_error)?.fourth_moments)
    }

    /// What one part gives in the second pass; `self` holds all parts.
    fn second_pass(
        &self,
        py: Python,
        parameters: Parameters,
        data: Data,
        part: Part,
    ) -> PyResult<Vec<f64>> {
        let sets = data.sets()?;
        let estimator = parameters.estimator_for(&sets)?;
        work::run(py, 0, |_| {
            let pass = self.0.second_pass(&*estimator, part.empty(&*estimator, sets.schema())?)?;
            pass.map_or(Ok(Vec::new()), |mut pass| pass.push(&sets).map(|()| pass.sums()))
        })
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

    /// `sums` are the total of any second pass.
    fn analyse(&self, py: Python, parameters: Parameters, sums: Vec<f64>) -> PyResult<Report> {
        work::run(py, usize::MAX, |monitor| {
            let (mut all, estimator) =
                (self.0.clone(), parameters.estimator(self.0.schema()?.sets().len(), monitor)?);
            all.end_second_pass(&*estimator, &sums)?;
            Ok(Report::new(all.analyse(&*estimator)?, None))
        })
    }
}
