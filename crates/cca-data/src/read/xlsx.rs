//! A sheet as tab-separated text, so that titles, headers and gaps follow the rules of text.

use super::Origin;
use super::text::Text;
use crate::{DataError, ReadOptions, Result, limits};
use calamine::{CellErrorType, DataRef, Reader, SheetVisible, Xlsx};
use std::fs::File;
use std::io::{BufReader, BufWriter, Write};

const FORMAT: &str = "xlsx";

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

fn field(value: &DataRef) -> String {
    let text = |text: &str| {
        let text = text.replace(['\t', '\r', '\n', '\0'], " ");
        if text.contains('"') { format!("\"{}\"", text.replace('"', "\"\"")) } else { text }
    };
    match value {
        DataRef::Int(value) => value.to_string(),
        DataRef::Float(value) => zmij::Buffer::new().format(*value).trim_end_matches(".0").into(),
        DataRef::Bool(value) => value.to_string(),
        DataRef::SharedString(value) => text(value),
        DataRef::String(value) | DataRef::DateTimeIso(value) | DataRef::DurationIso(value) => {
            text(value)
        }
        DataRef::DateTime(moment) => {
            let (year, month, day, hour, minute, second, _) = moment.to_ymd_hms_milli();
            format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
                .trim_end_matches(" 00:00:00")
                .into()
        }
        DataRef::Error(CellErrorType::NA) | DataRef::Empty => String::new(),
        DataRef::Error(error) => error.to_string(),
    }
}

/// Each row that has cells: its number, how many fields it has, and those.
fn rows(
    book: &mut Xlsx<BufReader<File>>,
    sheet: &str,
    name: &str,
) -> Result<Vec<(u32, u32, String)>> {
    let mut cells = book.worksheet_cells_reader(sheet).map_err(DataError::corrupt(name, FORMAT))?;
    let (mut rows, mut width) = (Vec::<(u32, u32, String)>::new(), 0);
    while let Some(cell) = cells.next_cell().map_err(DataError::corrupt(name, FORMAT))? {
        let ((row, column), field) = (cell.get_position(), field(cell.get_value()));
        if field.is_empty() {
            continue;
        }
        if rows.last().is_some_and(|last| (row, column) < (last.0, last.1))
            || row >= 1 << 20
            || column >= 1 << 14
        {
            return Err(DataError::corrupt(name, FORMAT)("its cells are out of order"));
        }
        let (_, fields, mut line) =
            rows.pop_if(|last| last.0 == row).unwrap_or((row, 0, String::new()));
        line.extend(std::iter::repeat_n('\t', (column + 1 - fields.max(1)) as usize));
        rows.push((row, column + 1, line + &field));
        width = width.max(column as usize + 1);
        limits::SHEET_CELLS.check(name, rows.len() * width)?;
    }
    Ok(rows)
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
        .map(|sheet| rows(&mut book, sheet, name))
        .find(|rows| !rows.as_ref().is_ok_and(Vec::is_empty));
    let rows = filled.transpose()?.unwrap_or_default();
    let width = rows.iter().map(|row| row.1).max().unwrap_or(0);
    let write = || {
        let (mut spool, mut next) = (BufWriter::new(tempfile::tempfile()?), 0);
        for (row, fields, line) in rows {
            writeln!(
                spool,
                "{}{line}{}",
                "\n".repeat((row - next) as usize),
                "\t".repeat((width - fields) as usize)
            )?;
            next = row + 1;
        }
        Ok(spool.into_inner()?)
    };
    let options =
        ReadOptions { separator: Some(b'\t'), encoding: None, decimal: None, ..options.clone() };
    Ok(Text::new(Origin::Spool(write().map_err(DataError::io(name))?), name, &options)?.in_rows())
}
