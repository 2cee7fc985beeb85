//! Numbers in a file that are no measurements, and would be fitted without complaint.

mod codes;
mod totals;

use crate::error::excerpt;
use crate::plan::{Plan, Term};
use crate::read::{Batch, Kind, Request};
use crate::source::ColumnId;
use crate::{DataError, Result, Source};
use codes::Codes;
use std::collections::HashMap;
use totals::Totals;

/// Labels are dear to read, and summaries are typed under tables of at most this many rows.
const LABELLED_ROWS: usize = 20_000;

/// Watches one file's batches.
pub(crate) struct Screen<'a> {
    source: &'a Source,
    file: usize,
    request: &'a Request,
    codes: Codes,
    totals: Option<Totals>,
    /// The column whose text may call a row a total.
    labels: Option<usize>,
}

impl<'a> Screen<'a> {
    pub fn new(source: &'a Source, plan: &Plan, file: usize, request: &'a Request) -> Self {
        let mut block_of = HashMap::with_capacity(request.numbers.len());
        for (block, terms) in plan.blocks.iter().enumerate() {
            block_of.extend(terms.iter().map(Term::column).zip(std::iter::repeat(block)));
        }
        let watched = request.numbers.iter().enumerate().filter_map(|(slot, &index)| {
            let column = ColumnId { file, index };
            let block = block_of.get(&column).copied().unwrap_or(plan.blocks.len());
            (!source.without_codes.contains(&column)).then_some((slot, block))
        });
        let totals = plan.is_fitted.then(|| Totals::new(request.numbers.len()));
        let is_short = source.files[file].reader.estimated_rows() <= LABELLED_ROWS;
        // Words in a first column of row numbers leave it numeric.
        let first =
            source.columns_of(file).next().filter(|own| !request.numbers.contains(&own.index));
        let is_text = |column: &ColumnId| matches!(source.info(*column).kind, Kind::Text(_));
        let labels = first
            .filter(|&own| source.info(own).is_numeric() && source.files[file].reader.is_text());
        let labels =
            labels.or(source.columns_of(file).find(is_text)).filter(|_| is_short && plan.is_fitted);
        let labels = labels.map(|column| column.index);
        Self { source, file, request, codes: Codes::new(watched), totals, labels }
    }

    /// What must be read for it.
    pub fn request(&self) -> Request {
        let mut request = self.request.clone();
        request.labels.extend(self.labels);
        request
    }

    /// Returns the batch without what only the screen asked for.
    pub fn see(&mut self, mut batch: Batch) -> Batch {
        let (width, labels) = (self.request.width(), self.labels.and_then(|_| batch.labels.pop()));
        self.codes.see(&batch, width);
        if let Some(totals) = &mut self.totals {
            totals.see(&batch, width, &labels.unwrap_or_default());
        }
        batch
    }

    /// Judges all that it has seen.
    pub fn conclude(self) -> Result<()> {
        let Self { source, file, request, codes, totals, .. } = self;
        if let Some((row, what)) = totals.and_then(Totals::summary_row) {
            let label =
                row.label.map(|label| format!(" ({:?})", excerpt(&label))).unwrap_or_default();
            return Err(DataError::SummaryRow {
                place: source.place(file, row.place),
                label,
                what,
            });
        }
        let name = |slot: usize| source.name(ColumnId { file, index: request.numbers[slot] });
        let strays = codes.strays();
        let Some(first) = strays.first() else { return Ok(()) };
        let mut all: Vec<i32> = strays.iter().flat_map(|stray| stray.codes.clone()).collect();
        all.sort_unstable();
        all.dedup();
        Err(DataError::StrayCode {
            place: source.place(file, first.place),
            column: name(first.slot).into(),
            value: first.codes[0],
            scale: first.scale,
            columns: strays.iter().map(|stray| name(stray.slot).into()).collect(),
            codes: all.into(),
        })
    }
}
