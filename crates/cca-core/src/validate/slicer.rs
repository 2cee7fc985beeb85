//! Long data cut into slices in one pass. Folds and halves are unions of slices.

use super::Validation;
use crate::pick::Pick;
use crate::random::{Purpose, shuffled};
use crate::sampling::{Assigner, Factor, Sampling, TUNING_FOLDS};

/// Halves are drawn from about this many slices of the rows.
const SLICES_FOR_HALVES: usize = 20;

/// Gives each row a cell: a tuning fold within a slice. A slice's remainder by the number of folds
/// is its fold.
#[derive(Debug, Clone)]
pub(super) struct Slicer {
    pub slices: usize,
    /// 1 for a method that is not tuned.
    pub tuning_folds: usize,
    pub assigner: Assigner,
    pub next_row: u64,
}

impl Slicer {
    pub fn new(validation: &Validation, tuning_seed: Option<u64>) -> Self {
        let (folds, seed) = (validation.fold_count(), validation.settled_seed());
        let within = if validation.split_half > 0 { SLICES_FOR_HALVES.div_ceil(folds) } else { 1 };
        let tuning_folds = tuning_seed.map_or(1, |_| TUNING_FOLDS);
        let assigner = Assigner::new([
            Factor::new(tuning_folds, tuning_seed.unwrap_or(0), Purpose::Tuning),
            Factor::new(folds, seed, Purpose::Folds),
            Factor::new(within, seed, Purpose::Halves),
        ]);
        Self { slices: folds * within, tuning_folds, assigner, next_row: 0 }
    }

    pub fn cells(&self) -> usize {
        self.slices * self.tuning_folds
    }

    /// The cells of the next rows.
    pub fn assign(&mut self, sampling: &Sampling, rows: Pick) -> Vec<u32> {
        let cells = self.assigner.assign(sampling, rows, self.next_row);
        self.next_row = self.next_row.wrapping_add(rows.len() as u64);
        cells
    }

    pub fn slices_of(&self, mut cells: Vec<u32>) -> Vec<u32> {
        if self.tuning_folds > 1 {
            cells.iter_mut().for_each(|cell| *cell /= TUNING_FOLDS as u32);
        }
        cells
    }
}

impl Validation {
    /// The slices of each fold that has rows, given the rows in each slice.
    pub(super) fn fold_choices(&self, slices: &[usize]) -> Vec<Vec<bool>> {
        let count = self.fold_count();
        let filled = (0..count.min(slices.len()))
            .filter(|&fold| slices[fold..].iter().step_by(count).any(|rows| *rows > 0));
        filled.map(|fold| (0..slices.len()).map(|slice| slice % count == fold).collect()).collect()
    }

    /// Half of the slices: in random order, each joins the half that has fewer rows.
    pub(super) fn half(&self, slices: &[usize], draw: usize) -> Vec<bool> {
        let (mut half, mut lead) = (vec![false; slices.len()], 0_i64);
        for slice in shuffled(half.len(), self.settled_seed(), Purpose::Halves, draw) {
            half[slice] = lead <= 0;
            lead += slices[slice] as i64 * if half[slice] { 1 } else { -1 };
        }
        half
    }
}
