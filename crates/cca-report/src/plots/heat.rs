//! Heat maps: the correlations between the sets' variables, and the tuning grid.

use super::draw::{figure, label, layout, line};
use super::{Exhibit, Figure};
use crate::digest::TuningGrid;
use crate::format::short;
use cca_core::Model;
use cca_core::table::Table;
use kuva::prelude::*;
use std::sync::Arc;

/// Blue through white to red. kuva spans the data's range, so this puts white at zero.
fn diverging(rows: &[Vec<f64>]) -> ColorMap {
    let (low, high) = rows
        .iter()
        .flatten()
        .fold((1.0_f64, -1.0_f64), |(low, high), value| (low.min(*value), high.max(*value)));
    let reach = low.abs().max(high.abs()).max(0.1);
    ColorMap::Custom(Arc::new(move |share| {
        let value = (low + share * (high - low)) / reach;
        let end = if value < 0.0 { [33.0, 102.0, 172.0] } else { [178.0, 24.0, 43.0] };
        let [red, green, blue] =
            end.map(|end: f64| (250.0 + (end - 250.0) * value.abs().min(1.0)) as u8);
        format!("#{red:02x}{green:02x}{blue:02x}")
    }))
}

pub(super) fn between_sets(model: &Model, exhibit: &Exhibit) -> Option<Figure> {
    let (correlations, sets) =
        (exhibit.moments.as_ref()?.cross_correlations(), model.schema().sets());
    let rows: Vec<Vec<f64>> =
        correlations.row_iter().rev().map(|row| row.iter().copied().collect()).collect();
    let [mut down, across] = [0, 1].map(|set| {
        exhibit.variables[set]
            .iter()
            .map(|&j| label(&sets[set].variable(j), 18))
            .collect::<Vec<_>>()
    });
    down.reverse();
    let omitted = match down.len() + across.len() < sets[0].width() + sets[1].width() {
        true => format!(
            " Shown are those with the largest loadings: {} of {} and {} of {}.",
            down.len(),
            sets[0].width(),
            across.len(),
            sets[1].width()
        ),
        false => String::new(),
    };
    let height = (240.0 + 15.0 * down.len() as f64).max(400.0);
    let plots = vec![
        Heatmap::new()
            .with_color_map(diverging(&rows))
            .with_data(rows)
            .with_labels(down.clone(), across.clone())
            .into(),
    ];
    let layout = layout(&plots, "Correlations between the sets", height)
        .with_x_categories(across)
        .with_y_categories(down)
        .with_x_tick_rotate(-60.0)
        .with_tick_size(11)
        .with_show_grid(false);
    let unadjusted =
        if model.schema().covariates().is_some() { ", before covariates are removed" } else { "" };
    Some(figure(
        "heat-map",
        format!(
            "Variables of {} (down) against {} (across){unadjusted}.{omitted}",
            sets[0].name(),
            sets[1].name()
        ),
        plots,
        layout,
    ))
}

pub(super) fn tuning(table: &Table) -> Option<Figure> {
    let Some(grid) = TuningGrid::of(table) else { return tuning_path(table) };
    let [down, across] =
        grid.axes.each_ref().map(|axis| axis.iter().copied().map(short).collect::<Vec<_>>());
    let (x, y) = ((grid.chosen % across.len() + 1) as f64, (grid.chosen / across.len() + 1) as f64);
    let frame = [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0), (-1.0, -1.0)]
        .map(|(dx, dy)| (x + 0.45 * dx, y + 0.45 * dy));
    let heat = Heatmap::new()
        .with_data(grid.scores.chunks(across.len()).map(<[f64]>::to_vec))
        .with_color_map(ColorMap::Viridis)
        .with_labels(down.clone(), across.clone());
    let plots = vec![heat.into(), line(frame, "#000000", 2.5)];
    let layout = layout(&plots[..1], &label(&table.title, 40), 440.0)
        .with_x_categories(across)
        .with_y_categories(down)
        .with_x_tick_rotate(-45.0)
        .with_show_grid(false)
        .with_y_label(label(grid.names[0], 36))
        .with_x_label(label(grid.names[1], 36));
    Some(figure(
        "tuning",
        "Held-out correlation of the first pair at each setting; the frame marks the choice.",
        plots,
        layout,
    ))
}

/// Three or more sets are tuned along one line.
fn tuning_path(table: &Table) -> Option<Figure> {
    let setting = &table.columns.first()?.name;
    let points = table
        .numbers(setting)?
        .iter()
        .zip(table.numbers("held_out_correlation")?)
        .filter(|(value, _)| **value > 0.0);
    let points: Vec<(f64, f64)> = points.map(|(value, score)| (*value, *score)).collect();
    let plots = vec![
        line(points.clone(), super::draw::colour(0), 1.5),
        super::draw::series(0, points).with_size(4.0).into(),
    ];
    let layout = layout(&plots, &label(&table.title, 40), 400.0)
        .with_log_x()
        .with_x_label(label(setting, 36))
        .with_y_label("held-out correlation");
    Some(figure(
        "tuning",
        "Held-out correlation of the first pair at each setting; the highest was chosen.",
        plots,
        layout,
    ))
}
