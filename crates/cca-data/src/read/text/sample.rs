//! A table's first lines, split at one separator, and what they look like.

use super::{Cell, Cells, Records, Text, trimmed};
use crate::missing::spellings;
use crate::read::{MOST_DESCRIPTIONS, UNCALCULATED};
use std::collections::HashSet;

const SAMPLE_LINES: usize = 200;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Class {
    Empty,
    Missing,
    Number,
    Text,
}

/// A line that is not blank.
pub(super) struct Row {
    pub line: u64,
    pub next_line: u64,
    pub classes: Vec<Class>,
    first: String,
}

impl Row {
    fn count(&self, class: Class) -> usize {
        self.classes.iter().filter(|own| **own == class).count()
    }

    pub fn is_comment(&self) -> bool {
        self.first.starts_with('#') && self.classes[0] == Class::Text
    }

    /// QIIME and BIOM begin their header so, as in `#SampleID`.
    fn is_marked_header(&self) -> bool {
        self.is_comment()
            && self.first[1..].starts_with(char::is_alphabetic)
            && self.classes.len() > 1
    }
}

/// The first lines, split at one separator.
pub(super) struct Sample {
    pub separator: u8,
    pub rows: Vec<Row>,
    /// The commonest number of fields.
    pub width: usize,
}

impl Sample {
    pub fn new(text: &Text, head: &str, start: u64, separator: u8) -> Self {
        let (cells, declared) = (Cells(text.options.decimal), spellings(&text.options.missing));
        let (mut records, mut rows) = (Self::from_line(head, separator, start), Vec::new());
        let class = |field: &[u8]| match cells.read(field) {
            Cell::Number(_) | Cell::Ambiguous => Class::Number,
            Cell::Missing if trimmed(field).is_empty() => Class::Empty,
            Cell::Missing => Class::Missing,
            Cell::Text if declared(trimmed(field)) => Class::Missing,
            Cell::Text if field == UNCALCULATED.as_bytes() => Class::Number,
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

    pub fn full_rows(&self, from: usize) -> impl Iterator<Item = &Row> + Clone {
        self.rows[from..].iter().filter(|row| row.classes.len() == self.width)
    }

    /// For each column, whether numbers outnumber text from row `from` on; `None` if it has
    /// neither.
    pub fn numeric(&self, from: usize) -> Vec<Option<bool>> {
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
    pub fn first_data(&self) -> Option<usize> {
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
    /// else does, or if it is marked as a header and has more names, or heads a table without numbers.
    pub fn header(&self) -> Option<usize> {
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
            let marked = row.is_marked_header() && row.classes.len() == self.width;
            let last_wins =
                row.is_comment() && !marked || first_data.is_some() && self.separator == b' ';
            // Below a header of names, a row that lacks all its numbers is no second header.
            let lacks_numbers = row.count(Class::Missing) > 0
                && row
                    .classes
                    .iter()
                    .zip(&numeric)
                    .all(|(class, numeric)| *numeric != Some(true) || *class != Class::Text);
            (
                !row.is_comment() || marked,
                names(row),
                marked == first_data.is_none(),
                !lacks_numbers,
                if last_wins { *index } else { usize::MAX - index },
            )
        };
        candidates.max_by_key(rank).map(|(index, _)| index)
    }

    /// How many lines under the header at `top` describe the columns: those with text, and nothing
    /// else, in the columns of numbers; and comments without numbers.
    pub fn descriptions(&self, top: usize) -> usize {
        let numeric = self.numeric(self.first_data().unwrap_or(self.rows.len()));
        let describes = |row: &&Row| {
            let cells = row.classes.iter().zip(&numeric).filter(|(_, own)| **own == Some(true));
            let count = |class| cells.clone().filter(|(own, _)| **own == class).count();
            // A variable may have no unit.
            let (texts, empty) = (count(Class::Text), count(Class::Empty));
            self.fits(row) && texts > empty && texts + empty == cells.count()
                || row.is_comment() && row.count(Class::Number) == 0
        };
        let below = &self.rows[top + 1..];
        let count = below.iter().take(MOST_DESCRIPTIONS + 1).take_while(describes).count();
        if count > MOST_DESCRIPTIONS || count == below.len() { 0 } else { count }
    }

    /// Whether it has a header, and that and all rows below it are equally wide, but for row names.
    fn is_regular(&self) -> bool {
        self.header().is_some_and(|top| {
            let short =
                self.rows[top].classes.len() + 1 == self.width && self.has_row_names(top + 1);
            self.full_rows(top).count() + usize::from(short) == self.rows.len() - top
        })
    }

    /// The number of fields below the header that hold text.
    fn texts(&self) -> usize {
        let from = self.header().map_or(0, |top| top + 1);
        self.full_rows(from).map(|row| row.count(Class::Text)).sum()
    }

    /// This split at tabs, or that at `blanks` and tabs alike if the file mixes the two: if under the
    /// same header it is regular where this is not, or makes numbers of what is text here.
    pub fn or_blanks(self, blanks: impl FnOnce() -> Self) -> Self {
        if self.is_regular() && self.texts() == 0 {
            return self;
        }
        let (blanks, line) = (blanks(), |own: &Self| own.header().map(|top| own.rows[top].line));
        let same_header = line(&self).is_none_or(|ours| line(&blanks) == Some(ours));
        let better = !self.is_regular() || blanks.texts() < self.texts();
        if same_header && better && blanks.is_regular() { blanks } else { self }
    }

    /// How well this separator explains the lines: the numbers that it finds in a regular table.
    pub fn merit(&self) -> Option<usize> {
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
    pub fn halves_decimals(&self, unsplit: impl Fn() -> Self) -> bool {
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
    pub fn has_row_names(&self, from: usize) -> bool {
        let mut seen = HashSet::new();
        let is_fraction =
            |row: &Row| row.classes[0] == Class::Number && row.first.contains(['.', ',']);
        self.full_rows(from).all(|row| seen.insert(&row.first) && !is_fraction(row))
            && self.full_rows(from).any(|row| row.classes.last() != Some(&Class::Empty))
    }

    pub fn fields(&self, head: &str, index: usize) -> Vec<String> {
        let mut records = Self::from_line(head, self.separator, self.rows[index].line);
        records
            .next()
            .map(|record| record.fields().map(|field| trimmed(field).into()).collect())
            .unwrap_or_default()
    }
}
