//! The held-out scores of one fold.

use crate::error::Result;
use crate::input::Sets;
use crate::linalg::{add_product, product};
use crate::model::Model;
use crate::pick::Pick;
use faer::Mat;
use std::ops::Range;

/// A pair whose scores correlate less than this has nothing that later pairs could repeat.
const UNCORRELATED: f64 = 1e-6;

/// Some components, which are tested on one row in every `step`.
#[derive(Debug, Clone)]
pub(in crate::validate) struct Tier {
    pub components: Range<usize>,
    pub step: usize,
}

struct Block {
    /// Of each set.
    scores: Vec<Mat<f64>>,
    /// For each pair of sets whose components overlap, their scores net of the earlier ones.
    net: Vec<Option<[Mat<f64>; 2]>>,
}

pub(in crate::validate) struct FoldScores {
    pub rows: Vec<usize>,
    tier: Tier,
    blocks: Vec<Block>,
    /// Each pair of sets, with the training correlations between their scores if those overlap.
    pairs: Vec<([usize; 2], Option<Mat<f64>>)>,
    /// A component may be negative by design, and then holds up by staying so.
    signs: Vec<f64>,
}

impl FoldScores {
    pub fn new(model: &Model, tier: &Tier) -> Self {
        let sets = model.sets();
        let pair = |(a, b): (usize, usize)| {
            let weights = (!model.tags.canonical).then(|| sets[a].standardized_weights()).flatten();
            ([a, b], weights.map(|weights| product(weights.transpose(), sets[a].structure(b))))
        };
        let signs = model.correlations.iter().map(|correlation| correlation.signum()).collect();
        Self {
            rows: Vec::new(),
            tier: tier.clone(),
            blocks: Vec::new(),
            pairs: model.schema.pairs().map(pair).collect(),
            signs,
        }
    }

    /// Those of the tier's components that this fold's model has.
    fn columns(&self) -> Range<usize> {
        self.tier.components.start.min(self.signs.len())
            ..self.tier.components.end.min(self.signs.len())
    }

    /// Keeps the tier's part of the scores of these rows.
    pub fn push(&mut self, rows: &[usize], scores: &[Mat<f64>]) {
        let (columns, step) = (self.columns(), self.tier.step);
        let kept = |all: &Mat<f64>| match step {
            1 => all.get(.., columns.clone()).to_owned(),
            _ => Mat::from_fn(rows.len().div_ceil(step), columns.len(), |i, j| {
                all[(i * step, columns.start + j)]
            }),
        };
        self.keep(rows.iter().copied().step_by(step), scores.iter().map(kept).collect());
    }

    /// Computes only the tier's part of the scores of these blocks of rows.
    pub fn score<'a>(
        &mut self,
        model: &Model,
        sets: &Sets,
        blocks: impl Iterator<Item = &'a [usize]>,
    ) -> Result<()> {
        let model = model.only_scoring(self.columns());
        for block in blocks {
            let rows: Vec<usize> = block.iter().copied().step_by(self.tier.step).collect();
            let scores = model.scores_of(sets, Pick::List(&rows))?;
            self.keep(rows, scores);
        }
        Ok(())
    }

    fn keep(&mut self, rows: impl IntoIterator<Item = usize>, scores: Vec<Mat<f64>>) {
        let net = |(sets, overlap): &([usize; 2], Option<Mat<f64>>)| {
            Some(net_of_earlier(overlap.clone()?, sets.map(|set| scores[set].clone())))
        };
        self.blocks.push(Block { net: self.pairs.iter().map(net).collect(), scores });
        self.rows.extend(rows);
    }

    /// Appends a component's scores in a pair of sets; zeros if this fold's model lacks it. As
    /// evidence they are net of earlier components, and in the sign of the training correlation.
    pub(super) fn append(
        &self,
        pair: usize,
        component: usize,
        as_evidence: bool,
        to: &mut [Vec<f64>; 2],
    ) {
        for (side, to) in to.iter_mut().enumerate() {
            let start = to.len();
            for block in self.blocks.iter().filter(|_| component < self.signs.len()) {
                let net = block.net[pair].as_ref().filter(|_| as_evidence).map(|net| &net[side]);
                to.extend_from_slice(
                    net.unwrap_or(&block.scores[self.pairs[pair].0[side]])
                        .col_as_slice(component - self.tier.components.start),
                );
            }
            to.resize(start + self.rows.len(), 0.0);
            if as_evidence && side == 0 && self.signs.get(component) == Some(&-1.0) {
                to[start..].iter_mut().for_each(|score| *score = -*score);
            }
        }
    }
}

/// Removes from each pair what earlier pairs share, given the training correlations between two
/// sets' scores. Otherwise a method whose pairs overlap could confirm one signal many times.
fn net_of_earlier(mut overlap: Mat<f64>, mut scores: [Mat<f64>; 2]) -> [Mat<f64>; 2] {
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
