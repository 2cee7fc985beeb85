//! The order in which a fit and its checks are run.

use super::plan::{Fold, Plan};
use super::{
    Analysis, Buckets, CrossValidation, Validation, bootstrap, cross, design_effect, permutation,
    split_half,
};
use crate::dependence::lacking_directions;
use crate::error::{Error, Result};
use crate::input::{OwnedSets, Sets};
use crate::method::{Estimator, checked_needs, needs_all_levels};
use crate::model::Model;
use crate::note::{Note, NoteKind};
use crate::prepare::check_input;
use crate::sampling::Finding;
use crate::threads::{both, in_pool};
use faer::Mat;

/// Below this, the default cross-validation is not tried.
const FEWEST_ROWS: usize = 20;

impl Validation {
    /// Fits `estimator` and runs the checks. Every preparation step and all tuning are learned
    /// anew inside each training part.
    ///
    /// Unless the rows have groups or a declared [`Dependence`](crate::Dependence), it is first
    /// found out how they depend on each other, and every check respects that.
    ///
    /// # Errors
    /// Those of the fit; or [`Error::Resampling`] for a check that was asked for and is impossible.
    pub fn run(&self, estimator: &dyn Estimator, sets: &Sets) -> Result<Analysis> {
        self.check()?;
        checked_needs(estimator, &sets.schema)?;
        if sets.sampling.has_weightless_rows() {
            return self.run(estimator, &without_weightless_rows(estimator, sets)?.sets());
        }
        in_pool(self.work(sets.work()), || {
            let checked = |sets: &Sets| {
                sets.with_all_levels(needs_all_levels(estimator, &sets.schema), |sets| {
                    Plan::of_rows(self.for_rows(estimator, sets), estimator, sets, |plan| {
                        analyse(plan, Some(sets))
                    })
                })
            };
            let sets = sets.in_units(sets.examine(sets.all())?, sets.all(), 0);
            let is_resampled = self.fold_count() > 1
                || self.holding_rows().is_some()
                || sets.sampling.given.is_some();
            let may_be_adjusted = is_resampled
                && matches!(sets.sampling.finding, Finding::Independent | Finding::Sorted);
            let Some(lacking) = may_be_adjusted.then(|| lacking_directions(&sets)).flatten() else {
                return checked(&sets).map(Analysis::concluded);
            };
            // The checks remove these directions in each fold. The model does not, as new rows lack them.
            let (covariates, mut adjusted) = (beside_covariates(&sets, &lacking), sets.borrowed());
            adjusted.sampling.finding = Finding::Adjusted { directions: lacking.ncols() };
            let analysis = checked(&adjusted.covariates(&covariates)?)?;
            analysis.with_model(estimator.fit(&sets)?).map(Analysis::concluded)
        })
    }

    /// The work of these checks beside a fit; folds are always worth threads.
    fn work(&self, of_fit: usize) -> usize {
        if self.fold_count() > 1 { usize::MAX } else { of_fit }
    }

    /// The same with its seed settled, and with the number of the user's own permutations.
    fn for_rows(self, estimator: &dyn Estimator, sets: &Sets) -> Self {
        let given = Some(sets.sampling.given_permutations().len()).filter(|count| *count > 0);
        self.of(estimator).permutations(given.unwrap_or(self.permutations))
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
        let sets = sets.in_units(sets.examine(sets.all())?, sets.all(), 0);
        let of_plan = |plan: &Plan| {
            let fitted = |fold: &Fold| {
                let partition = &plan.partitions[fold.partition];
                let rows = partition.held().map(|held| held.rows(&fold.held_out));
                Ok((rows.unwrap_or_default(), partition.fit(&fold.training)?))
            };
            plan.folds().iter().take_while(|fold| fold.repeat == 0).map(fitted).collect()
        };
        sets.with_all_levels(needs_all_levels(estimator, &sets.schema), |sets| {
            Plan::of_rows(self.of(estimator), estimator, sets, of_plan)
        })
    }
}

/// The others keep their numbers, so that notes and errors name rows as the caller counts them.
fn without_weightless_rows(estimator: &dyn Estimator, sets: &Sets) -> Result<OwnedSets> {
    sets.sampling.refuse_given("some rows have weight 0")?;
    let numbers: Vec<u64> = (0..sets.rows()).map(|row| sets.sampling.number(row)).collect();
    let numbered = sets.borrowed().row_numbers(numbers)?;
    sets.on_weighted_rows(|rows| {
        check_input(estimator.options(), sets, rows)?;
        OwnedSets::pick(&numbered, rows)
    })
}

