//! Whether files may be paired by position, as the columns that label their rows tell.

use crate::columns::loose;
use crate::identifiers::{BLANK, TELLING_ROWS, counts, has_id_name};
use crate::read::{ColumnInfo, Kind, Role};
use crate::source::ColumnId;
use crate::{DataError, Result, Source};
use cca_core::labels::{counts_from, first_disagreement};
use std::collections::{BTreeMap, HashSet};

/// The most columns that label rows together, as a subject and a visit do.
const MOST_KEYS: usize = 4;

fn mostly_shared(shared: usize, lengths: [usize; 2]) -> bool {
    10 * shared >= 9 * lengths[0].min(lengths[1])
}

impl Source {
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
        // A column is compared with its namesake, if it has one: a subject, not with a visit.
        let is_namesake =
            |pair: &&[ColumnId; 2]| loose(self.name(pair[0])) == loose(self.name(pair[1]));
        let matched: HashSet<(ColumnId, usize)> = pairs
            .iter()
            .filter(is_namesake)
            .flat_map(|&[a, b]| [(a, b.file), (b, a.file)])
            .collect();
        pairs.retain(|pair @ &[a, b]| {
            is_namesake(&pair) || !matched.contains(&(a, b.file)) && !matched.contains(&(b, a.file))
        });
        // An index that nobody set says nothing of an id column.
        pairs.retain(|pair| {
            let roles = pair.map(|column| self.info(column).role);
            !roles.contains(&Role::RowCount) || roles.contains(&Role::RowLabels)
        });
        pairs
    }

    /// Pairs of a folder's key and another file's column of that name.
    pub(crate) fn shared_keys(&self) -> Vec<[ColumnId; 2]> {
        let is_key = |column: &ColumnId| self.info(*column).groups_rows;
        let namesakes = |key: ColumnId| {
            let same = move |other: &ColumnId| {
                other.file != key.file && self.name(*other) == self.name(key)
            };
            self.all_columns().filter(same).map(move |other| [key, other])
        };
        self.all_columns().filter(is_key).flat_map(namesakes).collect()
    }

    /// Refuses a partitioned folder, unless all other files have its keys to compare with.
    pub(crate) fn check_not_regrouped(&self) -> Result<()> {
        let shared = self.shared_keys();
        let is_alone = |key: &ColumnId| {
            self.info(*key).groups_rows
                && shared.iter().filter(|[own, _]| own == key).count() + 1 < self.files.len()
        };
        self.all_columns().find(is_alone).map_or(Ok(()), |key| {
            Err(DataError::Regrouped {
                file: self.files[key.file].name.clone(),
                column: self.name(key).into(),
            })
        })
    }

    /// The first columns of two files, if they have the same names and the later ones do not.
    fn leading_namesakes(&self, files: [usize; 2]) -> Vec<[ColumnId; 2]> {
        let [first, second] =
            files.map(|file| self.columns_of(file).filter(|&own| self.is_named(own)));
        let is_flat = |column: ColumnId| !matches!(self.info(column).kind, Kind::Nested(_));
        let alike = |&[a, b]: &[ColumnId; 2]| {
            is_flat(a) && is_flat(b) && loose(self.name(a)) == loose(self.name(b))
        };
        let pairs = first.zip(second).map(<[ColumnId; 2]>::from);
        let mut leading: Vec<_> = pairs.clone().take_while(alike).collect();
        leading.truncate(if leading.len() < pairs.count() { MOST_KEYS } else { 0 });
        leading
    }

    /// Leading columns that tell the rows apart only together, or by fractions, as pandas writes
    /// an index of subjects and visits or of times. Returns them if they agree so far.
    fn joint_ids(&self, files: [usize; 2]) -> Result<Vec<[ColumnId; 2]>> {
        let leading = self.leading_namesakes(files);
        let joined = |keys: &BTreeMap<ColumnId, Vec<u64>>, width: usize, side: usize| -> Vec<u64> {
            let columns: Vec<_> = leading[..width].iter().map(|pair| &keys[&pair[side]]).collect();
            let mix = |row: usize| {
                columns
                    .iter()
                    .fold(0, |all: u64, keys| all.rotate_left(13).wrapping_mul(31) ^ keys[row])
            };
            (0..columns[0].len()).map(mix).collect()
        };
        let head = self.keys(leading.as_flattened(), TELLING_ROWS, |_| true)?;
        let tell_apart = |width: &usize| {
            let keys = joined(&head, *width, 0);
            keys.iter().collect::<HashSet<_>>().len() == keys.len()
        };
        let Some(width) = (1..=leading.len()).find(tell_apart) else { return Ok(Vec::new()) };
        let differs = |[a, b]: &&[ColumnId; 2]| head[a].iter().zip(&head[b]).any(|(a, b)| a != b);
        let Some(&differing) = leading[..width].iter().find(differs) else {
            return Ok(leading[..width].into());
        };
        let whole = self.keys(leading[..width].as_flattened(), usize::MAX, |_| true)?;
        let [first, second] =
            [0, 1].map(|side| HashSet::<u64>::from_iter(joined(&whole, width, side)));
        match mostly_shared(first.intersection(&second).count(), [first.len(), second.len()]) {
            true => Err(self.misaligned(differing)),
            false => Ok(Vec::new()),
        }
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
            return alike && mostly_shared(shared, keys.map(<[u64]>::len));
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
        let (mut agreeing, differing): (Vec<_>, Vec<_>) = pairs
            .into_iter()
            .partition(|[a, b]| heads[a].iter().zip(&heads[b]).all(|(a, b)| a == b));
        let whole = self.identities(&members(&differing), usize::MAX)?;
        for [a, b] in differing {
            let (Some(first), Some(second)) = (whole.get(&a), whole.get(&b)) else { continue };
            if self.disagree([a, b], [first, second]) {
                return Err(self.misaligned([a, b]));
            }
        }
        for file in 1..self.files.len() {
            let joint = self.joint_ids([0, file])?;
            agreeing.extend(
                joint.into_iter().filter(|pair| !agreeing.contains(pair)).collect::<Vec<_>>(),
            );
        }
        Ok(agreeing)
    }

    pub(crate) fn misaligned(&self, [a, b]: [ColumnId; 2]) -> DataError {
        DataError::Misaligned {
            column: self.name(if self.info(a).role == Role::RowCount { b } else { a }).into(),
            first: self.files[a.file].name.clone(),
            second: self.files[b.file].name.clone(),
        }
    }
}
