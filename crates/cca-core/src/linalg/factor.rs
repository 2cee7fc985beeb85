//! Factorizations.

use super::{Pairs, owned, scale_columns, select_columns, zeros};
use crate::error::{Error, Result};
use crate::threads::par;
use faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use faer::linalg::cholesky::llt::factor as llt;
use faer::linalg::cholesky::llt_pivoting::factor as pivoting;
use faer::linalg::qr::no_pivoting::factor as qr;
use faer::linalg::{evd, householder, svd as faer_svd, triangular_inverse, triangular_solve};
use faer::{ColMut, Conj, Mat, MatMut, MatRef, Par, prelude::ReborrowMut};
use std::mem::MaybeUninit;

/// A pivot of a correlation matrix below this is lost in rounding.
const LOST_PIVOT: f64 = 1e-12;

/// Factorizations have long sequential parts, so threads pay later than in a product.
fn factoring(rows: usize, columns: usize) -> Par {
    par(rows * columns * rows.min(columns) / 16)
}

/// Runs a faer routine with its scratch space, which for small matrices is on the stack.
fn with_scratch<T>(needed: StackReq, routine: impl FnOnce(&mut MemStack) -> T) -> T {
    let mut small = [MaybeUninit::uninit(); 4096];
    match MemStack::new(&mut small) {
        stack if stack.can_hold(needed) => routine(stack),
        _ => {
            let mut buffer = MemBuffer::new(needed);
            super::pages::prefer_huge_pages(&buffer);
            routine(MemStack::new(&mut buffer))
        }
    }
}

fn cholesky_with(mut matrix: Mat<f64>, floor: f64) -> Option<Mat<f64>> {
    let size = matrix.nrows();
    let par = factoring(size, size);
    let floor = llt::LltRegularization {
        dynamic_regularization_delta: floor,
        dynamic_regularization_epsilon: floor,
    };
    let scratch = llt::cholesky_in_place_scratch::<f64>(size, par, Default::default());
    with_scratch(scratch, |stack| {
        llt::cholesky_in_place(matrix.as_mut(), floor, par, stack, Default::default())
    })
    .ok()?;
    (1..size).for_each(|j| matrix.col_as_slice_mut(j)[..j].fill(0.0));
    Some(matrix)
}

/// The lower triangular `L` with `LLᵀ = matrix`, if that is positive definite.
/// Only the lower triangle is read.
pub fn cholesky(matrix: Mat<f64>) -> Option<Mat<f64>> {
    cholesky_with(matrix, 0.0)
}

/// A lower triangular `G` of `rank` columns, and the order of rows in which `GGᵀ = matrix`.
pub(crate) fn pivoted_cholesky(
    mut matrix: Mat<f64>,
    rank: usize,
) -> Option<(Mat<f64>, Vec<usize>)> {
    let size = matrix.nrows();
    let (par, mut order, mut inverse) = (factoring(size, size), vec![0; size], vec![0; size]);
    let scratch = pivoting::cholesky_in_place_scratch::<usize, f64>(size, par, Default::default());
    let found = with_scratch(scratch, |stack| {
        pivoting::cholesky_in_place(
            matrix.as_mut(),
            &mut order,
            &mut inverse,
            par,
            stack,
            Default::default(),
        )
        .map(|(info, _)| info.rank)
    });
    matrix.truncate(size, rank);
    (1..rank).for_each(|j| matrix.col_as_slice_mut(j)[..j].fill(0.0));
    (found.ok()? >= rank).then_some((matrix, order))
}

/// The logarithms of the leading principal minors of a correlation matrix, from order 0 up.
/// Pivots that are lost in rounding all count the same.
pub(crate) fn leading_log_minors(matrix: Mat<f64>) -> Option<Vec<f64>> {
    let lower = cholesky_with(matrix, LOST_PIVOT)?;
    let mut minors = vec![0.0];
    for j in 0..lower.nrows() {
        minors.push(minors[j] + 2.0 * lower[(j, j)].ln());
    }
    Some(minors)
}

/// `L⁻ᵀ` of a lower triangular `L`: it whitens what `LLᵀ` is the covariance of.
pub fn whitener(lower: MatRef<f64>) -> Mat<f64> {
    let size = lower.nrows();
    let mut inverse = zeros(size, size);
    triangular_inverse::invert_upper_triangular(
        inverse.as_mut(),
        lower.transpose(),
        factoring(size, size),
    );
    inverse
}

