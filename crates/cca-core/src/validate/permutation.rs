//! Permutation tests: stepwise for classical CCA (Winkler et al. 2020), of the first pair
//! otherwise.

use super::plan::Plan;
use super::resample::{Draws, quantile};
use super::statistic::statistic;
use crate::error::Result;
use crate::input::Sets;
use crate::memory::ensure_memory;
use crate::model::Model;
use crate::note::{Note, NoteKind};
use crate::prepare::Prepared;
use crate::sampling::Permuter;

/// A log-determinant near 0 has this absolute error; other statistics have units.
const LOG_DETERMINANT_ROUNDING: f64 = 1e-13;
/// A statistic within this fraction of the observed one ties with it.
const TIED: f64 = 1e-9;
/// Fewer have no 95% point.
const FEWEST_NULL_DRAWS: usize = 19;
/// Shuffles whose first correlation is kept, to show what chance gives.
const NULL_DRAWS: usize = 200;

/// A test of the hypothesis that the sets are independent.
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
    let permuter = Permuter::new(&sets.sampling, plan.validation.settled_seed());
    if let Some(count) = permuter.too_few() {
        let message = format!(
            "There is no permutation p-value: only groups of equal size can be swapped, and \
                 these allow {count} arrangements where {} are needed.",
            Permuter::FEWEST_ARRANGEMENTS
        );
        notes.push(Note::new(NoteKind::NotValidated, message));
        return Ok(Some(result));
    }
    // What the steps learn does not depend on the order of the rows.
    let prepared = Prepared::learn(estimator.options(), sets, sets.all())?;
    let sets = prepared.as_ref().map_or_else(|| sets.borrowed(), |prepared| prepared.rows.sets());
    // The scores or residuals of all rows, what they are made from, and a shuffled copy.
    let copy = sets.rows() * sets.schema.width();
    ensure_memory("a permutation test", 3 * copy, "use a sample of the rows")?;
    let statistic = statistic(estimator, &sets, model)?;
    let (observed, _) = statistic(&|rows, _| (0..rows).collect(), false)?;
    let (mut as_extreme, mut fitted, mut nulls) = (vec![0_usize; observed.len()], 0, Vec::new());
    let rounding = if model.tags.canonical { LOG_DETERMINANT_ROUNDING } else { 0.0 };
    let draw = |draw: usize| {
        statistic(
            &|rows, set| permuter.order(rows, draw * sets.schema.sets + set),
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
    let p_values = running_maximum.map(|count| Some((1 + count) as f64 / f64::from(1 + fitted)));
    if model.tags.canonical {
        let turns = observed.len() / model.spectrum.len();
        result.p_values =
            p_values.skip(turns - 1).step_by(turns).take(model.components()).collect();
    } else {
        result.p_values[0] = p_values.last().flatten();
    }
    nulls.sort_by(f64::total_cmp);
    result.null_correlation =
        (nulls.len() >= FEWEST_NULL_DRAWS).then(|| quantile(nulls.len(), 0.95, |rank| nulls[rank]));
    Ok(Some(result))
}
