//! A partition that fits and scores the rows themselves.

use super::{BLOCK, Partition, SlicedRows, TakeScores};
use crate::error::Result;
use crate::input::Sets;
use crate::method::{Estimator, fit_rows};
use crate::model::Model;
use crate::pick::Pick;
use crate::prepare::Preparation;
use crate::score_sums::ScoreSums;

pub(in crate::validate) struct RowPartition<'a> {
    estimator: &'a dyn Estimator,
    held: SlicedRows<'a>,
    slice_rows: Vec<usize>,
}

impl<'a> RowPartition<'a> {
    /// `slices` has each row's slice, of `count`.
    pub fn new(
        estimator: &'a dyn Estimator,
        sets: Sets<'a>,
        slices: Vec<u32>,
        count: usize,
    ) -> Self {
        let mut slice_rows = vec![0; count];
        slices.iter().for_each(|&slice| slice_rows[slice as usize] += 1);
        Self { estimator, held: SlicedRows { sets, slices }, slice_rows }
    }
}

impl Partition for RowPartition<'_> {
    fn slice_rows(&self) -> &[usize] {
        &self.slice_rows
    }

    fn units(&self, choice: &[bool]) -> usize {
        self.held.sets.sampling.units(Pick::List(&self.held.rows(choice))).count()
    }

    fn held(&self) -> Option<&SlicedRows<'_>> {
        Some(&self.held)
    }

    fn fit(&self, choice: &[bool]) -> Result<Model> {
        if !choice.contains(&false) {
            return self.estimator.fit(&self.held.sets);
        }
        fit_rows(self.estimator, &self.held.sets, Pick::List(&self.held.rows(choice)), true)
    }

    fn extend(&self, preparation: &mut Preparation, choice: &[bool]) -> Result<()> {
        preparation.extend_to_rows(&self.held.sets, Pick::List(&self.held.rows(choice)))
    }

    fn score(
        &self,
        model: &Model,
        choice: &[bool],
        mut take: Option<TakeScores>,
    ) -> Result<ScoreSums> {
        let (mut sums, sets) = (ScoreSums::default(), &self.held.sets);
        for (block, rows) in self.held.rows(choice).chunks(BLOCK).enumerate() {
            let scores = model.scores_of(sets, Pick::List(rows))?;
            sums.add(&ScoreSums::of_scores(&scores, &sets.sampling.weights_of(Pick::List(rows))));
            for (_, tiers) in take.iter_mut().filter(|(stride, _)| block % stride == 0) {
                tiers.iter_mut().for_each(|tier| tier.push(rows, &scores));
            }
        }
        Ok(sums)
    }
}
