//! Columns that identify rows: they are no variables, and they show whether files line up.

use crate::columns::loose;
use crate::plan::{Plan, Term};
use crate::read::{Kind, Request};
use crate::source::ColumnId;
use crate::{DataError, Label, Result, Source};
use cca_core::label_key;
use std::collections::{BTreeMap, HashSet};

/// Rows enough to tell an id from a measurement.
const TELLING_ROWS: usize = 1000;

const BLANK: u64 = 0;

/// A label without the `.0` that pandas adds to whole numbers in a column with gaps.
pub(crate) fn level(label: &str) -> &str {
    label.strip_suffix(".0").filter(|whole| whole.parse::<i128>().is_ok()).unwrap_or(label)
}

pub(crate) fn identity(label: &str) -> u64 {
    label_key(level(label))
}

fn has_id_name(name: &str) -> bool {
    const NAMES: [&str; 16] = [
        "id",
        "index",
        "idx",
        "row",
        "rowname",
        "rownames",
        "rowid",
        "no",
        "obs",
        "case",
        "sample",
        "subject",
        "participant",
        "patient",
        "eid",
        "level_0",
    ];
    let lower = loose(name);
    NAMES.contains(&lower.as_str())
        || ["_id", " id", ".id", "-id"].iter().any(|ending| lower.ends_with(ending))
        || lower.strip_suffix("id").is_some_and(|start| NAMES.contains(&start))
        || is_written_index(name)
}

/// What pandas, R and readr call an index that had no name.
fn is_written_index(name: &str) -> bool {
    name.starts_with("Unnamed: 0")
        || name.starts_with("__index_level_")
        || ["", "...1", "__null_dask_index__"].contains(&name)
}

