//! From the files' rows to numeric sets: indicators, missing cells, and the count of both.

use crate::error::excerpt;
use crate::pairing::Rows;
use crate::plan::{Plan, Term};
use crate::read::{Request, UNCALCULATED, UNCALCULATED_FAULT};
use crate::source::ColumnId;
use crate::{Data, DataError, DropNa, Label, Result, Source};
use cca_core::input::Category;
use cca_core::labels::{Levels, canonical, label_key};
use cca_core::model::ReadSummary;
use cca_core::note::short_list;
use cca_core::{Note, NoteKind, Schema};
use std::collections::HashSet;
use std::sync::Arc;

pub(crate) struct Preparer<'a> {
    source: &'a Source,
    plan: &'a Plan,
    schema: &'a Arc<Schema>,
    carried: &'a [ColumnId],
    /// Its numbers are the numeric terms, then any weights. Its labels begin with those that a
    /// row must have: the categorical terms, the groups and the class.
    pub request: Request<ColumnId>,
    numeric_terms: usize,
    categorical_terms: usize,
    /// How many numeric and categorical terms come before the covariates'.
    terms_in_sets: [usize; 2],
    needed_labels: usize,
    /// For each categorical term, the number of each level.
    levels: Vec<Levels<'a>>,
}

/// Missing cells in each column of the request's numbers, and then of its needed labels.
pub(crate) struct Tally {
    read: usize,
    dropped: usize,
    missing: Vec<usize>,
}

impl Tally {
    pub fn new(preparer: &Preparer) -> Self {
        Self {
            read: 0,
            dropped: 0,
            missing: vec![0; preparer.request.width() + preparer.needed_labels],
        }
    }
}

impl<'a> Preparer<'a> {
    pub fn new(
        source: &'a Source,
        plan: &'a Plan,
        schema: &'a Arc<Schema>,
        carried: &'a [ColumnId],
    ) -> Self {
        let terms = |numeric: bool| {
            plan.blocks
                .iter()
                .flatten()
                .filter(move |term| matches!(term, Term::Number(_)) == numeric)
                .map(Term::column)
        };
        let numbers: Vec<ColumnId> = terms(true).chain(plan.weights).collect();
        let mut labels: Vec<ColumnId> = terms(false).chain(plan.groups).chain(plan.class).collect();
        let needed_labels = labels.len();
        let mut watched = Vec::new();
        if plan.drop_na == DropNa::Any {
            let used: HashSet<&ColumnId> = numbers.iter().chain(&labels).collect();
            watched.extend(source.all_columns().filter(|column| !used.contains(column)));
        }
        labels.extend(plan.agreeing.iter().flatten().chain(carried));
        let levels = plan.blocks.iter().flatten().filter_map(|term| match term {
            Term::Levels(_, levels) => Some(Levels::new(levels)),
            Term::Number(_) => None,
        });
        Self {
            numeric_terms: terms(true).count(),
            categorical_terms: terms(false).count(),
            terms_in_sets: [true, false].map(|numeric| {
                plan.blocks
                    .iter()
                    .take(plan.sets)
                    .flatten()
                    .filter(|term| matches!(term, Term::Number(_)) == numeric)
                    .count()
            }),
            levels: levels.collect(),
            request: Request { numbers, watched, labels },
            needed_labels,
            source,
            plan,
            schema,
            carried,
        }
    }

    /// The column that a tally's index counts.
    fn counted(&self, index: usize) -> ColumnId {
        let Request { numbers, watched, labels } = &self.request;
        numbers.iter().chain(watched).chain(labels).nth(index).copied().unwrap_or_default()
    }

    /// Whether gaps in the column that a tally's index counts stay, to be filled.
    fn is_imputed(&self, index: usize) -> bool {
        let [numeric, categorical] = self.terms_in_sets;
        self.plan.drop_na == DropNa::Impute
            && (index < numeric
                || index.checked_sub(self.request.width()).is_some_and(|label| label < categorical))
    }

    fn bad_cell(&self, rows: &Rows, row: usize, column: ColumnId, fault: String) -> DataError {
        DataError::BadCell {
            place: self.source.place(column.file, rows.places[column.file][row]),
            column: self.source.name(column).into(),
            fault,
        }
    }

