//! What a method asks to see of its training rows, and what it is given.

use super::Problem;
use crate::error::{Error, Result};
use crate::input::{Schema, Sets};
use crate::moments::{Moments, ensure_room};
use crate::options::Options;
use crate::prepare::Step;
use crate::sampling::TUNING_FOLDS;

/// What a method must see of its training rows, beyond their [`Moments`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Needs {
    /// The rows themselves; such a method cannot be streamed.
    pub rows: bool,
    /// The moments of each of several folds, for tuning.
    pub folds: bool,
    /// [`Training::fourth_moments`], which takes a second look at the rows.
    pub fourth_moments: bool,
    /// [`Covariance::covariances`](crate::method::Covariance::covariances) will be called many times, so a copy of wide rows pays.
    pub many_products: bool,
}

/// The training data, in the forms that an estimator's [`Needs`] asked for.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Training<'a> {
    /// All training rows, with covariates removed and ready to be whitened.
    pub problem: &'a Problem<'a>,
    /// The summaries of the tuning folds that have rows.
    pub folds: &'a [Moments],
    /// For each set, the weighted mean over rows of `Σ zᵢ²zⱼ²` over `i ≠ j`, on z-scores.
    pub fourth_moments: &'a [f64],
    /// The rows, complete and all of positive weight.
    pub rows: Option<&'a Sets<'a>>,
    /// Whether this is a part of the data, which may have fewer components than were asked of the
    /// full fit.
    pub resample: bool,
}

impl<'a> Training<'a> {
    pub(crate) fn of(problem: &'a Problem<'a>, resample: bool) -> Self {
        Self { problem, folds: &[], fourth_moments: &[], rows: None, resample }
    }

    /// The number of components to fit, of `available`: those asked for, or at most `default`.
    ///
    /// # Errors
    /// [`Error::TooManyComponents`].
    pub fn components(&self, available: usize, default: usize) -> Result<usize> {
        match self.problem.options().components {
            Some(asked) if asked > available && !self.resample => {
                Err(Error::TooManyComponents { asked, available })
            }
            asked => Ok(asked.unwrap_or(default).min(available)),
        }
    }
}

impl Needs {
    /// Why the moments of folds are not enough, if they are not.
    pub(crate) fn beyond_folds(self, options: &Options) -> Option<&'static str> {
        self.holding_rows(options).or(self.fourth_moments.then_some("the analytic ridge"))
    }

    /// About the most numbers that solving holds at once, beyond the rows or their moments.
    pub(crate) fn solving_cells(self, schema: &Schema, rows: usize) -> usize {
        let (width, side) = (schema.width(), schema.width().min(rows));
        // An eigendecomposition with its workspace; of wide data, one for each set.
        let decomposing = (if rows > width { 5 } else { 8 }) * side * side;
        // Tuning holds the moments and the bases of all its training parts.
        let tuning = if self.folds { TUNING_FOLDS * side * (width + 2 * side) } else { 0 };
        let without_covariates = schema.covariates().map_or(0, |_| side * width);
        decomposing + tuning + without_covariates
    }

    pub(crate) fn ensure_room_to_solve(self, schema: &Schema, rows: usize) -> Result<()> {
        ensure_room(schema.width(), self.solving_cells(schema, rows))
    }

    /// Why all rows must be held, if they must.
    pub(crate) fn holding_rows(self, options: &Options) -> Option<&'static str> {
        self.rows.then_some("this method").or(Step::all(options).find_map(Step::holds_rows))
    }
}
