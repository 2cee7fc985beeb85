//! Mean and median imputation.

mod shared_gaps;

pub(crate) use shared_gaps::check_shared_gaps;

use crate::input::check_cells;
use crate::linalg::sum_over_blocks;
use crate::note::{Note, NoteKind};
use crate::pick::Pick;
use crate::threads::{chunks, fan_out, threads};
use crate::{Impute, Model, OwnedSets, Result, Sets};
use faer::{Mat, MatMut};

/// For each column, the value that fills its gaps and how many it had.
pub(crate) struct Fills {
    rule: Impute,
    values: Vec<f64>,
    missing: Vec<usize>,
}

/// Learns the fills from `rows`, and returns those rows filled.
pub(crate) fn learn(rule: Impute, sets: &Sets, rows: Pick) -> Result<(OwnedSets, Fills)> {
    // A filled covariate would leave its confounding in those rows.
    if let Some((block, view)) = sets.schema.covariates().zip(sets.covariate_view()) {
        check_cells(block, view, rows, f64::is_nan)?;
    }
    let (mut filled, width) = (OwnedSets::pick(sets, rows)?, sets.schema.width());
    let (mut values, missing) = means(filled.values_mut(), width, |row| sets.weight(rows.get(row)));
    if !values.iter().all(|mean| mean.is_finite()) {
        sets.check_cells(rows, f64::is_infinite)?;
    }
    // For each row, a strip of columns on each thread, or the scores by which gaps are judged.
    let scratch = 16 * threads(rows.len() * width).min(width.div_ceil(8)) + 16;
    crate::ensure_memory("imputation", rows.len() * scratch, "use a sample of the rows")?;
    if rule == Impute::Median {
        values = medians(sets, rows);
    }
    let blocks = filled.values_mut().chunks_mut(width * ((1 << 15) / width + 1));
    fan_out(blocks, 8 * rows.len() * width, |block| {
        for row in block.chunks_exact_mut(width) {
            let cells = row.iter_mut().zip(&values);
            cells.for_each(|(cell, fill)| *cell = if cell.is_nan() { *fill } else { *cell });
        }
    });
    Ok((filled, Fills { rule, values, missing }))
}

/// Each column's mean and number of gaps, of cells that run row by row. A column without values
/// gets 0; it becomes constant, and so gets weight 0.
fn means(
    cells: &[f64],
    width: usize,
    weight: impl Fn(usize) -> f64 + Sync,
) -> (Vec<f64>, Vec<usize>) {
    let first = |j| cells.iter().skip(j).step_by(width).copied().find(|cell| !cell.is_nan());
    let origin: Vec<f64> = (0..width).map(|j| first(j).unwrap_or(0.0)).collect();
    let add = |rows: std::ops::Range<usize>, _: &mut Vec<f64>, sums: MatMut<f64>| {
        let [mut shifted, mut weights, mut gaps] = [(); 3].map(|()| vec![0.0; width]);
        for row in rows {
            let (cells, weight) = (&cells[row * width..][..width], weight(row));
            for (j, (cell, origin)) in cells.iter().zip(&origin[..width]).enumerate() {
                shifted[j] += if cell.is_nan() { 0.0 } else { weight * (cell - origin) };
                weights[j] += if cell.is_nan() { 0.0 } else { weight };
                gaps[j] += f64::from(cell.is_nan());
            }
        }
        for (mut sum, part) in sums.col_iter_mut().zip([shifted, weights, gaps]) {
            sum += faer::ColRef::from_slice(&part);
        }
    };
    let (sums, _) = sum_over_blocks((width, 3), 0..cells.len() / width, 1024, 8 * cells.len(), add);
    let shift = |j: usize| if sums[(j, 1)] > 0.0 { sums[(j, 0)] / sums[(j, 1)] } else { 0.0 };
    (0..width).map(|j| (origin[j] + shift(j), sums[(j, 2)] as usize)).unzip()
}

fn medians(sets: &Sets, rows: Pick) -> Vec<f64> {
    let strips = sets
        .views
        .iter()
        .flat_map(|view| chunks(view.shape().1, 8).map(|strip| view.columns(strip)));
    let of_strip = |strip: crate::View| {
        let mut values = Mat::zeros(rows.len(), strip.shape().1);
        strip.copy_shifted(rows, &vec![0.0; values.ncols()], values.as_mut());
        let mut present = Vec::with_capacity(rows.len());
        let column = |j| {
            let weights = rows.iter().map(|row| sets.weight(row));
            let weighted = values.col_as_slice(j).iter().copied().zip(weights);
            present.clear();
            present.extend(weighted.filter(|(value, _)| !value.is_nan()));
            crate::weighted_median(&mut present)
        };
        (0..values.ncols()).map(column).collect::<Vec<_>>()
    };
    fan_out(strips, 16 * rows.len() * sets.schema.width(), of_strip).concat()
}

impl Fills {
    pub fn record_in(self, mut model: Model) -> Model {
        let cells: usize = self.missing.iter().sum();
        if cells > 0 {
            let rule = self.rule.name();
            let caution = if model.centring.slopes.is_some() {
                " Where both sets have gaps in the same rows, those rows keep the covariates' \
                 effect; compare with dropping them."
            } else {
                ""
            };
            let message =
                format!("{cells} missing cells were filled with their column's {rule}.{caution}");
            model.notes.insert(0, Note::new(NoteKind::Imputed, message));
        }
        model.missing = self.missing;
        model.centring.fill = Some(self.values);
        model
    }
}
