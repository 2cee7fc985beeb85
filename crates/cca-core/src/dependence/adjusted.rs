//! Wide sets from which covariates were removed before they came here.
//!
//! Each row is then a combination of the others, in all sets alike, so a held-out row is not new.
//! The directions that all sets lack span those covariates, and can be removed inside each fold.

use super::evenly_spaced;
use super::series::standardize;
use crate::input::Sets;
use crate::linalg::{Eigenpairs, add_gram, cholesky, eigen};
use crate::sampling::SHORT_DATA;
use faer::Mat;

/// With this many columns for each row, noise alone leaves no direction nearly empty.
const WIDE: f64 = 1.25;
/// A direction with less than this fraction of the mean variance holds only the file's rounding.
const EMPTY: f64 = 1e-3;
/// Empty directions lie this far below the others; those of smooth curves fade without a gap.
const GAP: f64 = 30.0;

/// `ZZᵀ` of the z-scores of at most `most` columns of each block, scaled to a mean eigenvalue of 1.
/// The constant, which centring took out, is put back.
fn row_gram(sets: &Sets, most: usize) -> Mat<f64> {
    let rows = sets.rows();
    let mut gram = Mat::zeros(rows, rows);
    for (block, view) in sets.views.iter().enumerate() {
        let most = if block < sets.schema.sets { most } else { usize::MAX };
        for strip in evenly_spaced(view.shape().1, most).chunks(256) {
            let mut values = Mat::from_fn(rows, strip.len(), |i, j| view.get(i, strip[j]));
            (0..strip.len()).for_each(|j| _ = standardize(values.col_as_slice_mut(j)));
            add_gram(gram.as_mut(), values.transpose());
        }
    }
    let trace = gram.diagonal().column_vector().sum();
    Mat::from_fn(rows, rows, |i, j| {
        gram[(i.max(j), i.min(j))] * rows as f64 / trace + 1.0 / rows as f64
    })
}

/// As columns, the directions of the rows' space that all sets lack.
pub(crate) fn lacking_directions(sets: &Sets) -> Option<Mat<f64>> {
    let (rows, width) = (sets.rows(), sets.schema.covariate_columns().start);
    if rows > SHORT_DATA || (width as f64) < WIDE * rows as f64 {
        return None;
    }
    // What few columns already fill, all of them do.
    let mut screen = row_gram(sets, 3 * rows / 2);
    screen.diagonal_mut().column_vector_mut().iter_mut().for_each(|cell| *cell -= EMPTY);
    if cholesky(screen).is_some() {
        return None;
    }
    let Eigenpairs { values, vectors } = eigen(row_gram(sets, 8 * rows).as_ref()).ok()?;
    let rank = values.partition_point(|value| *value > EMPTY);
    let is_adjusted =
        (rows / 2..rows).contains(&rank) && values[rank.max(1) - 1] > GAP * values[rank];
    is_adjusted.then(|| vectors.get(.., rank..).to_owned())
}
