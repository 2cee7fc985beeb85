//! What a row goes through before a method sees it.
//!
//! First come the [`Step`]s, which change cells and are learned from rows. Then the means and the
//! covariates' effect are subtracted, which moments are enough to learn. Both are learned anew in
//! each resample and kept in the model. Standardizing and PCA are linear too, so they become part
//! of the weights.

mod fill_from_covariates;
mod held_out;
mod impute;
mod missing_together;
mod steps;
mod unseen;

pub(crate) use missing_together::SetView;
pub(crate) use steps::{Learned, Prepared, Step, check_input};

use crate::input::{NewRows, Schema, Sets, View};
use crate::linalg::add_product;
use crate::moments::FirstMoments;
use crate::pick::Pick;
use faer::{Mat, MatMut};
use steps::update_cells;

/// All that was learned. Vectors run over all of the schema's columns.
#[derive(Debug, Clone)]
pub(crate) struct Preparation {
    /// In the order in which they apply to the sets' cells.
    pub steps: Vec<Learned>,
    pub means: Vec<f64>,
    /// The regression of the sets' columns on the covariates: a row for each covariate.
    pub slopes: Option<Mat<f64>>,
    /// As columns, the combinations of covariates that did not vary in training. It is not saved.
    pub unseen: Option<Mat<f64>>,
}

impl Preparation {
    /// Whether a set's missing cells get a value.
    pub fn fills(&self) -> bool {
        self.steps
            .iter()
            .any(|step| matches!(step, Learned::Fill(_) | Learned::FillFromCovariates(_)))
    }

    /// How far the means of other rows lie from these.
    pub fn mean_differences(&self, other: &FirstMoments) -> impl Iterator<Item = f64> {
        (0..self.means.len()).map(|j| (other.origin[j] - self.means[j]) + other.offset[j])
    }

    /// Writes the picked rows of one set, after the steps and centred.
    fn write_centred(&self, schema: &Schema, new: NewRows, rows: Pick, mut into: MatMut<f64>) {
        let columns = schema.columns(new.set);
        let means = &self.means[columns.clone()];
        if self.steps.is_empty() {
            return new.values.copy_shifted(rows, means, into);
        }
        new.values.copy_shifted(rows, &vec![0.0; means.len()], into.as_mut());
        let mut covariates = Mat::zeros(rows.len(), schema.covariate_columns().len());
        new.covariates.inspect(|view| {
            view.copy_shifted(rows, &vec![0.0; covariates.ncols()], covariates.as_mut())
        });
        self.steps
            .iter()
            .for_each(|step| step.apply(columns.clone(), into.as_mut(), covariates.as_ref()));
        update_cells(into, means, |cell, mean| cell - mean);
    }

    pub fn centred(&self, sets: &Sets, set: usize, rows: Pick) -> Mat<f64> {
        let mut values = Mat::zeros(rows.len(), sets.views[set].shape().1);
        self.write_centred(&sets.schema, NewRows::of(sets, set), rows, values.as_mut());
        values
    }

    pub fn centred_covariates(&self, schema: &Schema, view: View, rows: Pick) -> Mat<f64> {
        let mut values = Mat::zeros(rows.len(), view.shape().1);
        view.copy_shifted(rows, &self.means[schema.covariate_columns()], values.as_mut());
        values
    }

    pub fn write_residuals(
        &self,
        schema: &Schema,
        new: NewRows,
        rows: Pick,
        mut into: MatMut<f64>,
    ) {
        self.write_centred(schema, new, rows, into.as_mut());
        self.add_explained(schema, new.set, new.covariates, rows, -1.0, into);
    }

    /// Adds `sign` times the part of a set that the covariates explain.
    pub fn add_explained(
        &self,
        schema: &Schema,
        set: usize,
        covariates: Option<View>,
        rows: Pick,
        sign: f64,
        to: MatMut<f64>,
    ) {
        if let (Some(slopes), Some(covariates)) = (&self.slopes, covariates) {
            let covariates = self.centred_covariates(schema, covariates, rows);
            add_product(to, covariates.as_ref(), slopes.get(.., schema.columns(set)), sign);
        }
    }

    pub fn residuals(&self, sets: &Sets, set: usize, rows: Pick) -> Mat<f64> {
        let mut values = Mat::zeros(rows.len(), sets.views[set].shape().1);
        self.write_residuals(&sets.schema, NewRows::of(sets, set), rows, values.as_mut());
        values
    }
}
