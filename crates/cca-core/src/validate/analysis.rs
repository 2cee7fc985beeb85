//! A fit together with its checks.

use super::buckets::{Buckets, Slicer};
use super::deal::{SMALL, Units};
use super::partition::{Dealt, Partition, others};
use super::{Bootstrap, CrossValidation, Permutation, SplitHalf, Validation, Verdict};
use crate::note::{Note, NoteKind};
use crate::random::Purpose;
use crate::training::checked_needs;
use crate::{Error, Estimator, Model, OwnedSets, Result, Sets};

/// Below this, the default cross-validation is not tried.
const FEWEST_ROWS: usize = 20;

/// A model, the checks that were run on it, and what they mean.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Analysis {
    /// The fit to all rows.
    pub model: Model,
    /// Held-out correlations.
    pub cross_validation: Option<CrossValidation>,
    /// Agreement between halves.
    pub split_half: Option<SplitHalf>,
    /// Family-wise p-values.
    pub permutation: Option<Permutation>,
    /// 95% intervals.
    pub bootstrap: Option<Bootstrap>,
    /// Remarks on the checks; the model has its own.
    pub notes: Vec<Note>,
    /// The conclusion.
    pub verdict: Verdict,
}

impl From<Model> for Analysis {
    /// An analysis without checks.
    fn from(model: Model) -> Self {
        Self::begun(model).concluded()
    }
}

impl Analysis {
    fn begun(model: Model) -> Self {
        Self {
            model,
            cross_validation: None,
            split_half: None,
            permutation: None,
            bootstrap: None,
            notes: Vec::new(),
            verdict: Verdict::default(),
        }
    }

    /// The model's notes, then those on the checks.
    pub fn all_notes(&self) -> impl Iterator<Item = &Note> {
        self.model.notes.iter().chain(&self.notes)
    }
}

impl Validation {
    /// Fits `estimator` and runs the checks. Every preparation step and all tuning are learned
    /// anew inside each training part.
    ///
    /// # Errors
    /// Those of the fit; or [`Error::Resampling`] for a check that was asked for and is impossible.
    pub fn run(&self, estimator: &dyn Estimator, sets: &Sets) -> Result<Analysis> {
        self.check()?;
        let needs = checked_needs(estimator, &sets.schema)?;
        if *self == Self::none().seed(self.seed) {
            return Ok(estimator.fit(sets)?.into());
        }
        if sets.has_weightless_rows() {
            let kept = sets.on_weighted_rows(|rows| {
                // Checked first, so that an error names the row as the caller counts it.
                sets.check_cells(rows, |value| {
                    value.is_infinite() || value.is_nan() && estimator.options().impute.is_none()
                })?;
                OwnedSets::pick(sets, rows)
            })?;
            return self.run(estimator, &kept.sets());
        }
        if sets.rows() <= SMALL {
            return self.analyse_short(estimator, sets, needs.folds || needs.rows);
        }
        if needs.holding_rows(estimator.options()).is_some() {
            return self.analyse_long(&self.sliced(estimator, sets), Some(sets));
        }
        let mut buckets = Buckets::unchecked(estimator, self, &sets.schema)?;
        let slices = buckets.deal(sets, sets.all())?;
        let mut partition =
            Partition::of_buckets(estimator, &buckets, Some(Dealt { sets, slices }));
        if needs.fourth_moments {
            partition.look_again(self, |take| take(sets))?;
        }
        self.analyse_long(&partition, Some(sets))
    }

    /// The held-out rows of each fold of the first repeat, with the model fitted to the others
    /// alone.
    ///
    /// # Errors
    /// Those of any fold's fit.
    pub fn fold_models(
        &self,
        estimator: &dyn Estimator,
        sets: &Sets,
    ) -> Result<Vec<(Vec<usize>, Model)>> {
        self.check()?;
        if sets.has_weightless_rows() {
            return Err(Error::option("a weight", 0, "positive here; leave such rows out"));
        }
        let partition = match sets.rows() {
            ..=SMALL => self.shuffled_folds(estimator, sets, &Units::of(sets, sets.all()), 0),
            _ => self.sliced(estimator, sets),
        };
        self.folds_of(&partition)
            .iter()
            .map(|fold| Ok((partition.rows(fold), partition.fit(&others(fold))?)))
            .collect()
    }

