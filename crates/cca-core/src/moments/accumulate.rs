//! From rows to moments: the blocked product, its QR fallback, and the wide case.

use super::scatter::is_trustworthy;
use super::{ClassSum, Moments, Root, Scatter};
use crate::input::Pick;
use crate::linalg::{add_gram, mirror, row_blocks, triangle, zeros};
use crate::threads::{chunks, fan_out, shares, threads};
use crate::{Error, Monitor, Result, Sets, ensure_memory};
use faer::{Mat, MatMut, prelude::ReborrowMut};
use std::collections::BTreeMap;

/// Above this width the threads share one matrix of sums, in place of each having its own.
const SHARED_WIDTH: usize = 1024;

/// Rows, and the point near their mean from which they are measured.
struct Pass<'a> {
    sets: &'a Sets<'a>,
    rows: Pick<'a>,
    origin: Vec<f64>,
    monitor: &'a Monitor,
}

pub(super) fn summarize(sets: &Sets, rows: Pick, monitor: &Monitor) -> Result<Moments> {
    let (count, width) = (rows.len(), sets.schema.width());
    let wide = count <= width;
    let pass = Pass { sets, rows, origin: origin(sets, rows, if wide { 1 } else { 16 }), monitor };
    let cells = if wide { count * width } else { (width * width).saturating_mul(4) };
    ensure_memory(format_args!("a fit of {width} variables"), cells, "use fewer variables")?;
    let (offset, scatter) = if wide { pass.centred_rows()? } else { pass.product()? };
    Ok(Moments {
        schema: sets.schema.clone(),
        rows: count,
        weight: pass.weight(),
        offset,
        scatter,
        unguarded: false,
        classes: pass.class_sums(),
        grouped: sets.groups.is_some(),
        weighted: sets.weights.is_some(),
        origin: pass.origin,
    })
}

/// Short blocks of narrow rows let the next block's loading overlap this one's product. Long
/// blocks of wide rows spare passes over the sums.
fn block_height(width: usize, by_rows: bool) -> usize {
    match width {
        0..=32 if by_rows => 48,
        _ => (width / 2).next_power_of_two().clamp(256, 1024),
    }
}

