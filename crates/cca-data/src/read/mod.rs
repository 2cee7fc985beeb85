//! One reader for each format, behind one interface: named columns, and batches of rows.

mod formats;
mod npy;
mod origin;
mod sheet;
pub(crate) mod text;
mod transposed;
mod typed;

pub(crate) use formats::Opened;
pub(crate) use origin::Origin;
pub(crate) use transposed::Transposed;
pub(crate) use typed::TypedReader;

use crate::{DecimalMark, Label, Result};
use std::ops::Range;

/// The most lines under a header that may describe the columns.
const MOST_DESCRIPTIONS: usize = 3;

/// What stands in a sheet's cell that no spreadsheet program has calculated.
pub(crate) const UNCALCULATED: &str = "=formula without a stored value";
pub(crate) const UNCALCULATED_FAULT: &str =
    "this formula has no stored value; open the workbook in a spreadsheet program, and save it";

/// What a column holds, judged by its type or by the first rows.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Kind {
    /// Floats of this many bits; 64 for all other numbers.
    Number { bits: u8 },
    /// With a description for messages.
    Text(String),
    /// Lists or records, which make no label either. With a description.
    Nested(String),
    /// It has no name and no values, or is excluded.
    Void,
}

impl Kind {
    /// Whether its numbers have single precision at most.
    pub fn is_single(&self) -> bool {
        matches!(self, Self::Number { bits: ..64 })
    }
}

/// What a file says a column is for. Only variables enter a set unless they are named.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Variable,
    /// A first column without a name, a transposed table's header, or pandas' index.
    RowLabels,
    /// The index of a pandas frame that was given none, which is not stored.
    RowCount,
    /// A folder's key, or a line of text under a transposed table's header.
    Description,
}

impl Role {
    pub fn labels_rows(self) -> bool {
        matches!(self, Self::RowLabels | Self::RowCount)
    }
}

#[derive(Debug, Clone)]
pub(crate) struct ColumnInfo {
    pub name: String,
    pub kind: Kind,
    /// Its type says that it is categorical.
    pub is_category: bool,
    /// Its writer has put the rows into folders by it, and so out of their order.
    pub groups_rows: bool,
    pub role: Role,
}

impl ColumnInfo {
    pub fn new(name: &str, kind: Kind) -> Self {
        Self {
            name: name.into(),
            kind,
            is_category: false,
            groups_rows: false,
            role: Role::Variable,
        }
    }

    pub fn is_numeric(&self) -> bool {
        matches!(self.kind, Kind::Number { .. })
    }
}

/// What a watched cell gives that is there but is no number. It is no code for a missing value.
pub(crate) const PRESENT: f64 = f64::MAX;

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

    /// To rename or exclude them.
    fn columns_mut(&mut self) -> &mut [ColumnInfo];

    /// Roughly how many rows there are.
    fn estimated_rows(&self) -> usize;

    /// What [`Batch::places`] counts.
    fn unit(&self) -> &'static str {
        "row"
    }

    /// Whether a column may mix words with numbers.
    fn is_text(&self) -> bool {
        false
    }

    fn is_sheet(&self) -> bool {
        false
    }

    fn is_transposed(&self) -> bool {
        false
    }

    fn decimal_mark(&self) -> Option<DecimalMark> {
        None
    }

    /// Phrases for what of the file describes the data, and is not read as data.
    fn left_out(&self) -> Vec<String> {
        Vec::new()
    }

    /// Reads from the start.
    fn batches(&self, request: Request) -> Result<Batches<'_>>;
}

/// The rows in a batch of this width: few enough for the cache, enough to pay for each column.
fn batch_rows(width: usize) -> usize {
    ((1 << 17) / width.max(1)).max(16)
}

/// A number as a label, so that `7` and `7.0` are one id.
pub(crate) fn number_label(value: impl Into<f64> + ToString + Copy) -> Label {
    let wide: f64 = value.into();
    (!wide.is_nan()).then(|| if wide == 0.0 { "0".into() } else { value.to_string().into() })
}

pub(crate) fn unnamed(index: usize) -> String {
    format!("v{}", index + 1)
}
