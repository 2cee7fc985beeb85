//! The fitted model.

use crate::data::{Array, Data, Matrix, matrix, matrix_from, work_of};
use crate::report::Report;
use crate::settings::{Parameters, as_parameters, work_of_fit};
use crate::{value_error, work};
use cca_core::faer::MatMut;
use cca_core::input::Term;
use cca_core::memory::ensure_memory;
use cca_core::{Error, NewRows, Note};
use cca_report::output::{OutputError, write_whole};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use std::borrow::Cow;
use std::io;
use std::path::{Path, PathBuf};

#[pyclass(frozen, module = "cca_rs._native")]
pub struct Model(pub cca_core::Model);

pub fn note_tuple(note: &Note) -> (&'static str, &str) {
    (note.kind.name(), &note.message)
}

#[pyfunction]
pub fn fit(py: Python, parameters: Parameters, data: Data) -> PyResult<Model> {
    let sets = data.sets()?;
    let mut estimator = parameters.estimator_for(&sets)?;
    let work = work_of_fit(&*estimator, sets.schema(), work_of(&sets));
    let fit = |monitor| {
        estimator.options_mut().monitor = monitor;
        estimator.fit(&sets)
    };
    work::run(py, work, fit).map(Model)
}

/// A block's name, its width, and its variables' names if it has any.
type BlockTuple<'a> = (&'a str, usize, Option<Vec<String>>);

#[pymethods]
impl Model {
    #[new]
    fn from_bytes(bytes: &[u8]) -> PyResult<Self> {
        cca_core::Model::from_bytes(bytes).map(Self).map_err(value_error)
    }

    fn to_bytes(&self) -> PyResult<Vec<u8>> {
        self.0.to_bytes().map_err(value_error)
    }

    fn __getnewargs__(&self) -> PyResult<(Vec<u8>,)> {
        Ok((self.to_bytes()?,))
    }

    fn method(&self) -> &str {
        self.0.method()
    }

    fn set_count(&self) -> usize {
        self.0.schema().sets().len()
    }

    fn correlations(&self) -> &[f64] {
        self.0.correlations()
    }

    fn criterion(&self) -> &[f64] {
        self.0.criterion()
    }

    fn settings<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        as_parameters(py, self.0.settings())
    }

    fn parameters(&self) -> Vec<(String, Vec<f64>)> {
        self.0.parameters().into()
    }

    fn notes(&self) -> Vec<(&'static str, &str)> {
        self.0.notes().iter().map(note_tuple).collect()
    }

    /// A set, or past the last set the covariates, as rows are given.
    fn block(&self, index: usize) -> Option<BlockTuple<'_>> {
        let block = self.0.schema().blocks().get(index)?;
        let given = block.as_given();
        let names = given
            .is_named()
            .then(|| (0..given.width()).map(|j| given.variable(j).into()).collect());
        Some((block.name(), given.width(), names))
    }

    fn has_categories(&self, index: usize) -> bool {
        self.0.schema().blocks().get(index).is_some_and(|block| !block.categories().is_empty())
    }

    /// The columns that a block with names was made from, each with its levels, if it has any.
    fn terms(&self, index: usize) -> Option<Vec<(Cow<'_, str>, &[String])>> {
        let block = self.0.schema().blocks().get(index).filter(|block| block.is_named())?;
        let levels = |(name, term)| match term {
            Term::Levels(category) => (name, category.levels.as_slice()),
            Term::Number(_) => (name, &[][..]),
        };
        Some(block.terms().into_iter().map(levels).collect())
    }

    /// A set's rows with the indicators that the fit added, if it added any.
    fn completed<'py>(
        &self,
        py: Python<'py>,
        set: usize,
        values: Array,
    ) -> PyResult<Option<Matrix<'py>>> {
        let block = self.0.schema().sets().get(set);
        let all =
            block.map_or(Ok(None), |block| block.completed(values.view())).map_err(value_error)?;
        all.map(|all| matrix(py, all.as_ref())).transpose()
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        if !self.0.has_means() {
            return Err(value_error(Error::NoMeans("a saved model")));
        }
        // Here `-` is a file's name like any other.
        let (bytes, path) = (self.to_bytes()?, Path::new(".").join(path));
        py.detach(|| write_whole(&path, &bytes)).map_err(|error| match error {
            OutputError::Io { ref cause, .. } => io::Error::new(cause.kind(), error).into(),
            _ => PyValueError::new_err(error.to_string()),
        })
    }

    /// One matrix for each set; none for the weights of a kernel model.
    fn matrices<'py>(&self, py: Python<'py>, name: &str) -> PyResult<Vec<Matrix<'py>>> {
        let of_set = |set: cca_core::SetFit| match name {
            "weights" => set.weights().cloned(),
            "standardized_weights" => set.standardized_weights(),
            "loadings" => Some(set.loadings().to_owned()),
            "cross_loadings" => Some(set.cross_loadings()),
            _ => None,
        };
        self.0
            .sets()
            .into_iter()
            .filter_map(of_set)
            .map(|values| matrix(py, values.as_ref()))
            .collect()
    }

    /// The scores of a set's rows or, given a target, their prediction of that set.
    fn apply<'py>(
        &self,
        py: Python<'py>,
        set: usize,
        values: Array,
        covariates: Option<Array>,
        target: Option<usize>,
    ) -> PyResult<Matrix<'py>> {
        let new = NewRows {
            set,
            values: values.view(),
            covariates: covariates.as_ref().map(Array::view),
        };
        let ((rows, width), sets) = (new.values.shape(), self.0.schema().sets());
        let columns = target
            .and_then(|target| sets.get(target))
            .map_or(self.0.components(), |block| block.width());
        let cost =
            if self.0.x().weights().is_some() { (width + 8) * (columns + 8) } else { 1 << 16 };
        let filled = work::run(py, rows.saturating_mul(cost), |monitor| {
            ensure_memory("the result", rows * columns, "pass the rows in batches")?;
            let mut filled = cca_core::linalg::untouched_zeros(rows * columns);
            self.0.apply_into(
                new,
                target,
                MatMut::from_column_major_slice_mut(&mut filled, rows, columns),
                &monitor,
            )?;
            Ok(filled)
        })?;
        matrix_from(py, (rows, columns), filled)
    }

    fn report(&self) -> Report {
        Report::new(self.0.clone().into(), None)
    }
}
