//! The moments of each slice of the rows, gathered in one pass.

use super::Validation;
use super::slicer::Slicer;
use crate::envelope::{Format, VERSION};
use crate::error::{Error, Mismatch, Result};
use crate::input::{Schema, Sets};
use crate::method::{Estimator, checked_needs};
use crate::moments::{Moments, ensure_room};
use crate::monitor::Monitor;
use crate::pick::Pick;
use crate::sampling::{enough_for_tuning, positions};
use crate::threads::{fan_out, threads};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

const FORMAT: Format = Format { kind: "partial fit", tag: b"CCABUCKT", version: VERSION };

/// A mergeable summary from which a method can be fitted, cross-validated and split in halves.
///
/// Each machine of a cluster fills one from its own rows; they are then merged and analysed. On
/// one machine, use a [`Stream`](crate::Stream), which also keeps what a verdict needs.
///
/// ```
/// # let x: Vec<Vec<f64>> = (0..60).map(|i| vec![f64::from(i), f64::from(i * i % 11)]).collect();
/// # let y: Vec<Vec<f64>> = (0..60).map(|i| vec![f64::from(i + i % 7), f64::from(i % 5)]).collect();
/// use cca_core::{Buckets, Cca, Sets, Validation};
///
/// let (cca, checks) = (Cca::new(), Validation::new());
/// let summarize = |first: usize| {
///     let part = Sets::pair(&x[first..first + 30], &y[first..first + 30])?;
///     let mut buckets = Buckets::new(&cca, &checks, part.schema())?.starting_at(first as u64);
///     buckets.push(&part).map(|()| buckets)
/// };
/// let mut all = summarize(0)?;
/// all.merge(summarize(30)?)?;
/// assert_eq!(all.analyse(&cca)?.model.rows(), 60);
/// # Ok::<(), cca_core::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Buckets {
    pub(super) validation: Validation,
    pub(super) slicer: Slicer,
    pub(super) tuning_seed: Option<u64>,
    /// By the slicer's cell.
    cells: BTreeMap<usize, Moments>,
    monitor: Monitor,
}

