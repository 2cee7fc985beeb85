//! A fit and its checks from batches of rows, in flat memory where the method allows.

use super::buckets::Buckets;
use super::partition::SlicedRows;
use super::plan::Plan;
use super::run::analyse;
use super::{Analysis, Validation};
use crate::error::{Error, Result};
use crate::input::{OwnedSets, Schema, Sets};
use crate::method::{Estimator, checked_needs};
use crate::pick::Pick;
use crate::random::{Purpose, hash};
use crate::sampling::SHORT_DATA;
use crate::threads::chunks;
use std::borrow::Cow;

/// Rows are summarized in runs of at least this many cells.
const RUN_CELLS: usize = 1 << 20;
const SAMPLE_CELLS: usize = 1 << 21;

/// Takes batches of rows, and gives what [`Validation::run`] would give on all of them.
///
/// Methods that need only moments run in one pass and flat memory, with their cross-validation
/// and split-half. For other methods and checks the rows are held; see [`Stream::holds_rows`].
///
/// ```
/// use cca_core::{Cca, Sets, Stream, Validation};
///
/// let cca = Cca::new();
/// let mut stream = Stream::new(&cca, &Validation::new());
/// for batch in 0..100 {
///     let (x, y) = ([[f64::from(batch)], [0.0]], [[f64::from(2 * batch)], [1.0]]);
///     stream.push(&Sets::pair(&x, &y)?)?;
/// }
/// assert_eq!(stream.finish()?.model.rows(), 200);
/// # Ok::<(), cca_core::Error>(())
/// ```
pub struct Stream<'a> {
    estimator: &'a dyn Estimator,
    validation: Validation,
    pending: Option<OwnedSets>,
    summarized: Option<(Buckets, Sample)>,
}

/// The rows whose hash is under a bound, which falls whenever they are too many.
struct Sample {
    rows: OwnedSets,
    /// Each row's hash and slice.
    tags: Vec<(u64, u32)>,
    bound: u64,
    seen: u64,
}

impl Sample {
    fn offer(&mut self, sets: &Sets, slices: &[u32], seed: u64) -> Result<()> {
        let tags = slices
            .iter()
            .zip(self.seen..)
            .map(|(slice, row)| (hash(seed, Purpose::Sample, row), *slice));
        let under =
            |tags: &mut dyn Iterator<Item = (u64, u32)>, bound: u64| -> (Vec<usize>, Vec<_>) {
                tags.enumerate().filter(|(_, tag)| tag.0 <= bound).unzip()
            };
        let (rows, tags) = under(&mut { tags }, self.bound);
        self.seen += slices.len() as u64;
        self.rows.append(sets, Pick::List(&rows))?;
        self.tags.extend(tags);
        while self.tags.len() > (SAMPLE_CELLS / sets.schema.width()).clamp(2000, 100_000) {
            self.bound -= self.bound / 3;
            let (rows, tags) = under(&mut self.tags.iter().copied(), self.bound);
            self.rows.retain(&rows);
            self.tags = tags;
        }
        Ok(())
    }
}

impl<'a> Stream<'a> {
    /// A stream without rows.
    pub fn new(estimator: &'a dyn Estimator, validation: &Validation) -> Self {
        Self { estimator, validation: validation.of(estimator), pending: None, summarized: None }
    }

    /// What makes this stream hold all its rows, if anything does.
    ///
    /// # Errors
    /// A setting that is out of range, or does not suit these sets.
    pub fn holds_rows(&self, schema: &Schema) -> Result<Option<&'static str>> {
        self.validation.check()?;
        Ok(checked_needs(self.estimator, schema)?
            .holding_rows(self.estimator.options())
            .or(self.validation.holding_rows()))
    }

    /// Adds a batch.
    ///
    /// # Errors
    /// Non-finite values, variables that differ from earlier batches, or too many rows to hold.
    pub fn push(&mut self, sets: &Sets) -> Result<()> {
        let flat = self.holds_rows(&sets.schema)?.is_none();
        sets.on_weighted_rows(|rows| {
            let run = if flat { RUN_CELLS / sets.schema.width() + 1 } else { rows.len() };
            chunks(rows.len(), run).try_for_each(|run| self.hold(sets, rows.part(run), flat))
        })
    }

    fn hold(&mut self, sets: &Sets, rows: Pick, flat: bool) -> Result<()> {
        let pending = match &mut self.pending {
            Some(pending) => pending.append(sets, rows).map(|()| pending)?,
            None => self.pending.insert(OwnedSets::pick(sets, rows)?),
        };
        let (held, width) = (pending.rows(), sets.schema.width());
        if flat && held > SHORT_DATA.max(RUN_CELLS / width) {
            // Each bucket should get enough rows to pay for judging and merging its product.
            let buckets = match &self.summarized {
                Some((buckets, _)) => buckets.slicer.cells(),
                None => Buckets::unchecked(self.estimator, &self.validation, &sets.schema)?
                    .slicer
                    .cells(),
            };
            if held > 3 * width * buckets {
                self.summarize()?;
            }
        }
        Ok(())
    }

    fn summarize(&mut self) -> Result<()> {
        let Some(pending) = &mut self.pending else { return Ok(()) };
        let sets = pending.sets();
        let (buckets, sample) = match &mut self.summarized {
            Some(summarized) => summarized,
            None => self.summarized.insert((
                Buckets::unchecked(self.estimator, &self.validation, &sets.schema)?,
                Sample {
                    rows: OwnedSets::select(&sets, &[])?,
                    tags: Vec::new(),
                    // Only cross-validation needs a sample.
                    bound: if self.validation.folds == Some(0) { 0 } else { u64::MAX },
                    seen: 0,
                },
            )),
        };
        let slices = buckets.add(&sets, sets.all()).map_err(|error| match error {
            Error::NonFinite { set, variable, row, value } => {
                Error::NonFinite { set, variable, row: row + sample.seen as usize, value }
            }
            other => other,
        })?;
        sample.offer(&sets, &slices, self.validation.settled_seed())?;
        pending.retain(&[]);
        Ok(())
    }

    /// Fits and validates.
    ///
    /// # Errors
    /// As for [`Validation::run`]; [`Error::NeedsRows`] where [`Stream::finish_rereading`] is
    /// needed.
    pub fn finish(self) -> Result<Analysis> {
        self.finish_rereading(|_| Err(Error::NeedsRows("the analytic ridge")))
    }

    /// Fits and validates. Only if the method needs a second look at rows that are no longer held,
    /// `reread` is called, and must hand the same rows in the same order to its argument.
    ///
    /// # Errors
    /// Those of `reread`, and as for [`Validation::run`].
    pub fn finish_rereading<E: From<Error>>(
        mut self,
        reread: impl FnOnce(&mut dyn FnMut(&Sets) -> Result<()>) -> Result<(), E>,
    ) -> Result<Analysis, E> {
        if self.summarized.is_some() {
            self.summarize()?;
        }
        match (self.summarized, self.pending) {
            (Some((buckets, sample)), _) => {
                let slices = sample.tags.iter().map(|tag| tag.1).collect();
                let held = Some(SlicedRows { sets: sample.rows.sets(), slices });
                let plan = Plan::of_buckets(self.estimator, Cow::Owned(buckets), held, reread)?;
                Ok(analyse(&plan, None)?)
            }
            (None, Some(rows)) => Ok(self.validation.run(self.estimator, &rows.sets())?),
            (None, None) => Err(Error::TooFewRows { rows: 0, needed: 3 }.into()),
        }
    }
}
