//! Whitening one set: by Cholesky or eigenvectors where that is provably accurate, else by SVD.

use super::basis::{Map, blend};
use super::{Basis, Problem};
use crate::linalg::{self, Eigenpairs, add_gram, scale_columns, scale_rows, select_columns};
use crate::moments::{Scatter, WELL_CONDITIONED, exceeds, root_of};
use crate::note::{Note, NoteKind, short_list};
use crate::threads::{chunks, fan_out, shares};
use crate::{Pairs, Pca, Result};
use faer::Mat;

/// Above this condition number, weights are said to be unreliable.
const NEAR_COLLINEAR: f64 = 1e5;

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

    /// A set's principal axes after any PCA, with unit variance. One of these serves every ridge,
    /// through [`Basis::shrinkage`].
    ///
    /// # Errors
    /// [`Error::NoConvergence`](crate::Error::NoConvergence).
    pub fn principal(&self, set: usize) -> Result<Basis> {
        self.axes(set, self.scales(set), self.options.pca_of(set), true)
    }

    fn is_wide(&self, set: usize) -> bool {
        matches!(&*self.scatter, Scatter::Root(root) if root.rows < self.columns(set).len())
    }

    /// The scaled stand-in rows of some of a set's columns, whose product is their covariance.
    fn scaled_rows(&self, set: usize, scale: &[f64], strip: std::ops::Range<usize>) -> Mat<f64> {
        let mut rows =
            self.scatter.view().get(.., self.columns(set)).get(.., strip.clone()).to_owned();
        let root = self.unit.sqrt();
        scale_columns(&mut rows, |j| scale[strip.start + j] * root);
        rows
    }

    /// `ZᵀZ` for the scaled set, or `ZZᵀ` if it is wide. They share their eigenvalues.
    pub(super) fn smaller_gram(&self, set: usize, scale: &[f64]) -> Mat<f64> {
        let (columns, width) = (self.columns(set), scale.len());
        match &*self.scatter {
            Scatter::Product(gram) => {
                let mut own = gram.get(columns.clone(), columns).to_owned();
                scale_columns(&mut own, |j| scale[j] * self.unit);
                scale_rows(&mut own, scale);
                own
            }
            Scatter::Root(root) if self.is_wide(set) => {
                let work = width * root.rows * root.rows;
                let parts = fan_out(shares(width, work), work, |share| {
                    let mut sum = Mat::zeros(root.rows, root.rows);
                    for strip in chunks(share.len(), 256) {
                        let strip = share.start + strip.start..share.start + strip.end;
                        add_gram(sum.as_mut(), self.scaled_rows(set, scale, strip).transpose());
                    }
                    sum
                });
                let mut gram =
                    parts.into_iter().reduce(|sum, part| sum + part).unwrap_or_else(Mat::new);
                linalg::mirror(&mut gram);
                gram
            }
            Scatter::Root(_) => linalg::gram(self.scaled_rows(set, scale, 0..width).as_ref()),
        }
    }

    /// Each column's rounding, in scaled units.
    fn scaled_noise(&self, set: usize, scale: &[f64]) -> Vec<f64> {
        self.noise[self.columns(set)]
            .iter()
            .zip(scale)
            .map(|(noise, scale)| noise * scale)
            .collect()
    }

    fn by_cholesky(&self, set: usize, scale: &[f64], ridge: f64) -> Option<Basis> {
        let live: Vec<usize> = (0..scale.len()).filter(|&j| scale[j] > 0.0).collect();
        if self.is_wide(set) || live.len() > self.freedom {
            return None;
        }
        let to_z = self.scales_if(set, true);
        let mut metric = self.smaller_gram(set, &to_z);
        if live.len() < scale.len() {
            metric = Mat::from_fn(live.len(), live.len(), |i, j| metric[(live[i], live[j])]);
        }
        let floor = self.scaled_noise(set, &to_z).into_iter().fold(0.0, f64::max).powi(2);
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
        let inverse = linalg::inverse_lower(linalg::cholesky(metric)?.as_ref());
        let mut weights = Mat::zeros(scale.len(), live.len());
        for (i, &variable) in live.iter().enumerate() {
            (i..live.len()).for_each(|j| weights[(variable, j)] = inverse[(j, i)] * to_z[variable]);
        }
        weights.is_all_finite().then(|| self.dense(set, weights, Vec::new()))
    }

    fn dense(&self, set: usize, weights: Mat<f64>, variances: Vec<f64>) -> Basis {
        let scores = matches!(*self.scatter, Scatter::Root(_))
            .then(|| self.scatter.image(self.columns(set), weights.as_ref()) * self.unit.sqrt());
        Basis { set, map: Map::Dense(weights), scores, variances, note: None }
    }

    fn axes(
        &self,
        set: usize,
        scale: Vec<f64>,
        pca: Option<Pca>,
        penalized: bool,
    ) -> Result<Basis> {
        let gram = self.smaller_gram(set, &scale);
        let most =
            scale.iter().filter(|scale| **scale > 0.0).count().min(self.freedom).min(gram.nrows());
        if gram.is_all_finite() {
            let Eigenpairs { mut values, mut vectors } = linalg::eigen(gram.as_ref())?;
            values.truncate(most);
            values.truncate(kept_by(pca, &values));
            let noise = self.scaled_noise(set, &scale).into_iter().fold(0.0, f64::max);
            let floor =
                (values[0] * self.tolerance().powi(2).max(WELL_CONDITIONED)).max(noise * noise);
            // An SVD could not bring back what the product has lost, and a ridge hides the loss.
            let settled = penalized && self.moments.unguarded;
            if settled {
                let least = values[0] * self.tolerance().powi(2);
                values.retain(|value| *value > least);
            }
            if values.last().is_some_and(|least| settled || *least > floor) {
                vectors.truncate(vectors.nrows(), values.len());
                return Ok(self.by_eigenvectors(set, scale, Eigenpairs { values, vectors }));
            }
        }
        self.by_svd(set, &scale, gram, most, pca)
    }

    fn by_eigenvectors(&self, set: usize, scale: Vec<f64>, axes: Eigenpairs) -> Basis {
        let Eigenpairs { values, mut vectors } = axes;
        if self.is_wide(set) {
            let mut mix = vectors.clone();
            scale_columns(&mut mix, |j| self.unit.sqrt() / values[j]);
            return Basis {
                set,
                map: Map::Dual { scale, mix },
                scores: Some(vectors),
                variances: values,
                note: None,
            };
        }
        scale_columns(&mut vectors, |j| values[j].sqrt().recip());
        scale_rows(&mut vectors, &scale);
        self.dense(set, vectors, values)
    }

    fn by_svd(
        &self,
        set: usize,
        scale: &[f64],
        gram: Mat<f64>,
        most: usize,
        pca: Option<Pca>,
    ) -> Result<Basis> {
        let by_rows = matches!(*self.scatter, Scatter::Root(_));
        let rows = if by_rows {
            self.scaled_rows(set, scale, 0..scale.len())
        } else {
            root_of(gram.as_ref())?
        };
        let Pairs { values, left, right } = crate::Solver::decompose(&crate::Svd, rows.as_ref())?;
        // Each direction is judged against its own columns, so that their units do not matter.
        let sizes: Vec<f64> =
            self.spreads(set).iter().zip(scale).map(|(spread, scale)| spread * scale).collect();
        let relative = self.tolerance() * values[0] / sizes.iter().copied().fold(0.0, f64::max);
        let noise = self.scaled_noise(set, scale);
        let along = |axis: usize, by: &[f64]| {
            faer::Col::from_fn(by.len(), |j| right[(j, axis)] * by[j]).norm_l2()
        };
        let strength = |axis: usize| values[axis] / along(axis, &sizes);
        let real = |&axis: &usize| {
            axis == 0
                || values[axis] > along(axis, &noise).max(8.0 * f64::EPSILON * values[0])
                    && strength(axis) > relative
        };
        let mut kept: Vec<usize> = (0..most).filter(real).collect();
        let mut variances: Vec<f64> = kept.iter().map(|&axis| values[axis].powi(2)).collect();
        let note = self.collinear_note(set, &right, &kept, most, &values).filter(|_| pca.is_none());
        variances.truncate(kept_by(pca, &variances));
        kept.truncate(variances.len());
        let mut weights = select_columns(right.as_ref(), &kept);
        scale_columns(&mut weights, |j| values[kept[j]].recip());
        scale_rows(&mut weights, scale);
        let scores = by_rows.then(|| select_columns(left.as_ref(), &kept));
        Ok(Basis { set, map: Map::Dense(weights), scores, variances, note })
    }

    fn collinear_note(
        &self,
        set: usize,
        axes: &Mat<f64>,
        kept: &[usize],
        most: usize,
        values: &[f64],
    ) -> Option<Note> {
        let block = &self.schema().blocks[set];
        let names = |involved: &dyn Fn(usize) -> bool| {
            short_list(
                (0..block.width)
                    .filter(|&j| self.spreads(set)[j] > 0.0 && involved(j))
                    .map(|j| block.variable(j)),
            )
        };
        let (name, rank, weakest) = (&block.name, kept.len(), *kept.last()?);
        if rank < most {
            let spanned = select_columns(axes.as_ref(), kept);
            let names = names(&|j| 1.0 - spanned.row(j).squared_norm_l2() > 1e-8);
            let message = format!(
                "Collinear in {name}: {names}. The fit uses the {rank} independent directions, so these \
                 variables' weights are not unique; drop one of them, or use ridge."
            );
            return Some(Note::new(NoteKind::CollinearColumns, message));
        }
        let condition = values[0] / values[weakest];
        (condition > NEAR_COLLINEAR).then(|| {
            let names = names(&|j| axes[(j, weakest)].abs() > 0.01);
            let message = format!(
                "Nearly collinear in {name} (condition number {condition:.0e}): {names}. Their weights are \
                 unstable, and rounding may act as a variable; drop one of them, or use ridge."
            );
            Note::new(NoteKind::NearCollinear, message)
        })
    }
}

/// How many of the axes with these descending variances PCA keeps.
fn kept_by(pca: Option<Pca>, variances: &[f64]) -> usize {
    match pca {
        None => variances.len(),
        Some(Pca::Components(count)) => count,
        Some(Pca::Share(share)) => {
            let mut wanted = (share - 1e-12) * variances.iter().sum::<f64>();
            variances
                .iter()
                .position(|variance| {
                    wanted -= variance;
                    wanted <= 0.0
                })
                .map_or(variances.len(), |last| last + 1)
        }
    }
}
