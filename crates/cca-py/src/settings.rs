//! An estimator's parameters, and the checks to run, from Python.

use crate::value_error;
use cca_core::setting::{SettingList, SettingValue};
use cca_core::{Error, Estimator, Monitor, Options, Result, Schema, Sets, Validation};
use cca_extras::Settings;
use cca_extras::registry::Setting;
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyString};

/// The method's name under `method`, and the parameters; `None` is the default.
pub struct Parameters(Settings);

fn from_python(value: &Bound<PyAny>) -> PyResult<SettingValue> {
    if value.is_instance_of::<PyString>() {
        return Ok(value.extract::<&str>()?.into());
    }
    if value.is_instance_of::<PyBool>() {
        return Ok(value.is_truthy()?.into());
    }
    if value.is_instance_of::<PyFloat>() || value.len().is_err() {
        return value
            .extract()
            .map(SettingValue::Whole)
            .or_else(|_| value.extract().map(SettingValue::Number));
    }
    let items = value.try_iter()?.map(|item| from_python(&item?));
    Ok(SettingValue::List(items.collect::<PyResult<_>>()?))
}

fn to_python<'py>(py: Python<'py>, value: &SettingValue) -> PyResult<Bound<'py, PyAny>> {
    match value {
        SettingValue::Unset => py.None().into_bound_py_any(py),
        SettingValue::Flag(flag) => flag.into_bound_py_any(py),
        SettingValue::Whole(whole) => whole.into_bound_py_any(py),
        SettingValue::Number(number) => number.into_bound_py_any(py),
        SettingValue::Word(word) => word.into_bound_py_any(py),
        SettingValue::List(items) => items
            .iter()
            .map(|item| to_python(py, item))
            .collect::<PyResult<Vec<_>>>()?
            .into_bound_py_any(py),
    }
}

/// The settings that the registry knows, under the names of their parameters.
pub fn as_parameters<'py>(py: Python<'py>, settings: &SettingList) -> PyResult<Bound<'py, PyDict>> {
    let parameters = PyDict::new(py);
    for (name, value) in settings.iter() {
        if let Ok(setting) = Setting::named(name) {
            parameters.set_item(setting.sklearn_name(), to_python(py, value)?)?;
        }
    }
    Ok(parameters)
}

/// The defaults of a method's parameters.
#[pyfunction]
pub fn defaults<'py>(py: Python<'py>, method: &str) -> PyResult<Bound<'py, PyDict>> {
    let estimator = Settings::new().with("method", method).and_then(|named| named.estimator(2));
    let defaults = as_parameters(py, &Options::default().settings())?;
    defaults
        .update(as_parameters(py, &estimator.map_err(value_error)?.settings())?.as_mapping())?;
    Ok(defaults)
}

impl FromPyObject<'_, '_> for Parameters {
    type Error = PyErr;

    fn extract(object: Borrowed<PyAny>) -> PyResult<Self> {
        let mut settings = Settings::new();
        for (name, value) in object.cast::<PyDict>()?.iter().filter(|(_, value)| !value.is_none()) {
            let name: &str = name.extract()?;
            let with = from_python(&value)
                .and_then(|value| settings.with(name, value).map_err(value_error));
            settings = with.map_err(|error| {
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
        let mut estimator = match self.0.estimator(sets) {
            // Every estimator has this parameter, and a search may cross it with a ridge of 0.
            Err(Error::Unused { setting: "standardize", .. }) => {
                self.0.clone().with("standardize", true)?.estimator(sets)
            }
            other => other,
        }?;
        estimator.options_mut().monitor = monitor;
        Ok(estimator)
    }

    /// The estimator for these rows, which must not have classes that it would ignore.
    pub fn estimator_for(&self, sets: &Sets) -> PyResult<Box<dyn Estimator>> {
        let count = sets.schema().sets().len();
        let method = self.0.method(count);
        if sets.has_classes() && !method.tags.uses_classes {
            return Err(PyValueError::new_err(format!(
                "{} does not use classes; leave them out",
                method.title
            )));
        }
        self.estimator(count, Monitor::default()).map_err(value_error)
    }
}

/// The work of a fit, given that of summarizing its rows; unbounded where it iterates or tunes.
pub fn work_of_fit(estimator: &dyn Estimator, schema: &Schema, summary: usize) -> usize {
    let needs = estimator.needs(schema).unwrap_or_default();
    if needs.rows || needs.folds || needs.many_products { usize::MAX } else { summary }
}

/// Folds, repeats, splits, permutations, bootstrap draws and the seed.
#[derive(FromPyObject)]
pub struct Checks(Option<usize>, Option<usize>, usize, usize, usize, Option<u64>);

impl Checks {
    pub fn validation(&self) -> Validation {
        let Self(folds, repeats, splits, permutations, draws, seed) = *self;
        let validation = Validation::new()
            .folds(folds)
            .repeats(repeats)
            .split_half(splits)
            .permutations(permutations)
            .bootstrap(draws);
        seed.map_or(validation, |seed| validation.seed(seed))
    }
}
