//! Exact kernel CCA through the `n × n` side: one Cholesky factorization for each set.
//!
//! With `K` a set's centred kernel over `n − 1`, let `F = K(K + γI)⁻¹ = I − γ(K + γI)⁻¹`.
//! The squared criteria are the eigenvalues of `Fx·Fy`, and only the leading ones are sought.

use super::{Expansion, Input};
use cca_core::faer::{Col, Mat, MatRef};
use cca_core::linalg::{Krylov, add_product, cholesky, dot, product, scale_rows, solve_cholesky};
use cca_core::memory::ensure_memory;
use cca_core::method::Problem;
use cca_core::threads::{chunks, fan_out};
use cca_core::{Result, Sets};

/// The residual at which the iteration ends; the criterion's error is its square.
const TOLERANCE: f64 = 1e-9;

struct Factored {
    lower: Mat<f64>,
    ridge: f64,
    /// The weighted mean of each row of the uncentred kernel.
    means: Col<f64>,
}

impl Factored {
    /// `fractions` are the rows' weights over their sum; `roots` scale rows to give covariances.
    fn new(input: &Input, ridge: f64, fractions: &Col<f64>, roots: &[f64]) -> Result<Self> {
        let (rows, size) = (input.rows.as_ref(), roots.len());
        let (mut matrix, mut means) =
            (cca_core::linalg::zeros(size, size), Col::<f64>::zeros(size));
        for strip in chunks(size, 32) {
            let panel =
                input.kernel.matrix(rows.get(strip.start.., ..), rows.get(strip.clone(), ..));
            let below = panel.get(strip.len().., ..);
            add_product(
                means.get_mut(strip.clone()).as_mat_mut(),
                panel.transpose(),
                fractions.get(strip.start..).as_mat(),
                1.0,
            );
            add_product(
                means.get_mut(strip.end..).as_mat_mut(),
                below,
                fractions.get(strip.clone()).as_mat(),
                1.0,
            );
            matrix.get_mut(strip.start.., strip).copy_from(panel);
        }
        let grand = dot(means.as_ref(), fractions.as_ref());
        let row_means: Vec<f64> = means.iter().copied().collect();
        for j in 0..size {
            let cells =
                matrix.col_as_slice_mut(j)[j..].iter_mut().zip(&row_means[j..]).zip(&roots[j..]);
            cells.for_each(|((cell, mean), root)| {
                *cell = (*cell - mean - (row_means[j] - grand)) * root * roots[j]
            });
            matrix[(j, j)] += ridge;
        }
        let lower = cholesky(matrix).ok_or_else(|| input.fault(grand.is_finite()))?;
        Ok(Self { lower, ridge, means })
    }

    fn solve(&self, right: MatRef<f64>) -> Mat<f64> {
        solve_cholesky(self.lower.as_ref(), right)
    }

    /// `F·block`.
    fn smooth(&self, block: MatRef<f64>) -> Mat<f64> {
        block - self.solve(block) * self.ridge
    }
}

/// The two factors of this many rows, and the Krylov basis.
pub(super) fn cells(rows: usize) -> usize {
    3 * rows * rows
}

/// `richer` is a set whose kernel a few features did not exhaust.
pub(super) fn solve(
    inputs: &[Input],
    ridges: &[f64],
    richer: usize,
    problem: &Problem,
    sets: &Sets,
    count: usize,
) -> Result<(Vec<f64>, Vec<Expansion>)> {
    let size = sets.rows();
    ensure_memory("exact kernel CCA", cells(size), "approximate it with landmarks")?;
    let weights = Col::from_fn(size, |row| sets.weight(row));
    let fractions = &weights / weights.sum();
    let roots: Vec<f64> =
        weights.iter().map(|weight| (weight * problem.normalizer()).sqrt()).collect();
    let factored = fan_out(inputs.iter().zip(ridges), size.pow(3), |(input, ridge)| {
        Factored::new(input, *ridge, &fractions, &roots)
    });
    let factored: Vec<Factored> = factored.into_iter().collect::<Result<_>>()?;
    problem.options().monitor.poll()?;
    let (metric, other) = (&factored[richer], &factored[1 - richer]);
    let krylov = Krylov {
        size,
        operator: &|block| other.smooth(block),
        metric: Some(&|block| metric.smooth(block)),
        tolerance: TOLERANCE,
    };
    let leading = krylov.leading(count)?;
    // Each set's expansion is its ridge regression on the other's scores.
    let mut targets = [leading.vectors.clone(), other.smooth(leading.vectors.as_ref())];
    targets.rotate_left(1 - richer);
    let expansion = |(set, target): (usize, Mat<f64>)| {
        let mut coefficients = factored[set].solve(target.as_ref());
        let mut scores = target - &coefficients * ridges[set];
        scale_rows(&mut coefficients, &roots);
        scale_rows(&mut scores, &roots.iter().map(|root| root.recip()).collect::<Vec<_>>());
        // Coefficients that sum to zero centre the landmarks' features.
        let ones = Mat::ones(size, 1);
        let sums = product(ones.transpose(), coefficients.as_ref());
        add_product(coefficients.as_mut(), fractions.as_mat(), sums.as_ref(), -1.0);
        let means = product(factored[set].means.as_mat().transpose(), coefficients.as_ref());
        add_product(scores.as_mut(), ones.as_ref(), means.as_ref(), 1.0);
        Expansion {
            landmarks: inputs[set].rows.clone(),
            coefficients,
            scores,
            rank: problem.degrees_of_freedom(),
        }
    };
    let criterion = leading.values.iter().map(|value| value.max(0.0).sqrt()).collect();
    Ok((criterion, targets.into_iter().enumerate().map(expansion).collect()))
}
