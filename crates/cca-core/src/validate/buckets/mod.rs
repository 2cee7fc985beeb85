//! The moments of each slice of the rows, gathered in one pass.

mod record;

use super::Validation;
use super::sample::Sample;
use super::slicer::Slicer;
use crate::error::{Error, Mismatch, Result};
use crate::input::{Schema, Sets};
use crate::method::{Estimator, checked_needs, needs_all_levels};
use crate::moments::{Moments, ensure_room};
use crate::monitor::Monitor;
use crate::pick::Pick;
use crate::sampling::{Design, Finding};
use crate::sampling::{Sampling, group_key};
use crate::sampling::{enough_for_tuning, positions};
use crate::threads::{fan_out, threads};
use std::collections::BTreeMap;
use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;

/// A mergeable summary from which a method can be fitted, cross-validated and split in halves.
///
/// Each machine of a cluster fills one from its own rows; they are then merged and analysed. On
/// one machine, use a [`Stream`](crate::Stream), which looks at the order of all rows.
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
    pub(super) monitor: Monitor,
    /// How the rows depend on each other: as the first batch showed, or in the most dependent part.
    pub(super) finding: Finding,
    /// The rows that are in units which were found, and not declared.
    rows_in_found_units: usize,
    /// Whether all parts give each group the same fold.
    lists_groups: bool,
    /// Whether batches get an indicator for every level.
    all_levels: bool,
    pub(super) sample: Option<Sample>,
    /// From the second pass: for each choice of slices, a sum for each set.
    pub(super) fourth_sums: HashMap<Vec<bool>, Vec<f64>>,
}

