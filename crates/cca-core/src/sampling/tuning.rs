//! The folds on which settings are tuned.

use super::{Assigner, Factor, SHORT_DATA, Sampling, positions};
use crate::error::{Degeneracy, Result};
use crate::pick::Pick;
use crate::random::Purpose;

pub(crate) const TUNING_FOLDS: usize = 5;

/// The tuning folds that have rows, if one of them can be held out.
pub(crate) fn enough_for_tuning<T>(folds: Vec<T>) -> Result<Vec<T>> {
    if folds.len() < 2 {
        let remedy = "give fixed settings";
        return Err(Degeneracy::TooFewGroups { purpose: "tuning", needed: 2, remedy }.into());
    }
    Ok(folds)
}

impl Sampling<'_> {
    /// The rows of each tuning fold.
    pub fn split_for_tuning(&self, rows: Pick, seed: u64) -> Result<Vec<Vec<usize>>> {
        let assigned = match &self.tuning_folds {
            Some(fixed) => rows.iter().map(|row| fixed[row]).collect(),
            None if rows.len() <= SHORT_DATA => {
                self.units(rows).assign_folds(TUNING_FOLDS, seed, Purpose::Tuning, 0)
            }
            None => Assigner::new([Factor::new(TUNING_FOLDS, seed, Purpose::Tuning)])
                .assign(self, rows, 0),
        };
        let mut folds = positions(assigned.into_iter().map(|fold| fold as usize));
        folds.retain(|fold| !fold.is_empty());
        folds.iter_mut().flatten().for_each(|index| *index = rows.get(*index));
        enough_for_tuning(folds)
    }
}