    /// Counts the missing cells, and returns which rows are kept.
    fn mark(&self, rows: &mut Rows, tally: &mut Tally) -> Result<Vec<bool>> {
        let (width, mut kept) = (self.request.width(), vec![true; rows.count]);
        let mut lacks = |row: usize, index: usize| {
            tally.missing[index] += 1;
            kept[row] &= self.is_imputed(index);
            if self.plan.drop_na != DropNa::Never {
                return Ok(());
            }
            let column = self.counted(index);
            Err(DataError::MissingValue {
                place: self.source.place(column.file, rows.places[column.file][row]),
                column: self.source.name(column).into(),
            })
        };
        for (row, values) in rows.numbers.chunks_exact(width.max(1)).enumerate() {
            if values.iter().fold(false, |any, value| any | value.is_nan()) {
                (0..width)
                    .filter(|&index| values[index].is_nan())
                    .try_for_each(|index| lacks(row, index))?;
            }
        }
        for (index, labels) in rows.labels[..self.needed_labels].iter_mut().enumerate() {
            for (row, label) in labels.iter_mut().enumerate() {
                // A model from Python may have a level such as NA, for North America.
                let is_level = |label: &str| {
                    self.levels.get(index).is_some_and(|own| own.position(label).is_some())
                };
                label.take_if(|label| {
                    self.source.is_missing(self.request.labels[index], label) && !is_level(label)
                });
                if label.is_none() && !(self.plan.found_groups && index == self.categorical_terms) {
                    lacks(row, width + index)?;
                }
            }
        }
        tally.read += rows.count;
        tally.dropped += kept.iter().filter(|kept| !**kept).count();
        Ok(kept)
    }

    /// Formulas without values would all pass for one label.
    fn check_calculated(&self, rows: &Rows) -> Result<()> {
        let needed = self.request.labels.iter().zip(&rows.labels).take(self.needed_labels);
        for (&column, labels) in
            needed.filter(|(own, _)| self.source.files[own.file].reader.is_sheet())
        {
            if let Some(row) =
                labels.iter().position(|label| label.as_deref() == Some(UNCALCULATED))
            {
                return Err(self.bad_cell(rows, row, column, UNCALCULATED_FAULT.into()));
            }
        }
        Ok(())
    }

    fn check_agreement(&self, rows: &Rows) -> Result<()> {
        let same = |columns: [ColumnId; 2], (a, b): (&Label, &Label)| {
            let [a, b] = [(columns[0], a), (columns[1], b)].map(|(column, label)| {
                label.as_deref().filter(|label| !self.source.is_missing(column, label))
            });
            let value = |label: &str| label.replace(',', ".").parse::<f64>().ok();
            a == b
                || a.zip(b).is_some_and(|(a, b)| {
                    canonical(a) == canonical(b) || value(a).is_some_and(|a| value(b) == Some(a))
                })
        };
        for (&[a, b], labels) in
            self.plan.agreeing.iter().zip(rows.labels[self.needed_labels..].chunks_exact(2))
        {
            if let Some(row) = labels[0].iter().zip(&labels[1]).position(|pair| !same([a, b], pair))
            {
                if self.source.ids.is_empty() {
                    return Err(self.source.misaligned([a, b]));
                }
                let first = &self.source.files[a.file];
                let fault = format!(
                    "this differs from the same id's value in {}; correct it, or write \"{}.{}\" \
                     to choose",
                    first.name,
                    first.stem,
                    self.source.name(a)
                );
                return Err(self.bad_cell(rows, row, b, fault));
            }
        }
        Ok(())
    }

    /// The blocks' values side by side, with indicators in place of labels.
    fn values(&self, rows: &mut Rows, kept: &[bool]) -> Result<Vec<f64>> {
        let read_width = self.request.width();
        if self.categorical_terms == 0 && read_width == self.numeric_terms {
            return Ok(std::mem::take(&mut rows.numbers));
        }
        let width: usize = self.plan.blocks.iter().flatten().map(Term::width).sum();
        let mut values = vec![0.0; rows.count * width];
        let (mut at, mut number, mut labels) = (0, 0, rows.labels.iter().zip(&self.levels));
        for terms in self.plan.blocks.iter().flat_map(|terms| {
            terms.chunk_by(|a, b| matches!((a, b), (Term::Number(_), Term::Number(_))))
        }) {
            let Term::Levels(column, levels) = &terms[0] else {
                for (to, from) in
                    values.chunks_exact_mut(width).zip(rows.numbers.chunks_exact(read_width))
                {
                    to[at..at + terms.len()].copy_from_slice(&from[number..number + terms.len()]);
                }
                (at, number) = (at + terms.len(), number + terms.len());
                continue;
            };
            let Some((labels, index)) = labels.next().filter(|_| levels.len() > 1) else {
                continue;
            };
            for (row, label) in labels.iter().enumerate() {
                let cells = &mut values[row * width + at..][..levels.len() - 1];
                let label = label.as_deref().filter(|_| kept[row]);
                match label.map(|label| index.position(label).ok_or(label)).transpose() {
                    Ok(level) => Category::write_indicators(level, cells),
                    Err(label) => {
                        let fault = format!(
                            "the level {:?} was not in the fit, whose levels are {}; correct it, \
                             or declare it a missing value",
                            excerpt(label),
                            short_list(levels)
                        );
                        return Err(self.bad_cell(rows, row, *column, fault));
                    }
                }
            }
            at += terms[0].width();
        }
        Ok(values)
    }

