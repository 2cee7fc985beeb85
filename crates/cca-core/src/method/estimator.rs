//! The trait that every method implements, and through which it gets preparation and validation.

use super::{Needs, Problem, Training, checked_needs, fit_all, needs_all_levels, solve};
use crate::error::{Error, Result};
use crate::input::{Schema, Sets};
use crate::model::Model;
use crate::moments::Moments;
use crate::monitor::Monitor;
use crate::options::{Impute, Options, Pca};
use crate::setting::SettingList;
use crate::solver::Solver;
use crate::threads::in_pool;
use faer::Mat;
use std::sync::Arc;

/// The settings of a method. Fitting them to data gives a [`Model`].
///
/// A new method implements the first four functions, and gets preparation, streaming, validation,
/// saving and reports. Preparation runs in this order, and is learned anew in every resample:
/// imputation, covariates, standardizing, PCA.
pub trait Estimator: Send + Sync {
    /// The shared settings.
    fn options(&self) -> &Options;

    /// The shared settings, to change.
    fn options_mut(&mut self) -> &mut Options;

    /// Checks the method's own settings against the sets, before any work, and says what it needs.
    ///
    /// # Errors
    /// A setting out of range, or the wrong number of sets.
    fn needs(&self, schema: &Schema) -> Result<Needs>;

    /// Fits the method. Callers use [`Estimator::fit`].
    ///
    /// # Errors
    /// Whatever keeps the method from a result.
    fn solve(&self, training: &Training) -> Result<Model>;

    /// Every setting that has an effect on the method as it is set up. The model records them.
    /// If `standardize` is among them, categories get an indicator for every level.
    fn settings(&self) -> SettingList {
        self.options().settings()
    }

    /// Weights that whiten each of two sets, if shuffling rows cannot change them and the first
    /// criterion is the largest singular value between them. Permutations then need no refit.
    /// For classical CCA they give the complete canonical bases.
    ///
    /// # Errors
    /// As for [`Estimator::solve`].
    fn fixed_bases(&self, _problem: &Problem, _model: &Model) -> Result<Option<[Mat<f64>; 2]>> {
        Ok(None)
    }

    /// About the most numbers that a fit to this many rows holds beyond what a linear method does.
    /// It decides how many resamples are fitted at once.
    fn own_cells(&self, _rows: usize) -> usize {
        0
    }

    /// Fits the method to rows.
    ///
    /// # Errors
    /// Non-finite values, too few rows, a setting out of range, too many components.
    fn fit(&self, sets: &Sets) -> Result<Model> {
        in_pool(sets.work(), || fit_all(self, sets))
    }

    /// Fits the method to a summary.
    ///
    /// # Errors
    /// [`Error::NeedsRows`] for a method or setting that needs more; otherwise as
    /// [`Estimator::fit`].
    fn fit_moments(&self, moments: &Moments) -> Result<Model> {
        if moments.rows() == 0 {
            return Err(Error::TooFewRows { rows: 0, needed: 3 });
        }
        if needs_all_levels(self, moments.schema()) {
            return self.fit_moments(&moments.with_all_levels()?);
        }
        let needs = checked_needs(self, moments.schema())?;
        if let Some(what) = needs.beyond_folds(self.options()).or(needs.folds.then_some("tuning")) {
            return Err(Error::NeedsRows(what));
        }
        needs.ensure_room_to_solve(moments.schema(), moments.rows())?;
        let width = moments.schema().width();
        in_pool(width.saturating_mul(width * width.min(moments.rows())), || {
            solve(self, &Training::of(&Problem::new(moments, self.options())?, false))
        })
    }

    /// Keeps only the first `count` pairs.
    #[must_use]
    fn components(mut self, count: usize) -> Self
    where
        Self: Sized,
    {
        self.options_mut().components = Some(count);
        self
    }

    /// Chooses the backend: [`Svd`](crate::Svd), [`Eigen`](crate::Eigen) or your own.
    #[must_use]
    fn solver(mut self, solver: impl Solver + 'static) -> Self
    where
        Self: Sized,
    {
        self.options_mut().solver = Arc::new(solver);
        self
    }

    /// With `false`, penalties, kernels and PCA act on raw units and not on z-scores.
    #[must_use]
    fn standardize(mut self, standardize: bool) -> Self
    where
        Self: Sized,
    {
        self.options_mut().standardize = standardize;
        self
    }

    /// Keeps each set's leading principal components: one value, or one for each set.
    #[must_use]
    fn pca(mut self, keep: impl IntoIterator<Item = Pca>) -> Self
    where
        Self: Sized,
    {
        self.options_mut().pca = keep.into_iter().collect();
        self
    }

    /// Fills the sets' NaN cells. Covariates must be complete.
    #[must_use]
    fn impute(mut self, impute: Impute) -> Self
    where
        Self: Sized,
    {
        self.options_mut().impute = Some(impute);
        self
    }

    /// Directions weaker than this, relative to the strongest, count as collinear.
    #[must_use]
    fn rank_tolerance(mut self, tolerance: f64) -> Self
    where
        Self: Sized,
    {
        self.options_mut().rank_tolerance = tolerance;
        self
    }

    /// Seeds every random choice: tuning folds, landmarks, and the draws of the checks.
    #[must_use]
    fn seed(mut self, seed: u64) -> Self
    where
        Self: Sized,
    {
        self.options_mut().seed = seed;
        self
    }

    /// Reports progress to a hook that can also cancel, in the fit and in its validation.
    #[must_use]
    fn monitor(mut self, monitor: Monitor) -> Self
    where
        Self: Sized,
    {
        self.options_mut().monitor = monitor;
        self
    }
}
