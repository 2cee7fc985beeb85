//! Parquet files, alone or in a directory, as frames of bounded size.

use super::Origin;
use super::frame::{Frames, guarded};
use crate::{DataError, Result};
use polars::prelude::*;
use std::path::Path;

/// A Parquet file and its footer.
pub(crate) struct Part {
    origin: Origin,
    name: String,
    pub metadata: FileMetadataRef,
    pub schema: Arc<ArrowSchema>,
}

impl Part {
    pub fn new(origin: Origin, name: String) -> Result<Self> {
        let mut reader = ParquetReader::new(origin.open().map_err(DataError::io(&name))?);
        let (metadata, schema) =
            guarded(&name, "Parquet", || Ok((reader.get_metadata()?.clone(), reader.schema()?)))?;
        Ok(Self { origin, name, metadata, schema })
    }

    /// Row groups, with small ones taken together.
    pub(super) fn frames(&self, names: Vec<&str>) -> Frames<'_> {
        let projection: Option<Vec<usize>> =
            names.iter().map(|name| self.schema.index_of(name)).collect();
        let Some(projection) = projection else {
            let lacking = names.iter().find(|name| !self.schema.contains(name));
            return Box::new(
                [Err(DataError::unusable(
                    &self.name,
                    format!(
                        "lacks column {:?}, which the first file of its directory has",
                        lacking.unwrap_or(&"")
                    ),
                ))]
                .into_iter(),
            );
        };
        let mut footer = (*self.metadata).clone();
        let mut groups = std::mem::take(&mut footer.row_groups).into_iter().peekable();
        let width = projection.len();
        // Polars touches every row group before a slice, so each run gets a footer of its own.
        let runs = std::iter::from_fn(move || {
            groups.peek()?;
            let mut run = FileMetadata { num_rows: 0, ..footer.clone() };
            while run.num_rows.saturating_mul(width) < 1 << 20
                && let Some(group) = groups.next()
            {
                run.num_rows = run.num_rows.saturating_add(group.num_rows());
                run.row_groups.push(group);
            }
            Some(Arc::new(run))
        });
        Box::new(runs.map(move |run| {
            crate::limits::ensure_room(
                "a row group",
                run.num_rows.saturating_mul(width),
                "write the file with smaller row groups",
            )?;
            // Each reader maps the file anew, so half the columns at a time keep the resident size
            // small.
            let mut columns = Vec::new();
            for some in projection
                .chunks(projection.len().div_ceil(2).max(4 * rayon::current_num_threads()))
            {
                let mut reader =
                    ParquetReader::new(self.origin.open().map_err(DataError::io(&self.name))?);
                reader.set_metadata(run.clone());
                let reader = reader
                    .with_projection(Some(some.to_vec()))
                    .read_parallel(ParallelStrategy::Columns);
                columns.extend(guarded(&self.name, "Parquet", || reader.finish())?.into_columns());
            }
            guarded(&self.name, "Parquet", || DataFrame::new(run.num_rows, columns))
        }))
    }
}

/// A directory's files in the order of their numbers, without those that writers hide by `.` or `_`.
pub(super) fn directory(path: &Path, name: &str) -> Result<Vec<Part>> {
    let shown = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with(['.', '_'])
    };
    let walk = walkdir::WalkDir::new(path)
        .follow_links(true)
        .sort_by_key(|entry| (entry.file_name().len(), entry.file_name().to_owned()));
    let mut parts = Vec::new();
    for entry in walk.into_iter().filter_entry(shown) {
        let entry = entry.map_err(|error| DataError::io(name)(error.into()))?;
        let is_parquet = entry.path().extension().is_some_and(|ending| {
            ["parquet", "parq", "pq"].iter().any(|known| ending.eq_ignore_ascii_case(known))
        });
        if entry.file_type().is_file() && is_parquet {
            parts.push(Part::new(
                Origin::Path(entry.path().into()),
                entry.path().display().to_string(),
            )?);
        }
    }
    Ok(parts)
}
