//! Numbers and column names as people read them.

use cca_core::table::{Column, Table, Values};

const UNDEFINED: &str = "–";

fn heading(name: &str) -> String {
    let known = match name {
        "standardized_weight" => "std. weight",
        "cross_loading" => "cross-loading",
        "half_correlation" => "in half",
        "held_out_correlation" => "held out",
        "std_error" => "std. error",
        "held_out_low" => "held-out 95%",
        "correlation_low" => "95% interval",
        "loading_low" => "loading 95%",
        "weight_low" => "std. weight 95%",
        "f" => "F",
        "wilks" => "Wilks",
        _ => return name.replace('_', " "),
    };
    known.into()
}

/// Four significant digits, without zeros that say nothing.
pub(crate) fn short(value: f64) -> String {
    let rounded: f64 = format!("{value:.3e}").parse().unwrap_or(value);
    if value == 0.0 || (1e-4..1e7).contains(&value.abs()) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}

pub(crate) fn number(column: &str, value: f64) -> String {
    let is_p = column == "p" || column.ends_with("_p");
    match value.abs() {
        size if !size.is_finite() => UNDEFINED.into(),
        _ if column == "evidence" => format!("{value:.2}").replace("-0.00", "0.00"),
        _ if column.starts_with("df") => ((value * 100.0).round() / 100.0).to_string(),
        ..1e-300 if is_p => "<1e-300".into(),
        ..1e-4 if is_p => format!("{value:.1e}"),
        size if size >= 1e6
            || size > 0.0
                && size < 1e-3
                && ["weight", "wilks", "value", "criterion"].contains(&column) =>
        {
            format!("{value:.3e}")
        }
        100.0.. => format!("{value:.1}"),
        // No minus sign on a zero.
        ..5e-5 => "0.0000".into(),
        _ => format!("{value:.4}"),
    }
}

pub(crate) fn interval(low: f64, high: f64) -> String {
    if low.is_finite() && high.is_finite() {
        format!("[{low:.2}, {high:.2}]").replace("-0.00", "0.00")
    } else {
        UNDEFINED.into()
    }
}

/// A table of text, as the text, Markdown and HTML reports show it.
#[derive(Debug, Clone, Default)]
pub(crate) struct Grid {
    pub title: String,
    pub columns: Vec<GridColumn>,
    pub caption: String,
}

#[derive(Debug, Clone)]
pub(crate) struct GridColumn {
    pub heading: String,
    pub cells: Vec<String>,
    pub numeric: bool,
}

impl GridColumn {
    fn new(name: &str, values: &Values, cells: Vec<String>) -> Self {
        Self { heading: heading(name), cells, numeric: !matches!(values, Values::Text(_)) }
    }
}

impl Grid {
    /// The listed rows. A spread joins the column before it, as does the upper end of an interval;
    /// columns without a defined value are left out.
    pub fn of(table: &Table, rows: &[usize]) -> Self {
        let cells = |Column { name, values }: &Column| {
            let (spread, high) = (
                table.numbers(&format!("{name}_spread")),
                name.strip_suffix("_low").and_then(|stem| table.numbers(&format!("{stem}_high"))),
            );
            let cell = |&row: &usize| match (
                values,
                spread.map(|spread| spread[row]).filter(|spread| spread.is_finite()),
                high,
            ) {
                (Values::Text(cells), ..) => cells[row].to_string(),
                (Values::Count(cells), ..) => cells[row].to_string(),
                (Values::Number(cells), _, Some(high)) => interval(cells[row], high[row]),
                (Values::Number(cells), Some(spread), _) => {
                    format!("{:.3} ± {spread:.3}", cells[row]).replace("-0.000", "0.000")
                }
                (Values::Number(cells), ..) => number(name, cells[row]),
            };
            GridColumn::new(name, values, rows.iter().map(cell).collect())
        };
        let joined = |name: &str| {
            [("_spread", ""), ("_high", "_low")].iter().any(|(own, other)| {
                name.strip_suffix(own)
                    .is_some_and(|stem| table.numbers(&format!("{stem}{other}")).is_some())
            })
        };
        Self::of_columns(
            table,
            table.columns.iter().filter(|column| !joined(&column.name)).map(cells),
        )
    }

    /// The listed rows of a table whose column names come from a method and the user's sets, and so
    /// imply nothing. Columns that begin with one of the `settings` get significant digits.
    pub fn verbatim(table: &Table, rows: &[usize], settings: &[&str]) -> Self {
        let column = |Column { name, values }: &Column| {
            let is_setting =
                settings.iter().chain(&["last_change"]).any(|own| name.starts_with(own));
            let cell = |&row: &usize| match values {
                Values::Text(cells) => cells[row].to_string(),
                Values::Count(cells) => cells[row].to_string(),
                Values::Number(cells) if is_setting && cells[row].is_finite() => short(cells[row]),
                Values::Number(cells) => number(name, cells[row]),
            };
            GridColumn::new(name, values, rows.iter().map(cell).collect())
        };
        Self::of_columns(table, table.columns.iter().map(column))
    }

    fn of_columns(table: &Table, columns: impl Iterator<Item = GridColumn>) -> Self {
        let defined = |column: &GridColumn| {
            !column.numeric || column.cells.iter().any(|cell| cell != UNDEFINED)
        };
        Self {
            title: table.title.clone(),
            columns: columns.filter(defined).collect(),
            caption: String::new(),
        }
    }

    pub fn whole(table: &Table) -> Self {
        Self::of(table, &(0..table.rows()).collect::<Vec<_>>())
    }

    /// Adds a sentence to the caption.
    pub fn saying(mut self, sentence: impl AsRef<str>) -> Self {
        self.caption = format!("{} {}", self.caption, sentence.as_ref()).trim().into();
        self
    }

    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, |column| column.cells.len())
    }
}
