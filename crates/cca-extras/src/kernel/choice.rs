//! Kernels as the user chooses them, and their default widths.

use cca_core::faer::MatRef;
use cca_core::linalg::{gram, select_rows};
use cca_core::random::sample;
use cca_core::{Error, Kernel, KernelFn, Result};
use std::sync::Arc;

/// The median distance is taken among at most this many rows.
const MEDIAN_ROWS: usize = 1000;

/// A set's kernel. A `gamma` of `None` is learned from the training rows.
#[derive(Debug, Clone)]
#[allow(missing_docs, reason = "the formulas name the fields")]
pub enum KernelChoice {
    /// `exp(−gamma·‖a − b‖²)`; by default `1/gamma` is the median squared distance.
    Rbf { gamma: Option<f64> },
    /// `(gamma·a·b + 1)^degree`; by default `1/gamma` is the mean squared length of a row.
    Polynomial { gamma: Option<f64>, degree: u8 },
    /// A kernel with nothing left to learn, such as [`Kernel::Linear`].
    Fixed(Kernel),
}

impl Default for KernelChoice {
    fn default() -> Self {
        Self::Rbf { gamma: None }
    }
}

impl KernelChoice {
    /// The caller's own symmetric, positive semi-definite kernel. It sees centred rows, which are
    /// z-scores unless standardizing is turned off. A model that has one cannot be saved.
    pub fn own(kernel: impl Fn(&[f64], &[f64]) -> f64 + Send + Sync + 'static) -> Self {
        Self::Fixed(Kernel::Own(Arc::new(kernel) as KernelFn))
    }

    pub(super) fn check(&self) -> Result<()> {
        let (gamma, degree) = match *self {
            Self::Rbf { gamma } => (gamma, 1),
            Self::Polynomial { gamma, degree } => (gamma, degree),
            Self::Fixed(Kernel::Rbf { gamma }) => (Some(gamma), 1),
            Self::Fixed(Kernel::Polynomial { gamma, degree }) => (Some(gamma), degree),
            Self::Fixed(_) => (None, 1),
        };
        match gamma {
            Some(gamma) if !(gamma > 0.0 && gamma.is_finite()) => {
                Err(Error::option("the kernel's gamma", gamma, "positive and finite"))
            }
            _ if !(1..=20).contains(&degree) => {
                Err(Error::option("the kernel's degree", degree, "from 1 to 20"))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn settle(&self, rows: MatRef<f64>, seed: u64) -> Kernel {
        match *self {
            Self::Rbf { gamma } => Kernel::Rbf {
                gamma: gamma.unwrap_or_else(|| median_squared_distance(rows, seed).recip()),
            },
            Self::Polynomial { gamma, degree } => Kernel::Polynomial {
                gamma: gamma.unwrap_or_else(|| (rows.nrows() - 1) as f64 / rows.squared_norm_l2()),
                degree,
            },
            Self::Fixed(ref kernel) => kernel.clone(),
        }
    }
}

/// Where most rows coincide, it is the median among those that differ.
fn median_squared_distance(rows: MatRef<f64>, seed: u64) -> f64 {
    let picked = select_rows(rows, &sample(rows.nrows(), MEDIAN_ROWS, seed));
    let dots = &gram(picked.transpose());
    let lengths: &Vec<f64> = &(0..dots.nrows()).map(|i| dots[(i, i)]).collect();
    let below =
        |j: usize| (j + 1..dots.nrows()).map(move |i| lengths[i] + lengths[j] - 2.0 * dots[(i, j)]);
    let mut distances: Vec<f64> = (0..dots.nrows()).flat_map(below).collect();
    let typical = 2.0 * rows.squared_norm_l2() / rows.nrows() as f64;
    let differs = |distance: &f64| *distance > 1e-13 * typical;
    if 2 * distances.iter().filter(|distance| differs(distance)).count() <= distances.len() {
        distances.retain(differs);
    }
    let count = distances.len();
    let mut ranked = |rank: usize| *distances.select_nth_unstable_by(rank, f64::total_cmp).1;
    if count == 0 { typical } else { ranked((count - 1) / 2).midpoint(ranked(count / 2)) }
}
