//! The one plan of folds and halves, for rows in memory, streams and merged buckets.

use super::Validation;
use super::buckets::Buckets;
use super::listed_folds::{self, HELD_OUT, TRAINING};
use super::partition::{Choice, MomentPartition, Partition, RowPartition, SlicedRows, others};
use super::slicer::Slicer;
use crate::error::Result;
use crate::input::Sets;
use crate::method::{Estimator, Needs, checked_needs};
use crate::random::Purpose;
use crate::sampling::{Finding, SHORT_DATA, TUNING_FOLDS, Units};

/// By default cross-validation is repeated while all repeats together have at most this many cells.
const REPEATED_CELLS: usize = 1_000_000;
/// The most repeats by default, and the same for methods that tune or work on the rows.
const DEFAULT_REPEATS: [usize; 2] = [10, 3];

/// Slices of one of the plan's partitions.
pub(super) struct Fold {
    pub repeat: usize,
    pub partition: usize,
    pub training: Choice,
    pub held_out: Choice,
}

pub(super) struct Plan<'a> {
    pub validation: Validation,
    pub estimator: &'a dyn Estimator,
    pub finding: Finding,
    /// One for each repeat of cross-validation, or for each of the `listed` folds.
    pub partitions: Vec<Box<dyn Partition + 'a>>,
    pub has_given_folds: bool,
    /// For folds whose training rows are not just all others, the repeat of each.
    listed: Vec<usize>,
    /// Rows of which each split is a shuffle of its own. Long data's are unions of slices.
    shuffled: Option<(&'a Sets<'a>, Units)>,
}

impl<'a> Plan<'a> {
    /// Calls `job` with the plan for rows in memory, which have their units and positive weights.
    pub fn of_rows<T>(
        validation: Validation,
        estimator: &dyn Estimator,
        sets: &Sets,
        job: impl FnOnce(&Plan) -> Result<T>,
    ) -> Result<T> {
        let (needs, options) = (checked_needs(estimator, &sets.schema)?, estimator.options());
        let has_own_folds = validation.fold_count() > 1 && sets.sampling.given_splits().is_empty();
        if sets.rows() <= SHORT_DATA || !has_own_folds {
            return job(&Plan::shuffled(validation, estimator, sets, needs));
        }
        if needs.holding_rows(options).is_none() {
            let mut buckets = Buckets::unchecked(estimator, &validation, &sets.schema)?;
            buckets.finding = sets.sampling.finding;
            let held = SlicedRows { slices: buckets.add(sets, sets.all())?, sets: sets.borrowed() };
            // A pass in batches takes no permutations of the user's.
            let mut plain = sets.borrowed();
            plain.sampling.given = None;
            buckets.read_again(estimator, |take| take(&plain))?;
            return job(&Plan::of_buckets(estimator, &buckets, Some(held)));
        }
        let mut slicer = Slicer::new(&validation, needs.folds.then_some(options.seed));
        let (cells, mut sets) = (slicer.assign(&sets.sampling, sets.all()), sets.borrowed());
        sets.sampling.tuning_folds =
            needs.folds.then(|| cells.iter().map(|cell| cell % TUNING_FOLDS as u32).collect());
        let finding = sets.sampling.finding;
        let partition = RowPartition::new(estimator, sets, slicer.slices_of(cells), slicer.slices);
        job(&Plan::of_slices(validation, estimator, finding, Box::new(partition)))
    }

    pub fn of_buckets(
        estimator: &'a dyn Estimator,
        buckets: &'a Buckets,
        held: Option<SlicedRows<'a>>,
    ) -> Self {
        let partition = MomentPartition::new(estimator, buckets, held);
        Self::of_slices(buckets.validation, estimator, buckets.joint_finding(), Box::new(partition))
    }

    fn of_slices(
        validation: Validation,
        estimator: &'a dyn Estimator,
        finding: Finding,
        partition: Box<dyn Partition + 'a>,
    ) -> Self {
        Self {
            validation,
            estimator,
            finding,
            partitions: vec![partition],
            has_given_folds: false,
            listed: Vec::new(),
            shuffled: None,
        }
    }

