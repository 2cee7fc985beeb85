//! What is timed: a task, the shape of its data, and its targets.

mod input;
mod lists;
mod run;

pub use input::Input;
pub use lists::{Growth, growth, headline, sweep};

use serde::Serialize;

/// What is computed. The peers' scripts have a function of the same name for each.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "see Job::run")]
pub enum Task {
    Classical,
    SplitHalf,
    Permutation,
    CrossValidation,
    Bootstrap,
    Ridge,
    Tuning,
    Pls,
    Kernel,
    Maxvar,
    Sumcor,
    Sparse,
    Tensor,
    WithinClass,
    Discriminant,
    Transform,
    Predict,
    Imputed,
    Partial,
    Pca,
    AnalyticRidge,
    TunedKernel,
    LowRankKernel,
    TunedSparse,
    Text,
    Markdown,
    Json,
    Html,
}

/// How the data lie in memory, or what is awkward about them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the names say it")]
pub enum Form {
    RowMajor,
    ColumnMajor,
    Single,
    Collinear,
}

/// One row of the table.
#[derive(Debug, Clone, Serialize)]
pub struct Job {
    /// What is computed.
    pub task: Task,
    /// The number of rows.
    pub rows: usize,
    /// The columns of each set.
    pub widths: Vec<usize>,
    /// The data's form.
    pub form: Form,
    /// How many times faster than the fastest library it should be.
    pub over_library: f64,
    /// The same, over NumPy by hand.
    pub over_hand: Option<f64>,
}

impl Job {
    /// Such as `classical 333 × (2+2)`.
    pub fn name(&self) -> String {
        let widths: Vec<String> = self.widths.iter().map(ToString::to_string).collect();
        let word = |value: serde_json::Result<serde_json::Value>| {
            value.ok().and_then(|value| Some(value.as_str()?.replace('_', "-"))).unwrap_or_default()
        };
        let form = if self.form == Form::RowMajor {
            String::new()
        } else {
            format!(", {}", word(serde_json::to_value(self.form)))
        };
        format!(
            "{} {} × ({}){form}",
            word(serde_json::to_value(self.task)),
            self.rows,
            widths.join("+")
        )
    }

    /// The same with the rows and the columns multiplied.
    #[must_use]
    pub fn scaled(&self, rows: usize, columns: usize) -> Self {
        let widths = self.widths.iter().map(|width| width * columns).collect();
        Self { rows: self.rows * rows, widths, ..self.clone() }
    }

    /// How far the peers' numbers may differ. Random splits and iterations differ more than
    /// rounding.
    pub fn tolerance(&self) -> f64 {
        match self.task {
            Task::Permutation => 0.06,
            Task::CrossValidation | Task::SplitHalf | Task::Bootstrap | Task::Tuning => 0.03,
            Task::TunedKernel | Task::LowRankKernel | Task::TunedSparse => 0.03,
            Task::Sparse | Task::Sumcor | Task::Tensor => 2e-3,
            _ if self.form == Form::Single => 1e-4,
            _ => 1e-6,
        }
    }
}
