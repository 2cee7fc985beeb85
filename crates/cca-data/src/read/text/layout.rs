//! A table's separator, header and column kinds, from its first lines.

use super::{Cell, Cells, Records, Text, trimmed};
use crate::error::excerpt;
use crate::read::{ColumnInfo, Kind, unnamed};
use crate::{DataError, Result, limits};
use std::collections::HashSet;

const SAMPLE_LINES: usize = 200;
/// Stands for the separator of a file with one column.
const NO_SEPARATOR: u8 = 0;

pub(super) struct Layout {
    pub separator: u8,
    pub first_line: u64,
    pub columns: Vec<ColumnInfo>,
    /// Rows may end in one more separator.
    pub trailing: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Empty,
    Missing,
    Number,
    Text,
}

/// A line that is not blank.
struct Row {
    line: u64,
    next_line: u64,
    classes: Vec<Class>,
    first: String,
}

impl Row {
    fn count(&self, class: Class) -> usize {
        self.classes.iter().filter(|own| **own == class).count()
    }

    fn is_comment(&self) -> bool {
        self.first.starts_with('#') && self.classes[0] == Class::Text
    }
}

/// The first lines, split at one separator.
struct Sample {
    separator: u8,
    rows: Vec<Row>,
    /// The commonest number of fields.
    width: usize,
}

impl Sample {
    fn new(text: &Text, head: &str, separator: u8) -> Self {
        let (cells, mut records, mut rows) = (
            Cells::new(text.options.decimal, &text.options),
            Records::new(head, 1, separator),
            Vec::new(),
        );
        let class = |field: &[u8]| match cells.read(field) {
            Cell::Number(_) | Cell::Ambiguous => Class::Number,
            Cell::Missing if trimmed(field).is_empty() => Class::Empty,
            Cell::Missing => Class::Missing,
            Cell::Text => Class::Text,
        };
        let mut plain = 0;
        while plain < SAMPLE_LINES {
            let row = records.next().map(|record| {
                (
                    record.line,
                    record.spans_lines,
                    record.is_blank(),
                    record.fields().map(class).collect(),
                    trimmed(record.field(0)).to_owned(),
                )
            });
            match row {
                Some((line, true, .., first)) if first.starts_with('#') => {
                    records = Self::from_line(head, separator, line + 1)
                }
                Some((_, _, true, ..)) => {}
                Some((line, _, _, classes, first)) => {
                    let row = Row { line, next_line: records.line(), classes, first };
                    plain += usize::from(!row.is_comment() || rows.len() > 100 * SAMPLE_LINES);
                    rows.push(row);
                }
                // An open quote in a title is harmless; in a row it is reported when that is read.
                None if records.skip_line() => {}
                None => break,
            }
        }
        let plain: Vec<&Row> = rows.iter().filter(|row| !row.is_comment()).collect();
        let mut widths: Vec<usize> =
            plain[plain.len() / 3..].iter().map(|row| row.classes.len()).collect();
        widths.sort_unstable();
        let width = widths
            .chunk_by(|a, b| a == b)
            .max_by_key(|same| same.len())
            .map_or(rows.last().map_or(0, |row| row.classes.len()), |same| same[0]);
        Self { separator, rows, width }
    }

