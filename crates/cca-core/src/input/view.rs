//! A borrowed matrix of either precision and any layout.

use super::RowList;
use super::copy::Shifted;
use crate::error::{Error, Mismatch, Result};
use crate::pick::Pick;
use faer::{Mat, MatMut, MatRef};
use std::ops::Range;

/// A borrowed `rows × columns` matrix, with one observation in each row. It is never copied whole.
///
/// Whatever takes a view also takes a reference to a `Vec<Vec<f64>>`, to an array or `Vec` of
/// arrays, to a `Vec` as one column, or to a matrix of faer. With the features of those names it
/// takes those of ndarray and nalgebra. A flat slice needs its layout:
///
/// ```
/// use cca_core::View;
///
/// let values = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0];
/// assert_eq!(View::row_major(&values, 2)?.shape(), (3, 2));
/// assert_eq!(View::from(&vec![vec![1.0, 2.0, 3.0]; 5]).shape(), (5, 3));
/// # Ok::<(), cca_core::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum View<'a> {
    /// Double precision.
    F64(MatRef<'a, f64>),
    /// Single precision, widened block by block.
    F32(MatRef<'a, f32>),
    /// Rows that each have a `Vec` of their own.
    Rows(RowList<'a>),
}

/// `f64` or `f32`.
pub trait Element: Copy + Into<f64> + 'static {
    /// Wraps a faer view.
    fn view(matrix: MatRef<'_, Self>) -> View<'_>;
}

impl Element for f64 {
    fn view(matrix: MatRef<'_, Self>) -> View<'_> {
        View::F64(matrix)
    }
}

impl Element for f32 {
    fn view(matrix: MatRef<'_, Self>) -> View<'_> {
        View::F32(matrix)
    }
}

impl<'a, T: Element> From<MatRef<'a, T>> for View<'a> {
    fn from(matrix: MatRef<'a, T>) -> Self {
        T::view(matrix)
    }
}

impl<'a, T: Element> From<&'a Mat<T>> for View<'a> {
    fn from(matrix: &'a Mat<T>) -> Self {
        T::view(matrix.as_ref())
    }
}

impl<'a, T: Element, const COLUMNS: usize> From<&'a [[T; COLUMNS]]> for View<'a> {
    fn from(rows: &'a [[T; COLUMNS]]) -> Self {
        T::view(MatRef::from_row_major_slice(rows.as_flattened(), rows.len(), COLUMNS))
    }
}

impl<'a, T: Element, const ROWS: usize, const COLUMNS: usize> From<&'a [[T; COLUMNS]; ROWS]>
    for View<'a>
{
    fn from(rows: &'a [[T; COLUMNS]; ROWS]) -> Self {
        rows.as_slice().into()
    }
}

impl<'a, T: Element, const COLUMNS: usize> From<&'a Vec<[T; COLUMNS]>> for View<'a> {
    fn from(rows: &'a Vec<[T; COLUMNS]>) -> Self {
        rows.as_slice().into()
    }
}

impl<'a, T: Element> From<&'a Vec<T>> for View<'a> {
    fn from(column: &'a Vec<T>) -> Self {
        T::view(MatRef::from_column_major_slice(column, column.len(), 1))
    }
}

fn rows_of(length: usize, columns: usize) -> Result<usize> {
    if length.is_multiple_of(columns) {
        return Ok(length.checked_div(columns).unwrap_or(0));
    }
    Err(Error::Shape(Mismatch::IncompleteRow { values: length, columns }))
}

impl<'a> View<'a> {
    /// Values that run row by row.
    ///
    /// # Errors
    /// [`Error::Shape`] if they do not fill whole rows.
    pub fn row_major<T: Element>(values: &'a [T], columns: usize) -> Result<Self> {
        Ok(MatRef::from_row_major_slice(values, rows_of(values.len(), columns)?, columns).into())
    }

    /// Values that run column by column.
    ///
    /// # Errors
    /// [`Error::Shape`] if they do not fill whole columns.
    pub fn column_major<T: Element>(values: &'a [T], columns: usize) -> Result<Self> {
        Ok(MatRef::from_column_major_slice(values, rows_of(values.len(), columns)?, columns).into())
    }

    /// The matrix whose cell `(i, j)` is `values[i·strides[0] + j·strides[1]]`.
    ///
    /// # Errors
    /// [`Error::Shape`] if a cell would lie outside the slice.
    pub fn strided<T: Element>(
        values: &'a [T],
        shape: [usize; 2],
        strides: [usize; 2],
    ) -> Result<Self> {
        if shape.contains(&0) {
            return Ok(MatRef::<T>::from_column_major_slice(&[], shape[0], shape[1]).into());
        }
        let reach = |axis: usize| (shape[axis] - 1).saturating_mul(strides[axis]);
        if reach(0).saturating_add(reach(1)) >= values.len() {
            return Err(Error::Shape(Mismatch::Strides { shape, strides, values: values.len() }));
        }
        let [down, across] = [0, 1].map(|axis| strides[axis].min(values.len()) as isize);
        // SAFETY: the farthest cell was just shown to lie in `values`, which is borrowed for 'a.
        #[allow(unsafe_code)]
        Ok(unsafe { MatRef::from_raw_parts(values.as_ptr(), shape[0], shape[1], down, across) }
            .into())
    }

    /// Rows and columns.
    pub fn shape(&self) -> (usize, usize) {
        match self {
            Self::F64(matrix) => matrix.shape(),
            Self::F32(matrix) => matrix.shape(),
            Self::Rows(list) => list.shape(),
        }
    }

    /// Refuses rows of unequal length. Every way in calls this before a cell is read.
    pub(crate) fn check(&self) -> Result<()> {
        if let Self::Rows(list) = self { list.check() } else { Ok(()) }
    }

    /// One cell.
    ///
    /// # Panics
    /// If there is no such cell.
    #[inline]
    pub fn get(&self, row: usize, column: usize) -> f64 {
        match self {
            Self::F64(matrix) => matrix[(row, column)],
            Self::F32(matrix) => matrix[(row, column)].into(),
            Self::Rows(list) => list.row(row)[column],
        }
    }

    pub(crate) fn columns(self, columns: Range<usize>) -> Self {
        match self {
            Self::F64(matrix) => matrix.get(.., columns).into(),
            Self::F32(matrix) => matrix.get(.., columns).into(),
            Self::Rows(list) => Self::Rows(list.columns(columns)),
        }
    }

    pub(crate) fn is_row_major(&self) -> bool {
        match self {
            Self::F64(matrix) => matrix.row_stride() != 1,
            Self::F32(matrix) => matrix.row_stride() != 1,
            Self::Rows(_) => true,
        }
    }

    /// Writes the picked rows, less `shift`, to `into`.
    pub(crate) fn copy_shifted(&self, rows: Pick, shift: &[f64], into: MatMut<f64>) {
        match *self {
            Self::F64(matrix) => Shifted { from: matrix, rows, shift, into }.write(),
            Self::F32(matrix) => Shifted { from: matrix, rows, shift, into }.write(),
            Self::Rows(list) => list.copy_shifted(rows, shift, into),
        }
    }
}
