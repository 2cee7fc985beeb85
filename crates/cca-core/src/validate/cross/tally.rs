//! What the repeats of cross-validation have shown so far.

use super::COMPONENTS_IN_DETAIL;
use crate::model::Model;
use crate::score_sums::ScoreSums;
use crate::threads::{alongside, both};
use crate::validate::evidence::{FoldScores, Repeat, Tier};
use crate::validate::partition::Partition;
use crate::validate::resample::{Running, fisher_z, t_factor};
use crate::validate::{Estimate, Interval, Verdict};

/// So many repeats are tested at once, one on each thread.
const REPEATS_AT_ONCE: usize = 16;

/// The scores of a tier in the folds of one repeat.
struct Untested {
    tier: usize,
    folds: Vec<FoldScores>,
    /// The first scores of their tier, which also give its variances.
    is_first: bool,
}

/// The sandwich variance of a component's correlation.
#[derive(Clone, Copy)]
struct Variance {
    value: f64,
    rows: usize,
    units: usize,
}

pub(super) struct Tally<'a> {
    partition: &'a dyn Partition,
    model: &'a Model,
    tiers: &'a [Tier],
    /// Of all sets, and then of each pair if there are more than two.
    pub correlations: Vec<Running>,
    pub evidence: Vec<Running>,
    /// For each leading component, its rows with the largest products.
    pub suspects: Vec<Vec<usize>>,
    variances: Vec<Variance>,
    /// The repeat that is coming in, and its sums.
    current: Option<(usize, ScoreSums)>,
    untested: Vec<Untested>,
}

impl<'a> Tally<'a> {
    pub fn new(partition: &'a dyn Partition, model: &'a Model, tiers: &'a [Tier]) -> Self {
        let tracks = Some(model.schema.pairs().count())
            .filter(|pairs| *pairs > 1)
            .map_or(1, |pairs| pairs + 1);
        Self {
            partition,
            model,
            tiers,
            correlations: vec![Running::default(); tracks],
            evidence: vec![Running::default(); tracks],
            suspects: Vec::new(),
            variances: Vec::new(),
            current: None,
            untested: Vec::new(),
        }
    }

    /// Adds a fold. Those of a repeat come together.
    pub fn add(&mut self, repeat: usize, sums: &ScoreSums, scores: Vec<FoldScores>) {
        if self.current.as_ref().is_none_or(|(current, _)| *current != repeat) {
            let is_first = self.current.is_none();
            self.end_repeat();
            if self.untested.len() >= REPEATS_AT_ONCE {
                self.test();
            }
            self.untested.extend((0..scores.len()).map(|tier| Untested {
                tier,
                folds: Vec::new(),
                is_first,
            }));
        }
        self.current.get_or_insert_with(|| (repeat, ScoreSums::default())).1.add(sums);
        let own = self.untested.iter_mut().rev().zip(scores.into_iter().rev());
        own.for_each(|(untested, scores)| untested.folds.push(scores));
    }

    pub fn finish(&mut self) {
        self.end_repeat();
        self.test();
    }

    fn end_repeat(&mut self) {
        let Some((_, sums)) = self.current.take() else { return };
        let components = 0..self.model.components();
        self.correlations[0].push(components.clone().map(|k| sums.correlation(k)));
        for (running, (a, b)) in self.correlations[1..].iter_mut().zip(self.model.schema.pairs()) {
            running.push(components.clone().map(|k| sums.pair_correlation(a, b, k)));
        }
    }

    fn test(&mut self) {
        let untested = std::mem::take(&mut self.untested);
        let Some(held) = self.partition.held() else { return };
        let test = |&Untested { tier, ref folds, is_first }: &Untested| {
            let (components, pairs) =
                (self.tiers[tier].components.clone(), self.model.schema.pairs().count());
            let repeat = Repeat { sampling: &held.sets.sampling, folds, pairs, components };
            let work = 512 * repeat.rows() * repeat.components.len();
            let (evidence, variances) =
                both(work, || repeat.evidence(), || is_first.then(|| repeat.variances()));
            let (rows, (units, values)) = (repeat.rows(), variances.unwrap_or_default());
            let variances: Vec<_> =
                values.into_iter().map(|value| Variance { value, rows, units }).collect();
            let is_read = |&k: &usize| {
                is_first && tier == 0 && (k == 0 || evidence[k][0] > Verdict::CONVINCING)
            };
            let read = (0..evidence.len().min(COMPONENTS_IN_DETAIL)).take_while(is_read);
            let suspects: Vec<_> = read.map(|k| repeat.suspects(k)).collect();
            (repeat.components.start, evidence, variances, suspects)
        };
        for (start, evidence, variances, suspects) in
            alongside(untested.len(), usize::MAX, |at| test(&untested[at]))
        {
            for (at, running) in self.evidence.iter_mut().enumerate() {
                running.push(
                    std::iter::repeat_n(f64::NAN, start).chain(evidence.iter().map(|own| own[at])),
                );
            }
            self.variances.extend(variances);
            self.suspects.extend(suspects);
        }
    }

    /// The number of rows on which the first component was tested.
    pub fn tested_rows(&self) -> Option<usize> {
        self.variances.first().map(|variance| variance.rows)
    }

    /// The intervals around correlations of `scored` held-out rows, whose fits had the fraction
    /// `training` of all rows.
    pub fn intervals(
        &self,
        held_out: &[Estimate],
        scored: usize,
        training: f64,
    ) -> Vec<Interval<f64>> {
        let (model, partition) = (self.model, self.partition);
        let (units, rows) = match self.variances.first() {
            Some(first) => (first.units, model.rows),
            None => [partition.units(&partition.everything()); 2].into(),
        };
        let (t, pairs) = (t_factor(units), model.schema.pairs().count());
        // Fisher's variance holds for independent normal rows, and is the least that is taken.
        let fisher = 1.0 / (pairs * rows.saturating_sub(3).max(1)) as f64;
        // Where rows were sampled, so were the units, unless those are groups.
        let thinned =
            |rows: usize| if model.design.grouped { 1.0 } else { rows as f64 / scored as f64 };
        let interval = |(k, estimate): (usize, &Estimate)| {
            let (r, in_sample) = (estimate.mean, model.correlations[k]);
            let sandwich = self.variances.get(k).map_or(0.0, |variance| {
                variance.value * thinned(variance.rows) / (1.0 - r * r).max(f64::EPSILON).powi(2)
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
