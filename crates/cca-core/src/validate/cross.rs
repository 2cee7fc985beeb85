//! Cross-validation: the correlation of pooled held-out scores, and a test of it.

use super::Estimate;
use super::evidence::{Evidence, FoldEvidence};
use super::partition::Partition;
use super::plan::Plan;
use super::resample::{Draws, Running};
use crate::error::{Degeneracy, Error, Result};
use crate::model::Model;
use crate::note::{Note, NoteKind};
use crate::score_sums::ScoreSums;

/// The mean of fewer units would take much of a fold's variation with it.
const UNITS_TO_CENTRE: usize = 4;
/// The correlation of fewer rows in a fold says nothing.
const ROWS_TO_CORRELATE: usize = 10;

/// How each component does on rows that its fit has not seen.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct CrossValidation {
    /// The number of folds.
    pub folds: usize,
    /// How often the rows were split into folds.
    pub repeats: usize,
    /// The signed correlation of the pooled held-out scores. Its spread is over the repeats, or
    /// over the folds where there is one repeat.
    pub held_out: Vec<Estimate>,
    /// `Σuv/√Σ(uv)²` of those scores in the sign of the training correlation, summed within
    /// groups first and averaged over the repeats.
    /// Without groups it is scaled by `√(1 − c/(n − 1))` for covariates of rank `c`.
    /// Noise seldom takes it above 2.5. NaN where no rows were kept.
    pub evidence: Vec<f64>,
}

fn hold_out(partition: &dyn Partition, fold: &[bool]) -> Result<(ScoreSums, Evidence)> {
    let model = partition.fit_without(fold)?;
    let mut evidence = FoldEvidence::new(&model);
    let mut take = |rows: &[usize], weights: &[f64], scores: &[_]| {
        partition.held().inspect(|held| evidence.push(&held.sets.sampling, rows, weights, scores));
    };
    let sums = partition.score(&model, fold, Some(&mut take))?;
    // Where rows count unequally, the training means' errors go with the fit's own, which would
    // lift the correlation. The fold is then centred on itself.
    let centre = !model.design.is_simple() && partition.units(fold) >= UNITS_TO_CENTRE;
    Ok((if centre { sums.centred() } else { sums }, evidence.finish()))
}

pub(super) fn run(plan: &Plan, model: &Model, notes: &mut Vec<Note>) -> Result<CrossValidation> {
    let (partitions, folds) = (&plan.partitions, plan.folds());
    if folds.len() < 2 {
        let (purpose, remedy) = ("holding rows out", "there is only one");
        return Err(Degeneracy::TooFewGroups { purpose, needed: 2, remedy }.into());
    }
    if let Some(asked) = plan.validation.folds.filter(|asked| *asked > folds.len()) {
        let most = format!("at most the {} {}", folds.len(), model.design.unit_name());
        return Err(Error::option("the number of folds", asked, most));
    }
    let (repeats, components) = (partitions.len(), model.components());
    let correlations =
        |sums: &ScoreSums| (0..components).map(|k| sums.correlation(k)).collect::<Vec<_>>();
    let mut pooled = vec![(ScoreSums::default(), Evidence::default()); repeats];
    let mut over_folds = Running::default();
    let draws = Draws {
        estimator: plan.estimator,
        model,
        stage: "cross-validation",
        count: repeats * folds.len(),
        copies_rows: false,
        cells: 16 * components,
    };
    let draw =
        |index: usize| hold_out(&*partitions[index / folds.len()], &folds[index % folds.len()]);
    draws.run(notes, draw, |index, (sums, evidence)| {
        let repeat = &mut pooled[index / folds.len()];
        repeat.0.add(&sums);
        repeat.1.add(evidence);
        over_folds.push(correlations(&sums));
    })?;
    let (mut over_repeats, mut evidence) = (Running::default(), Running::default());
    for (sums, of_repeat) in &pooled {
        over_repeats.push(correlations(sums));
        evidence.push(of_repeat.statistics());
    }
    let mut held_out = over_repeats.estimates(components);
    if repeats == 1 && model.rows >= ROWS_TO_CORRELATE * folds.len() {
        held_out
            .iter_mut()
            .zip(over_folds.estimates(components))
            .for_each(|(pooled, folds)| pooled.spread = folds.spread);
    }
    // Covariates tie the rows' residuals together; matched pairs' even mirror each other.
    let free = if model.design.grouped {
        1.0
    } else {
        model.degrees_of_freedom as f64 / (model.rows - 1) as f64
    };
    let evidence = evidence.estimates(components);
    let evidence = evidence.iter().map(|estimate| estimate.mean * free.sqrt()).collect();
    let held = plan.first().held().map_or(0, |held| held.slices.len());
    if (1..model.rows).contains(&held) {
        let message = format!(
            "Held-out correlations use all rows; the test that they exceed chance uses a sample \
             of {held}."
        );
        notes.push(Note::new(NoteKind::SampledEvidence, message));
    }
    Ok(CrossValidation { folds: folds.len(), repeats, held_out, evidence })
}