impl Source {
    /// For each column, its first `rows` or more values, if they are text or whole numbers that
    /// could be ids.
    fn identities(
        &self,
        columns: &[ColumnId],
        rows: usize,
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
                    let numeric = matches!(self.info(*column).kind, Kind::Number { .. });
                    let whole = |label: &&str| !numeric || level(label).parse::<i128>().is_ok();
                    let key = |label: &Label| {
                        label
                            .as_deref()
                            .map_or(Some(BLANK), |label| Some(label).filter(whole).map(identity))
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
            found.extend(ids.filter(|(column, values)| self.could_identify(*column, values)));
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
        let (mut kept, numeric): (Vec<ColumnId>, Vec<_>) =
            columns.iter().partition(|&&column| self.is_text(column));
        for own in numeric.chunk_by(|a, b| a.file == b.file) {
            let numbers = own.iter().map(|column| column.index).collect();
            let request = Request { numbers, ..Request::default() };
            let head = self.files[own[0].file].reader.batches(request)?.next().transpose()?;
            let cells = head.unwrap_or_default().numbers;
            let is_whole = |slot: &usize| {
                !cells.iter().skip(*slot).step_by(own.len()).any(|cell| cell.fract().abs() > 0.0)
            };
            kept.extend((0..own.len()).filter(is_whole).map(|slot| own[slot]));
        }
        Ok(kept)
    }

    /// Most measurements give themselves away in the first batch, which is cheap to read.
    fn id_like(&self, columns: &[ColumnId]) -> Result<BTreeMap<ColumnId, Vec<u64>>> {
        let columns = self.without_fractions(columns)?;
        self.identities(
            &self.identities(&columns, 1)?.into_keys().collect::<Vec<_>>(),
            TELLING_ROWS,
        )
    }

    fn is_first(&self, column: ColumnId) -> bool {
        self.columns_of(column.file).next() == Some(column)
    }

    fn is_text(&self, column: ColumnId) -> bool {
        !matches!(self.info(column).kind, Kind::Number { .. })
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
        let mut suspects: Vec<ColumnId> = columns.filter(suspect).collect();
        let id_like = self.id_like(&suspects)?;
        let counts = |values: &[u64]| {
            (0..=1).any(|first| {
                values
                    .iter()
                    .zip(first..)
                    .all(|(value, count): (_, u64)| *value == identity(&count.to_string()))
            })
        };
        suspects.retain(|&column| {
            let name = &self.info(column).name;
            is_written_index(name)
                || id_like.get(&column).is_some_and(|values| {
                    unused || self.is_text(column) || has_id_name(name) || counts(values)
                })
        });
        Ok(suspects)
    }

    /// Pairs of id-like columns, from different files, that agree so far as they were read.
    ///
    /// It is an error if such a pair has the same ids in another order.
    pub(crate) fn shared_ids(&self) -> Result<Vec<[ColumnId; 2]>> {
        let mut by_name: BTreeMap<String, Vec<ColumnId>> = BTreeMap::new();
        for column in self.all_columns() {
            let name = &self.info(column).name;
            by_name.entry(loose(name)).or_default().push(column);
            // Files often call their ids differently.
            if !name.is_empty()
                && (has_id_name(name) || self.is_first(column) && self.is_text(column))
            {
                by_name.entry(String::new()).or_default().push(column);
            }
        }
        let pairs = by_name
            .values()
            .flat_map(|same| same.iter().flat_map(move |&a| same.iter().map(move |&b| [a, b])));
        let mut pairs: Vec<[ColumnId; 2]> = pairs.filter(|[a, b]| a.file < b.file).collect();
        pairs.sort_unstable();
        pairs.dedup();
        let members = |pairs: &[[ColumnId; 2]]| {
            pairs
                .iter()
                .flatten()
                .copied()
                .collect::<std::collections::BTreeSet<_>>()
                .into_iter()
                .collect::<Vec<_>>()
        };
        let heads = self.id_like(&members(&pairs))?;
        pairs.retain(|pair| pair.iter().all(|column| heads.contains_key(column)));
        let (agreeing, differing): (Vec<_>, Vec<_>) = pairs
            .into_iter()
            .partition(|[a, b]| heads[a].iter().zip(&heads[b]).all(|(a, b)| a == b));
        let whole = self.identities(&members(&differing), usize::MAX)?;
        for [a, b] in differing {
            let (Some(first), Some(second)) = (whole.get(&a), whole.get(&b)) else { continue };
            let known: HashSet<&u64> = first.iter().filter(|value| **value != BLANK).collect();
            let shared = second.iter().filter(|value| known.contains(value)).count();
            // Whole-number measurements share some values by chance; so do ids with a plain row
            // count.
            let same_name = loose(&self.info(a).name) == loose(&self.info(b).name);
            let surely_ids = same_name && (self.is_text(a) || has_id_name(&self.info(a).name));
            if surely_ids && shared > 0
                || 10 * shared >= 9 * first.len().min(second.len())
                    && (same_name || self.is_text(a) == self.is_text(b))
            {
                return Err(self.misaligned([a, b]));
            }
        }
        Ok(agreeing)
    }

    /// The columns that go along with scores: ids, labels and text; each name once.
    pub(crate) fn carried(&self, plan: &Plan) -> Result<Vec<ColumnId>> {
        let terms = plan.blocks.iter().flatten().filter(|term| matches!(term, Term::Number(_)));
        let numbers: HashSet<ColumnId> = terms.map(Term::column).collect();
        let (text, others): (Vec<_>, Vec<_>) = self
            .all_columns()
            .filter(|column| !numbers.contains(column))
            .filter(|&column| !matches!(self.info(column).kind, Kind::Nested(_)))
            .partition(|&column| matches!(self.info(column).kind, Kind::Text(_)));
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
        let is_number = |label: &str| level(label).parse::<i128>().is_ok();
        Ok(reader.is_transposed() || !head.iter().flatten().all(|label| is_number(label)))
    }

    pub(crate) fn misaligned(&self, [a, b]: [ColumnId; 2]) -> DataError {
        DataError::Misaligned {
            column: self.name(a).into(),
            first: self.files[a.file].name.clone(),
            second: self.files[b.file].name.clone(),
        }
    }
}
