//! Centred cross-products, held either as they are or as an R factor.

use super::{CentredData, Gram, RFactor};
use crate::error::Result;
use crate::input::Schema;
use crate::linalg;
use crate::threads::alongside;
use faer::{Mat, MatRef};
use std::ops::Range;

/// A product squares the condition number. It is trusted where, with columns scaled, its least
/// eigenvalue is above this fraction of its norm: a condition number of about 1000.
pub(crate) const WELL_CONDITIONED: f64 = 1e-6;

/// Sums of squares in this range have lost nothing to overflow or underflow.
pub(super) const SQUARES: Range<f64> = 1e-200..1e200;

/// Wide rows are worked on in strips of this many columns, which stay in the cache.
pub(crate) const STRIP: usize = 256;

/// `ZᵀZ`, for the centred and weighted rows `Z`.
#[derive(Debug, Clone)]
pub(crate) enum Scatter {
    Gram(Gram),
    Factor(RFactor),
}

impl Scatter {
    pub fn data(&self) -> &dyn CentredData {
        match self {
            Self::Gram(gram) => gram,
            Self::Factor(factor) => factor,
        }
    }
}

/// Whether the least eigenvalue of a scaled product is above both `tolerance` times its norm and `floor`.
pub(crate) fn exceeds(mut scaled: Mat<f64>, tolerance: f64, floor: f64) -> bool {
    let margin = (tolerance * scaled.norm_l2().max(1.0)).max(floor);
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
pub(crate) fn r_factor_of(gram: MatRef<f64>) -> Result<Mat<f64>> {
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
