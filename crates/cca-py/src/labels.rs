//! The rules for matching levels, columns and rows, which Python shares with the command.

use crate::data::Matrix;
use crate::value_error;
use cca_core::input::Category;
use cca_core::labels::{self, Levels, label_key};
use cca_core::memory::ensure_memory;
use numpy::ndarray::Array2;
use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;

type Texts = Vec<PyBackedStr>;

#[pyfunction]
pub fn most_levels() -> usize {
    labels::MOST_LEVELS
}

#[pyfunction]
pub fn canonical(texts: Texts) -> Vec<String> {
    texts.iter().map(|text| labels::canonical(text).into()).collect()
}

#[pyfunction]
pub fn sorted_levels(texts: Texts) -> Vec<String> {
    labels::sorted_levels(texts)
}

/// Which level each label is; −1 for none.
#[pyfunction]
pub fn find_levels(levels: Vec<String>, texts: Texts) -> Vec<isize> {
    let levels = Levels::new(&levels);
    texts.iter().map(|text| levels.position(text).map_or(-1, |at| at as isize)).collect()
}

/// The indicators of rows that have these indices into so many levels; −1 is a missing label.
#[pyfunction]
pub fn indicators<'py>(
    py: Python<'py>,
    rows: PyReadonlyArray1<i64>,
    levels: usize,
) -> PyResult<Matrix<'py>> {
    let (rows, width) = (rows.as_array(), levels.saturating_sub(1));
    let cells = rows.len().saturating_mul(width);
    ensure_memory("a column's indicators", cells, "use fewer levels").map_err(value_error)?;
    let mut values = Array2::zeros((rows.len(), width));
    for (cells, &level) in values.rows_mut().into_iter().zip(rows) {
        Category::write_indicators(level.try_into().ok(), cells);
    }
    Ok(values.into_pyarray(py))
}

#[pyfunction]
pub fn indicator_names(column: String, levels: Vec<String>) -> Vec<String> {
    Category { column, levels, first: 0 }.indicators().collect()
}

#[pyfunction]
pub fn are_positions(names: Texts) -> bool {
    labels::are_positions(&names)
}

#[pyfunction]
pub fn find_columns(wanted: Texts, given: Texts) -> PyResult<Vec<usize>> {
    labels::find_columns(&wanted, &given).map_err(value_error)
}

#[pyfunction]
pub fn first_disagreement(first: Texts, second: Texts) -> Option<usize> {
    let [first, second] = [first, second]
        .map(|texts| texts.iter().map(|text| label_key(&**text)).collect::<Vec<_>>());
    labels::first_disagreement(&first, &second)
}
