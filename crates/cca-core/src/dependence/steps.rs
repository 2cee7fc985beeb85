//! Telling a file that is sorted by a category from a series: by whether a few sharp steps fit its
//! columns better than any smooth curve or an autoregression does.

use super::series::inner;
use crate::linalg::{gram, product};
use faer::Mat;
use std::f64::consts::PI;

/// More runs than this are taken for subjects, and fewer for categories.
pub(super) const MOST_CATEGORIES: usize = 12;
/// The mean of fewer rows is no level.
const SHORTEST_RUN: usize = 5;
/// Enough cosines to follow twelve steps closely.
const MOST_COSINES: usize = 48;
/// Akaike's price of a parameter, in twice the log-likelihood.
const PARAMETER: f64 = 2.0;
/// The price of a step's place, as a multiple of the logarithm of the rows; set by simulation.
const PLACE: f64 = 1.5;

/// Centres the rows between each two neighbours of `cuts`.
pub(super) fn centre_runs(values: &mut Mat<f64>, cuts: &[usize]) {
    for j in 0..values.ncols() {
        for ends in cuts.windows(2) {
            let run = &mut values.col_as_slice_mut(j)[ends[0]..ends[1]];
            let mean = run.iter().sum::<f64>() / run.len() as f64;
            run.iter_mut().for_each(|value| *value -= mean);
        }
    }
}

/// The cut of rows `start..end` that explains the largest sum of squares: that sum, and its place.
fn best_cut(values: &Mat<f64>, start: usize, end: usize) -> (f64, usize) {
    let rows = end - start;
    let mut squares = vec![0.0; rows];
    for run in (0..values.ncols()).map(|j| &values.col_as_slice(j)[start..end]) {
        let (mean, mut sum) = (run.iter().sum::<f64>() / rows as f64, 0.0);
        for (square, value) in squares.iter_mut().zip(run) {
            *square += sum * sum;
            sum += value - mean;
        }
    }
    let explained = |at: usize| (squares[at] * rows as f64 / (at * (rows - at)) as f64, start + at);
    let places = SHORTEST_RUN..(rows + 1).saturating_sub(SHORTEST_RUN);
    places.map(explained).max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or((0.0, start))
}

/// Binary segmentation (Scott and Knott 1974): each list of cuts, with the sum that it explains.
fn segmentations(values: &Mat<f64>) -> Vec<(f64, Vec<usize>)> {
    let mut cuts = vec![0, values.nrows()];
    let (mut best, mut explained, mut all) =
        (vec![best_cut(values, 0, values.nrows())], 0.0, Vec::new());
    while cuts.len() <= MOST_CATEGORIES
        && let Some(run) = (0..best.len()).max_by(|&a, &b| best[a].0.total_cmp(&best[b].0))
        && let (gain, place) = best[run]
        && gain > 0.0
    {
        best.splice(
            run..=run,
            [best_cut(values, cuts[run], place), best_cut(values, place, cuts[run + 1])],
        );
        cuts.insert(run + 1, place);
        explained += gain;
        all.push((explained, cuts.clone()));
    }
    all
}

/// The sums of squares that the slowest one, two, three… cosines explain.
fn explained_by_cosines(values: &Mat<f64>) -> Vec<f64> {
    let rows = values.nrows();
    let angle = PI / (2 * rows) as f64;
    let table: Vec<f64> = (0..4 * rows).map(|at| (angle * at as f64).cos()).collect();
    let cosines = Mat::from_fn(rows, MOST_COSINES.min(rows / 4), |i, j| {
        table[(2 * i + 1) * (j + 1) % table.len()]
    });
    let add = |sum: &mut f64, along: faer::RowRef<f64>| {
        *sum += along.squared_norm_l2() * 2.0 / rows as f64;
        Some(*sum)
    };
    product(cosines.transpose(), values.as_ref()).row_iter().scan(0.0, add).collect()
}

/// The lists of cuts whose penalized likelihood beats all rivals', the best first. `values` are
/// z-scores.
pub(super) fn better_than_drift(values: &Mat<f64>) -> Vec<Vec<usize>> {
    let (rows, width) = values.shape();
    // Correlated columns count as fewer. Differences are free of both steps and drift.
    let differences = gram((values.get(1.., ..) - values.get(..rows - 1, ..)).as_ref());
    let columns = (differences.diagonal().column_vector().sum() / differences.norm_l2()).powi(2);
    let score = |explained: f64, terms: usize| {
        let left = (1.0 - explained / (rows * width) as f64).max(f64::EPSILON);
        -columns * (rows as f64 * left.ln() + PARAMETER * terms as f64)
    };
    let lagged =
        |j: usize| inner(&values.col_as_slice(j)[1..], &values.col_as_slice(j)[..rows - 1]);
    let autoregression = score((0..width).map(|j| lagged(j).powi(2) / rows as f64).sum(), 1);
    let smooth =
        explained_by_cosines(values).into_iter().zip(1..).map(|(sum, terms)| score(sum, terms));
    let rival = smooth.fold(autoregression, f64::max);
    let scored = |(explained, cuts): (f64, Vec<usize>)| {
        let steps = cuts.len() - 2;
        (score(explained, steps) - steps as f64 * PLACE * (rows as f64).ln(), cuts)
    };
    let mut better: Vec<_> =
        segmentations(values).into_iter().map(scored).filter(|(score, _)| *score > rival).collect();
    better.sort_by(|a, b| b.0.total_cmp(&a.0));
    better.into_iter().map(|(_, cuts)| cuts).collect()
}
