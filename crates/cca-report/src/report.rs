//! The report, and what it can be made of.

use cca_core::note::short_list;
use cca_core::table::Table;
use cca_core::{Analysis, Model};
use std::borrow::Cow;

/// A [`Model`] or an [`Analysis`].
pub trait Subject {
    /// It, with whatever checks were run.
    fn analysis(&self) -> Cow<'_, Analysis>;
}

impl Subject for Analysis {
    fn analysis(&self) -> Cow<'_, Analysis> {
        Cow::Borrowed(self)
    }
}

impl Subject for Model {
    fn analysis(&self) -> Cow<'_, Analysis> {
        Cow::Owned(self.clone().into())
    }
}

/// A result as typed tables. Display it for the text report.
///
/// Text, Markdown and HTML show the leading components and the strongest variables, and say what
/// they leave out. JSON and [`Report::tables`] hold everything.
///
/// ```
/// # let x: Vec<Vec<f64>> = (0..60).map(|i| vec![f64::from(i), f64::from(i * i % 11)]).collect();
/// # let y: Vec<Vec<f64>> = (0..60).map(|i| vec![f64::from(i + i % 7), f64::from(i % 5)]).collect();
/// use cca_core::{Cca, Sets, Validation};
///
/// let analysis = Validation::new().run(&Cca::new(), &Sets::pair(&x, &y)?)?;
/// let report = cca_report::Report::of(&analysis);
/// assert!(report.to_string().contains("held out"));
/// # Ok::<(), cca_core::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Report<'a> {
    pub(crate) analysis: Cow<'a, Analysis>,
    pub(crate) provenance: Vec<(String, String)>,
}

impl<'a> Report<'a> {
    /// The report of a model, or of an analysis with its checks.
    pub fn of(subject: &'a impl Subject) -> Self {
        Self { analysis: subject.analysis(), provenance: Vec::new() }
    }

    /// Adds a line to the account of how the result was made, such as the seed or the command.
    #[must_use]
    pub fn made_with(mut self, what: &str, value: impl ToString) -> Self {
        self.provenance.push((what.into(), value.to_string()));
        self
    }

    /// All tables, whole.
    pub fn tables(&self) -> Vec<Table> {
        crate::tables::all(&self.analysis)
    }

    /// Only the tables of the checks that have a row for each component.
    pub fn check_tables(&self) -> Vec<Table> {
        crate::tables::checks(&self.analysis).collect()
    }

    pub(crate) fn title(&self) -> String {
        self.analysis.model.title()
    }

    /// The rows and sets, in a sentence.
    pub(crate) fn scope(&self) -> String {
        let model = &self.analysis.model;
        let schema = model.schema();
        let read = if model.rows_read() > model.rows() {
            format!(" (of {} read)", model.rows_read())
        } else {
            String::new()
        };
        let sets = schema.sets().iter().map(|set| {
            format!(
                "{} ({} variable{})",
                set.name(),
                set.width(),
                if set.width() == 1 { "" } else { "s" }
            )
        });
        let covariates = schema.covariates().map(|block| {
            format!(
                "; partialled out: {}",
                short_list((0..block.width()).map(|j| block.variable(j)))
            )
        });
        format!(
            "{} rows{read}; {}{}.",
            model.rows(),
            short_list(sets),
            covariates.unwrap_or_default()
        )
    }
}
