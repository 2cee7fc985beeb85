//! The means of consecutive blocks of rows, in which slow drift stands out from the noise.

use super::evenly_spaced;
use super::order::{Alike, remove_span, span};
use super::series::{Series, standardize};
use crate::input::Sets;
use crate::pick::Pick;
use faer::Mat;

/// Blocks are merged in pairs when they are more than this.
const MOST_BLOCKS: usize = 512;
/// The columns of each set that are followed.
const COLUMNS: usize = 8;

#[derive(Debug, Clone)]
pub(super) struct BlockMeans {
    /// The block and the index of each column: some of each set, then all covariates.
    columns: Vec<(usize, usize)>,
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
            evenly_spaced(block.width, most).into_iter().map(move |column| (at, column))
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
        for (row, place) in rows.iter().zip(places) {
            for ([count, sum], &(block, column)) in
                self.blocks[place / self.size].iter_mut().zip(&self.columns)
            {
                let value = sets.views[block].get(row, column);
                if value.is_finite() {
                    (*count, *sum) = (*count + 1.0, *sum + value);
                }
            }
        }
    }

    /// The z-scores of the means in one set or the covariates. The last block may be short, and is
    /// left out.
    fn of_block(&self, block: usize) -> Mat<f64> {
        let own: Vec<usize> =
            (0..self.columns.len()).filter(|&j| self.columns[j].0 == block).collect();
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
            Series::new(means, COLUMNS)
        };
        Alike::among((0..self.sets).map(series), true)
    }
}
