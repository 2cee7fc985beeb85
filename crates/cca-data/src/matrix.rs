//! A covariance or correlation matrix as papers print it: whole, or one triangle.

use crate::missing::Token;
use crate::plan::Term;
use crate::read::text::{Cell, Cells, Records, Text, trimmed};
use crate::read::{Opened, Request, Role};
use crate::source::{File, file_name};
use crate::{DataError, DecimalMark, ReadOptions, Result, Selection, Source};
use cca_core::faer::Mat;
use cca_core::{Moments, Schema};
use polars::prelude::{Column, DataFrame, DataType};
use std::path::Path;

/// The header, and each row's label and cells. A cell that was left out is NaN.
type Printed = (Vec<String>, Vec<(Option<String>, Vec<f64>)>);

/// Rows of a triangle differ in length, so this does not go through the reader of tables.
fn from_text(text: &Text) -> Result<Printed> {
    let whole = text.whole()?;
    let split = |separator: u8| {
        let (mut records, mut lines) =
            (Records::new(&whole, 1, separator), Vec::<(u64, Vec<String>)>::new());
        while let Some(record) = records.next() {
            lines.extend((!record.is_blank()).then(|| {
                (record.line, record.fields().map(|field| trimmed(field).into()).collect())
            }));
        }
        lines
    };
    let any_mark = Cells(None);
    let is_number = |field: &String| {
        matches!(any_mark.read(field.as_bytes()), Cell::Number(_) | Cell::Ambiguous)
    };
    let separators =
        text.options.separator.map_or(Records::SEPARATORS.to_vec(), |separator| vec![separator]);
    let numbers = |lines: &Vec<(u64, Vec<String>)>| {
        lines.iter().flat_map(|line| &line.1).filter(|field| is_number(field)).count()
    };
    let lines = separators.into_iter().rev().map(split).max_by_key(numbers).unwrap_or_default();
    let commas = lines
        .iter()
        .flat_map(|line| &line.1)
        .any(|field| Cells::evidence(field.as_bytes()) == Some(DecimalMark::Comma))
        && !text.is_sheet;
    let cells = Cells(text.options.decimal.or(commas.then_some(DecimalMark::Comma)));
    let tokens = Token::general(&text.options.missing, cells.0);
    let read = |field: &str| {
        let cell = cells.read(field.as_bytes());
        let value = if let Cell::Number(value) = cell { Some(value) } else { None };
        if tokens.iter().any(|token| token.is_cell(field, value)) { Cell::Missing } else { cell }
    };
    // The header is the line with as many names as there are lines below it.
    let names = |fields: &[String]| {
        fields.iter().filter(|field| !field.is_empty()).cloned().collect::<Vec<_>>()
    };
    let top = (0..lines.len()).find(|&at| {
        at + 2 < lines.len()
            && (0..=1).contains(&names(&lines[at].1).len().wrapping_sub(lines.len() - at - 1))
    });
    let top = top.ok_or_else(|| {
        DataError::unusable(
            &text.name,
            "is no square matrix; it needs a header that names as many variables as it has rows",
        )
    })?;
    let (header, size) = (names(&lines[top].1), lines.len() - top - 1);
    let is_dash = |field: &str| ["-", "–", "—"].contains(&field);
    let labelled = header.len() > size
        || lines[top].1[0].is_empty()
        || lines[top + 1..]
            .iter()
            .all(|line| read(&line.1[0]) == Cell::Text && !is_dash(&line.1[0]));
    let header = header[header.len() - size..].to_vec();
    let row = |(line, fields): &(u64, Vec<String>)| {
        let value = |(index, field): (usize, &String)| match read(field) {
            Cell::Number(value) => Ok(value),
            cell if cell == Cell::Missing || is_dash(field) => Ok(f64::NAN),
            _ => Err(DataError::NotANumber {
                place: text.place(*line),
                column: header.get(index).cloned().unwrap_or_default(),
                value: crate::error::excerpt(field),
            }),
        };
        Ok((
            labelled.then(|| fields[0].clone()),
            fields[labelled.into()..].iter().enumerate().map(value).collect::<Result<_>>()?,
        ))
    };
    let rows = lines[top + 1..].iter().map(row).collect::<Result<_>>()?;
    Ok((header, rows))
}

fn from_typed(source: &Source) -> Result<Printed> {
    let reader = &source.files[0].reader;
    let columns = source.all_columns().filter(|&column| source.info(column).role != Role::RowCount);
    let is_variable = |&index: &usize| {
        reader.columns()[index].is_numeric() && reader.columns()[index].role == Role::Variable
    };
    let (numbers, mut labels): (Vec<usize>, Vec<usize>) =
        columns.map(|column| column.index).partition(is_variable);
    labels.truncate(1);
    let (header, mut rows): (Vec<String>, _) =
        (numbers.iter().map(|&index| reader.columns()[index].name.clone()).collect(), Vec::new());
    for batch in source.batches(0, Request { numbers, labels, watched: Vec::new() })? {
        let batch = batch?;
        let label = |row: usize| {
            batch.labels.first().and_then(|labels| labels[row].as_deref().map(Into::into))
        };
        rows.extend(
            batch
                .numbers
                .chunks_exact(header.len().max(1))
                .enumerate()
                .map(|(row, values)| (label(row), values.to_vec())),
        );
        if rows.len() > header.len() {
            break;
        }
    }
    Ok((header, rows))
}

