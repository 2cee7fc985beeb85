//! Numbers that stand for a missing value, such as −999, in the formats that are not text.

use super::text::missing_codes;
use super::{Batches, ColumnInfo, Reader, Request};
use crate::Result;

struct Coded {
    reader: Box<dyn Reader>,
    codes: Vec<f64>,
}

pub(crate) fn with_codes(reader: Box<dyn Reader>, missing: &[String]) -> Box<dyn Reader> {
    let codes = missing_codes(None, missing);
    if codes.is_empty() { reader } else { Box::new(Coded { reader, codes }) }
}

impl Reader for Coded {
    fn columns(&self) -> &[ColumnInfo] {
        self.reader.columns()
    }

    fn estimated_rows(&self) -> usize {
        self.reader.estimated_rows()
    }

    fn batches(&self, request: Request) -> Result<Batches<'_>> {
        Ok(Box::new(self.reader.batches(request)?.map(|batch| {
            let mut batch = batch?;
            let coded = batch.numbers.iter_mut().filter(|value| self.codes.contains(value));
            coded.for_each(|value| *value = f64::NAN);
            Ok(batch)
        })))
    }
}
