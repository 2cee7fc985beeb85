//! A sheet as tab-separated text, so that titles, headers and gaps follow the rules of text.

use super::Origin;
use super::sheet_marks::SheetMarks;
use super::text::Text;
use crate::{DataError, DecimalMark, ReadOptions, Result, limits};
use calamine::{Cell, DataRef, DataType, Reader, SheetVisible, Xlsx};
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Write};

const FORMAT: &str = "xlsx";

/// Stands for a number's decimal mark until that of the text cells is known.
const MARK: &str = "\0";

fn check_unpacked_size(origin: &Origin, name: &str) -> Result<()> {
    let mut archive = zip::ZipArchive::new(origin.open().map_err(DataError::io(name))?)
        .map_err(DataError::corrupt(name, FORMAT))?;
    limits::UNPACKED_BYTES.check(
        name,
        archive.decompressed_size().map_or(0, |size| size.try_into().unwrap_or(usize::MAX)),
    )?;
    // The shared strings are held whole.
    limits::SHARED_TEXT_BYTES
        .check(name, archive.by_name("xl/sharedStrings.xml").map_or(0, |part| part.size() as usize))
}

/// A sheet's cells as lines of fields, which lack only the tabs that would make them equally long.
#[derive(Default)]
struct Lines {
    text: String,
    /// For each row that has cells: its number, how many fields it has, and where it begins.
    rows: Vec<(u32, u32, usize)>,
    width: u32,
    marks: SheetMarks,
}

impl Lines {
    fn push_text(&mut self, text: &str) {
        let text = text.replace(['\t', '\r', '\n', '\0'], " ");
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
                let (year, month, day, hour, minute, second, _) = moment.to_ymd_hms_milli();
                let text = format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}");
                self.text += text.trim_end_matches(" 00:00:00");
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
            self.push(value);
            self.marks.see(row, column as usize, value);
            self.rows.push((row, column + 1, start));
            self.width = self.width.max(column + 1);
            limits::SHEET_CELLS.check(name, self.rows.len() * self.width as usize)?;
        }
        Ok(())
    }

    /// Another thread writes each run of cells while the next is parsed.
    fn of(book: &mut Xlsx<BufReader<File>>, sheet: &str, name: &str) -> Result<Self> {
        const RUN: usize = 1 << 14;
        let corrupt = DataError::corrupt(name, FORMAT);
        let mut reader = book.worksheet_cells_reader(sheet).map_err(&corrupt)?;
        let mut parse = || {
            let cells = std::iter::from_fn(|| reader.next_cell().transpose());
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

    fn spooled(&self, mark: Option<DecimalMark>) -> io::Result<File> {
        let mark = if mark == Some(DecimalMark::Comma) { "," } else { "." };
        let ends = self.rows.iter().skip(1).map(|row| row.2).chain([self.text.len()]);
        let (mut spool, mut next) = (BufWriter::with_capacity(1 << 16, tempfile::tempfile()?), 0);
        for (&(row, fields, start), end) in self.rows.iter().zip(ends) {
            // A sheet cannot tell a blank line from a row of empty cells.
            let empty_rows =
                if self.width > 1 { "\t\n" } else { "\n" }.repeat((row - next) as usize);
            let padding = "\t".repeat((self.width - fields) as usize);
            writeln!(spool, "{empty_rows}{}{padding}", self.text[start..end].replace(MARK, mark))?;
            next = row + 1;
        }
        Ok(spool.into_inner()?)
    }
}

pub(super) fn as_text(origin: &Origin, name: &str, options: &ReadOptions) -> Result<Text> {
    check_unpacked_size(origin, name)?;
    let file = origin.open().map_err(DataError::io(name))?;
    let mut book = Xlsx::new(BufReader::new(file)).map_err(DataError::corrupt(name, FORMAT))?;
    let all = book.sheet_names();
    let sheets: Vec<String> = match options.sheets.first() {
        Some(wanted) => {
            let numbered = || all.get(wanted.parse::<usize>().ok()?.checked_sub(1)?);
            let unknown = || {
                DataError::unusable(
                    name,
                    format!(
                        "has no sheet {wanted:?}; its sheets are {}",
                        cca_core::short_list(&all)
                    ),
                )
            };
            vec![
                all.iter()
                    .find(|sheet| sheet.trim().to_lowercase() == wanted.trim().to_lowercase())
                    .or_else(numbered)
                    .ok_or_else(unknown)?
                    .clone(),
            ]
        }
        None => book
            .sheets_metadata()
            .iter()
            .filter(|sheet| sheet.visible == SheetVisible::Visible)
            .map(|sheet| sheet.name.clone())
            .collect(),
    };
    let filled = sheets
        .iter()
        .map(|sheet| Lines::of(&mut book, sheet, name))
        .find(|lines| !lines.as_ref().is_ok_and(|lines| lines.rows.is_empty()));
    let lines = filled.transpose()?.unwrap_or_default();
    let decimal =
        options.decimal.map_or_else(|| lines.marks.elected(name), |mark| Ok(Some(mark)))?;
    let options =
        ReadOptions { separator: Some(b'\t'), encoding: None, decimal, ..options.clone() };
    let spool = Origin::Spool(lines.spooled(decimal).map_err(DataError::io(name))?);
    Ok(Text::new(spool, name, &options)?.of_sheet())
}
