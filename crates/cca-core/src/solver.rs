//! The backends that find the pairs of a whitened cross-covariance matrix.

use crate::error::Mismatch;
use crate::linalg::{self, eigen, gram, product, select_columns};
use crate::{Error, Result};
use faer::{Mat, MatRef};
use std::fmt::Debug;

/// `M = left · diag(values) · rightᵀ`, with orthonormal columns and descending values.
#[derive(Debug, Clone)]
pub struct Pairs {
    /// One value for each pair; none is negative.
    pub values: Vec<f64>,
    /// `p × k`.
    pub left: Mat<f64>,
    /// `q × k`.
    pub right: Mat<f64>,
}

impl Pairs {
    pub(crate) fn is_finite(&self) -> bool {
        self.values.iter().all(|value| value.is_finite())
            && self.left.is_all_finite()
            && self.right.is_all_finite()
    }

    fn swapped(self) -> Self {
        Self { values: self.values, left: self.right, right: self.left }
    }

    fn truncated(mut self, count: usize) -> Self {
        self.values.truncate(count);
        self.left.truncate(self.left.nrows(), self.values.len());
        self.right.truncate(self.right.nrows(), self.values.len());
        self
    }
}

/// A backend. Pass [`Svd`], [`Eigen`] or your own to
/// [`Estimator::solver`](crate::Estimator::solver).
pub trait Solver: Debug + Send + Sync {
    /// All `min(p, q)` pairs of a finite `p × q` matrix.
    ///
    /// # Errors
    /// Whatever keeps the backend from an answer.
    fn decompose(&self, matrix: MatRef<f64>) -> Result<Pairs>;
}

impl dyn Solver {
    /// The first `count` pairs. Where few of many are wanted, their span is found first and the
    /// backend works within that.
    ///
    /// # Errors
    /// The backend's, or [`Error::Shape`] if it breaks its contract.
    pub fn leading(&self, matrix: MatRef<f64>, count: usize) -> Result<Pairs> {
        let (rows, columns) = matrix.shape();
        if rows.min(columns) >= (4 * count).max(24) {
            if rows < columns {
                return self.leading(matrix.transpose(), count).map(Pairs::swapped);
            }
            let span = linalg::leading_right_vectors(matrix, count, 1e-13)?;
            // Squaring has blurred any pair far weaker than the first.
            if span.values.last().is_some_and(|last| *last > 1e-2 * span.values[0]) {
                let within =
                    self.leading(product(matrix, span.vectors.as_ref()).as_ref(), count)?;
                let right = product(span.vectors.as_ref(), within.right.as_ref());
                return Ok(Pairs { right, ..within });
            }
        }
        let pairs = self.decompose(matrix)?;
        let size = rows.min(columns);
        let sound = (pairs.left.shape(), pairs.right.shape()) == ((rows, size), (columns, size))
            && pairs.values.len() == size
            && pairs.is_finite()
            && pairs.values.is_sorted_by(|a, b| a >= b);
        if !sound {
            return Err(Error::Shape(Mismatch::Solver { pairs: size, rows, columns }));
        }
        Ok(pairs.truncated(count))
    }
}

/// The singular value decomposition: the default backend.
#[derive(Debug, Clone, Copy, Default)]
pub struct Svd;

impl Solver for Svd {
    fn decompose(&self, matrix: MatRef<f64>) -> Result<Pairs> {
        // An SVD can fail to converge on ordinary input.
        linalg::svd(matrix).or_else(|_| Eigen.decompose(matrix))
    }
}

/// The symmetric eigenproblem of `MᵀM` or `MMᵀ`, whichever is smaller.
#[derive(Debug, Clone, Copy, Default)]
pub struct Eigen;

/// Eigenvalues below this share of the largest have lost too many digits to the squaring.
const BLURRED: f64 = 1e-4;

impl Solver for Eigen {
    fn decompose(&self, matrix: MatRef<f64>) -> Result<Pairs> {
        if matrix.nrows() < matrix.ncols() {
            return self.decompose(matrix.transpose()).map(Pairs::swapped);
        }
        if !matrix.is_all_finite() {
            return Err(Error::NoConvergence("eigendecomposition"));
        }
        let size = matrix.ncols();
        let (mut left, mut right) = (matrix.to_owned(), Mat::<f64>::identity(size, size));
        let mut values = Vec::with_capacity(size);
        // Each round settles the pairs that it sees sharply, and solves again for the weaker rest.
        while values.len() < size {
            let done = values.len();
            let (settled, mut rest) = left.as_mut().split_at_col_mut(done);
            linalg::project_out(settled.as_ref(), rest.as_mut());
            let length = rest.norm_l2();
            if !length.is_normal() || length <= f64::EPSILON * values.first().unwrap_or(&0.0) {
                left = linalg::complete(left.get(.., ..done).to_owned(), size);
                values.resize(size, 0.0);
                break;
            }
            let round = eigen(gram((rest.as_ref() / length).as_ref()).as_ref())?;
            for (side, first) in [(&mut left, false), (&mut right, done == 0)] {
                let rotated = if first {
                    round.vectors.clone()
                } else {
                    product(side.get(.., done..), round.vectors.as_ref())
                };
                side.get_mut(.., done..).copy_from(rotated);
            }
            let sharp = round.values.iter().filter(|value| **value >= BLURRED * round.values[0]);
            for j in done..done + sharp.count() {
                let value = left.col(j).norm_l2();
                left.col_as_slice_mut(j).iter_mut().for_each(|entry| *entry /= value);
                values.push(value);
            }
        }
        let mut order: Vec<usize> = (0..size).collect();
        order.sort_by(|&a, &b| values[b].total_cmp(&values[a]));
        Ok(Pairs {
            values: order.iter().map(|&j| values[j]).collect(),
            left: select_columns(left.as_ref(), &order),
            right: select_columns(right.as_ref(), &order),
        })
    }
}
