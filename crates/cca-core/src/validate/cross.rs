//! Cross-validation: the correlation of pooled held-out scores, and a test of it.

use super::partition::{Choice, Partition};
use super::resample::{Draws, Running};
use super::{Estimate, Validation};
use crate::error::Degeneracy;
use crate::linalg::{add_product, product};
use crate::model::pairs_of;
use crate::{Error, Model, Note, Result, ScoreSums};
use faer::Mat;
use std::collections::BTreeMap;

/// How each component does on rows that its fit has not seen.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct CrossValidation {
    /// The number of folds.
    pub folds: usize,
    /// How often the rows were dealt into folds.
    pub repeats: usize,
    /// The signed correlation of the pooled held-out scores. Its spread is over the repeats, or
    /// over the folds where there is one repeat.
    pub held_out: Vec<Estimate>,
    /// `Σuv/√Σ(uv)²` of those scores, summed within groups first and averaged over the repeats.
    /// Without groups it is scaled by the root of the share of freedom that covariates leave.
    /// Noise seldom takes it above 2.5. NaN where no rows were kept.
    pub evidence: Vec<f64>,
}

/// For each component, the sum over units of the scores' products, and of those products squared.
#[derive(Debug, Clone, Default)]
struct Evidence(Vec<(f64, f64)>);

impl Evidence {
    fn add(&mut self, terms: impl ExactSizeIterator<Item = (f64, f64)>) {
        self.0.resize(self.0.len().max(terms.len()), (0.0, 0.0));
        self.0
            .iter_mut()
            .zip(terms)
            .for_each(|(sum, term)| *sum = (sum.0 + term.0, sum.1 + term.1));
    }
}

/// Removes from each pair what earlier pairs share, given the training correlations between two
/// sets' scores. Otherwise a method whose pairs overlap could confirm one signal many times.
fn net_of_earlier(overlap: Option<Mat<f64>>, mut scores: [Mat<f64>; 2]) -> [Mat<f64>; 2] {
    let Some(mut overlap) = overlap else { return scores };
    for k in 0..overlap.ncols() {
        let (own, across, down, mut later) = overlap.get_mut(k.., k..).split_at_mut(1, 1);
        if own[(0, 0)].abs() > 1e-6 {
            let factor = -own[(0, 0)].recip();
            for (scores, shared) in
                scores.iter_mut().zip([down.as_ref().transpose(), across.as_ref()])
            {
                let (this, rest) = scores.get_mut(.., k..).split_at_col_mut(1);
                add_product(rest, this.as_ref(), shared, factor);
            }
            add_product(later.as_mut(), down.as_ref(), across.as_ref(), factor);
        }
    }
    scores
}

fn hold_out(partition: &Partition, fold: &[bool]) -> Result<(ScoreSums, Evidence)> {
    let model = partition.fit_without(fold)?;
    let exact = partition.sums_from_buckets(&model, fold)?;
    let groups = partition.dealt.as_ref().and_then(|dealt| dealt.sets.groups.as_deref());
    let (mut sums, mut evidence) = (ScoreSums::default(), Evidence::default());
    let sets = model.sets();
    let overlap = |(a, b): (usize, usize)| {
        let weights = sets[a].standardized_weights().filter(|_| model.spectrum.is_none())?;
        Some(product(weights.transpose(), sets[a].structure(b)))
    };
    let overlaps: Vec<_> = pairs_of(sets.len()).map(overlap).collect();
    let mut by_group = BTreeMap::<u64, Vec<f64>>::new();
    partition.score(&model, fold, |rows, weights, scores| {
        if exact.is_none() {
            sums.add(&ScoreSums::of_scores(scores, weights));
        }
        let mut products = Mat::<f64>::zeros(rows.len(), model.components());
        for (at, (a, b)) in pairs_of(scores.len()).enumerate() {
            let [a, b] =
                net_of_earlier(overlaps[at].clone(), [scores[a].clone(), scores[b].clone()]);
            faer::zip!(&mut products, &a, &b).for_each(|faer::unzip!(sum, a, b)| *sum += a * b);
        }
        crate::linalg::scale_rows(&mut products, weights);
        match groups {
            None => evidence
                .add(products.col_iter().map(|column| (column.sum(), column.squared_norm_l2()))),
            Some(groups) => {
                for (row, products) in rows.iter().zip(products.row_iter()) {
                    let group =
                        by_group.entry(groups[*row]).or_insert_with(|| vec![0.0; products.ncols()]);
                    group
                        .iter_mut()
                        .zip(products.iter())
                        .for_each(|(sum, product)| *sum += product);
                }
            }
        }
    })?;
    by_group.values().for_each(|group| evidence.add(group.iter().map(|sum| (*sum, sum * sum))));
    // Where rows count unequally, the training means' errors go with the fit's own, which would
    // lift the correlation. A fold that has enough rows or groups is centred on itself instead.
    let unequal = partition.dealt.as_ref().is_some_and(|dealt| dealt.sets.weights.is_some())
        || groups.is_some();
    if unequal && groups.map_or_else(|| partition.rows(fold).len(), |_| by_group.len()) >= 4 {
        sums = sums.centred();
    }
    Ok((exact.unwrap_or(sums), evidence))
}