/// The mean of a few rows spread over the data; exactly the value of a constant column.
fn origin(sets: &Sets, rows: Pick, most: usize) -> Vec<f64> {
    let count = rows.len().min(most);
    let mut origin = vec![0.0; sets.schema.width()];
    let sample: Vec<usize> = (0..count).map(|index| rows.get(index * rows.len() / count)).collect();
    let columns = sets.views.iter().flat_map(|view| (0..view.shape().1).map(move |j| (view, j)));
    if let Some((&first, rest)) = sample.split_first() {
        for (origin, (view, j)) in origin.iter_mut().zip(columns) {
            let first = view.get(first, j);
            *origin = first
                + rest.iter().map(|&row| view.get(row, j) - first).sum::<f64>() / count as f64;
        }
    }
    origin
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
    fn weight(&self) -> f64 {
        match &self.sets.weights {
            Some(weights) => self.rows.iter().map(|row| weights[row]).sum(),
            None => self.rows.len() as f64,
        }
    }

    /// The error for a summary that is not finite.
    fn blame(&self) -> Error {
        self.sets.check_cells(self.rows, |value| !value.is_finite()).err().unwrap_or_else(|| {
            Error::Degenerate(
                "the values are too large for floating-point arithmetic; rescale them".into(),
            )
        })
    }

    /// Multiplies each row of `block` by the square root of its weight.
    fn weigh(&self, rows: Pick, block: MatMut<f64>) {
        if let Some(weights) = &self.sets.weights {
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
            &self.origin,
            block.rb_mut().subcols_mut(ones_first.into(), width),
        );
        self.weigh(rows, block);
    }

    /// Gives each thread a share of the rows.
    fn in_shares(&self, job: impl Fn(Pick) -> Result<Mat<f64>> + Sync) -> Result<Vec<Mat<f64>>> {
        let width = self.origin.len();
        let work = if width > SHARED_WIDTH {
            0
        } else {
            self.rows.len().saturating_mul((width + 4).pow(2))
        };
        fan_out(shares(self.rows.len(), work), work, |share| job(self.rows.part(share)))
            .into_iter()
            .collect()
    }

    fn product(&self) -> Result<(Vec<f64>, Scatter)> {
        let width = self.origin.len();
        let by_rows = self.sets.views[0].is_row_major();
        let parts = self.in_shares(|rows| {
            let height = if rows.len() * width <= 2048 {
                rows.len()
            } else {
                block_height(width, by_rows).min(rows.len())
            };
            // Plain zeros cost less to make than a matrix; its lines are aligned to the cache here.
            let (line, lines) = if by_rows { (width + 1, height) } else { (height + 8, width + 1) };
            let stride = line.next_multiple_of(8);
            let mut cells = vec![0.0; stride * lines + 8];
            let start = cells.as_ptr().align_offset(64).min(8);
            let mut buffer = MatMut::from_column_major_slice_with_stride_mut(
                &mut cells[start..],
                line,
                lines,
                stride,
            );
            let mut sum = zeros(width + 1, width + 1);
            for block in chunks(rows.len(), height) {
                self.monitor.poll()?;
                let buffer =
                    if by_rows { buffer.as_mut().transpose_mut() } else { buffer.as_mut() };
                let mut buffer = buffer.subrows_mut(0, block.len());
                let (rows, work) = (rows.part(block), 16 * height * width);
                match threads(work) {
                    1 => self.fill(rows, buffer.rb_mut(), false),
                    count => {
                        let parts = row_blocks(buffer.rb_mut(), height.div_ceil(count));
                        fan_out(
                            parts.into_iter().zip(chunks(rows.len(), height.div_ceil(count))),
                            work,
                            |(into, part)| self.fill(rows.part(part), into, false),
                        );
                    }
                }
                add_gram(sum.as_mut(), buffer.as_ref());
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
            return Ok((offset, Scatter::Product(gram)));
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

    /// QR by blocks, each beneath the triangle so far. The leading ones do the centring.
    fn orthogonal(&self) -> Result<(Vec<f64>, Scatter)> {
        let size = self.origin.len() + 1;
        let parts = self.in_shares(|rows| {
            let height = (4 * size).max(1024).min(rows.len());
            let mut buffer = Mat::zeros(size + height, size);
            for block in chunks(rows.len(), height) {
                self.monitor.poll()?;
                let mut buffer = buffer.as_mut().subrows_mut(0, size + block.len());
                self.fill(rows.part(block), buffer.rb_mut().get_mut(size.., ..), true);
                triangle(buffer);
            }
            Ok(buffer.get(..size, ..).to_owned())
        })?;
        let mut stacked = Root::stack(&parts.iter().map(Mat::as_ref).collect::<Vec<_>>(), size);
        if parts.len() > 1 {
            triangle(stacked.view_mut());
        }
        let top = stacked.view().get(..size, ..);
        if !top.is_all_finite() {
            return Err(self.blame());
        }
        let offset = (1..size).map(|j| top[(0, j)] / top[(0, 0)]).collect();
        Ok((offset, Scatter::Root(Root::stack(&[top.get(1.., 1..)], size - 1))))
    }

    fn centred_rows(&self) -> Result<(Vec<f64>, Scatter)> {
        let (width, weight) = (self.origin.len(), self.weight());
        let shares =
            faer::Col::from_fn(self.rows.len(), |i| self.sets.weight(self.rows.get(i)) / weight);
        let mut root = Root::zeros(self.rows.len(), width);
        let means = root.fill(|strip, mut into| {
            for (block, view) in self.sets.views.iter().enumerate() {
                let columns = self.sets.schema.columns(block);
                let (start, end) = (strip.start.max(columns.start), strip.end.min(columns.end));
                if start < end {
                    let into = into.rb_mut().subcols_mut(start - strip.start, end - start);
                    let view = view.columns(start - columns.start..end - columns.start);
                    view.copy_shifted(self.rows, &self.origin[start..end], into);
                }
            }
            let centre = |column: faer::ColMut<f64>| {
                let mean = crate::linalg::dot(shares.as_ref(), column.as_ref());
                faer::zip!(column).for_each(|faer::unzip!(cell)| *cell -= mean);
                mean
            };
            let means: Vec<f64> = into.rb_mut().col_iter_mut().map(centre).collect();
            self.weigh(self.rows, into);
            means
        });
        let mut offset = means.concat();
        offset.resize(width, 0.0);
        if !offset.iter().all(|mean| mean.is_finite()) {
            return Err(self.blame());
        }
        Ok((offset, Scatter::Root(root)))
    }

    fn class_sums(&self) -> BTreeMap<u64, ClassSum> {
        let mut classes = BTreeMap::new();
        let (Some(labels), width) = (&self.sets.classes, self.origin.len()) else { return classes };
        let height = ((1 << 16) / width).clamp(1, 256);
        let mut buffer = Mat::zeros(width, height);
        for block in chunks(self.rows.len(), height) {
            let rows = self.rows.part(block);
            self.sets.copy_shifted(
                rows,
                &self.origin,
                buffer.get_mut(.., ..rows.len()).transpose_mut(),
            );
            for (index, row) in rows.iter().enumerate() {
                let class = classes
                    .entry(labels[row])
                    .or_insert_with(|| ClassSum { weight: 0.0, sum: vec![0.0; width] });
                let weight = self.sets.weight(row);
                class.weight += weight;
                class
                    .sum
                    .iter_mut()
                    .zip(buffer.col_as_slice(index))
                    .for_each(|(sum, value)| *sum += weight * value);
            }
        }
        classes
    }
}
