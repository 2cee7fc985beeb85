//! Parquet files as frames of bounded size.

use super::decode::{column_of_arrow, column_of_polars};
use super::pandas::{self, Pandas, RangeIndex};
use super::{Frame, Frames, Storage, TypedReader, guarded, presence};
use crate::read::{ColumnInfo, Kind, Origin, Role};
use crate::{DataError, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use cca_core::memory::ensure_memory;
use polars::prelude::*;
use std::collections::{HashMap, HashSet};

const FORMAT: &str = "Parquet";

pub(in crate::read) fn is_parquet(head: &[u8]) -> bool {
    head.starts_with(b"PAR1\x15")
}

/// Where a part has a column's cells.
enum Cells {
    /// With this index in the file.
    Stored(usize),
    /// The same, of 16-bit floats, which Polars then takes for bytes.
    Halves(usize),
    /// Of a type that Polars cannot decode.
    Opaque,
    Range(RangeIndex),
    /// The value of a `key=value` folder.
    Key(Option<String>),
}

/// A Parquet file and its footer.
pub(super) struct Part {
    origin: Origin,
    name: String,
    footer: FileMetadata,
    /// By the column's index in the whole table.
    cells: HashMap<usize, Cells>,
}

/// The parts of a table, whose columns are matched by name.
#[derive(Default)]
pub(super) struct Parts {
    parts: Vec<Part>,
    columns: Vec<ColumnInfo>,
    /// Each column's index, and whether any part has told its type.
    known: HashMap<String, (usize, bool)>,
    /// The values of each key by which a writer has partitioned the rows.
    partitions: HashMap<String, HashSet<Option<String>>>,
}

pub(in crate::read) fn parquet(origin: Origin, name: &str) -> Result<TypedReader> {
    let mut parts = Parts::default();
    parts.add(origin, name.into(), Vec::new())?;
    Ok(parts.into_reader())
}

/// Takes an entry out of the footer.
fn take_metadata(footer: &mut FileMetadata, key: &str) -> Option<String> {
    footer.key_value_metadata.as_mut()?.extract_if(.., |entry| entry.key == key).last()?.value
}

/// A stored column, as Polars will decode it and as its writer `declared` it.
fn stored(
    index: usize,
    field: &ArrowField,
    declared: Option<&arrow_schema::Field>,
) -> (ColumnInfo, Cells) {
    if matches!(field.dtype, ArrowDataType::Decimal(39.., _) | ArrowDataType::Interval(_)) {
        let kind = Kind::Nested(format!("values of type {:?}", field.dtype));
        return (ColumnInfo::new(&field.name, kind), Cells::Opaque);
    }
    let column = declared.map(column_of_arrow).or_else(|| {
        let dtype = guarded("", FORMAT, || PolarsResult::Ok(DataType::from_arrow_field(field)));
        Some(column_of_polars(&field.name, &dtype.ok()?))
    });
    match column {
        Some(column) if column.kind == (Kind::Number { bits: 16 }) => {
            (column, Cells::Halves(index))
        }
        Some(column) => (column, Cells::Stored(index)),
        None => (ColumnInfo::new(&field.name, Kind::Nested("records".into())), Cells::Opaque),
    }
}

impl Parts {
    /// Adds a file, with the keys and values of the folders that it lies in.
    pub fn add(
        &mut self,
        origin: Origin,
        name: String,
        keys: Vec<(String, Option<String>)>,
    ) -> Result<()> {
        let mut reader = ParquetReader::new(origin.open().map_err(DataError::io(&name))?);
        let mut footer =
            guarded(&name, FORMAT, || reader.get_metadata().map(|all| (**all).clone()))?;
        // Polars would panic on newer types in this schema, so it gets only Parquet's own.
        let declared = take_metadata(&mut footer, "ARROW:schema").and_then(|encoded| {
            let bytes = BASE64_STANDARD.decode(encoded).ok()?;
            guarded(&name, FORMAT, || arrow_ipc::convert::try_schema_from_ipc_buffer(&bytes)).ok()
        });
        let pandas = Pandas::parse(take_metadata(&mut footer, pandas::KEY).as_deref());
        reader.set_metadata(Arc::new(footer.clone()));
        let schema = guarded(&name, FORMAT, || reader.schema())?;
        let mut part = Part { origin, name, footer, cells: HashMap::new() };
        for (index, field) in schema.iter_values().enumerate() {
            let declared = declared.as_ref().and_then(|schema| schema.fields().get(index));
            let declared = declared.map(AsRef::as_ref).filter(|own| field.name == own.name());
            let (column, cells) = stored(index, field, declared);
            let typed = field.dtype != ArrowDataType::Null;
            part.cells.insert(self.learn(pandas.describe(column), typed), cells);
        }
        // Folders that were made by hand, for files from pandas or pyarrow, keep their order.
        let by_hand =
            part.footer.created_by.as_ref().is_some_and(|writer| writer.contains("arrow"));
        let partitioned = keys
            .iter()
            .filter(|(key, _)| !by_hand || schema.contains(key) || pandas.columns.contains(key));
        partitioned.for_each(|(key, value)| {
            _ = self.partitions.entry(key.clone()).or_default().insert(value.clone())
        });
        for (key, value) in keys.into_iter().filter(|(key, _)| !schema.contains(key)) {
            let kind = match value.as_ref().filter(|value| !value.parse().is_ok_and(f64::is_finite))
            {
                Some(text) => Kind::Text(format!("text such as {text:?}")),
                None => Kind::Number { bits: 64 },
            };
            let column = ColumnInfo { role: Role::Description, ..ColumnInfo::new(&key, kind) };
            part.cells.insert(self.learn(pandas.describe(column), true), Cells::Key(value));
        }
        // The parts of a partitioned frame all carry the range of the whole.
        if let Some(range) = pandas.range.filter(|range| {
            range.rows == part.footer.num_rows && !schema.contains(range.stored_name())
        }) {
            part.cells.insert(self.learn(range.column(), true), Cells::Range(range));
        }
        self.parts.push(part);
        Ok(())
    }

    /// The column's index. It is text if it is so in any part, and as coarse as in any.
    fn learn(&mut self, new: ColumnInfo, typed: bool) -> usize {
        let Some((index, was_typed)) = self.known.get_mut(&new.name) else {
            self.known.insert(new.name.clone(), (self.columns.len(), typed));
            self.columns.push(new);
            return self.columns.len() - 1;
        };
        let column = &mut self.columns[*index];
        match (&mut column.kind, new.kind) {
            _ if !typed => {}
            (Kind::Number { bits }, Kind::Number { bits: new }) if *was_typed => {
                *bits = new.min(*bits);
            }
            (kind @ Kind::Number { .. }, new) => *kind = new,
            _ => {}
        }
        *was_typed |= typed;
        column.is_category |= new.is_category;
        if new.role == Role::RowLabels {
            column.role = new.role;
        }
        *index
    }

    pub fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    pub fn into_reader(mut self) -> TypedReader {
        for (index, column) in self.columns.iter_mut().enumerate() {
            column.groups_rows = self.partitions.get(&column.name).is_some_and(|all| all.len() > 1);
            // Parts that each count their own rows from 0 do not label the rows of the whole.
            let restarts = |part: &Part| match part.cells.get(&index) {
                Some(Cells::Range(range)) => range.start == 0,
                cells => cells.is_none(),
            };
            if self.parts.len() > 1 && column.role.labels_rows() && self.parts.iter().all(restarts)
            {
                column.kind = Kind::Void;
            }
        }
        let rows =
            self.parts.iter().map(|part| part.footer.num_rows).fold(0, usize::saturating_add);
        TypedReader { storage: Box::new(self.parts), columns: self.columns, rows, left_out: None }
    }
}

impl Storage for Vec<Part> {
    fn frames(&self, wanted: Vec<usize>) -> Result<Frames<'_>> {
        Ok(Box::new(self.iter().flat_map(move |part| part.frames(wanted.clone()))))
    }
}

