//! Leading eigenpairs by block Lanczos iteration with full reorthogonalization.
//!
//! faer's partial solvers take one vector at a time, so they miss tied components, and they have
//! no inner product but the Euclidean one, which exact kernel CCA needs.

use super::{Eigenpairs, add_product, dot, eigen, gram, product};
use crate::Result;
use crate::random::{Purpose, generator};
use faer::{Mat, MatRef};
use rand::RngExt;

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

/// A basis `Q` with `QᵀBQ = I`, beside `B·Q`.
struct Basis {
    vectors: Mat<f64>,
    images: Mat<f64>,
}

fn append(matrix: &mut Mat<f64>, columns: MatRef<f64>) {
    let (rows, old) = matrix.shape();
    matrix.reserve(rows, (old + columns.ncols()).next_power_of_two());
    matrix.resize_with(rows, old + columns.ncols(), |i, j| columns[(i, j - old)]);
}

impl Basis {
    /// Removes from `block` its part along the basis vectors from `first` on.
    fn project_out(&self, first: usize, block: &mut Mat<f64>, mut images: Option<&mut Mat<f64>>) {
        for _ in 0..2 {
            let along = product(self.images.get(.., first..).transpose(), block.as_ref());
            add_product(block.as_mut(), self.vectors.get(.., first..), along.as_ref(), -1.0);
            if let Some(images) = &mut images {
                add_product(images.as_mut(), self.images.get(.., first..), along.as_ref(), -1.0);
            }
        }
    }

    /// Adds the directions of `block` that are new, and returns how many there were.
    fn extend(&mut self, mut block: Mat<f64>, metric: Option<Operator>) -> usize {
        let old = self.vectors.ncols();
        let lengths: Vec<f64> = block.col_iter().map(|column| column.norm_l2()).collect();
        self.project_out(0, &mut block, None);
        let images = metric.map_or_else(|| block.clone(), |metric| metric(block.as_ref()));
        for (j, length) in lengths.into_iter().enumerate() {
            let mut vector = block.get(.., j..j + 1).to_owned();
            let mut image = images.get(.., j..j + 1).to_owned();
            let before = vector.norm_l2();
            self.project_out(old, &mut vector, Some(&mut image));
            if vector.norm_l2() < 1e-3 * before {
                // Cancellation has magnified the rounding errors of the steps above.
                self.project_out(0, &mut vector, None);
                image = metric.map_or_else(|| vector.clone(), |metric| metric(vector.as_ref()));
            }
            let norm = dot(vector.col(0), image.col(0)).sqrt();
            if norm > 1e-14 * length && norm > 1e-6 * vector.norm_l2() {
                append(&mut self.vectors, (vector / norm).as_ref());
                append(&mut self.images, (image / norm).as_ref());
            }
        }
        self.vectors.ncols() - old
    }
}

impl Krylov<'_> {
    /// The `count` largest eigenvalues `θ`, with the vectors `B·v`, where `A·B·v = θ·v` and
    /// `vᵀBv = 1`. There are fewer if `B` has a lower rank.
    ///
    /// # Errors
    /// [`Error::NoConvergence`](crate::Error::NoConvergence).
    pub fn leading(&self, count: usize) -> Result<Eigenpairs> {
        let empty = || Mat::zeros(self.size, 0);
        let mut basis = Basis { vectors: empty(), images: empty() };
        let mut applied = empty();
        let mut random = generator(0, Purpose::Start, 0);
        let mut next = Mat::from_fn(self.size, count, |_, _| random.random_range(-1.0..1.0));
        let mut next_check = 6 * count + 4;
        loop {
            let old = basis.vectors.ncols();
            let added = if old < self.size { basis.extend(next, self.metric) } else { 0 };
            next = (self.operator)(basis.images.get(.., old..old + added));
            append(&mut applied, next.as_ref());
            let size = old + added;
            if added > 0 && size < next_check {
                continue;
            }
            if size == 0 {
                return Ok(Eigenpairs { values: Vec::new(), vectors: empty() });
            }
            next_check = size + size / 3;
            let Eigenpairs { mut values, vectors } =
                eigen(product(basis.images.transpose(), applied.as_ref()).as_ref())?;
            values.truncate(count);
            let mix = vectors.get(.., ..values.len());
            let mut residual = product(basis.vectors.as_ref(), mix);
            super::scale_columns(&mut residual, |j| -values[j]);
            add_product(residual.as_mut(), applied.as_ref(), mix, 1.0);
            let small = |column: faer::ColRef<f64>| column.norm_l2() <= self.tolerance * values[0];
            if added == 0 || residual.col_iter().all(small) {
                return Ok(Eigenpairs { values, vectors: product(basis.images.as_ref(), mix) });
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
            tolerance: 1e-13,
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
