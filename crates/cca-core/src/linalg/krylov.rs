//! Leading eigenpairs from a block Krylov space.
//!
//! faer's partial solvers take one vector at a time, so they miss tied components, and they have
//! no inner product but the Euclidean one, which exact kernel CCA needs.

use super::{Eigenpairs, add_product, eigen, gram, product, project_out, scale_columns};
use crate::error::Result;
use crate::random::{Purpose, generator};
use faer::{Mat, MatRef};
use rand::RngExt;

/// A vector that shrinks to this fraction has lost three digits, and is orthogonalized again.
const CANCELLED: f64 = 1e-3;
/// What is left of a vector below this fraction is rounding, not a direction.
const NOTHING_NEW: f64 = 1e-14;
/// Below this fraction of its largest eigenvalue, a direction is in the metric's null space.
const NULL_SPACE: f64 = 1e-12;
/// A residual of some hundred epsilons, which is as near as products of long vectors get.
pub(crate) const FULL_ACCURACY: f64 = 1e-13;

/// A symmetric positive semi-definite matrix, known by its product with a block of columns.
type Operator<'a> = &'a dyn Fn(MatRef<f64>) -> Mat<f64>;

/// The leading eigenpairs of `A·B`, where `A` is `operator` and `B` is `metric` or the identity.
#[derive(Clone, Copy)]
pub struct Krylov<'a> {
    /// The order of the matrices.
    pub size: usize,
    /// `A`.
    pub operator: Operator<'a>,
    /// `B`.
    pub metric: Option<Operator<'a>>,
    /// The largest residual accepted, relative to the first eigenvalue.
    pub tolerance: f64,
}

fn append(matrix: &mut Mat<f64>, columns: MatRef<f64>) {
    let (rows, old) = matrix.shape();
    matrix.reserve(rows, (old + columns.ncols()).next_power_of_two());
    matrix.resize_with(rows, old + columns.ncols(), |i, j| columns[(i, j - old)]);
}

/// Adds to an orthonormal basis the directions of `block` that are new.
fn extend(basis: &mut Mat<f64>, mut block: Mat<f64>) {
    let old = basis.ncols();
    let lengths: Vec<f64> = block.col_iter().map(|column| column.norm_l2()).collect();
    project_out(basis.as_ref(), block.as_mut());
    for (j, length) in lengths.into_iter().enumerate() {
        let mut vector = block.get(.., j..j + 1).to_owned();
        let before = vector.norm_l2();
        project_out(basis.get(.., old..), vector.as_mut());
        if vector.norm_l2() < CANCELLED * before {
            // Cancellation has magnified the rounding errors of the steps above.
            project_out(basis.as_ref(), vector.as_mut());
        }
        let norm = vector.norm_l2();
        if norm > NOTHING_NEW * length && basis.ncols() < basis.nrows() {
            append(basis, (vector / norm).as_ref());
        }
    }
}

/// An orthonormal basis `Q`, beside `B·Q` and `A·B·Q`. A basis that was orthonormal in the metric
/// would grow without bound along the metric's null space.
struct Space {
    basis: Mat<f64>,
    images: Mat<f64>,
    applied: Mat<f64>,
}