    fn sliced<'a>(&self, estimator: &'a dyn Estimator, sets: &'a Sets<'a>) -> Partition<'a> {
        let mut slicer = Slicer::new(self);
        Partition::of_rows(estimator, sets, slicer.deal(sets, sets.all(), 0), slicer.slices)
    }

    fn shuffled_folds<'a>(
        &self,
        estimator: &'a dyn Estimator,
        sets: &'a Sets<'a>,
        units: &Units,
        repeat: usize,
    ) -> Partition<'a> {
        let folds = self.fold_count();
        Partition::of_rows(
            estimator,
            sets,
            units.deal(folds, self.seed, Purpose::Folds, repeat),
            folds.min(units.count()),
        )
    }

    /// Short data: each repeat and each split is a shuffle of its own.
    fn analyse_short(
        &self,
        estimator: &dyn Estimator,
        sets: &Sets,
        costly: bool,
    ) -> Result<Analysis> {
        let mut analysis = Analysis::begun(estimator.fit(sets)?);
        let units = Units::of(sets, sets.all());
        let affordable = (SMALL / sets.rows()).min(1_000_000 / (sets.rows() * sets.schema.width()));
        let repeats = match self.fold_count() < units.count() {
            true => self.repeats.unwrap_or(affordable.clamp(1, if costly { 3 } else { 10 })),
            false => 1,
        };
        let partitions: Vec<_> = (0..repeats)
            .map(|repeat| self.shuffled_folds(estimator, sets, &units, repeat))
            .collect();
        self.add_cross_validation(&mut analysis, &partitions)?;
        analysis.split_half =
            self.split_halves(estimator, &analysis.model, &mut analysis.notes, |draw| {
                let halves = Partition::of_rows(
                    estimator,
                    sets,
                    units.deal(2, self.seed, Purpose::Halves, draw),
                    2,
                );
                super::split_half::compare(&halves, &[true, false])
            })?;
        self.conclude(analysis, estimator, Some(sets))
    }

    /// Long data: one partition serves the fit, all folds and all splits.
    pub(super) fn analyse_long(
        &self,
        partition: &Partition,
        sets: Option<&Sets>,
    ) -> Result<Analysis> {
        let mut analysis = Analysis::begun(partition.fit(&partition.everything())?);
        self.add_cross_validation(&mut analysis, std::slice::from_ref(partition))?;
        let held = partition.dealt.as_ref().map_or(0, |dealt| dealt.slices.len());
        if analysis.cross_validation.is_some() && (1..analysis.model.rows).contains(&held) {
            let message = format!(
                "Held-out correlations use all rows; the test that they exceed chance uses a \
                 sample of {held}."
            );
            analysis.notes.push(Note::new(NoteKind::SampledEvidence, message));
        }
        analysis.split_half =
            self.split_halves(partition.estimator, &analysis.model, &mut analysis.notes, |draw| {
                super::split_half::compare(partition, &self.half_of(partition, draw))
            })?;
        self.conclude(analysis, partition.estimator, sets)
    }

    fn add_cross_validation(
        &self,
        analysis: &mut Analysis,
        partitions: &[Partition],
    ) -> Result<()> {
        let rows = analysis.model.rows;
        let outcome = match self.folds {
            Some(0) => return Ok(()),
            None if rows < FEWEST_ROWS => Err(Error::TooFewRows { rows, needed: FEWEST_ROWS }),
            _ => self.cross_validate(partitions, &analysis.model, &mut analysis.notes),
        };
        match outcome {
            Ok(result) => analysis.cross_validation = Some(result),
            Err(error) if self.folds.is_some() || error.is_fatal() => return Err(error),
            Err(error) => {
                let cause = if let Error::Resampling { cause, .. } = error {
                    format!("in each training part, {cause}")
                } else {
                    error.to_string()
                };
                analysis.notes.push(Note::new(
                    NoteKind::NotValidated,
                    format!("The data are too small for cross-validation: {cause}."),
                ));
            }
        }
        Ok(())
    }

    fn conclude(
        &self,
        mut analysis: Analysis,
        estimator: &dyn Estimator,
        sets: Option<&Sets>,
    ) -> Result<Analysis> {
        if let Some(sets) = sets {
            analysis.permutation =
                self.permute(estimator, sets, &analysis.model, &mut analysis.notes)?;
            analysis.bootstrap =
                self.intervals(estimator, sets, &analysis.model, &mut analysis.notes)?;
        }
        Ok(analysis.concluded())
    }
}
