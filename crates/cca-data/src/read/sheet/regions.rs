//! What a sheet says of whole regions: merged cells, and the totals rows of its tables.

use calamine::{Dimensions, Xlsx};
use quick_xml::events::Event;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use zip::ZipArchive;

type Failure = Box<dyn std::error::Error>;

#[derive(Default)]
pub(super) struct Regions {
    /// In the order of their first rows.
    pub merged: Vec<Dimensions>,
    pub totals: Vec<Dimensions>,
}

fn members(archive: &ZipArchive<impl Read + io::Seek>, folder: &str) -> Vec<String> {
    let names = archive.file_names().flatten();
    names.filter(|name| name.contains(folder) && name.ends_with(".xml")).map(Into::into).collect()
}

fn mentions(mut part: impl Read, word: &[u8]) -> io::Result<bool> {
    let mut bytes = Vec::new();
    while (&mut part).take(1 << 18).read_to_end(&mut bytes)? > 0 {
        if memchr::memmem::find(&bytes, word).is_some() {
            return Ok(true);
        }
        bytes.drain(..bytes.len().saturating_sub(word.len()));
    }
    Ok(false)
}

/// Whether any sheet may have some. Listing them parses a sheet again, which takes far longer than
/// this search.
pub(super) fn has_merged_cells(file: &[u8]) -> bool {
    let search = || -> Result<bool, Failure> {
        let mut archive = ZipArchive::new(io::Cursor::new(file))?;
        for part in members(&archive, "worksheets/") {
            if mentions(archive.by_name(&part)?, b"mergeCell")? {
                return Ok(true);
            }
        }
        Ok(false)
    };
    search().unwrap_or(true)
}

/// Whether its writer left all formulas to be calculated on opening, as XlsxWriter does.
pub(super) fn is_uncalculated(archive: &mut ZipArchive<File>) -> bool {
    let workbook = archive.by_name("xl/workbook.xml");
    workbook.is_ok_and(|part| mentions(part, b"fullCalcOnLoad=\"1\"").unwrap_or(false))
}

/// The row and column of a cell such as `D12`, counted from 0.
fn position(cell: &str) -> Option<(u32, u32)> {
    let (letters, digits) = cell.split_at(cell.find(|letter: char| letter.is_ascii_digit())?);
    let add = |column: u32, letter: u8| {
        column.checked_mul(26)?.checked_add(letter.checked_sub(b'@')?.into())
    };
    Some((
        digits.parse::<u32>().ok()?.checked_sub(1)?,
        letters.bytes().try_fold(0, add)?.checked_sub(1)?,
    ))
}

/// The totals of a table, if it has any and one of these names. calamine tells where a table lies
/// only by allocating its whole sheet.
fn totals(part: impl BufRead, names: &[&String]) -> Result<Option<Dimensions>, Failure> {
    let (mut reader, mut buffer) = (quick_xml::Reader::from_reader(part), Vec::new());
    let table = loop {
        match reader.read_event_into(&mut buffer)? {
            Event::Start(root) | Event::Empty(root) => break root,
            Event::Eof => return Ok(None),
            _ => {}
        }
    };
    let attribute = |name: &str| Some(table.try_get_attribute(name).ok()??.value.into_owned());
    let region = || {
        attribute("displayName").filter(|name| names.contains(&name))?;
        let rows = attribute("totalsRowCount")?.parse::<u32>().ok()?.checked_sub(1)?;
        let corners = attribute("ref")?;
        let (first, last) = corners.split_once(':')?;
        let (first, end) = (position(first)?, position(last)?);
        Some(Dimensions { start: (end.0.checked_sub(rows)?, first.1), end })
    };
    Ok(region())
}

impl Regions {
    /// `any_merged` is as [`has_merged_cells`] says.
    pub fn of(
        book: &mut Xlsx<BufReader<File>>,
        archive: &mut ZipArchive<File>,
        sheet: &str,
        any_merged: bool,
    ) -> Result<Self, Failure> {
        let mut regions = Self::default();
        if any_merged {
            regions.merged = book.merge_cells_by_sheet_name(sheet)?;
            regions.merged.sort_by_key(|region| region.start);
        }
        let tables = members(archive, "tables/");
        if !tables.is_empty() {
            book.load_tables()?;
        }
        for part in tables {
            let part = BufReader::new(archive.by_name(&part)?);
            regions.totals.extend(totals(part, &book.table_names_in_sheet(sheet))?);
        }
        Ok(regions)
    }
}
