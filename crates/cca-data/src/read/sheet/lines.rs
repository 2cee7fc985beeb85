//! A sheet's cells as lines of tab-separated fields.

use super::FORMAT;
use super::marks::SheetMarks;
use super::regions::Regions;
use crate::read::UNCALCULATED;
use crate::{DataError, DecimalMark, Result, limits};
use calamine::{Cell, CellErrorType, DataRef, DataType, Dimensions, Xlsx};
use std::fs::File;
use std::io::{BufReader, BufWriter, Write};

/// Stands for a number's decimal mark until that of the text cells is known.
const MARK: &str = "\0";

/// A sheet's cells as lines of fields, which lack only the tabs that would make them equally long.
#[derive(Default)]
pub(super) struct Lines {
    text: String,
    /// For each row that has cells: its number, how many fields it has, and where it begins.
    rows: Vec<(u32, u32, usize)>,
    width: u32,
    /// The bytes of all text cells, each of which may repeat a long shared string.
    text_bytes: usize,
    pub marks: SheetMarks,
}

impl Lines {
    fn push_text(&mut self, text: &str) {
        let text = text.replace(['\t', '\r', '\n', '\0'], " ");
        self.text_bytes += text.len();
        let quote = if text.contains('"') { "\"" } else { "" };
        self.text.extend([quote, &text.replace('"', "\"\""), quote]);
    }

