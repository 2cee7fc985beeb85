//! What held-out scores show: a test that they correlate, and the error of that correlation.
//!
//! The test is a t-test of the products `ψ(u)·ψ(v)`, summed within sampling units. `ψ` is bounded,
//! so a few extreme rows can neither make a pair nor hide one.

mod fold;
mod layout;
mod prewhiten;

pub(super) use fold::{FoldScores, Tier};

use crate::linalg::{dot, reciprocal};
use crate::sampling::Sampling;
use crate::threads::fan_out;
use faer::ColRef;
use layout::{Layout, ROWS_TO_CENTRE};
use prewhiten::prewhiten;
use std::ops::Range;

/// `ψ` is half of its bound at this many mean absolute deviations. That costs normal scores
/// no power that a simulation could show.
const HALF_WAY: f64 = 2.0;
/// The rows with the largest products that are looked at more closely.
const SUSPECTS: usize = 8;
/// A smaller product of held-out scores cannot be that of a row that carries a pair.
const SUSPECT_SIZE: f64 = 4.0;

fn inner(a: &[f64], b: &[f64]) -> f64 {
    dot(ColRef::from_slice(a), ColRef::from_slice(b))
}

/// The held-out scores of all folds of one repeat.
pub(super) struct Repeat<'a> {
    pub sampling: &'a Sampling<'a>,
    pub folds: &'a [FoldScores],
    /// The number of pairs of sets.
    pub pairs: usize,
    pub components: Range<usize>,
}

/// Replaces a block's scores by `ψ(u) = u/(|u| + s)`, centred before and after.
fn bound(scores: &mut [f64], weights: &[f64], scratch: &mut Vec<f64>) {
    let per_weight = reciprocal(ColRef::from_slice(weights).sum());
    let centre = inner(scores, weights) * per_weight;
    scratch.clear();
    scratch.extend(scores.iter().map(|score| (score - centre).abs()));
    let scale = (HALF_WAY * inner(scratch, weights) * per_weight).max(f64::MIN_POSITIVE);
    scores
        .iter_mut()
        .zip(&*scratch)
        .for_each(|(score, size)| *score = (*score - centre) / (size + scale));
    let centre = inner(scores, weights) * per_weight;
    scores.iter_mut().for_each(|score| *score -= centre);
}

/// The t-statistic of the units' sums, as the normal deviate that has its tail (Wallace 1959).
fn normal_deviate(layout: &Layout, sums: &[f64]) -> f64 {
    let (count, total) = (sums.len() as f64, ColRef::from_slice(sums).sum());
    let squares = |(units, factor): (Range<usize>, f64)| {
        let (sums, mean) = (&sums[units], total / count);
        let about_mean = inner(sums, sums)
            - mean * (2.0 * ColRef::from_slice(sums).sum() - mean * sums.len() as f64);
        factor * about_mean.max(0.0)
    };
    let squares =
        layout.units_by_block().map(squares).sum::<f64>().max(f64::EPSILON * total * total);
    // t² over its degrees of freedom.
    let ratio = total * total * reciprocal(count * squares);
    total.signum() * ((count - 1.5).max(0.0) * ratio.ln_1p()).sqrt() + 0.0
}

