//! 95% intervals from resampled rows or groups.

use super::matching::Profile;
use super::order_statistics::OrderStatistics;
use super::partition::{Partition, RowPartition};
use super::plan::Plan;
use super::resample::{Draws, Interval, NORMAL_QUANTILE, Running, fisher_z, t_factor};
use crate::error::{Degeneracy, Error, Result};
use crate::input::Sets;
use crate::method::fit_rows;
use crate::model::Model;
use crate::note::Note;
use crate::note::NoteKind;
use crate::pick::Pick;
use crate::random::Purpose;
use crate::sampling::TOO_PERSISTENT;
use crate::sampling::Units;
use crate::score_sums::ScoreSums;
use faer::Mat;

/// More parts hardly change the variance, whose t factor is then within 1% of the normal one.
const JACKKNIFE_PARTS: usize = 200;

/// 95% intervals. Matrices have a row for each variable, set after set, and a column for each
/// component.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Bootstrap {
    /// The number of draws.
    pub draws: usize,
    /// Corrected for bias on Fisher's z: by the jackknife for classical CCA; else by the basic
    /// bootstrap, widened down to what the rows left out of the draws support.
    pub correlations: Vec<Interval<f64>>,
    /// As for the loadings, or percentiles for a method that selects variables. Nonlinear models have
    /// none.
    pub standardized_weights: Option<Interval<Mat<f64>>>,
    /// Resampled loadings shrink, so each is the estimate less that bias, plus or minus a multiple
    /// of the draws' standard deviation.
    pub loadings: Interval<Mat<f64>>,
    /// For a sparse method, the fraction of draws in which a weight is not zero.
    pub selection_frequencies: Option<Mat<f64>>,
}

/// A draw's correlations on the rows that it did not pick.
fn on_rows_left_out(model: &mut Model, sets: &Sets, drawn: &Sets) -> Result<Vec<f64>> {
    let (rows, mut sums): (Vec<usize>, _) =
        ((0..sets.rows()).filter(|&row| drawn.weight(row) == 0.0).collect(), ScoreSums::default());
    model.preparation.extend_to_rows(sets, Pick::List(&rows))?;
    for block in rows.chunks(1024).filter(|_| rows.len() > 3) {
        let weights = sets.sampling.weights_of(Pick::List(block));
        sums.add(&ScoreSums::of_scores(&model.scores_of(sets, Pick::List(block))?, &weights));
    }
    Ok((0..sums.components()).map(|k| sums.correlation(k)).collect())
}

/// Normal intervals around the estimates less the bias of their draws, within `±bound`.
fn less_bias(
    estimates: &Mat<f64>,
    draws: &[Running],
    units: usize,
    bound: f64,
) -> Interval<Mat<f64>> {
    let drawn: Vec<_> = draws.iter().map(|own| own.estimates(estimates.nrows())).collect();
    // The bootstrap's variance has the divisor n.
    let factor = t_factor(units) * (units as f64 / (units - 1) as f64).sqrt();
    let [low, high] = [-factor, factor].map(|factor| {
        Mat::from_fn(estimates.nrows(), estimates.ncols(), |i, k| {
            (2.0 * estimates[(i, k)] - drawn[k][i].mean + factor * drawn[k][i].spread)
                .clamp(-bound, bound)
        })
    });
    Interval { low, high }
}

