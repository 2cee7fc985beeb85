//! Data with no more rows than columns, whose centred rows are their summary. They are read in
//! strips of columns, either into a copy or, for a single fit, again for each product.

use super::rows::Rows;
use super::scatter::{SQUARES, STRIP};
use super::{FirstMoments, RFactor, Scaled};
use crate::error::Result;
use crate::input::Sets;
use crate::linalg::{
    self, add_gram, add_product, product, reciprocal, scale_rows, set_product, sum_over_blocks,
};
use crate::monitor::Monitor;
use crate::pick::Pick;
use crate::threads::{chunks, fan_out, thread_ranges};
use faer::{Col, ColMut, Mat, MatMut, MatRef, prelude::ReborrowMut};
use std::ops::Range;

/// Runs `job` on each row of a strip, as compiled for the widest vectors that the processor has.
#[inline(always)]
fn each_row(strip: MatMut<f64>, mut job: impl FnMut(usize, &mut [f64])) {
    let Some(mut strip) = strip.try_as_row_major_mut() else { return };
    pulp::Arch::new().dispatch(
        #[inline(always)]
        || {
            for row in 0..strip.nrows() {
                job(row, strip.rb_mut().row_mut(row).as_slice_mut());
            }
        },
    );
}

#[derive(Debug)]
struct Reader<'a> {
    sets: &'a Sets<'a>,
    rows: Pick<'a>,
    /// Each row's fraction of the weight, and the square root of its weight.
    fractions: Col<f64>,
    roots: Vec<f64>,
}

impl<'a> Reader<'a> {
    fn new(sets: &'a Sets<'a>, rows: Pick<'a>, first_moments: &FirstMoments) -> Self {
        let fractions =
            Col::from_fn(rows.len(), |i| sets.weight(rows.get(i)) / first_moments.weight);
        Self {
            sets,
            rows,
            fractions,
            roots: rows.iter().map(|row| sets.weight(row).sqrt()).collect(),
        }
    }

    /// Some columns less their origin, row by row.
    fn shifted<'b>(
        &self,
        strip: Range<usize>,
        origin: &[f64],
        scratch: &'b mut Vec<f64>,
    ) -> MatMut<'b, f64> {
        let mut values = linalg::buffer_in(scratch, strip.len(), self.rows.len()).transpose_mut();
        for (block, view) in self.sets.views.iter().enumerate() {
            let columns = self.sets.schema.columns(block);
            let (start, end) = (strip.start.max(columns.start), strip.end.min(columns.end));
            if start < end {
                let into = values.rb_mut().subcols_mut(start - strip.start, end - start);
                let view = view.columns(start - columns.start..end - columns.start);
                view.copy_shifted(self.rows, &origin[start..end], into);
            }
        }
        values
    }

    fn means(&self, shifted: MatRef<f64>) -> Vec<f64> {
        let mut means = vec![0.0; shifted.ncols()];
        let into = ColMut::from_slice_mut(&mut means).as_mat_mut();
        set_product(into, shifted.transpose(), self.fractions.as_mat());
        means
    }

    /// Centres and weighs the rows, and returns each column's sum of squares.
    fn centre(&self, shifted: MatMut<f64>, offset: &[f64]) -> Vec<f64> {
        let mut squares = vec![0.0; offset.len()];
        each_row(
            shifted,
            #[inline(always)]
            |row, cells| {
                let root = self.roots[row];
                for ((cell, offset), square) in cells.iter_mut().zip(offset).zip(&mut squares) {
                    *cell = (*cell - offset) * root;
                    *square += *cell * *cell;
                }
            },
        );
        squares
    }
}

/// The offset of the means, and a copy of the centred rows.
pub(super) fn centred_rows(
    sets: &Sets,
    rows: Pick,
    first_moments: &FirstMoments,
) -> (Vec<f64>, RFactor) {
    let (reader, width) = (Reader::new(sets, rows, first_moments), first_moments.origin.len());
    let mut factor = RFactor::zeros(rows.len(), width);
    let means = factor.fill(|strip, mut into| {
        let mut scratch = Vec::new();
        let mut values = reader.shifted(strip, &first_moments.origin, &mut scratch);
        let means = reader.means(values.as_ref());
        reader.centre(values.as_mut(), &means);
        into.copy_from(values);
        means
    });
    let mut offset = means.concat();
    offset.resize(width, 0.0);
    (offset, factor)
}

/// The centred and weighted rows `Z`, left where the caller has them.
#[derive(Debug)]
pub(crate) struct InPlace<'a> {
    reader: Reader<'a>,
    pub first_moments: FirstMoments,
    /// The length of each column.
    norms: Vec<f64>,
    /// For each wide set, if they were asked for, `ZZᵀ` with its columns at unit length. The
    /// pass that finds the lengths has each strip in the cache anyway.
    unit_grams: Vec<Option<Mat<f64>>>,
}

