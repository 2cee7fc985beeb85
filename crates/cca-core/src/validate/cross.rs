//! Cross-validation: the correlation of pooled held-out scores, its interval, and a test of it.

use super::evidence::{FoldScores, Repeat};
use super::partition::Partition;
use super::plan::{Fold, Plan};
use super::resample::{Draws, Running, fisher_z, t_factor};
use super::{Estimate, Interval, Verdict, influence};
use crate::error::{Degeneracy, Error, Result};
use crate::model::Model;
use crate::note::{Note, NoteKind};
use crate::score_sums::ScoreSums;

/// The mean of fewer units would take much of a fold's variation with it.
const UNITS_TO_CENTRE: usize = 4;
/// The correlation of fewer rows in a fold says nothing.
const ROWS_TO_CORRELATE: usize = 10;
/// The held-out scores that are kept of each set, and the fewest and most rows that this may mean.
/// The most can confirm a correlation of 0.01.
const KEPT_SCORES: (usize, [usize; 2]) = (1 << 22, [10_000, 100_000]);
/// The leading components whose influential rows are named.
const COMPONENTS_IN_DETAIL: usize = 3;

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

/// Keeps the scores of one block of rows in every `stride`.
fn hold_out(
    partition: &dyn Partition,
    fold: &Fold,
    stride: usize,
) -> Result<(ScoreSums, FoldScores)> {
    let model = partition.fit_for(&fold.training, &fold.held_out)?;
    let mut scores = FoldScores::new(&model);
    let sums = partition.score(
        &model,
        &fold.held_out,
        Some((stride, &mut |rows, own| scores.push(rows, own))),
    )?;
    // Where rows count unequally, the training means' errors go with the fit's own, which would
    // lift the correlation. The fold is then centred on itself.
    let centre = !model.design.is_simple() && partition.units(&fold.held_out) >= UNITS_TO_CENTRE;
    Ok((if centre { sums.centred() } else { sums }, scores))
}

/// What the repeats have shown so far.
struct Tally<'a> {
    plan: &'a Plan<'a>,
    model: &'a Model,
    /// Of all sets, and then of each pair if there are more than two.
    correlations: Vec<Running>,
    evidence: Vec<Running>,
    /// From the first repeat: the rows that were tested, their units, and each component's variance.
    first: Option<(usize, usize, Vec<f64>)>,
    suspects: Vec<Vec<usize>>,
}

impl Tally<'_> {
    fn add(&mut self, sums: &ScoreSums, folds: &[FoldScores]) {
        let (components, pairs) = (0..self.model.components(), self.model.schema.pairs());
        self.correlations[0].push(components.clone().map(|k| sums.correlation(k)));
        for (running, (a, b)) in self.correlations[1..].iter_mut().zip(pairs.clone()) {
            running.push(components.clone().map(|k| sums.pair_correlation(a, b, k)));
        }
        let Some(held) = self.plan.first().held() else { return };
        let repeat = Repeat {
            sampling: &held.sets.sampling,
            folds,
            pairs: pairs.count(),
            components: components.len(),
        };
        let evidence = repeat.evidence();
        for (at, running) in self.evidence.iter_mut().enumerate() {
            running.push(evidence.iter().map(|own| own[at]));
        }
        if self.first.is_none() {
            let (units, variances) = repeat.variances();
            self.first = Some((repeat.rows(), units, variances));
            let is_read = |&k: &usize| k == 0 || evidence[k][0] > Verdict::CONVINCING;
            self.suspects = components
                .take(COMPONENTS_IN_DETAIL)
                .take_while(is_read)
                .map(|k| repeat.suspects(k))
                .collect();
        }
    }

    /// The interval around a held-out correlation whose fits had this fraction of the rows.
    fn intervals(
        &self,
        held_out: &[Estimate],
        training: f64,
        is_sample: bool,
    ) -> Vec<Interval<f64>> {
        let (model, partition) = (self.model, self.plan.first());
        let units = self
            .first
            .as_ref()
            .map_or_else(|| partition.units(&partition.everything()), |first| first.1);
        let (t, pairs) = (t_factor(units), model.schema.pairs().count());
        let interval = |(k, estimate): (usize, &Estimate)| {
            let (r, in_sample) = (estimate.mean, model.correlations[k]);
            // Fisher's variance holds for independent normal rows, and is the least that is taken.
            let rows = if self.first.is_some() { model.rows } else { units };
            let fisher = 1.0 / (pairs * rows.saturating_sub(3).max(1)) as f64;
            let sandwich = self.first.as_ref().map_or(0.0, |(tested, _, variances)| {
                let thinned = if is_sample && !model.design.grouped {
                    *tested as f64 / model.rows as f64
                } else {
                    1.0
                };
                variances[k] * thinned / (1.0 - r * r).max(f64::EPSILON).powi(2)
            });
            // Each row is also in the other folds' fits, which doubles the variance of pure overfit.
            let overfit = (1.0 - r / in_sample).clamp(0.0, 1.0);
            let margin = t * (fisher.max(sandwich) * (1.0 + overfit)).sqrt();
            // Overfit falls as 1/n, on both sides of the truth, so more rows gain this much.
            let gain = in_sample * overfit * (1.0 - training) / (1.0 + training);
            let z = [r, r + gain].map(fisher_z);
            Interval {
                low: (z[0].min(z[1]) - margin).tanh(),
                high: (z[0].max(z[1]) + margin).tanh(),
            }
        };
        held_out.iter().enumerate().map(interval).collect()
    }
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
    }
    let held = plan.first().held().map_or(0, |held| held.slices.len());
    let (scores, [fewest, most]) = KEPT_SCORES;
    let stride = held.div_ceil((scores / components).clamp(fewest, most)).max(1);
    let tracks =
        Some(model.schema.pairs().count()).filter(|pairs| *pairs > 1).map_or(1, |pairs| pairs + 1);
    let running = || vec![Running::default(); tracks];
    let mut tally = Tally {
        plan,
        model,
        correlations: running(),
        evidence: running(),
        first: None,
        suspects: Vec::new(),
    };
    let draws = Draws {
        estimator: plan.estimator,
        model,
        stage: "cross-validation",
        count: folds.len(),
        copies_rows: false,
        cells: (16 + model.schema.sets * held / stride / count) * components,
    };
    let (mut over_folds, mut current) = (Running::default(), (0, ScoreSums::default(), Vec::new()));
    let draw =
        |index: usize| hold_out(&*plan.partitions[folds[index].partition], &folds[index], stride);
    draws.run(notes, draw, |index, (sums, scores)| {
        if folds[index].repeat != current.0 && !current.2.is_empty() {
            tally.add(&std::mem::take(&mut current.1), &std::mem::take(&mut current.2));
        }
        current.0 = folds[index].repeat;
        current.1.add(&sums);
        current.2.push(scores);
        over_folds.push((0..components).map(|k| sums.correlation(k)));
    })?;
    tally.add(&current.1, &current.2);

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
    if let Some((tested, ..)) = tally.first.as_ref().filter(|_| is_sample) {
        let message = format!(
            "Held-out correlations use all rows; the test that they exceed chance uses a sample \
             of {tested}."
        );
        notes.push(Note::new(NoteKind::SampledEvidence, message));
    }
    let intervals = tally.intervals(&held_out, plan.training_fraction(&folds), is_sample);
    for (held, (component, suspects)) in
        plan.first().held().into_iter().cycle().zip(tally.suspects.into_iter().enumerate())
    {
        notes.extend(influence::note(model, &held.sets, suspects, component)?);
    }
    Ok(CrossValidation { folds: count, repeats, held_out, intervals, evidence, pairs })
}