/// `(LLᵀ)⁻¹·right`.
pub fn solve_cholesky(lower: MatRef<f64>, right: MatRef<f64>) -> Mat<f64> {
    let mut solution = owned(right);
    solve_lower(lower, solution.as_mut());
    solve_upper(lower.transpose(), solution.as_mut());
    solution
}

/// `right = lower⁻¹·right`.
pub(crate) fn solve_lower(lower: MatRef<f64>, right: MatMut<f64>) {
    let par = par(lower.nrows() * lower.nrows() * right.ncols());
    triangular_solve::solve_lower_triangular_in_place(lower, right, par);
}

/// `right = upper⁻¹·right`.
pub(crate) fn solve_upper(upper: MatRef<f64>, right: MatMut<f64>) {
    let par = par(upper.nrows() * upper.nrows() * right.ncols());
    triangular_solve::solve_upper_triangular_in_place(upper, right, par);
}

/// The thin singular value decomposition, in descending order.
pub(crate) fn svd(matrix: MatRef<f64>) -> Result<Pairs> {
    let (rows, columns) = matrix.shape();
    let size = rows.min(columns);
    let (par, thin) = (par(rows * columns * size / 2), faer_svd::ComputeSvdVectors::Thin);
    let (mut left, mut right) = (zeros(rows, size), zeros(columns, size));
    let mut values = vec![0.0; size];
    // Divide and conquer pays on smaller matrices than faer assumes.
    let tuned = faer_svd::SvdParams { recursion_threshold: 48, ..faer::Auto::<f64>::auto() };
    let scratch = faer_svd::svd_scratch::<f64>(rows, columns, thin, thin, par, tuned.into());
    let (u, v) = (Some(left.as_mut()), Some(right.as_mut()));
    let diagonal = ColMut::from_slice_mut(&mut values).as_diagonal_mut();
    let decompose = || {
        with_scratch(scratch, |stack| {
            faer_svd::svd(matrix, diagonal, u, v, par, stack, tuned.into())
        })
    };
    // Its steps are many and short, so the threads are kept awake between them.
    let outcome =
        if par == Par::Seq { decompose() } else { spindle::with_lock(par.degree(), decompose) };
    let pairs = Pairs { values, left, right };
    if outcome.is_ok() && pairs.is_finite() { Ok(pairs) } else { Err(Error::NoConvergence("SVD")) }
}

/// Eigenvalues in descending order, and their vectors as columns.
#[derive(Debug, Clone)]
pub struct Eigenpairs {
    /// The eigenvalues.
    pub values: Vec<f64>,
    /// The eigenvectors.
    pub vectors: Mat<f64>,
}

impl Eigenpairs {
    /// The vectors whose values exceed `floor`, each divided by the root of its value.
    pub(crate) fn whitener_above(self, floor: f64) -> Mat<f64> {
        let Self { values, mut vectors } = self;
        vectors.truncate(vectors.nrows(), values.partition_point(|value| *value > floor));
        scale_columns(&mut vectors, |j| values[j].sqrt().recip());
        vectors
    }
}

/// All eigenpairs of a symmetric matrix, of which only the lower triangle is read.
///
/// # Errors
/// [`Error::NoConvergence`].
pub fn eigen(matrix: MatRef<f64>) -> Result<Eigenpairs> {
    let size = matrix.nrows();
    let par = par(size.pow(3) / 2);
    let (mut values, mut vectors) = (vec![0.0; size], zeros(size, size));
    // faer's divide and conquer has absolute tolerances, so it loses digits far from unit norm.
    let norm = (0..size).map(|j| matrix.get(j.., j).norm_l2()).fold(0.0, f64::hypot);
    let scale = if norm.is_normal() { norm.log2().floor().exp2() } else { 1.0 };
    let mut scaled = owned(matrix);
    scaled /= scale;
    let wanted = evd::ComputeEigenvectors::Yes;
    let scratch = evd::self_adjoint_evd_scratch::<f64>(size, wanted, par, Default::default());
    let outcome = with_scratch(scratch, |stack| {
        evd::self_adjoint_evd(
            scaled.as_ref(),
            ColMut::from_slice_mut(&mut values).as_diagonal_mut(),
            Some(vectors.as_mut()),
            par,
            stack,
            Default::default(),
        )
    });
    if outcome.is_err() || !vectors.is_all_finite() {
        return Err(Error::NoConvergence("eigendecomposition"));
    }
    drop(scaled);
    let descending: Vec<usize> = (0..size).rev().collect();
    Ok(Eigenpairs {
        values: descending.iter().map(|&j| values[j] * scale).collect(),
        vectors: select_columns(vectors.as_ref(), &descending),
    })
}

