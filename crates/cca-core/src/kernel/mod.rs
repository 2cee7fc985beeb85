//! Kernel functions. They live here because a saved model must be able to score new rows.

mod decay;

use crate::linalg::product;
use crate::threads::{chunks, fan_out};
use decay::decay;
use faer::{Mat, MatRef};
use std::{fmt, sync::Arc};

/// A caller's kernel between two prepared rows.
pub type KernelFn = Arc<dyn Fn(&[f64], &[f64]) -> f64 + Send + Sync>;

/// A kernel with all its parameters settled.
#[derive(Clone)]
#[allow(missing_docs, reason = "the formulas name the fields")]
pub enum Kernel {
    /// `a·b`.
    Linear,
    /// `(gamma·a·b + 1)^degree`.
    Polynomial { gamma: f64, degree: u8 },
    /// `exp(−gamma·‖a − b‖²)`.
    Rbf { gamma: f64 },
    /// Any symmetric, positive semi-definite function.
    Own(KernelFn),
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Kernel {
    /// `linear`, `polynomial`, `rbf` or `own`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Linear => "linear",
            Self::Polynomial { .. } => "polynomial",
            Self::Rbf { .. } => "rbf",
            Self::Own(_) => "own",
        }
    }

    /// The kernel between each row of `a` and each row of `b`, which have equally many columns.
    pub fn matrix(&self, a: MatRef<f64>, b: MatRef<f64>) -> Mat<f64> {
        if let Self::Own(kernel) = self {
            let (a, b) = (a.transpose().to_owned(), b.transpose().to_owned());
            return Mat::from_fn(a.ncols(), b.ncols(), |i, j| {
                kernel(a.col_as_slice(i), b.col_as_slice(j))
            });
        }
        let mut values = product(a, b.transpose());
        match *self {
            Self::Polynomial { gamma, degree } => {
                faer::zip!(&mut values)
                    .for_each(|faer::unzip!(dot)| *dot = (gamma * *dot + 1.0).powi(degree.into()));
            }
            Self::Rbf { gamma } => {
                let (from_a, from_b) = (squared_lengths(a), squared_lengths(b));
                pulp::Arch::new().dispatch(
                    #[inline(always)]
                    || {
                        for (j, length) in from_b.into_iter().enumerate() {
                            for (dot, other) in values.col_as_slice_mut(j).iter_mut().zip(&from_a) {
                                *dot = decay(gamma * (2.0 * *dot - length - other).min(0.0));
                            }
                        }
                    },
                );
            }
            Self::Linear | Self::Own(_) => {}
        }
        values
    }

    /// `matrix(rows, landmarks) · coefficients`, by blocks of rows.
    pub fn expand(
        &self,
        rows: MatRef<f64>,
        landmarks: MatRef<f64>,
        coefficients: MatRef<f64>,
    ) -> Mat<f64> {
        const BLOCK: usize = 128;
        let blocks =
            fan_out(chunks(rows.nrows(), BLOCK), 64 * rows.nrows() * landmarks.nrows(), |block| {
                product(self.matrix(rows.get(block, ..), landmarks).as_ref(), coefficients)
            });
        Mat::from_fn(rows.nrows(), coefficients.ncols(), |i, j| blocks[i / BLOCK][(i % BLOCK, j)])
    }
}

fn squared_lengths(rows: MatRef<f64>) -> Vec<f64> {
    let mut lengths = vec![0.0; rows.nrows()];
    for column in rows.col_iter() {
        lengths.iter_mut().zip(column.iter()).for_each(|(length, value)| *length += value * value);
    }
    lengths
}

/// From a set's centred rows to what its kernel sees.
#[derive(Debug, Clone)]
pub enum Projection {
    /// Each column times a factor.
    Scale(Vec<f64>),
    /// The rows times a matrix: their principal components.
    Rotate(Mat<f64>),
}

impl Projection {
    /// Applies it to centred rows.
    pub fn apply(&self, mut centred: Mat<f64>) -> Mat<f64> {
        match self {
            Self::Scale(factors) => {
                crate::linalg::scale_columns(&mut centred, |j| factors[j]);
                centred
            }
            Self::Rotate(axes) => product(centred.as_ref(), axes.as_ref()),
        }
    }
}

/// Scores as `kernel(projected rows, landmarks) · coefficients − intercepts`.
#[derive(Debug, Clone)]
pub struct KernelMap {
    /// The kernel.
    pub kernel: Kernel,
    /// Prepares centred rows for it.
    pub projection: Projection,
    /// Prepared training rows, `m × p`.
    pub landmarks: Mat<f64>,
    /// `m × k`.
    pub coefficients: Mat<f64>,
    /// One for each component.
    pub intercepts: Vec<f64>,
}

impl KernelMap {
    pub(crate) fn scores(&self, centred: Mat<f64>) -> Mat<f64> {
        let rows = self.projection.apply(centred);
        let mut scores =
            self.kernel.expand(rows.as_ref(), self.landmarks.as_ref(), self.coefficients.as_ref());
        for (j, intercept) in self.intercepts.iter().enumerate() {
            scores.col_as_slice_mut(j).iter_mut().for_each(|score| *score -= intercept);
        }
        scores
    }
}
