//! The backends that find the pairs of a whitened cross-covariance matrix.

use crate::error::{Error, Mismatch, Result};
use crate::linalg::{self, Pairs, eigen, gram, product, select_columns};
use faer::{Mat, MatRef};
use std::any::Any;
use std::fmt::Debug;

/// Below this fraction of the first singular value, squaring has cost a pair four of its digits.
const SHARP_AFTER_SQUARING: f64 = 1e-2;
/// What a caller's pairs may miss by, relative to the matrix; single precision stays within it.
const PAIR_TOLERANCE: f64 = 1e-5;

/// A backend. Pass [`Svd`], [`Eigen`] or your own to
/// [`Estimator::solver`](crate::Estimator::solver).
///
/// What your own returns is checked against the matrix, and wrong pairs are an error.
///
/// ```
/// use cca_core::faer::MatRef;
/// use cca_core::{Cca, Estimator, Pairs, Result, Sets, Solver, Svd};
///
/// #[derive(Debug)]
/// struct Mine;
///
/// impl Solver for Mine {
///     fn decompose(&self, matrix: MatRef<f64>) -> Result<Pairs> {
///         Svd.decompose(matrix)
///     }
///
///     // A randomized or GPU routine for the leading pairs would go here.
///     fn truncated(&self, matrix: MatRef<f64>, count: usize) -> Result<Pairs> {
///         Ok(self.decompose(matrix)?.truncated(count))
///     }
/// }
///
/// let sets = Sets::pair(&[[1.0], [2.0], [3.0], [4.0]], &[[1.0], [3.0], [2.0], [4.0]])?;
/// assert!((Cca::new().solver(Mine).fit(&sets)?.correlations()[0] - 0.8).abs() < 1e-14);
/// # Ok::<(), cca_core::Error>(())
/// ```
pub trait Solver: Any + Debug + Send + Sync {
    /// All `min(p, q)` pairs of a finite `p × q` matrix.
    ///
    /// # Errors
    /// Whatever keeps the backend from an answer.
    fn decompose(&self, matrix: MatRef<f64>) -> Result<Pairs>;

    /// The first `count` pairs, where that is at most `min(p, q)`. By default, where few of many
    /// are wanted, their span is found first and [`Solver::decompose`] works within that
    /// (Rayleigh-Ritz).
    ///
    /// # Errors
    /// Whatever keeps the backend from an answer.
    fn truncated(&self, matrix: MatRef<f64>, count: usize) -> Result<Pairs> {
        let (rows, columns) = matrix.shape();
        if rows.min(columns) >= (4 * count).max(24) {
            if rows < columns {
                return self.truncated(matrix.transpose(), count).map(Pairs::swapped);
            }
            let span = linalg::leading_right_vectors(matrix, count, linalg::FULL_ACCURACY)?;
            if span.values.last().is_some_and(|last| *last > SHARP_AFTER_SQUARING * span.values[0])
            {
                let projected = product(matrix, span.vectors.as_ref());
                let within = self.decompose(projected.as_ref())?;
                check(has_shape(&within, projected.as_ref(), span.values.len()), matrix, count)?;
                let right = product(span.vectors.as_ref(), within.right.as_ref());
                return Ok(Pairs { right, ..within });
            }
        }
        let pairs = self.decompose(matrix)?;
        check(has_shape(&pairs, matrix, rows.min(columns)), matrix, rows.min(columns))?;
        Ok(pairs.truncated(count))
    }
}

impl dyn Solver {
    /// The first `count` pairs, checked. This is what methods call.
    ///
    /// # Errors
    /// The backend's, or [`Mismatch::Solver`] if it breaks its contract.
    pub fn leading(&self, matrix: MatRef<f64>, count: usize) -> Result<Pairs> {
        let count = count.min(matrix.nrows()).min(matrix.ncols());
        let pairs = self.truncated(matrix, count)?;
        let is_right = || has_shape(&pairs, matrix, count) && are_singular(&pairs, matrix);
        check(self.built_in().is_some() || is_right(), matrix, count)?;
        Ok(pairs)
    }

    /// The name of one of ours.
    pub(crate) fn built_in(&self) -> Option<&'static str> {
        let any: &dyn Any = self;
        any.is::<Svd>().then_some("svd").or(any.is::<Eigen>().then_some("eigen"))
    }
}

fn check(sound: bool, matrix: MatRef<f64>, pairs: usize) -> Result<()> {
    let (rows, columns) = matrix.shape();
    if sound { Ok(()) } else { Err(Error::Shape(Mismatch::Solver { pairs, rows, columns })) }
}

fn has_shape(pairs: &Pairs, matrix: MatRef<f64>, count: usize) -> bool {
    (pairs.left.shape(), pairs.right.shape()) == ((matrix.nrows(), count), (matrix.ncols(), count))
        && pairs.values.len() == count
        && pairs.is_finite()
        && pairs.values.is_sorted_by(|a, b| a >= b)
        && pairs.values.last().is_none_or(|least| *least >= 0.0)
}

/// Freivalds' check of `M·V = U·D`, `Mᵀ·U = V·D` and `UᵀU = VᵀV = I` on one irregular vector.
fn are_singular(pairs: &Pairs, matrix: MatRef<f64>) -> bool {
    let probe = Mat::from_fn(pairs.values.len(), 1, |k, _| 2.0 + (k as f64).sin());
    let scaled = Mat::from_fn(probe.nrows(), 1, |k, _| probe[(k, 0)] * pairs.values[k]);
    let tolerance = PAIR_TOLERANCE * probe.norm_l2();
    let holds = |matrix: MatRef<f64>, from: &Mat<f64>, to: &Mat<f64>| {
        let mix = product(from.as_ref(), probe.as_ref());
        let residual = product(matrix, mix.as_ref()) - product(to.as_ref(), scaled.as_ref());
        residual.norm_l2() <= tolerance * matrix.norm_l2()
            && (product(from.transpose(), mix.as_ref()) - &probe).norm_l2() <= tolerance
    };
    holds(matrix, &pairs.right, &pairs.left) && holds(matrix.transpose(), &pairs.left, &pairs.right)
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

/// Eigenvalues below this fraction of the largest have lost too many digits to the squaring.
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