    fn from_line(head: &str, separator: u8, line: u64) -> Records<'_> {
        let mut records = Records::new(head, 1, separator);
        while records.line() < line && records.skip_line() {}
        records
    }

    fn full_rows(&self, from: usize) -> impl Iterator<Item = &Row> + Clone {
        self.rows[from..].iter().filter(|row| row.classes.len() == self.width)
    }

    /// For each column, whether numbers outnumber text from row `from` on; `None` if it has
    /// neither.
    fn numeric(&self, from: usize) -> Vec<Option<bool>> {
        let mut votes = vec![[0_usize; 2]; self.width];
        for row in self.full_rows(from) {
            for (votes, class) in votes.iter_mut().zip(&row.classes) {
                votes[0] += usize::from(*class == Class::Number);
                votes[1] += usize::from(*class == Class::Text);
            }
        }
        votes
            .into_iter()
            .map(|[numbers, texts]| (numbers + texts > 0).then_some(numbers >= texts))
            .collect()
    }

    /// The first row that has numbers, and no text, in the columns of numbers.
    fn first_data(&self) -> Option<usize> {
        let numeric = self.numeric(self.rows.len() / 2);
        self.rows.iter().position(|row| {
            let in_numeric = || {
                row.classes
                    .iter()
                    .zip(&numeric)
                    .filter(|(_, numeric)| **numeric == Some(true))
                    .map(|(class, _)| *class)
            };
            self.fits(row)
                && !row.is_comment()
                && in_numeric().any(|class| class == Class::Number)
                && in_numeric().all(|class| class != Class::Text)
        })
    }

    /// Whether a row is as wide as the table, give or take row names or a last separator.
    fn fits(&self, row: &Row) -> bool {
        row.classes.len().abs_diff(self.width) <= 1
    }

    /// Of the lines above the data, the one with the most names. A comment serves only if nothing
    /// else does.
    fn header(&self) -> Option<usize> {
        let first_data = self.first_data();
        let numeric = self.numeric(first_data.unwrap_or(0));
        let in_use = numeric.iter().flatten().count();
        let filled = |row: &Row| row.classes.len() - row.count(Class::Empty);
        let above = self.rows[..first_data.unwrap_or(self.rows.len())].iter().enumerate();
        let candidates = above.filter(|(_, row)| {
            self.fits(row)
                && (2 * filled(row) > in_use || row.classes[0] == Class::Empty && in_use <= 2)
        });
        let names = |row: &Row| {
            (row.count(Class::Text)
                + row.count(Class::Missing)
                + usize::from(row.classes[0] == Class::Empty))
            .min(self.width)
        };
        let rank = |(index, row): &(usize, &Row)| {
            // With spaces, a title's words pass for names; the header is then the last such line.
            let last_wins = row.is_comment() || first_data.is_some() && self.separator == b' ';
            // Below a header of names, a row that lacks all its numbers is no second header.
            let lacks_numbers = row.count(Class::Missing) > 0
                && row
                    .classes
                    .iter()
                    .zip(&numeric)
                    .all(|(class, numeric)| *numeric != Some(true) || *class != Class::Text);
            (
                !row.is_comment(),
                names(row),
                !lacks_numbers,
                if last_wins { *index } else { usize::MAX - index },
            )
        };
        candidates.max_by_key(rank).map(|(index, _)| index)
    }

    /// How well this separator explains the lines: the numbers that it finds in a regular table.
    fn merit(&self) -> Option<usize> {
        let start = self.header().or(self.first_data())?;
        let (top, regular) = (&self.rows[start], self.full_rows(start).count());
        let words = self.separator == b' '
            && top.classes.len() != self.width
            && !top.is_comment()
            && !self.has_row_names(start + 1);
        (self.width > 1 && 2 * regular >= self.rows.len() - start && !words)
            .then(|| self.full_rows(start).map(|row| row.count(Class::Number)).sum())
    }

    /// Whether this split cuts one column of numbers at their decimal commas.
    fn halves_decimals(&self, unsplit: impl Fn() -> Self) -> bool {
        let all_numbers = |whole: Self| {
            whole.header().is_some_and(|top| {
                whole.rows[top + 1..].iter().all(|row| row.count(Class::Text) == 0)
            })
        };
        (self.separator, self.width) == (b',', 2)
            && self.header().is_none_or(|top| self.rows[top].classes.len() == 1)
            && all_numbers(unsplit())
    }

    /// R writes a name before each row, and none above them.
    fn has_row_names(&self, from: usize) -> bool {
        let mut seen = HashSet::new();
        let is_fraction =
            |row: &Row| row.classes[0] == Class::Number && row.first.contains(['.', ',']);
        self.full_rows(from).all(|row| seen.insert(&row.first) && !is_fraction(row))
            && self.full_rows(from).any(|row| row.classes.last() != Some(&Class::Empty))
    }

    fn fields(&self, head: &str, index: usize) -> Vec<String> {
        let mut records = Self::from_line(head, self.separator, self.rows[index].line);
        records
            .next()
            .map(|record| record.fields().map(|field| trimmed(field).into()).collect())
            .unwrap_or_default()
    }
}