impl<'a> InPlace<'a> {
    /// `None` unless the data are wide, finite and of ordinary size, and have no covariates.
    pub fn of(
        sets: &'a Sets<'a>,
        rows: Pick<'a>,
        with_grams: bool,
        monitor: &Monitor,
    ) -> Result<Option<Self>> {
        let (schema, height) = (&*sets.schema, rows.len());
        if height > schema.width() || schema.covariates().is_some() {
            return Ok(None);
        }
        let mut first_moments = FirstMoments::begun(sets, rows);
        let reader = Reader::new(sets, rows, &first_moments);
        let (mut norms, mut unit_grams) = (Vec::new(), Vec::new());
        for columns in (0..schema.sets).map(|set| schema.columns(set)) {
            let size = if with_grams && height <= columns.len() { height } else { 0 };
            super::ensure_room(schema.width(), size.saturating_mul(4 * size))?;
            let work = columns.len() * height * (size + 16);
            let (mut gram, strips) =
                sum_over_blocks((size, size), columns, STRIP, work, |strip, scratch, sum| {
                    monitor.poll()?;
                    let mut values = reader.shifted(strip, &first_moments.origin, scratch);
                    let means = reader.means(values.as_ref());
                    let squares = reader.centre(values.as_mut(), &means);
                    let ordinary =
                        squares.iter().zip(values.as_ref().col_iter()).all(|(square, column)| {
                            SQUARES.contains(square) || column.iter().all(|cell| *cell == 0.0)
                        });
                    let norms: Vec<f64> = squares.into_iter().map(f64::sqrt).collect();
                    if size > 0 {
                        let scale: Vec<f64> = norms.iter().copied().map(reciprocal).collect();
                        scale_strip(values.as_mut(), &scale);
                        add_gram(sum, values.as_ref().transpose());
                    }
                    Ok(ordinary.then_some((means, norms)))
                });
            for strip in strips {
                let Some((means, lengths)) = (strip as Result<_>)? else { return Ok(None) };
                first_moments.offset.extend(means);
                norms.extend(lengths);
            }
            linalg::mirror(&mut gram);
            unit_grams.push((size > 0).then_some(gram));
        }
        Ok(Some(Self { reader, first_moments, norms, unit_grams }))
    }
}

impl Rows for InPlace<'_> {
    fn count(&self) -> usize {
        self.first_moments.rows
    }

    fn column_norms(&self, factor: f64) -> Vec<f64> {
        self.norms.iter().map(|norm| norm * factor).collect()
    }

    fn scaled_strip<'b>(
        &self,
        strip: Range<usize>,
        factors: &[f64],
        scratch: &'b mut Vec<f64>,
    ) -> MatMut<'b, f64> {
        let mut values = self.reader.shifted(strip.clone(), &self.first_moments.origin, scratch);
        self.reader.centre(values.as_mut(), &self.first_moments.offset[strip]);
        scale_strip(values.as_mut(), factors);
        values
    }

    fn known_row_gram(&self, scaled: &Scaled) -> Option<&Mat<f64>> {
        let schema = &self.first_moments.schema;
        let set = (0..schema.sets).find(|&set| schema.columns(set) == scaled.columns)?;
        let norms = self.norms[scaled.columns.clone()].iter();
        let to_z = norms.map(|norm| reciprocal(norm * scaled.normalizer.sqrt()));
        self.unit_grams[set].as_ref().filter(|_| to_z.eq(scaled.scale.iter().copied()))
    }

    fn to_factor(&self) -> RFactor {
        centred_rows(self.reader.sets, self.reader.rows, &self.first_moments).1
    }

    /// The few scores are centred, in place of the many columns.
    fn times(&self, columns: Range<usize>, weights: MatRef<f64>) -> Mat<f64> {
        let (start, shape) = (columns.start, (self.first_moments.rows, weights.ncols()));
        let work = columns.len() * shape.0 * (shape.1 + 16);
        let add = |strip: Range<usize>, scratch: &mut Vec<f64>, sum: MatMut<f64>| {
            let weights = weights.subrows(strip.start - start, strip.len());
            let values = self.reader.shifted(strip, &self.first_moments.origin, scratch);
            add_product(sum, values.as_ref(), weights, 1.0);
        };
        let (mut scores, _) = sum_over_blocks(shape, columns, STRIP, work, add);
        let means = product(self.reader.fractions.transpose().as_mat(), scores.as_ref());
        add_product(scores.as_mut(), Mat::ones(shape.0, 1).as_ref(), means.as_ref(), -1.0);
        scale_rows(&mut scores, &self.reader.roots);
        scores
    }

    /// By the transpose of those steps.
    fn transposed_times(&self, columns: Range<usize>, scores: MatRef<f64>) -> Mat<f64> {
        let mut scores = scores.to_owned();
        scale_rows(&mut scores, &self.reader.roots);
        let sums = product(Mat::ones(1, scores.nrows()).as_ref(), scores.as_ref());
        add_product(scores.as_mut(), self.reader.fractions.as_mat(), sums.as_ref(), -1.0);
        let mut result = linalg::zeros(columns.len(), scores.ncols());
        let work = columns.len() * scores.nrows() * (scores.ncols() + 16);
        let parts = linalg::split_rows(result.as_mut(), thread_ranges(columns.len(), work));
        fan_out(parts, work, |(part, mut into)| {
            let mut scratch = Vec::new();
            for strip in chunks(part.len(), STRIP) {
                let start = columns.start + part.start + strip.start;
                let values = self.reader.shifted(
                    start..start + strip.len(),
                    &self.first_moments.origin,
                    &mut scratch,
                );
                let into = into.rb_mut().get_mut(strip, ..);
                set_product(into, values.as_ref().transpose(), scores.as_ref());
            }
        });
        result
    }
}

/// Multiplies column `j` of a strip by `factors[j]`.
fn scale_strip(strip: MatMut<f64>, factors: &[f64]) {
    each_row(
        strip,
        #[inline(always)]
        |_, cells| cells.iter_mut().zip(factors).for_each(|(cell, factor)| *cell *= factor),
    );
}
