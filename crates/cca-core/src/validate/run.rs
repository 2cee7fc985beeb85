//! The order in which a fit and its checks are run.

use super::partition::others;
use super::plan::Plan;
use super::{Analysis, Buckets, Validation, bootstrap, cross, permutation, split_half};
use crate::error::{Error, Result};
use crate::input::{OwnedSets, Sets};
use crate::method::{Estimator, checked_needs};
use crate::model::Model;
use crate::note::{Note, NoteKind};
use crate::prepare::check_input;
use std::borrow::Cow;

/// Below this, the default cross-validation is not tried.
const FEWEST_ROWS: usize = 20;

impl Validation {
    /// Fits `estimator` and runs the checks. Every preparation step and all tuning are learned
    /// anew inside each training part.
    ///
    /// # Errors
    /// Those of the fit; or [`Error::Resampling`] for a check that was asked for and is impossible.
    pub fn run(&self, estimator: &dyn Estimator, sets: &Sets) -> Result<Analysis> {
        self.check()?;
        checked_needs(estimator, &sets.schema)?;
        if *self == (Self { seed: self.seed, ..Self::none() }) {
            return Ok(estimator.fit(sets)?.into());
        }
        if sets.sampling.has_weightless_rows() {
            let kept = sets.on_weighted_rows(|rows| {
                // Checked first, so that an error names the row as the caller counts it.
                check_input(estimator.options(), sets, rows)?;
                OwnedSets::pick(sets, rows)
            })?;
            return self.run(estimator, &kept.sets());
        }
        analyse(&Plan::of_rows(self.of(estimator), estimator, sets)?, Some(sets))
    }

    /// The held-out rows of each fold of the first repeat, with the model that [`Validation::run`]
    /// fits to the others.
    ///
    /// # Errors
    /// Those of any fold's fit.
    pub fn fold_models(
        &self,
        estimator: &dyn Estimator,
        sets: &Sets,
    ) -> Result<Vec<(Vec<usize>, Model)>> {
        self.check()?;
        if sets.sampling.has_weightless_rows() {
            return Err(Error::option("a weight", 0, "positive here; leave such rows out"));
        }
        let plan = Plan::of_rows(self.of(estimator), estimator, sets)?;
        let fitted = |fold: &Vec<bool>| {
            let rows = plan.first().held().map(|held| held.rows(fold)).unwrap_or_default();
            Ok((rows, plan.first().fit(&others(fold))?))
        };
        plan.folds().iter().map(fitted).collect()
    }
}

impl Buckets {
    /// Fits and validates. Without rows there is no test of the held-out correlations, so the
    /// verdict gives them and confirms nothing.
    ///
    /// # Errors
    /// As for [`Validation::run`].
    pub fn analyse(&self, estimator: &dyn Estimator) -> Result<Analysis> {
        if let Some(any) = self.any()
            && Self::new(estimator, &self.validation, any.schema())?.tuning_seed.is_some()
            && self.tuning_seed.is_none()
        {
            return Err(Error::NeedsRows("tuning"));
        }
        let reread = |_: &mut dyn FnMut(&Sets) -> _| Err(Error::NeedsRows("the analytic ridge"));
        analyse(&Plan::of_buckets(estimator, Cow::Borrowed(self), None, reread)?, None)
    }
}

/// Permutations and the bootstrap need `all_rows`.
pub(super) fn analyse(plan: &Plan, all_rows: Option<&Sets>) -> Result<Analysis> {
    let mut analysis = Analysis::begun(plan.first().fit(&plan.first().everything())?);
    add_cross_validation(&mut analysis, plan)?;
    let (model, notes) = (&analysis.model, &mut analysis.notes);
    analysis.split_half = split_half::run(plan, model, notes)?;
    if let Some(sets) = all_rows {
        analysis.permutation = permutation::run(plan, sets, model, notes)?;
        analysis.bootstrap = bootstrap::run(plan, sets, model, notes)?;
    }
    Ok(analysis.concluded())
}

/// Cross-validation that nobody asked for never makes a fit fail.
fn add_cross_validation(analysis: &mut Analysis, plan: &Plan) -> Result<()> {
    let (rows, folds) = (analysis.model.rows, plan.validation.folds);
    let outcome = match folds {
        Some(0) => return Ok(()),
        None if rows < FEWEST_ROWS => Err(Error::TooFewRows { rows, needed: FEWEST_ROWS }),
        _ => cross::run(plan, &analysis.model, &mut analysis.notes),
    };
    match outcome {
        Ok(result) => analysis.cross_validation = Some(result),
        Err(error) if folds.is_some() || error.is_fatal() => return Err(error),
        Err(error) => {
            let cause = match error {
                Error::Resampling { cause, .. } => format!("in each training part, {cause}"),
                _ => error.to_string(),
            };
            let message = format!("The data are too small for cross-validation: {cause}.");
            analysis.notes.push(Note::new(NoteKind::NotValidated, message));
        }
    }
    Ok(())
}
