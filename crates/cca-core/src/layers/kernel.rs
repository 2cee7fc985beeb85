//! Kernel functions.

use super::by_blocks;
use super::exp::exp;
use crate::linalg::product;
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
                                *dot = exp(gamma * (2.0 * *dot - length - other).min(0.0));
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
        by_blocks(rows, coefficients.ncols(), 64 * landmarks.nrows(), |block| {
            product(self.matrix(block, landmarks).as_ref(), coefficients)
        })
    }
}

fn squared_lengths(rows: MatRef<f64>) -> Vec<f64> {
    let mut lengths = vec![0.0; rows.nrows()];
    for column in rows.col_iter() {
        lengths.iter_mut().zip(column.iter()).for_each(|(length, value)| *length += value * value);
    }
    lengths
}
