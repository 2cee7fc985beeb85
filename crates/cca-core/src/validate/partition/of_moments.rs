//! A partition that fits and scores merges of buckets.

use super::{Choice, Partition, SlicedRows, TakeScores};
use crate::error::{Error, Mismatch, Result};
use crate::input::{Schema, Sets};
use crate::method::{Estimator, FourthMoments, Problem, Training, solve};
use crate::model::Model;
use crate::moments::Moments;
use crate::pick::Pick;
use crate::prepare::Preparation;
use crate::score_sums::ScoreSums;
use crate::threads::fan_out;
use crate::validate::buckets::Buckets;
use crate::validate::slicer::Slicer;
use std::borrow::Cow;
use std::collections::HashMap;

pub(in crate::validate) struct MomentPartition<'a> {
    estimator: &'a dyn Estimator,
    buckets: Cow<'a, Buckets>,
    held: Option<SlicedRows<'a>>,
    slice_rows: Vec<usize>,
    fourth_moments: HashMap<Choice, FourthMoments>,
}

impl<'a> MomentPartition<'a> {
    pub fn new(
        estimator: &'a dyn Estimator,
        buckets: Cow<'a, Buckets>,
        held: Option<SlicedRows<'a>>,
    ) -> Self {
        let slice_rows = buckets.slice_rows();
        Self { estimator, buckets, held, slice_rows, fourth_moments: HashMap::new() }
    }

    /// Learns the fourth moments of these choices, in one more pass over the rows.
    pub fn read_again<E: From<Error>>(
        &mut self,
        choices: Vec<Choice>,
        reread: impl FnOnce(&mut dyn FnMut(&Sets) -> Result<()>) -> Result<(), E>,
    ) -> Result<(), E> {
        let (buckets, options) = (&*self.buckets, self.estimator.options());
        for choice in choices {
            // A part that cannot be prepared fails again, and is reported, when it is fitted.
            if let Ok(moments) = buckets.moments(&choice)
                && let Ok(problem) = Problem::new(&moments, options)
            {
                self.fourth_moments.insert(choice, problem.fourth_moments());
            }
        }
        let mut slicer = Slicer::new(&buckets.validation, None);
        let schema = buckets.moments(&self.everything())?.first_moments.schema;
        reread(&mut |sets| {
            Schema::reconcile(&mut schema.clone(), &sets.schema)?;
            sets.on_weighted_rows(|rows| {
                let slices = slicer.assign(&sets.sampling, rows);
                let work = 64 * rows.len() * schema.width();
                fan_out(&mut self.fourth_moments, work, |(choice, fourth)| {
                    let chosen =
                        rows.iter().zip(&slices).filter(|(_, slice)| choice[**slice as usize]);
                    fourth.push(sets, Pick::List(&chosen.map(|(row, _)| row).collect::<Vec<_>>()));
                });
            });
            options.monitor.poll()
        })?;
        if slicer.next_row != self.slice_rows.iter().sum::<usize>() as u64 {
            return Err(Error::from(Mismatch::RowsChanged).into());
        }
        Ok(())
    }
}

impl Partition for MomentPartition<'_> {
    fn slice_rows(&self) -> &[usize] {
        &self.slice_rows
    }

    fn units(&self, choice: &[bool]) -> usize {
        self.buckets.units(choice)
    }

    fn held(&self) -> Option<&SlicedRows<'_>> {
        self.held.as_ref()
    }

    fn fit(&self, choice: &[bool]) -> Result<Model> {
        let (moments, folds) = match self.buckets.tuning_seed {
            Some(_) => {
                let folds = self.buckets.tuning_folds(choice)?;
                (Moments::merge(&folds)?, folds)
            }
            None => (self.buckets.moments(choice)?, Vec::new()),
        };
        let fourth_moments =
            self.fourth_moments.get(choice).map(FourthMoments::means).unwrap_or_default();
        let schema = moments.schema();
        self.estimator.needs(schema)?.ensure_room_to_solve(schema, moments.rows())?;
        let problem = Problem::new(&moments, self.estimator.options())?;
        solve(
            self.estimator,
            &Training {
                folds: &folds,
                fourth_moments: &fourth_moments,
                ..Training::of(&problem, choice.contains(&false))
            },
        )
    }

    fn extend(&self, preparation: &mut Preparation, choice: &[bool]) -> Result<()> {
        preparation.extend_to_moments(&self.buckets.moments(choice)?)
    }

    fn score(&self, model: &Model, choice: &[bool], take: Option<TakeScores>) -> Result<ScoreSums> {
        let weights: Option<Vec<_>> = model.sets().into_iter().map(|set| set.weights()).collect();
        let weights = weights.ok_or(Error::NeedsRows("a method without weights"))?;
        self.held
            .as_ref()
            .zip(take)
            .map(|(held, take)| held.score(model, choice, take))
            .transpose()?;
        Ok(model.preparation.score_sums(&self.buckets.moments(choice)?, &weights))
    }
}
