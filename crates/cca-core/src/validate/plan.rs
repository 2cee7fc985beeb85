//! The one plan of folds and halves, for rows in memory, streams and merged buckets.

use super::Validation;
use super::buckets::Buckets;
use super::partition::{Choice, MomentPartition, Partition, RowPartition, SlicedRows, others};
use super::slicer::Slicer;
use crate::error::{Error, Result};
use crate::input::Sets;
use crate::method::{Estimator, checked_needs};
use crate::random::{Purpose, shuffled};
use crate::sampling::{SHORT_DATA, TUNING_FOLDS, Units};
use std::borrow::Cow;

/// By default cross-validation is repeated while all repeats together have at most this many cells.
const REPEATED_CELLS: usize = 1_000_000;
/// The most repeats by default, and the same for methods that tune or work on the rows.
const DEFAULT_REPEATS: [usize; 2] = [10, 3];

pub(super) struct Plan<'a> {
    pub validation: Validation,
    pub estimator: &'a dyn Estimator,
    /// One for each repeat of cross-validation.
    pub partitions: Vec<Box<dyn Partition + 'a>>,
    /// Short data, of which each split is a shuffle of its own. Long data's are unions of slices.
    short: Option<(&'a Sets<'a>, Units)>,
}

impl<'a> Plan<'a> {
    /// For rows in memory, all of positive weight.
    pub fn of_rows(
        validation: Validation,
        estimator: &'a dyn Estimator,
        sets: &'a Sets<'a>,
    ) -> Result<Self> {
        let (needs, options) = (checked_needs(estimator, &sets.schema)?, estimator.options());
        if sets.rows() <= SHORT_DATA {
            return Ok(Self::shuffled(validation, estimator, sets, needs.folds || needs.rows));
        }
        if needs.holding_rows(options).is_none() {
            let mut buckets = Buckets::unchecked(estimator, &validation, &sets.schema)?;
            let held = SlicedRows { slices: buckets.add(sets, sets.all())?, sets: sets.borrowed() };
            return Self::of_buckets(estimator, Cow::Owned(buckets), Some(held), |take| take(sets));
        }
        let mut slicer = Slicer::new(&validation, needs.folds.then_some(options.seed));
        let (cells, mut sets) = (slicer.assign(&sets.sampling, sets.all()), sets.borrowed());
        sets.sampling.tuning_folds =
            needs.folds.then(|| cells.iter().map(|cell| cell % TUNING_FOLDS as u32).collect());
        let partition = RowPartition::new(estimator, sets, slicer.slices_of(cells), slicer.slices);
        Ok(Self { validation, estimator, partitions: vec![Box::new(partition)], short: None })
    }

    /// `reread` must hand over all rows again, and is called only for a method that needs it.
    pub fn of_buckets<E: From<Error>>(
        estimator: &'a dyn Estimator,
        buckets: Cow<'a, Buckets>,
        held: Option<SlicedRows<'a>>,
        reread: impl FnOnce(&mut dyn FnMut(&Sets) -> Result<()>) -> Result<(), E>,
    ) -> Result<Self, E> {
        let any = buckets.any().ok_or(Error::TooFewRows { rows: 0, needed: 3 })?;
        let (validation, needs) = (buckets.validation, checked_needs(estimator, any.schema())?);
        let mut partition = MomentPartition::new(estimator, buckets, held);
        if needs.fourth_moments {
            partition.read_again(fitted_choices(&validation, &partition), reread)?;
        }
        Ok(Self { validation, estimator, partitions: vec![Box::new(partition)], short: None })
    }

    fn shuffled(
        validation: Validation,
        estimator: &'a dyn Estimator,
        sets: &'a Sets<'a>,
        costly: bool,
    ) -> Self {
        let (units, folds) = (sets.sampling.units(sets.all()), validation.fold_count());
        let cells = sets.rows() * sets.schema.width();
        let affordable = (SHORT_DATA / sets.rows().max(1)).min(REPEATED_CELLS / cells.max(1));
        let by_default = affordable.clamp(1, DEFAULT_REPEATS[usize::from(costly)]);
        let repeats =
            if folds < units.count() { validation.repeats.unwrap_or(by_default) } else { 1 };
        let partition = |repeat| -> Box<dyn Partition> {
            let slices =
                units.assign_folds(folds, validation.settled_seed(), Purpose::Folds, repeat);
            Box::new(RowPartition::new(
                estimator,
                sets.borrowed(),
                slices,
                folds.min(units.count()),
            ))
        };
        let partitions = (0..repeats).map(partition).collect();
        Self { validation, estimator, partitions, short: Some((sets, units)) }
    }

    /// The partition of the fit itself, and of the first repeat.
    pub fn first(&self) -> &dyn Partition {
        &*self.partitions[0]
    }

    /// The folds that have rows, which are the same slices in each repeat.
    pub fn folds(&self) -> Vec<Choice> {
        folds(&self.validation, self.first())
    }

    /// Calls `job` with a partition, and one half of it.
    pub fn with_half<T>(&self, draw: usize, job: impl FnOnce(&dyn Partition, &[bool]) -> T) -> T {
        let Some((sets, units)) = &self.short else {
            return job(self.first(), &half(&self.validation, self.first(), draw));
        };
        let halves = units.assign_folds(2, self.validation.settled_seed(), Purpose::Halves, draw);
        job(&RowPartition::new(self.estimator, sets.borrowed(), halves, 2), &[true, false])
    }
}

fn folds(validation: &Validation, partition: &dyn Partition) -> Vec<Choice> {
    let (count, slices) = (validation.fold_count(), partition.slice_rows());
    let filled = (0..count.min(slices.len()))
        .filter(|&fold| slices[fold..].iter().step_by(count).any(|rows| *rows > 0));
    filled.map(|fold| (0..slices.len()).map(|slice| slice % count == fold).collect()).collect()
}

/// Half of the slices: in random order, each joins the half that has fewer rows.
fn half(validation: &Validation, partition: &dyn Partition, draw: usize) -> Choice {
    let slices = partition.slice_rows();
    let (mut half, mut lead) = (vec![false; slices.len()], 0_i64);
    for slice in shuffled(half.len(), validation.settled_seed(), Purpose::Halves, draw) {
        half[slice] = lead <= 0;
        lead += slices[slice] as i64 * if half[slice] { 1 } else { -1 };
    }
    half
}

/// Every choice of slices that will be fitted.
fn fitted_choices(validation: &Validation, partition: &dyn Partition) -> Vec<Choice> {
    let training = folds(validation, partition).into_iter().map(|fold| others(&fold));
    let halves = (0..validation.split_half)
        .map(|draw| half(validation, partition, draw))
        .flat_map(|half| [others(&half), half]);
    training.chain(halves).chain([partition.everything()]).collect()
}