    fn shuffled(
        validation: Validation,
        estimator: &'a dyn Estimator,
        sets: &'a Sets<'a>,
        needs: Needs,
    ) -> Self {
        let partition = |slices, count| -> Box<dyn Partition> {
            Box::new(RowPartition::new(estimator, sets.borrowed(), slices, count))
        };
        let (units, folds) = (sets.sampling.units(sets.all()), validation.fold_count());
        let affordable = (SHORT_DATA / sets.rows().max(1))
            .min(REPEATED_CELLS / (sets.rows() * sets.schema.width()).max(1));
        let by_default =
            affordable.clamp(1, DEFAULT_REPEATS[usize::from(needs.folds || needs.rows)]);
        let repeats = if (2..units.count()).contains(&folds) {
            validation.repeats.unwrap_or(by_default)
        } else {
            1
        };
        let assigned = (0..repeats).map(|repeat| match folds {
            1 => vec![0; sets.rows()],
            _ => units.assign_folds(folds, validation.settled_seed(), Purpose::Folds, repeat),
        });
        let (finding, given, count) =
            (sets.sampling.finding, sets.sampling.given_splits(), folds.min(units.count()));
        let (listed, partitions) = match finding {
            _ if !given.is_empty() => listed_folds::given(given, sets.rows())
                .map(|(repeat, roles)| (repeat, partition(roles, 3)))
                .unzip(),
            Finding::Serial { gap, .. } if count > 1 => {
                listed_folds::with_gaps(assigned, count, gap)
                    .map(|(repeat, roles)| (repeat, partition(roles, 3)))
                    .unzip()
            }
            _ => (Vec::new(), assigned.map(|slices| partition(slices, count.max(1))).collect()),
        };
        let has_given_folds = !given.is_empty();
        Self {
            validation,
            estimator,
            finding,
            partitions,
            has_given_folds,
            listed,
            shuffled: Some((sets, units)),
        }
    }

    /// The partition of the fit itself, and of the first repeat.
    pub fn first(&self) -> &dyn Partition {
        &*self.partitions[0]
    }

    /// The folds that have rows, repeat after repeat.
    pub fn folds(&self) -> Vec<Fold> {
        if !self.listed.is_empty() {
            let only = |role: u32| (0..3).map(|own| own == role).collect();
            let fold = |(partition, &repeat)| Fold {
                repeat,
                partition,
                training: only(TRAINING),
                held_out: only(HELD_OUT),
            };
            return self.listed.iter().enumerate().map(fold).collect();
        }
        let choices = self.validation.fold_choices(self.first().slice_rows());
        let of_repeat = |repeat| {
            let fold = move |choice: &Choice| Fold {
                repeat,
                partition: repeat,
                training: others(choice),
                held_out: choice.clone(),
            };
            choices.iter().map(fold)
        };
        (0..self.partitions.len()).flat_map(of_repeat).collect()
    }

    /// The mean fraction of the rows to which these folds are fitted.
    pub fn training_fraction(&self, folds: &[Fold]) -> f64 {
        let fraction = |fold: &Fold| {
            let rows = self.partitions[fold.partition].slice_rows();
            let chosen = rows.iter().zip(&fold.training).filter(|(_, chosen)| **chosen);
            chosen.map(|(rows, _)| rows).sum::<usize>() as f64 / rows.iter().sum::<usize>() as f64
        };
        folds.iter().map(fraction).sum::<f64>() / folds.len() as f64
    }

    /// Calls `job` with a partition, and one half of it.
    pub fn with_half<T>(&self, draw: usize, job: impl FnOnce(&dyn Partition, &[bool]) -> T) -> T {
        let Some((sets, units)) = &self.shuffled else {
            return job(self.first(), &self.validation.half(self.first().slice_rows(), draw));
        };
        let halves = units.assign_folds(2, self.validation.settled_seed(), Purpose::Halves, draw);
        job(&RowPartition::new(self.estimator, sets.borrowed(), halves, 2), &[true, false])
    }
}
