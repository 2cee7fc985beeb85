//! Split-half validation: fit two halves of the rows apart, and compare.

use super::Estimate;
use super::matching::{Profile, unit_columns};
use super::partition::{Partition, others};
use super::plan::Plan;
use super::resample::{Draws, Running};
use crate::error::Result;
use crate::linalg::dot;
use crate::model::Model;
use crate::note::Note;
use faer::Mat;

/// How well the halves agree, for each component, over all splits.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct SplitHalf {
    /// The number of splits.
    pub repeats: usize,
    /// Each half's correlation on its own rows.
    pub half_correlation: Vec<Estimate>,
    /// Its signed correlation on the other half.
    pub held_out_correlation: Vec<Estimate>,
    /// The absolute cosine between the halves' standardized weights; NaN for kernel models.
    pub weight_similarity: Vec<Estimate>,
    /// The absolute cosine between their loadings.
    pub loading_similarity: Vec<Estimate>,
}

/// The four quantities of [`SplitHalf`] for one split, each for every component.
type Comparison = [Vec<f64>; 4];

fn compare(partition: &dyn Partition, half: &[bool]) -> Result<Comparison> {
    let other = others(half);
    let (a, b) = (partition.fit_for(half, &other)?, partition.fit_for(&other, half)?);
    let on_b = partition.score(&a, &other, None)?.centred();
    let on_a = partition.score(&b, half, None)?.centred();
    let (first, second) = (Profile::of(&a), Profile::of(&b));
    let matches = first.matches(&second);
    let similarity = |a: &Mat<f64>, b: &Mat<f64>| -> Vec<f64> {
        let (a, b) = (unit_columns(a), unit_columns(b));
        let cosine = |(i, found): (usize, &Option<(usize, f64)>)| {
            found.map_or(f64::NAN, |(j, _)| dot(a.col(i), b.col(j)).abs().min(1.0))
        };
        matches.iter().enumerate().map(cosine).collect()
    };
    Ok([
        a.correlations.iter().zip(&b.correlations).map(|(a, b)| a.midpoint(*b)).collect(),
        (0..a.components()).map(|k| on_a.correlation(k).midpoint(on_b.correlation(k))).collect(),
        first
            .weights
            .as_ref()
            .zip(second.weights.as_ref())
            .map(|(a, b)| similarity(a, b))
            .unwrap_or_default(),
        similarity(&first.loadings, &second.loadings),
    ])
}

pub(super) fn run(plan: &Plan, model: &Model, notes: &mut Vec<Note>) -> Result<Option<SplitHalf>> {
    let repeats = plan.validation.split_half;
    if repeats == 0 {
        return Ok(None);
    }
    let mut running: [Running; 4] = Default::default();
    let draws = Draws {
        estimator: plan.estimator,
        model,
        stage: "split-half validation",
        count: repeats,
        copies_rows: false,
        cells: 4 * model.components(),
    };
    draws.run(
        notes,
        |draw| plan.with_half(draw, compare),
        |_, comparison| {
            running.iter_mut().zip(comparison).for_each(|(running, values)| running.push(values))
        },
    )?;
    let [half_correlation, held_out_correlation, weight_similarity, loading_similarity] =
        running.map(|running| running.estimates(model.components()));
    Ok(Some(SplitHalf {
        repeats,
        half_correlation,
        held_out_correlation,
        weight_similarity,
        loading_similarity,
    }))
}
