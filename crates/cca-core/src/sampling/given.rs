//! The user's own folds and permutations, for designs that no default covers.

use crate::error::{Error, Mismatch, Result};

/// The training rows and the held-out rows of one fold.
pub(crate) type Split = (Vec<usize>, Vec<usize>);

#[derive(Debug, Clone, Default)]
pub(crate) struct Given {
    pub splits: Vec<Split>,
    /// For each place, the row that goes there. The identity is not among them.
    pub permutations: Vec<Vec<usize>>,
}

/// Whether each of these rows is below `count`, and none comes twice.
fn are_distinct<'a>(rows: impl IntoIterator<Item = &'a usize>, count: usize) -> bool {
    let mut seen = vec![false; count];
    rows.into_iter()
        .all(|&row| seen.get_mut(row).is_some_and(|seen| !std::mem::replace(seen, true)))
}

impl Given {
    pub fn with_splits(self, splits: Vec<Split>, rows: usize) -> Result<Self> {
        let is_sound = |(training, held_out): &Split| {
            !training.is_empty()
                && !held_out.is_empty()
                && are_distinct(training.iter().chain(held_out), rows)
        };
        match splits.iter().position(|split| !is_sound(split)) {
            Some(at) => Err(Mismatch::Fold { fold: at + 1, rows }.into()),
            None if splits.is_empty() => {
                Err(Error::option("the list of folds", "empty", "at least one fold"))
            }
            None => Ok(Self { splits, ..self }),
        }
    }

    /// Each permutation may count from 0 or from 1.
    pub fn with_permutations(self, mut permutations: Vec<Vec<usize>>, rows: usize) -> Result<Self> {
        for (at, order) in permutations.iter_mut().enumerate() {
            if !order.contains(&0) {
                order.iter_mut().for_each(|row| *row -= 1);
            }
            if order.len() != rows || !are_distinct(&*order, rows) {
                return Err(Mismatch::Permutation {
                    permutation: at + 1,
                    entries: order.len(),
                    rows,
                }
                .into());
            }
        }
        permutations.retain(|order| !order.is_sorted());
        if permutations.is_empty() {
            return Err(Error::option(
                "the list of permutations",
                "empty",
                "at least one that moves a row",
            ));
        }
        Ok(Self { permutations, ..self })
    }
}
