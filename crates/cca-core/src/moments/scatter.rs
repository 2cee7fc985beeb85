//! Centred cross-products, held either as they are or as a matrix that stands in for the rows.

use crate::linalg::{self, product};
use crate::threads::{alongside, fan_out, shares};
use crate::{Result, Schema};
use faer::{Mat, MatMut, MatRef};
use std::ops::Range;

/// A product squares the condition number. It is trusted where, with columns scaled, its least
/// eigenvalue is above this share of its norm: a condition number of about 1000.
pub(crate) const WELL_CONDITIONED: f64 = 1e-6;

/// Sums of squares in this range have lost nothing to overflow or underflow.
pub(super) const SQUARES: Range<f64> = 1e-200..1e200;

/// Wide rows are worked on in strips of this many columns, which stay in the cache.
pub(crate) const STRIP: usize = 256;

/// `ZᵀZ`, for the centred and weighted rows `Z`.
#[derive(Debug, Clone)]
pub(crate) enum Scatter {
    Product(Mat<f64>),
    Root(Root),
}

/// A matrix `R` with `RᵀR = ZᵀZ`, column by column.
///
/// Unlike a faer matrix, its pages are first touched by the threads that fill them.
#[derive(Debug, Clone)]
pub(crate) struct Root {
    pub values: Vec<f64>,
    pub rows: usize,
    pub columns: usize,
}

impl Root {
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

impl Scatter {
    /// `ZᵀZ`, unless rows stand in for it.
    pub fn gram(&self) -> Option<&Mat<f64>> {
        if let Self::Product(gram) = self { Some(gram) } else { None }
    }

    /// The length of each column of `Z`, times `factor`.
    pub fn norms(&self, factor: f64) -> Vec<f64> {
        match self {
            Self::Product(gram) => {
                (0..gram.nrows()).map(|j| gram[(j, j)].max(0.0).sqrt() * factor).collect()
            }
            Self::Root(root) => {
                let work = 8 * root.values.len();
                let norms = |strip: Range<usize>| -> Vec<f64> {
                    root.view()
                        .get(.., strip)
                        .col_iter()
                        .map(|column| column.norm_l2() * factor)
                        .collect()
                };
                fan_out(shares(root.columns, work), work, norms).concat()
            }
        }
    }

    /// Stands for the scores `Z[:, columns]·weights`. Images add and scale as the scores do.
    pub fn image(&self, columns: Range<usize>, weights: MatRef<f64>) -> Mat<f64> {
        let (matrix, used) = (self.view().get(.., columns), |j: &usize| weights[(*j, 0)] != 0.0);
        if weights.ncols() != 1 || 2 * (0..matrix.ncols()).filter(used).count() > matrix.ncols() {
            return product(matrix, weights);
        }
        // A sparse method's weights need only a few of the columns.
        let add = |block: Range<usize>, _: &mut Vec<f64>, mut sum: MatMut<f64>| {
            for j in block.filter(used) {
                let weight = weights[(j, 0)];
                faer::zip!(sum.as_mut().col_mut(0), matrix.col(j))
                    .for_each(|faer::unzip!(sum, cell)| *sum += weight * cell);
            }
        };
        let (shape, work) = ((matrix.nrows(), 1), matrix.nrows() * matrix.ncols());
        linalg::sum_over_blocks(shape, 0..matrix.ncols(), STRIP, work, add).0
    }

    /// `Z[:, columns]ᵀ·scores`, from the scores' image.
    pub fn pull(&self, columns: Range<usize>, image: MatRef<f64>) -> Mat<f64> {
        match self {
            Self::Product(_) => image.get(columns, ..).to_owned(),
            Self::Root(root) => product(root.view().get(.., columns).transpose(), image),
        }
    }

    pub fn view(&self) -> MatRef<'_, f64> {
        match self {
            Self::Product(gram) => gram.as_ref(),
            Self::Root(root) => root.view(),
        }
    }
}

/// Whether the least eigenvalue of a scaled product is above both `share` of its norm and `floor`.
pub(crate) fn exceeds(mut scaled: Mat<f64>, share: f64, floor: f64) -> bool {
    let margin = (share * scaled.norm_l2().max(1.0)).max(floor);
    scaled.diagonal_mut().column_vector_mut().iter_mut().for_each(|entry| *entry -= margin);
    linalg::cholesky(scaled).is_some()
}

/// Whether each set, together with the covariates, is well conditioned in `gram`.
///
/// Rounding errors are relative to `squares`, the sums of squares before any centring. Where one
/// of these is 0, `is_constant` says whether that is the truth or an underflow.
pub(crate) fn is_trustworthy(
    gram: &Mat<f64>,
    squares: &[f64],
    schema: &Schema,
    is_constant: impl Fn(usize) -> bool,
) -> bool {
    let in_range =
        |(j, square): (usize, &f64)| SQUARES.contains(square) || *square == 0.0 && is_constant(j);
    let is_sound = |set: usize| {
        let live: Vec<usize> = schema
            .covariate_columns()
            .chain(schema.columns(set))
            .filter(|&j| squares[j] > 0.0)
            .collect();
        let scale: Vec<f64> = live.iter().map(|&j| squares[j].sqrt().recip()).collect();
        let mut scaled = linalg::zeros(live.len(), live.len());
        for (j, (&column, by)) in live.iter().zip(&scale).enumerate() {
            let (cells, column) =
                (scaled.col_as_slice_mut(j).iter_mut(), gram.col_as_slice(column));
            cells
                .zip(live.iter().zip(&scale))
                .for_each(|(cell, (&row, scale))| *cell = column[row] * scale * by);
        }
        exceeds(scaled, WELL_CONDITIONED, 0.0)
    };
    squares.iter().enumerate().all(in_range)
        && !alongside(schema.sets, squares.len().pow(3) / 16, is_sound).contains(&false)
}

/// A square `R` with `RᵀR = gram`, accurate relative to each column's length.
pub(crate) fn root_of(gram: MatRef<f64>) -> Result<Mat<f64>> {
    let size = gram.nrows();
    let norms: Vec<f64> = (0..size).map(|j| gram[(j, j)].max(0.0).sqrt()).collect();
    let scale: Vec<f64> = norms.iter().copied().map(linalg::reciprocal).collect();
    let scaled =
        Mat::from_fn(
            size,
            size,
            |i, j| if i == j { 1.0 } else { gram[(i, j)] * scale[i] * scale[j] },
        );
    let mut factor = match linalg::cholesky(scaled.clone()) {
        Some(lower) => lower,
        // The sets together may be singular although each alone is not.
        None => {
            let linalg::Eigenpairs { values, mut vectors } = linalg::eigen(scaled.as_ref())?;
            linalg::scale_columns(&mut vectors, |j| values[j].max(0.0).sqrt());
            vectors
        }
    };
    linalg::scale_rows(&mut factor, &norms);
    Ok(factor.transpose().to_owned())
}
