//! The means of consecutive blocks of rows, in which slow drift stands out from the noise.

use super::order::{Alike, remove_span, span};
use super::series::{Series, standardize};
use crate::input::Sets;
use crate::pick::Pick;
use crate::threads::chunks;
use faer::Mat;

/// Blocks are merged in pairs when they are more than this.
const MOST_BLOCKS: usize = 256;
/// The columns of each set that are followed.
const COLUMNS: usize = 8;
/// The rows that are copied at once.
const STRIP: usize = 256;

#[derive(Debug, Clone)]
pub(super) struct BlockMeans {
    /// The block of each column: the first few of each set, then all covariates.
    columns: Vec<usize>,
    sets: usize,
    /// For each block, each column's number of values and their sum.
    blocks: Vec<Vec<[f64; 2]>>,
    /// The number of rows that a block spans.
    pub size: usize,
}

impl BlockMeans {
    pub fn new(sets: &Sets) -> Self {
        let count = sets.schema.sets;
        let columns = sets.schema.blocks.iter().enumerate().flat_map(|(at, block)| {
            let most = if at < count { COLUMNS } else { usize::MAX };
            std::iter::repeat_n(at, block.width.min(most))
        });
        Self { columns: columns.collect(), sets: count, blocks: Vec::new(), size: 1 }
    }

    /// Adds rows that have these places among all, in ascending order.
    pub fn push(&mut self, sets: &Sets, rows: Pick, places: &[usize]) {
        let last = places.last().copied().unwrap_or(0);
        while last / self.size >= MOST_BLOCKS {
            let merged = |pair: &[Vec<[f64; 2]>]| {
                let total = |j: usize, part: usize| pair.iter().map(|block| block[j][part]).sum();
                (0..self.columns.len()).map(|j| [total(j, 0), total(j, 1)]).collect()
            };
            self.blocks = self.blocks.chunks(2).map(merged).collect();
            self.size *= 2;
        }
        self.blocks.resize(
            self.blocks.len().max(last / self.size + 1),
            vec![[0.0; 2]; self.columns.len()],
        );
        let mut buffer = Mat::zeros(STRIP.min(places.len()), self.columns.len());
        let unshifted = vec![0.0; self.columns.len()];
        for strip in chunks(places.len(), STRIP) {
            let mut first = 0;
            for own in self.columns.chunk_by(|a, b| a == b) {
                let into = buffer.get_mut(..strip.len(), first..first + own.len());
                sets.views[own[0]].columns(0..own.len()).copy_shifted(
                    rows.part(strip.clone()),
                    &unshifted[..own.len()],
                    into,
                );
                first += own.len();
            }
            let mut start = 0;
            for run in places[strip].chunk_by(|a, b| a ^ b < self.size) {
                for (j, [count, sum]) in self.blocks[run[0] / self.size].iter_mut().enumerate() {
                    let values = &buffer.col_as_slice(j)[start..start + run.len()];
                    let present = || values.iter().filter(|value| value.is_finite());
                    let (more, total) = match values.iter().sum::<f64>() {
                        total if total.is_finite() => (values.len(), total),
                        _ => (present().count(), present().sum()),
                    };
                    (*count, *sum) = (*count + more as f64, *sum + total);
                }
                start += run.len();
            }
        }
    }

    /// The z-scores of the means in one set or the covariates. The last block may be short, and is
    /// left out.
    fn of_block(&self, block: usize) -> Mat<f64> {
        let own: Vec<usize> =
            (0..self.columns.len()).filter(|&j| self.columns[j] == block).collect();
        let mean = |i: usize, j: usize| self.blocks[i][own[j]][1] / self.blocks[i][own[j]][0];
        let mut means = Mat::from_fn(self.blocks.len() - 1, own.len(), mean);
        (0..own.len()).for_each(|j| _ = standardize(means.col_as_slice_mut(j)));
        means
    }

    pub fn alike(&self) -> Option<Alike> {
        let covariates = span(self.of_block(self.sets));
        let series = |set| {
            let mut means = self.of_block(set);
            remove_span(&covariates, &mut means);
            Series::new(set, means, COLUMNS)
        };
        Alike::among((0..self.sets).map(series), true)
    }
}
