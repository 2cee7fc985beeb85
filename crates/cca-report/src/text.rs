//! The report for a terminal.

use crate::escape::{shortened, visible};
use crate::format::{Grid, GridColumn};
use crate::{Report, digest};
use std::fmt;
use unicode_width::UnicodeWidthStr;

const WIDTH: usize = 80;
const NAME_WIDTH: usize = 28;
const GAP: &str = "  ";

fn paragraph(f: &mut fmt::Formatter, text: &str, first: &str, rest: &str) -> fmt::Result {
    let options = textwrap::Options::new(WIDTH)
        .initial_indent(first)
        .subsequent_indent(rest)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    writeln!(f, "{}", textwrap::fill(&visible(text), options))
}

/// The heading and cells, padded to one width.
fn padded(column: &GridColumn) -> Vec<String> {
    let cells: Vec<String> = [&column.heading]
        .into_iter()
        .chain(&column.cells)
        .map(|cell| shortened(cell, NAME_WIDTH))
        .collect();
    let width = cells.iter().map(|cell| cell.width()).max().unwrap_or(0);
    let pad = |cell: String| {
        let padding = " ".repeat(width - cell.width());
        if column.numeric { padding + &cell } else { cell + &padding }
    };
    cells.into_iter().map(pad).collect()
}

/// Columns that do not fit go on below, beside the first column again.
fn table(f: &mut fmt::Formatter, grid: &Grid) -> fmt::Result {
    writeln!(f, "\n{}", visible(&grid.title))?;
    let columns: Vec<Vec<String>> = grid.columns.iter().map(padded).collect();
    let Some((key, mut rest)) = columns.split_first() else { return Ok(()) };
    loop {
        let mut used = GAP.len() + key[0].width();
        let fitting = rest
            .iter()
            .take_while(|column| {
                used += GAP.len() + column[0].width();
                used <= WIDTH
            })
            .count();
        let part;
        (part, rest) = rest.split_at(fitting.max(1).min(rest.len()));
        for row in 0..=grid.rows() {
            let line: String =
                [key].into_iter().chain(part).flat_map(|column| [GAP, &column[row]]).collect();
            writeln!(f, "{}", line.trim_end())?;
        }
        if rest.is_empty() {
            break;
        }
        writeln!(f)?;
    }
    if grid.caption.is_empty() { Ok(()) } else { paragraph(f, &grid.caption, GAP, GAP) }
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let analysis = &*self.analysis;
        paragraph(f, &format!("{}: {}", self.title(), self.scope()), "", "")?;
        writeln!(f)?;
        paragraph(f, &analysis.verdict.to_string(), "", "")?;
        table(f, &digest::headline(analysis))?;
        if analysis.all_notes().next().is_some() {
            writeln!(f, "\nNotes")?;
        }
        analysis.all_notes().try_for_each(|note| paragraph(f, &note.message, "  - ", "    "))?;
        digest::details(analysis).iter().try_for_each(|grid| table(f, grid))
    }
}
