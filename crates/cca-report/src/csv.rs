//! Tables as CSV at full precision, in which no text can act as a spreadsheet formula.

use crate::visible;
use cca_core::table::{Table, Values};
use cca_core::threads::{chunks, fan_out};
use std::io::{self, Write};

/// Text that could start a formula gets an apostrophe. A semicolon is quoted too, since some
/// spreadsheets split there.
fn push_text(line: &mut String, text: &str) {
    let text = visible(text);
    let formula = text.trim_start().starts_with(['=', '+', '-', '@'])
        && !text.parse::<f64>().is_ok_and(f64::is_finite);
    let quote = if text.contains([',', ';', '"']) { "\"" } else { "" };
    line.extend([quote, if formula { "'" } else { "" }, &text.replace('"', "\"\""), quote]);
}

fn write_header(table: &Table, mut out: impl Write) -> io::Result<()> {
    let mut line = String::new();
    for column in &table.columns {
        push_text(&mut line, &column.name);
        line.push(',');
    }
    line.pop();
    writeln!(out, "{line}")
}

/// Writes the rows. An undefined number is an empty cell.
///
/// # Errors
/// Those of `out`.
pub fn write_rows(table: &Table, mut out: impl Write) -> io::Result<()> {
    let width = table.columns.len().max(1);
    let lines = |rows: std::ops::Range<usize>| {
        let (mut text, mut digits) =
            (String::with_capacity(20 * width * rows.len()), zmij::Buffer::new());
        for row in rows {
            for column in &table.columns {
                match &column.values {
                    Values::Text(cells) => push_text(&mut text, &cells[row]),
                    Values::Count(cells) => text += &cells[row].to_string(),
                    Values::Number(cells) if cells[row].is_finite() => {
                        text += digits.format_finite(cells[row])
                    }
                    // A lone empty cell would read as a blank line, which is skipped.
                    Values::Number(_) if width == 1 => text += "\"\"",
                    Values::Number(_) => {}
                }
                text.push(',');
            }
            text.pop();
            text.push('\n');
        }
        text
    };
    for run in chunks(table.rows(), (1 << 20) / width) {
        let parts = chunks(run.len(), (1 << 13) / width)
            .map(|part| run.start + part.start..run.start + part.end);
        fan_out(parts, 128 * width * run.len(), lines)
            .iter()
            .try_for_each(|text| out.write_all(text.as_bytes()))?;
    }
    Ok(())
}

/// Writes the column names and the rows.
///
/// # Errors
/// Those of `out`.
pub fn write(table: &Table, mut out: impl Write) -> io::Result<()> {
    write_header(table, &mut out)?;
    write_rows(table, out)
}
