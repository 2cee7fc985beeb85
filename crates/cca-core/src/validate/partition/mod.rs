//! Data cut into slices, any choice of which can be fitted or scored.
//!
//! The checks see only [`Partition`], so their rules are the same whether rows or moments stand
//! behind it.

mod of_moments;
mod of_rows;

pub(super) use of_moments::MomentPartition;
pub(super) use of_rows::RowPartition;

use super::evidence::FoldScores;
use super::random_intercepts::correct_slopes;
use crate::error::Result;
use crate::input::Sets;
use crate::model::Model;
use crate::prepare::Preparation;
use crate::score_sums::ScoreSums;

/// Rows are scored in blocks of this many.
const BLOCK: usize = 1024;

/// For each slice, whether it is chosen.
pub(super) type Choice = Vec<bool>;

pub(super) fn others(choice: &[bool]) -> Choice {
    choice.iter().map(|chosen| !chosen).collect()
}

/// Where the scores of one block of rows in every so many are kept.
pub(super) type TakeScores<'a> = (usize, &'a mut [FoldScores]);

pub(super) trait Partition: Sync {
    /// The number of rows in each slice.
    fn slice_rows(&self) -> &[usize];

    /// The number of sampling units in the chosen slices.
    fn units(&self, choice: &[bool]) -> usize;

    /// The rows that are at hand: all, a sample, or none.
    fn held(&self) -> Option<&SlicedRows<'_>>;

    fn fit(&self, choice: &[bool]) -> Result<Model>;

    /// Adds the covariates' slopes that only the chosen slices can give.
    fn extend(&self, preparation: &mut Preparation, choice: &[bool]) -> Result<()>;

    /// The sums of the scores of all chosen rows. Those that are at hand also go to `take`.
    fn score(&self, model: &Model, choice: &[bool], take: Option<TakeScores>) -> Result<ScoreSums>;

    fn everything(&self) -> Choice {
        vec![true; self.slice_rows().len()]
    }

    /// A fit to some slices, ready to score others.
    fn fit_for(&self, training: &[bool], held_out: &[bool]) -> Result<Model> {
        let mut model = self.fit(training)?;
        if let Some(held) =
            self.held().filter(|_| model.design.grouped && model.preparation.slopes.is_some())
        {
            correct_slopes(&mut model, &held.sets, &held.rows(training), self.units(training));
        }
        if model.preparation.unseen.is_some() {
            self.extend(&mut model.preparation, held_out)?;
        }
        Ok(model)
    }
}

/// Rows, and the slice of each.
pub(super) struct SlicedRows<'a> {
    pub sets: Sets<'a>,
    pub slices: Vec<u32>,
}

impl SlicedRows<'_> {
    pub fn rows(&self, choice: &[bool]) -> Vec<usize> {
        (0..self.slices.len()).filter(|&row| choice[self.slices[row] as usize]).collect()
    }
}
