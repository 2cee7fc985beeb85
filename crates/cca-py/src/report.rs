//! An analysis, and its reports.

use crate::data::{Data, Labels};
use crate::model::{Model, note_tuple};
use crate::settings::{Checks, Parameters};
use crate::work;
use cca_core::Analysis;
use cca_core::table::Values;
use cca_report::Exhibit;
use numpy::IntoPyArray;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyDict;

#[pyclass(frozen, module = "cca_rs._native")]
pub struct Report {
    analysis: Analysis,
    exhibit: Option<Exhibit>,
}

/// `plots` asks for the plots of scores, perhaps with a name and labels to colour them by.
#[pyfunction]
pub fn analyse(
    py: Python,
    parameters: Parameters,
    data: Data,
    checks: Checks,
    plots: bool,
    colours: Option<(String, Labels)>,
) -> PyResult<Report> {
    let sets = data.sets()?;
    let colours = colours.as_ref().map(|(name, labels)| (name.as_str(), labels.texts()));
    let mut estimator = parameters.estimator_for(&sets)?;
    work::run(py, usize::MAX, |monitor| {
        estimator.options_mut().monitor = monitor;
        let analysis = checks.validation().run(&*estimator, &sets)?;
        let mut exhibit =
            plots.then(|| Exhibit::new(&analysis, colours.as_ref().map(|(name, _)| *name)));
        let label = |row: usize| colours.as_ref()?.1.get(row).cloned().flatten().map(Into::into);
        exhibit.iter_mut().try_for_each(|exhibit| exhibit.push(&analysis.model, &sets, label))?;
        Ok(Report::new(analysis, exhibit))
    })
}

impl Report {
    pub fn new(analysis: Analysis, exhibit: Option<Exhibit>) -> Self {
        Self { analysis, exhibit }
    }

    fn report(&self) -> cca_report::Report<'_> {
        cca_report::Report::of(&self.analysis)
    }
}

#[pymethods]
impl Report {
    fn model(&self) -> Model {
        Model(self.analysis.model.clone())
    }

    fn verdict(&self) -> (Option<usize>, String) {
        (self.analysis.verdict.confirmed, self.analysis.verdict.to_string())
    }

    fn notes(&self) -> Vec<(&'static str, &str)> {
        self.analysis.all_notes().map(note_tuple).collect()
    }

    fn text(&self) -> String {
        self.report().to_string()
    }

    fn markdown(&self) -> String {
        self.report().to_markdown()
    }

    fn json(&self) -> String {
        self.report().to_json()
    }

    fn html(&self) -> String {
        self.report().to_html(self.exhibit.as_ref())
    }

    fn figures(&self) -> Vec<(String, String)> {
        self.report()
            .figures(self.exhibit.as_ref())
            .into_iter()
            .map(|figure| (figure.name, figure.svg))
            .collect()
    }

    /// Each table's columns by name: of all tables, or of the checks by component alone.
    fn tables<'py>(&self, py: Python<'py>, checks_only: bool) -> PyResult<Bound<'py, PyDict>> {
        let tables = PyDict::new(py);
        for table in if checks_only { self.report().check_tables() } else { self.report().tables() }
        {
            let columns = PyDict::new(py);
            for column in table.columns {
                let values = match column.values {
                    Values::Text(cells) => cells
                        .iter()
                        .map(|cell| &**cell)
                        .collect::<Vec<&str>>()
                        .into_bound_py_any(py)?,
                    Values::Count(cells) => cells
                        .into_iter()
                        .map(|count| count as i64)
                        .collect::<Vec<_>>()
                        .into_pyarray(py)
                        .into_any(),
                    Values::Number(cells) => cells.into_pyarray(py).into_any(),
                };
                columns.set_item(column.name, values)?;
            }
            tables.set_item(table.name, columns)?;
        }
        Ok(tables)
    }
}
