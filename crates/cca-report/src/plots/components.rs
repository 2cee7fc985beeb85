//! Quantities by component: the correlations, and their stability between halves.

use super::Figure;
use super::draw::{GREY, colour, figure, layout, line, ranged, series, ticks};
use cca_core::Analysis;
use cca_core::validate::Estimate;
use kuva::prelude::*;

const MOST_COMPONENTS: usize = 12;

/// A name, and for each component a value with the ends of its bar.
type Series = (&'static str, Vec<[f64; 3]>);

fn with_spread(estimates: &[Estimate]) -> Vec<[f64; 3]> {
    estimates
        .iter()
        .map(|&Estimate { mean, spread }| [mean, mean - spread, mean + spread])
        .collect()
}

fn by_component(
    name: &str,
    title: &str,
    caption: &str,
    all: Vec<Series>,
    null: Option<f64>,
) -> Figure {
    let all: Vec<Series> = all
        .into_iter()
        .filter(|(_, values)| values.iter().any(|value| value[0].is_finite()))
        .collect();
    let total = all.iter().map(|(_, values)| values.len()).max().unwrap_or(1);
    let (shown, mut plots, mut lowest) = (total.min(MOST_COMPONENTS), Vec::new(), 0.0_f64);
    for (index, (name, values)) in all.iter().enumerate() {
        let shift = 0.2 * (index as f64 - (all.len() - 1) as f64 / 2.0);
        let placed = || {
            (1..)
                .zip(&values[..shown])
                .map(|(component, value)| (f64::from(component) + shift, *value))
                .filter(|(_, value)| value[0].is_finite())
        };
        let bars = placed().filter(|(_, [_, low, high])| low.is_finite() && high.is_finite());
        plots.extend(bars.map(|(x, [_, low, high])| {
            line([(x, low.max(-1.0)), (x, high.min(1.0))], colour(index), 1.5)
        }));
        plots.push(
            series(index, placed().map(|(x, value)| (x, value[0])))
                .with_size(4.5)
                .with_legend(*name)
                .into(),
        );
        lowest = placed().flat_map(|(_, value)| value).fold(lowest, f64::min);
    }
    let across = [0.4, shown as f64 + 0.6];
    plots.extend(null.map(|null| {
        LinePlot::new()
            .with_data(across.map(|x| (x, null)))
            .with_color(GREY)
            .with_dashed()
            .with_legend("chance")
            .into()
    }));
    plots.insert(0, line(across.map(|x| (x, 0.0)), GREY, 0.8));
    let layout = ranged(layout(&plots, title, 440.0), across, [lowest.max(-1.0) - 0.04, 1.04])
        .with_x_label("component")
        .with_x_tick_step(1.0)
        .with_y_tick_step(0.2)
        .with_x_tick_format(ticks(|value| Some(format!("{value:.0}"))));
    let omitted = if shown < total {
        format!(" The first {shown} of {total} components are shown.")
    } else {
        String::new()
    };
    figure(name, format!("{caption}{omitted}"), plots, layout)
}

pub(super) fn correlations(analysis: &Analysis) -> Figure {
    let ends = |k: usize| {
        analysis.bootstrap.as_ref().map_or([f64::NAN; 2], |result| {
            [result.correlations[k].low, result.correlations[k].high]
        })
    };
    let in_sample = analysis
        .model
        .correlations()
        .iter()
        .enumerate()
        .map(|(k, r)| [*r, ends(k)[0], ends(k)[1]])
        .collect();
    let held_out = analysis.cross_validation.as_ref().map(|result| {
        let with_ends = result.held_out.iter().zip(&result.intervals);
        (
            "held out",
            with_ends.map(|(estimate, ends)| [estimate.mean, ends.low, ends.high]).collect(),
        )
    });
    let null = analysis.permutation.as_ref().and_then(|result| result.null_correlation);
    let caption = [
        Some("In-sample correlations are inflated."),
        analysis.bootstrap.as_ref().map(|_| "Their bars are 95% intervals, corrected for that."),
        held_out
            .as_ref()
            .map(|_| "Held-out ones are what new rows would give, with 95% intervals."),
        null.map(
            |_| "In 95% of shuffles the first in-sample correlation stays below the dashed line.",
        ),
    ];
    let caption = caption.into_iter().flatten().collect::<Vec<_>>().join(" ");
    by_component(
        "correlations",
        "Correlations by component",
        &caption,
        [("in sample", in_sample)].into_iter().chain(held_out).collect(),
        null,
    )
}

pub(super) fn stability(analysis: &Analysis) -> Option<Figure> {
    let result = analysis.split_half.as_ref()?;
    let all = [
        ("weights", &result.weight_similarity),
        ("loadings", &result.loading_similarity),
        ("held-out r", &result.held_out_correlation),
    ];
    let caption = format!(
        "How alike two halves' weights and loadings are (1 is identical), and each half's \
         correlation on the other; ± the spread over {} splits.",
        result.repeats
    );
    Some(by_component(
        "split-half",
        "Split-half stability",
        &caption,
        all.map(|(name, estimates)| (name, with_spread(estimates))).into(),
        None,
    ))
}