pub(super) fn run(
    plan: &Plan,
    sets: &Sets,
    model: &Model,
    notes: &mut Vec<Note>,
) -> Result<Option<Bootstrap>> {
    let (estimator, count) = (plan.estimator, plan.validation.bootstrap);
    if count == 0 {
        return Ok(None);
    }
    if plan.finding.is_persistent() {
        notes.push(Note::new(
            NoteKind::NotValidated,
            format!("There is no bootstrap: {TOO_PERSISTENT}."),
        ));
        return Ok(None);
    }
    let units = sets.sampling.units(sets.all());
    if units.count() < 3 {
        return Err(Error::Degenerate(Degeneracy::TooFewGroups {
            purpose: "the bootstrap",
            needed: 3,
            remedy: "leave it out",
        }));
    }
    let (counts, full) = (units.bootstrap(plan.validation.settled_seed()), Profile::of(model));
    let (variables, components) = full.loadings.shape();
    let extremes = |quantities| OrderStatistics::new(quantities, count);
    let (mut correlations, is_sparse) = (extremes(components)?, model.tags.selects_variables);
    let (mut loadings, mut weights) =
        (vec![Running::default(); components], vec![Running::default(); components]);
    let mut sparse_weights = is_sparse.then(|| extremes(variables * components)).transpose()?;
    let mut selected = is_sparse.then(|| Mat::<f64>::zeros(variables, components));
    let mut held_out = Running::default();
    let draw = |draw| {
        // As a weight, a repeated row cannot fall on both sides of a tuning fold.
        let weight = |(row, count): (usize, u32)| sets.weight(row) * f64::from(count);
        let mut drawn = sets.borrowed();
        drawn.sampling.weights = Some(counts(draw).into_iter().enumerate().map(weight).collect());
        let mut model = drawn.on_weighted_rows(|rows| fit_rows(estimator, &drawn, rows, true))?;
        let profile = Profile::of(&model);
        let left_out = on_rows_left_out(&mut model, sets, &drawn)?;
        Ok((full.matches(&profile), profile, model.correlations, left_out))
    };
    let draws = Draws {
        estimator,
        model,
        stage: "the bootstrap",
        count,
        copies_rows: false,
        cells: 2 * variables * components,
    };
    draws.run(notes, draw, |_, (matches, profile, drawn, left_out)| {
        let matched = |found: &Option<(usize, f64)>| {
            found.and_then(|(j, _)| left_out.get(j)).map_or(f64::NAN, |r| fisher_z(*r))
        };
        held_out.push(matches.iter().map(matched));
        for (k, (j, sign)) in
            matches.into_iter().enumerate().filter_map(|(k, found)| Some((k, found?)))
        {
            correlations.push(k, [fisher_z(drawn[j])].into_iter());
            loadings[k].push(profile.loadings.col(j).iter().map(|loading| sign * loading));
            let Some(drawn) = &profile.weights else { continue };
            weights[k].push(drawn.col(j).iter().map(|weight| sign * weight));
            if let Some(extremes) = &mut sparse_weights {
                extremes.push(k * variables, drawn.col(j).iter().map(|weight| sign * weight + 0.0));
                let counts = selected.iter_mut().flat_map(|selected| selected.col_as_slice_mut(k));
                counts
                    .zip(drawn.col(j).iter())
                    .for_each(|(count, weight)| *count += f64::from(*weight != 0.0));
            }
        }
    })?;
    selected.iter_mut().for_each(|selected| {
        crate::linalg::scale_columns(selected, |k| f64::from(correlations.seen[k]).recip())
    });
    let (drawn, held_out) = (correlations.intervals(components, 1), held_out.estimates(components));
    // No correction undoes the bias of a fit to noise, but the rows that a draw left out show
    // it. They are a fraction 1/e of all, so their spread is narrowed, but only once it
    // clears 0.
    let floor = |k: usize| {
        let (mean, margin) = (held_out[k].mean, NORMAL_QUANTILE * held_out[k].spread);
        (mean - margin * if mean > margin { (-0.5_f64).exp() } else { 1.0 }).tanh()
    };
    let from_zero_unless_confirmed = |(k, ends): (usize, Interval<f64>)| Interval {
        low: if floor(k) <= 0.0 { 0.0 } else { ends.low },
        ..ends
    };
    let basic = |(k, correlation): (usize, &f64)| {
        let reflected = |end: f64| (2.0 * fisher_z(*correlation) - end).tanh();
        Interval {
            low: reflected(drawn.high[(k, 0)]).min(floor(k)),
            high: reflected(drawn.low[(k, 0)]),
        }
    };
    Ok(Some(Bootstrap {
        draws: count,
        correlations: match model.tags.canonical {
            true => jackknife(plan, sets, &units, model, notes)?
                .into_iter()
                .enumerate()
                .map(from_zero_unless_confirmed)
                .collect(),
            false => model.correlations.iter().enumerate().map(basic).collect(),
        },
        standardized_weights: match sparse_weights {
            Some(extremes) => Some(extremes.intervals(variables, components)),
            None => full
                .weights
                .as_ref()
                .map(|own| less_bias(own, &weights, units.count(), f64::INFINITY)),
        },
        loadings: less_bias(&full.loadings, &loadings, units.count(), 1.0),
        selection_frequencies: selected,
    }))
}

/// Bootstrap intervals for a canonical correlation cover too seldom on small data; these do
/// not.
fn jackknife(
    plan: &Plan,
    sets: &Sets,
    units: &Units,
    model: &Model,
    notes: &mut Vec<Note>,
) -> Result<Vec<Interval<f64>>> {
    let (estimator, count) = (plan.estimator, units.count().min(JACKKNIFE_PARTS));
    let parts = units.assign_folds(count, plan.validation.settled_seed(), Purpose::Jackknife, 0);
    let partition = RowPartition::new(estimator, sets.borrowed(), parts, count);
    let without = |part: usize| {
        Ok(partition.fit(&(0..count).map(|slice| slice != part).collect::<Vec<_>>())?.correlations)
    };
    let mut running = Running::default();
    let draws = Draws {
        estimator,
        model,
        stage: "the jackknife",
        count,
        copies_rows: false,
        cells: model.components(),
    };
    draws.run(notes, without, |_, correlations| {
        running.push(correlations.into_iter().map(fisher_z))
    })?;
    let parts = count as f64;
    let t = t_factor(count);
    let interval = |(estimate, correlation): (super::Estimate, &f64)| {
        let centre = (parts * fisher_z(*correlation) - (parts - 1.0) * estimate.mean).max(0.0);
        let margin = t * estimate.spread * (parts - 1.0) / parts.sqrt();
        let end = |z: f64| z.tanh().clamp(0.0, 1.0);
        Interval { low: end(centre - margin), high: end(centre + margin) }
    };
    Ok(running
        .estimates(model.components())
        .into_iter()
        .zip(&model.correlations)
        .map(interval)
        .collect())
}
