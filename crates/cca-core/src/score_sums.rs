//! Sums of products of scores, from which every correlation of scores is computed.

use crate::input::{Schema, pairs_of};
use crate::linalg::dot;
use crate::table::Table;
use faer::{Mat, MatRef};

/// Weighted sums of the scores and of their products, for each component and pair of sets.
/// Scores are measured from the training means, so the sums of separate folds add up.
#[derive(Debug, Clone, Default)]
pub struct ScoreSums {
    sets: usize,
    /// By component: the weight, each set's sum, then the `sets × sets` products.
    cells: Vec<f64>,
}

impl ScoreSums {
    fn stride(&self) -> usize {
        1 + self.sets + self.sets * self.sets
    }

    /// From `product(a, b, component)` of centred scores, asked only for `a ≤ b`.
    pub(crate) fn from_fn(
        sets: usize,
        components: usize,
        weight: f64,
        product: impl Fn(usize, usize, usize) -> f64,
    ) -> Self {
        Self::with_sums(sets, components, weight, |_, _| 0.0, product)
    }

    pub(crate) fn with_sums(
        sets: usize,
        components: usize,
        weight: f64,
        sum: impl Fn(usize, usize) -> f64,
        product: impl Fn(usize, usize, usize) -> f64,
    ) -> Self {
        let mut cells = Vec::with_capacity(components * (1 + sets + sets * sets));
        for k in 0..components {
            cells.push(weight);
            cells.extend((0..sets).map(|set| sum(set, k)));
            cells.extend(
                (0..sets * sets)
                    .map(|at| (at / sets, at % sets))
                    .map(|(a, b)| if a <= b { product(a, b, k) } else { 0.0 }),
            );
        }
        Self { sets, cells }
    }

    /// From the centred and weighted scores of all sets, side by side.
    pub(crate) fn of_columns(
        sets: usize,
        components: usize,
        weight: f64,
        scores: MatRef<f64>,
    ) -> Self {
        Self::from_fn(sets, components, weight, |a, b, k| {
            dot(scores.col(a * components + k), scores.col(b * components + k))
        })
    }

    /// From each set's scores and the rows' weights.
    pub(crate) fn of_scores(scores: &[Mat<f64>], weights: &[f64]) -> Self {
        let column = |set: usize, k: usize| {
            scores[set].col_as_slice(k).iter().zip(weights).map(|(score, weight)| score * weight)
        };
        let product = |a: usize, b: usize, k: usize| {
            column(a, k).zip(scores[b].col_as_slice(k)).map(|(a, b)| a * b).sum()
        };
        Self::with_sums(
            scores.len(),
            scores[0].ncols(),
            weights.iter().sum(),
            |set, k| column(set, k).sum(),
            product,
        )
    }

    /// The number of components.
    pub fn components(&self) -> usize {
        self.cells.len() / self.stride()
    }

    /// Adds the sums of other rows, which may have fewer or more components.
    pub fn add(&mut self, other: &Self) {
        self.sets = other.sets;
        self.cells.resize(self.cells.len().max(other.cells.len()), 0.0);
        self.cells.iter_mut().zip(&other.cells).for_each(|(sum, term)| *sum += term);
    }

    /// The same sums about the scores' own means.
    pub(crate) fn centred(mut self) -> Self {
        let (sets, stride) = (self.sets, self.stride());
        for component in self.cells.chunks_exact_mut(stride) {
            let (head, products) = component.split_at_mut(1 + sets);
            for (at, product) in products.iter_mut().enumerate() {
                *product -= head[1 + at / sets] * head[1 + at % sets] / head[0];
            }
            head[1..].fill(0.0);
        }
        self
    }

    fn product(&self, a: usize, b: usize, component: usize) -> f64 {
        self.cells
            .get(component * self.stride() + 1 + self.sets + a * self.sets + b)
            .copied()
            .unwrap_or(f64::NAN)
    }

    pub(crate) fn squares(&self, set: usize, component: usize) -> f64 {
        self.product(set, set, component)
    }

    /// Scores that do not vary are no evidence either way, and count as 0.
    pub(crate) fn pair_correlation(&self, a: usize, b: usize, component: usize) -> f64 {
        let (first, second) = (self.squares(a, component), self.squares(b, component));
        if first <= 0.0 || second <= 0.0 {
            return 0.0;
        }
        (self.product(a, b, component) / first.sqrt() / second.sqrt()).clamp(-1.0, 1.0)
    }

    /// A component's correlation, as a mean over the pairs of sets; NaN if there is no such
    /// component.
    pub fn correlation(&self, component: usize) -> f64 {
        let pairs = pairs_of(self.sets);
        pairs.clone().map(|(a, b)| self.pair_correlation(a, b, component)).sum::<f64>()
            / pairs.count() as f64
    }

    /// With three or more sets, the correlation of each pair.
    pub(crate) fn pair_table(&self, schema: &Schema) -> Option<Table> {
        let rows =
            pairs_of(self.sets).flat_map(|(a, b)| (0..self.components()).map(move |k| (a, b, k)));
        (self.sets > 2).then(|| {
            Table::new("pair_correlations", "Correlations of each pair of sets")
                .text("set", rows.clone().map(|(a, ..)| schema.blocks[a].name()))
                .text("other_set", rows.clone().map(|(_, b, _)| schema.blocks[b].name()))
                .count("component", rows.clone().map(|(.., k)| k + 1))
                .number("correlation", rows.map(|(a, b, k)| self.pair_correlation(a, b, k)))
        })
    }
}
