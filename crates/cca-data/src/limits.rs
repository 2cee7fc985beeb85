//! The limits on input, set above real use.

use crate::{DataError, Result};
use cca_core::memory::ensure_memory;

/// A bound, and what it counts.
pub(crate) struct Limit(pub u64, &'static str);

pub(crate) const COLUMNS: Limit = Limit(5_000_000, "columns");
pub(crate) const LINE_BYTES: Limit = Limit(128 << 20, "bytes in a line");
pub(crate) const SHEET_CELLS: Limit = Limit(50_000_000, "cells in a sheet; save it as CSV");
pub(crate) const UNPACKED_BYTES: Limit =
    Limit(2 << 30, "bytes in an unpacked workbook; save it as CSV");
pub(crate) const SHARED_TEXT_BYTES: Limit =
    Limit(256 << 20, "bytes of text in a workbook; save it as CSV");
pub(crate) const ARCHIVED_BYTES: Limit = Limit(32 << 30, "bytes once unpacked; unpack it first");
pub(crate) const LEVELS: Limit =
    Limit(cca_core::labels::MOST_LEVELS as u64, "levels in a categorical column");

impl Limit {
    pub fn check(&self, file: &str, found: usize) -> Result<()> {
        if found as u64 <= self.0 {
            return Ok(());
        }
        Err(DataError::Limit {
            file: file.into(),
            limit: format!("it has more than {} {}", self.0, self.1),
        })
    }
}

/// Refuses more columns than the limit, or than the memory has room to describe.
pub(crate) fn check_columns(file: &str, count: usize) -> Result<()> {
    /// A column's name, kind and entries in the indexes, as a number of cells.
    const CELLS: usize = 32;
    COLUMNS.check(file, count)?;
    let what = format_args!("reading the {count} columns of {file}");
    Ok(ensure_memory(what, count * CELLS, "save fewer columns, or allow more memory")?)
}

/// Refuses to double a buffer of `bytes` that grows with the file, where there is no room.
fn ensure_growth(bytes: usize, what: &str) -> Result<()> {
    Ok(ensure_memory(what, bytes / size_of::<f64>(), "use fewer rows or columns")?)
}

pub(crate) fn grow<T>(list: &mut Vec<T>, more: Vec<T>, what: &str) -> Result<()> {
    if list.capacity() - list.len() < more.len() {
        ensure_growth((list.len() + more.len()) * size_of::<T>(), what)?;
    }
    list.extend(more);
    Ok(())
}

/// Makes room in `text` for a cell of about `bytes`.
pub(crate) fn reserve(text: &mut String, bytes: usize, what: &str) -> Result<()> {
    const LONGEST_NUMBER: usize = 64;
    if text.capacity() - text.len() < bytes + LONGEST_NUMBER {
        ensure_growth(text.len() + bytes, what)?;
        text.reserve(bytes + LONGEST_NUMBER);
    }
    Ok(())
}
