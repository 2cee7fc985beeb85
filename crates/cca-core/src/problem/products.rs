//! The centred and weighted rows `Z`, as far as a method needs them: through their products.

use crate::linalg::{self, add_gram, sum_over_blocks};
use crate::moments::{InPlace, STRIP, Scatter, scale_strip};
use crate::threads::chunks;
use faer::{Mat, MatMut, MatRef};
use std::{borrow::Cow, ops::Range};

#[derive(Debug)]
pub(super) enum Products<'a> {
    Held(Cow<'a, Scatter>),
    InPlace(&'a InPlace<'a>),
}

impl Products<'_> {
    /// `ZᵀZ`, unless rows stand in for it.
    pub fn gram(&self) -> Option<&Mat<f64>> {
        match self {
            Self::Held(scatter) => scatter.gram(),
            Self::InPlace(_) => None,
        }
    }

    /// The number of stand-in rows, or else of columns.
    pub fn height(&self) -> usize {
        match self {
            Self::Held(scatter) => scatter.view().nrows(),
            Self::InPlace(rows) => rows.margins.rows,
        }
    }

    /// See [`Scatter::norms`].
    pub fn norms(&self, factor: f64) -> Vec<f64> {
        match self {
            Self::Held(scatter) => scatter.norms(factor),
            Self::InPlace(rows) => rows.norms.iter().map(|norm| norm * factor).collect(),
        }
    }

    /// See [`Scatter::image`].
    pub fn image(&self, columns: Range<usize>, weights: MatRef<f64>) -> Mat<f64> {
        match self {
            Self::Held(scatter) => scatter.image(columns, weights),
            Self::InPlace(rows) => rows.image(columns, weights),
        }
    }

    /// See [`Scatter::pull`].
    pub fn pull(&self, columns: Range<usize>, image: MatRef<f64>) -> Mat<f64> {
        match self {
            Self::Held(scatter) => scatter.pull(columns, image),
            Self::InPlace(rows) => rows.pull(columns, image),
        }
    }

    fn scaled_strip<'b>(
        &self,
        strip: Range<usize>,
        factors: &[f64],
        scratch: &'b mut Vec<f64>,
    ) -> MatMut<'b, f64> {
        match self {
            Self::Held(scatter) => {
                let mut values = linalg::buffer_in(scratch, self.height(), strip.len());
                let columns = scatter.view().get(.., strip).col_iter();
                for ((into, column), by) in values.as_mut().col_iter_mut().zip(columns).zip(factors)
                {
                    faer::zip!(into, column).for_each(|faer::unzip!(into, cell)| *into = cell * by);
                }
                values
            }
            Self::InPlace(rows) => {
                let mut values = rows.strip(strip, scratch);
                scale_strip(values.as_mut(), factors);
                values
            }
        }
    }

    /// The stand-in rows of the columns from `first` on, each column times its factor.
    pub fn scaled(&self, first: usize, factors: &[f64]) -> Mat<f64> {
        let (mut rows, mut scratch) = (linalg::zeros(self.height(), factors.len()), Vec::new());
        for strip in chunks(factors.len(), STRIP) {
            let columns = first + strip.start..first + strip.end;
            let values = self.scaled_strip(columns, &factors[strip.clone()], &mut scratch);
            rows.get_mut(.., strip).copy_from(values);
        }
        rows
    }

    /// [Those rows](Self::scaled) times their transpose.
    pub fn scaled_row_gram(&self, first: usize, factors: &[f64]) -> Mat<f64> {
        let (size, columns) = (self.height(), first..first + factors.len());
        let add = |strip: Range<usize>, scratch: &mut Vec<f64>, sum: MatMut<f64>| {
            let factors = &factors[strip.start - first..strip.end - first];
            add_gram(sum, self.scaled_strip(strip, factors, scratch).as_ref().transpose());
        };
        let work = factors.len() * size * size;
        let (mut gram, _) = sum_over_blocks((size, size), columns, STRIP, work, add);
        linalg::mirror(&mut gram);
        gram
    }
}
