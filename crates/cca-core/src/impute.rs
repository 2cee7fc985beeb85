//! Mean and median imputation.

use crate::input::{Pick, check_cells};
use crate::note::{Note, NoteKind};
use crate::threads::{chunks, fan_out};
use crate::{Impute, Model, OwnedSets, Result, Sets};
use faer::Mat;

/// For each column, the value that fills its gaps and how many it had.
pub(crate) struct Fills {
    rule: Impute,
    values: Vec<f64>,
    missing: Vec<usize>,
}

/// Learns the fills from `rows`, and returns those rows filled.
pub(crate) fn learn(rule: Impute, sets: &Sets, rows: Pick) -> Result<(OwnedSets, Fills)> {
    let strips = sets
        .views
        .iter()
        .flat_map(|view| chunks(view.shape().1, 8).map(|strip| view.columns(strip)));
    let learned = fan_out(strips, 16 * rows.len() * sets.schema.width(), |strip| {
        let mut values = Mat::zeros(rows.len(), strip.shape().1);
        strip.copy_shifted(rows, &vec![0.0; values.ncols()], values.as_mut());
        let mut present = Vec::with_capacity(rows.len());
        let column = |j| {
            let weighted = values
                .col_as_slice(j)
                .iter()
                .zip(rows.iter())
                .map(|(value, row)| (*value, sets.weight(row)));
            present.clear();
            present.extend(weighted.filter(|(value, _)| !value.is_nan()));
            (centre(rule, &mut present), rows.len() - present.len())
        };
        (0..values.ncols()).map(column).collect::<Vec<_>>()
    });
    let (values, missing): (Vec<f64>, _) = learned.into_iter().flatten().unzip();
    // A filled covariate would leave its confounding in those rows.
    if let Some((block, view)) = sets.schema.covariates().zip(sets.covariate_view()) {
        check_cells(block, view, rows, f64::is_nan)?;
    }
    if !values.iter().all(|fill| fill.is_finite()) {
        sets.check_cells(rows, f64::is_infinite)?;
    }
    let mut filled = OwnedSets::pick(sets, rows)?;
    for row in filled.values_mut() {
        row.iter_mut()
            .zip(&values)
            .for_each(|(cell, fill)| *cell = if cell.is_nan() { *fill } else { *cell });
    }
    Ok((filled, Fills { rule, values, missing }))
}

/// A column without values becomes constant, and so gets weight 0.
fn centre(rule: Impute, present: &mut [(f64, f64)]) -> f64 {
    let Some(&(first, first_weight)) = present.first() else { return 0.0 };
    let total: f64 = present.iter().map(|(_, weight)| weight).sum();
    // An infinite value must show in the result.
    if rule == Impute::Mean || present.iter().any(|(value, _)| value.is_infinite()) {
        return first
            + present.iter().map(|(value, weight)| weight * (value - first)).sum::<f64>() / total;
    }
    let by_value = |a: &(f64, f64), b: &(f64, f64)| a.0.total_cmp(&b.0);
    if present.iter().all(|(_, weight)| *weight == first_weight) {
        let (below, above) = ((present.len() - 1) / 2, present.len() / 2);
        let mut ranked = |rank| present.select_nth_unstable_by(rank, by_value).1.0;
        return ranked(below).midpoint(ranked(above));
    }
    present.sort_unstable_by(by_value);
    let reaching = |share: f64| {
        let mut sum = 0.0;
        present
            .iter()
            .find(|(_, weight)| {
                sum += weight;
                sum >= share * total
            })
            .map_or(first, |(value, _)| *value)
    };
    reaching(0.5 - 1e-12).midpoint(reaching(0.5 + 1e-12))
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
