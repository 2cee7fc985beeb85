//! What all plots share: colours, safe labels, and the way to SVG.

use super::Figure;
use crate::escape::shortened;
use kuva::prelude::*;

/// Okabe and Ito's colours, which colour-blind readers can tell apart, without the faint yellow;
/// then five of Paul Tol's.
const COLOURS: [&str; 12] = [
    "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#333333", "#882255",
    "#999933", "#332288", "#44aa99", "#cc6677",
];
const MARKERS: [MarkerShape; 4] =
    [MarkerShape::Circle, MarkerShape::Triangle, MarkerShape::Square, MarkerShape::Diamond];
pub(super) const GREY: &str = "#888888";
pub(super) const WIDTH: f64 = 560.0;

pub(super) fn colour(index: usize) -> &'static str {
    COLOURS[index % COLOURS.len()]
}

/// Points in the colour and shape of series `index`.
pub(super) fn series(index: usize, points: impl IntoIterator<Item = (f64, f64)>) -> ScatterPlot {
    ScatterPlot::new()
        .with_data(points)
        .with_color(colour(index))
        .with_marker(MARKERS[index % MARKERS.len()])
}

pub(super) fn line(points: impl IntoIterator<Item = (f64, f64)>, colour: &str, width: f64) -> Plot {
    LinePlot::new().with_data(points).with_color(colour).with_stroke_width(width).into()
}

/// A user's text in at most `most` columns. kuva would read `$…$` as mathematics.
pub(super) fn label(text: &str, most: usize) -> String {
    shortened(text, most).replace('$', "\\$")
}

pub(super) fn layout(plots: &[Plot], title: &str, height: f64) -> Layout {
    Layout::auto_from_plots(plots)
        .with_title(title)
        .with_title_size(16)
        .with_width(WIDTH)
        .with_height(height)
        .with_legend_box(false)
}

/// Fixes both axes.
pub(super) fn ranged(layout: Layout, x: [f64; 2], y: [f64; 2]) -> Layout {
    layout.with_x_axis_min(x[0]).with_x_axis_max(x[1]).with_y_axis_min(y[0]).with_y_axis_max(y[1])
}

pub(super) fn ticks(label: impl Fn(f64) -> Option<String> + Send + Sync + 'static) -> TickFormat {
    TickFormat::Custom(std::sync::Arc::new(move |value| label(value).unwrap_or_default()))
}

pub(super) fn figure(
    name: impl Into<String>,
    caption: impl Into<String>,
    plots: Vec<Plot>,
    layout: Layout,
) -> Figure {
    let (name, scene) = (name.into(), render_multiple(plots, layout));
    let svg = kuva::backend::svg::SvgBackend::new().render_scene(&scene);
    let scalable = format!(r#"<svg viewBox="0 0 {} {}" role="img" "#, scene.width, scene.height);
    // kuva numbers its clip paths across the whole process, so that output would not repeat.
    let clip = svg
        .split_once(r#"<clipPath id=""#)
        .and_then(|(_, rest)| rest.split_once('"'))
        .map_or("kuva-clip", |(id, _)| id);
    let svg = svg
        .replacen("<svg ", &scalable, 1)
        .replace(&format!("id=\"{clip}\""), &format!("id=\"clip-{name}\""))
        .replace(&format!("\"url(#{clip})"), &format!("\"url(#clip-{name})"));
    Figure { name, caption: caption.into().trim().into(), svg }
}
