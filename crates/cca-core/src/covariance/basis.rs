//! Coordinates in which a set is white.

use super::Covariance;
use crate::linalg::{
    owned, place_rows, product, scale_columns, scale_rows, select_rows, solve_cholesky,
    solve_lower, solve_upper,
};
use crate::note::Note;
use faer::{Mat, MatRef};

/// Directions `W` in one set with `Wᵀ(S + γI)W = I`, from [`Covariance::whiten`].
#[derive(Debug, Clone)]
pub struct Basis {
    pub(super) set: usize,
    pub(super) map: Map,
    /// The coordinates of the rows of the R factor; empty where there are none.
    pub(super) scores: Mat<f64>,
    /// The variance along each principal axis; empty for other bases.
    pub(super) variances: Vec<f64>,
    pub(super) note: Option<Note>,
}

/// `W`, in raw units.
#[derive(Debug, Clone)]
pub(super) enum Map {
    /// `W` itself.
    Dense(Mat<f64>),
    /// `W = diag(scale)·lower⁻ᵀ`. A large set's inverse would cost more than all its uses.
    Factored { scale: Vec<f64>, lower: Mat<f64> },
    /// `W = diag(scale)²·Rᵀ·mix` for the R factor `R`: wide data never forms `W`.
    /// Unless it is `sharp`, the scores of its weak directions differ a little from those of `W`.
    Dual { scale: Vec<f64>, inverse: RowGramInverse, sharp: bool },
}

/// What gives the mix of rows that has some scores: the inverse of the scaled rows' Gram matrix.
#[derive(Debug, Clone)]
pub(super) enum RowGramInverse {
    /// The coordinates are along its eigenvectors, and these are the inverse's eigenvalues.
    Diagonal(Vec<f64>),
    /// Its Cholesky factor in the first rows of `order`, which span the others.
    Pivoted { order: Vec<usize>, lower: Mat<f64> },
}

impl Basis {
    /// The number of coordinates.
    pub fn size(&self) -> usize {
        match &self.map {
            Map::Dense(matrix) | Map::Factored { lower: matrix, .. } => matrix.ncols(),
            Map::Dual { .. } => self.scores.ncols(),
        }
    }

    /// Raw weights `W·directions`.
    pub fn weights(&self, covariance: &Covariance, directions: MatRef<f64>) -> Mat<f64> {
        match &self.map {
            Map::Dense(weights) => product(weights.as_ref(), directions),
            Map::Factored { scale, lower } => {
                let mut weights = owned(directions);
                solve_upper(lower.transpose(), weights.as_mut());
                scale_rows(&mut weights, scale);
                weights
            }
            Map::Dual { scale, inverse, .. } => {
                let mix = self.mix(covariance, inverse, directions);
                twice_scaled(
                    covariance.data().apply_transposed(covariance.columns(self.set), mix.as_ref()),
                    scale,
                )
            }
        }
    }

    /// The mix of the rows of the R factor that makes up the weights of `directions`.
    pub(super) fn mix(
        &self,
        covariance: &Covariance,
        inverse: &RowGramInverse,
        directions: MatRef<f64>,
    ) -> Mat<f64> {
        let mut directions = directions * covariance.normalizer.sqrt();
        match inverse {
            RowGramInverse::Diagonal(values) => {
                scale_rows(&mut directions, values);
                product(self.scores.as_ref(), directions.as_ref())
            }
            RowGramInverse::Pivoted { order, lower } => {
                let scores = product(self.scores.as_ref(), directions.as_ref());
                let on_pivots = select_rows(scores.as_ref(), &order[..lower.nrows()]);
                let solved = solve_cholesky(lower.as_ref(), on_pivots.as_ref());
                place_rows(solved.as_ref(), order, order.len())
            }
        }
    }

    /// `W` itself.
    pub fn all_weights(&self, covariance: &Covariance) -> Mat<f64> {
        match &self.map {
            Map::Dense(weights) => weights.clone(),
            _ => self.weights(covariance, Mat::identity(self.size(), self.size()).as_ref()),
        }
    }

    /// `rows·W`, for centred rows in raw units.
    pub fn coordinates(&self, covariance: &Covariance, rows: MatRef<f64>) -> Mat<f64> {
        match &self.map {
            Map::Dense(weights) => product(rows, weights.as_ref()),
            Map::Factored { scale, lower } => {
                let mut coordinates = owned(rows);
                scale_columns(&mut coordinates, |j| scale[j]);
                solve_lower(lower.as_ref(), coordinates.as_mut().transpose_mut());
                coordinates
            }
            Map::Dual { scale, inverse, .. } => {
                let scaled = twice_scaled(rows.transpose().to_owned(), scale);
                let scores = covariance.data().apply(covariance.columns(self.set), scaled.as_ref());
                let all = Mat::identity(self.size(), self.size());
                product(scores.transpose(), self.mix(covariance, inverse, all.as_ref()).as_ref())
            }
        }
    }

    /// For [principal axes](Covariance::principal): the factor on each that turns it into a
    /// coordinate of the basis for `ridge`.
    pub fn shrinkage(&self, ridge: f64) -> Vec<f64> {
        let (data, penalty) = blend(ridge);
        self.variances
            .iter()
            .map(|variance| (variance / (data * variance + penalty)).sqrt())
            .collect()
    }

    /// For [principal axes](Covariance::principal): the variance along each, in descending order.
    pub fn variances(&self) -> &[f64] {
        &self.variances
    }

    /// What the user should know about collinear columns.
    pub fn note(&self) -> Option<&Note> {
        self.note.as_ref()
    }

    /// The basis for `ridge`, from principal axes.
    pub(super) fn shrunk(mut self, ridge: f64) -> Self {
        let factors = self.shrinkage(ridge);
        if let Map::Dense(weights) = &mut self.map {
            scale_columns(weights, |j| factors[j]);
        }
        scale_columns(&mut self.scores, |j| factors[j]);
        self.variances.clear();
        // A ridge is the remedy that the note would advise.
        self.note = self.note.filter(|_| ridge == 0.0);
        self
    }
}

/// Each row times the square of its scale, which alone could overflow.
pub(super) fn twice_scaled(mut matrix: Mat<f64>, scale: &[f64]) -> Mat<f64> {
    (0..2).for_each(|_| scale_rows(&mut matrix, scale));
    matrix
}

/// `(a, b)` of the metric `a·S + b·I`. An infinite ridge is PLS.
pub(super) fn blend(ridge: f64) -> (f64, f64) {
    if ridge.is_finite() { (1.0, ridge) } else { (0.0, 1.0) }
}
