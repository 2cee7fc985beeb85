//! Chosen columns, to be read in batches or whole.

use crate::pairing::Pairing;
use crate::plan::{Plan, Term};
use crate::prepare::{Preparer, Tally};
use crate::source::ColumnId;
use crate::{Data, DataError, Result, Source, limits};
use cca_core::input::Category;
use cca_core::labels::{canonical, sorted_levels};
use cca_core::memory::ensure_memory;
use cca_core::model::ReadSummary;
use cca_core::note::short_list;
use cca_core::threads::chunks;
use cca_core::{Block, Schema};
use std::collections::BTreeSet;
use std::sync::{Arc, mpsc};

/// Named sets in a [`Source`]. Each reading starts from the first row.
///
/// ```
/// # let frame = cca_data::polars::df!("a" => [1.5, 2.5, 4.0, 3.0], "b" => [2.0, 1.0, 5.0, 4.5])?;
/// use cca_data::cca_core::Moments;
/// use cca_data::{DataError, Selection, Source};
///
/// let dataset = Source::from_frame(frame).select(&Selection::pair("a", "b"))?;
/// let mut moments = Moments::new();
/// dataset.read::<DataError>(|batch| Ok(moments.push(&batch.sets()?)?))?;
/// assert_eq!(moments.rows(), 4);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Dataset {
    source: Source,
    plan: Plan,
    schema: Arc<Schema>,
}

/// Hands each batch of `plan` to `take`, with the rows that it would drop marked.
fn scan(
    source: &Source,
    plan: &Plan,
    schema: &Arc<Schema>,
    carried: &[ColumnId],
    mut take: impl FnMut(Data) -> Result<()>,
) -> Result<ReadSummary> {
    let preparer = Preparer::new(source, plan, schema, carried);
    let mut tally = Tally::new(&preparer);
    // Indicators can make a batch thousands of times wider than it was read.
    let most_rows =
        (1 << 20) / plan.blocks.iter().flatten().map(Term::width).sum::<usize>().max(1) + 64;
    let unmatched = Pairing::new(source, &preparer.request, plan).read(&mut |rows| {
        let mut hand_over = |rows| take(preparer.prepare(rows, &mut tally)?);
        if rows.count <= most_rows {
            return hand_over(rows);
        }
        chunks(rows.count, most_rows).try_for_each(|part| hand_over(rows.part(part)))
    })?;
    preparer.conclude(tally, unmatched)
}

/// Learns the levels of the categorical terms from the rows that are kept.
fn learn_levels(source: &Source, plan: &mut Plan) -> Result<()> {
    let columns: Vec<ColumnId> = plan
        .blocks
        .iter()
        .flatten()
        .filter(|term| matches!(term, Term::Levels(..)))
        .map(Term::column)
        .collect();
    if columns.is_empty() {
        return Ok(());
    }
    let mut unlevelled = plan.clone();
    unlevelled.blocks.iter_mut().flatten().for_each(|term| {
        if let Term::Levels(_, levels) = term {
            levels.clear()
        }
    });
    let mut found = vec![BTreeSet::<String>::new(); columns.len()];
    scan(source, &unlevelled, &Schema::numbered(&[1, 1])?.into(), &columns, |data| {
        for ((levels, (_, labels)), column) in
            found.iter_mut().zip(&data.without_dropped().labels).zip(&columns)
        {
            let present =
                labels.iter().flatten().filter(|label| !source.is_missing(*column, label));
            for label in present.map(|label| canonical(label)) {
                if !levels.contains(&*label) {
                    levels.insert(label.into());
                }
            }
            limits::LEVELS.check(
                &format!("column {:?} of {}", source.name(*column), source.files[column.file].name),
                levels.len(),
            )?;
        }
        Ok(())
    })?;
    let terms = plan.blocks.iter_mut().flatten().filter_map(|term| {
        if let Term::Levels(column, levels) = term { Some((*column, levels)) } else { None }
    });
    for ((column, levels), found) in terms.zip(found) {
        let mut found = sorted_levels(found);
        if let Some(reference) = levels.pop() {
            let unknown = || {
                DataError::Selection(format!(
                    "column {:?} has no level {reference:?}; its levels are {}",
                    source.name(column),
                    short_list(&found)
                ))
            };
            let at = found.iter().position(|level| *level == reference).ok_or_else(unknown)?;
            found[..=at].rotate_right(1);
        }
        *levels = found;
    }
    Ok(())
}

pub(crate) fn block(source: &Source, name: &str, terms: &[Term]) -> Block {
    let (mut variables, mut single, mut categories) = (Vec::new(), Vec::new(), Vec::new());
    for term in terms {
        match term {
            Term::Number(column) => variables.push(source.name(*column).to_owned()),
            Term::Levels(_, levels) if levels.len() < 2 => {}
            Term::Levels(column, levels) => {
                let category = Category {
                    column: source.name(*column).into(),
                    levels: levels.clone(),
                    first: variables.len(),
                };
                variables.extend(category.indicators());
                categories.push(category);
            }
        }
        single.resize(
            variables.len(),
            matches!(term, Term::Number(column) if source.info(*column).kind.is_single()),
        );
    }
    Block::new(name, variables).with_single_precision(single).with_categories(categories)
}

impl Dataset {
    pub(crate) fn new(source: Source, plan: Plan, schema: Arc<Schema>) -> Self {
        Self { source, plan, schema }
    }

