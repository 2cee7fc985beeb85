//! Coordinates in which a set is white.

use super::Problem;
use crate::Note;
use crate::linalg::{product, scale_columns, scale_rows, triangular_product};
use faer::{Mat, MatRef};

/// Directions `W` in one set with `Wᵀ(S + γI)W = I`, from [`Problem::whiten`].
#[derive(Debug, Clone)]
pub struct Basis {
    pub(super) set: usize,
    pub(super) map: Map,
    /// The coordinates of the stand-in rows, where the scatter is held that way.
    pub(super) scores: Option<Mat<f64>>,
    /// The variance along each principal axis; empty for other bases.
    pub(super) variances: Vec<f64>,
    pub(super) note: Option<Note>,
}

/// `W`, in raw units.
#[derive(Debug, Clone)]
pub(super) enum Map {
    /// `W` itself.
    Dense(Mat<f64>),
    /// `W` itself, which is upper triangular.
    Upper(Mat<f64>),
    /// `W = diag(scale)²·Rᵀ·mix` for the stand-in rows `R`: wide data never forms `W`.
    Dual { scale: Vec<f64>, mix: Mat<f64> },
}

impl Map {
    pub fn matrix(&self) -> &Mat<f64> {
        let (Self::Dense(matrix) | Self::Upper(matrix) | Self::Dual { mix: matrix, .. }) = self;
        matrix
    }
}

impl Basis {
    /// The number of coordinates.
    pub fn size(&self) -> usize {
        self.map.matrix().ncols()
    }

    /// Raw weights `W·directions`.
    pub fn weights(&self, problem: &Problem, directions: MatRef<f64>) -> Mat<f64> {
        match &self.map {
            Map::Dense(weights) => product(weights.as_ref(), directions),
            Map::Upper(weights) => triangular_product(weights.as_ref(), false, directions),
            Map::Dual { scale, mix } => {
                let mut weights = problem
                    .scatter
                    .pull(problem.columns(self.set), product(mix.as_ref(), directions).as_ref());
                (0..2).for_each(|_| scale_rows(&mut weights, scale));
                weights
            }
        }
    }

    /// `W` itself.
    pub fn all_weights(&self, problem: &Problem) -> Mat<f64> {
        match &self.map {
            Map::Dense(weights) | Map::Upper(weights) => weights.clone(),
            Map::Dual { .. } => {
                self.weights(problem, Mat::identity(self.size(), self.size()).as_ref())
            }
        }
    }

    /// `rows·W`, for centred rows in raw units.
    pub fn coordinates(&self, problem: &Problem, rows: MatRef<f64>) -> Mat<f64> {
        match &self.map {
            Map::Dense(weights) | Map::Upper(weights) => product(rows, weights.as_ref()),
            Map::Dual { scale, mix } => {
                let mut scaled = rows.to_owned();
                (0..2).for_each(|_| scale_columns(&mut scaled, |j| scale[j]));
                let image = problem.scatter.image(problem.columns(self.set), scaled.transpose());
                product(image.transpose(), mix.as_ref())
            }
        }
    }

    /// `Wᵀ·columns`.
    pub(super) fn project(&self, problem: &Problem, columns: MatRef<f64>) -> Mat<f64> {
        match &self.map {
            Map::Upper(weights) => triangular_product(weights.as_ref(), true, columns),
            _ => product(self.all_weights(problem).transpose(), columns),
        }
    }

    /// For [principal axes](Problem::principal): the factor on each that turns it into a
    /// coordinate of the basis for `ridge`.
    pub fn shrinkage(&self, ridge: f64) -> Vec<f64> {
        let (data, penalty) = blend(ridge);
        self.variances
            .iter()
            .map(|variance| (variance / (data * variance + penalty)).sqrt())
            .collect()
    }

    /// What the user should know about collinear columns.
    pub fn note(&self) -> Option<&Note> {
        self.note.as_ref()
    }

    pub(super) fn shrunk(mut self, ridge: f64) -> Self {
        let factors = self.shrinkage(ridge);
        let (Map::Dense(matrix) | Map::Upper(matrix) | Map::Dual { mix: matrix, .. }) =
            &mut self.map;
        self.scores
            .iter_mut()
            .chain([matrix])
            .for_each(|matrix| scale_columns(matrix, |j| factors[j]));
        self.variances.clear();
        // A ridge is the remedy that the note would advise.
        self.note = self.note.filter(|_| ridge == 0.0);
        self
    }
}

/// `(a, b)` of the metric `a·S + b·I`. An infinite ridge is PLS.
pub(super) fn blend(ridge: f64) -> (f64, f64) {
    if ridge.is_finite() { (1.0, ridge) } else { (0.0, 1.0) }
}
