//! Non-generic wrappers of faer that pass their parallelism explicitly.
//!
//! These serve the authors of estimators. As in faer, shapes that do not conform are a
//! programming error and panic.

mod factor;
mod krylov;
mod pages;

pub use factor::{Eigenpairs, cholesky, complete, eigen, solve_cholesky, whitener};
pub(crate) use factor::{
    leading_log_minors, pivoted_cholesky, rotate_out, solve_lower, solve_upper, svd, triangle,
};
pub(crate) use krylov::leading_right_vectors;
pub use krylov::{Krylov, leading_eigen};

pub(crate) use pages::owned;
pub use pages::{buffer_in, untouched_zeros, zeros};

use crate::threads::{chunks, fan_out, par, shares};
use faer::linalg::matmul::{matmul, triangular};
use faer::{Accum, ColRef, Mat, MatMut, MatRef, Par};
use std::ops::Range;
use triangular::BlockStructure::{Rectangular, TriangularLower};

/// A product with at most this many columns is bound by reading its left factor.
const THIN: usize = 16;

fn multiply(into: MatMut<f64>, accum: Accum, a: MatRef<f64>, b: MatRef<f64>, factor: f64) {
    let cells = a.nrows() * a.ncols();
    if b.ncols() > THIN || b.ncols() == 0 || cells < 1 << 16 {
        return matmul(
            into,
            accum,
            a,
            b,
            factor,
            par(a.nrows().max(8) * a.ncols() * b.ncols() / 4),
        );
    }
    thin_product(into, accum, a, b, factor);
}

/// faer would repack the large factor on one thread, so it is split here and read as it lies.
fn thin_product(mut into: MatMut<f64>, accum: Accum, a: MatRef<f64>, b: MatRef<f64>, factor: f64) {
    let (work, by_columns) = (4 * a.nrows() * a.ncols(), a.row_stride() == 1);
    if accum == Accum::Replace {
        into.fill(0.0);
    }
    if by_columns {
        let parts = fan_out(shares(a.ncols(), work), work, |share| {
            let mut sum = Mat::zeros(a.nrows(), b.ncols());
            for strip in chunks(share.len(), 64)
                .map(|strip| share.start + strip.start..share.start + strip.end)
            {
                matmul(
                    sum.as_mut(),
                    Accum::Add,
                    a.get(.., strip.clone()),
                    b.get(strip, ..),
                    factor,
                    Par::Seq,
                );
            }
            sum
        });
        return parts.iter().for_each(|part| into += part);
    }
    let left = b.transpose().to_owned();
    let parts = fan_out(shares(a.nrows(), work), work, |share| {
        let mut turned = Mat::zeros(b.ncols(), share.len());
        match b.ncols() {
            1 => matmul(
                turned.as_mut().transpose_mut(),
                Accum::Replace,
                a.get(share.clone(), ..),
                b,
                factor,
                Par::Seq,
            ),
            _ => matmul(
                turned.as_mut(),
                Accum::Replace,
                &left,
                a.get(share.clone(), ..).transpose(),
                factor,
                Par::Seq,
            ),
        }
        (share, turned)
    });
    for (share, turned) in parts {
        let mut rows = into.as_mut().get_mut(share, ..);
        rows += turned.transpose();
    }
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
    let mut result = zeros(a.nrows(), b.ncols());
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

/// `aᵀa`.
pub fn gram(a: MatRef<f64>) -> Mat<f64> {
    let mut result = zeros(a.ncols(), a.ncols());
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

/// Above this width the threads share one matrix of sums, in place of each having its own.
pub(crate) const SHARED_WIDTH: usize = 1024;

/// The sum of what `add` puts into a matrix for each block of `range`, and what else it returns.
/// It also gets scratch space, which each thread keeps from block to block.
pub fn sum_over_blocks<T: Send>(
    (rows, columns): (usize, usize),
    range: Range<usize>,
    block: usize,
    work: usize,
    add: impl Fn(Range<usize>, &mut Vec<f64>, MatMut<f64>) -> T + Sync,
) -> (Mat<f64>, Vec<T>) {
    let shared = rows * columns > SHARED_WIDTH * SHARED_WIDTH;
    let (work, block) = if shared { (0, block.max(512)) } else { (work, block) };
    let parts = fan_out(shares(range.len(), work), work, |share| {
        let (mut sum, mut scratch, first) =
            (zeros(rows, columns), Vec::new(), range.start + share.start);
        let blocks = chunks(share.len(), block).map(|block| first + block.start..first + block.end);
        let results: Vec<T> = blocks.map(|block| add(block, &mut scratch, sum.as_mut())).collect();
        (sum, results)
    });
    let joined = parts.into_iter().reduce(|(mut sum, mut results), part| {
        sum += part.0;
        results.extend(part.1);
        (sum, results)
    });
    joined.unwrap_or_else(|| (zeros(rows, columns), Vec::new()))
}

/// Each of some consecutive ranges of rows, from the first row on, with its part of the matrix.
pub(crate) fn row_shares(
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