fn beside_covariates(sets: &Sets, more: &Mat<f64>) -> Mat<f64> {
    let (known, width) = (sets.covariate_view(), sets.schema.covariate_columns().len());
    Mat::from_fn(sets.rows(), width + more.ncols(), |i, j| match known {
        Some(known) if j < width => known.get(i, j),
        _ => more[(i, j - width)],
    })
}

impl Buckets {
    /// Fits and validates. Without [a sample](Buckets::with_sample) of the rows there is no test of
    /// the held-out correlations, so the verdict gives them and confirms nothing.
    ///
    /// # Errors
    /// As for [`Validation::run`]; [`Error::NeedsRows`] for the analytic ridge without its
    /// [second pass](Buckets::second_pass).
    pub fn analyse(&self, estimator: &dyn Estimator) -> Result<Analysis> {
        analyse(&self.plan(estimator)?, None).map(Analysis::concluded)
    }

    pub(super) fn fit(&self, estimator: &dyn Estimator) -> Result<Model> {
        let plan = self.plan(estimator)?;
        plan.first().fit(&plan.first().everything())
    }

    fn plan<'a>(&'a self, estimator: &'a dyn Estimator) -> Result<Plan<'a>> {
        let schema = self.schema()?;
        if Self::new(estimator, &self.validation, schema)?.tuning_seed.is_some()
            && self.tuning_seed.is_none()
        {
            return Err(Error::NeedsRows("tuning"));
        }
        if estimator.needs(schema)?.fourth_moments && self.fourth_sums.is_empty() {
            return Err(Error::NeedsRows("the analytic ridge"));
        }
        let held = self
            .sample
            .as_ref()
            .map(|sample| sample.rows(schema, self.design(), self.joint_finding()));
        Ok(Plan::of_buckets(estimator, self, held.transpose()?))
    }
}

/// Permutations and the bootstrap need `all_rows`.
fn analyse(plan: &Plan, all_rows: Option<&Sets>) -> Result<Analysis> {
    let mut analysis = Analysis::begun(plan.first().fit(&plan.first().everything())?, plan.finding);
    let (model, notes) = (&analysis.model, &mut analysis.notes);
    let effects = || {
        plan.first()
            .held()
            .map(|held| design_effect::of(model, plan.estimator, &held.sets))
            .transpose()
    };
    let (cross_validation, effects) =
        both(plan.validation.work(0), || cross_validate(plan, model, notes), effects);
    analysis.cross_validation = cross_validation?;
    analysis.model.design_effects = effects?.unwrap_or_default();
    let (model, notes) = (&analysis.model, &mut analysis.notes);
    analysis.split_half = split_half::run(plan, model, notes)?;
    if let Some(sets) = all_rows {
        analysis.permutation = permutation::run(plan, sets, model, notes)?;
        analysis.bootstrap = bootstrap::run(plan, sets, model, notes)?;
    }
    Ok(analysis)
}

/// Cross-validation that nobody asked for never makes a fit fail.
fn cross_validate(
    plan: &Plan,
    model: &Model,
    notes: &mut Vec<Note>,
) -> Result<Option<CrossValidation>> {
    let (rows, is_asked) = (model.rows, plan.validation.folds.is_some() || plan.has_given_folds);
    let outcome = match plan.validation.folds {
        Some(0) if !plan.has_given_folds => return Ok(None),
        _ if !is_asked && rows < FEWEST_ROWS => {
            Err(Error::TooFewRows { rows, needed: FEWEST_ROWS })
        }
        _ => cross::run(plan, model, notes),
    };
    match outcome {
        Ok(result) => Ok(Some(result)),
        Err(error) if is_asked || error.is_fatal() => Err(error),
        Err(error) => {
            let cause = match error {
                Error::Resampling { cause, .. } => format!("in each training part, {cause}"),
                _ => error.to_string(),
            };
            let message = format!("The data are too small for cross-validation: {cause}.");
            notes.push(Note::new(NoteKind::NotValidated, message));
            Ok(None)
        }
    }
}
