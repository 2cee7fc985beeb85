//! Columns that identify rows: they are no variables, and they show whether files line up.

use crate::columns::loose;
use crate::plan::{Plan, Term};
use crate::read::{ColumnInfo, Kind, Request, Role, number_label};
use crate::source::ColumnId;
use crate::{DataError, Label, Result, Source};
use cca_core::label_key;
use cca_core::labels::{canonical, counts_from, first_disagreement};
use std::collections::{BTreeMap, HashSet};

/// Rows enough to tell an id from a measurement.
const TELLING_ROWS: usize = 1000;

const BLANK: u64 = 0;

fn is_whole(label: &str) -> bool {
    canonical(label).parse::<i128>().is_ok()
}

fn counts(keys: &[u64]) -> bool {
    counts_from(0, keys) || counts_from(1, keys)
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
    fn identities(
        &self,
        columns: &[ColumnId],
        rows: usize,
    ) -> Result<BTreeMap<ColumnId, Vec<u64>>> {
        let (mut found, declared) = (BTreeMap::new(), self.declared_names());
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
                    let (numeric, is_declared) =
                        (self.info(*column).is_numeric(), self.is_declared(*column, &declared));
                    let key = |label: &Label| match label.as_deref() {
                        None => Some(BLANK),
                        Some(label) if !numeric || is_whole(label) => Some(label_key(label)),
                        Some(label) => is_declared.then(|| {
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
            found.extend(ids.filter(|(column, values)| {
                self.is_declared(*column, &declared) || self.could_identify(*column, values)
            }));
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

    /// Pairs of columns from different files that have one name, or that both may be ids.
    fn comparable(&self) -> Vec<[ColumnId; 2]> {
        let mut by_name: BTreeMap<String, Vec<ColumnId>> = BTreeMap::new();
        for column in self.all_columns() {
            let ColumnInfo { name, role, .. } = self.info(column);
            if self.is_named(column) {
                by_name.entry(loose(name)).or_default().push(column);
            }
            // Files often call their ids differently.
            if role.labels_rows()
                || has_id_name(name)
                || self.is_first(column) && self.is_text(column)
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
        // An index that nobody set says nothing of an id column.
        pairs.retain(|pair| {
            let roles = pair.map(|column| self.info(column).role);
            !roles.contains(&Role::RowCount) || roles.contains(&Role::RowLabels)
        });
        pairs
    }

    /// Pairs of a folder's key and another file's column of that name.
    pub(crate) fn shared_keys(&self) -> Vec<[ColumnId; 2]> {
        let is_key = |column: &ColumnId| self.info(*column).role == Role::Description;
        let namesakes = |key: ColumnId| {
            let same = move |other: &ColumnId| {
                other.file != key.file && self.name(*other) == self.name(key)
            };
            self.all_columns().filter(same).map(move |other| [key, other])
        };
        self.all_columns().filter(is_key).flat_map(namesakes).collect()
    }

    /// Whether two columns are known to label the rows in the same way.
    fn are_same_labels(&self, pair: [ColumnId; 2]) -> bool {
        let labels_rows = |column: ColumnId| self.info(column).role.labels_rows();
        let is_sole = |column: ColumnId| {
            labels_rows(column)
                && self.columns_of(column.file).filter(|&own| labels_rows(own)).count() == 1
        };
        let [a, b] = pair.map(|column| loose(self.name(column)));
        let is_id =
            |column: ColumnId| labels_rows(column) || self.is_text(column) || has_id_name(&a);
        pair.into_iter().all(is_sole) || a == b && pair.into_iter().any(is_id)
    }

    /// Whether the values of two id-like columns, which are not equal, forbid pairing by position.
    fn disagree(&self, pair: [ColumnId; 2], keys: [&[u64]; 2]) -> bool {
        let known: HashSet<&u64> = keys[0].iter().filter(|value| **value != BLANK).collect();
        let shared = keys[1].iter().filter(|value| known.contains(value)).count();
        let [a, b] = pair.map(|column| self.info(column));
        if !self.are_same_labels(pair) {
            // Whole-number measurements share some values by chance; so do ids with a plain count.
            let alike = loose(&a.name) == loose(&b.name)
                || a.role == b.role && a.is_numeric() == b.is_numeric()
                || !keys.into_iter().any(counts);
            return alike && 10 * shared >= 9 * keys[0].len().min(keys[1].len());
        }
        // Other text that two files happen to name alike, such as remarks, may well differ.
        let names_rows = [a, b].iter().any(|own| own.role.labels_rows() || has_id_name(&own.name));
        // R numbers the rows from 1, where pandas' own count begins at 0.
        let by_r = |at: usize| !self.is_named(pair[at]) && counts_from(1, keys[at]);
        let two_counts = a.role == Role::RowCount && by_r(1) || b.role == Role::RowCount && by_r(0);
        (names_rows || shared > 0) && !two_counts && first_disagreement(keys[0], keys[1]).is_some()
    }

    /// Pairs of id-like columns, from different files, that agree so far as they were read.
    ///
    /// It is an error if such a pair disagrees.
    pub(crate) fn shared_ids(&self) -> Result<Vec<[ColumnId; 2]>> {
        let mut pairs = self.comparable();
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
            if self.disagree([a, b], [first, second]) {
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

    pub(crate) fn misaligned(&self, [a, b]: [ColumnId; 2]) -> DataError {
        DataError::Misaligned {
            column: self.name(a).into(),
            first: self.files[a.file].name.clone(),
            second: self.files[b.file].name.clone(),
        }
    }
}
