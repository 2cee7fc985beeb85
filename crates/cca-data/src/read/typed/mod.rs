//! Tables whose columns have types: Polars frames, Parquet and Arrow IPC.

mod arrow;
mod decode;
mod folder;
mod pandas;
mod parquet;

pub(super) use arrow::{Framing, arrow};
pub(super) use folder::folder;
pub(super) use parquet::{is_parquet, parquet};

use super::{Batch, Batches, ColumnInfo, PRESENT, Reader, Request, batch_rows};
use crate::{DataError, Label, Result};
use cca_core::threads::chunks;
use polars::prelude::*;
use polars_buffer::Buffer;
use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Some rows of some columns.
struct Frame<'a> {
    /// The file that they come from.
    file: &'a str,
    rows: usize,
    /// In the order in which they were asked for; `None` for one that the file lacks.
    columns: Vec<Option<Series>>,
}

type Frames<'a> = Box<dyn Iterator<Item = Result<Frame<'a>>> + 'a>;

trait Storage: Send + Sync {
    /// Reads the columns with these indices, which ascend, in frames of bounded size.
    fn frames(&self, wanted: Vec<usize>) -> Result<Frames<'_>>;
}

pub(crate) struct TypedReader {
    storage: Box<dyn Storage>,
    columns: Vec<ColumnInfo>,
    rows: usize,
    /// What of its folder is not read.
    left_out: Option<String>,
}

/// The decoders panic on some damaged files.
fn guarded<T, E: ToString>(
    file: &str,
    format: &'static str,
    job: impl FnOnce() -> Result<T, E>,
) -> Result<T> {
    let outcome = catch_unwind(AssertUnwindSafe(job)).map_err(|panic| {
        // Polars unwraps the mapping of a file, and the start of its threads.
        let denied =
            |text: &String| ["OutOfMemory", "WouldBlock"].iter().any(|kind| text.contains(kind));
        match panic.downcast_ref().is_some_and(denied) {
            true => DataError::unusable(
                file,
                "cannot be mapped into the memory that is allowed; raise the cap on address space, \
                 or save it in smaller parts",
            ),
            false => DataError::corrupt(file, format)("its contents make no sense"),
        }
    })?;
    outcome.map_err(DataError::corrupt(file, format))
}

struct InMemory(DataFrame, String);

impl Storage for InMemory {
    fn frames(&self, wanted: Vec<usize>) -> Result<Frames<'_>> {
        Ok(Box::new(chunks(self.0.height(), 16 * batch_rows(wanted.len())).map(move |rows| {
            let column = |&index: &usize| {
                let column = self.0.columns()[index].slice(rows.start as i64, rows.len());
                Some(column.take_materialized_series())
            };
            Ok(Frame {
                file: &self.1,
                rows: rows.len(),
                columns: wanted.iter().map(column).collect(),
            })
        })))
    }
}

/// The requested columns of a frame as plain values, by their index.
struct Decoded {
    numbers: Vec<Buffer<f64>>,
    labels: HashMap<usize, Vec<Label>>,
}

impl TypedReader {
    pub fn frame(frame: DataFrame, name: &str) -> Self {
        let column = |column: &Column| decode::column_of_polars(column.name(), column.dtype());
        Self {
            columns: frame.columns().iter().map(column).collect(),
            rows: frame.height(),
            storage: Box::new(InMemory(frame, name.into())),
            left_out: None,
        }
    }

    /// A column that one part of a folder lacks is missing there, unless its numbers are needed.
    fn decode(&self, frame: &Frame, wanted: &[usize], request: &Request) -> Result<Decoded> {
        let series = |index: usize| frame.columns[wanted.binary_search(&index).ok()?].as_ref();
        if let Some(&index) = request.numbers.iter().find(|&&index| series(index).is_none()) {
            let name = &self.columns[index].name;
            let fault = format!("lacks column {name:?}, which other files of its folder have");
            return Err(DataError::unusable(frame.file, fault));
        }
        guarded(frame.file, "data", || {
            let mut numbers = vec![Buffer::default(); self.columns.len()];
            for &index in request.numbers.iter().chain(&request.watched) {
                numbers[index] = match series(index) {
                    Some(series) => decode::numbers(series, &self.columns[index].kind)?,
                    None => vec![f64::NAN; frame.rows].into(),
                };
            }
            let labels = request.labels.iter().map(|&index| match series(index) {
                Some(series) => Ok((index, decode::labels(series)?)),
                None => Ok((index, vec![None; frame.rows])),
            });
            PolarsResult::Ok(Decoded { numbers, labels: labels.collect::<PolarsResult<_>>()? })
        })
    }
}

/// A column that is not decoded: only which of its cells are there.
fn presence(is_there: impl Iterator<Item = bool>) -> Series {
    is_there.map(|there| there.then_some(PRESENT)).collect()
}

impl Reader for TypedReader {
    fn columns(&self) -> &[ColumnInfo] {
        &self.columns
    }

    fn columns_mut(&mut self) -> &mut [ColumnInfo] {
        &mut self.columns
    }

    fn estimated_rows(&self) -> usize {
        self.rows
    }

    fn left_out(&self) -> Vec<String> {
        self.left_out.iter().cloned().collect()
    }

    fn batches(&self, request: Request) -> Result<Batches<'_>> {
        let mut wanted = [&request.numbers[..], &request.watched, &request.labels].concat();
        wanted.sort_unstable();
        wanted.dedup();
        let (request, mut before) = (Arc::new(request), 0);
        Ok(Box::new(self.storage.frames(wanted.clone())?.flat_map(move |frame| -> Batches {
            let decoded =
                frame.and_then(|frame| Ok((frame.rows, self.decode(&frame, &wanted, &request)?)));
            let (rows, decoded) = match decoded {
                Ok(decoded) => decoded,
                Err(error) => return Box::new([Err(error)].into_iter()),
            };
            let (request, first) = (request.clone(), before);
            before += rows;
            Box::new(chunks(rows, request.batch_rows()).map(move |rows| {
                let number = |column: usize| {
                    let values = &decoded.numbers[column][rows.clone()];
                    move |row: usize| values[row]
                };
                let label =
                    |row: usize, column: usize| decoded.labels[&column][rows.start + row].clone();
                Ok(Batch::gather(&request, first + rows.start..first + rows.end, number, label))
            }))
        })))
    }
}