impl Repeat<'_> {
    fn scores(&self, pair: usize, component: usize, as_evidence: bool) -> [Vec<f64>; 2] {
        let mut scores = [(); 2].map(|()| Vec::with_capacity(self.rows()));
        self.folds.iter().for_each(|fold| fold.append(pair, component, as_evidence, &mut scores));
        scores
    }

    pub fn rows(&self) -> usize {
        self.folds.iter().map(|fold| fold.rows.len()).sum()
    }

    fn by_component<T: Send>(&self, job: impl Fn(usize) -> T + Sync) -> Vec<T> {
        fan_out(
            self.components.clone(),
            256 * self.rows() * self.pairs * self.components.len(),
            job,
        )
    }

    fn products(&self, layout: &Layout, pair: usize, component: usize) -> Vec<f64> {
        let (mut scores, mut weights) =
            (self.scores(pair, component, true), layout.weights.clone());
        if !layout.stretches.is_empty() {
            scores.iter_mut().for_each(|scores| layout.remove_cycle(scores));
            let [a, b] = scores.each_mut().map(|scores| prewhiten(scores, &layout.stretches));
            for rows in &layout.stretches {
                weights[rows.start..rows.end.min(rows.start + a.max(b))].fill(0.0);
            }
        }
        let mut scratch = Vec::new();
        for rows in layout.blocks.iter().filter(|rows| rows.len() >= ROWS_TO_CENTRE) {
            scores.iter_mut().for_each(|scores| {
                bound(&mut scores[rows.clone()], &weights[rows.clone()], &mut scratch)
            });
        }
        // A cycle in the spread of skewed scores has become one in their mean.
        scores.iter_mut().for_each(|scores| layout.remove_cycle(scores));
        weights
            .iter_mut()
            .zip(scores[0].iter().zip(&scores[1]))
            .for_each(|(term, (u, v))| *term *= u * v);
        layout.unit_sums(weights)
    }

    /// For each component: the evidence of all sets, and then that of each pair if there are more.
    pub fn evidence(&self) -> Vec<Vec<f64>> {
        let layout = Layout::new(self.sampling, self.folds, true);
        self.by_component(|component| {
            let mut all = self.products(&layout, 0, component);
            let mut evidence = vec![normal_deviate(&layout, &all)];
            for pair in 1..self.pairs {
                let sums = self.products(&layout, pair, component);
                evidence.push(normal_deviate(&layout, &sums));
                all.iter_mut().zip(sums).for_each(|(all, sum)| *all += sum);
            }
            evidence.splice(0..0, (self.pairs > 1).then(|| normal_deviate(&layout, &all)));
            evidence
        })
    }

    /// The number of units, and for each component the variance of its correlation on these rows.
    /// That is the sandwich estimate, from each unit's influence `Σw(uv − r(u² + v²)/2)`.
    pub fn variances(&self) -> (usize, Vec<f64>) {
        let layout = Layout::new(self.sampling, self.folds, false);
        let (weights, units) = (&layout.weights, layout.unit_count());
        let variances = self.by_component(|component| {
            let mut influence = vec![0.0; weights.len()];
            for pair in 0..self.pairs {
                let [u, v] = self.scores(pair, component, false);
                let terms = || u.iter().zip(&v).zip(weights);
                let [uu, uv, vv] = terms().fold([0.0; 3], |[uu, uv, vv], ((u, v), w)| {
                    [uu + w * u * u, uv + w * u * v, vv + w * v * v]
                });
                let [a, b] = [uu, vv].map(reciprocal);
                let both = (a * b).sqrt();
                for (sum, ((u, v), w)) in influence.iter_mut().zip(terms()) {
                    *sum += w * both * (u * v - uv / 2.0 * (a * u * u + b * v * v));
                }
            }
            let sums = layout.unit_sums(influence);
            inner(&sums, &sums) / self.pairs.pow(2) as f64 * units as f64 / (units as f64 - 1.0)
        });
        (units, variances)
    }

    /// The rows whose scores have the largest products in a component.
    pub fn suspects(&self, component: usize) -> Vec<usize> {
        let mut sizes = vec![0.0; self.rows()];
        for [u, v] in (0..self.pairs).map(|pair| self.scores(pair, component, false)) {
            sizes.iter_mut().zip(u.iter().zip(v)).for_each(|(size, (u, v))| *size += (u * v).abs());
        }
        let (rows, least) =
            (self.folds.iter().flat_map(|fold| &fold.rows), SUSPECT_SIZE * self.pairs as f64);
        let mut sizes: Vec<_> =
            sizes.into_iter().zip(rows.copied()).filter(|(size, _)| *size > least).collect();
        if sizes.len() > SUSPECTS {
            sizes.select_nth_unstable_by(SUSPECTS, |a, b| b.0.total_cmp(&a.0));
        }
        sizes.into_iter().take(SUSPECTS).map(|(_, row)| row).collect()
    }
}
