//! From a chunk of lines to a batch.

use super::chunks::{Chunk, Chunks, count_lines};
use super::layout::Layout;
use super::records::Record;
use super::{Cell, Cells, Records, Text, is_missing_label, trimmed};
use crate::read::{Batch, Kind, Request, Stray};
use crate::{DataError, DecimalMark, Result};

fn data_records<'a>(text: &Text, layout: &Layout, chunk: &'a Chunk) -> Result<Records<'a>> {
    let mut records = Records::new(text.decoded(chunk)?, chunk.first_line, layout.separator);
    while records.line() < layout.first_line && records.skip_line() {}
    Ok(records)
}

/// The mark that the first numbers which prove one agree on; `None` if none does.
pub(super) fn decimal_mark(text: &Text, layout: &Layout) -> Result<Option<DecimalMark>> {
    for chunk in Chunks::new(text)? {
        let chunk = chunk?;
        let (mut records, mut votes) = (data_records(text, layout, &chunk)?, [0_usize; 2]);
        let has_marks = memchr::memchr2(b'.', b',', &chunk.bytes).is_some();
        while has_marks
            && votes[0] + votes[1] < 1000
            && let Some(record) = records.next()
        {
            let numeric = record
                .fields()
                .zip(&layout.columns)
                .filter(|(_, column)| matches!(column.kind, Kind::Number { .. }));
            numeric
                .filter_map(|(field, _)| Cells::evidence(field))
                .for_each(|mark| votes[mark as usize] += 1);
        }
        // Between commas a decimal comma needs quotes, so it would have shown by now.
        if votes != [0, 0] || layout.separator == b',' {
            return Ok(Cells::elected(votes));
        }
    }
    Ok(None)
}

pub(super) struct Parser<'a> {
    pub text: &'a Text,
    pub layout: &'a Layout,
    pub cells: &'a Cells,
    pub request: Request,
}

impl Parser<'_> {
    /// Also returns the last record, if the chunk ends inside its quotes.
    pub fn parse(&self, chunk: &Chunk) -> Result<(Batch, Option<Chunk>)> {
        let mut records = data_records(self.text, self.layout, chunk)?;
        let most_rows =
            (count_lines(&chunk.bytes) as usize).min(chunk.bytes.len() / self.layout.columns.len());
        let mut batch = Batch {
            numbers: Vec::with_capacity(most_rows * self.request.width()),
            labels: vec![Vec::new(); self.request.labels.len()],
            ..Batch::default()
        };
        while let Some(record) = records.next() {
            if self.layout.ends_table(&record) {
                continue;
            }
            // In a file of one column, a blank line is a missing value.
            if !record.is_blank() {
                self.check_shape(&record)?;
            } else if self.layout.columns.len() > 1 {
                batch
                    .skipped
                    .extend((record.len() > 1).then_some((batch.places.len(), record.line)));
                continue;
            }
            self.push(&record, &mut batch);
        }
        Ok((
            batch,
            records
                .unfinished()
                .map(|(bytes, first_line)| Chunk { bytes: bytes.into(), first_line }),
        ))
    }

    fn check_shape(&self, record: &Record) -> Result<()> {
        let (found, expected) = (record.len(), self.layout.columns.len());
        let holds_rows = |field: &[u8]| {
            let pieces =
                || field.split(|byte| *byte == self.layout.separator || b"\r\n".contains(byte));
            count_lines(field) > 0
                && pieces().count() > expected
                && pieces().any(|piece| matches!(self.cells.read(piece), Cell::Number(_)))
        };
        if record.spans_lines && record.fields().any(holds_rows) {
            return Err(DataError::StrayQuote { place: self.text.place(record.line) });
        }
        if found == expected
            || self.layout.trailing
                && found == expected + 1
                && trimmed(record.field(expected)).is_empty()
        {
            return Ok(());
        }
        Err(DataError::Ragged { place: self.text.place(record.line), found, expected })
    }

    fn push(&self, record: &Record, batch: &mut Batch) {
        let row = batch.rows();
        batch.numbers.extend(self.request.numbers.iter().enumerate().map(|(slot, &column)| {
            match self.cells.read(record.field(column)) {
                Cell::Number(value) => value,
                Cell::Missing => f64::NAN,
                other => {
                    batch.strays.push(Stray {
                        row,
                        slot,
                        text: trimmed(record.field(column)).into(),
                        ambiguous: other == Cell::Ambiguous,
                    });
                    f64::NAN
                }
            }
        }));
        batch.numbers.extend(self.request.watched.iter().map(|&column| {
            let missing = match self.layout.columns[column].kind {
                Kind::Number { .. } => self.cells.read(record.field(column)) == Cell::Missing,
                _ => false,
            };
            if missing || is_missing_label(trimmed(record.field(column))) { f64::NAN } else { 0.0 }
        }));
        for (labels, &column) in batch.labels.iter_mut().zip(&self.request.labels) {
            labels.push(
                Some(trimmed(record.field(column)))
                    .filter(|label| !label.is_empty())
                    .map(Into::into),
            );
        }
        batch.places.push(record.line);
    }
}
