//! A partition that fits and scores merges of buckets.

use super::{BLOCK, Partition, SlicedRows, TakeScores};
use crate::error::{Error, Result};
use crate::method::{Estimator, Problem, Training, solve};
use crate::model::Model;
use crate::moments::Moments;
use crate::prepare::Preparation;
use crate::score_sums::ScoreSums;
use crate::validate::buckets::Buckets;

pub(in crate::validate) struct MomentPartition<'a> {
    estimator: &'a dyn Estimator,
    buckets: &'a Buckets,
    held: Option<SlicedRows<'a>>,
    slice_rows: Vec<usize>,
}

impl<'a> MomentPartition<'a> {
    pub fn new(
        estimator: &'a dyn Estimator,
        buckets: &'a Buckets,
        held: Option<SlicedRows<'a>>,
    ) -> Self {
        let slice_rows = buckets.slice_rows();
        Self { estimator, buckets, held, slice_rows }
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
        let (mut moments, folds) = match self.buckets.tuning_seed {
            Some(_) => {
                let folds = self.buckets.tuning_folds(choice)?;
                (Moments::merge(&folds)?, folds)
            }
            None => (self.buckets.moments(choice)?, Vec::new()),
        };
        // A few parts that found runs of their own do not make all rows grouped.
        moments.first_moments.design = self.buckets.design();
        let sums = self.buckets.fourth_sums.get(choice).into_iter().flatten();
        let fourth_moments: Vec<f64> = sums.map(|sum| sum / moments.first_moments.weight).collect();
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
            .map(|(held, (stride, tiers))| {
                let rows = held.rows(choice);
                tiers.iter_mut().try_for_each(|tier| {
                    tier.score(model, &held.sets, rows.chunks(BLOCK).step_by(stride))
                })
            })
            .transpose()?;
        Ok(model.preparation.score_sums(&self.buckets.moments(choice)?, &weights))
    }
}
