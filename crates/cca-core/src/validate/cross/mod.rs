//! Cross-validation: the correlation of pooled held-out scores, its interval, and a test of it.

mod tally;

use super::evidence::{FoldScores, Tier};
use super::partition::Partition;
use super::plan::{Fold, Plan};
use super::resample::{Draws, Running};
use super::{Estimate, Interval, influence, listed_folds};
use crate::error::{Degeneracy, Error, Mismatch, Result};
use crate::model::Model;
use crate::note::{Note, NoteKind};
use crate::score_sums::ScoreSums;
use tally::Tally;

/// The mean of fewer units would take much of a fold's variation with it.
const UNITS_TO_CENTRE: usize = 4;
/// The correlation of fewer rows in a fold says nothing.
const ROWS_TO_CORRELATE: usize = 10;
/// The held-out scores that are kept of each set, and the fewest and most rows that this may mean.
/// The most can confirm a correlation of 0.01.
const KEPT_SCORES: (usize, [usize; 2]) = (1 << 22, [10_000, 100_000]);
/// The leading components that reports show in detail.
const COMPONENTS_IN_DETAIL: usize = 3;
/// From this textbook p-value on, a pair shows no sign of being real.
const NO_SIGN: f64 = 0.2;
/// The most rows on which such pairs are tested.
const ROWS_FOR_NOISE: usize = 1024;

/// How each component does on rows that its fit has not seen.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct CrossValidation {
    /// The number of folds.
    pub folds: usize,
    /// How often the rows were split into folds.
    pub repeats: usize,
    /// The signed correlation of the pooled held-out scores. Its spread is over the repeats, or
    /// over the folds where there is one repeat; it is no standard error.
    pub held_out: Vec<Estimate>,
    /// A 95% interval for the correlation that the fit to all rows has in new rows.
    pub intervals: Vec<Interval<f64>>,
    /// A normal deviate for the hypothesis that the held-out scores are unrelated, averaged over
    /// the repeats. Noise seldom takes it above 2.5. NaN where no rows were kept.
    pub evidence: Vec<f64>,
    /// With three or more sets, the same for each pair of sets.
    pub pairs: Vec<PairValidation>,
}

/// How two of three or more sets do on held-out rows, in each component.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct PairValidation {
    /// The two sets, counted from 0.
    pub sets: (usize, usize),
    /// Their held-out correlation.
    pub held_out: Vec<f64>,
    /// Its evidence.
    pub evidence: Vec<f64>,
}

/// The held-out sums of a fold, and its scores for each of the `tiers`.
fn hold_out(
    partition: &dyn Partition,
    fold: &Fold,
    stride: usize,
    tiers: &[Tier],
) -> Result<(ScoreSums, Vec<FoldScores>)> {
    let model = partition.fit_for(&fold.training, &fold.held_out)?;
    let mut scores: Vec<_> = tiers.iter().map(|tier| FoldScores::new(&model, tier)).collect();
    let sums = partition.score(&model, &fold.held_out, Some((stride, &mut scores)))?;
    // Where rows count unequally, the training means' errors go with the fit's own, which would
    // lift the correlation. The fold is then centred on itself.
    let centre = !model.design.is_simple() && partition.units(&fold.held_out) >= UNITS_TO_CENTRE;
    Ok((if centre { sums.centred() } else { sums }, scores))
}

/// The components that are tested on all these rows and in every repeat, and then any others.
/// Those are the many later pairs of classical CCA that look like noise even in sample.
fn tiers(model: &Model, rows: usize) -> Vec<Tier> {
    let count = model.components();
    let leading = model
        .inference()
        .filter(|_| count > COMPONENTS_IN_DETAIL && model.design.is_simple())
        .map_or(count, |inference| {
            let may_be_real = |&k: &usize| {
                inference.sequential_test(k).wilks.textbook_p.is_none_or(|p| p < NO_SIGN)
            };
            ((0..count).take_while(may_be_real).count() + 1).clamp(COMPONENTS_IN_DETAIL, count)
        });
    let all = [(0..leading, 1), (leading..count, rows.div_ceil(ROWS_FOR_NOISE).max(1))];
    all.into_iter()
        .filter(|(own, _)| !own.is_empty())
        .map(|(components, step)| Tier { components, step })
        .collect()
}

