//! The learned preparation of a row: fill its gaps, subtract the means, remove the covariates.

use crate::linalg::add_product;
use crate::moments::Margins;
use crate::pick::Pick;
use crate::{NewRows, Schema, Sets, View};
use faer::{Mat, MatMut};

/// Vectors run over all of the schema's columns.
#[derive(Debug, Clone)]
pub(crate) struct Centring {
    pub means: Vec<f64>,
    pub fill: Option<Vec<f64>>,
    /// The regression of the sets' columns on the covariates: a row for each covariate.
    pub slopes: Option<Mat<f64>>,
    /// As columns, the combinations of covariates that did not vary in training. It is not saved.
    pub unseen: Option<Mat<f64>>,
}

impl Centring {
    /// How far the means of other rows lie from these.
    pub fn gaps(&self, other: &Margins) -> impl Iterator<Item = f64> {
        (0..self.means.len()).map(|j| (other.origin[j] - self.means[j]) + other.offset[j])
    }

    /// Writes the picked rows of one block, filled and centred.
    fn write_centred(
        &self,
        schema: &Schema,
        block: usize,
        view: View,
        rows: Pick,
        mut into: MatMut<f64>,
    ) {
        let columns = schema.columns(block);
        let means = &self.means[columns.clone()];
        view.copy_shifted(rows, means, into.as_mut());
        let fills = self
            .fill
            .iter()
            .filter(|_| block < schema.sets)
            .flat_map(|fill| &fill[columns.clone()]);
        for ((fill, mean), column) in fills.zip(means).zip(into.col_iter_mut()) {
            column
                .iter_mut()
                .for_each(|cell| *cell = if cell.is_nan() { fill - mean } else { *cell });
        }
    }

    pub fn centred(&self, schema: &Schema, block: usize, view: View, rows: Pick) -> Mat<f64> {
        let mut values = Mat::zeros(rows.len(), view.shape().1);
        self.write_centred(schema, block, view, rows, values.as_mut());
        values
    }

    pub fn write_residuals(
        &self,
        schema: &Schema,
        new: NewRows,
        rows: Pick,
        mut into: MatMut<f64>,
    ) {
        self.write_centred(schema, new.set, new.values, rows, into.as_mut());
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
            let covariates = self.centred(schema, schema.sets, covariates, rows);
            add_product(to, covariates.as_ref(), slopes.get(.., schema.columns(set)), sign);
        }
    }

    pub fn residuals(&self, sets: &Sets, set: usize, rows: Pick) -> Mat<f64> {
        let mut values = Mat::zeros(rows.len(), sets.views[set].shape().1);
        self.write_residuals(&sets.schema, NewRows::of(sets, set), rows, values.as_mut());
        values
    }
}
