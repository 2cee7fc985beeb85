//! Whitening one set: by Cholesky where that is provably accurate, else through its axes.

use super::basis::{Map, RowGramInverse, blend};
use super::{Basis, Covariance};
use crate::error::Result;
use crate::linalg::{self, scale_rows};
use crate::moments::{WELL_CONDITIONED, exceeds};
use crate::threads::alongside;
use faer::Mat;

/// A ridge of this fraction of the norm scales the weak directions' errors down as much.
const DAMPING_RIDGE: f64 = 1e-4;
/// With that ridge, these directions are as accurate as `WELL_CONDITIONED` ones without it.
const WELL_CONDITIONED_IF_DAMPED: f64 = 1e-10;
/// From this size on, solving with a triangle is faster than inverting it.
const SOLVE_FROM: usize = 256;

impl Covariance<'_> {
    /// Whitens a set in the metric `S + ridge·I`, or `I` for an infinite ridge, after any PCA.
    /// Constant and collinear directions are left out.
    ///
    /// # Errors
    /// [`Error::NoConvergence`](crate::Error::NoConvergence).
    pub fn whiten(&self, set: usize, ridge: f64) -> Result<Basis> {
        let pca = self.options.pca_of(set).filter(|_| set < self.schema().sets);
        // Without a penalty or PCA units cannot matter, and z-scores are the safest.
        let standardize = self.options.standardize || ridge == 0.0 && pca.is_none();
        let scale = self.scales_if(set, standardize);
        let wide_gram = self.is_wide(set).then(|| self.smaller_gram(set, &scale));
        let direct = match &wide_gram {
            _ if pca.is_some() => None,
            Some(gram) => self.by_dual_cholesky(set, &scale, ridge, linalg::owned(gram.as_ref())),
            None => self.by_cholesky(set, &scale, ridge),
        };
        if let Some(basis) = direct {
            return Ok(basis);
        }
        let gram = wide_gram.unwrap_or_else(|| self.smaller_gram(set, &scale));
        Ok(self.axes(set, scale, pca, ridge > 0.0, gram)?.shrunk(ridge))
    }

    /// [Whitens](Covariance::whiten) each set with its ridge.
    ///
    /// # Errors
    /// [`Error::NoConvergence`](crate::Error::NoConvergence).
    pub fn whiten_all(&self, ridges: &[f64]) -> Result<Vec<Basis>> {
        let work = self.schema().width() * self.data().height().pow(2) / 16;
        alongside(ridges.len(), work, |set| self.whiten(set, ridges[set])).into_iter().collect()
    }

    /// A set's principal axes after any PCA, with unit variance. One of these serves every ridge,
    /// through [`Basis::shrinkage`].
    ///
    /// # Errors
    /// [`Error::NoConvergence`](crate::Error::NoConvergence).
    pub fn principal(&self, set: usize) -> Result<Basis> {
        let scale = self.scales(set);
        let gram = self.smaller_gram(set, &scale);
        self.axes(set, scale, self.options.pca_of(set), true, gram)
    }

    pub(super) fn is_wide(&self, set: usize) -> bool {
        self.data().is_wide(self.columns(set).len())
    }

    pub(super) fn smaller_gram(&self, set: usize, scale: &[f64]) -> Mat<f64> {
        self.data().smaller_gram(self.scaled(set, scale))
    }

    /// Each column's rounding, in scaled units.
    pub(super) fn scaled_noise(&self, set: usize, scale: &[f64]) -> impl Iterator<Item = f64> {
        self.noise[self.columns(set)].iter().zip(scale).map(|(noise, scale)| noise * scale)
    }

    fn by_cholesky(&self, set: usize, scale: &[f64], ridge: f64) -> Option<Basis> {
        let live: Vec<usize> = (0..scale.len()).filter(|&j| scale[j] > 0.0).collect();
        if live.len() > self.degrees_of_freedom {
            return None;
        }
        let to_z = self.scales_if(set, true);
        let mut metric = self.smaller_gram(set, &to_z);
        if live.len() < scale.len() {
            metric = Mat::from_fn(live.len(), live.len(), |i, j| metric[(live[i], live[j])]);
        }
        let floor = self.scaled_noise(set, &to_z).fold(0.0, f64::max).powi(2);
        let tolerance = self.tolerance().powi(2).max(WELL_CONDITIONED);
        let judged = self.data().gram().is_some()
            && !self.first_moments.unguarded
            && floor.max(tolerance) <= WELL_CONDITIONED;
        // Features that are ill conditioned by nature need to be sound only with their ridge.
        let judge_after = self.first_moments.damped && ridge > 0.0 && ridge.is_finite();
        if !judged && !judge_after && !exceeds(linalg::owned(metric.as_ref()), tolerance, floor) {
            return None;
        }
        let (data, penalty) = blend(ridge);
        if ridge > 0.0 {
            metric *= data;
            live.iter()
                .enumerate()
                .for_each(|(i, &j)| metric[(i, i)] += penalty * (to_z[j] / scale[j]).powi(2));
        }
        if judge_after && !exceeds(linalg::owned(metric.as_ref()), 0.0, WELL_CONDITIONED) {
            return None;
        }
        let lower = linalg::cholesky(metric).filter(|lower| linalg::is_finite(lower.as_ref()))?;
        if live.len() == scale.len() && live.len() >= SOLVE_FROM && self.data().gram().is_some() {
            let map = Map::Factored { scale: to_z, lower };
            return Some(Basis { set, map, scores: Mat::new(), variances: Vec::new(), note: None });
        }
        let mut weights = linalg::whitener(lower.as_ref());
        if live.len() < scale.len() {
            weights = linalg::place_rows(weights.as_ref(), &live, scale.len());
        }
        scale_rows(&mut weights, &to_z);
        linalg::is_finite(weights.as_ref()).then(|| self.explicit(set, weights))
    }

    /// The rows of a wide set are `G·Qᵀ` for some orthonormal `Q`, so `G` has their products.
    fn by_dual_cholesky(
        &self,
        set: usize,
        scale: &[f64],
        ridge: f64,
        gram: Mat<f64>,
    ) -> Option<Basis> {
        let rank = scale.iter().filter(|scale| **scale > 0.0).count().min(self.degrees_of_freedom);
        let (mut rows, order) = linalg::pivoted_cholesky(gram, rank)?;
        let (mut metric, (data, penalty)) = (linalg::gram(rows.as_ref()), blend(ridge));
        let floor = self.scaled_noise(set, scale).fold(0.0, f64::max).powi(2);
        let norm = metric.norm_l2();
        let passes = |tolerance: f64| {
            let floor = floor.max(self.tolerance().powi(2).max(tolerance) * norm);
            norm.is_finite() && exceeds(linalg::owned(metric.as_ref()), 0.0, floor)
        };
        let sharp = passes(WELL_CONDITIONED);
        // A ridge damps the weak directions, and with them their errors.
        if !(sharp || ridge > DAMPING_RIDGE * norm && passes(WELL_CONDITIONED_IF_DAMPED)) {
            return None;
        }
        metric *= data;
        (0..rank).for_each(|j| metric[(j, j)] += penalty);
        let mut scores = linalg::place_rows(rows.as_ref(), &order, order.len());
        linalg::solve_lower(linalg::cholesky(metric)?.as_ref(), scores.as_mut().transpose_mut());
        rows.truncate(rank, rank);
        let inverse = RowGramInverse::Pivoted { order, lower: rows };
        let map = Map::Dual { scale: scale.into(), inverse, sharp };
        Some(Basis { set, map, scores, variances: Vec::new(), note: None })
    }

    pub(super) fn explicit(&self, set: usize, weights: Mat<f64>) -> Basis {
        let scores = match self.data().gram() {
            Some(_) => Mat::new(),
            None => self.data().apply(self.columns(set), weights.as_ref()) * self.normalizer.sqrt(),
        };
        Basis { set, map: Map::Dense(weights), scores, variances: Vec::new(), note: None }
    }
}
