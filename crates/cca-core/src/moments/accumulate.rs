//! From rows to moments: the blocked product and its QR fallback.

use super::scatter::is_trustworthy;
use super::wide::centred_rows;
use super::{FirstMoments, Gram, Moments, RFactor, Scatter, ensure_room};
use crate::error::{Degeneracy, Error, Result};
use crate::input::Sets;
use crate::linalg::{SHARED_WIDTH, add_gram, buffer_in, mirror, qr_in_place, split_rows, zeros};
use crate::monitor::Monitor;
use crate::pick::Pick;
use crate::threads::{chunks, fan_out, thread_ranges, threads};
use faer::{Mat, MatMut, prelude::ReborrowMut};
use std::cell::Cell;

/// The largest buffer that a thread keeps for its next fit.
const KEPT_CELLS: usize = 1 << 13;

thread_local! {
    /// A fresh buffer would cost a small fit a tenth of its time.
    static SCRATCH: Cell<Vec<f64>> = const { Cell::new(Vec::new()) };
}

/// Rows, and the point near their mean from which they are measured.
struct Pass<'a> {
    sets: &'a Sets<'a>,
    rows: Pick<'a>,
    origin: &'a [f64],
    monitor: &'a Monitor,
}

pub(super) fn summarize(sets: &Sets, rows: Pick, monitor: &Monitor) -> Result<Moments> {
    let (count, width) = (rows.len(), sets.schema.width());
    let wide = count <= width;
    ensure_room(width, if wide { count * width } else { width.saturating_mul(4 * width) })?;
    let first_moments = FirstMoments::begun(sets, rows);
    let pass = Pass { sets, rows, origin: &first_moments.origin, monitor };
    let (offset, scatter) = if wide {
        let (offset, factor) = centred_rows(sets, rows, &first_moments);
        (offset, Scatter::Factor(factor))
    } else {
        pass.product()?
    };
    if !offset.iter().all(|mean| mean.is_finite()) {
        return Err(pass.blame());
    }
    Ok(Moments { first_moments: FirstMoments { offset, ..first_moments }, scatter })
}

/// Short blocks of narrow rows let the next block's loading overlap this one's product. Long
/// blocks of wide rows spare passes over the sums.
fn block_height(width: usize, by_rows: bool) -> usize {
    match width {
        0..=32 if by_rows => 48,
        _ => (width / 2).next_power_of_two().clamp(256, 1024),
    }
}

/// Turns the lower triangle of `Σ w·[z, 1]ᵀ[z, 1]` into that of the centred product, and returns
/// the mean.
pub(super) fn centre(gram: &mut Mat<f64>) -> Vec<f64> {
    let width = gram.nrows() - 1;
    let weight = gram[(width, width)];
    let offset: Vec<f64> = (0..width).map(|j| gram[(width, j)] / weight).collect();
    gram.truncate(width, width);
    for j in 0..width {
        let cells = gram.col_as_slice_mut(j)[j..].iter_mut();
        cells.zip(&offset[j..]).for_each(|(cell, other)| *cell -= weight * offset[j] * other);
    }
    offset
}

