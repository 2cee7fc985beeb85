//! Numbers that stand for a missing value, such as −999, in the formats that are not text.

use super::text::missing_codes;
use super::{Batches, ColumnInfo, Kind, Reader, Request};
use crate::Result;

struct Coded {
    reader: Box<dyn Reader>,
    codes: Vec<f64>,
}

pub(crate) fn with_codes(reader: Box<dyn Reader>, missing: &[String]) -> Box<dyn Reader> {
    let codes = missing_codes(None, missing);
    if codes.is_empty() { reader } else { Box::new(Coded { reader, codes }) }
}

/// A code as a column of this kind would hold it.
fn stored(code: f64, kind: &Kind) -> f64 {
    match kind {
        Kind::Number { bits: 16 } => half::f16::from_f64(code).into(),
        Kind::Number { bits: 32 } => (code as f32).into(),
        _ => code,
    }
}

impl Reader for Coded {
    fn columns(&self) -> &[ColumnInfo] {
        self.reader.columns()
    }

    fn estimated_rows(&self) -> usize {
        self.reader.estimated_rows()
    }

    fn batches(&self, request: Request) -> Result<Batches<'_>> {
        let of_column = |&column: &usize| {
            self.codes.iter().map(move |code| stored(*code, &self.columns()[column].kind))
        };
        let codes: Vec<f64> =
            request.numbers.iter().chain(&request.watched).flat_map(of_column).collect();
        Ok(Box::new(self.reader.batches(request)?.map(move |batch| {
            let mut batch = batch?;
            let cells = batch.numbers.iter_mut().zip(codes.chunks(self.codes.len()).cycle());
            cells
                .filter(|(cell, codes)| codes.contains(cell))
                .for_each(|(cell, _)| *cell = f64::NAN);
            Ok(batch)
        })))
    }
}
