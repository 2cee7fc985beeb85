//! Partialling the covariates out of the products.

use super::Covariance;
use crate::error::{Degeneracy, Error, Result};
use crate::input::Category;
use crate::linalg::{self, add_product, product};
use faer::Mat;

/// A covariate with less than this fraction outside the others' span is wholly inside it.
const OUTSIDE_SPAN: f64 = 1e-8;

/// The regression of the sets on the covariates.
pub(crate) struct Regression {
    /// Whitens the covariates.
    pub weights: Mat<f64>,
    /// A row for each covariate, and a column for each of the sets' variables.
    pub slopes: Mat<f64>,
    /// As columns, the combinations of covariates that do not vary.
    pub unseen: Option<Mat<f64>>,
}

impl Covariance<'_> {
    pub(crate) fn remove_covariates(&mut self) -> Result<Regression> {
        let (sets, covariates) = (self.schema().sets, self.schema().covariate_columns());
        let basis = self.whiten(sets, 0.0)?;
        if basis.size() + 2 > self.degrees_of_freedom {
            let (rows, block) = (self.first_moments.rows, &self.schema().blocks[sets]);
            let levels = |category: &Category| (category.column.clone(), category.levels.len());
            return Err(Error::Degenerate(Degeneracy::TooManyCovariates {
                covariates: block.width,
                rows,
                categories: block.categories.iter().map(levels).collect(),
            }));
        }
        let weights = basis.all_weights(self);
        let (unseen, root) = (self.unseen(&weights), self.normalizer.sqrt());
        let orthonormal = &weights * root;
        let (residuals, along) = self
            .data()
            .project_out((covariates.clone(), orthonormal.as_ref()), basis.scores.as_ref());
        let slopes = product(orthonormal.as_ref(), along.get(.., ..covariates.start));
        self.residuals = Some(residuals);
        self.degrees_of_freedom -= basis.size();
        self.normalizer = self.first_moments.normalizer(self.degrees_of_freedom);
        self.residual_std_devs = self.data().norms(self.normalizer.sqrt());
        for j in 0..covariates.start {
            // A residual also carries the rounding of what was subtracted from it.
            let inherited: f64 = slopes
                .col(j)
                .iter()
                .zip(&self.noise[covariates.clone()])
                .map(|(slope, noise)| slope.abs() * noise)
                .sum();
            self.noise[j] = (self.noise[j] + inherited).max(self.tolerance() * self.std_devs[j]);
        }
        self.silence_constants();
        Ok(Regression { weights, slopes, unseen })
    }

    /// The combinations of covariates that these whitening weights leave out, if there are any.
    fn unseen(&self, weights: &Mat<f64>) -> Option<Mat<f64>> {
        let (block, (width, rank)) = (self.schema().sets, weights.shape());
        if rank == width {
            return None;
        }
        // Each covariate less its regression on the whitened ones, where that is not nothing.
        let (mut left, residual_std_devs) =
            (Mat::identity(width, width), self.residual_std_devs(block));
        let slopes = self.covariances(block, block, weights.as_ref());
        add_product(left.as_mut(), weights.as_ref(), slopes.transpose(), -1.0);
        let involved: Vec<usize> = (0..width)
            .filter(|&j| residual_std_devs[j] == 0.0 || left[(j, j)] > OUTSIDE_SPAN)
            .collect();
        Some(linalg::select_columns(left.as_ref(), &involved))
    }
}
