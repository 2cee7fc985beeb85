//! Non-generic wrappers of faer that pass their parallelism explicitly.
//!
//! These serve the authors of estimators. As in faer, shapes that do not conform are a
//! programming error and panic.

mod factor;
mod krylov;
mod pages;
mod pairs;
mod products;

pub use factor::{Eigenpairs, cholesky, complete, eigen, solve_cholesky, whitener};
pub(crate) use factor::{
    leading_log_minors, pivoted_cholesky, qr_in_place, rotate_out, solve_lower, solve_upper, svd,
    whitener_of_columns,
};
pub(crate) use krylov::{FULL_ACCURACY, leading_right_vectors};
pub use krylov::{Krylov, leading_eigen};

pub use pairs::Pairs;

pub(crate) use pages::owned;
pub use pages::{buffer_in, untouched_zeros, zeros};

pub(crate) use products::{SHARED_WIDTH, project_out, sparse_product};
pub use products::{add_gram, add_product, dot, gram, product, set_product, sum_over_blocks};

use faer::{Mat, MatMut, MatRef};
use std::ops::Range;

/// Copies the lower triangle onto the upper.
pub(crate) fn mirror(square: &mut Mat<f64>) {
    const TILE: usize = 32;
    let size = square.nrows();
    for first in (0..size).step_by(TILE) {
        let end = size.min(first + TILE);
        for (i, j) in (first..end).flat_map(|j| (first..j).map(move |i| (i, j))) {
            square[(i, j)] = square[(j, i)];
        }
        let (_, upper, lower, _) =
            square.get_mut(first.., first..).split_at_mut(end - first, end - first);
        { upper }.copy_from(lower.transpose());
    }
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

/// The listed rows, in that order.
pub fn select_rows(matrix: MatRef<f64>, rows: &[usize]) -> Mat<f64> {
    Mat::from_fn(rows.len(), matrix.ncols(), |i, j| matrix[(rows[i], j)])
}

/// A matrix of `height` rows that has row `i` of `matrix` at `places[i]`, and is else zero.
pub(crate) fn place_rows(matrix: MatRef<f64>, places: &[usize], height: usize) -> Mat<f64> {
    let mut placed = zeros(height, matrix.ncols());
    for (j, column) in matrix.col_iter().enumerate() {
        let cells = placed.col_as_slice_mut(j);
        column.iter().zip(places).for_each(|(value, &place)| cells[place] = *value);
    }
    placed
}

/// `1/value`, or 0 for 0: the scale of a column that may be constant.
pub fn reciprocal(value: f64) -> f64 {
    if value > 0.0 { value.recip() } else { 0.0 }
}

/// Whether every entry is finite, and far from overflow. A sum is faster than faer's own test.
pub(crate) fn is_finite(matrix: MatRef<f64>) -> bool {
    matrix.sum().is_finite()
}

/// Each of some consecutive ranges of rows, from the first row on, with its part of the matrix.
pub(crate) fn split_rows(
    matrix: MatMut<f64>,
    ranges: impl Iterator<Item = Range<usize>>,
) -> Vec<(Range<usize>, MatMut<f64>)> {
    let (mut parts, mut rest) = (Vec::new(), matrix);
    for range in ranges {
        let (part, below) = rest.split_at_row_mut(range.len());
        parts.push((range, part));
        rest = below;
    }
    parts
}
