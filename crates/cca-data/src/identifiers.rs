//! Columns that identify rows: they are no variables, and go along with the scores.

use crate::columns::loose;
use crate::plan::{Plan, Term};
use crate::read::{Kind, Request, Role, number_label};
use crate::source::ColumnId;
use crate::{Label, Result, Source};
use cca_core::labels::{canonical, counts_from, label_key};
use std::collections::{BTreeMap, HashSet};

/// Rows enough to tell an id from a measurement.
pub(crate) const TELLING_ROWS: usize = 1000;

pub(crate) const BLANK: u64 = 0;

fn is_whole(label: &str) -> bool {
    canonical(label).parse::<i128>().is_ok()
}

pub(crate) fn counts(keys: &[u64]) -> bool {
    counts_from(0, keys) || counts_from(1, keys)
}

/// Whether a column of this name says who or what was measured.
pub(crate) fn names_subjects(name: &str) -> bool {
    const NAMES: [&str; 7] = ["id", "case", "sample", "subject", "participant", "patient", "eid"];
    let lower = loose(name);
    NAMES.contains(&lower.as_str())
        || ["_id", " id", ".id", "-id"].iter().any(|ending| lower.ends_with(ending))
        || lower.strip_suffix("id").is_some_and(|start| NAMES.contains(&start))
}

pub(crate) fn has_id_name(name: &str) -> bool {
    const COUNTERS: [&str; 8] =
        ["index", "idx", "row", "rowname", "rownames", "no", "obs", "level_0"];
    let lower = loose(name);
    COUNTERS.contains(&lower.strip_suffix("id").unwrap_or(&lower))
        || names_subjects(name)
        || is_written_index(name)
}

/// What pandas, R and readr call an index that had no name.
fn is_written_index(name: &str) -> bool {
    name.starts_with("Unnamed: 0")
        || name.starts_with("__index_level_")
        || ["", "...1", "__null_dask_index__"].contains(&name)
}

impl Source {
    /// Whether its file, or another that has a column of its name, says that it labels the rows.
    fn is_declared(&self, column: ColumnId, declared: &HashSet<String>) -> bool {
        self.info(column).role.labels_rows()
            || !declared.is_empty() && declared.contains(&loose(self.name(column)))
    }

    /// The names of the columns that their files say label the rows.
    fn declared_names(&self) -> HashSet<String> {
        let labels = self.all_columns().filter(|&column| self.info(column).role == Role::RowLabels);
        labels
            .filter(|&column| self.is_named(column))
            .map(|column| loose(self.name(column)))
            .collect()
    }

    /// For each column, the keys of its first `rows` or more values, if it is declared to label the
    /// rows or they are text or whole numbers that could be ids.
    pub(crate) fn identities(
        &self,
        columns: &[ColumnId],
        rows: usize,
    ) -> Result<BTreeMap<ColumnId, Vec<u64>>> {
        let declared = self.declared_names();
        let is_declared = |column| self.is_declared(column, &declared);
        let mut found = self.keys(columns, rows, is_declared)?;
        found.retain(|&column, keys| is_declared(column) || self.could_identify(column, keys));
        Ok(found)
    }

    /// The keys of each column's first `rows` or more values, but for the columns that have
    /// fractions and may not.
    pub(crate) fn keys(
        &self,
        columns: &[ColumnId],
        rows: usize,
        may_have_fractions: impl Fn(ColumnId) -> bool,
    ) -> Result<BTreeMap<ColumnId, Vec<u64>>> {
        let mut found = BTreeMap::new();
        for file in 0..self.files.len() {
            let own: Vec<ColumnId> =
                columns.iter().copied().filter(|column| column.file == file).collect();
            if own.is_empty() {
                continue;
            }
            let (mut values, mut read) = (vec![Some(Vec::new()); own.len()], 0);
            let request = Request {
                labels: own.iter().map(|column| column.index).collect(),
                ..Request::default()
            };
            for batch in self.files[file].reader.batches(request)? {
                let batch = batch?;
                for ((values, labels), column) in values.iter_mut().zip(&batch.labels).zip(&own) {
                    let (numeric, fractions) =
                        (self.info(*column).is_numeric(), may_have_fractions(*column));
                    let key = |label: &Label| match label.as_deref() {
                        None => Some(BLANK),
                        Some(label) if !numeric || is_whole(label) => Some(label_key(label)),
                        Some(label) => fractions.then(|| {
                            let value = label.replace(',', ".").parse::<f64>().ok();
                            value.map_or(label_key(label), |value| label_key(number_label(value)))
                        }),
                    };
                    let more: Option<Vec<u64>> = labels.iter().map(key).collect();
                    *values = values.take().zip(more).map(|(mut values, more)| {
                        values.extend(more);
                        values
                    });
                }
                read += batch.rows();
                if read >= rows {
                    break;
                }
            }
            let ids =
                own.into_iter().zip(values).filter_map(|(column, values)| Some((column, values?)));
            found.extend(ids);
        }
        Ok(found)
    }

