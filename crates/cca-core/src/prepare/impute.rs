//! Mean and median imputation.

use super::fill_from_covariates::Regression;
use super::{Learned, Prepared};
use crate::error::Result;
use crate::input::{Sets, View};
use crate::linalg::sum_over_blocks;
use crate::median::weighted_median;
use crate::memory::ensure_memory;
use crate::note::{Note, NoteKind};
use crate::options::Impute;
use crate::threads::{chunks, fan_out, threads};
use faer::{Mat, MatMut};

pub(super) fn learn(rule: Impute, prepared: &mut Prepared) -> Result<Learned> {
    let sets = prepared.rows.sets();
    let (rows, width) = (sets.rows(), sets.schema.width());
    let (means, missing) = means(prepared.rows.values(), width, |row| sets.weight(row));
    if !means.iter().all(|mean| mean.is_finite()) {
        sets.check_cells(sets.all(), f64::is_infinite)?;
    }
    // For each row, a strip of columns on each thread, or the scores by which fills are judged.
    let scratch = 16 * threads(rows * width).min(width.div_ceil(8)) + 16;
    ensure_memory("imputation", rows * scratch, "use a sample of the rows")?;
    let fills = match (sets.schema.covariates(), rule) {
        (Some(_), _) => {
            Learned::FillFromCovariates(Regression::learn(rule, &prepared.rows, means)?)
        }
        (None, Impute::Median) => Learned::Fill(medians_of_all(&sets)),
        (None, Impute::Mean) => Learned::Fill(means),
    };
    prepared.notes.extend(note(rule, missing.iter().sum(), sets.schema.covariates().is_some()));
    prepared.missing = missing;
    Ok(fills)
}

/// Each column's mean and number of missing cells, of cells that run row by row. A column without values
/// gets 0; it becomes constant, and so gets weight 0.
fn means(
    cells: &[f64],
    width: usize,
    weight: impl Fn(usize) -> f64 + Sync,
) -> (Vec<f64>, Vec<usize>) {
    let first = |j| cells.iter().skip(j).step_by(width).copied().find(|cell| !cell.is_nan());
    let origin: Vec<f64> = (0..width).map(|j| first(j).unwrap_or(0.0)).collect();
    let add = |rows: std::ops::Range<usize>, _: &mut Vec<f64>, sums: MatMut<f64>| {
        let [mut shifted, mut weights, mut missing] = [(); 3].map(|()| vec![0.0; width]);
        for row in rows {
            let (cells, weight) = (&cells[row * width..][..width], weight(row));
            for (j, (cell, origin)) in cells.iter().zip(&origin[..width]).enumerate() {
                shifted[j] += if cell.is_nan() { 0.0 } else { weight * (cell - origin) };
                weights[j] += if cell.is_nan() { 0.0 } else { weight };
                missing[j] += f64::from(cell.is_nan());
            }
        }
        for (mut sum, part) in sums.col_iter_mut().zip([shifted, weights, missing]) {
            sum += faer::ColRef::from_slice(&part);
        }
    };
    let (sums, _) = sum_over_blocks((width, 3), 0..cells.len() / width, 1024, 8 * cells.len(), add);
    let shift = |j: usize| if sums[(j, 1)] > 0.0 { sums[(j, 0)] / sums[(j, 1)] } else { 0.0 };
    (0..width).map(|j| (origin[j] + shift(j), sums[(j, 2)] as usize)).unzip()
}

/// The median of the cells that are present in each column, under the weights of `sets`.
pub(super) fn medians(values: &Mat<f64>, sets: &Sets) -> Vec<f64> {
    let mut present = Vec::with_capacity(sets.rows());
    let column = |j| {
        let weighted =
            values.col_as_slice(j).iter().copied().zip((0..).map(|row| sets.weight(row)));
        present.clear();
        present.extend(weighted.filter(|(value, _)| !value.is_nan()));
        weighted_median(&mut present)
    };
    (0..values.ncols()).map(column).collect()
}

fn medians_of_all(sets: &Sets) -> Vec<f64> {
    let strips = sets
        .views
        .iter()
        .flat_map(|view| chunks(view.shape().1, 8).map(|strip| view.columns(strip)));
    let of_strip = |strip: View| {
        let mut values = Mat::zeros(sets.rows(), strip.shape().1);
        strip.copy_shifted(sets.all(), &vec![0.0; values.ncols()], values.as_mut());
        medians(&values, sets)
    };
    fan_out(strips, 16 * sets.rows() * sets.schema.width(), of_strip).concat()
}

fn note(rule: Impute, cells: usize, has_covariates: bool) -> Option<Note> {
    let given = if has_covariates { ", given the covariates" } else { "" };
    let message =
        format!("{cells} missing cells were filled with their column's {}{given}.", rule.name());
    (cells > 0).then(|| Note::new(NoteKind::Imputed, message))
}