impl Pass<'_> {
    /// The error for a summary that is not finite.
    fn blame(&self) -> Error {
        self.sets
            .check_cells(self.rows, |value| !value.is_finite())
            .err()
            .unwrap_or(Degeneracy::Overflow.into())
    }

    /// Multiplies each row of `block` by the square root of its weight.
    fn weigh(&self, rows: Pick, block: MatMut<f64>) {
        if let Some(weights) = &self.sets.sampling.weights {
            let roots = faer::Col::from_fn(rows.len(), |i| weights[rows.get(i)].sqrt());
            if block.row_stride() == 1 {
                block.col_iter_mut().for_each(|column| {
                    faer::zip!(column, &roots).for_each(|faer::unzip!(cell, root)| *cell *= *root)
                });
            } else {
                block.row_iter_mut().zip(roots.iter()).for_each(|(mut row, root)| row *= *root);
            }
        }
    }

    /// Writes `√weight · [row − origin, 1]`, or with the ones first. They yield the means.
    fn fill(&self, rows: Pick, mut block: MatMut<f64>, ones_first: bool) {
        let width = self.origin.len();
        block.rb_mut().col_mut(if ones_first { 0 } else { width }).fill(1.0);
        self.sets.copy_shifted(
            rows,
            self.origin,
            block.rb_mut().subcols_mut(ones_first.into(), width),
        );
        self.weigh(rows, block);
    }

    /// Gives each thread a range of the rows.
    fn on_threads(&self, job: impl Fn(Pick) -> Result<Mat<f64>> + Sync) -> Result<Vec<Mat<f64>>> {
        let width = self.origin.len();
        let work = if width > SHARED_WIDTH {
            0
        } else {
            self.rows.len().saturating_mul((width + 4).pow(2))
        };
        fan_out(thread_ranges(self.rows.len(), work), work, |part| job(self.rows.part(part)))
            .into_iter()
            .collect()
    }

    fn product(&self) -> Result<(Vec<f64>, Scatter)> {
        let width = self.origin.len();
        // Threads that share a product would each turn its rows around.
        let by_rows = self.sets.views[0].is_row_major() && width <= SHARED_WIDTH;
        let parts = self.on_threads(|rows| {
            let height = if rows.len() * width <= 2048 {
                rows.len()
            } else {
                block_height(width, by_rows).min(rows.len())
            };
            let (line, lines) = if by_rows { (width + 1, height) } else { (height, width + 1) };
            let mut scratch = SCRATCH.take();
            let mut buffer = buffer_in(&mut scratch, line, lines);
            let mut sum = zeros(width + 1, width + 1);
            for block in chunks(rows.len(), height) {
                self.monitor.poll()?;
                let buffer =
                    if by_rows { buffer.as_mut().transpose_mut() } else { buffer.as_mut() };
                let mut buffer = buffer.subrows_mut(0, block.len());
                let (rows, work) = (rows.part(block), 16 * height * width);
                if threads(work) == 1 {
                    self.fill(rows, buffer.rb_mut(), false);
                } else {
                    let parts = split_rows(buffer.rb_mut(), thread_ranges(rows.len(), work));
                    fan_out(parts, work, |(part, into)| self.fill(rows.part(part), into, false));
                }
                add_gram(sum.as_mut(), buffer.as_ref());
            }
            if scratch.len() <= KEPT_CELLS {
                SCRATCH.set(scratch);
            }
            Ok(sum)
        })?;
        let mut gram = parts
            .into_iter()
            .reduce(|mut sum, part| {
                sum += part;
                sum
            })
            .unwrap_or_else(Mat::new);
        let squares: Vec<f64> = (0..width).map(|j| gram[(j, j)]).collect();
        if !squares.iter().all(|square| square.is_finite()) {
            self.sets.check_cells(self.rows, |value| !value.is_finite())?;
        }
        let offset = centre(&mut gram);
        mirror(&mut gram);
        if is_trustworthy(&gram, &squares, &self.sets.schema, |j| self.is_constant(j)) {
            return Ok((offset, Scatter::Gram(Gram(gram))));
        }
        drop(gram);
        self.orthogonal()
    }

    fn is_constant(&self, column: usize) -> bool {
        self.sets.views.iter().enumerate().all(|(block, view)| {
            let columns = self.sets.schema.columns(block);
            !columns.contains(&column)
                || self
                    .rows
                    .iter()
                    .all(|row| view.get(row, column - columns.start) == self.origin[column])
        })
    }

    /// QR by blocks, each beneath the R factor so far (TSQR; Demmel et al. 2012). The leading ones do the centring.
    fn orthogonal(&self) -> Result<(Vec<f64>, Scatter)> {
        let size = self.origin.len() + 1;
        ensure_room(size - 1, 7 * size * size)?;
        let parts = self.on_threads(|rows| {
            let height = (4 * size).max(1024).min(rows.len());
            let mut buffer = Mat::zeros(size + height, size);
            for block in chunks(rows.len(), height) {
                self.monitor.poll()?;
                let mut buffer = buffer.as_mut().subrows_mut(0, size + block.len());
                self.fill(rows.part(block), buffer.rb_mut().get_mut(size.., ..), true);
                qr_in_place(buffer);
            }
            Ok(buffer.get(..size, ..).to_owned())
        })?;
        let mut stacked = RFactor::stack(&parts.iter().map(Mat::as_ref).collect::<Vec<_>>(), size);
        if parts.len() > 1 {
            qr_in_place(stacked.view_mut());
        }
        let top = stacked.view().get(..size, ..);
        if !top.is_all_finite() {
            return Err(self.blame());
        }
        let offset = (1..size).map(|j| top[(0, j)] / top[(0, 0)]).collect();
        Ok((offset, Scatter::Factor(RFactor::stack(&[top.get(1.., 1..)], size - 1))))
    }
}