    /// Whole numbers must all differ. Text may have a few gaps or repeats, and a column that is
    /// named like an id many, as where a subject has several visits.
    fn could_identify(&self, column: ColumnId, values: &[u64]) -> bool {
        let distinct = values.iter().filter(|value| **value != BLANK).collect::<HashSet<_>>().len();
        distinct == values.len()
            || self.is_text(column) && 10 * distinct >= 9 * values.len()
            || distinct >= 3 && has_id_name(&self.info(column).name)
    }

    /// Those that are text, or have only whole numbers in the first batch. Numbers are far cheaper
    /// to read than labels.
    fn without_fractions(&self, columns: &[ColumnId]) -> Result<Vec<ColumnId>> {
        let declared = self.declared_names();
        let flat =
            columns.iter().filter(|&&column| !matches!(self.info(column).kind, Kind::Nested(_)));
        let (mut kept, numeric): (Vec<ColumnId>, Vec<_>) =
            flat.partition(|&&column| self.is_text(column) || self.is_declared(column, &declared));
        for own in numeric.chunk_by(|a, b| a.file == b.file) {
            let numbers = own.iter().map(|column| column.index).collect();
            let request = Request { numbers, ..Request::default() };
            let head = self.batches(own[0].file, request)?.next().transpose()?;
            let cells = head.unwrap_or_default().numbers;
            let is_whole = |slot: &usize| {
                !cells.iter().skip(*slot).step_by(own.len()).any(|cell| cell.fract().abs() > 0.0)
            };
            kept.extend((0..own.len()).filter(is_whole).map(|slot| own[slot]));
        }
        Ok(kept)
    }

    /// Most measurements give themselves away in the first batch, which is cheap to read.
    pub(crate) fn id_like(&self, columns: &[ColumnId]) -> Result<BTreeMap<ColumnId, Vec<u64>>> {
        let columns = self.without_fractions(columns)?;
        self.identities(
            &self.identities(&columns, 1)?.into_keys().collect::<Vec<_>>(),
            TELLING_ROWS,
        )
    }

    pub(crate) fn is_first(&self, column: ColumnId) -> bool {
        self.columns_of(column.file).next() == Some(column)
    }

    pub(crate) fn is_text(&self, column: ColumnId) -> bool {
        !self.info(column).is_numeric()
    }

    /// Those of `columns` that name or number the rows. Among `unused` ones, where a mistake costs
    /// nothing, any first column of distinct whole numbers counts.
    pub(crate) fn index_columns(
        &self,
        columns: impl Iterator<Item = ColumnId>,
        unused: bool,
    ) -> Result<Vec<ColumnId>> {
        let suspect = |&column: &ColumnId| {
            self.is_text(column) || self.is_first(column) || has_id_name(&self.info(column).name)
        };
        let (declared, mut suspects): (Vec<_>, Vec<_>) =
            columns.partition(|&column| self.info(column).role != Role::Variable);
        suspects.retain(suspect);
        let id_like = self.id_like(&suspects)?;
        suspects.retain(|&column| {
            let name = &self.info(column).name;
            is_written_index(name)
                || id_like.get(&column).is_some_and(|values| {
                    unused || self.is_text(column) || has_id_name(name) || counts(values)
                })
        });
        suspects.extend(declared);
        suspects.sort_unstable();
        Ok(suspects)
    }

    /// The columns that go along with scores: ids, labels and text; each name once.
    pub(crate) fn carried(&self, plan: &Plan) -> Result<Vec<ColumnId>> {
        let terms = plan.blocks.iter().flatten().filter(|term| matches!(term, Term::Number(_)));
        let numbers: HashSet<ColumnId> = terms.map(Term::column).collect();
        let (text, others): (Vec<_>, Vec<_>) = self
            .all_columns()
            .filter(|column| !numbers.contains(column) && self.info(*column).role != Role::RowCount)
            .filter(|&column| !matches!(self.info(column).kind, Kind::Nested(_)))
            .partition(|&column| {
                let info = self.info(column);
                info.role != Role::RowLabels && (info.is_category || !info.is_numeric())
            });
        let mut index = self.index_columns(others.into_iter(), true)?;
        index.retain(|column| !self.ids.contains(column));
        let described = plan.labels.iter().chain(&plan.groups).chain(&plan.class);
        let all = self.ids.first().into_iter().chain(&index).chain(described).chain(&text);
        let mut seen = HashSet::new();
        Ok(all.copied().filter(|&column| seen.insert(loose(self.name(column)))).collect())
    }

    /// Whether a file's row names can stand in for an id column that it lacks. Numbers are
    /// usually just what R or pandas counted.
    pub(crate) fn are_ids(&self, row_names: ColumnId) -> Result<bool> {
        let reader = &self.files[row_names.file].reader;
        let request = Request { labels: vec![row_names.index], ..Request::default() };
        let head = reader.batches(request)?.next().transpose()?.unwrap_or_default().labels.concat();
        Ok(reader.is_transposed() || !head.iter().flatten().all(|label| is_whole(label)))
    }
}
