//! A fit and its checks from batches of rows, in flat memory where the method allows.

use super::buckets::Buckets;
use super::sample::Sample;
use super::{Analysis, Validation};
use crate::dependence::Survey;
use crate::error::{Error, Mismatch, Result};
use crate::input::{OwnedSets, Schema, Sets};
use crate::method::{Estimator, checked_needs};
use crate::note::{Note, NoteKind};
use crate::pick::Pick;
use crate::sampling::{Finding, SHORT_DATA};
use crate::threads::chunks;

/// Rows are summarized in runs of at least this many cells.
const RUN_CELLS: usize = 1 << 20;
/// The cells of the rows that are kept for the verdict.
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
    buckets: Option<Buckets>,
    /// Unless it is known how the rows depend on each other.
    survey: Option<Survey>,
    permutations: Vec<Vec<usize>>,
}

impl<'a> Stream<'a> {
    /// A stream without rows.
    pub fn new(estimator: &'a dyn Estimator, validation: &Validation) -> Self {
        Self {
            estimator,
            validation: validation.of(estimator),
            pending: None,
            buckets: None,
            survey: None,
            permutations: Vec::new(),
        }
    }

    /// Runs the permutation test with [these](Sets::permutations) orders of all rows.
    #[must_use]
    pub fn permutations(self, permutations: Vec<Vec<usize>>) -> Self {
        Self { validation: self.validation.permutations(permutations.len()), permutations, ..self }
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
        sets.sampling.refuse_given("the rows come in batches")?;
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
            let buckets = match &self.buckets {
                Some(buckets) => buckets.slicer.cells(),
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
        self.survey.iter_mut().for_each(|survey| survey.push(&sets, sets.all()));
        let buckets = match &mut self.buckets {
            Some(buckets) => buckets,
            None => {
                let settled = sets.sampling.settled_finding()?;
                self.survey = settled.is_none().then(|| Survey::of_all(&sets, sets.all()));
                let mut buckets =
                    Buckets::unchecked(self.estimator, &self.validation, &sets.schema)?;
                buckets.finding =
                    settled.or(self.survey.as_ref().map(Survey::finding)).unwrap_or_default();
                buckets.sample = Some(Sample::new(SAMPLE_CELLS));
                self.buckets.insert(buckets)
            }
        };
        let earlier = buckets.slicer.next_row as usize;
        buckets.push(&sets).map_err(|error| match error {
            Error::NonFinite { set, variable, row, value } => {
                Error::NonFinite { set, variable, row: row + earlier, value }
            }
            other => other,
        })?;
        pending.retain(&[]);
        Ok(())
    }

    /// Summarizes the last rows, and returns how all depend on each other if their units show
    /// otherwise.
    fn end(&mut self) -> Result<Option<Finding>> {
        if self.buckets.is_some() {
            self.summarize()?;
        }
        let (Some(buckets), Some(survey)) = (&mut self.buckets, self.survey.take()) else {
            return Ok(None);
        };
        let finding = survey.finding();
        if finding.unit_size() != buckets.finding.unit_size() {
            return Ok(Some(finding));
        }
        buckets.finding = finding;
        Ok(None)
    }

    /// Fits and validates.
    ///
    /// # Errors
    /// As for [`Validation::run`]; [`Error::NeedsRows`] where [`Stream::finish_rereading`] is
    /// needed for the fit. Where only the checks need it, they are left out with a note.
    pub fn finish(mut self) -> Result<Analysis> {
        let outgrown = self
            .end()?
            .zip(self.buckets.as_ref())
            .filter(|(found, buckets)| found.unit_size() > buckets.finding.unit_size());
        let Some((_, buckets)) = outgrown else { return self.analyse() };
        let mut analysis = Analysis::from(buckets.fit(self.estimator)?);
        analysis.model.design_effects = vec![f64::NAN];
        let message = "Rows depend on each other beyond what the first batches showed, so the checks need a \
                       second reading; call finish_rereading.";
        analysis.notes.push(Note::new(NoteKind::NotValidated, message));
        Ok(analysis)
    }

    /// Fits and validates. `reread` must hand the same rows in the same order to its argument. It
    /// is called only for rows that are no longer held: for the analytic ridge, and if they depend
    /// on each other otherwise than the first batches showed.
    ///
    /// # Errors
    /// Those of `reread`, and as for [`Validation::run`].
    pub fn finish_rereading<E: From<Error>>(
        mut self,
        mut reread: impl FnMut(&mut dyn FnMut(&Sets) -> Result<()>) -> Result<(), E>,
    ) -> Result<Analysis, E> {
        if let (Some(finding), Some(buckets)) = (self.end()?, &mut self.buckets) {
            let rows = buckets.slicer.next_row;
            *buckets = buckets.restarted(finding);
            reread(&mut |sets| self.push(sets))?;
            self.summarize()?;
            if self.buckets.as_ref().is_some_and(|buckets| buckets.slicer.next_row != rows) {
                return Err(Error::from(Mismatch::RowsChanged).into());
            }
        }
        self.buckets
            .as_mut()
            .map(|buckets| buckets.read_again(self.estimator, reread))
            .transpose()?;
        Ok(self.analyse()?)
    }

    fn analyse(self) -> Result<Analysis> {
        match (self.buckets, self.pending) {
            (Some(buckets), _) => buckets.analyse(self.estimator),
            (None, Some(rows)) if self.permutations.is_empty() => {
                self.validation.run(self.estimator, &rows.sets())
            }
            (None, Some(rows)) => {
                self.validation.run(self.estimator, &rows.sets().permutations(self.permutations)?)
            }
            (None, None) => Err(Error::TooFewRows { rows: 0, needed: 3 }),
        }
    }
}
