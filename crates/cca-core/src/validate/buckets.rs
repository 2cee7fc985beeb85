//! Rows dealt into buckets of moments in one pass. Folds and halves are merges of buckets.

use super::deal::{Dealer, TUNING_FOLDS, positions};
use super::partition::Partition;
use super::{Analysis, Validation};
use crate::envelope::{Format, VERSION};
use crate::error::Mismatch;
use crate::input::Pick;
use crate::moments::ensure_room;
use crate::random::Purpose;
use crate::threads::{fan_out, threads};
use crate::training::checked_needs;
use crate::{Error, Estimator, Moments, Monitor, Result, Schema, Sets};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

const FORMAT: Format = Format { kind: "partial fit", tag: b"CCABUCKT", version: VERSION };

/// Halves are drawn from about this many slices of the rows.
const SLICES_FOR_HALVES: usize = 20;

/// Gives each row a slice, whose remainder by the number of folds is its fold.
#[derive(Debug, Clone)]
pub(super) struct Slicer {
    folds: usize,
    pub slices: usize,
    fold: Dealer,
    within: Dealer,
}

impl Slicer {
    pub fn new(validation: &Validation) -> Self {
        let (folds, seed) = (validation.fold_count(), validation.seed);
        let within = if validation.split_half > 0 { SLICES_FOR_HALVES.div_ceil(folds) } else { 1 };
        Self {
            folds,
            slices: folds * within,
            fold: Dealer::new(folds, seed, Purpose::Folds),
            within: Dealer::new(within, seed, Purpose::Halves),
        }
    }

    pub fn deal(&mut self, sets: &Sets, rows: Pick, first: u64) -> Vec<u32> {
        let within = self.within.deal(sets, rows, first);
        self.fold
            .deal(sets, rows, first)
            .into_iter()
            .zip(within)
            .map(|(fold, within)| fold + self.folds as u32 * within)
            .collect()
    }
}

/// A mergeable summary from which a method can be fitted, cross-validated and split in halves.
///
/// Each machine of a cluster fills one from its own rows; they are then merged and analysed. On
/// one machine, use a [`Stream`](crate::Stream), which also keeps what a verdict needs.
#[derive(Debug, Clone)]
pub struct Buckets {
    pub(super) validation: Validation,
    pub(super) slicer: Slicer,
    tuning_seed: Option<u64>,
    tuning: Dealer,
    next_row: u64,
    /// By slice and tuning fold.
    cells: BTreeMap<(u32, u32), Moments>,
    monitor: Monitor,
}

#[derive(Serialize, Deserialize)]
struct Record {
    folds: Option<usize>,
    split_half: usize,
    seed: u64,
    tuning_seed: Option<u64>,
    next_row: u64,
    cells: Vec<(u32, u32, serde_bytes::ByteBuf)>,
}

impl Buckets {
    /// Empty buckets for this estimator and these checks.
    ///
    /// # Errors
    /// [`Error::NeedsRows`] if moments are not enough; a setting out of range.
    pub fn new(
        estimator: &dyn Estimator,
        validation: &Validation,
        schema: &Schema,
    ) -> Result<Self> {
        validation.check()?;
        match checked_needs(estimator, schema)?
            .beyond_folds(estimator.options())
            .or(validation.holding_rows())
        {
            Some(what) => Err(Error::NeedsRows(what)),
            None => Self::unchecked(estimator, validation, schema),
        }
    }

    pub(super) fn unchecked(
        estimator: &dyn Estimator,
        validation: &Validation,
        schema: &Schema,
    ) -> Result<Self> {
        let options = estimator.options();
        let tuning_seed = checked_needs(estimator, schema)?.folds.then_some(options.seed);
        Ok(Self { monitor: options.monitor.clone(), ..Self::empty(*validation, tuning_seed) })
    }

    fn empty(validation: Validation, tuning_seed: Option<u64>) -> Self {
        Self {
            slicer: Slicer::new(&validation),
            tuning: Dealer::new(
                tuning_seed.map_or(1, |_| TUNING_FOLDS),
                tuning_seed.unwrap_or(0),
                Purpose::Tuning,
            ),
            validation,
            tuning_seed,
            next_row: 0,
            cells: BTreeMap::new(),
            monitor: Monitor::default(),
        }
    }

    /// Numbers the next row, for a part that does not begin the data. A row's number decides its
    /// fold, so parts must not overlap in them. A group must lie within one part.
    #[must_use]
    pub fn starting_at(self, next_row: u64) -> Self {
        Self { next_row, ..self }
    }

    /// Adds a batch of rows.
    ///
    /// # Errors
    /// Non-finite values, or variables that differ from earlier batches.
    pub fn push(&mut self, sets: &Sets) -> Result<()> {
        sets.on_weighted_rows(|rows| self.deal(sets, rows)).map(drop)
    }

    /// The most buckets that there can be.
    pub(super) fn capacity(&self) -> usize {
        self.slicer.slices * self.tuning_seed.map_or(1, |_| TUNING_FOLDS)
    }