impl Validation {
    /// The folds that have rows.
    pub(super) fn folds_of(&self, partition: &Partition) -> Vec<Choice> {
        let (count, slices) = (self.fold_count(), &partition.slice_rows);
        let filled = (0..count.min(slices.len()))
            .filter(|&fold| slices[fold..].iter().step_by(count).any(|rows| *rows > 0));
        filled.map(|fold| (0..slices.len()).map(|slice| slice % count == fold).collect()).collect()
    }

    /// Each partition is one repeat.
    pub(super) fn cross_validate(
        &self,
        partitions: &[Partition],
        model: &Model,
        notes: &mut Vec<Note>,
    ) -> Result<CrossValidation> {
        let folds = self.folds_of(&partitions[0]);
        let units = if model.grouped { "groups" } else { "rows" };
        if folds.len() < 2 {
            return Err(Error::Degenerate(Degeneracy::TooFewGroups {
                purpose: "cross-validation",
                needed: 2,
                remedy: "there is only one, so none can be held out",
            }));
        }
        if let Some(asked) = self.folds.filter(|asked| *asked > folds.len()) {
            return Err(Error::option(
                "the number of folds",
                asked,
                format!("at most the {} {units}", folds.len()),
            ));
        }
        let (repeats, components) = (partitions.len(), model.components());
        let correlations =
            |sums: &ScoreSums| (0..components).map(|k| sums.correlation(k)).collect::<Vec<_>>();
        let mut pooled = vec![(ScoreSums::default(), Evidence::default()); repeats];
        let mut over_folds = Running::default();
        let draws = Draws {
            estimator: partitions[0].estimator,
            model,
            stage: "cross-validation",
            count: repeats * folds.len(),
            copies_rows: false,
            cells: 16 * components,
        };
        let draw =
            |index: usize| hold_out(&partitions[index / folds.len()], &folds[index % folds.len()]);
        draws.run(notes, draw, |index, (sums, evidence)| {
            let repeat = &mut pooled[index / folds.len()];
            repeat.0.add(&sums);
            repeat.1.add(evidence.0.into_iter());
            over_folds.push(correlations(&sums));
        })?;
        let (mut over_repeats, mut evidence) = (Running::default(), Running::default());
        for (sums, Evidence(terms)) in &pooled {
            over_repeats.push(correlations(sums));
            evidence.push(
                terms.iter().map(|(sum, squares)| sum * crate::linalg::reciprocal(squares.sqrt())),
            );
        }
        let mut held_out = over_repeats.estimates(components);
        // The correlation of a few points says nothing.
        if repeats == 1 && model.rows >= 10 * folds.len() {
            held_out
                .iter_mut()
                .zip(over_folds.estimates(components))
                .for_each(|(pooled, folds)| pooled.spread = folds.spread);
        }
        // Covariates tie the rows' residuals together; matched pairs' even mirror each other.
        let free = if model.grouped { 1.0 } else { model.freedom as f64 / (model.rows - 1) as f64 };
        let evidence = evidence.estimates(components);
        let evidence = evidence.iter().map(|estimate| estimate.mean * free.sqrt()).collect();
        Ok(CrossValidation { folds: folds.len(), repeats, held_out, evidence })
    }
}
