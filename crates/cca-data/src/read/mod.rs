//! One reader for each format, behind one interface: named columns, and batches of rows.

mod coded;
mod frame;
mod npy;
mod origin;
mod parquet;
mod sheet_marks;
pub(crate) mod text;
mod transposed;
mod xlsx;

pub(crate) use coded::with_codes;
pub(crate) use frame::FrameReader;
pub(crate) use origin::Origin;

use crate::{DataError, Label, ReadOptions, Result, limits};
use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;

/// What a column holds, judged by its type or by the first rows.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Kind {
    /// Floats of this many bits; 64 for all other numbers.
    Number { bits: u8 },
    /// With a description for messages.
    Text(String),
    /// Lists or records, which make no label either. With a description.
    Nested(String),
    /// A first column without a name, or pandas' index.
    RowNames,
    /// No name and no values.
    Void,
}

impl Kind {
    /// Whether its numbers have single precision at most.
    pub fn is_single(&self) -> bool {
        matches!(self, Self::Number { bits: ..64 })
    }
}

#[derive(Debug, Clone)]
pub(crate) struct ColumnInfo {
    pub name: String,
    pub kind: Kind,
}

/// What a watched cell gives that is there but is no number. It is no code for a missing value.
const PRESENT: f64 = f64::MAX;

/// The columns to read.
#[derive(Debug, Clone, Default)]
pub(crate) struct Request<C = usize> {
    pub numbers: Vec<C>,
    /// These follow the numbers in each row, as NaN where missing and else any finite number.
    pub watched: Vec<C>,
    pub labels: Vec<C>,
}

impl<C> Request<C> {
    pub fn width(&self) -> usize {
        self.numbers.len() + self.watched.len()
    }

    fn batch_rows(&self) -> usize {
        batch_rows(self.width() + self.labels.len())
    }
}

/// A cell that should be a finite number and is not.
#[derive(Debug, Clone)]
pub(crate) struct Stray {
    pub row: usize,
    /// Its index in the request's numbers.
    pub slot: usize,
    pub text: String,
    pub ambiguous: bool,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Batch {
    /// Each row's line or number in its file.
    pub places: Vec<u64>,
    /// Row by row; NaN where missing.
    pub numbers: Vec<f64>,
    /// Column by column; `None` where empty.
    pub labels: Vec<Vec<Label>>,
    pub strays: Vec<Stray>,
    /// The rows of empty cells that were skipped: how many of the batch's rows come before each,
    /// and its place.
    pub skipped: Vec<(usize, u64)>,
}

impl Batch {
    pub fn rows(&self) -> usize {
        self.places.len()
    }

    /// The batch of these rows of a file, whose rows count from the batch's first in `number` and
    /// `label`.
    fn gather<Column: Fn(usize) -> f64>(
        request: &Request,
        rows: Range<usize>,
        number: impl Fn(usize) -> Column,
        label: impl Fn(usize, usize) -> Label,
    ) -> Self {
        let width = request.width();
        let mut numbers = vec![0.0; rows.len() * width];
        // A strip of rows stays in the cache while each column is read in order.
        for (strip, cells) in numbers.chunks_mut(32 * width.max(1)).enumerate() {
            for (slot, &column) in request.numbers.iter().chain(&request.watched).enumerate() {
                let (values, watched) = (number(column), slot >= request.numbers.len());
                for (row, cells) in (32 * strip..).zip(cells.chunks_exact_mut(width)) {
                    cells[slot] =
                        if watched && values(row).is_infinite() { PRESENT } else { values(row) };
                }
            }
        }
        Self::of_numbers(request, rows, numbers, label)
    }

