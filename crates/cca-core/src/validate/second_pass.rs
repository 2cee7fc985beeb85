//! The second pass over the rows that the analytic ridge needs.

use super::buckets::Buckets;
use super::partition::{Choice, others};
use crate::error::{Error, Mismatch, Result};
use crate::input::{Schema, Sets};
use crate::method::{Estimator, FourthMoments, Problem, checked_needs};
use crate::pick::Pick;
use crate::threads::fan_out;
use std::sync::Arc;

/// Gathers the fourth moments of one part of the rows, about the means of all. See
/// [`Buckets::second_pass`].
#[derive(Debug, Clone)]
pub struct SecondPass {
    /// Gives the rows the slices that they had before, and holds none.
    part: Buckets,
    schema: Arc<Schema>,
    /// Every choice of slices that will be fitted and can be prepared.
    choices: Vec<(Choice, FourthMoments)>,
    rows: usize,
}

impl SecondPass {
    /// Adds a batch, as it was pushed in the first pass.
    ///
    /// # Errors
    /// Variables that differ from those of the first pass.
    pub fn push(&mut self, sets: &Sets) -> Result<()> {
        let Self { part, schema, choices, rows: seen } = self;
        part.with_prepared(sets, |part, sets, rows| {
            Schema::reconcile(schema, &sets.schema)?;
            let cells = part.slicer.assign(&sets.sampling, rows);
            let slices = part.slicer.slices_of(cells);
            fan_out(choices, 64 * rows.len() * schema.width(), |(choice, fourth)| {
                let chosen = rows.iter().zip(&slices).filter(|(_, slice)| choice[**slice as usize]);
                fourth.push(sets, Pick::List(&chosen.map(|(row, _)| row).collect::<Vec<_>>()));
            });
            *seen += rows.len();
            part.monitor.poll()
        })
    }

    /// What was gathered. The lists of all parts are added, entry by entry.
    pub fn sums(&self) -> Vec<f64> {
        self.choices
            .iter()
            .flat_map(|(_, fourth)| &fourth.sums)
            .copied()
            .chain([self.rows as f64])
            .collect()
    }
}

impl Buckets {
    /// Begins the second pass of one part, if the method needs one. `self` holds all parts, and
    /// `part` is empty but set up as that part was.
    ///
    /// # Errors
    /// No rows, or a setting out of range.
    pub fn second_pass(&self, estimator: &dyn Estimator, part: Self) -> Result<Option<SecondPass>> {
        let schema = self.schema()?.clone();
        if !checked_needs(estimator, &schema)?.fourth_moments {
            return Ok(None);
        }
        let (validation, slices) = (&self.validation, self.slice_rows());
        let training = validation.fold_choices(&slices).into_iter().map(|fold| others(&fold));
        let halves = (0..validation.split_half).map(|draw| validation.half(&slices, draw));
        let mut choices: Vec<Choice> = training
            .chain(halves.flat_map(|half| [others(&half), half]))
            .chain([vec![true; slices.len()]])
            .collect();
        choices.sort_unstable();
        choices.dedup();
        // A choice that cannot be prepared fails again, and is reported, when it is fitted.
        let begun = |choice: Choice| {
            let fourth = Problem::new(&self.moments(&choice).ok()?, estimator.options())
                .ok()?
                .fourth_moments();
            Some((choice, fourth))
        };
        Ok(Some(SecondPass {
            part,
            schema,
            choices: choices.into_iter().filter_map(begun).collect(),
            rows: 0,
        }))
    }

    /// Takes the total of all parts' [sums](SecondPass::sums), if the method needs them.
    ///
    /// # Errors
    /// Sums of other rows than those of the first pass.
    pub fn end_second_pass(&mut self, estimator: &dyn Estimator, sums: &[f64]) -> Result<()> {
        self.second_pass(estimator, self.restarted(self.finding))?
            .map_or(Ok(()), |pass| self.take_sums(pass, sums))
    }

    fn take_sums(&mut self, pass: SecondPass, sums: &[f64]) -> Result<()> {
        let (sets, rows) = (pass.schema.sets, self.slice_rows().iter().sum::<usize>());
        if sums.len() != pass.choices.len() * sets + 1 || sums.last() != Some(&(rows as f64)) {
            return Err(Mismatch::RowsChanged.into());
        }
        let choices = pass.choices.into_iter().map(|(choice, _)| choice);
        self.fourth_sums = choices.zip(sums.chunks(sets).map(Into::into)).collect();
        Ok(())
    }

    /// The whole second pass, if one is needed, for buckets that were filled here.
    pub(super) fn read_again<E: From<Error>>(
        &mut self,
        estimator: &dyn Estimator,
        reread: impl FnOnce(&mut dyn FnMut(&Sets) -> Result<()>) -> Result<(), E>,
    ) -> Result<(), E> {
        let Some(mut pass) = self.second_pass(estimator, self.restarted(self.finding))? else {
            return Ok(());
        };
        reread(&mut |sets| pass.push(sets))?;
        let sums = pass.sums();
        Ok(self.take_sums(pass, &sums)?)
    }
}
