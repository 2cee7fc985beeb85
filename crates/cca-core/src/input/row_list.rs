//! A matrix as a list of rows, read where it lies.

use super::View;
use crate::error::{Mismatch, Result};
use crate::pick::Pick;
use faer::{MatMut, RowRef};
use std::ops::Range;

/// Some columns of a `Vec<Vec<f64>>`, as a [`View`] holds them.
#[derive(Debug, Clone, Copy)]
pub struct RowList<'a> {
    rows: &'a [Vec<f64>],
    first_column: usize,
    width: usize,
    /// The first row whose length is not that of row 0.
    ragged: Option<std::num::NonZero<usize>>,
}

impl<'a> From<&'a [Vec<f64>]> for View<'a> {
    fn from(rows: &'a [Vec<f64>]) -> Self {
        let width = rows.first().map_or(0, Vec::len);
        let ragged =
            rows.iter().position(|row| row.len() != width).and_then(std::num::NonZero::new);
        Self::Rows(RowList { rows, first_column: 0, width, ragged })
    }
}

impl<'a> From<&'a Vec<Vec<f64>>> for View<'a> {
    fn from(rows: &'a Vec<Vec<f64>>) -> Self {
        rows.as_slice().into()
    }
}

impl<'a> RowList<'a> {
    pub(super) fn check(&self) -> Result<()> {
        let Some(row) = self.ragged.map(usize::from) else { return Ok(()) };
        let (values, expected) = (self.rows[row].len(), self.rows[0].len());
        Err(Mismatch::RaggedRow { row: row + 1, values, expected }.into())
    }

    pub(super) fn shape(&self) -> (usize, usize) {
        (self.rows.len(), self.width)
    }

    pub(super) fn row(&self, row: usize) -> &'a [f64] {
        &self.rows[row][self.first_column..][..self.width]
    }

    pub(super) fn columns(self, columns: Range<usize>) -> Self {
        Self { first_column: self.first_column + columns.start, width: columns.len(), ..self }
    }

    pub(super) fn copy_shifted(&self, rows: Pick, shift: &[f64], into: MatMut<f64>) {
        for (into, row) in into.row_iter_mut().zip(rows.iter()) {
            faer::zip!(into, RowRef::from_slice(self.row(row)), RowRef::from_slice(shift))
                .for_each(|faer::unzip!(cell, value, shift)| *cell = value - shift);
        }
    }
}
