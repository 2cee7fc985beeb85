//! The variables' loadings: as bars, and in the correlation circle.

use super::Figure;
use super::draw::{GREY, colour, figure, label, layout, line, ranged, series, ticks};
use crate::digest::{in_detail, shown_variables, strongest};
use cca_core::Analysis;
use kuva::prelude::*;
use unicode_width::UnicodeWidthStr;

const MOST_SETS: usize = 6;
const CIRCLE_POINTS: usize = 300;
const CIRCLE_LABELS: usize = 14;

pub(super) fn bars(analysis: &Analysis) -> Vec<Figure> {
    let sets = analysis.model.sets();
    let bars = |component: usize| {
        let (mut rows, mut caption, mut first) = (
            Vec::new(),
            vec!["A loading is a variable's correlation with its own set's score.".to_owned()],
            0,
        );
        let mut cuts = Vec::new();
        for (index, set) in sets.iter().enumerate().take(MOST_SETS) {
            let (mut shown, _) = shown_variables(analysis, *set, component);
            shown.truncate(24 / sets.len().min(MOST_SETS));
            cuts.extend((shown.len() < set.block().width()).then(|| {
                format!("{} of {} in {}", shown.len(), set.block().width(), set.block().name())
            }));
            let loading = |j: usize| set.loadings()[(j, component)];
            shown.sort_by(|&a, &b| loading(b).total_cmp(&loading(a)));
            rows.extend(
                shown
                    .into_iter()
                    .map(|j| (index, label(&set.block().variable(j), 22), loading(j), first + j)),
            );
            first += set.block().width();
        }
        rows.reverse();
        caption.extend((!cuts.is_empty()).then(|| format!("Shown: {}.", cuts.join(", "))));
        let plot = rows.iter().fold(BarPlot::new(), |plot, (set, name, loading, _)| {
            plot.with_colored_bar(name, *loading, colour(*set))
        });
        let mut plots = vec![plot.with_horizontal(true).into()];
        if let Some(result) = &analysis.bootstrap {
            let ends = rows.iter().zip(1..).map(|(row, y)| {
                [&result.loadings.low, &result.loadings.high]
                    .map(|ends| (ends[(row.3, component)], f64::from(y)))
            });
            plots.extend(
                ends.filter(|ends| ends[0].0.is_finite()).map(|ends| line(ends, "#1a1a1a", 1.5)),
            );
            caption.push("Lines are 95% bootstrap intervals.".into());
        }
        caption.extend(
            (sets.len() > MOST_SETS).then(|| format!("Only the first {MOST_SETS} sets are shown.")),
        );
        let entry = |(index, set): (usize, &cca_core::SetFit)| LegendEntry {
            label: label(set.block().name(), 16),
            color: colour(index).into(),
            shape: LegendShape::Rect,
            dasharray: None,
        };
        let layout = layout(
            &plots[..1],
            &format!("Loadings on component {}", component + 1),
            (120.0 + 17.0 * rows.len() as f64).max(300.0),
        )
        .with_x_axis_min(-1.0)
        .with_x_axis_max(1.0)
        .with_x_tick_step(0.5)
        .with_x_label("loading")
        .with_legend_entries(sets.iter().enumerate().take(MOST_SETS).map(entry).collect());
        figure(format!("loadings-{}", component + 1), caption.join(" "), plots, layout)
    };
    (0..in_detail(analysis).min(2)).map(bars).collect()
}

/// Capitals are wider, so fewer of them fit beside the circle.
fn side_label(name: &str) -> String {
    label(
        name,
        17 - name
            .chars()
            .take(17)
            .filter(|letter| letter.is_uppercase() || "mw".contains(*letter))
            .count()
            .saturating_sub(4)
            / 2,
    )
}

/// Names stand in a column on each side, so that they cannot collide.
pub(super) fn circle(analysis: &Analysis) -> Option<Figure> {
    let sets = analysis.model.sets();
    if analysis.model.components() < 2 {
        return None;
    }
    let ring = |radius: f64| {
        (0..=120)
            .map(move |step| (f64::from(step) * 3.0).to_radians().sin_cos())
            .map(move |(sin, cos)| (radius * cos, radius * sin))
    };
    let mut plots = vec![
        line(ring(1.0), GREY, 1.0),
        line(ring(0.5), "#dddddd", 1.0),
        line([(-1.0, 0.0), (1.0, 0.0)], "#dddddd", 1.0),
        line([(0.0, -1.0), (0.0, 1.0)], "#dddddd", 1.0),
    ];
    let (mut named, mut dots, mut drawn) = (Vec::new(), Vec::new(), 0);
    for (index, set) in sets.iter().enumerate().take(MOST_SETS) {
        let at = |j: usize| (set.loadings()[(j, 0)], set.loadings()[(j, 1)]);
        let shown = strongest(0..set.block().width(), CIRCLE_POINTS, |j| at(j).0.hypot(at(j).1));
        named.extend(
            shown
                .iter()
                .take(CIRCLE_LABELS / sets.len().min(MOST_SETS))
                .map(|&j| (at(j), side_label(&set.block().variable(j)))),
        );
        dots.push(
            series(index, shown.iter().map(|&j| at(j)))
                .with_size(3.5)
                .with_marker_opacity(0.75)
                .with_legend(label(set.block().name(), 16))
                .into(),
        );
        drawn += shown.len();
    }
    named.sort_by(|a, b| a.0.1.total_cmp(&b.0.1));
    let mut notes = Vec::new();
    for side in [-1.0, 1.0] {
        let own: Vec<_> = named.iter().filter(|((x, _), _)| (*x >= 0.0) == (side > 0.0)).collect();
        let mut floor = -1.0_f64;
        for (rank, (point, name)) in own.iter().enumerate() {
            let y = point.1.max(floor).min(1.0 - 0.14 * (own.len() - 1 - rank) as f64);
            floor = y + 0.14;
            // The name is centred, so the line goes on to about where it begins.
            let end = (1.52 - 0.034 * name.width() as f64).max(1.05);
            plots.push(line([*point, (side * 1.05, y), (side * end, y)], "#bbbbbb", 0.7));
            notes.push(TextAnnotation::new(name, side * 1.6, y - 0.04).with_font_size(11));
        }
    }
    plots.extend(dots);
    let within = || ticks(|value| (value.abs() < 1.01).then(|| format!("{value}")));
    let layout = ranged(layout(&plots, "Correlation circle", 440.0), [-2.2, 2.2], [-1.15, 1.15])
        .with_equal_aspect()
        .with_show_grid(false)
        .with_legend_position(LegendPosition::OutsideBottomColumns)
        .with_x_tick_step(1.0)
        .with_y_tick_step(0.5)
        .with_x_tick_format(within())
        .with_y_tick_format(within())
        .with_x_label("loading on component 1")
        .with_y_label("loading on component 2");
    let total: usize = sets.iter().map(|set| set.block().width()).sum();
    let omitted = match (drawn < total, named.len()) {
        (true, named) => format!(
            " Of {total} variables, the {drawn} farthest out are drawn and {named} are named."
        ),
        (false, named) if named < total => format!(" The {named} farthest out are named."),
        _ => String::new(),
    };
    let caption =
        format!("Variables near the rim are well described by the first two components.{omitted}");
    Some(figure("circle", caption, plots, notes.into_iter().fold(layout, Layout::with_annotation)))
}