/// Householder QR in place. Returns the block reflectors' factors.
fn reflect(matrix: MatMut<f64>) -> Mat<f64> {
    let (rows, columns) = matrix.shape();
    let block = qr::recommended_block_size::<f64>(rows, columns);
    let par = factoring(rows, columns);
    let mut factors = zeros(block, rows.min(columns));
    let scratch = qr::qr_in_place_scratch::<f64>(rows, columns, block, par, Default::default());
    with_scratch(scratch, |stack| {
        qr::qr_in_place(matrix, factors.as_mut(), par, stack, Default::default())
    });
    factors
}

/// Replaces the top square of a tall matrix `A` by a triangular `R` with `RᵀR = AᵀA`.
pub(crate) fn qr_in_place(mut tall: MatMut<f64>) {
    reflect(tall.rb_mut());
    let size = tall.ncols();
    (0..size).for_each(|j| tall.rb_mut().get_mut(j + 1..size, j).fill(0.0));
}

/// The coordinates of `columns` in an orthonormal basis of the complement of `span`,
/// which has full column rank.
pub(crate) fn rotate_out(mut span: Mat<f64>, mut columns: Mat<f64>) -> Mat<f64> {
    let factors = reflect(span.as_mut());
    let (rows, rank) = span.shape();
    let scratch =
        householder::apply_block_householder_sequence_transpose_on_the_left_in_place_scratch::<f64>(
            rows,
            factors.nrows(),
            columns.ncols(),
        );
    with_scratch(scratch, |stack| {
        householder::apply_block_householder_sequence_transpose_on_the_left_in_place_with_conj(
            span.as_ref(),
            factors.as_ref(),
            Conj::No,
            columns.as_mut(),
            Par::Seq,
            stack,
        )
    });
    columns.get(rank.., ..).to_owned()
}

/// Extends orthonormal columns to `count` of them.
pub fn complete(mut columns: Mat<f64>, count: usize) -> Mat<f64> {
    let (rows, known) = columns.shape();
    if known < count {
        let mut span = columns.clone();
        let factors = reflect(span.as_mut());
        let mut rest = Mat::from_fn(rows, count - known, |i, j| f64::from(i == known + j));
        let scratch = householder::apply_block_householder_sequence_on_the_left_in_place_scratch::<
            f64,
        >(rows, factors.nrows(), rest.ncols());
        with_scratch(scratch, |stack| {
            householder::apply_block_householder_sequence_on_the_left_in_place_with_conj(
                span.as_ref(),
                factors.as_ref(),
                Conj::No,
                rest.as_mut(),
                Par::Seq,
                stack,
            )
        });
        columns.resize_with(rows, count, |i, j| rest[(i, j - known)]);
    }
    columns
}

/// `W` such that `columns·W` is an orthonormal basis of their span, whatever their units and rank.
pub(crate) fn whitener_of_columns(columns: &Mat<f64>) -> Mat<f64> {
    /// A direction of unit columns with less than this squared length is lost to the squaring.
    const DEPENDENT: f64 = 1e-12;
    let scales: Vec<f64> =
        columns.col_iter().map(|column| super::reciprocal(column.norm_l2())).collect();
    let mut unit = columns.clone();
    scale_columns(&mut unit, |j| scales[j]);
    let axes =
        (!scales.is_empty()).then(|| eigen(super::gram(unit.as_ref()).as_ref()).ok()).flatten();
    let mut weights =
        axes.map_or_else(|| Mat::zeros(scales.len(), 0), |axes| axes.whitener_above(DEPENDENT));
    super::scale_rows(&mut weights, &scales);
    weights
}
