//! Seeded data and comparisons.
#![allow(dead_code, reason = "each test file uses some of these")]

use cca_core::faer::{Mat, MatRef};
use cca_core::random::{Purpose, generator};
use rand_distr::{Distribution, StandardNormal};

pub fn noise(seed: usize, rows: usize, columns: usize) -> Mat<f64> {
    let mut random = generator(1, Purpose::Sample, seed);
    Mat::from_fn(rows, columns, |_, _| StandardNormal.sample(&mut random))
}

pub fn times(a: &Mat<f64>, b: &Mat<f64>) -> Mat<f64> {
    cca_core::linalg::product(a.as_ref(), b.as_ref())
}

/// Sets that share two factors of different strength.
pub fn related<const SETS: usize>(
    seed: usize,
    rows: usize,
    widths: [usize; SETS],
) -> [Mat<f64>; SETS] {
    let factors = mapped(&noise(100 * seed, rows, 2), |_, j, value| value * [1.5, 0.7][j]);
    std::array::from_fn(|set| {
        times(&factors, &noise(100 * seed + 2 * set + 1, 2, widths[set]))
            + noise(100 * seed + 2 * set + 2, rows, widths[set])
    })
}

pub fn mapped(matrix: &Mat<f64>, change: impl Fn(usize, usize, f64) -> f64) -> Mat<f64> {
    Mat::from_fn(matrix.nrows(), matrix.ncols(), |i, j| change(i, j, matrix[(i, j)]))
}

pub fn with_column(matrix: &Mat<f64>, value: impl Fn(usize) -> f64) -> Mat<f64> {
    Mat::from_fn(matrix.nrows(), matrix.ncols() + 1, |i, j| {
        if j < matrix.ncols() { matrix[(i, j)] } else { value(i) }
    })
}

pub fn rows_of(matrix: &Mat<f64>, rows: &[usize]) -> Mat<f64> {
    Mat::from_fn(rows.len(), matrix.ncols(), |i, j| matrix[(rows[i], j)])
}

pub fn centred(matrix: &Mat<f64>) -> Mat<f64> {
    let means: Vec<f64> =
        matrix.col_iter().map(|column| column.sum() / matrix.nrows() as f64).collect();
    mapped(matrix, |_, j, value| value - means[j])
}

pub fn covariance(a: &Mat<f64>, b: &Mat<f64>) -> Mat<f64> {
    times(&centred(a).transpose().to_owned(), &centred(b)) / (a.nrows() - 1) as f64
}

pub fn correlation(a: &Mat<f64>, b: &Mat<f64>) -> Mat<f64> {
    let (of_a, of_b) = (covariance(a, a), covariance(b, b));
    mapped(&covariance(a, b), |i, j, value| value / (of_a[(i, i)] * of_b[(j, j)]).sqrt())
}

/// The fitted values of least squares with an intercept.
pub fn least_squares(x: &Mat<f64>, y: &Mat<f64>) -> Mat<f64> {
    let lower = cca_core::linalg::cholesky(covariance(x, x)).unwrap();
    times(&centred(x), &cca_core::linalg::solve_cholesky(lower.as_ref(), covariance(x, y).as_ref()))
        + y
        - centred(y)
}

#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    let close = found.len() == expected.len()
        && found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(close, "found {found:?}\nexpected {expected:?}");
}

#[track_caller]
pub fn assert_same(found: MatRef<f64>, expected: MatRef<f64>, tolerance: f64) {
    assert_eq!(found.shape(), expected.shape());
    let gap = found - expected;
    assert!(
        gap.is_all_finite() && gap.norm_max() <= tolerance,
        "they differ by {}",
        gap.norm_max()
    );
}

pub fn on_threads<T: Send>(threads: usize, job: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(job)
}
