//! A table with variables in rows, turned round in memory.

mod annotations;

use super::{
    Batch, Batches, ColumnInfo, Kind, MOST_DESCRIPTIONS, PRESENT, Reader, Request, Role,
    number_label, unnamed,
};
use crate::error::excerpt;
use crate::{DataError, DecimalMark, Place, Result, limits};
use cca_core::memory::ensure_memory;
use cca_core::note::short_list;
use std::collections::BTreeMap;

/// Its first column holds the samples' names.
pub(crate) struct Transposed {
    columns: Vec<ColumnInfo>,
    /// The file's columns apart from that of the names. Those that only annotate are among them.
    headers: Vec<String>,
    /// Which of them are samples.
    samples: Vec<usize>,
    /// Variable after variable, under each header.
    values: Vec<f64>,
    /// The cells that are not numbers, by column and header, and whether each is ambiguous.
    texts: BTreeMap<(usize, usize), (String, bool)>,
    decimal_mark: Option<DecimalMark>,
    left_out: Vec<String>,
}

/// The column of the variables' names, if there is one, and the others.
fn names_and_values(all: &[ColumnInfo]) -> (Option<usize>, Vec<usize>) {
    let shown = (0..all.len())
        .filter(|&index| all[index].kind != Kind::Void && all[index].role != Role::RowCount);
    let (labels, mut others): (Vec<usize>, Vec<usize>) =
        shown.partition(|&index| all[index].role == Role::RowLabels);
    // A bare array has no column of names.
    let is_bare = |&index: &usize| all[index].name == unnamed(index) && all[index].is_numeric();
    // pandas' index may only number the rows, before a column of their names.
    let first_is_text = others.first().is_some_and(|&first| !all[first].is_numeric());
    let names = match labels.first() {
        Some(&index) if !(all[index].is_numeric() && first_is_text) => Some(index),
        _ => (!others.iter().all(is_bare)).then(|| others.remove(0)),
    };
    (names, others)
}

impl Transposed {
    /// `is_declared` tells the spellings of a missing value that the user gave.
    pub fn new(
        reader: &dyn Reader,
        name: &str,
        is_declared: impl Fn(&str) -> bool,
    ) -> Result<Self> {
        let all = reader.columns();
        let (names, numbers) = names_and_values(all);
        ensure_memory(
            "transposing",
            reader.estimated_rows().saturating_mul(numbers.len()),
            "save the table with samples in rows",
        )?;
        let sample_names = ColumnInfo::new("", Kind::Text("the samples' names".into()));
        let mut table = Self {
            columns: vec![ColumnInfo { role: Role::RowLabels, ..sample_names }],
            headers: numbers.iter().map(|&index| all[index].name.clone()).collect(),
            samples: Vec::new(),
            values: Vec::new(),
            texts: BTreeMap::new(),
            decimal_mark: reader.decimal_mark(),
            left_out: reader.left_out(),
        };
        let request = Request {
            numbers: numbers.clone(),
            labels: names.into_iter().collect(),
            watched: vec![],
        };
        let mut nameless = Vec::new();
        for batch in reader.batches(request)? {
            let (batch, first) = (batch?, table.columns.len());
            for (row, &number) in batch.places.iter().enumerate() {
                let name = batch.labels.first().map(|names| names[row].as_deref());
                nameless.extend((name == Some(None)).then_some((first + row, number)));
                let name = name.flatten().map_or_else(|| unnamed(first + row - 1), Into::into);
                table.columns.push(ColumnInfo::new(&name, Kind::Void));
            }
            table.texts.extend(
                (batch.strays.into_iter())
                    .map(|stray| ((first + stray.row, stray.slot), (stray.text, stray.ambiguous))),
            );
            limits::COLUMNS.check(name, table.columns.len())?;
            limits::grow(&mut table.values, batch.numbers, "transposing")?;
        }
        let is_text = |text: &(String, bool)| !text.1 && !is_declared(&text.0);
        let numeric: Vec<usize> =
            (0..numbers.len()).filter(|&at| all[numbers[at]].is_numeric()).collect();
        table.samples = if numeric.is_empty() { (0..numbers.len()).collect() } else { numeric };
        table.judge_variables(64, is_text);
        table.leave_out_annotations(is_text);
        let single = table.samples.iter().all(|&at| all[numbers[at]].kind.is_single());
        table.judge_variables(if single { 32 } else { 64 }, is_text);
        let is_variable =
            |(column, _): &(usize, u64)| table.columns[*column].role == Role::Variable;
        match nameless.into_iter().find(is_variable) {
            None => Ok(table),
            Some((_, number)) => Err(DataError::BadCell {
                place: Place { file: name.into(), unit: reader.unit(), number },
                column: names.map(|index| all[index].name.clone()).unwrap_or_default(),
                fault: "the variable has no name; give it one, or exclude this column if the next \
                        one names all variables"
                    .into(),
            }),
        }
    }

