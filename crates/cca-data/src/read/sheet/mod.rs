//! A sheet as tab-separated text, so that titles, headers and gaps follow the rules of text.

mod lines;
mod marks;
mod regions;

use super::Origin;
use super::text::Text;
use crate::{DataError, ReadOptions, Result, limits};
use calamine::{Reader, SheetType, SheetVisible, Xlsx};
use cca_core::note::short_list;
use lines::Lines;
use regions::Regions;
use std::fs::File;
use std::io::{BufReader, Read};
use zip::ZipArchive;

const FORMAT: &str = "xlsx";

fn check_unpacked_size(archive: &mut ZipArchive<File>, name: &str) -> Result<()> {
    limits::UNPACKED_BYTES.check(
        name,
        archive.decompressed_size().map_or(0, |size| size.try_into().unwrap_or(usize::MAX)),
    )?;
    // The shared strings are held whole.
    limits::SHARED_TEXT_BYTES
        .check(name, archive.by_name("xl/sharedStrings.xml").map_or(0, |part| part.size() as usize))
}

pub(super) fn as_text(
    origin: &Origin,
    mut archive: ZipArchive<File>,
    name: &str,
    options: &ReadOptions,
) -> Result<Text> {
    check_unpacked_size(&mut archive, name)?;
    // Handles to a spooled file share their offset, so the second thread gets a copy.
    let mut packed = Vec::new();
    origin
        .open()
        .and_then(|mut file| file.read_to_end(&mut packed))
        .map_err(DataError::io(name))?;
    let file = origin.open().map_err(DataError::io(name))?;
    let mut book = Xlsx::new(BufReader::new(file)).map_err(DataError::corrupt(name, FORMAT))?;
    let all = book.sheet_names();
    let mut worksheets = book.sheets_metadata().to_vec();
    worksheets.retain(|sheet| sheet.typ == SheetType::WorkSheet);
    let sheets: Vec<String> = match options.sheets.first() {
        Some(wanted) => {
            let numbered = || all.get(wanted.parse::<usize>().ok()?.checked_sub(1)?);
            let unknown = || {
                DataError::unusable(
                    name,
                    format!("has no sheet {wanted:?}; its sheets are {}", short_list(&all)),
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
        None => worksheets
            .iter()
            .filter(|sheet| sheet.visible == SheetVisible::Visible)
            .map(|sheet| sheet.name.clone())
            .collect(),
    };
    if let Some(chart) =
        sheets.iter().find(|own| worksheets.iter().all(|sheet| sheet.name != **own))
    {
        let fault = format!("has a chart, and no cells, in its sheet {chart:?}; choose another");
        return Err(DataError::unusable(name, fault));
    }
    let uncalculated = regions::is_uncalculated(&mut archive);
    let first_filled = || {
        let mut all = sheets
            .iter()
            .map(|sheet| Ok((Lines::of(&mut book, sheet, name, uncalculated)?, sheet)));
        all.find(|found: &Result<_>| {
            !found.as_ref().is_ok_and(|(lines, _): &(Lines, _)| lines.is_empty())
        })
    };
    let (filled, any_merged) =
        rayon::join(first_filled, move || regions::has_merged_cells(&packed));
    let (lines, regions) = match filled.transpose()? {
        Some((lines, sheet)) => {
            let regions = Regions::of(&mut book, &mut archive, sheet, any_merged);
            (lines, regions.map_err(DataError::corrupt(name, FORMAT))?)
        }
        None => Default::default(),
    };
    let decimal =
        options.decimal.map_or_else(|| lines.marks.elected(name), |mark| Ok(Some(mark)))?;
    let options =
        ReadOptions { separator: Some(b'\t'), encoding: None, decimal, ..options.clone() };
    let spool = Origin::Spool(lines.spooled(decimal, &regions, name)?);
    let totals = regions
        .totals
        .iter()
        .map(|totals| format!("its table's totals (row {})", totals.end.0 + 1));
    Ok(Text::new(spool, name, &options)?.of_sheet(totals.collect()))
}