/// Whether the names are just `0, 1, 2…` or `1, 2, 3…`, as pandas writes them.
fn counts_columns(names: &[String]) -> bool {
    let numbers = || {
        names.iter().skip(usize::from(names[0].is_empty())).map(|name| name.parse::<usize>().ok())
    };
    (0..=1).any(|first| numbers().zip(first..).all(|(name, count)| name == Some(count)))
}

impl Layout {
    pub fn of(text: &Text, head: &str) -> Result<Self> {
        let sample = |separator| Sample::new(text, head, separator);
        let best = |separators: &[u8]| {
            let present =
                separators.iter().rev().filter(|separator| head.as_bytes().contains(separator));
            present
                .map(|&separator| sample(separator))
                .filter_map(|sample| Some((sample.merit()?, sample)))
                .max_by_key(|(merit, _)| *merit)
        };
        let sample = match text.options.separator {
            Some(separator) => sample(separator),
            None => match best(&Records::SEPARATORS[..4]) {
                Some((_, split))
                    if text.options.header != Some(false)
                        && split.halves_decimals(|| sample(NO_SEPARATOR)) =>
                {
                    sample(NO_SEPARATOR)
                }
                Some((merit, sample)) if merit > 0 => sample,
                other => best(b" ")
                    .filter(|(merit, _)| *merit > 0)
                    .or(other)
                    .map_or_else(|| sample(NO_SEPARATOR), |(_, sample)| sample),
            },
        };
        limits::COLUMNS.check(&text.name, sample.width)?;
        let empty =
            || DataError::unusable(&text.name, "holds no table; check that it was saved whole");
        let (named, first_data) = (sample.header(), sample.first_data());
        let top =
            named.or(first_data).or((!sample.rows.is_empty()).then_some(0)).ok_or_else(empty)?;
        let mut names = sample.fields(head, top);
        let first_line = match (text.options.header, named) {
            (Some(false), _) => {
                let start =
                    if sample.rows[top].is_comment() { first_data.unwrap_or(top) } else { top };
                let name = |(index, numeric): (usize, Option<bool>)| {
                    numeric.map(|_| unnamed(index)).unwrap_or_default()
                };
                let names = sample.numeric(start).into_iter().enumerate().map(name).collect();
                return Ok(Self::with_names(&sample, head, names, start, sample.rows[start].line));
            }
            (None, None) if first_data.is_some() && !counts_columns(&names) => {
                return Err(DataError::AmbiguousHeader {
                    place: text.place(sample.rows[top].line),
                });
            }
            _ => sample.rows[top].next_line,
        };
        // NumPy writes its header as a comment.
        if names[0] == "#" && names.len() > sample.width {
            names.remove(0);
        } else if sample.rows[top].is_comment() && names[0].len() > 1 {
            names[0] = names[0][1..].trim().into();
        }
        if names.len() + 1 == sample.width && sample.has_row_names(top + 1) {
            names.insert(0, String::new());
        }
        Ok(Self::with_names(&sample, head, names, top + 1, first_line))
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
        Self { separator: sample.separator, first_line, columns, trailing }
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
                (true, _) if Some(index) == first_in_use => Kind::RowNames,
                (_, Some(false)) => Kind::Text(format!(
                    "text such as {:?}",
                    excerpt(example.get(index).map_or("", String::as_str))
                )),
                _ => Kind::Number { bits: 64 },
            };
            ColumnInfo {
                name: if name.is_empty() && kind != Kind::RowNames { unnamed(index) } else { name },
                kind,
            }
        };
        names.into_iter().enumerate().map(column).collect()
    }
}