    fn row(&self, column: usize) -> &[f64] {
        &self.values[(column - 1) * self.headers.len()..][..self.headers.len()]
    }

    /// A variable is text if more of its samples hold text than numbers. The first few describe the
    /// samples if they hold no number and others do.
    fn judge_variables(&mut self, bits: u8, is_text: impl Fn(&(String, bool)) -> bool) {
        let mut leading = 0;
        for column in 1..self.columns.len() {
            let cells = self.texts.range((column, 0)..(column + 1, 0));
            let mut texts = cells
                .filter(|((_, at), text)| self.samples.binary_search(at).is_ok() && is_text(text));
            let example = texts.next().map(|(_, (text, _))| excerpt(text));
            let numbers =
                || self.samples.iter().filter(|&&at| self.row(column)[at].is_finite()).count();
            self.columns[column].kind = match example {
                Some(example) if 1 + texts.count() > numbers() => {
                    leading += usize::from(leading + 1 == column && numbers() == 0);
                    Kind::Text(format!("text such as {example:?}"))
                }
                _ => Kind::Number { bits },
            };
        }
        let described = if leading + 1 < self.columns.len() { leading } else { 0 };
        for (at, column) in self.columns[1..].iter_mut().enumerate().take(MOST_DESCRIPTIONS) {
            column.role = if at < described { Role::Description } else { Role::Variable };
        }
    }

    fn leave_out_annotations(&mut self, is_text: impl Fn(&(String, bool)) -> bool) {
        let numeric = |&column: &usize| self.columns[column].is_numeric();
        let mut texts = vec![0; self.headers.len()];
        (self.texts.iter().filter(|((column, _), text)| numeric(column) && is_text(text)))
            .for_each(|((_, at), _)| texts[*at] += 1);
        let rows: Vec<&[f64]> =
            (1..self.columns.len()).filter(numeric).map(|column| self.row(column)).collect();
        let annotates = annotations::find(&self.headers, &rows, &texts);
        let (left_out, samples): (Vec<usize>, _) =
            (0..self.headers.len()).partition(|&at| annotates[at]);
        if !left_out.is_empty() {
            let names = short_list(left_out.iter().map(|&at| excerpt(&self.headers[at])));
            self.left_out.push(format!("columns that annotate the variables ({names})"));
        }
        self.samples = samples;
    }

    fn batch(&self, request: &Request, rows: std::ops::Range<usize>) -> Batch {
        let samples = &self.samples[rows.clone()];
        let text = |row: usize, column: usize| self.texts.get(&(column, samples[row]));
        let value = |row: usize, column: usize| {
            if column == 0 { PRESENT } else { self.row(column)[samples[row]] }
        };
        // Infinity marks a cell that holds text, and so makes a stray of it.
        let number = |column| {
            move |row| match value(row, column) {
                value if value.is_nan() && text(row, column).is_some() => f64::INFINITY,
                value => value,
            }
        };
        let label = |row: usize, column| match (column, text(row, column)) {
            (0, _) => Some(self.headers[samples[row]].as_str().into()),
            (_, Some((text, _))) => Some(text.as_str().into()),
            _ => number_label(value(row, column)),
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

    fn columns_mut(&mut self) -> &mut [ColumnInfo] {
        &mut self.columns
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

    fn decimal_mark(&self) -> Option<DecimalMark> {
        self.decimal_mark
    }

    fn left_out(&self) -> Vec<String> {
        self.left_out.clone()
    }

    fn batches(&self, request: Request) -> Result<Batches<'_>> {
        Ok(Box::new(
            cca_core::threads::chunks(self.samples.len(), request.batch_rows())
                .map(move |rows| Ok(self.batch(&request, rows))),
        ))
    }
}