    /// Adds rows of positive weight, and returns their slices.
    pub(super) fn deal(&mut self, sets: &Sets, rows: Pick) -> Result<Vec<u32>> {
        let slices = self.slicer.deal(sets, rows, self.next_row);
        let tuning = self.tuning.deal(sets, rows, self.next_row);
        let lists = positions(
            slices
                .iter()
                .zip(tuning)
                .map(|(slice, fold)| *slice as usize * TUNING_FOLDS + fold as usize),
        );
        let lists: Vec<_> =
            lists.into_iter().enumerate().filter(|(_, list)| !list.is_empty()).collect();
        let width = sets.schema.width();
        let sizes = lists.iter().map(|(_, list)| width * width.min(list.len()));
        let merging = 4 * threads(usize::MAX).min(lists.len()) * sizes.clone().max().unwrap_or(0);
        ensure_room(width, sizes.sum::<usize>() + merging)?;
        // A few large buckets would leave threads idle, so then each bucket is threaded instead.
        let work = rows.len().saturating_mul(sets.schema.width().pow(2));
        let work = if lists.len() < 4 * threads(work) && work > 1 << 27 { 0 } else { work };
        let summaries = fan_out(lists, work, |(cell, mut list)| {
            let key = ((cell / TUNING_FOLDS) as u32, (cell % TUNING_FOLDS) as u32);
            list.iter_mut().for_each(|index| *index = rows.get(*index));
            Ok((key, self.joined(key, Moments::of_rows(sets, Pick::List(&list), &self.monitor)?)?))
        });
        self.cells.extend(summaries.into_iter().collect::<Result<Vec<_>>>()?);
        self.next_row = self.next_row.wrapping_add(rows.len() as u64);
        Ok(slices)
    }

    fn joined(&self, key: (u32, u32), new: Moments) -> Result<Moments> {
        match self.cells.get(&key) {
            Some(old) => Moments::merge([old, &new]),
            None => Ok(new),
        }
    }

    /// Adds the rows of `other`.
    ///
    /// # Errors
    /// Buckets that were made with other settings or variables.
    pub fn merge(&mut self, other: Self) -> Result<()> {
        if (self.validation.repeats(1), self.tuning_seed)
            != (other.validation.repeats(1), other.tuning_seed)
        {
            return Err(Error::Shape(Mismatch::PartSettings));
        }
        let cells = other.cells.into_iter().map(|(key, new)| Ok((key, self.joined(key, new)?)));
        let cells = cells.collect::<Result<Vec<_>>>()?;
        self.cells.extend(cells);
        Ok(())
    }

    /// Fits and validates. Without rows there is no test of the held-out correlations, so the
    /// verdict gives them and confirms nothing.
    ///
    /// # Errors
    /// As for [`Validation::run`].
    pub fn analyse(&self, estimator: &dyn Estimator) -> Result<Analysis> {
        let Some(any) = self.cells.values().next() else {
            return Err(Error::TooFewRows { rows: 0, needed: 3 });
        };
        if Self::new(estimator, &self.validation, any.schema())?.tuning_seed.is_some()
            && self.tuning_seed.is_none()
        {
            return Err(Error::NeedsRows("tuning"));
        }
        self.validation.analyse_long(&Partition::of_buckets(estimator, self, None), None)
    }

    pub(super) fn slice_rows(&self) -> Vec<usize> {
        let mut rows = vec![0; self.slicer.slices];
        self.cells.iter().for_each(|((slice, _), moments)| rows[*slice as usize] += moments.rows());
        rows
    }

    fn kept(&self, keep: &[bool]) -> impl Iterator<Item = (u32, &Moments)> {
        self.cells
            .iter()
            .filter(|((slice, _), _)| keep[*slice as usize])
            .map(|((_, fold), moments)| (*fold, moments))
    }

    pub(super) fn moments(&self, keep: &[bool]) -> Result<Moments> {
        Moments::merge(self.kept(keep).map(|(_, moments)| moments))
    }

    /// The tuning folds within some slices; none if the method is not tuned.
    pub(super) fn tuning_folds(&self, keep: &[bool]) -> Result<Vec<Moments>> {
        let parts = |fold: u32| {
            self.kept(keep)
                .filter(|(own, _)| *own == fold)
                .map(|(_, moments)| moments)
                .collect::<Vec<_>>()
        };
        let folds = 0..self.tuning_seed.map_or(0, |_| TUNING_FOLDS as u32);
        folds.map(parts).filter(|parts| !parts.is_empty()).map(Moments::merge).collect()
    }

    /// A versioned record to send to where the parts are merged.
    ///
    /// # Errors
    /// [`Error::BadRecord`] if it is too large to encode.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let cell = |((slice, fold), moments): (&(u32, u32), &Moments)| {
            Ok((*slice, *fold, moments.to_bytes()?.into()))
        };
        let Validation { folds, split_half, seed, .. } = self.validation;
        let cells = self.cells.iter().map(cell).collect::<Result<_>>()?;
        FORMAT.write(&Record {
            folds,
            split_half,
            seed,
            tuning_seed: self.tuning_seed,
            next_row: self.next_row,
            cells,
        })
    }

    /// Reads what [`Buckets::to_bytes`] wrote.
    ///
    /// # Errors
    /// A damaged record, or one from a newer release.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let Record { folds, split_half, seed, tuning_seed, next_row, cells } =
            FORMAT.read(bytes)?;
        let validation = Validation { folds, split_half, seed, ..Validation::default() };
        validation.check()?;
        let mut buckets = Self::empty(validation, tuning_seed).starting_at(next_row);
        for (slice, fold, bytes) in cells {
            FORMAT.require((slice as usize) < buckets.slicer.slices, "buckets")?;
            buckets.cells.insert((slice, fold), Moments::from_bytes(&bytes)?);
        }
        Ok(buckets)
    }
}
