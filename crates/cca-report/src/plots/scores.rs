//! The rows' scores: scatter plots of each pair, and a box plot by label.

use super::draw::{colour, figure, label, layout, series};
use super::exhibit::{COMPONENTS, Point};
use super::{Exhibit, Figure};
use crate::digest::in_detail;
use crate::format::short;
use cca_core::Analysis;
use kuva::prelude::*;
use std::collections::BTreeMap;

const MOST_GROUPS: usize = 12;

type Group<'a> = (String, Vec<&'a Point<'a>>);

/// The points by label. Many numbers become quartiles; of many names, the rarest go together.
fn groups<'a>(points: &'a [Point]) -> Vec<Group<'a>> {
    let mut by_label: BTreeMap<Option<&str>, Vec<&Point>> = BTreeMap::new();
    points.iter().for_each(|point| by_label.entry(point.label).or_default().push(point));
    let unlabelled = by_label.remove(&None).map(|points| ("(missing)".to_owned(), points));
    let mut groups: Vec<Group> = by_label
        .into_iter()
        .map(|(label, points)| (label.unwrap_or_default().into(), points))
        .collect();
    let value = |label: &str| label.parse::<f64>().ok().filter(|value| value.is_finite());
    let numeric = groups.iter().all(|(label, _)| value(label).is_some());
    if numeric {
        groups.sort_by(|a, b| {
            value(&a.0).partial_cmp(&value(&b.0)).unwrap_or(std::cmp::Ordering::Equal)
        });
    }
    if groups.len() > MOST_GROUPS && numeric {
        let (total, mut before) = (groups.iter().map(|group| group.1.len()).sum::<usize>(), 0);
        let quartiles: Vec<(usize, Group)> = groups
            .into_iter()
            .map(|group| {
                before += group.1.len();
                (4 * (before - group.1.len()) / total, group)
            })
            .collect();
        let merged = |run: &[(usize, Group<'_>)]| {
            let [low, high] = [&run[0], &run[run.len() - 1]]
                .map(|(_, (label, _))| short(value(label).unwrap_or(0.0)));
            format!("{low} to {high}")
        };
        groups = quartiles
            .chunk_by(|a, b| a.0 == b.0)
            .map(|run| (merged(run), run.iter().flat_map(|(_, group)| group.1.clone()).collect()))
            .collect();
    } else if groups.len() > MOST_GROUPS {
        groups.sort_by_key(|group| std::cmp::Reverse(group.1.len()));
        let rare = groups.split_off(MOST_GROUPS - 1);
        groups.sort_by(|a, b| a.0.cmp(&b.0));
        groups.push((
            format!("({} others)", rare.len()),
            rare.into_iter().flat_map(|group| group.1).collect(),
        ));
    }
    groups.extend(unlabelled);
    groups
}

pub(super) fn figures(analysis: &Analysis, exhibit: &Exhibit) -> Vec<Figure> {
    let points = exhibit.points();
    let (model, groups) = (&analysis.model, groups(&points));
    let (sets, colour_by) = (model.schema().sets(), exhibit.colour_by.as_deref());
    let sampled = if points.len() < model.rows() {
        format!(" A random {} of the {} rows are drawn.", points.len(), model.rows())
    } else {
        String::new()
    };
    let axis = |set: usize, component: usize| {
        format!("{} score {}", label(sets[set].name(), 36), component + 1)
    };
    let size = match points.len() {
        ..100 => 4.2,
        100..600 => 3.2,
        _ => 2.2,
    };
    let scatter = |other: usize, component: usize| {
        let plot = |(index, (name, points)): (usize, &Group)| {
            let plot = series(
                index,
                points
                    .iter()
                    .map(|point| (point.scores[0][component], point.scores[other][component])),
            )
            .with_size(size)
            .with_marker_opacity(0.7);
            Plot::from(if colour_by.is_some() { plot.with_legend(label(name, 20)) } else { plot })
        };
        let plots: Vec<Plot> = groups.iter().enumerate().map(plot).collect();
        // The first set's pairs lead that table.
        let of_pair =
            model.tables().iter().find(|table| table.name == "pair_correlations").and_then(
                |table| {
                    table.numbers("correlation")?.get((other - 1) * model.components() + component)
                },
            );
        let title = format!(
            "Pair {}: r = {:.2}",
            component + 1,
            of_pair.unwrap_or(&model.correlations()[component])
        );
        let mut layout = layout(&plots, &title, 440.0)
            .with_x_label(axis(0, component))
            .with_y_label(axis(other, component));
        if let Some(name) = colour_by {
            layout = layout.with_legend_title(label(name, 14));
        }
        let name = if sets.len() == 2 {
            format!("scores-{}", component + 1)
        } else {
            format!("scores-{}-set-{}", component + 1, other + 1)
        };
        figure(
            name,
            format!("Each point is a row, at its in-sample scores.{sampled}"),
            plots,
            layout,
        )
    };
    let mut figures = vec![scatter(1, 0)];
    figures.extend(colour_by.map(|name| {
        let scores =
            |points: &[&Point]| points.iter().map(|point| point.scores[0][0]).collect::<Vec<_>>();
        // The first group goes on top.
        let rows = || groups.iter().enumerate().rev();
        let boxes = rows().fold(BoxPlot::new(), |plot, (_, (name, points))| {
            plot.with_group(label(name, 20), scores(points))
        });
        let strips = rows().fold(StripPlot::new(), |plot, (_, (name, points))| {
            plot.with_group(label(name, 20), scores(points))
        });
        let strips = strips
            .with_group_colors(rows().map(|(index, _)| colour(index)))
            .with_point_size(size - 0.4)
            .with_jitter(0.5)
            .with_marker_opacity(0.8);
        let plots = vec![
            boxes.with_color("#c4c4c4").with_horizontal(true).into(),
            strips.with_horizontal(true).into(),
        ];
        let layout = layout(&plots, &format!("First score by {}", label(name, 30)), 440.0)
            .with_x_label(axis(0, 0));
        // kuva takes the strips' range from the wrong axis.
        let ends = points
            .iter()
            .map(|point| point.scores[0][0])
            .fold([0.0_f64; 2], |[low, high], score| [low.min(score), high.max(score)]);
        let layout =
            layout.with_x_axis_min((ends[0] - 0.1).floor()).with_x_axis_max((ends[1] + 0.1).ceil());
        figure(
            "box-1",
            format!("Boxes span the middle half of each group, around its median.{sampled}"),
            plots,
            layout,
        )
    }));
    figures.extend((2..sets.len().min(4)).map(|other| scatter(other, 0)));
    figures.extend(
        (1..in_detail(analysis).clamp(2, COMPONENTS).min(model.components()))
            .map(|component| scatter(1, component)),
    );
    figures
}
