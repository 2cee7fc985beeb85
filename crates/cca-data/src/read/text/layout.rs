//! A table's separator, header and column kinds, from its first lines.

use super::records::Record;
use super::sample::{Class, Sample};
use super::{Records, Text};
use crate::error::excerpt;
use crate::read::{ColumnInfo, Kind, Role, unnamed};
use crate::{DataError, Result, limits};
use std::ops::Range;

/// Stands for the separator of a file with one column.
const NO_SEPARATOR: u8 = 0;

pub(super) struct Layout {
    pub separator: u8,
    pub first_line: u64,
    pub columns: Vec<ColumnInfo>,
    /// Rows may end in one more separator.
    pub trailing: bool,
    /// The lines under the header that describe the columns.
    descriptions: Range<u64>,
    /// It stands between the `!` lines of a GEO file.
    enclosed: bool,
}

/// Whether the names are just `0, 1, 2…` or `1, 2, 3…`, as pandas writes them.
fn counts_columns(names: &[String]) -> bool {
    let numbers = || {
        names.iter().skip(usize::from(names[0].is_empty())).map(|name| name.parse::<usize>().ok())
    };
    (0..=1).any(|first| numbers().zip(first..).all(|(name, count)| name == Some(count)))
}

/// The line after a GEO file's `!series_matrix_table_begin`, or its like.
fn enclosed_start(head: &str) -> Option<u64> {
    let at = head.find("_table_begin")?;
    let line = head[..at].rsplit(['\n', '\r']).next()?;
    line.starts_with('!').then(|| 2 + super::chunks::count_lines(&head.as_bytes()[..at]))
}

impl Layout {
    pub fn of(text: &Text, head: &str) -> Result<Self> {
        let start = enclosed_start(head);
        let sample = Self::best_sample(text, head, start.unwrap_or(1));
        limits::check_columns(&text.name, sample.width)?;
        Ok(Self { enclosed: start.is_some(), ..Self::of_sample(text, head, &sample)? })
    }

    pub fn ends_table(&self, record: &Record) -> bool {
        self.enclosed
            && record.field(0).starts_with(b"!")
            && record.field(0).trim_ascii().ends_with(b"_table_end")
    }

    pub fn left_out(&self, unit: &str) -> impl Iterator<Item = String> {
        let Range { start, end } = self.descriptions;
        let descriptions = (start < end).then(|| match end - start {
            1 => format!("a description of the columns ({unit} {start})"),
            _ => format!("descriptions of the columns ({unit}s {start} to {})", end - 1),
        });
        self.enclosed.then(|| "the lines that begin with !".into()).into_iter().chain(descriptions)
    }

    fn best_sample(text: &Text, head: &str, start: u64) -> Sample {
        let sample = |separator| Sample::new(text, head, start, separator);
        let best = |separators: &[u8]| {
            let present =
                separators.iter().rev().filter(|separator| head.as_bytes().contains(separator));
            present
                .map(|&separator| sample(separator))
                .filter_map(|sample| Some((sample.merit()?, sample)))
                .max_by_key(|(merit, _)| *merit)
        };
        match text.options.separator {
            Some(separator) => sample(separator),
            None => match best(&Records::SEPARATORS[..4]) {
                Some((_, split))
                    if text.options.header != Some(false)
                        && split.halves_decimals(|| sample(NO_SEPARATOR)) =>
                {
                    sample(NO_SEPARATOR)
                }
                Some((1.., tabs)) if tabs.separator == b'\t' => tabs.or_blanks(|| sample(b' ')),
                Some((1.., sample)) => sample,
                other => best(b" ")
                    .filter(|(merit, _)| *merit > 0)
                    .or(other)
                    .map_or_else(|| sample(NO_SEPARATOR), |(_, sample)| sample),
            },
        }
    }

    fn of_sample(text: &Text, head: &str, sample: &Sample) -> Result<Self> {
        let empty =
            || DataError::unusable(&text.name, "holds no table; check that it was saved whole");
        let (named, first_data) = (sample.header(), sample.first_data());
        let top =
            named.or(first_data).or((!sample.rows.is_empty()).then_some(0)).ok_or_else(empty)?;
        let mut names = sample.fields(head, top);
        match (text.options.header, named) {
            (Some(false), _) => {
                let start =
                    if sample.rows[top].is_comment() { first_data.unwrap_or(top) } else { top };
                let name = |(index, numeric): (usize, Option<bool>)| {
                    numeric.map(|_| unnamed(index)).unwrap_or_default()
                };
                let names = sample.numeric(start).into_iter().enumerate().map(name).collect();
                return Ok(Self::with_names(sample, head, names, start, sample.rows[start].line));
            }
            (None, None) if first_data.is_some() && !counts_columns(&names) => {
                return Err(DataError::AmbiguousHeader {
                    place: text.place(sample.rows[top].line),
                });
            }
            _ => {}
        }
        // Under a transposed table's header such lines are labels of the samples, and stay.
        let described =
            if text.options.transposed.is_empty() { sample.descriptions(top) } else { 0 };
        let (from, first_line) = (top + 1 + described, sample.rows[top + described].next_line);
        // NumPy writes its header as a comment.
        if names[0] == "#" && names.len() > sample.width {
            names.remove(0);
        } else if sample.rows[top].is_comment() && names[0].len() > 1 {
            names[0] = names[0][1..].trim().into();
        }
        if names.len() + 1 == sample.width && sample.has_row_names(from) {
            names.insert(0, String::new());
        }
        let descriptions = sample.rows[top].next_line..first_line;
        Ok(Self { descriptions, ..Self::with_names(sample, head, names, from, first_line) })
    }

    /// A nameless last column without values is only a separator that ends each line.
    fn with_names(
        sample: &Sample,
        head: &str,
        names: Vec<String>,
        from: usize,
        first_line: u64,
    ) -> Self {
        let mut columns = Self::columns(sample, head, names, from);
        let rows_trail = sample.width == columns.len() + 1
            && sample.full_rows(from).all(|row| row.classes.last() == Some(&Class::Empty));
        let trailing = rows_trail
            || columns.len() > 1 && columns.pop_if(|last| last.kind == Kind::Void).is_some();
        Self {
            separator: sample.separator,
            first_line,
            columns,
            trailing,
            descriptions: 0..0,
            enclosed: false,
        }
    }

    fn columns(sample: &Sample, head: &str, names: Vec<String>, from: usize) -> Vec<ColumnInfo> {
        let numeric = sample.numeric(from);
        let example = sample
            .rows
            .len()
            .checked_sub(1)
            .map(|last| sample.fields(head, from.midpoint(last + 1).min(last)))
            .unwrap_or_default();
        let first_in_use = numeric
            .iter()
            .zip(&names)
            .position(|(numeric, name)| numeric.is_some() || !name.is_empty());
        let column = |(index, name): (usize, String)| {
            let kind = match (name.is_empty(), numeric.get(index).copied().flatten()) {
                (true, None) => Kind::Void,
                (_, Some(false)) => Kind::Text(format!(
                    "text such as {:?}",
                    excerpt(example.get(index).map_or("", String::as_str))
                )),
                _ => Kind::Number { bits: 64 },
            };
            let labels_rows = name.is_empty() && Some(index) == first_in_use;
            ColumnInfo {
                name: if name.is_empty() && !labels_rows { unnamed(index) } else { name },
                role: if labels_rows { Role::RowLabels } else { Role::Variable },
                is_category: false,
                groups_rows: false,
                kind,
            }
        };
        names.into_iter().enumerate().map(column).collect()
    }
}