    /// The same, of numbers that already stand as requested.
    fn of_numbers(
        request: &Request,
        rows: Range<usize>,
        numbers: Vec<f64>,
        label: impl Fn(usize, usize) -> Label,
    ) -> Self {
        let (count, width) = (rows.len(), request.width());
        let any_infinite = numbers.iter().fold(false, |any, value| any | value.is_infinite());
        let infinite = numbers
            .iter()
            .enumerate()
            .take(if any_infinite { usize::MAX } else { 0 })
            .filter(|(_, value)| value.is_infinite());
        Self {
            strays: infinite
                .map(|(at, value)| Stray {
                    row: at / width,
                    slot: at % width,
                    text: value.to_string(),
                    ambiguous: false,
                })
                .collect(),
            labels: request
                .labels
                .iter()
                .map(|&column| (0..count).map(|row| label(row, column)).collect())
                .collect(),
            places: rows.map(|row| row as u64 + 1).collect(),
            skipped: Vec::new(),
            numbers,
        }
    }
}

pub(crate) type Batches<'a> = Box<dyn Iterator<Item = Result<Batch>> + 'a>;

pub(crate) trait Reader: Send + Sync {
    fn columns(&self) -> &[ColumnInfo];

    /// Roughly how many rows there are.
    fn estimated_rows(&self) -> usize;

    /// What [`Batch::places`] counts.
    fn unit(&self) -> &'static str {
        "row"
    }

    fn is_sheet(&self) -> bool {
        false
    }

    fn is_transposed(&self) -> bool {
        false
    }

    /// Reads from the start.
    fn batches(&self, request: Request) -> Result<Batches<'_>>;
}

/// The rows in a batch of this width: few enough for the cache, enough to pay for each column.
fn batch_rows(width: usize) -> usize {
    ((1 << 17) / width.max(1)).max(16)
}

/// A number as a label, so that `7` and `7.0` are one id.
fn number_label(value: f64) -> Label {
    (!value.is_nan()).then(|| (value + 0.0).to_string().into())
}

pub(crate) fn unnamed(index: usize) -> String {
    format!("v{}", index + 1)
}

/// A file by its kind, which its first bytes tell.
pub(crate) enum Opened {
    Text(text::Text),
    Typed(Box<dyn Reader>),
}

impl Opened {
    pub fn new(path: &Path, name: &str, options: &ReadOptions) -> Result<Self> {
        if path.is_dir() {
            return Ok(Self::Typed(Box::new(FrameReader::parquet(
                parquet::directory(path, name)?,
                name,
            )?)));
        }
        let origin = Origin::of(path).map_err(DataError::io(name))?;
        Ok(match origin.magic().map_err(DataError::io(name))?.as_slice() {
            [b'P', b'A', b'R', b'1', 0x15, ..] => Self::Typed(Box::new(FrameReader::parquet(
                vec![parquet::Part::new(origin, name.into())?],
                name,
            )?)),
            [b'A', b'R', b'R', b'O', b'W', b'1', 0, ..] => {
                Self::Typed(Box::new(FrameReader::ipc(origin, name)?))
            }
            [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => {
                Self::Typed(Box::new(npy::NpyReader::new(origin, name)?))
            }
            [b'P', b'K', 3, 4, ..] => Self::Text(xlsx::as_text(&origin, name, options)?),
            [0xd0, 0xcf, 0x11, 0xe0, ..] => {
                return Err(DataError::unusable(
                    name,
                    "is an old or encrypted Excel workbook; save it as xlsx or CSV",
                ));
            }
            _ => Self::Text(text::Text::new(origin, name, options)?),
        })
    }

    pub fn is_workbook(&self) -> bool {
        matches!(self, Self::Text(text) if text.is_sheet)
    }

    pub fn reader(
        self,
        name: &str,
        missing: &[String],
        transposed: bool,
    ) -> Result<Box<dyn Reader>> {
        let mut reader = match self {
            Self::Text(text) => Box::new(text::TextReader::new(text)?),
            Self::Typed(reader) => with_codes(reader, missing),
        };
        if transposed {
            reader = Box::new(transposed::Transposed::new(&*reader, name)?);
        }
        limits::COLUMNS.check(name, reader.columns().len())?;
        let mut seen = HashSet::with_capacity(reader.columns().len());
        if let Some(column) = reader
            .columns()
            .iter()
            .find(|column| column.kind != Kind::Void && !seen.insert(column.name.as_str()))
        {
            return Err(DataError::RepeatedHeader {
                file: name.into(),
                column: column.name.clone(),
            });
        }
        drop(seen);
        Ok(reader)
    }
}