#[derive(Serialize, Deserialize)]
struct Record {
    folds: Option<usize>,
    split_half: usize,
    seed: u64,
    tuning_seed: Option<u64>,
    next_row: u64,
    /// Each with its slice and tuning fold.
    cells: Vec<(u32, u32, serde_bytes::ByteBuf)>,
    /// The sampling units in each of those. Version 1 counts only rows.
    #[serde(default)]
    units: Vec<usize>,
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
        Ok(Self {
            monitor: options.monitor.clone(),
            ..Self::empty(validation.of(estimator), tuning_seed)
        })
    }

    fn empty(validation: Validation, tuning_seed: Option<u64>) -> Self {
        let slicer = Slicer::new(&validation, tuning_seed);
        Self {
            slicer,
            validation,
            tuning_seed,
            cells: BTreeMap::new(),
            monitor: Monitor::default(),
        }
    }

    /// Numbers the next row, for a part that does not begin the data. A row's number decides its
    /// fold, so parts must not overlap in them. A group must lie within one part.
    #[must_use]
    pub fn starting_at(mut self, next_row: u64) -> Self {
        self.slicer.next_row = next_row;
        self
    }

    /// Adds a batch of rows.
    ///
    /// # Errors
    /// Non-finite values, or variables that differ from earlier batches.
    pub fn push(&mut self, sets: &Sets) -> Result<()> {
        sets.on_weighted_rows(|rows| self.add(sets, rows)).map(drop)
    }

    /// Adds rows of positive weight, and returns their slices.
    pub(super) fn add(&mut self, sets: &Sets, rows: Pick) -> Result<Vec<u32>> {
        let cells = self.slicer.assign(&sets.sampling, rows);
        let lists = positions(cells.iter().map(|&cell| cell as usize));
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
            list.iter_mut().for_each(|index| *index = rows.get(*index));
            Ok((
                cell,
                self.joined(cell, Moments::of_rows(sets, Pick::List(&list), &self.monitor)?)?,
            ))
        });
        self.cells.extend(summaries.into_iter().collect::<Result<Vec<_>>>()?);
        Ok(self.slicer.slices_of(cells))
    }

    fn joined(&self, cell: usize, new: Moments) -> Result<Moments> {
        match self.cells.get(&cell) {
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
        let (ours, theirs) = (&self.slicer.assigner, &other.slicer.assigner);
        // The folds of single rows follow their numbers, as they do in memory.
        let targets = match other.any().is_some_and(|any| any.first_moments.design.grouped) {
            true => ours.balanced_cells(theirs),
            false => (0..self.slicer.cells()).collect(),
        };
        let join = |(cell, new): (usize, _)| Ok((targets[cell], self.joined(targets[cell], new)?));
        let cells = other.cells.into_iter().map(join).collect::<Result<Vec<_>>>()?;
        self.cells.extend(cells);
        for (&target, units) in targets.iter().zip(&theirs.units) {
            self.slicer.assigner.units[target] += units;
        }
        Ok(())
    }

    pub(super) fn any(&self) -> Option<&Moments> {
        self.cells.values().next()
    }

    pub(super) fn slice_rows(&self) -> Vec<usize> {
        let mut rows = vec![0; self.slicer.slices];
        for (cell, moments) in &self.cells {
            rows[cell / self.slicer.tuning_folds] += moments.rows();
        }
        rows
    }

    fn chosen(&self, slices: &[bool]) -> impl Iterator<Item = (&usize, &Moments)> {
        self.cells.iter().filter(|(cell, _)| slices[*cell / self.slicer.tuning_folds])
    }

    pub(super) fn units(&self, slices: &[bool]) -> usize {
        self.chosen(slices).map(|(cell, _)| self.slicer.assigner.units[*cell]).sum()
    }

    pub(super) fn moments(&self, slices: &[bool]) -> Result<Moments> {
        let merged = Moments::merge(self.chosen(slices).map(|(_, moments)| moments))?;
        if merged.rows() == 0 { Err(Error::TooFewRows { rows: 0, needed: 3 }) } else { Ok(merged) }
    }

    /// The moments of each tuning fold within some slices.
    pub(super) fn tuning_folds(&self, slices: &[bool]) -> Result<Vec<Moments>> {
        let mut folds = vec![Vec::new(); self.slicer.tuning_folds];
        for (cell, moments) in self.chosen(slices) {
            folds[cell % self.slicer.tuning_folds].push(moments);
        }
        folds.retain(|parts| !parts.is_empty());
        enough_for_tuning(folds)?.into_iter().map(Moments::merge).collect()
    }

    /// A versioned record to send to where the parts are merged.
    ///
    /// # Errors
    /// [`Error::BadRecord`] if it is too large to encode.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let Slicer { tuning_folds, next_row, ref assigner, .. } = self.slicer;
        let cell = |(cell, moments): (&usize, &Moments)| {
            Ok((
                (cell / tuning_folds) as u32,
                (cell % tuning_folds) as u32,
                moments.to_bytes()?.into(),
            ))
        };
        let Validation { folds, split_half, .. } = self.validation;
        let cells = self.cells.iter().map(cell).collect::<Result<_>>()?;
        FORMAT.write(&Record {
            folds,
            split_half,
            seed: self.validation.settled_seed(),
            tuning_seed: self.tuning_seed,
            next_row,
            cells,
            units: self.cells.keys().map(|&cell| assigner.units[cell]).collect(),
        })
    }

    /// Reads what [`Buckets::to_bytes`] wrote.
    ///
    /// # Errors
    /// A damaged record, or one from a newer release.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let Record { folds, split_half, seed, tuning_seed, next_row, cells, units } =
            FORMAT.read(bytes)?;
        let validation = Validation { folds, split_half, ..Validation::default() }.seed(seed);
        validation.check()?;
        let mut buckets = Self::empty(validation, tuning_seed).starting_at(next_row);
        let Slicer { slices, tuning_folds, .. } = buckets.slicer;
        let mut units = units.into_iter();
        for (slice, fold, bytes) in cells {
            let (slice, fold, moments) =
                (slice as usize, fold as usize, Moments::from_bytes(&bytes)?);
            let (cell, units) =
                (slice * tuning_folds + fold, units.next().unwrap_or(moments.rows()));
            FORMAT.require(
                slice < slices && fold < tuning_folds && units <= moments.rows(),
                "buckets",
            )?;
            buckets.slicer.assigner.units[cell] = units;
            buckets.cells.insert(cell, moments);
        }
        Ok(buckets)
    }
}
