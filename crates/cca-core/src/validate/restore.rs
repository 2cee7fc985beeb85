//! Residuals of grouped rows, made fit to be swapped.
//!
//! Least squares on grouped rows leaks some of the groups' effects into the slopes. The residuals
//! are then less alike within groups than the errors were, and shuffling them gives too narrow a
//! null distribution. Residuals from a random-intercept fit keep that likeness.

use crate::input::Sets;
use crate::linalg::{add_product, cholesky, gram, product, reciprocal, solve_cholesky};
use faer::Mat;

/// Keeps the variance ratio finite where the rows of each group are alike.
const LEAST_WITHIN: f64 = 1e-6;
/// The variance ratio and the slopes are estimated in turn, and settle within so many rounds.
const ROUNDS: usize = 5;

/// For each row, the mean of its group.
fn group_means(values: &Mat<f64>, groups: &[usize], sizes: &[f64]) -> Mat<f64> {
    let mut means = Mat::<f64>::zeros(sizes.len(), values.ncols());
    for j in 0..values.ncols() {
        groups
            .iter()
            .zip(values.col_as_slice(j))
            .for_each(|(&group, value)| means[(group, j)] += value / sizes[group]);
    }
    Mat::from_fn(groups.len(), values.ncols(), |row, j| means[(groups[row], j)])
}

/// Changes `residuals` only within the span of `removed`, so the unshuffled statistic stays.
pub(super) fn restore_groups(mut residuals: Mat<f64>, removed: &Mat<f64>, sets: &Sets) -> Mat<f64> {
    let (units, rows) = (sets.sampling.units(sets.all()), sets.rows());
    if removed.ncols() == 1 || units.count() == rows {
        return residuals;
    }
    let (groups, mut sizes) = (&units.of_row, vec![0.0; units.count()]);
    groups.iter().for_each(|&group| sizes[group] += 1.0);
    let removed_means = group_means(removed, groups, &sizes);
    for _ in 0..ROUNDS {
        let means = group_means(&residuals, groups, &sizes);
        let fractions = means
            .col_iter()
            .zip(residuals.col_iter())
            .map(|(means, all)| (means.norm_l2() * reciprocal(all.norm_l2())).powi(2));
        let between = fractions.sum::<f64>()
            / residuals.col_iter().filter(|column| column.norm_l2() > 0.0).count() as f64;
        let within = (1.0 - between).max(LEAST_WITHIN) / (rows - sizes.len()) as f64;
        let ratio = ((between / within - sizes.len() as f64) / rows as f64).max(0.0);
        let whitened = |values: &Mat<f64>, means: &Mat<f64>| {
            let shrinkage = |row: usize| 1.0 - (1.0 + sizes[groups[row]] * ratio).sqrt().recip();
            Mat::from_fn(rows, values.ncols(), |row, j| {
                values[(row, j)] - shrinkage(row) * means[(row, j)]
            })
        };
        let design = whitened(removed, &removed_means);
        let Some(lower) = cholesky(gram(design.as_ref())) else { break };
        let slopes = solve_cholesky(
            lower.as_ref(),
            product(design.transpose(), whitened(&residuals, &means).as_ref()).as_ref(),
        );
        add_product(residuals.as_mut(), removed.as_ref(), slopes.as_ref(), -1.0);
    }
    residuals
}