impl Krylov<'_> {
    fn weigh(&self, block: MatRef<f64>) -> Mat<f64> {
        self.metric.map_or_else(|| block.to_owned(), |metric| metric(block))
    }

    /// The best pairs within a space (Rayleigh-Ritz), with their vectors in its coordinates.
    fn within(&self, space: &Space) -> Result<Eigenpairs> {
        let projected = product(space.images.transpose(), space.applied.as_ref());
        if self.metric.is_none() {
            return eigen(projected.as_ref());
        }
        let axes = eigen(product(space.basis.transpose(), space.images.as_ref()).as_ref())?;
        let floor = NULL_SPACE * axes.values.first().map_or(0.0, |largest| largest.abs());
        let white = axes.whitener_above(floor);
        let half = product(projected.as_ref(), white.as_ref());
        let pairs = eigen(product(white.transpose(), half.as_ref()).as_ref())?;
        Ok(Eigenpairs { vectors: product(white.as_ref(), pairs.vectors.as_ref()), ..pairs })
    }

    /// The `count` largest eigenvalues `θ`, with the vectors `B·v`, where `A·B·v = θ·v` and
    /// `vᵀBv = 1`. There are fewer if `B` has a lower rank.
    ///
    /// # Errors
    /// [`Error::NoConvergence`](crate::Error::NoConvergence).
    pub fn leading(&self, count: usize) -> Result<Eigenpairs> {
        let empty = || Mat::zeros(self.size, 0);
        let mut space = Space { basis: empty(), images: empty(), applied: empty() };
        let mut random = generator(0, Purpose::Start, 0);
        let mut next = Mat::from_fn(self.size, count, |_, _| random.random_range(-1.0..1.0));
        let mut next_check = 6 * count + 4;
        loop {
            let old = space.basis.ncols();
            extend(&mut space.basis, next);
            let images = self.weigh(space.basis.get(.., old..));
            next = (self.operator)(images.as_ref());
            append(&mut space.images, images.as_ref());
            append(&mut space.applied, next.as_ref());
            // A space that has stopped growing is invariant, so its pairs are exact.
            let (size, invariant) = (space.basis.ncols(), images.ncols() == 0);
            if !invariant && size < next_check {
                continue;
            }
            next_check = size + size / 3;
            let Eigenpairs { mut values, vectors } = self.within(&space)?;
            values.truncate(count);
            let mix = vectors.get(.., ..values.len());
            let mut residuals = product(space.basis.as_ref(), mix);
            scale_columns(&mut residuals, |j| -values[j]);
            add_product(residuals.as_mut(), space.applied.as_ref(), mix, 1.0);
            let (residuals, vectors) =
                (self.weigh(residuals.as_ref()), product(space.images.as_ref(), mix));
            let settled = |j: usize| {
                residuals.col(j).norm_l2() <= self.tolerance * values[0] * vectors.col(j).norm_l2()
            };
            if invariant || (0..values.len()).all(settled) {
                return Ok(Eigenpairs { values, vectors });
            }
        }
    }
}

/// Whether iteration finds `count` of `size` components sooner than a full decomposition.
/// The later ones tend to lie among the noise, where it takes some forty steps.
fn pays(size: usize, count: usize) -> bool {
    size >= count.max(1) * (16 * count).clamp(24, 80)
}

/// The `count` leading eigenpairs of a symmetric positive semi-definite matrix.
///
/// # Errors
/// [`Error::NoConvergence`](crate::Error::NoConvergence).
pub fn leading_eigen(matrix: MatRef<f64>, count: usize) -> Result<Eigenpairs> {
    let size = matrix.nrows();
    if pays(size, count) {
        return Krylov {
            size,
            operator: &|block| product(matrix, block),
            metric: None,
            tolerance: FULL_ACCURACY,
        }
        .leading(count);
    }
    let Eigenpairs { mut values, vectors } = eigen(matrix)?;
    values.truncate(count);
    Ok(Eigenpairs { vectors: vectors.get(.., ..values.len()).to_owned(), values })
}

/// The `count` leading singular values of a matrix, with its right singular vectors.
pub(crate) fn leading_right_vectors(
    matrix: MatRef<f64>,
    count: usize,
    tolerance: f64,
) -> Result<Eigenpairs> {
    // At unit size, squaring neither overflows nor underflows.
    let size = matrix.norm_max();
    let scale = super::reciprocal(size);
    let operator = |block: MatRef<f64>| {
        product(matrix.transpose(), (product(matrix, block) * scale).as_ref()) * scale
    };
    let mut found = if count == 1 || pays(matrix.ncols(), count) {
        Krylov { size: matrix.ncols(), operator: &operator, metric: None, tolerance }
            .leading(count)?
    } else {
        leading_eigen(gram((matrix * scale).as_ref()).as_ref(), count)?
    };
    found.values.iter_mut().for_each(|value| *value = value.max(0.0).sqrt() * size);
    Ok(found)
}
