//! A set's principal axes: by eigenvectors where that is provably accurate, else by SVD, which
//! also finds the collinear columns.

use super::basis::{Map, RowGramInverse};
use super::{Basis, Covariance};
use crate::error::Result;
use crate::linalg::{self, Eigenpairs, Pairs, scale_columns, scale_rows, select_columns};
use crate::moments::WELL_CONDITIONED;
use crate::note::{Note, NoteKind, short_list};
use crate::options::Pca;
use crate::solver::{Solver, Svd};
use faer::Mat;

/// A variable with more than this outside the kept directions is named as collinear.
const INVOLVED_IN_NULL_SPACE: f64 = 1e-8;
/// A variable with a larger entry in the weakest direction is named as nearly collinear.
const INVOLVED_IN_WEAKEST: f64 = 0.01;
/// A fraction of the variance is reached within this, so that 1 can be.
const ROUNDING: f64 = 1e-12;
/// The error of every singular value, relative to the first.
const SVD_ERROR: f64 = 8.0 * f64::EPSILON;
/// Above this condition number, weights are said to be unreliable.
const NEAR_COLLINEAR: f64 = 1e5;

impl Covariance<'_> {
    /// `gram` is the set's [smaller one](Self::smaller_gram) at this scale.
    pub(super) fn axes(
        &self,
        set: usize,
        scale: Vec<f64>,
        pca: Option<Pca>,
        penalized: bool,
        gram: Mat<f64>,
    ) -> Result<Basis> {
        let most = scale
            .iter()
            .filter(|scale| **scale > 0.0)
            .count()
            .min(self.degrees_of_freedom)
            .min(gram.nrows());
        if gram.is_all_finite() {
            let Eigenpairs { mut values, mut vectors } = linalg::eigen(gram.as_ref())?;
            values.truncate(most);
            values.truncate(kept_by(pca, &values));
            let noise = self.scaled_noise(set, &scale).fold(0.0, f64::max);
            let floor =
                (values[0] * self.tolerance().powi(2).max(WELL_CONDITIONED)).max(noise * noise);
            // An SVD could not bring back what the product has lost, and a ridge hides the loss.
            let settled = penalized && self.first_moments.damped;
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
            let inverse =
                RowGramInverse::Diagonal(values.iter().map(|value| value.recip()).collect());
            return Basis {
                set,
                map: Map::Dual { scale, inverse, sharp: true },
                scores: vectors,
                variances: values,
                note: None,
            };
        }
        scale_columns(&mut vectors, |j| values[j].sqrt().recip());
        scale_rows(&mut vectors, &scale);
        Basis { variances: values, ..self.explicit(set, vectors) }
    }

    fn by_svd(
        &self,
        set: usize,
        scale: &[f64],
        gram: Mat<f64>,
        most: usize,
        pca: Option<Pca>,
    ) -> Result<Basis> {
        let by_rows = self.data().gram().is_none();
        let rows = self.data().factor(self.scaled(set, scale), gram.as_ref())?;
        let Pairs { values, left, right } = Solver::decompose(&Svd, rows.as_ref())?;
        // Each direction is judged against its own columns, so that their units do not matter.
        let sizes: Vec<f64> = self
            .residual_std_devs(set)
            .iter()
            .zip(scale)
            .map(|(std_dev, scale)| std_dev * scale)
            .collect();
        let relative = self.tolerance() * values[0] / sizes.iter().copied().fold(0.0, f64::max);
        let noise: Vec<f64> = self.scaled_noise(set, scale).collect();
        let along = |axis: usize, by: &[f64]| {
            faer::Col::from_fn(by.len(), |j| right[(j, axis)] * by[j]).norm_l2()
        };
        let strength = |axis: usize| values[axis] / along(axis, &sizes);
        let real = |&axis: &usize| {
            axis == 0
                || values[axis] > along(axis, &noise).max(SVD_ERROR * values[0])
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
        let scores = if by_rows { select_columns(left.as_ref(), &kept) } else { Mat::new() };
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
                    .filter(|&j| self.residual_std_devs(set)[j] > 0.0 && involved(j))
                    .map(|j| block.variable(j)),
            )
        };
        let (name, rank, weakest) = (&block.name, kept.len(), *kept.last()?);
        if rank < most {
            let spanned = select_columns(axes.as_ref(), kept);
            let names = names(&|j| 1.0 - spanned.row(j).squared_norm_l2() > INVOLVED_IN_NULL_SPACE);
            let message = format!(
                "Collinear in {name}: {names}. The fit uses the {rank} independent directions, so \
                 these variables' weights are not unique; drop one of them, or use ridge."
            );
            return Some(Note::new(NoteKind::CollinearColumns, message));
        }
        let condition = values[0] / values[weakest];
        (condition > NEAR_COLLINEAR).then(|| {
            let names = names(&|j| axes[(j, weakest)].abs() > INVOLVED_IN_WEAKEST);
            let message = format!(
                "Nearly collinear in {name} (condition number {condition:.0e}): {names}. Their \
                 weights are unstable, and rounding may act as a variable; drop one of them, or \
                 use ridge."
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
        Some(Pca::Share(fraction)) => {
            let mut wanted = (fraction - ROUNDING) * variances.iter().sum::<f64>();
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