fn check_count(plan: &Plan, model: &Model, folds: usize) -> Result<()> {
    if folds < 2 {
        let (purpose, remedy) = ("holding rows out", "there is only one");
        return Err(Degeneracy::TooFewGroups { purpose, needed: 2, remedy }.into());
    }
    let Some(asked) = plan.validation.folds.filter(|asked| *asked > folds) else { return Ok(()) };
    let units =
        if plan.finding.is_serial() { "runs of alike rows" } else { model.design.unit_name() };
    Err(Error::option("the number of folds", asked, format!("at most the {folds} {units}")))
}

pub(super) fn run(plan: &Plan, model: &Model, notes: &mut Vec<Note>) -> Result<CrossValidation> {
    let (folds, components) = (plan.folds(), model.components());
    let repeats = folds.last().map_or(0, |last| last.repeat + 1);
    let count = folds.iter().take_while(|fold| fold.repeat == 0).count();
    if !plan.has_given_folds {
        check_count(plan, model, count)?;
    } else if plan.first().held().is_some_and(|held| listed_folds::leak(&held.sets.sampling)) {
        return Err(Mismatch::LeakingFolds.into());
    }
    let held = plan.first().held().map_or(0, |held| held.slices.len());
    let (scores, [fewest, most]) = KEPT_SCORES;
    let stride = held.div_ceil((scores / components).clamp(fewest, most)).max(1);
    let tiers = tiers(model, held / stride);
    let mut tally = Tally::new(plan.first(), model, &tiers);
    let draws = Draws {
        estimator: plan.estimator,
        model,
        stage: "cross-validation",
        count: folds.len(),
        copies_rows: false,
        cells: (16 + model.schema.sets * held / stride / count) * tiers[0].components.len(),
    };
    let mut over_folds = Running::default();
    let draw = |index: usize| {
        let fold = &folds[index];
        hold_out(
            &*plan.partitions[fold.partition],
            fold,
            stride,
            if fold.repeat == 0 { &tiers } else { &tiers[..1] },
        )
    };
    draws.run(notes, draw, |index, (sums, scores)| {
        over_folds.push((0..components).map(|k| sums.correlation(k)));
        tally.add(folds[index].repeat, &sums, scores);
    })?;
    tally.finish();

    let mut held_out = tally.correlations[0].estimates(components);
    if repeats == 1 && model.rows >= ROWS_TO_CORRELATE * count {
        let over_folds = over_folds.estimates(components);
        held_out
            .iter_mut()
            .zip(over_folds)
            .for_each(|(pooled, folds)| pooled.spread = folds.spread);
    }
    // Covariates tie the rows' residuals together; matched pairs' even mirror each other.
    let free = if model.design.grouped {
        1.0
    } else {
        model.degrees_of_freedom as f64 / (model.rows - 1) as f64
    };
    let means = |running: &Running, factor: f64| -> Vec<f64> {
        running.estimates(components).iter().map(|estimate| estimate.mean * factor).collect()
    };
    let evidence = means(&tally.evidence[0], free.sqrt());
    let pair = |(sets, (correlations, evidence))| PairValidation {
        sets,
        held_out: means(correlations, 1.0),
        evidence: means(evidence, free.sqrt()),
    };
    let pairs = model
        .schema
        .pairs()
        .zip(tally.correlations.iter().zip(&tally.evidence).skip(1))
        .map(pair)
        .collect();
    let is_sample = stride > 1 || (1..model.rows).contains(&held);
    if let Some(tested) = tally.tested_rows().filter(|_| is_sample) {
        let message = format!(
            "Held-out correlations use all rows; the test that they exceed chance uses a sample \
             of {tested}."
        );
        notes.push(Note::new(NoteKind::SampledEvidence, message));
    }
    let scored = tally.tested_rows().filter(|_| !is_sample).unwrap_or(model.rows);
    let intervals = tally.intervals(&held_out, scored, plan.training_fraction(&folds));
    for (held, (component, suspects)) in
        plan.first().held().into_iter().cycle().zip(tally.suspects.into_iter().enumerate())
    {
        notes.extend(influence::note(model, &held.sets, suspects, component)?);
    }
    Ok(CrossValidation { folds: count, repeats, held_out, intervals, evidence, pairs })
}