    fn push(&mut self, value: &DataRef) {
        match value {
            DataRef::Float(value) => {
                let mut digits = zmij::Buffer::new();
                let digits = digits.format(*value).trim_end_matches(".0");
                match digits.split_once('.') {
                    Some((whole, fraction)) => self.text.extend([whole, MARK, fraction]),
                    None => self.text += digits,
                }
            }
            DataRef::Int(value) => self.text += &value.to_string(),
            DataRef::Bool(value) => self.text += &value.to_string(),
            DataRef::SharedString(text) => self.push_text(text),
            DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
                self.push_text(text);
            }
            DataRef::DateTime(moment) => {
                let (year, month, day, hour, minute, second, milli) = moment.to_ymd_hms_milli();
                self.text += &cca_core::labels::canonical(&format!(
                    "{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}.{milli:03}"
                ));
            }
            DataRef::Error(error) => self.text += &error.to_string(),
            DataRef::Empty => {}
        }
    }

    fn extend(&mut self, cells: &[Cell<DataRef>], name: &str) -> Result<()> {
        for cell in cells {
            let ((row, column), value) = (cell.get_position(), cell.get_value());
            if value.is_empty() || value.get_string() == Some("") {
                continue;
            }
            if self.rows.last().is_some_and(|last| (row, column) < (last.0, last.1))
                || row >= 1 << 20
                || column >= 1 << 14
            {
                return Err(DataError::corrupt(name, FORMAT)("its cells are out of order"));
            }
            let (_, fields, start) =
                self.rows.pop_if(|last| last.0 == row).unwrap_or((row, 0, self.text.len()));
            self.text.extend(std::iter::repeat_n('\t', (column + 1 - fields.max(1)) as usize));
            limits::reserve(&mut self.text, value.get_string().map_or(0, str::len), "the sheet")?;
            self.push(value);
            self.marks.see(row, column as usize, value);
            self.rows.push((row, column + 1, start));
            self.width = self.width.max(column + 1);
            limits::SHARED_TEXT_BYTES.check(name, self.text_bytes)?;
            limits::SHEET_CELLS.check(name, self.rows.len() * self.width as usize)?;
        }
        Ok(())
    }

    /// Another thread writes each run of cells while the next is parsed. In a workbook that is
    /// `uncalculated`, a formula's 0 only holds the place of its value.
    pub fn of(
        book: &mut Xlsx<BufReader<File>>,
        sheet: &str,
        name: &str,
        uncalculated: bool,
    ) -> Result<Self> {
        const RUN: usize = 1 << 14;
        let corrupt = DataError::corrupt(name, FORMAT);
        let mut reader = book.worksheet_cells_reader(sheet).map_err(&corrupt)?;
        let mut parse = || {
            let cells = std::iter::from_fn(|| reader.next_cell_with_formula_metadata().transpose());
            let cells = cells.map(|cell| {
                cell.map(|cell| {
                    let lacks_value =
                        cell.value.is_empty() || uncalculated && cell.value == DataRef::Float(0.0);
                    let marker = || DataRef::Error(CellErrorType::Other(UNCALCULATED.into()));
                    Cell::new(
                        cell.pos,
                        if cell.formula.is_some() && lacks_value { marker() } else { cell.value },
                    )
                })
            });
            cells.take(RUN).collect::<Result<Vec<_>, _>>().map_err(&corrupt)
        };
        let (mut lines, mut cells) = (Self::default(), parse()?);
        while cells.len() == RUN {
            let mut written = Ok(());
            let next = rayon::in_place_scope(|scope| {
                scope.spawn(|_| written = lines.extend(&cells, name));
                parse()
            });
            cells = written.and(next)?;
        }
        lines.extend(&cells, name).map(|()| lines)
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// The lines in a temporary file, with merged cells filled and totals removed.
    pub fn spooled(
        &self,
        mark: Option<DecimalMark>,
        regions: &Regions,
        name: &str,
    ) -> Result<File> {
        let io = DataError::io(name);
        let mark = if mark == Some(DecimalMark::Comma) { "," } else { "." };
        let ends = self.rows.iter().skip(1).map(|row| row.2).chain([self.text.len()]);
        let mut spool = BufWriter::with_capacity(1 << 16, tempfile::tempfile().map_err(&io)?);
        let (mut merged, mut open) = (regions.merged.iter().peekable(), Vec::new());
        let (mut next, mut text_bytes) = (0, self.text_bytes);
        for (&(row, count, start), end) in self.rows.iter().zip(ends) {
            let mut line = std::borrow::Cow::from(&self.text[start..end]);
            let mut padding = (self.width - count) as usize;
            open.retain(|(region, _): &(&Dimensions, &str)| region.end.0 >= row);
            let begins = merged.peek().is_some_and(|region| region.start.0 <= row);
            let totals =
                regions.totals.iter().filter(|own| (own.start.0..=own.end.0).contains(&row));
            if begins || !open.is_empty() || totals.clone().next().is_some() {
                let mut fields: Vec<&str> = self.text[start..end].split('\t').collect();
                fields.resize(self.width as usize, "");
                while let Some(region) = merged.next_if(|region| region.start.0 <= row) {
                    let value =
                        fields.get(region.start.1 as usize).filter(|_| region.start.0 == row);
                    open.extend(value.map(|value| (region, *value)));
                }
                let stands_alone = fields.iter().filter(|field| !field.is_empty()).count() == 1;
                for (region, value) in &open {
                    // What spans columns may be a heading, and would pass for a row.
                    let is_number = value.replace(MARK, ".").parse::<f64>().is_ok();
                    let last =
                        if is_number && !stands_alone { region.end.1 } else { region.start.1 };
                    text_bytes += fill(&mut fields, region.start.1, last, value);
                }
                totals.for_each(|region| _ = fill(&mut fields, region.start.1, region.end.1, ""));
                limits::SHARED_TEXT_BYTES.check(name, text_bytes)?;
                (line, padding) = (fields.join("\t").into(), 0);
            }
            // A sheet cannot tell a blank line from a row of empty cells.
            let empty_rows =
                if self.width > 1 { "\t\n" } else { "\n" }.repeat((row - next) as usize);
            writeln!(spool, "{empty_rows}{}{}", line.replace(MARK, mark), "\t".repeat(padding))
                .map_err(&io)?;
            next = row + 1;
        }
        spool.into_inner().map_err(|error| io(error.into()))
    }
}

/// Puts `value` in the fields from `first` to `last`, and returns about how many bytes that adds.
fn fill<'a>(fields: &mut [&'a str], first: u32, last: u32, value: &'a str) -> usize {
    let fields = fields.iter_mut().take(last as usize + 1).skip(first as usize);
    fields.map(|field| *field = value).count() * (value.len() + 1)
}
