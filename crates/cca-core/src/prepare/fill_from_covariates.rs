//! Filling a missing cell from its column's regression on the covariates.
//!
//! A plain mean lacks the covariates' effect, so removing that effect would put its opposite in.

use super::impute::medians;
use crate::envelope::{Format, flat};
use crate::error::Result;
use crate::input::{OwnedSets, Schema};
use crate::linalg::{
    add_product, cholesky, eigen, gram, product, scale_rows, solve_cholesky, whitener_of_columns,
};
use crate::memory::ensure_memory;
use crate::options::Impute;
use crate::threads::{chunks, fan_out};
use faer::{Mat, MatMut, MatRef};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// A column's rows say nothing of a direction of the covariates in which they have less than this
/// fraction of the variation, as at a site that never measured it.
const UNSEEN: f64 = 1e-9;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Regression {
    /// Each variable's fill where the covariates are at their means, and then those means.
    at_means: Vec<f64>,
    /// For each variable in turn, its slope on each covariate.
    slopes: Vec<f64>,
}

/// The shortest solution of the normal equations of the rows that are not `absent`. All rows of
/// the design together are orthonormal.
fn without_rows(design: MatRef<f64>, absent: &[usize], products: MatRef<f64>) -> Result<Mat<f64>> {
    let size = design.ncols();
    let lost = gram(Mat::from_fn(absent.len(), size, |i, j| design[(absent[i], j)]).as_ref());
    let left = Mat::<f64>::identity(size, size) - lost;
    let is_definite = |lower: &Mat<f64>| (0..size).all(|j| lower[(j, j)].powi(2) > UNSEEN);
    if let Some(lower) = cholesky(left.clone()).filter(is_definite) {
        return Ok(solve_cholesky(lower.as_ref(), products));
    }
    let root = eigen(left.as_ref())?.whitener_above(UNSEEN);
    Ok(product(root.as_ref(), product(root.transpose(), products).as_ref()))
}

impl Regression {
    /// Regresses each variable on the covariates, over the rows that have it. `means` are those of
    /// the cells that are present.
    pub fn learn(rule: Impute, rows: &OwnedSets, mut means: Vec<f64>) -> Result<Self> {
        let sets = rows.sets();
        let (count, own) = (sets.rows(), sets.schema.covariate_columns());
        ensure_memory("imputation", 4 * count * (own.len() + 1), "use fewer covariates")?;
        let cells = MatRef::from_row_major_slice(rows.values(), count, own.end);
        let roots: Vec<f64> = (0..count).map(|row| sets.weight(row).sqrt()).collect();
        let terms = Mat::from_fn(count, own.len() + 1, |i, j| match own.clone().nth(j) {
            Some(column) => cells[(i, column)] - means[column],
            None => 1.0,
        });
        let mut weighted = terms.clone();
        scale_rows(&mut weighted, &roots);
        let to_white = whitener_of_columns(&weighted);
        let design = product(weighted.as_ref(), to_white.as_ref());
        let of_strip = |strip: Range<usize>| {
            let centred = Mat::from_fn(count, strip.len(), |i, j| {
                cells[(i, strip.start + j)] - means[strip.start + j]
            });
            let present = |i: usize, j: usize| {
                if centred[(i, j)].is_nan() { 0.0 } else { roots[i] * centred[(i, j)] }
            };
            let mut along =
                product(design.transpose(), Mat::from_fn(count, strip.len(), present).as_ref());
            for j in 0..strip.len() {
                let absent: Vec<usize> = (0..count).filter(|&i| centred[(i, j)].is_nan()).collect();
                if !absent.is_empty() {
                    let solution = without_rows(design.as_ref(), &absent, along.subcols(j, 1))?;
                    along.subcols_mut(j, 1).copy_from(solution);
                }
            }
            let mut coefficients = product(to_white.as_ref(), along.as_ref());
            if rule == Impute::Median {
                let mut residuals = centred;
                add_product(residuals.as_mut(), terms.as_ref(), coefficients.as_ref(), -1.0);
                let intercepts = coefficients.row_mut(own.len()).iter_mut();
                intercepts
                    .zip(medians(&residuals, &sets))
                    .for_each(|(intercept, median)| *intercept += median);
            }
            Ok(coefficients)
        };
        let strips = fan_out(chunks(own.start, 8), 8 * count * own.start * own.len(), of_strip);
        let (mut slopes, mut fills) = (Vec::new(), means.iter_mut());
        for coefficients in strips.into_iter().collect::<Result<Vec<_>>>()? {
            slopes.extend(flat(coefficients.get(..own.len(), ..)));
            coefficients
                .row(own.len())
                .iter()
                .zip(&mut fills)
                .for_each(|(intercept, fill)| *fill += intercept);
        }
        Ok(Self { at_means: means, slopes })
    }

    /// Fills `values`, which are these columns of the rows that have `covariates`.
    pub fn apply(&self, columns: Range<usize>, mut values: MatMut<f64>, covariates: MatRef<f64>) {
        let count = covariates.ncols();
        let means = &self.at_means[self.at_means.len() - count..];
        for i in 0..values.nrows() {
            for (cell, j) in values.as_mut().row_mut(i).iter_mut().zip(columns.clone()) {
                if cell.is_nan() {
                    let centred =
                        covariates.row(i).iter().zip(means).map(|(value, mean)| value - mean);
                    let effects =
                        centred.zip(&self.slopes[j * count..]).map(|(value, slope)| value * slope);
                    *cell = self.at_means[j] + effects.sum::<f64>();
                }
            }
        }
    }

    pub fn checked(self, format: &Format, schema: &Schema) -> Result<Self> {
        let (own, what) = (schema.covariate_columns(), "imputed values");
        Ok(Self {
            at_means: format.vector(self.at_means, own.end, what)?,
            slopes: format.vector(self.slopes, own.start.saturating_mul(own.len()), what)?,
        })
    }
}