    pub fn prepare(&self, mut rows: Rows, tally: &mut Tally) -> Result<Data> {
        self.check_agreement(&rows)?;
        self.check_calculated(&rows)?;
        let numbers: Vec<u64> = (tally.read as u64 + 1..).take(rows.count).collect();
        let kept = self.mark(&mut rows, tally)?;
        let weights = self.plan.weights.map(|column| {
            let weights: Vec<f64> = rows
                .numbers
                .iter()
                .skip(self.numeric_terms)
                .step_by(self.request.width())
                .copied()
                .collect();
            match weights.iter().position(|weight| *weight < 0.0) {
                Some(row) => Err(self.bad_cell(
                    &rows,
                    row,
                    column,
                    format!("the weight {} is negative; weights must be 0 or more", weights[row]),
                )),
                None => Ok(weights),
            }
        });
        let values = self.values(&mut rows, &kept)?;
        let carried = rows.labels.split_off(rows.labels.len() - self.carried.len());
        let mut labels = rows.labels.drain(self.categorical_terms..self.needed_labels);
        let groups = self.plan.groups.and_then(|_| labels.next());
        Ok(Data {
            schema: self.schema.clone(),
            widths: self
                .plan
                .blocks
                .iter()
                .map(|terms| terms.iter().map(Term::width).sum())
                .collect(),
            weights: weights.transpose()?,
            groups: groups.map(|labels| {
                labels
                    .iter()
                    .zip(&numbers)
                    .map(|(label, &alone)| label.as_ref().map_or(alone, label_key))
                    .collect()
            }),
            numbers,
            dependence: self.plan.dependence,
            classes: self.plan.class.and_then(|_| labels.next()),
            labels: self
                .carried
                .iter()
                .map(|&column| self.source.name(column).into())
                .zip(carried)
                .collect(),
            values,
            kept,
        })
    }

    pub fn conclude(&self, tally: Tally, unmatched: Option<(Note, usize)>) -> Result<ReadSummary> {
        let Tally { read, dropped, missing } = tally;
        if read == 0 {
            return Err(DataError::unusable(
                &self.source.files[0].name,
                "has a header but no rows; check that it was saved whole",
            ));
        }
        let (unmatched, without_partner) = unmatched.unzip();
        let mut notes: Vec<Note> = self.plan.notes.iter().cloned().chain(unmatched).collect();
        notes.extend(self.source.unmatched_tokens());
        if dropped > 0 {
            let mut worst: Vec<usize> = (0..missing.len())
                .filter(|&index| missing[index] > 0 && !self.is_imputed(index))
                .collect();
            worst.sort_by_key(|&index| std::cmp::Reverse(missing[index]));
            let worst = short_list(worst.iter().map(|&index| {
                format!("{} ({})", self.source.name(self.counted(index)), missing[index])
            }));
            if self.plan.drop_na == DropNa::UpToHalf && 2 * dropped > read {
                return Err(DataError::MostRowsLost { dropped, read, worst });
            }
            notes.push(Note::new(
                NoteKind::RowsDropped,
                format!("{dropped} of {read} rows were dropped for missing values in {worst}."),
            ));
        }
        let (mut numbers, mut labels) = (missing.iter(), missing[self.request.width()..].iter());
        let of_term = |term: &Term| {
            std::iter::repeat_n(
                *if let Term::Number(_) = term { numbers.next() } else { labels.next() }
                    .unwrap_or(&0),
                term.width(),
            )
        };
        Ok(ReadSummary {
            rows_read: read + without_partner.unwrap_or(0),
            missing: self.plan.blocks.iter().flatten().flat_map(of_term).collect(),
            notes,
        })
    }
}
