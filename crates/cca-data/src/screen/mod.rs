//! Numbers in a file that are no measurements, and would be fitted without complaint.

mod codes;
mod totals;

use crate::plan::{Plan, Term};
use crate::read::{Batch, Request};
use crate::source::ColumnId;
use crate::{DataError, Result, Source};
use codes::Codes;
use std::collections::HashMap;
use totals::Totals;

/// Watches one file's batches.
pub(crate) struct Screen<'a> {
    source: &'a Source,
    file: usize,
    request: &'a Request,
    codes: Codes,
    totals: Option<Totals>,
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
        Self { source, file, request, codes: Codes::new(watched), totals }
    }

    pub fn see(&mut self, batch: &Batch) {
        self.codes.see(batch, self.request.width());
        self.totals.iter_mut().for_each(|totals| totals.see(batch, self.request.width()));
    }

    /// Judges all that it has seen.
    pub fn conclude(self) -> Result<()> {
        let Self { source, file, request, codes, totals } = self;
        if let Some((number, what)) = totals.and_then(Totals::summary_row) {
            return Err(DataError::SummaryRow { place: source.place(file, number), what });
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
            codes: all,
        })
    }
}
