//! The limits on input, set above real use.

use crate::{DataError, Result};
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

/// A bound, and what it counts.
pub(crate) struct Limit(pub u64, &'static str);

pub(crate) const COLUMNS: Limit = Limit(5_000_000, "columns");
pub(crate) const LINE_BYTES: Limit = Limit(128 << 20, "bytes in a line");
pub(crate) const SHEET_CELLS: Limit = Limit(50_000_000, "cells in a sheet; save it as CSV");
pub(crate) const UNPACKED_BYTES: Limit =
    Limit(2 << 30, "bytes in an unpacked workbook; save it as CSV");
pub(crate) const SHARED_TEXT_BYTES: Limit =
    Limit(256 << 20, "bytes of text in a workbook; save it as CSV");
pub(crate) const LEVELS: Limit = Limit(2000, "levels in a categorical column");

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

/// Refuses to hold `cells` numbers that the machine, its container or the allocator has no room
/// for.
pub(crate) fn ensure_room(what: &str, cells: usize, remedy: &'static str) -> Result<()> {
    let bytes = cells.saturating_mul(8);
    if bytes > 64 << 20
        && let Ok(system) = System::new_with_specifics(
            RefreshKind::nothing().with_memory(MemoryRefreshKind::everything()),
        )
    {
        let container = system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory);
        if bytes as u64 > container.min(system.available_memory() + system.free_swap()) {
            return Err(cca_core::Error::TooLarge { what: what.into(), bytes, remedy }.into());
        }
    }
    Ok(cca_core::ensure_memory(what, cells, remedy)?)
}

/// Appends to a list that grows with the file, refusing where there is no room.
pub(crate) fn grow<T>(list: &mut Vec<T>, more: Vec<T>, what: &str) -> Result<()> {
    if list.capacity() - list.len() < more.len() {
        let bytes = 2 * (list.len() + more.len()) * size_of::<T>();
        let too_large = cca_core::Error::TooLarge {
            what: what.into(),
            bytes,
            remedy: "use fewer rows or columns",
        };
        list.try_reserve(more.len()).map_err(|_| too_large)?;
    }
    list.extend(more);
    Ok(())
}
