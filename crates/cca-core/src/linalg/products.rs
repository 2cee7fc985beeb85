//! Products of matrices.

use super::{mirror, zeros};
use crate::threads::{chunks, fan_out, par, thread_ranges, threads};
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
        let parts = fan_out(thread_ranges(a.ncols(), work), work, |part| {
            let mut sum = Mat::zeros(a.nrows(), b.ncols());
            for strip in
                chunks(part.len(), 64).map(|strip| part.start + strip.start..part.start + strip.end)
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
    let parts = fan_out(thread_ranges(a.nrows(), work), work, |part| {
        let mut turned = Mat::zeros(b.ncols(), part.len());
        match b.ncols() {
            1 => matmul(
                turned.as_mut().transpose_mut(),
                Accum::Replace,
                a.get(part.clone(), ..),
                b,
                factor,
                Par::Seq,
            ),
            _ => matmul(
                turned.as_mut(),
                Accum::Replace,
                &left,
                a.get(part.clone(), ..).transpose(),
                factor,
                Par::Seq,
            ),
        }
        (part, turned)
    });
    for (part, turned) in parts {
        let mut rows = into.as_mut().get_mut(part, ..);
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

/// `a·b`, which reads only the columns of `a` that a single sparse column `b` needs.
pub(crate) fn sparse_product(a: MatRef<f64>, b: MatRef<f64>) -> Mat<f64> {
    let used = |j: &usize| b[(*j, 0)] != 0.0;
    if b.ncols() != 1 || 2 * (0..a.ncols()).filter(used).count() > a.ncols() {
        return product(a, b);
    }
    let add = |block: Range<usize>, _: &mut Vec<f64>, mut sum: MatMut<f64>| {
        for j in block.filter(used) {
            let weight = b[(j, 0)];
            faer::zip!(sum.as_mut().col_mut(0), a.col(j))
                .for_each(|faer::unzip!(sum, cell)| *sum += weight * cell);
        }
    };
    sum_over_blocks((a.nrows(), 1), 0..a.ncols(), 256, a.nrows() * a.ncols(), add).0
}

/// Removes from `block` its part along some orthonormal columns. A second pass takes what
/// the first one's rounding left.
pub(crate) fn project_out(basis: MatRef<f64>, mut block: MatMut<f64>) {
    for _ in 0..2 {
        let along = product(basis.transpose(), block.as_ref());
        add_product(block.as_mut(), basis, along.as_ref(), -1.0);
    }
}

/// With AVX-512, faer's tiles are 48 rows high, and overhang a small triangle by half its area.
fn has_tall_tiles() -> bool {
    #[cfg(target_arch = "x86_64")]
    return is_x86_feature_detected!("avx512f");
    #[cfg(not(target_arch = "x86_64"))]
    false
}

/// Covers the triangle by low panels, from the bottom up so that the odd one is the shortest.
fn add_gram_by_panels(mut lower: MatMut<f64>, a: MatRef<f64>) {
    let size = a.ncols();
    for a in chunks(a.nrows(), 256).map(|rows| a.get(rows, ..)) {
        for panel in chunks(size, 16).map(|panel| size - panel.end..size - panel.start) {
            let (left, right) = (a.get(.., panel.clone()).transpose(), a.get(.., ..panel.end));
            let into = lower.as_mut().get_mut(panel.clone(), ..panel.end);
            matmul(into, Accum::Add, left, right, 1.0, Par::Seq);
        }
    }
}

/// `lower += aᵀa`, on and below the diagonal. The cells above it are left undefined.
pub fn add_gram(lower: MatMut<f64>, a: MatRef<f64>) {
    let par = par(a.nrows() * a.ncols() * a.ncols() / 8);
    if par == Par::Seq && (33..=704).contains(&a.ncols()) && a.nrows() >= 32 && has_tall_tiles() {
        return add_gram_by_panels(lower, a);
    }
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
    // A thread's own sum pays only for a block or more.
    let part = range.len().div_ceil(threads(work)).max(block);
    let parts = fan_out(chunks(range.len(), part), work, |part| {
        let (mut sum, mut scratch, first) =
            (zeros(rows, columns), Vec::new(), range.start + part.start);
        let blocks = chunks(part.len(), block).map(|block| first + block.start..first + block.end);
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
