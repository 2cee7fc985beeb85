//! Mergeable summaries of rows: all that the linear methods need.

mod accumulate;
mod all_levels;
mod centred;
mod classes;
mod first;
mod gram;
mod merge;
mod r_factor;
mod record;
mod reorder;
mod rows;
mod scatter;
mod unguarded;
mod wide;

pub(crate) use centred::{CentredData, Scaled, Term};
use classes::ClassSum;
pub(crate) use first::FirstMoments;
use gram::Gram;
pub(crate) use r_factor::RFactor;
use scatter::STRIP;
pub(crate) use scatter::{Scatter, WELL_CONDITIONED, exceeds, r_factor_of};
pub(crate) use wide::InPlace;

use crate::error::Result;
use crate::input::{Schema, Sets};
use crate::memory::ensure_memory;
use crate::monitor::Monitor;
use crate::pick::Pick;
use std::sync::Arc;

/// The count, means and centred cross-products of some rows.
///
/// Summaries of separate rows [merge](Moments::merge) into the summary of all, so data of any
/// length can be fitted in one pass. Well-conditioned data are summarized by a fast product,
/// other data by QR; with fewer rows than columns the centred rows are the summary.
///
/// ```
/// use cca_core::{Cca, Estimator, Moments, Sets};
///
/// let mut moments = Moments::new();
/// moments.push(&Sets::pair(&[[1.0], [2.0]], &[[1.0], [3.0]])?)?;
/// moments.push(&Sets::pair(&[[3.0], [4.0]], &[[2.0], [4.0]])?)?;
/// let model = Cca::new().fit_moments(&moments)?;
/// assert!((model.correlations()[0] - 0.8).abs() < 1e-14);
/// # Ok::<(), cca_core::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Moments {
    pub(crate) first_moments: FirstMoments,
    pub(crate) scatter: Scatter,
}

/// Refuses a fit of `width` variables that needs more `cells` than the memory has.
pub(crate) fn ensure_room(width: usize, cells: usize) -> Result<()> {
    ensure_memory(
        format_args!("a fit of {width} variables"),
        cells,
        "use fewer variables, or allow more memory",
    )
}

impl Default for Moments {
    fn default() -> Self {
        Self {
            first_moments: FirstMoments::blank(),
            scatter: Scatter::Factor(RFactor::zeros(0, 0)),
        }
    }
}

impl Moments {
    /// A summary of nothing. It takes its variables from the first rows that it is given.
    pub fn new() -> Self {
        Self::default()
    }

    /// Summarizes the rows, with extra memory of the order of the squared width for each thread.
    ///
    /// # Errors
    /// [`Error::NonFinite`](crate::Error::NonFinite) or
    /// [`Error::TooLarge`](crate::Error::TooLarge).
    pub fn of(sets: &Sets) -> Result<Self> {
        sets.on_weighted_rows(|rows| Self::of_rows(sets, rows, &Monitor::default()))
    }

    /// Summarizes rows that all have positive weight.
    pub(crate) fn of_rows(sets: &Sets, rows: Pick, monitor: &Monitor) -> Result<Self> {
        accumulate::summarize(sets, rows, monitor)
    }

    /// Adds a batch of rows.
    ///
    /// # Errors
    /// As for [`Moments::of`] and [`Moments::merge`]; `self` is then unchanged.
    pub fn push(&mut self, sets: &Sets) -> Result<()> {
        self.add(&Self::of(sets)?)
    }

    /// Adds the rows that `other` summarizes.
    ///
    /// # Errors
    /// As for [`Moments::merge`]; `self` is then unchanged.
    pub fn add(&mut self, other: &Self) -> Result<()> {
        *self = Self::merge([&*self, other])?;
        Ok(())
    }

    /// The number of rows summarized.
    pub fn rows(&self) -> usize {
        self.first_moments.rows
    }

    /// The names of the sets and their variables.
    pub fn schema(&self) -> &Arc<Schema> {
        &self.first_moments.schema
    }

    /// The mean of each column, with all blocks side by side.
    pub fn means(&self) -> Vec<f64> {
        self.first_moments.means()
    }

    /// The standard deviation of each column, with divisor n − 1; 0 for fewer than two rows.
    pub fn std_devs(&self) -> Vec<f64> {
        let rows = self.rows();
        self.scatter.data().norms(if rows < 2 {
            0.0
        } else {
            self.first_moments.normalizer(rows - 1).sqrt()
        })
    }

    /// The correlations of the first set's variables (rows) with the second's (columns);
    /// 0 where one is constant.
    pub fn cross_correlations(&self) -> faer::Mat<f64> {
        let scale: Vec<f64> =
            self.scatter.data().norms(1.0).into_iter().map(crate::linalg::reciprocal).collect();
        let (x, y) = (self.schema().columns(0), self.schema().columns(1));
        let unit_scores =
            faer::Mat::from_fn(
                y.len(),
                y.len(),
                |i, j| if i == j { scale[y.start + j] } else { 0.0 },
            );
        let mut cross = self.scatter.data().cross_products(x.clone(), (y, unit_scores.as_ref()));
        crate::linalg::scale_rows(&mut cross, &scale[x]);
        cross
    }
}
