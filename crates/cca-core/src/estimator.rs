//! The trait that every method implements, and through which it gets preparation and validation.

use crate::input::Pick;
use crate::moments::InPlace;
use crate::threads::in_pool;
use crate::validate::tuning_moments;
use crate::{
    Error, Impute, Model, Moments, Monitor, Options, Pca, Problem, Result, Schema, Sets, Solver,
    impute,
};
use faer::Mat;
use std::sync::Arc;

/// What a method must see of its training rows, beyond their [`Moments`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Needs {
    /// The rows themselves; such a method cannot be streamed.
    pub rows: bool,
    /// The moments of each of several folds, for tuning.
    pub folds: bool,
    /// [`Training::fourth_moments`], which takes a second look at the rows.
    pub fourth_moments: bool,
    /// Class labels.
    pub classes: bool,
    /// [`Problem::covariances`] will be called many times, so a copy of wide rows pays.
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

    /// Weights that whiten each of two sets, if shuffling rows cannot change them and the first
    /// criterion is the largest singular value between them. Permutations then need no refit.
    /// For classical CCA they give the complete canonical bases.
    ///
    /// # Errors
    /// As for [`Estimator::solve`].
    fn fixed_bases(&self, _problem: &Problem, _model: &Model) -> Result<Option<[Mat<f64>; 2]>> {
        Ok(None)
    }

    /// Fits the method to rows.
    ///
    /// # Errors
    /// Non-finite values, too few rows, a setting out of range, too many components.
    fn fit(&self, sets: &Sets) -> Result<Model> {
        in_pool(sets.work(), || sets.on_weighted_rows(|rows| fit_rows(self, sets, rows, false)))
    }

    /// Fits the method to a summary.
    ///
    /// # Errors
    /// [`Error::NeedsRows`] for a method or setting that needs more; otherwise as
    /// [`Estimator::fit`].
    fn fit_moments(&self, moments: &Moments) -> Result<Model> {
        let needs = checked_needs(self, moments.schema())?;
        if let Some(what) = needs.beyond_folds(self.options()).or(needs.folds.then_some("tuning")) {
            return Err(Error::NeedsRows(what));
        }
        let width = moments.schema().width();
        in_pool(width.saturating_mul(width * width.min(moments.rows())), || {
            self.solve(&Training::of(&Problem::new(moments, self.options())?, false))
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

    /// Seeds the folds of tuning and the choice of landmarks.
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

impl Needs {
    /// Why the moments of folds are not enough, if they are not.
    pub(crate) fn beyond_folds(self, options: &Options) -> Option<&'static str> {
        self.holding_rows(options).or(self.fourth_moments.then_some("the analytic ridge"))
    }

    /// Why all rows must be held, if they must.
    pub(crate) fn holding_rows(self, options: &Options) -> Option<&'static str> {
        self.rows.then_some("this method").or(options.impute.map(|_| "imputation"))
    }
}

pub(crate) fn checked_needs(
    estimator: &(impl Estimator + ?Sized),
    schema: &Schema,
) -> Result<Needs> {
    estimator.options().check(schema)?;
    estimator.needs(schema)
}

/// Fits to rows that all have positive weight.
pub(crate) fn fit_rows(
    estimator: &(impl Estimator + ?Sized),
    sets: &Sets,
    rows: Pick,
    resample: bool,
) -> Result<Model> {
    let (options, needs) = (estimator.options(), checked_needs(estimator, &sets.schema)?);
    if rows.len() < 3 {
        return Err(Error::TooFewRows { rows: rows.len(), needed: 3 });
    }
    let complete = |sets: &Sets, rows: Pick| fit_complete(estimator, needs, sets, rows, resample);
    if let Some(rule) = options.impute {
        let (filled, fills) = impute::learn(rule, sets, rows)?;
        let filled = filled.sets();
        return Ok(fills.record_in(complete(&filled, filled.all())?));
    }
    if needs.rows && rows.len() < sets.rows() {
        sets.check_cells(rows, |value| !value.is_finite())?;
        let kept = crate::OwnedSets::pick(sets, rows)?;
        return complete(&kept.sets(), kept.sets().all());
    }
    complete(sets, rows)
}

/// Fits to rows that have no gaps.
fn fit_complete(
    estimator: &(impl Estimator + ?Sized),
    needs: Needs,
    sets: &Sets,
    rows: Pick,
    resample: bool,
) -> Result<Model> {
    let options = estimator.options();
    let solve = |problem: Problem, folds: &[Moments]| {
        let fourth_moments = needs.fourth_moments.then(|| {
            let mut fourth = problem.fourth_moments();
            fourth.push(sets, rows);
            fourth.means()
        });
        estimator.solve(&Training {
            problem: &problem,
            folds,
            fourth_moments: &fourth_moments.unwrap_or_default(),
            rows: needs.rows.then_some(sets),
            resample,
        })
    };
    if needs.folds && !needs.rows {
        let folds = tuning_moments(sets, rows, options)?;
        return solve(Problem::new(&Moments::merge(&folds)?, options)?, &folds);
    }
    if !needs.many_products
        && let Some(wide) = InPlace::of(sets, rows, options.standardize, &options.monitor)?
    {
        return solve(Problem::in_place(&wide, options)?, &[]);
    }
    solve(Problem::new(&Moments::of_rows(sets, rows, &options.monitor)?, options)?, &[])
}
