//! The learned preparation of a row: fill its gaps, subtract the means, remove the covariates.

use crate::input::Pick;
use crate::linalg::add_product;
use crate::{Schema, View};
use faer::Mat;

/// Vectors run over all of the schema's columns.
#[derive(Debug, Clone)]
pub(crate) struct Centring {
    pub means: Vec<f64>,
    pub fill: Option<Vec<f64>>,
    /// The regression of the sets' columns on the covariates: a row for each covariate.
    pub slopes: Option<Mat<f64>>,
}

impl Centring {
    /// The picked rows of one block, filled and centred.
    pub fn centred(&self, schema: &Schema, block: usize, view: View, rows: Pick) -> Mat<f64> {
        let columns = schema.columns(block);
        let means = &self.means[columns.clone()];
        let mut values = Mat::zeros(rows.len(), columns.len());
        view.copy_shifted(rows, means, values.as_mut());
        for (j, fill) in self
            .fill
            .iter()
            .filter(|_| block < schema.sets)
            .flat_map(|fill| &fill[columns.clone()])
            .enumerate()
        {
            let fill = fill - means[j];
            values
                .col_as_slice_mut(j)
                .iter_mut()
                .for_each(|cell| *cell = if cell.is_nan() { fill } else { *cell });
        }
        values
    }

    /// Adds `sign` times the part of a set that the covariates explain.
    pub fn add_explained(
        &self,
        schema: &Schema,
        set: usize,
        covariates: Option<View>,
        rows: Pick,
        sign: f64,
        to: &mut Mat<f64>,
    ) {
        if let (Some(slopes), Some(covariates)) = (&self.slopes, covariates) {
            let covariates = self.centred(schema, schema.sets, covariates, rows);
            add_product(
                to.as_mut(),
                covariates.as_ref(),
                slopes.get(.., schema.columns(set)),
                sign,
            );
        }
    }

    pub fn residuals(
        &self,
        schema: &Schema,
        set: usize,
        view: View,
        covariates: Option<View>,
        rows: Pick,
    ) -> Mat<f64> {
        let mut values = self.centred(schema, set, view, rows);
        self.add_explained(schema, set, covariates, rows, -1.0, &mut values);
        values
    }
}
