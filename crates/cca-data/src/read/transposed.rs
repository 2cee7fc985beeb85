//! A table with variables in rows, turned round in memory.

use super::{
    Batch, Batches, ColumnInfo, Kind, PRESENT, Reader, Request, Stray, number_label, unnamed,
};
use crate::error::excerpt;
use crate::{DataError, Place, Result, limits};
use std::collections::BTreeMap;

/// Its first column holds the samples' names.
pub(super) struct Transposed {
    columns: Vec<ColumnInfo>,
    samples: Vec<String>,
    /// Variable after variable.
    values: Vec<f64>,
    /// The cells that are not numbers, by column and sample, and whether each is ambiguous.
    texts: BTreeMap<(usize, usize), (String, bool)>,
}

impl Transposed {
    pub fn new(reader: &dyn Reader, name: &str) -> Result<Self> {
        let all = reader.columns();
        let mut numbers: Vec<usize> =
            (0..all.len()).filter(|&index| all[index].kind != Kind::Void).collect();
        // A bare array has no column of names.
        let named = all.iter().enumerate().any(|(index, column)| {
            column.name != unnamed(index) || !matches!(column.kind, Kind::Number { .. })
        });
        let labels: Vec<usize> = numbers.drain(..usize::from(named).min(numbers.len())).collect();
        let samples: Vec<String> = numbers.iter().map(|&index| all[index].name.clone()).collect();
        limits::ensure_room(
            "transposing",
            reader.estimated_rows().saturating_mul(samples.len()),
            "save the table with samples in rows",
        )?;
        let single = numbers.iter().all(|&index| all[index].kind.is_single());
        let bits = if single { 32 } else { 64 };
        let columns = vec![ColumnInfo { name: String::new(), kind: Kind::RowNames }];
        let mut table = Self { columns, samples, values: Vec::new(), texts: BTreeMap::new() };
        for batch in reader.batches(Request { numbers, labels, watched: Vec::new() })? {
            let (batch, first) = (batch?, table.columns.len());
            for (row, &number) in batch.places.iter().enumerate() {
                let place = || Place { file: name.into(), unit: reader.unit(), number };
                let nameless = || DataError::BadCell {
                    place: place(),
                    column: all[0].name.clone(),
                    fault: "the variable has no name; give it one".into(),
                };
                let name = batch.labels.first().map_or(Ok(unnamed(first + row - 1)), |names| {
                    names[row].as_deref().map(Into::into).ok_or_else(nameless)
                })?;
                table.columns.push(ColumnInfo { name, kind: Kind::Number { bits } });
            }
            for strays in batch.strays.chunk_by(|a, b| a.row == b.row) {
                let Stray { row, text, .. } = &strays[0];
                let numbers = batch.numbers[row * table.samples.len()..][..table.samples.len()]
                    .iter()
                    .filter(|value| value.is_finite());
                if strays.iter().filter(|stray| !stray.ambiguous).count() > numbers.count() {
                    table.columns[first + row].kind =
                        Kind::Text(format!("text such as {:?}", excerpt(text)));
                }
            }
            table.texts.extend(
                batch
                    .strays
                    .into_iter()
                    .map(|stray| ((first + stray.row, stray.slot), (stray.text, stray.ambiguous))),
            );
            limits::COLUMNS.check(name, table.columns.len())?;
            limits::grow(&mut table.values, batch.numbers, "transposing")?;
        }
        Ok(table)
    }

    fn value(&self, sample: usize, column: usize) -> f64 {
        column
            .checked_sub(1)
            .map_or(PRESENT, |variable| self.values[variable * self.samples.len() + sample])
    }

    fn batch(&self, request: &Request, rows: std::ops::Range<usize>) -> Batch {
        let start = rows.start;
        let text = |row: usize, column: usize| self.texts.get(&(column, start + row));
        // Infinity marks a cell that holds text, and so makes a stray of it.
        let number = |column| {
            move |row| match self.value(start + row, column) {
                value if value.is_nan() && text(row, column).is_some() => f64::INFINITY,
                value => value,
            }
        };
        let label = |row, column| match (column, text(row, column)) {
            (0, _) => Some(self.samples[start + row].as_str().into()),
            (_, Some((text, _))) => Some(text.as_str().into()),
            _ => number_label(self.value(start + row, column)),
        };
        let mut batch = Batch::gather(request, rows, number, label);
        for stray in &mut batch.strays {
            (stray.text, stray.ambiguous) =
                text(stray.row, request.numbers[stray.slot]).cloned().unwrap_or_default();
        }
        batch
    }
}

impl Reader for Transposed {
    fn columns(&self) -> &[ColumnInfo] {
        &self.columns
    }

    fn estimated_rows(&self) -> usize {
        self.samples.len()
    }

    fn unit(&self) -> &'static str {
        "sample"
    }

    fn is_transposed(&self) -> bool {
        true
    }

    fn batches(&self, request: Request) -> Result<Batches<'_>> {
        Ok(Box::new(
            cca_core::threads::chunks(self.samples.len(), request.batch_rows())
                .map(move |rows| Ok(self.batch(&request, rows))),
        ))
    }
}