fn square((header, mut rows): Printed, name: &str) -> Result<(Vec<String>, Mat<f64>)> {
    let size = header.len();
    // Journals number the columns, and name the variables only in the rows.
    let numbered = header
        .iter()
        .zip(1..)
        .all(|(name, number): (_, usize)| name.trim_end_matches('.') == number.to_string());
    let unnumbered = |((label, _), number): (&(Option<String>, _), usize)| {
        label
            .as_deref()
            .map(|label| label.strip_prefix(&format!("{number}. ")).unwrap_or(label).to_owned())
    };
    let header: Vec<String> = rows
        .iter()
        .zip(1..)
        .map(unnumbered)
        .collect::<Option<_>>()
        .filter(|_| numbered)
        .unwrap_or(header);
    if rows.len() != size
        || rows.iter().any(|(_, values)| values.iter().skip(size).any(|value| !value.is_nan()))
    {
        return Err(DataError::unusable(
            name,
            format!(
                "is no square matrix; its header names {size} variables, so it needs {size} rows \
                 of at most {size} numbers"
            ),
        ));
    }
    let position =
        |label: &Option<String>| header.iter().position(|name| Some(name) == label.as_ref());
    if rows.iter().all(|(label, _)| position(label).is_some()) {
        rows.sort_by_cached_key(|(label, _)| position(label));
    }
    let misplaced = |(at, (label, _)): &(usize, &(Option<String>, _))| {
        label.as_ref() != Some(&header[*at]) && position(label).is_some()
    };
    if let Some((at, (Some(label), _))) = rows.iter().enumerate().find(misplaced) {
        return Err(DataError::unusable(
            name,
            format!(
                "has the row {label:?} where its header has {:?}; give each variable a row and a \
             column, even if one of them is empty",
                header[at]
            ),
        ));
    }
    // The short rows of an upper triangle end at the last column.
    let upper = rows.windows(2).all(|pair| pair[0].1.len() == pair[1].1.len() + 1);
    let cell = |i: usize, j: usize| {
        let values = &rows[i].1;
        j.checked_sub(if upper { size.saturating_sub(values.len()) } else { 0 })
            .and_then(|j| values.get(j))
            .copied()
            .filter(|value| !value.is_nan())
    };
    let no_diagonal = (0..size).all(|i| cell(i, i).is_none());
    let matrix = Mat::from_fn(size, size, |i, j| {
        cell(i, j).or(cell(j, i)).unwrap_or(if i == j && no_diagonal { 1.0 } else { f64::NAN })
    });
    Ok((header, matrix))
}

/// Reads a covariance or correlation matrix of `rows` observations, with a header and perhaps row
/// labels. Of the selection, only the sets and covariates apply.
///
/// # Errors
/// A matrix that is not square, complete, symmetric and positive semi-definite; unknown columns.
pub fn read_matrix(
    path: &Path,
    options: &ReadOptions,
    selection: &Selection,
    rows: usize,
) -> Result<Moments> {
    let name = file_name(path);
    let printed = match Opened::new(path, &name, options)? {
        Opened::Text(text) => from_text(&text)?,
        Opened::Typed(reader) => {
            let options =
                ReadOptions { missing: options.missing.clone(), ..ReadOptions::default() };
            from_typed(&Source::new(
                vec![File::new(name.clone(), name.clone(), reader)],
                &[],
                &options,
            )?)?
        }
    };
    let (header, matrix) = square(printed, &name)?;
    let columns =
        header.iter().map(|name| Column::new_empty(name.into(), &DataType::Float64)).collect();
    let frame = DataFrame::new(0, columns).map_err(|_| {
        DataError::unusable(&name, "names a variable twice; give each its own name")
    })?;
    let options = ReadOptions { exclude: options.exclude.clone(), ..ReadOptions::default() };
    let source = Source::new(vec![File::of_frame(name, frame)], &[], &options)?;
    let (plan, names) = source.plan(&Selection {
        sets: selection.sets.clone(),
        covariates: selection.covariates.clone(),
        ..Selection::default()
    })?;
    let order: Vec<usize> =
        plan.blocks.iter().flatten().map(|term| Term::column(term).index).collect();
    let schema: std::sync::Arc<Schema> =
        crate::Dataset::learn(source, plan, names)?.schema().clone();
    Ok(Moments::from_covariance(
        &Mat::from_fn(order.len(), order.len(), |i, j| matrix[(order[i], order[j])]),
        rows,
        schema,
    )?)
}
