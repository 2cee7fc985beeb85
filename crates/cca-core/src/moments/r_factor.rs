//! A short matrix with the cross-products of the rows.

use super::rows::Rows;
use crate::linalg::{self, product};
use crate::threads::{fan_out, thread_ranges};
use faer::{Mat, MatMut, MatRef};
use std::ops::Range;

/// A matrix `R` with `RᵀR = ZᵀZ`, column by column: from QR, or for wide data `Z` itself.
///
/// Unlike a faer matrix, its pages are first touched by the threads that fill them.
#[derive(Debug, Clone)]
pub(crate) struct RFactor {
    pub values: Vec<f64>,
    pub rows: usize,
    pub columns: usize,
}

impl RFactor {
    pub fn zeros(rows: usize, columns: usize) -> Self {
        Self { values: linalg::untouched_zeros(rows * columns), rows, columns }
    }

    /// The parts, one above another.
    pub fn stack(parts: &[MatRef<f64>], columns: usize) -> Self {
        let mut stacked = Self::zeros(parts.iter().map(|part| part.nrows()).sum(), columns);
        stacked.fill(|strip, mut into| {
            let mut row = 0;
            for part in parts {
                into.as_mut().subrows_mut(row, part.nrows()).copy_from(part.get(.., strip.clone()));
                row += part.nrows();
            }
        });
        stacked
    }

    /// Calls `fill` on strips of columns that fit the cache, in parallel.
    pub fn fill<T: Send>(
        &mut self,
        fill: impl Fn(Range<usize>, MatMut<f64>) -> T + Sync,
    ) -> Vec<T> {
        let (rows, work) = (self.rows.max(1), 8 * self.values.len());
        let width = (1 << 16) / rows + 1;
        fan_out(self.values.chunks_mut(width * rows).enumerate(), work, |(index, values)| {
            let strip = index * width..index * width + values.len() / rows;
            fill(strip.clone(), MatMut::from_column_major_slice_mut(values, rows, strip.len()))
        })
    }

    pub fn view(&self) -> MatRef<'_, f64> {
        MatRef::from_column_major_slice(&self.values, self.rows, self.columns)
    }

    pub fn view_mut(&mut self) -> MatMut<'_, f64> {
        MatMut::from_column_major_slice_mut(&mut self.values, self.rows, self.columns)
    }
}

impl Rows for RFactor {
    fn count(&self) -> usize {
        self.rows
    }

    fn column_norms(&self, factor: f64) -> Vec<f64> {
        let work = 8 * self.values.len();
        let norms = |strip: Range<usize>| -> Vec<f64> {
            self.view().get(.., strip).col_iter().map(|column| column.norm_l2() * factor).collect()
        };
        fan_out(thread_ranges(self.columns, work), work, norms).concat()
    }

    fn times(&self, columns: Range<usize>, weights: MatRef<f64>) -> Mat<f64> {
        linalg::sparse_product(self.view().get(.., columns), weights)
    }

    fn transposed_times(&self, columns: Range<usize>, scores: MatRef<f64>) -> Mat<f64> {
        product(self.view().get(.., columns).transpose(), scores)
    }

    fn scaled_strip<'b>(
        &self,
        strip: Range<usize>,
        factors: &[f64],
        scratch: &'b mut Vec<f64>,
    ) -> MatMut<'b, f64> {
        let mut values = linalg::buffer_in(scratch, self.rows, strip.len());
        let columns = self.view().get(.., strip).col_iter();
        for ((into, column), by) in values.as_mut().col_iter_mut().zip(columns).zip(factors) {
            faer::zip!(into, column).for_each(|faer::unzip!(into, cell)| *into = cell * by);
        }
        values
    }

    fn to_factor(&self) -> RFactor {
        self.clone()
    }
}
