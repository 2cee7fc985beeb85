//! Whitening one set: by Cholesky where that is provably accurate, else through its axes.

use super::basis::{Map, blend};
use super::{Basis, Problem};
use crate::Result;
use crate::linalg::{self, add_gram, scale_columns, scale_rows};
use crate::moments::{Scatter, WELL_CONDITIONED, exceeds};
use crate::threads::{alongside, chunks, fan_out, threads};
use faer::{Mat, MatMut};

impl Problem<'_> {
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
        if pca.is_none()
            && let Some(basis) = self.by_cholesky(set, &scale, ridge)
        {
            return Ok(basis);
        }
        Ok(self.axes(set, scale, pca, ridge > 0.0)?.shrunk(ridge))
    }

    /// [Whitens](Problem::whiten) each set with its ridge.
    ///
    /// # Errors
    /// [`Error::NoConvergence`](crate::Error::NoConvergence).
    pub fn whiten_all(&self, ridges: &[f64]) -> Result<Vec<Basis>> {
        let work = self.schema().width() * self.scatter.view().nrows().pow(2) / 16;
        alongside(ridges.len(), work, |set| self.whiten(set, ridges[set])).into_iter().collect()
    }

    /// A set's principal axes after any PCA, with unit variance. One of these serves every ridge,
    /// through [`Basis::shrinkage`].
    ///
    /// # Errors
    /// [`Error::NoConvergence`](crate::Error::NoConvergence).
    pub fn principal(&self, set: usize) -> Result<Basis> {
        self.axes(set, self.scales(set), self.options.pca_of(set), true)
    }

    pub(super) fn is_wide(&self, set: usize) -> bool {
        matches!(&*self.scatter, Scatter::Root(root) if root.rows <= self.columns(set).len())
    }

    /// Writes the stand-in rows of a set's columns from `first` on, scaled so that their product
    /// is their covariance.
    fn write_scaled(&self, set: usize, scale: &[f64], first: usize, into: MatMut<f64>) {
        let (rows, root) = (self.scatter.view().get(.., self.columns(set)), self.unit.sqrt());
        for (j, into) in (first..).zip(into.col_iter_mut()) {
            let factor = scale[j] * root;
            faer::zip!(into, rows.col(j))
                .for_each(|faer::unzip!(cell, value)| *cell = value * factor);
        }
    }

    pub(super) fn scaled_rows(&self, set: usize, scale: &[f64]) -> Mat<f64> {
        let mut rows = linalg::zeros(self.scatter.view().nrows(), scale.len());
        self.write_scaled(set, scale, 0, rows.as_mut());
        rows
    }

    /// `ZᵀZ` for the scaled set, or `ZZᵀ` if it is wide. They share their eigenvalues.
    pub(super) fn smaller_gram(&self, set: usize, scale: &[f64]) -> Mat<f64> {
        let (columns, width) = (self.columns(set), scale.len());
        match &*self.scatter {
            Scatter::Product(gram) => {
                let mut own = linalg::owned(gram.get(columns.clone(), columns));
                scale_columns(&mut own, |j| scale[j] * self.unit);
                scale_rows(&mut own, scale);
                own
            }
            Scatter::Root(root) if self.is_wide(set) => {
                let work = width * root.rows * root.rows;
                // More parts than threads, since one of those may be busy with another set.
                let parts =
                    fan_out(chunks(width, width.div_ceil(4 * threads(work) - 3)), work, |share| {
                        const STRIP: usize = 128;
                        let (mut sum, mut buffer) =
                            (linalg::zeros(root.rows, root.rows), Mat::zeros(root.rows, STRIP));
                        for strip in chunks(share.len(), STRIP) {
                            self.write_scaled(
                                set,
                                scale,
                                share.start + strip.start,
                                buffer.subcols_mut(0, strip.len()),
                            );
                            add_gram(sum.as_mut(), buffer.subcols(0, strip.len()).transpose());
                        }
                        sum
                    });
                let mut gram =
                    parts.into_iter().reduce(|sum, part| sum + part).unwrap_or_else(Mat::new);
                linalg::mirror(&mut gram);
                gram
            }
            Scatter::Root(_) => linalg::gram(self.scaled_rows(set, scale).as_ref()),
        }
    }

    /// Each column's rounding, in scaled units.
    pub(super) fn scaled_noise(&self, set: usize, scale: &[f64]) -> impl Iterator<Item = f64> {
        self.noise[self.columns(set)].iter().zip(scale).map(|(noise, scale)| noise * scale)
    }

    fn by_cholesky(&self, set: usize, scale: &[f64], ridge: f64) -> Option<Basis> {
        let live: Vec<usize> = (0..scale.len()).filter(|&j| scale[j] > 0.0).collect();
        if self.is_wide(set) {
            return self.by_dual_cholesky(set, scale, ridge, live.len().min(self.freedom));
        }
        if live.len() > self.freedom {
            return None;
        }
        let to_z = self.scales_if(set, true);
        let mut metric = self.smaller_gram(set, &to_z);
        if live.len() < scale.len() {
            metric = Mat::from_fn(live.len(), live.len(), |i, j| metric[(live[i], live[j])]);
        }
        let floor = self.scaled_noise(set, &to_z).fold(0.0, f64::max).powi(2);
        let share = self.tolerance().powi(2).max(WELL_CONDITIONED);
        let judged = matches!(*self.scatter, Scatter::Product(_))
            && !self.moments.unguarded
            && floor.max(share) <= WELL_CONDITIONED;
        // Features that are ill conditioned by nature need to be sound only with their ridge.
        let judge_after = self.moments.unguarded && ridge > 0.0 && ridge.is_finite();
        if !judged && !judge_after && !exceeds(metric.clone(), share, floor) {
            return None;
        }
        let (data, penalty) = blend(ridge);
        if ridge > 0.0 {
            metric *= data;
            live.iter()
                .enumerate()
                .for_each(|(i, &j)| metric[(i, i)] += penalty * (to_z[j] / scale[j]).powi(2));
        }
        if judge_after && !exceeds(metric.clone(), 0.0, WELL_CONDITIONED) {
            return None;
        }
        let mut upper = linalg::whitener(linalg::cholesky(metric)?.as_ref());
        if live.len() < scale.len() {
            let mut all = linalg::zeros(scale.len(), live.len());
            live.iter().enumerate().for_each(|(i, &j)| all.row_mut(j).copy_from(upper.row(i)));
            upper = all;
        }
        scale_rows(&mut upper, &to_z);
        let map = if live.len() < scale.len() { Map::Dense(upper) } else { Map::Upper(upper) };
        linalg::is_finite(map.matrix().as_ref()).then(|| self.explicit(set, map, Vec::new()))
    }

    /// The rows of a wide set are `G·Qᵀ` for some orthonormal `Q`, so `G` can stand in for them.
    fn by_dual_cholesky(
        &self,
        set: usize,
        scale: &[f64],
        ridge: f64,
        rank: usize,
    ) -> Option<Basis> {
        let (rows, pivots) = linalg::pivoted_cholesky(self.smaller_gram(set, scale), rank)?;
        let (mut metric, (data, penalty)) = (linalg::gram(rows.as_ref()), blend(ridge));
        let floor = self.scaled_noise(set, scale).fold(0.0, f64::max).powi(2);
        // A ridge damps the weak directions, and with them their errors.
        let weakest = if ridge > 1e-4 * metric.norm_l2() { 1e-10 } else { WELL_CONDITIONED };
        let share = self.tolerance().powi(2).max(weakest);
        if !linalg::is_finite(metric.as_ref())
            || !exceeds(metric.clone(), 0.0, floor.max(share * metric.norm_l2()))
        {
            return None;
        }
        metric *= data;
        (0..rank).for_each(|j| metric[(j, j)] += penalty);
        let upper = linalg::whitener(linalg::cholesky(metric)?.as_ref());
        let triangle = Mat::from_fn(rank, rank, |i, j| rows[(pivots[i], j)]);
        let on_pivots =
            linalg::product(linalg::whitener(triangle.as_ref()).as_ref(), upper.as_ref())
                * self.unit.sqrt();
        let mut mix = Mat::zeros(rows.nrows(), rank);
        pivots
            .iter()
            .enumerate()
            .for_each(|(i, &row)| mix.row_mut(row).copy_from(on_pivots.row(i)));
        let scores = Some(linalg::product(rows.as_ref(), upper.as_ref()));
        Some(Basis {
            set,
            map: Map::Dual { scale: scale.into(), mix },
            scores,
            variances: Vec::new(),
            note: None,
        })
    }

    pub(super) fn explicit(&self, set: usize, map: Map, variances: Vec<f64>) -> Basis {
        let scores = matches!(*self.scatter, Scatter::Root(_)).then(|| {
            self.scatter.image(self.columns(set), map.matrix().as_ref()) * self.unit.sqrt()
        });
        Basis { set, map, scores, variances, note: None }
    }
}
