//! Permutation tests: stepwise for classical CCA (Winkler et al. 2020), of the first pair
//! otherwise.

use super::design_effect::share_a_row_scale;
use super::plan::Plan;
use super::resample::{Draws, quantile};
use super::statistic::{Statistic, statistics};
use crate::error::Result;
use crate::input::Sets;
use crate::memory::ensure_memory;
use crate::model::Model;
use crate::note::{Note, NoteKind};
use crate::prepare::Prepared;
use crate::sampling::Scheme;

/// A log-determinant near 0 has this absolute error; other statistics have units.
const LOG_DETERMINANT_ROUNDING: f64 = 1e-13;
/// A statistic within this fraction of the observed one ties with it.
const TIED: f64 = 1e-9;
/// Fewer have no 95% point.
const FEWEST_NULL_DRAWS: usize = 19;
/// Shuffles whose first correlation is kept, to show what chance gives.
const NULL_DRAWS: usize = 200;

/// A test of the hypothesis that the sets are unrelated.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Permutation {
    /// The number of shuffles.
    pub draws: usize,
    /// Family-wise p-values. Methods other than classical CCA have one for the first pair only.
    pub p_values: Vec<Option<f64>>,
    /// The first correlation that 95% of shuffles stay below, where it was computed.
    pub null_correlation: Option<f64>,
}

pub(super) fn run(
    plan: &Plan,
    sets: &Sets,
    model: &Model,
    notes: &mut Vec<Note>,
) -> Result<Option<Permutation>> {
    let (estimator, count) = (plan.estimator, plan.validation.permutations);
    if count == 0 {
        return Ok(None);
    }
    let mut result = Permutation {
        draws: count,
        p_values: vec![None; model.components()],
        null_correlation: None,
    };
    let schemes = match sets.sampling.null_schemes(sets.rows(), || share_a_row_scale(model, sets)) {
        Ok(schemes) => schemes,
        Err(cause) => {
            notes.push(Note::new(
                NoteKind::NotValidated,
                format!("There is no permutation p-value: {cause}."),
            ));
            return Ok(Some(result));
        }
    };
    // What the steps learn does not depend on the order of the rows.
    let prepared = Prepared::learn(estimator.options(), sets, sets.all())?;
    let sets = prepared.as_ref().map_or_else(|| sets.borrowed(), |prepared| prepared.rows.sets());
    // The scores or residuals of all rows, what they are made from, and a shuffled copy.
    let copy = sets.rows() * sets.schema.width();
    ensure_memory("a permutation test", 3 * copy, "use a sample of the rows")?;
    for (scheme, statistic) in schemes.iter().zip(statistics(estimator, &sets, model, &schemes)?) {
        let (p_values, null) = test(plan, model, scheme, &statistic, notes)?;
        for (largest, p) in result.p_values.iter_mut().zip(p_values) {
            *largest = Some(largest.map_or(p, |largest| largest.max(p)));
        }
        result.null_correlation = result.null_correlation.into_iter().chain(null).reduce(f64::max);
    }
    Ok(Some(result))
}

/// The p-values under one scheme, and the first correlation that 95% of its draws stay below.
fn test(
    plan: &Plan,
    model: &Model,
    scheme: &Scheme,
    statistic: &Statistic,
    notes: &mut Vec<Note>,
) -> Result<(Vec<f64>, Option<f64>)> {
    let (estimator, count, seed) =
        (plan.estimator, plan.validation.permutations, plan.validation.settled_seed());
    let (observed, _) = statistic(None, false)?;
    let (mut as_extreme, mut fitted, mut nulls) = (vec![0_usize; observed.len()], 0, Vec::new());
    let rounding = if model.tags.canonical { LOG_DETERMINANT_ROUNDING } else { 0.0 };
    let draw = |draw: usize| {
        statistic(
            Some(&|rows, set| scheme.draw(rows, seed, draw, (set, model.schema.sets))),
            draw < NULL_DRAWS,
        )
    };
    let draws = Draws {
        estimator,
        model,
        stage: "the permutation test",
        count,
        copies_rows: true,
        cells: observed.len(),
    };
    draws.run(notes, draw, |_, (statistics, null)| {
        fitted += 1;
        nulls.extend(null);
        for ((count, shuffled), observed) in as_extreme.iter_mut().zip(statistics).zip(&observed) {
            // Rounding must not break a tie.
            *count += usize::from(shuffled >= observed - TIED * observed.abs() - rounding);
        }
    })?;
    let running_maximum = as_extreme.into_iter().scan(0, |most, count| {
        *most = count.max(*most);
        Some(*most)
    });
    let p_values = running_maximum.map(|count| (1 + count) as f64 / f64::from(1 + fitted));
    // Each step has a statistic for each set that stays in place.
    let turns = observed.len() / model.spectrum.len().max(1);
    nulls.sort_by(f64::total_cmp);
    let null =
        (nulls.len() >= FEWEST_NULL_DRAWS).then(|| quantile(nulls.len(), 0.95, |rank| nulls[rank]));
    Ok((p_values.skip(turns - 1).step_by(turns).collect(), null))
}
