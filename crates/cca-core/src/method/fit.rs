//! From rows to the training data that a method asked for, and on to its model.

use super::{Estimator, Needs, Problem, Training};
use crate::error::{Error, Result};
use crate::input::{OwnedSets, Schema, Sets};
use crate::model::Model;
use crate::moments::{InPlace, Moments, ensure_room};
use crate::options::Options;
use crate::pick::Pick;
use crate::prepare::{Prepared, Step};
use crate::sampling::TUNING_FOLDS;
use crate::threads::fan_out;

pub(crate) fn checked_needs(
    estimator: &(impl Estimator + ?Sized),
    schema: &Schema,
) -> Result<Needs> {
    estimator.options().check(schema)?;
    estimator.needs(schema)
}

/// Whether these sets need an indicator for every level: a result that depends on the variables'
/// units would also depend on the reference.
pub(crate) fn needs_all_levels(estimator: &(impl Estimator + ?Sized), schema: &Schema) -> bool {
    schema.has_reference_levels()
        && estimator.settings().iter().any(|(name, _)| name == "standardize")
}

/// About the most numbers that a fit to a resample of these rows holds at once.
pub(crate) fn resample_cells(estimator: &dyn Estimator, schema: &Schema, rows: usize) -> usize {
    let (needs, width) = (estimator.needs(schema).unwrap_or_default(), schema.width());
    let copy = needs.holding_rows(estimator.options()).map_or(0, |_| 2 * rows * width);
    let moments = (if needs.folds { 1 + TUNING_FOLDS } else { 1 }) * width * width.min(rows);
    copy + moments + needs.solving_cells(schema, rows) + estimator.own_cells(rows)
}

/// The one place where a method is called.
pub(crate) fn solve(estimator: &(impl Estimator + ?Sized), training: &Training) -> Result<Model> {
    let mut model = estimator.solve(training)?;
    if !training.resample {
        model.settings = estimator.settings().without_unset();
    }
    Ok(model)
}

/// Fits to all rows. Tuning holds rows out, so it must first know how they depend on each other.
pub(crate) fn fit_all(estimator: &(impl Estimator + ?Sized), sets: &Sets) -> Result<Model> {
    let needs = checked_needs(estimator, &sets.schema)?;
    sets.on_weighted_rows(|rows| {
        let in_units = needs
            .folds
            .then(|| sets.examine(rows))
            .transpose()?
            .map(|finding| sets.in_units(finding, rows, 0));
        let fit = |sets: &Sets| fit_with(estimator, needs, sets, rows, false);
        in_units
            .as_ref()
            .unwrap_or(sets)
            .with_all_levels(needs_all_levels(estimator, &sets.schema), fit)
    })
}

/// Fits to rows that all have positive weight.
pub(crate) fn fit_rows(
    estimator: &(impl Estimator + ?Sized),
    sets: &Sets,
    rows: Pick,
    resample: bool,
) -> Result<Model> {
    fit_with(estimator, checked_needs(estimator, &sets.schema)?, sets, rows, resample)
}

fn fit_with(
    estimator: &(impl Estimator + ?Sized),
    needs: Needs,
    sets: &Sets,
    rows: Pick,
    resample: bool,
) -> Result<Model> {
    let options = estimator.options();
    if rows.len() < 3 {
        return Err(Error::TooFewRows { rows: rows.len(), needed: 3 });
    }
    let complete = |sets: &Sets, rows: Pick| fit_complete(estimator, needs, sets, rows, resample);
    if let Some(prepared) = Prepared::learn(options, sets, rows)? {
        let mut model = complete(&prepared.rows.sets(), Pick::Run(0, rows.len()))?;
        (model.preparation.steps, model.missing) = (prepared.steps, prepared.missing);
        model.notes.splice(0..0, prepared.notes);
        let maps = model.sets.iter().map(|set| &set.map);
        let fitted: Vec<_> = maps.zip(model.sets().into_iter().map(|set| set.loadings())).collect();
        for step in Step::all(options).filter(|_| !resample) {
            step.check_fit(&model.preparation, &fitted, sets, rows)?;
        }
        return Ok(model);
    }
    if needs.rows && rows.len() < sets.rows() {
        sets.check_cells(rows, |value| !value.is_finite())?;
        let kept = OwnedSets::pick(sets, rows)?;
        return complete(&kept.sets(), kept.sets().all());
    }
    complete(sets, rows)
}

/// Fits to rows that are through the steps of preparation.
fn fit_complete(
    estimator: &(impl Estimator + ?Sized),
    needs: Needs,
    sets: &Sets,
    rows: Pick,
    resample: bool,
) -> Result<Model> {
    let options = estimator.options();
    let fit = |problem: Problem, folds: &[Moments]| {
        needs.ensure_room_to_solve(&sets.schema, rows.len())?;
        let fourth_moments = needs.fourth_moments.then(|| {
            let mut fourth = problem.fourth_moments();
            fourth.push(sets, rows);
            fourth.means()
        });
        solve(
            estimator,
            &Training {
                problem: &problem,
                folds,
                fourth_moments: &fourth_moments.unwrap_or_default(),
                rows: needs.rows.then_some(sets),
                resample,
            },
        )
    };
    if needs.folds && !needs.rows {
        let folds = tuning_moments(sets, rows, options)?;
        return fit(Problem::new(&Moments::merge(&folds)?, options)?, &folds);
    }
    let whitens_z_scores = options.standardize && !needs.rows;
    if !needs.many_products
        && let Some(wide) = InPlace::of(sets, rows, whitens_z_scores, &options.monitor)?
    {
        return fit(Problem::of(&wide.first_moments, &wide, options)?, &[]);
    }
    fit(Problem::new(&Moments::of_rows(sets, rows, &options.monitor)?, options)?, &[])
}

fn tuning_moments(sets: &Sets, rows: Pick, options: &Options) -> Result<Vec<Moments>> {
    let summarize = |fold: Vec<usize>| Moments::of_rows(sets, Pick::List(&fold), &options.monitor);
    let width = sets.schema.width();
    let work = rows.len().saturating_mul(width.pow(2));
    ensure_room(width, width * rows.len().min((3 + TUNING_FOLDS) * width))?;
    let folds = sets.sampling.split_for_tuning(rows, options.seed)?;
    fan_out(folds, work, summarize).into_iter().collect()
}
