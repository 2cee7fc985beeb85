//! Data cut into slices, any choice of which can be fitted or scored: from the rows, or from
//! buckets of moments where there are some.

use super::Validation;
use super::buckets::{Buckets, Slicer};
use crate::error::Mismatch;
use crate::input::Pick;
use crate::problem::FourthMoments;
use crate::threads::fan_out;
use crate::training::fit_rows;
use crate::{Estimator, Model, Moments, Problem, Result, ScoreSums, Sets, Training};
use std::collections::HashMap;

/// For each slice, whether it is chosen.
pub(super) type Choice = Vec<bool>;

pub(super) fn others(choice: &[bool]) -> Choice {
    choice.iter().map(|chosen| !chosen).collect()
}

/// Rows, and the slice of each. Beside buckets they may be only a sample.
pub(super) struct Dealt<'a> {
    pub sets: &'a Sets<'a>,
    pub slices: Vec<u32>,
}

pub(super) struct Partition<'a> {
    pub estimator: &'a dyn Estimator,
    pub slice_rows: Vec<usize>,
    pub dealt: Option<Dealt<'a>>,
    buckets: Option<&'a Buckets>,
    fourth_moments: HashMap<Choice, FourthMoments>,
}

impl<'a> Partition<'a> {
    pub fn of_rows(
        estimator: &'a dyn Estimator,
        sets: &'a Sets<'a>,
        slices: Vec<u32>,
        count: usize,
    ) -> Self {
        let mut slice_rows = vec![0; count];
        slices.iter().for_each(|&slice| slice_rows[slice as usize] += 1);
        Self {
            estimator,
            slice_rows,
            dealt: Some(Dealt { sets, slices }),
            buckets: None,
            fourth_moments: HashMap::new(),
        }
    }

    pub fn of_buckets(
        estimator: &'a dyn Estimator,
        buckets: &'a Buckets,
        dealt: Option<Dealt<'a>>,
    ) -> Self {
        Self {
            estimator,
            slice_rows: buckets.slice_rows(),
            dealt,
            buckets: Some(buckets),
            fourth_moments: HashMap::new(),
        }
    }

    pub fn everything(&self) -> Choice {
        vec![true; self.slice_rows.len()]
    }

    /// The chosen rows of those held.
    pub fn rows(&self, choice: &[bool]) -> Vec<usize> {
        let slices = self.dealt.iter().flat_map(|dealt| &dealt.slices);
        slices
            .enumerate()
            .filter(|(_, slice)| choice[**slice as usize])
            .map(|(row, _)| row)
            .collect()
    }

    pub fn fit(&self, choice: &[bool]) -> Result<Model> {
        let resample = choice.contains(&false);
        match (self.buckets, &self.dealt) {
            (None, Some(dealt)) if resample => {
                fit_rows(self.estimator, dealt.sets, Pick::List(&self.rows(choice)), true)
            }
            (None, Some(dealt)) => self.estimator.fit(dealt.sets),
            (Some(buckets), _) => {
                let folds = buckets.tuning_folds(choice)?;
                let moments = if folds.is_empty() {
                    buckets.moments(choice)?
                } else {
                    Moments::merge(&folds)?
                };
                let fourth_moments =
                    self.fourth_moments.get(choice).map(FourthMoments::means).unwrap_or_default();
                let schema = moments.schema();
                self.estimator.needs(schema)?.ensure_room_to_solve(schema, moments.rows())?;
                let problem = Problem::new(&moments, self.estimator.options())?;
                self.estimator.solve(&Training {
                    folds: &folds,
                    fourth_moments: &fourth_moments,
                    ..Training::of(&problem, resample)
                })
            }
            (None, None) => Err(crate::Error::TooFewRows { rows: 0, needed: 3 }),
        }
    }