    /// The plan's last block is the covariates, which may be empty.
    pub(crate) fn learn(source: Source, mut plan: Plan, names: Vec<String>) -> Result<Self> {
        learn_levels(&source, &mut plan)?;
        for (name, terms) in names.iter().zip(&plan.blocks) {
            if !terms.is_empty() && terms.iter().all(|term| term.width() == 0) {
                let variables = short_list(terms.iter().map(|term| source.name(term.column())));
                return Err(cca_core::Error::ConstantSet { set: name.clone(), variables }.into());
            }
        }
        let sets = names
            .iter()
            .zip(&plan.blocks)
            .map(|(name, terms)| block(&source, name, terms))
            .collect();
        let schema =
            Schema::new(sets, plan.blocks.last().map(|terms| block(&source, "covariates", terms)))?;
        Ok(Self::new(source, plan, schema.into()))
    }

    /// The names of the sets and their variables.
    pub fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    /// The indices of the sets that are read: all, unless this came from [`Source::for_model`].
    pub fn present_sets(&self) -> Vec<usize> {
        (0..self.schema.sets().len()).filter(|&set| !self.plan.blocks[set].is_empty()).collect()
    }

    /// For each row of `data`, its label in the first of [`Selection::labels`](crate::Selection),
    /// or else its class; `None` where that is missing.
    pub fn leading_labels<'a>(&self, data: &'a Data) -> Vec<Option<&'a str>> {
        let column = self.plan.labels.first().or(self.plan.class.as_ref());
        let labels = column.and_then(|&column| data.label(self.source.name(column)));
        let label = |row: usize| {
            let column = *column?;
            labels?[row].as_deref().filter(|label| !self.source.is_missing(column, label))
        };
        (0..data.rows()).map(label).collect()
    }

    /// Roughly how many rows there are.
    pub fn estimated_rows(&self) -> usize {
        self.source.estimated_rows()
    }

    /// Refuses, before any row is read, if `purpose` cannot hold this many copies of the rows.
    ///
    /// # Errors
    /// [`cca_core::Error::TooLarge`].
    pub fn ensure_room(&self, purpose: &str, copies: usize) -> Result<()> {
        let cells = self.estimated_rows().saturating_mul(copies * self.schema.width());
        Ok(ensure_memory(
            format_args!("holding the rows for {purpose}"),
            cells,
            "use a sample of the rows, or settings that need only moments",
        )?)
    }

    /// Reads in a second thread, so that the files' and the caller's sequential work overlap.
    fn pipeline<E: From<DataError>>(
        &self,
        carried: &[ColumnId],
        finish: fn(Data) -> Data,
        mut take: impl FnMut(Data) -> Result<(), E>,
    ) -> Result<ReadSummary, E> {
        let stopped = || DataError::Core(cca_core::Error::Cancelled);
        let read = |take: &mut dyn FnMut(Data) -> Result<()>| {
            scan(&self.source, &self.plan, &self.schema, carried, |data| take(finish(data)))
        };
        let small = self.estimated_rows().saturating_mul(self.schema.width()) < 1 << 17;
        if small || rayon::current_thread_index().is_some() || rayon::current_num_threads() == 1 {
            let mut failure = None;
            let intake = read(&mut |data| {
                take(data).map_err(|error| {
                    failure = Some(error);
                    stopped()
                })
            });
            return failure.map_or_else(|| Ok(intake?), Err);
        }
        std::thread::scope(|scope| {
            let (sender, receiver) =
                mpsc::sync_channel(((1 << 18) / self.schema.width()).clamp(1, 24));
            let reader =
                scope.spawn(move || read(&mut |data| sender.send(data).map_err(|_| stopped())));
            receiver.into_iter().try_for_each(take)?;
            Ok(reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?)
        })
    }

    /// Hands over the rows that are kept, a batch at a time and without labels.
    ///
    /// # Errors
    /// Those of `take`; a fault in a file, with its place; too many rows lost.
    pub fn read<E: From<DataError>>(
        &self,
        take: impl FnMut(Data) -> Result<(), E>,
    ) -> Result<ReadSummary, E> {
        self.pipeline(&[], Data::without_dropped, take)
    }

    /// Hands over every row with its labels, also those that a fit would drop.
    ///
    /// # Errors
    /// As for [`Dataset::read`].
    pub fn read_labelled<E: From<DataError>>(
        &self,
        take: impl FnMut(Data) -> Result<(), E>,
    ) -> Result<ReadSummary, E> {
        self.pipeline(&self.source.carried(&self.plan)?, |data| data, take)
    }

    /// All rows that are kept, with their labels, and an account of those that were not.
    ///
    /// # Errors
    /// As for [`Dataset::read`], or too many rows to hold.
    pub fn load(&self) -> Result<(Data, ReadSummary)> {
        self.ensure_room("loading", 1)?;
        let mut all: Option<Data> = None;
        let intake =
            self.pipeline(&self.source.carried(&self.plan)?, Data::without_dropped, |data| {
                match &mut all {
                    Some(all) => all.append(data),
                    None => {
                        all = Some(data);
                        Ok(())
                    }
                }
            })?;
        Ok((all.ok_or(cca_core::Error::TooFewRows { rows: 0, needed: 3 })?, intake))
    }
}
