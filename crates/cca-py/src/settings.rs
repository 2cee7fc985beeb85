//! An estimator's parameters, and the checks to run, from Python.

use crate::value_error;
use cca_core::{Error, Estimator, Monitor, Result, Validation};
use cca_extras::{Method, Penalty, Settings, Sparsity};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use std::str::FromStr;

/// The method's name under `method`, and the parameters that are not `None`.
pub struct Parameters(Settings);

type Object<'py> = Bound<'py, PyAny>;

/// One value, or a sequence of them.
fn list<'py, T>(
    value: &Object<'py>,
    item: impl Fn(&Object<'py>) -> PyResult<T>,
) -> PyResult<Vec<T>> {
    if value.is_instance_of::<PyString>() || !value.hasattr("__len__")? {
        return Ok(vec![item(value)?]);
    }
    value.try_iter()?.map(|value| item(&value?)).collect()
}

fn word<T: FromStr<Err = Error>>(value: &Object) -> PyResult<T> {
    value.extract::<&str>()?.parse().map_err(value_error)
}

fn numbers(value: &Object) -> PyResult<Vec<f64>> {
    list(value, |value| value.extract())
}

fn set(settings: &mut Settings, name: &str, value: &Object) -> PyResult<()> {
    let is_word = value.is_instance_of::<PyString>();
    match name {
        "method" => settings.method = Some(word(value)?),
        "n_components" => settings.options.components = Some(value.extract()?),
        "solver" => settings.backend = Some(word(value)?),
        "ridge" => {
            settings.ridge =
                Some(if is_word { word(value)? } else { Penalty::Given(numbers(value)?) })
        }
        "ridge_grid" if settings.ridge == Some(Penalty::Cv) => {
            settings.ridge = Some(Penalty::Grid(numbers(value)?))
        }
        "ridge_grid" => return Err(PyValueError::new_err("it needs ridge=\"cv\"")),
        "sparsity" => {
            settings.sparsity =
                Some(if is_word { word(value)? } else { Sparsity::Given(numbers(value)?) })
        }
        "criterion" => settings.criterion = Some(word(value)?),
        "kernel" => settings.kernels = list(value, word)?,
        "gamma" => settings.gammas = numbers(value)?,
        "degree" => settings.degrees = list(value, |value| value.extract())?,
        "landmarks" => settings.landmarks = list(value, |value| value.extract())?,
        "pca" => {
            settings.options.pca = numbers(value)?
                .into_iter()
                .map(TryInto::try_into)
                .collect::<Result<_>>()
                .map_err(value_error)?
        }
        "impute" => settings.options.impute = Some(word(value)?),
        "standardize" => settings.options.standardize = value.is_truthy()?,
        "rank_tol" => settings.options.rank_tolerance = value.extract()?,
        "random_state" => settings.options.seed = value.extract()?,
        _ => {}
    }
    Ok(())
}

impl FromPyObject<'_, '_> for Parameters {
    type Error = PyErr;

    fn extract(object: Borrowed<PyAny>) -> PyResult<Self> {
        let mut settings = Settings::default();
        for (name, value) in object.cast::<PyDict>()?.iter().filter(|(_, value)| !value.is_none()) {
            let name: &str = name.extract()?;
            set(&mut settings, name, &value).map_err(|error| {
                PyValueError::new_err(format!(
                    "{name}={value:?} is not valid: {}",
                    error.value(value.py())
                ))
            })?;
        }
        Ok(Self(settings))
    }
}

impl Parameters {
    pub fn estimator(&self, sets: usize, monitor: Monitor) -> Result<Box<dyn Estimator>> {
        let mut estimator = self.0.estimator(sets)?;
        estimator.options_mut().monitor = monitor;
        Ok(estimator)
    }

    /// The work of a fit, given that of summarizing its rows; unbounded where it iterates or tunes.
    pub fn work(&self, summary: usize) -> usize {
        let direct =
            !matches!(self.0.method, Some(Method::Kernel | Method::Sparse | Method::Tensor));
        if direct && !matches!(self.0.ridge, Some(Penalty::Cv | Penalty::Grid(_))) {
            summary
        } else {
            usize::MAX
        }
    }
}

/// Folds, repeats, splits, permutations, bootstrap draws and the seed.
#[derive(FromPyObject)]
pub struct Checks(Option<usize>, Option<usize>, usize, usize, usize, u64);

impl Checks {
    pub fn validation(&self) -> Validation {
        let Self(folds, repeats, splits, permutations, draws, seed) = *self;
        Validation::new()
            .folds(folds)
            .repeats(repeats)
            .split_half(splits)
            .permutations(permutations)
            .bootstrap(draws)
            .seed(seed)
    }
}