    /// A fit to all slices but these, ready to score them.
    pub fn fit_without(&self, held_out: &[bool]) -> Result<Model> {
        let mut model = self.fit(&others(held_out))?;
        let centring = &mut model.centring;
        match (self.buckets, &self.dealt) {
            _ if centring.unseen.is_none() => {}
            (Some(buckets), _) => centring.extend_to_moments(&buckets.moments(held_out)?)?,
            (None, Some(dealt)) => {
                centring.extend_to_rows(dealt.sets, Pick::List(&self.rows(held_out)))?;
            }
            (None, None) => {}
        }
        Ok(model)
    }

    /// The sums of a model's scores on the chosen slices, if buckets can give them.
    pub fn sums_from_buckets(&self, model: &Model, choice: &[bool]) -> Result<Option<ScoreSums>> {
        let weights: Option<Vec<_>> = model.sets().into_iter().map(|set| set.weights()).collect();
        let (Some(buckets), Some(weights)) = (self.buckets, weights) else { return Ok(None) };
        Ok(Some(ScoreSums::of_moments(&buckets.moments(choice)?, &model.centring, &weights)))
    }

    /// Calls `take` with each block of the chosen rows that are held, their weights and their
    /// scores.
    pub fn score(
        &self,
        model: &Model,
        choice: &[bool],
        mut take: impl FnMut(&[usize], &[f64], &[faer::Mat<f64>]),
    ) -> Result<()> {
        let Some(Dealt { sets, .. }) = &self.dealt else { return Ok(()) };
        for rows in self.rows(choice).chunks(1024) {
            let weights: Vec<f64> = rows.iter().map(|&row| sets.weight(row)).collect();
            take(rows, &weights, &model.scores_of(sets, Pick::List(rows))?);
        }
        Ok(())
    }

    pub fn sums(&self, model: &Model, choice: &[bool]) -> Result<ScoreSums> {
        if let Some(sums) = self.sums_from_buckets(model, choice)? {
            return Ok(sums);
        }
        let mut sums = ScoreSums::default();
        self.score(model, choice, |_, weights, scores| {
            sums.add(&ScoreSums::of_scores(scores, weights))
        })?;
        Ok(sums)
    }

    /// Learns the fourth moments of every part that will be fitted, in one more pass over the rows.
    pub fn look_again<E: From<crate::Error>>(
        &mut self,
        validation: &Validation,
        reread: impl FnOnce(&mut dyn FnMut(&Sets) -> Result<()>) -> Result<(), E>,
    ) -> Result<(), E> {
        let Some(buckets) = self.buckets else { return Ok(()) };
        let folds = validation.folds_of(self).into_iter().map(|fold| others(&fold));
        let halves = (0..validation.split_half)
            .map(|draw| validation.half_of(self, draw))
            .flat_map(|half| [others(&half), half]);
        let choices: Vec<Choice> = folds.chain(halves).chain([self.everything()]).collect();
        for choice in choices {
            // A part that cannot be prepared fails again, and is reported, when it is fitted.
            if let Ok(moments) = buckets.moments(&choice)
                && let Ok(problem) = Problem::new(&moments, self.estimator.options())
            {
                self.fourth_moments.insert(choice, problem.fourth_moments());
            }
        }
        let (mut slicer, mut seen) = (Slicer::new(validation), 0);
        let (schema, parts) =
            (buckets.moments(&self.everything())?.margins.schema, &mut self.fourth_moments);
        reread(&mut |sets| {
            crate::Schema::reconcile(&mut schema.clone(), &sets.schema)?;
            sets.on_weighted_rows(|rows| {
                let slices = slicer.deal(sets, rows, seen as u64);
                seen += rows.len();
                fan_out(parts.iter_mut(), 64 * rows.len() * schema.width(), |(choice, fourth)| {
                    let chosen =
                        rows.iter().zip(&slices).filter(|(_, slice)| choice[**slice as usize]);
                    fourth.push(sets, Pick::List(&chosen.map(|(row, _)| row).collect::<Vec<_>>()));
                });
            });
            self.estimator.options().monitor.poll()
        })?;
        if seen != self.slice_rows.iter().sum() {
            return Err(crate::Error::Shape(Mismatch::RowsChanged).into());
        }
        Ok(())
    }
}