impl Part {
    /// Row groups, with small ones taken together.
    fn frames(&self, wanted: Vec<usize>) -> impl Iterator<Item = Result<Frame<'_>>> {
        let mut footer = self.footer.clone();
        let mut groups = std::mem::take(&mut footer.row_groups).into_iter().peekable();
        let mut first = 0_usize;
        std::iter::from_fn(move || {
            groups.peek()?;
            // Polars touches every row group before a slice, so each run gets a footer of its own.
            let mut run = FileMetadata { num_rows: 0, ..footer.clone() };
            while run.num_rows.saturating_mul(wanted.len().max(1)) < 1 << 20
                && let Some(group) = groups.next()
            {
                run.num_rows = run.num_rows.saturating_add(group.num_rows());
                run.row_groups.push(group);
            }
            let start = first;
            first = first.saturating_add(run.num_rows);
            Some(self.frame(Arc::new(run), start, &wanted))
        })
    }

    fn frame(&self, run: FileMetadataRef, first: usize, wanted: &[usize]) -> Result<Frame<'_>> {
        let rows = run.num_rows;
        let remedy = "write the file with smaller row groups";
        ensure_memory("a row group", rows.saturating_mul(wanted.len().max(1)), remedy)?;
        let cells = wanted.iter().map(|column| self.cells.get(column));
        let mut projection: Vec<usize> = (cells.clone().flatten())
            .filter_map(|cells| match cells {
                Cells::Stored(index) | Cells::Halves(index) => Some(*index),
                _ => None,
            })
            .collect();
        projection.sort_unstable();
        // Each reader maps the file anew, so half the columns at a time keep the resident size small.
        let mut stored = HashMap::new();
        for some in
            projection.chunks(projection.len().div_ceil(2).max(4 * rayon::current_num_threads()))
        {
            let mut reader =
                ParquetReader::new(self.origin.open().map_err(DataError::io(&self.name))?);
            reader.set_metadata(run.clone());
            let reader = reader
                .with_projection(Some(some.to_vec()))
                .read_parallel(ParallelStrategy::Columns);
            let frame = guarded(&self.name, FORMAT, || reader.finish())?;
            if frame.shape() != (rows, some.len()) {
                return Err(DataError::corrupt(&self.name, FORMAT)(
                    "its footer miscounts its rows",
                ));
            }
            let series = frame.into_columns().into_iter().map(Column::take_materialized_series);
            stored.extend(some.iter().copied().zip(series));
        }
        let series = |cells: Option<&Cells>| match cells? {
            Cells::Stored(index) => stored.remove(index),
            Cells::Halves(index) => stored.remove(index).map(halves),
            Cells::Opaque => Some(presence(std::iter::repeat_n(true, rows))),
            Cells::Range(range) => Some(range.labels(first..first + rows)),
            Cells::Key(value) => {
                Some(Series::new("".into(), [value.as_deref()]).new_from_index(0, rows))
            }
        };
        Ok(Frame { file: &self.name, rows, columns: cells.map(series).collect() })
    }
}

fn halves(series: Series) -> Series {
    let widened = |bytes: &[u8]| Some(half::f16::from_le_bytes(bytes.try_into().ok()?).to_f32());
    match series.binary() {
        Ok(cells) => cells.iter().map(|bytes| widened(bytes?)).collect(),
        Err(_) => series,
    }
}
