//! Partialling the covariates out of the products.

use super::{Problem, Products};
use crate::error::Degeneracy;
use crate::linalg::{self, add_product, product};
use crate::moments::Scatter;
use crate::{Error, Result, Sets};
use faer::Mat;

impl Problem<'_> {
    pub(super) fn remove_covariates(&mut self) -> Result<()> {
        let (sets, covariates) = (self.schema().sets, self.schema().covariate_columns());
        let basis = self.whiten(sets, 0.0)?;
        if basis.size() + 2 > self.freedom {
            let (rows, block) = (self.margins.rows, &self.schema().blocks[sets]);
            let levels =
                |category: &crate::Category| (category.column.clone(), category.levels.len());
            return Err(Error::Degenerate(Degeneracy::TooManyCovariates {
                covariates: block.width,
                rows,
                categories: block.categories.iter().map(levels).collect(),
            }));
        }
        let weights = basis.all_weights(self);
        self.preparation.unseen = self.unseen(&weights);
        let root = self.unit.sqrt();
        let Products::Held(scatter) = &mut self.products else {
            unreachable!("rows with covariates are never left in place")
        };
        // Each column's length along each orthonormal direction of the covariates.
        let along = match scatter.to_mut() {
            Scatter::Root(rows) => {
                let directions = &basis.scores;
                let along = product(directions.transpose(), rows.view());
                add_product(rows.view_mut(), directions.as_ref(), along.as_ref(), -1.0);
                along
            }
            Scatter::Product(gram) => {
                let along = product(weights.transpose(), gram.get(covariates.clone(), ..)) * root;
                add_product(gram.as_mut(), along.transpose(), along.as_ref(), -1.0);
                along
            }
        };
        self.preparation.slopes =
            Some(product(weights.as_ref(), along.get(.., ..covariates.start)) * root);
        self.covariate_weights = weights;
        self.freedom -= basis.size();
        self.unit = self.margins.unit(self.freedom);
        self.spreads = self.products.norms(self.unit.sqrt());
        for j in 0..covariates.start {
            // A residual also carries the rounding of what was subtracted from it.
            let slopes = self.preparation.slopes.iter().flat_map(|slopes| slopes.col_as_slice(j));
            let inherited: f64 = slopes
                .zip(&self.noise[covariates.clone()])
                .map(|(slope, noise)| slope.abs() * noise)
                .sum();
            self.noise[j] = (self.noise[j] + inherited).max(self.tolerance() * self.std_devs[j]);
        }
        self.silence_constants();
        Ok(())
    }

    /// The combinations of covariates that these whitening weights leave out, if there are any.
    fn unseen(&self, weights: &Mat<f64>) -> Option<Mat<f64>> {
        let (block, (width, rank)) = (self.schema().sets, weights.shape());
        if rank == width {
            return None;
        }
        // Each covariate less its regression on the whitened ones, where that is not nothing.
        let (mut left, spreads) = (Mat::identity(width, width), self.spreads(block));
        let slopes = self.covariances(block, block, weights.as_ref());
        add_product(left.as_mut(), weights.as_ref(), slopes.transpose(), -1.0);
        let involved: Vec<usize> =
            (0..width).filter(|&j| spreads[j] == 0.0 || left[(j, j)] > 1e-8).collect();
        Some(linalg::select_columns(left.as_ref(), &involved))
    }

    /// Ones, then the whitened covariates: a basis of all that is removed from the sets.
    pub(crate) fn removed(&self, sets: &Sets) -> Mat<f64> {
        let mut removed = Mat::ones(sets.rows(), 1 + self.covariate_weights.ncols());
        if let Some(view) = sets.covariate_view() {
            let centred =
                self.preparation.centred(self.schema(), self.schema().sets, view, sets.all());
            linalg::set_product(
                removed.get_mut(.., 1..),
                centred.as_ref(),
                self.covariate_weights.as_ref(),
            );
        }
        removed
    }
}
