//! Centred data of which only the Gram matrix is held. Scores `Z·w` are represented by `ZᵀZ·w`.

use super::centred::{CentredData, Scaled, Term};
use super::{Scatter, r_factor_of};
use crate::error::Result;
use crate::input::Schema;
use crate::linalg::{self, add_product, dot, product, scale_columns, scale_rows};
use crate::score_sums::ScoreSums;
use faer::{Mat, MatRef};
use std::ops::Range;

/// `ZᵀZ`.
#[derive(Debug, Clone)]
pub(crate) struct Gram(pub Mat<f64>);

impl CentredData for Gram {
    fn gram(&self) -> Option<MatRef<'_, f64>> {
        Some(self.0.as_ref())
    }

    fn height(&self) -> usize {
        self.0.nrows()
    }

    fn is_wide(&self, _: usize) -> bool {
        false
    }

    fn norms(&self, factor: f64) -> Vec<f64> {
        (0..self.0.nrows()).map(|j| self.0[(j, j)].max(0.0).sqrt() * factor).collect()
    }

    fn apply(&self, columns: Range<usize>, weights: MatRef<f64>) -> Mat<f64> {
        linalg::sparse_product(self.0.get(.., columns), weights)
    }

    fn apply_transposed(&self, columns: Range<usize>, scores: MatRef<f64>) -> Mat<f64> {
        scores.get(columns, ..).to_owned()
    }

    fn cross_products(&self, own: Range<usize>, (other, weights): Term) -> Mat<f64> {
        product(self.0.get(own, other), weights)
    }

    fn inner(&self, terms: &[Term], _: &Mat<f64>, second: &Mat<f64>, k: usize) -> f64 {
        terms
            .iter()
            .map(|(columns, weights)| dot(weights.col(k), second.get(columns.clone(), k)))
            .sum()
    }

    fn smaller_gram(&self, Scaled { columns, scale, normalizer }: Scaled) -> Mat<f64> {
        let mut own = linalg::owned(self.0.get(columns.clone(), columns));
        scale_columns(&mut own, |j| scale[j] * normalizer);
        scale_rows(&mut own, scale);
        own
    }

    fn factor(&self, _: Scaled, gram: MatRef<f64>) -> Result<Mat<f64>> {
        r_factor_of(gram)
    }

    fn score_products(
        &self,
        schema: &Schema,
        total_weight: f64,
        weights: &[Mat<f64>],
        canonical: Option<&[f64]>,
    ) -> (Vec<Mat<f64>>, ScoreSums) {
        let (sets, count) = (weights.len(), weights[0].ncols());
        let with_scores = |set: usize| {
            let mut all = linalg::zeros(schema.columns(set).len(), sets * count);
            for other in (0..sets).filter(|&other| other == set || canonical.is_none()) {
                let block = self.0.get(schema.columns(set), schema.columns(other));
                linalg::set_product(
                    all.subcols_mut(other * count, count),
                    block,
                    weights[other].as_ref(),
                );
            }
            for (k, r) in canonical.unwrap_or_default().iter().enumerate() {
                let (own, other) =
                    all.as_mut().two_cols_mut(set * count + k, (1 - set) * count + k);
                faer::zip!(other, own).for_each(|faer::unzip!(other, own)| *other = *own * r);
            }
            all
        };
        let products: Vec<Mat<f64>> = (0..sets).map(with_scores).collect();
        let sums = ScoreSums::from_fn(sets, count, total_weight, |a, b, k| {
            dot(weights[a].col(k), products[a].col(b * count + k))
        });
        (products, sums)
    }

    fn project_out(&self, (columns, weights): Term, _: MatRef<f64>) -> (Scatter, Mat<f64>) {
        let (along, mut rest) =
            (product(weights.transpose(), self.0.get(columns, ..)), self.0.clone());
        add_product(rest.as_mut(), along.transpose(), along.as_ref(), -1.0);
        (Scatter::Gram(Self(rest)), along)
    }
}
