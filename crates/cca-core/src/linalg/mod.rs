//! Non-generic wrappers of faer that pass their parallelism explicitly.
//!
//! These serve the authors of estimators. As in faer, shapes that do not conform are a
//! programming error and panic.

mod factor;
mod krylov;

pub use factor::{Eigenpairs, cholesky, complete, eigen, inverse_lower, solve_cholesky};
pub(crate) use factor::{leading_log_minors, rotate_out, svd, triangle};
pub(crate) use krylov::pays;
pub use krylov::{Krylov, Operator, leading_eigen};

use crate::threads::par;
use faer::linalg::matmul::{matmul, triangular};
use faer::{Accum, ColRef, Mat, MatMut, MatRef};
use triangular::BlockStructure::{Rectangular, TriangularLower};

fn multiply(into: MatMut<f64>, accum: Accum, a: MatRef<f64>, b: MatRef<f64>, factor: f64) {
    // Thin products are bound by memory, so they count as if they had eight columns.
    let par = par(a.nrows().max(8) * a.ncols() * b.ncols().max(8) / 4);
    matmul(into, accum, a, b, factor, par);
}

/// `into = a·b`.
pub fn set_product(into: MatMut<f64>, a: MatRef<f64>, b: MatRef<f64>) {
    multiply(into, Accum::Replace, a, b, 1.0);
}

/// `into += factor·a·b`.
pub fn add_product(into: MatMut<f64>, a: MatRef<f64>, b: MatRef<f64>, factor: f64) {
    multiply(into, Accum::Add, a, b, factor);
}

/// `a·b`.
pub fn product(a: MatRef<f64>, b: MatRef<f64>) -> Mat<f64> {
    let mut result = Mat::zeros(a.nrows(), b.ncols());
    set_product(result.as_mut(), a, b);
    result
}

/// `lower += aᵀa`, on and below the diagonal only.
pub fn add_gram(lower: MatMut<f64>, a: MatRef<f64>) {
    let par = par(a.nrows() * a.ncols() * a.ncols() / 8);
    let left = a.transpose();
    triangular::matmul(
        lower,
        TriangularLower,
        Accum::Add,
        left,
        Rectangular,
        a,
        Rectangular,
        1.0,
        par,
    );
}

/// Copies the lower triangle onto the upper.
pub fn mirror(square: &mut Mat<f64>) {
    const TILE: usize = 32;
    let size = square.nrows();
    for first in (0..size).step_by(TILE) {
        for j in first..size {
            for i in first..j.min(first + TILE) {
                square[(i, j)] = square[(j, i)];
            }
        }
    }
}

/// `aᵀa`.
pub fn gram(a: MatRef<f64>) -> Mat<f64> {
    let mut result = Mat::zeros(a.ncols(), a.ncols());
    add_gram(result.as_mut(), a);
    mirror(&mut result);
    result
}

/// `aᵀb`.
pub fn dot(a: ColRef<f64>, b: ColRef<f64>) -> f64 {
    faer::linalg::matmul::dot::inner_prod(a.transpose(), faer::Conj::No, b, faer::Conj::No)
}

/// Multiplies column `j` by `factor(j)`.
pub fn scale_columns(matrix: &mut Mat<f64>, factor: impl Fn(usize) -> f64) {
    for j in 0..matrix.ncols() {
        let factor = factor(j);
        matrix.col_as_slice_mut(j).iter_mut().for_each(|value| *value *= factor);
    }
}

/// Multiplies row `i` by `factors[i]`.
pub fn scale_rows(matrix: &mut Mat<f64>, factors: &[f64]) {
    for j in 0..matrix.ncols() {
        matrix.col_as_slice_mut(j).iter_mut().zip(factors).for_each(|(value, by)| *value *= by);
    }
}

/// The listed columns, in that order.
pub fn select_columns(matrix: MatRef<f64>, columns: &[usize]) -> Mat<f64> {
    Mat::from_fn(matrix.nrows(), columns.len(), |i, j| matrix[(i, columns[j])])
}

/// `1/value`, or 0 for 0: the scale of a column that may be constant.
pub fn reciprocal(value: f64) -> f64 {
    if value > 0.0 { value.recip() } else { 0.0 }
}
