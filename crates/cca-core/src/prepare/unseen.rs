//! Held-out rows whose covariates vary where the training rows' did not, as with a new site.
//!
//! Training has no slopes for such directions, so their effect would stay in every set and pass
//! for a correlation. The held-out rows supply those slopes themselves.

use super::Preparation;
use crate::error::Result;
use crate::input::Sets;
use crate::linalg::{self, add_product, product, scale_columns, scale_rows};
use crate::moments::Moments;
use crate::pick::Pick;
use crate::threads::chunks;
use faer::{Mat, MatRef};

/// Variation below this fraction of the covariates' own is rounding.
const ROUNDING: f64 = 1e-9;

impl Preparation {
    /// Adds the slopes that only these held-out rows can give.
    pub fn extend_to_rows(&mut self, sets: &Sets, rows: Pick) -> Result<()> {
        let Some(covariates) = sets.covariate_view().filter(|_| self.unseen.is_some()) else {
            return Ok(());
        };
        let schema = &sets.schema;
        let mut products = Mat::zeros(covariates.shape().1, schema.width());
        for rows in chunks(rows.len(), 256).map(|block| rows.part(block)) {
            let mut weighted = self.centred_covariates(schema, covariates, rows);
            scale_rows(&mut weighted, &sets.sampling.weights_of(rows));
            for block in 0..sets.views.len() {
                let into = products.get_mut(.., schema.columns(block));
                let values = match block < schema.sets {
                    true => self.centred(sets, block, rows),
                    false => self.centred_covariates(schema, covariates, rows),
                };
                add_product(into, weighted.transpose(), values.as_ref(), 1.0);
            }
        }
        self.extend(products.as_ref())
    }

    /// The same, from a summary of the held-out rows.
    pub fn extend_to_moments(&mut self, held_out: &Moments) -> Result<()> {
        let (first_moments, data) = (&held_out.first_moments, held_out.scatter.data());
        if self.unseen.is_none() {
            return Ok(());
        }
        let (covariates, width) =
            (first_moments.schema.covariate_columns(), first_moments.schema.width());
        let each = Mat::identity(covariates.len(), covariates.len());
        let mut products = data.cross_products(0..width, (covariates.clone(), each.as_ref()));
        let mean_differences = faer::Col::from_iter(self.mean_differences(first_moments));
        let (all, own) = (mean_differences.as_mat(), mean_differences.get(covariates).as_mat());
        add_product(products.as_mut(), all, own.transpose(), first_moments.weight);
        self.extend(products.transpose())
    }

    /// `products` are those of the covariates with all columns, about the training means.
    fn extend(&mut self, products: MatRef<f64>) -> Result<()> {
        let Some(mut unseen) = self.unseen.take() else { return Ok(()) };
        let (with_sets, own) = products.split_at_col(products.ncols() - products.nrows());
        let sizes: Vec<f64> = own.diagonal().column_vector().iter().map(|v| v.sqrt()).collect();
        let scales: Vec<f64> = unseen
            .col_iter()
            .map(|column| column.iter().zip(&sizes).map(|(part, size)| part.abs() * size).sum())
            .map(linalg::reciprocal)
            .collect();
        scale_columns(&mut unseen, |j| scales[j]);
        let among = product(unseen.transpose(), product(own, unseen.as_ref()).as_ref());
        let axes = linalg::eigen(among.as_ref())?.whitener_above(ROUNDING);
        let white = product(unseen.as_ref(), axes.as_ref());
        let slopes = self.slopes.get_or_insert_with(|| Mat::zeros(own.nrows(), with_sets.ncols()));
        let mut with_residuals = with_sets.to_owned();
        add_product(with_residuals.as_mut(), own, slopes.as_ref(), -1.0);
        let along = product(white.transpose(), with_residuals.as_ref());
        add_product(slopes.as_mut(), white.as_ref(), along.as_ref(), 1.0);
        Ok(())
    }
}
