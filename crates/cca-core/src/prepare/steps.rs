//! The list of steps that change cells. Nothing outside this module knows which there are.

use super::fill_from_covariates::Regression;
use super::{Preparation, SetView, impute, missing_together};
use crate::envelope::Format;
use crate::error::Result;
use crate::input::{OwnedSets, Schema, Sets, check_cells};
use crate::note::Note;
use crate::options::{Impute, Options};
use crate::pick::Pick;
use crate::threads::fan_out;
use faer::{MatMut, MatRef};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// A step as the user asks for it.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Step {
    Impute(Impute),
}

/// A step with what it learned, over all of the schema's columns. This is also its stored form.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Learned {
    /// The value that a missing cell gets.
    Fill(Vec<f64>),
    FillFromCovariates(Regression),
}

/// Training rows after the steps, and what the model keeps of that.
pub(crate) struct Prepared {
    pub rows: OwnedSets,
    pub steps: Vec<Learned>,
    pub notes: Vec<Note>,
    /// The missing cells in each column; empty unless they were counted.
    pub missing: Vec<usize>,
}

impl Step {
    /// The steps of these options, in order.
    pub fn all(options: &Options) -> impl Iterator<Item = Self> + use<> {
        options.impute.map(Self::Impute).into_iter()
    }

    /// What it is called, if it must see all rows before it can change one.
    pub fn holds_rows(self) -> Option<&'static str> {
        match self {
            Self::Impute(_) => Some("imputation"),
        }
    }

    fn learn(self, prepared: &mut Prepared) -> Result<Learned> {
        match self {
            Self::Impute(rule) => impute::learn(rule, prepared),
        }
    }

    /// Refuses a fit to these rows if the step alone could have made its result.
    pub fn check_fit(
        self,
        preparation: &Preparation,
        fitted: &[SetView],
        sets: &Sets,
        rows: Pick,
    ) -> Result<()> {
        match self {
            Self::Impute(rule) => missing_together::check(rule, preparation, fitted, sets, rows),
        }
    }
}

impl Learned {
    /// Changes `values`, which are these columns of the rows that have `covariates`.
    pub fn apply(&self, columns: Range<usize>, values: MatMut<f64>, covariates: MatRef<f64>) {
        match self {
            Self::FillFromCovariates(regression) => regression.apply(columns, values, covariates),
            Self::Fill(fills) => {
                update_cells(
                    values,
                    &fills[columns],
                    |cell, fill| if cell.is_nan() { fill } else { cell },
                )
            }
        }
    }

    /// Checks a stored step against the columns.
    pub fn checked(self, format: &Format, schema: &Schema) -> Result<Self> {
        match self {
            Self::FillFromCovariates(regression) => {
                regression.checked(format, schema).map(Self::FillFromCovariates)
            }
            Self::Fill(fills) => {
                format.vector(fills, schema.width(), "imputed values").map(Self::Fill)
            }
        }
    }
}

impl Prepared {
    /// Learns each step from `rows`, and applies it to them. `None` if there are no steps.
    pub fn learn(options: &Options, sets: &Sets, rows: Pick) -> Result<Option<Self>> {
        if Step::all(options).next().is_none() {
            return Ok(None);
        }
        // A filled covariate would leave its confounding in those rows.
        if let Some((block, view)) = sets.schema.covariates().zip(sets.covariate_view()) {
            check_cells(block, view, rows, f64::is_nan)?;
        }
        let (copy, width) = (OwnedSets::pick(sets, rows)?, sets.schema.width());
        let mut prepared =
            Self { rows: copy, steps: Vec::new(), notes: Vec::new(), missing: Vec::new() };
        for step in Step::all(options) {
            // The copy counts its rows otherwise than the caller does.
            let blame = |error| check_input(options, sets, rows).err().unwrap_or(error);
            let learned = step.learn(&mut prepared).map_err(blame)?;
            let blocks = prepared.rows.values_mut().chunks_mut(width * ((1 << 15) / width + 1));
            fan_out(blocks, 8 * rows.len() * width, |block| {
                let height = block.len() / width;
                let (values, covariates) = MatMut::from_row_major_slice_mut(block, height, width)
                    .split_at_col_mut(sets.schema.covariate_columns().start);
                learned.apply(0..values.ncols(), values, covariates.as_ref());
            });
            prepared.steps.push(learned);
        }
        Ok(Some(prepared))
    }
}

/// Finds the first cell in the picked rows that the steps will not make a finite number of.
pub(crate) fn check_input(options: &Options, sets: &Sets, rows: Pick) -> Result<()> {
    let filled = Step::all(options).any(|step| matches!(step, Step::Impute(_)));
    (0..sets.views.len()).try_for_each(|block| {
        let may_lack = filled && block < sets.schema.sets;
        let bad = |value: f64| value.is_infinite() || value.is_nan() && !may_lack;
        check_cells(&sets.schema.blocks[block], sets.views[block], rows, bad)
    })
}

/// Replaces each cell by a function of it and its column's value, in the order of the memory.
pub(super) fn update_cells(
    cells: MatMut<f64>,
    by_column: &[f64],
    update: impl Fn(f64, f64) -> f64,
) {
    if cells.col_stride() == 1 {
        let by_column = faer::RowRef::from_slice(by_column);
        for row in cells.row_iter_mut() {
            faer::zip!(row, by_column)
                .for_each(|faer::unzip!(cell, value)| *cell = update(*cell, *value));
        }
    } else {
        for (column, value) in cells.col_iter_mut().zip(by_column) {
            faer::zip!(column).for_each(|faer::unzip!(cell)| *cell = update(*cell, *value));
        }
    }
}
