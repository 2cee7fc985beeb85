//! The test of held-out scores: the self-normalized sum of their products over the sampling units.

use crate::linalg::{add_product, product, reciprocal, scale_rows};
use crate::model::Model;
use crate::sampling::Sampling;
use faer::Mat;
use std::collections::BTreeMap;

/// A pair whose scores correlate less than this has nothing that later pairs could repeat.
const UNCORRELATED: f64 = 1e-6;

/// For each component, the sum over units of the scores' products, and of those products squared.
#[derive(Debug, Clone, Default)]
pub(super) struct Evidence(Vec<(f64, f64)>);

impl Evidence {
    fn add_terms(&mut self, terms: impl ExactSizeIterator<Item = (f64, f64)>) {
        self.0.resize(self.0.len().max(terms.len()), (0.0, 0.0));
        self.0
            .iter_mut()
            .zip(terms)
            .for_each(|(sum, term)| *sum = (sum.0 + term.0, sum.1 + term.1));
    }

    pub fn add(&mut self, other: Self) {
        self.add_terms(other.0.into_iter());
    }

    /// `Σuv/√Σ(uv)²` for each component.
    pub fn statistics(&self) -> impl Iterator<Item = f64> {
        self.0.iter().map(|(sum, squares)| sum * reciprocal(squares.sqrt()))
    }
}

/// Gathers the evidence of one fold, block by block.
pub(super) struct FoldEvidence<'a> {
    model: &'a Model,
    /// For each pair of sets, the training correlations between their scores, if pairs overlap.
    overlaps: Vec<Option<Mat<f64>>>,
    of_single_rows: Evidence,
    by_unit: BTreeMap<u64, Vec<f64>>,
}

impl<'a> FoldEvidence<'a> {
    pub fn new(model: &'a Model) -> Self {
        let sets = model.sets();
        let overlap = |(a, b): (usize, usize)| {
            let weights = sets[a].standardized_weights().filter(|_| !model.tags.canonical)?;
            Some(product(weights.transpose(), sets[a].structure(b)))
        };
        let overlaps = model.schema.pairs().map(overlap).collect();
        Self { model, overlaps, of_single_rows: Evidence::default(), by_unit: BTreeMap::new() }
    }

    pub fn push(
        &mut self,
        sampling: &Sampling,
        rows: &[usize],
        weights: &[f64],
        scores: &[Mat<f64>],
    ) {
        let mut products = Mat::<f64>::zeros(rows.len(), self.model.components());
        for ((a, b), overlap) in self.model.schema.pairs().zip(&self.overlaps) {
            let [a, b] = net_of_earlier(overlap.clone(), [scores[a].clone(), scores[b].clone()]);
            faer::zip!(&mut products, &a, &b).for_each(|faer::unzip!(sum, a, b)| *sum += a * b);
        }
        scale_rows(&mut products, weights);
        if !sampling.design().grouped {
            let terms = products.col_iter().map(|column| (column.sum(), column.squared_norm_l2()));
            return self.of_single_rows.add_terms(terms);
        }
        for (unit, products) in
            rows.iter().filter_map(|&row| sampling.unit(row)).zip(products.row_iter())
        {
            let sums = self.by_unit.entry(unit).or_insert_with(|| vec![0.0; products.ncols()]);
            sums.iter_mut().zip(products.iter()).for_each(|(sum, product)| *sum += product);
        }
    }

    pub fn finish(self) -> Evidence {
        let mut evidence = self.of_single_rows;
        for sums in self.by_unit.values() {
            evidence.add_terms(sums.iter().map(|sum| (*sum, sum * sum)));
        }
        // A pair may be negative by design, and then holds up by staying so.
        for ((sum, _), correlation) in evidence.0.iter_mut().zip(&self.model.correlations) {
            *sum *= correlation.signum();
        }
        evidence
    }
}

/// Removes from each pair what earlier pairs share, given the training correlations between two
/// sets' scores. Otherwise a method whose pairs overlap could confirm one signal many times.
fn net_of_earlier(overlap: Option<Mat<f64>>, mut scores: [Mat<f64>; 2]) -> [Mat<f64>; 2] {
    let Some(mut overlap) = overlap else { return scores };
    for k in 0..overlap.ncols() {
        let (own, across, down, mut later) = overlap.get_mut(k.., k..).split_at_mut(1, 1);
        if own[(0, 0)].abs() > UNCORRELATED {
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
