//! Centred data that have rows: the data's own, or those of an R factor.

use super::centred::{CentredData, Scaled, Term};
use super::{RFactor, STRIP, Scatter};
use crate::error::Result;
use crate::input::Schema;
use crate::linalg::{self, add_gram, add_product, dot, product, sum_over_blocks};
use crate::score_sums::ScoreSums;
use crate::threads::chunks;
use faer::{Mat, MatMut, MatRef};
use std::fmt::Debug;
use std::ops::Range;

/// A matrix `A` with `AᵀA = ZᵀZ`, which is read in strips of columns.
pub(crate) trait Rows: Debug + Sync {
    fn count(&self) -> usize;

    fn column_norms(&self, factor: f64) -> Vec<f64>;

    /// `A[:, columns]·weights`.
    fn times(&self, columns: Range<usize>, weights: MatRef<f64>) -> Mat<f64>;

    /// `A[:, columns]ᵀ·scores`.
    fn transposed_times(&self, columns: Range<usize>, scores: MatRef<f64>) -> Mat<f64>;

    /// `A[:, strip]·diag(factors)`, in `scratch`.
    fn scaled_strip<'b>(
        &self,
        strip: Range<usize>,
        factors: &[f64],
        scratch: &'b mut Vec<f64>,
    ) -> MatMut<'b, f64>;

    /// The scaled columns times their transpose, if that is known already.
    fn known_row_gram(&self, _: &Scaled) -> Option<&Mat<f64>> {
        None
    }

    fn to_factor(&self) -> RFactor;
}

impl Scaled<'_> {
    fn factors(&self) -> Vec<f64> {
        self.scale.iter().map(|scale| scale * self.normalizer.sqrt()).collect()
    }
}

fn copy(rows: &impl Rows, scaled: &Scaled) -> Mat<f64> {
    let (first, factors) = (scaled.columns.start, scaled.factors());
    let (mut copy, mut scratch) = (linalg::zeros(rows.count(), factors.len()), Vec::new());
    for strip in chunks(factors.len(), STRIP) {
        let columns = first + strip.start..first + strip.end;
        let values = rows.scaled_strip(columns, &factors[strip.clone()], &mut scratch);
        copy.get_mut(.., strip).copy_from(values);
    }
    copy
}

fn row_gram(rows: &impl Rows, scaled: Scaled) -> Mat<f64> {
    let (size, first, factors) = (rows.count(), scaled.columns.start, scaled.factors());
    let add = |strip: Range<usize>, scratch: &mut Vec<f64>, sum: MatMut<f64>| {
        let factors = &factors[strip.start - first..strip.end - first];
        add_gram(sum, rows.scaled_strip(strip, factors, scratch).as_ref().transpose());
    };
    let work = factors.len() * size * size;
    let (mut gram, _) = sum_over_blocks((size, size), scaled.columns, STRIP, work, add);
    linalg::mirror(&mut gram);
    gram
}

impl<T: Rows> CentredData for T {
    fn gram(&self) -> Option<MatRef<'_, f64>> {
        None
    }

    fn height(&self) -> usize {
        self.count()
    }

    fn is_wide(&self, columns: usize) -> bool {
        self.height() <= columns
    }

    fn norms(&self, factor: f64) -> Vec<f64> {
        self.column_norms(factor)
    }

    fn apply(&self, columns: Range<usize>, weights: MatRef<f64>) -> Mat<f64> {
        self.times(columns, weights)
    }

    fn apply_transposed(&self, columns: Range<usize>, scores: MatRef<f64>) -> Mat<f64> {
        self.transposed_times(columns, scores)
    }

    fn cross_products(&self, own: Range<usize>, (other, weights): Term) -> Mat<f64> {
        self.transposed_times(own, self.times(other, weights).as_ref())
    }

    fn inner(&self, _: &[Term], first: &Mat<f64>, second: &Mat<f64>, k: usize) -> f64 {
        dot(first.col(k), second.col(k))
    }

    fn smaller_gram(&self, scaled: Scaled) -> Mat<f64> {
        match self.known_row_gram(&scaled) {
            Some(known) => linalg::owned(known.as_ref()),
            None if self.is_wide(scaled.columns.len()) => row_gram(self, scaled),
            None => linalg::gram(copy(self, &scaled).as_ref()),
        }
    }

    fn factor(&self, scaled: Scaled, _: MatRef<f64>) -> Result<Mat<f64>> {
        Ok(copy(self, &scaled))
    }

    fn score_products(
        &self,
        schema: &Schema,
        total_weight: f64,
        weights: &[Mat<f64>],
        _: Option<&[f64]>,
    ) -> (Vec<Mat<f64>>, ScoreSums) {
        let (sets, count) = (weights.len(), weights[0].ncols());
        let mut scores = linalg::zeros(self.height(), sets * count);
        for (set, weights) in weights.iter().enumerate() {
            scores
                .subcols_mut(set * count, count)
                .copy_from(self.times(schema.columns(set), weights.as_ref()));
        }
        let products =
            (0..sets).map(|set| self.transposed_times(schema.columns(set), scores.as_ref()));
        (products.collect(), ScoreSums::of_columns(sets, count, total_weight, scores.as_ref()))
    }

    fn project_out(&self, _: Term, scores: MatRef<f64>) -> (Scatter, Mat<f64>) {
        let mut rest = self.to_factor();
        let along = product(scores.transpose(), rest.view());
        add_product(rest.view_mut(), scores, along.as_ref(), -1.0);
        (Scatter::Factor(rest), along)
    }
}
