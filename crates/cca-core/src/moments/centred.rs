//! The centred and weighted rows `Z`, as far as a linear method needs them.
//!
//! They are held as their Gram matrix `ZᵀZ`, as an R factor that has the same Gram matrix, or in
//! place where the caller has them. Each call handles a whole block of columns.

use super::Scatter;
use crate::error::Result;
use crate::input::Schema;
use crate::score_sums::ScoreSums;
use faer::{Mat, MatRef};
use std::fmt::Debug;
use std::ops::Range;

/// Some columns of `Z`, and weights with a row for each.
pub(crate) type Term<'a> = (Range<usize>, MatRef<'a, f64>);

/// The columns of a set, scaled as `Z[:, columns]·diag(scale)·√normalizer`.
#[derive(Debug, Clone)]
pub(crate) struct Scaled<'a> {
    pub columns: Range<usize>,
    pub scale: &'a [f64],
    pub normalizer: f64,
}

pub(crate) trait CentredData: Debug + Sync {
    /// `ZᵀZ`, if that is all that is held.
    fn gram(&self) -> Option<MatRef<'_, f64>>;

    /// The number of rows that [`Self::apply`] gives.
    fn height(&self) -> usize;

    /// Whether so many columns are best worked on through `ZZᵀ`.
    fn is_wide(&self, columns: usize) -> bool;

    /// The length of each column, times `factor`.
    fn norms(&self, factor: f64) -> Vec<f64>;

    /// The scores `Z[:, columns]·weights`, in a form of its own that adds and scales as they do.
    fn apply(&self, columns: Range<usize>, weights: MatRef<f64>) -> Mat<f64>;

    /// `Z[:, columns]ᵀ·scores`, for scores from [`Self::apply`].
    fn apply_transposed(&self, columns: Range<usize>, scores: MatRef<f64>) -> Mat<f64>;

    /// `Z[:, own]ᵀ·Z[:, columns]·weights`.
    fn cross_products(&self, own: Range<usize>, other: Term) -> Mat<f64>;

    /// The inner product of column `k` of two scores, the first of which is the sum of `terms`.
    fn inner(&self, terms: &[Term], first: &Mat<f64>, second: &Mat<f64>, k: usize) -> f64;

    /// `AᵀA` of the scaled columns `A`, or `AAᵀ` if they are wide. Both have the same eigenvalues.
    fn smaller_gram(&self, scaled: Scaled) -> Mat<f64>;

    /// A matrix with the singular values and right vectors of `A`, given its smaller Gram matrix.
    fn factor(&self, scaled: Scaled, gram: MatRef<f64>) -> Result<Mat<f64>>;

    /// For each set, its columns' products with the scores of all sets; and the scores' own sums.
    ///
    /// Weights that are canonical among all directions of both sets may come with their
    /// correlations. Cross-loadings are then loadings times those, which saves a product.
    fn score_products(
        &self,
        schema: &Schema,
        total_weight: f64,
        weights: &[Mat<f64>],
        canonical: Option<&[f64]>,
    ) -> (Vec<Mat<f64>>, ScoreSums);

    /// The residuals of all columns on the orthonormal scores of `term`, and each column's product
    /// with each of those. `scores` are the same on the rows, where there are rows.
    fn project_out(&self, term: Term, scores: MatRef<f64>) -> (Scatter, Mat<f64>);
}