/// The cells of the sample that a part sends over a network.
const SENT_CELLS: usize = 1 << 18;
/// Parts find runs by chance now and then, so more than this fraction of the rows must be in some.
const MOSTLY_DEPENDENT: f64 = 0.25;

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
            .holding_rows(estimator.options())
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
            all_levels: needs_all_levels(estimator, schema),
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
            finding: Finding::Unexamined,
            rows_in_found_units: 0,
            lists_groups: false,
            all_levels: false,
            sample: None,
            fourth_sums: HashMap::new(),
        }
    }

    /// Empty buckets with the same settings, for rows that depend on each other like this.
    pub(super) fn restarted(&self, finding: Finding) -> Self {
        Self {
            monitor: self.monitor.clone(),
            all_levels: self.all_levels,
            finding,
            sample: self.sample.as_ref().map(Sample::emptied),
            ..Self::empty(self.validation, self.tuning_seed)
        }
    }

    /// Also keeps a sample of some thousand rows, without which the verdict tests nothing. Leave
    /// this out where no row may leave its site.
    #[must_use]
    pub fn with_sample(self) -> Self {
        Self { sample: Some(Sample::new(SENT_CELLS)), ..self }
    }

    /// Lists the groups of all parts, so that a group may lie in several. Each part must be given
    /// the same list, with labels of the type that its rows have.
    #[must_use]
    pub fn with_groups(mut self, labels: impl IntoIterator<Item = impl Hash>) -> Self {
        let keys: Vec<u64> = labels.into_iter().map(group_key).collect();
        let (rows, all) = (
            Pick::Run(0, keys.len()),
            Sampling { groups: Some(keys.into()), ..Sampling::default() },
        );
        self.slicer.assigner.assign(&all, rows, 0);
        Self { lists_groups: true, ..self }
    }

    /// Numbers the next row, for a part that does not begin the data. A row's number decides its
    /// fold, so parts must not overlap in them. A group must lie within one part, unless
    /// [all are listed](Buckets::with_groups).
    #[must_use]
    pub fn starting_at(mut self, next_row: u64) -> Self {
        self.slicer.next_row = next_row;
        self
    }

    /// Adds a batch of rows. The first batch shows whether neighbouring rows are alike.
    ///
    /// # Errors
    /// Non-finite values, or variables that differ from earlier batches.
    pub fn push(&mut self, sets: &Sets) -> Result<()> {
        self.with_prepared(sets, |buckets, sets, rows| buckets.add(sets, rows).map(drop))
    }

    /// Calls `job` with a batch in its units, and with its rows of positive weight.
    pub(super) fn with_prepared(
        &mut self,
        sets: &Sets,
        job: impl FnOnce(&mut Self, &Sets, Pick) -> Result<()>,
    ) -> Result<()> {
        sets.sampling.refuse_given("the rows are summarized in batches")?;
        sets.on_weighted_rows(|rows| {
            if self.finding == Finding::Unexamined && rows.len() > 0 {
                self.finding = sets.examine(rows)?;
            }
            let sets = sets.in_units(self.finding, rows, self.slicer.next_row);
            sets.with_all_levels(self.all_levels, |sets| job(self, sets, rows))
        })
    }

    /// Adds rows of positive weight, and returns their slices.
    pub(super) fn add(&mut self, sets: &Sets, rows: Pick) -> Result<Vec<u32>> {
        let first = self.slicer.next_row;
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
        self.rows_in_found_units += if self.finding.unit_size() > 0 { rows.len() } else { 0 };
        let (slices, seed) = (self.slicer.slices_of(cells), self.validation.settled_seed());
        self.sample.iter_mut().for_each(|sample| sample.offer(sets, rows, &slices, first, seed));
        Ok(slices)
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
        let settings = |own: &Self| {
            (own.validation.repeats(1), own.tuning_seed, own.lists_groups, own.sample.is_some())
        };
        if settings(self) != settings(&other) {
            return Err(Error::Shape(Mismatch::PartSettings));
        }
        let schema = other.schema().or(self.schema()).cloned();
        if let (Some(_), Ok(ours), Ok(theirs)) = (&self.sample, self.schema(), &schema) {
            // Unlike moments, sampled rows are not matched by the names of their columns.
            Schema::reconcile(&mut ours.clone(), theirs)?;
        }
        let (ours, theirs) = (&self.slicer.assigner, &other.slicer.assigner);
        // Other units are many in each part, and their folds follow the rows' numbers.
        let targets = match other.has_declared_groups() && !other.lists_groups {
            true => ours.balanced_cells(theirs),
            false => (0..self.slicer.cells()).collect(),
        };
        let join = |(cell, new): (usize, _)| Ok((targets[cell], self.joined(targets[cell], new)?));
        let cells = other.cells.into_iter().map(join).collect::<Result<Vec<_>>>()?;
        self.cells.extend(cells);
        for (&target, units) in targets.iter().zip(&theirs.units).filter(|_| !self.lists_groups) {
            self.slicer.assigner.units[target] += units;
        }
        if let (Some(ours), Some(theirs), Ok(schema)) = (&mut self.sample, other.sample, schema) {
            let folds = self.slicer.tuning_folds;
            ours.merge(theirs, schema.width(), |slice| {
                (targets[slice as usize * folds] / folds) as u32
            });
        }
        let rank = |finding: &Finding| (finding.unit_size(), *finding != Finding::Unexamined);
        self.finding = std::cmp::max_by_key(other.finding, self.finding, rank);
        self.rows_in_found_units += other.rows_in_found_units;
        self.fourth_sums.clear();
        Ok(())
    }

    /// The names of the sets and their variables.
    ///
    /// # Errors
    /// No rows yet.
    pub fn schema(&self) -> Result<&Arc<Schema>> {
        self.cells
            .values()
            .next()
            .map(Moments::schema)
            .ok_or(Error::TooFewRows { rows: 0, needed: 3 })
    }

    fn has_declared_groups(&self) -> bool {
        self.finding == Finding::Unexamined
            && self.cells.values().any(|own| own.first_moments.design.grouped)
    }

    /// How the rows of all parts depend on each other.
    pub(super) fn joint_finding(&self) -> Finding {
        let rows = self.cells.values().map(Moments::rows).sum::<usize>() as f64;
        match self.finding {
            found
                if found.unit_size() > 0
                    && self.rows_in_found_units as f64 <= MOSTLY_DEPENDENT * rows =>
            {
                Finding::Independent
            }
            found => found,
        }
    }

    pub(super) fn design(&self) -> Design {
        let weighted = self.cells.values().any(|own| own.first_moments.design.weighted);
        Design {
            grouped: self.has_declared_groups() || self.joint_finding().unit_size() > 0,
            weighted,
        }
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
}
