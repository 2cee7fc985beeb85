//! The report as one self-contained page.

use crate::escape::{shortened, visible};
use crate::format::{Grid, short};
use crate::{Exhibit, Report, digest};
use cca_core::note::short_list;
use maud::{DOCTYPE, Markup, PreEscaped, html};

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";

fn table(grid: &Grid) -> Markup {
    html! {
        div.scroll {
            table {
                thead { tr {
                    @for column in &grid.columns {
                        th.number[column.numeric] { (visible(&column.heading)) }
                    }
                } }
                tbody {
                    @for row in 0..grid.rows() {
                        tr {
                            @for column in &grid.columns {
                                td.number[column.numeric] { (shortened(&column.cells[row], 80)) }
                            }
                        }
                    }
                }
            }
        }
        @if !grid.caption.is_empty() { p.caption { (visible(&grid.caption)) } }
    }
}

impl Report<'_> {
    fn making(&self) -> Vec<(String, String)> {
        let (analysis, model) = (&*self.analysis, &self.analysis.model);
        let rows = format!(
            "{} read, {} used, {} dropped",
            model.rows_read(),
            model.rows(),
            model.rows_read().saturating_sub(model.rows())
        );
        let settings = model
            .parameters()
            .iter()
            .filter(|(_, values)| values.iter().any(|value| value.is_finite()));
        let settings = settings.map(|(name, values)| {
            format!("; {name} {}", short_list(values.iter().copied().map(short)))
        });
        let checks: Vec<String> = [
            analysis.cross_validation.as_ref().map(|result| {
                format!("{} × {}-fold cross-validation", result.repeats, result.folds)
            }),
            analysis
                .split_half
                .as_ref()
                .map(|result| format!("{} splits into halves", result.repeats)),
            analysis.permutation.as_ref().map(|result| format!("{} permutations", result.draws)),
            analysis.bootstrap.as_ref().map(|result| format!("{} bootstrap draws", result.draws)),
        ]
        .into_iter()
        .flatten()
        .collect();
        let own = [
            ("Rows", rows),
            ("Method", [self.title()].into_iter().chain(settings).collect()),
            ("Checks", if checks.is_empty() { "none".into() } else { checks.join(", ") }),
            ("Version", format!("cca {}", env!("CARGO_PKG_VERSION"))),
        ];
        own.into_iter()
            .map(|(what, value)| (what.into(), value))
            .chain(self.provenance.iter().cloned())
            .collect()
    }

    /// The report as a page with inline plots, which makes no request and runs no script.
    /// The plots of scores and of the variables' correlations need an [`Exhibit`] of the rows.
    pub fn to_html(&self, exhibit: Option<&Exhibit>) -> String {
        let analysis = &*self.analysis;
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta http-equiv="Content-Security-Policy" content=(POLICY);
                    link rel="icon" href="data:,";
                    title { (visible(&self.title())) }
                    style { (PreEscaped(include_str!("page.css"))) }
                }
                body {
                    h1 { (visible(&self.title())) }
                    p.scope { (visible(&self.scope())) }
                    p.verdict { (analysis.verdict) }
                    h2 { "Correlations" }
                    (table(&digest::headline(analysis)))
                    @if analysis.all_notes().next().is_some() {
                        h3 { "Notes" }
                        ul { @for note in analysis.all_notes() { li { (visible(&note.message)) } } }
                    }
                    h2 { "Plots" }
                    div.figures {
                        @for plot in self.figures(exhibit) {
                            figure id=(plot.name) {
                                (PreEscaped(&plot.svg))
                                figcaption { (visible(&plot.caption)) }
                            }
                        }
                    }
                    h2 { "Tables" }
                    @for grid in digest::details(analysis) {
                        h3 { (visible(&grid.title)) }
                        (table(&grid))
                    }
                    h2 { "How this was made" }
                    dl {
                        @for (what, value) in self.making() {
                            dt { (visible(&what)) }
                            dd { (shortened(&value, 4000)) }
                        }
                    }
                }
            }
        };
        page.into_string() + "\n"
    }
}
