//! How rows depend on each other, and how much each counts.
//!
//! Folds, held-out evidence, permutations and the bootstrap all ask [`Sampling`], and none of them
//! looks at groups, weights or classes itself.

mod assigner;
mod dependence;
mod given;
mod null_draws;
mod tuning;
mod units;

pub(crate) use assigner::{Assigner, Factor};
pub use dependence::Dependence;
pub(crate) use dependence::{Finding, TOO_PERSISTENT};
pub(crate) use given::{Given, Split};
pub(crate) use null_draws::{Rearrangement, Scheme};
pub(crate) use tuning::{TUNING_FOLDS, enough_for_tuning};
pub(crate) use units::Units;

use crate::error::{Error, Mismatch, Result};
use crate::pick::Pick;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

/// Up to this many rows are shuffled as a whole. More get their folds as they come, so that a
/// stream has the same folds as the same rows in memory.
pub(crate) const SHORT_DATA: usize = 2048;

/// What is still known of the sampling once the rows are summarized.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Design {
    pub grouped: bool,
    pub weighted: bool,
}

impl Design {
    /// The design of the rows of both.
    pub fn merged(self, other: Self) -> Self {
        Self { grouped: self.grouped || other.grouped, weighted: self.weighted || other.weighted }
    }

    /// Whether each row is a sampling unit of its own, and all count alike.
    pub fn is_simple(self) -> bool {
        self == Self::default()
    }

    /// What users call the sampling units.
    pub fn unit_name(self) -> &'static str {
        if self.grouped { "groups" } else { "rows" }
    }
}

/// The sampling units of some rows, their strata and their weights. Each list has an entry for
/// each row.
#[derive(Debug, Clone, Default)]
pub(crate) struct Sampling<'a> {
    pub weights: Option<Cow<'a, [f64]>>,
    /// Rows with the same key are one unit.
    pub groups: Option<Cow<'a, [u64]>>,
    /// The strata.
    pub classes: Option<Cow<'a, [u64]>>,
    /// The label that each class's key stands for.
    pub class_labels: Option<Arc<BTreeMap<u64, Arc<str>>>>,
    /// Tuning folds that were fixed for all rows, so that every resample keeps them.
    pub tuning_folds: Option<Cow<'a, [u32]>>,
    /// What users call the rows, if not 1, 2, 3…
    pub numbers: Option<Cow<'a, [u64]>>,
    pub dependence: Dependence,
    /// Units that were found stand in `groups`.
    pub finding: Finding,
    /// It refers to all rows, so no selection of them has it.
    pub given: Option<Arc<Given>>,
}

impl Sampling<'_> {
    pub fn design(&self) -> Design {
        Design { grouped: self.groups.is_some(), weighted: self.weights.is_some() }
    }

    #[inline]
    pub fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().and_then(|weights| weights.get(row).copied()).unwrap_or(1.0)
    }

    pub fn weights_of(&self, rows: Pick) -> Vec<f64> {
        rows.iter().map(|row| self.weight(row)).collect()
    }

    pub fn has_weightless_rows(&self) -> bool {
        self.weights.as_ref().is_some_and(|weights| weights.contains(&0.0))
    }

    /// The key of a row's unit, unless the row is a unit by itself.
    #[inline]
    pub fn unit(&self, row: usize) -> Option<u64> {
        self.groups.as_ref().map(|groups| groups[row])
    }

    #[inline]
    fn stratum(&self, row: usize) -> Option<u64> {
        self.classes.as_ref().map(|classes| classes[row])
    }

    pub fn number(&self, row: usize) -> u64 {
        self.numbers.as_ref().map_or(row as u64 + 1, |numbers| numbers[row])
    }

    /// The user's own folds and permutations count all rows, which is no use once `that` holds.
    pub fn refuse_given(&self, that: &str) -> Result<()> {
        let expected = || format!("left out where {that}");
        self.given.as_ref().map_or(Ok(()), |_| {
            Err(Error::option("a list of folds or permutations", "given", expected()))
        })
    }

    pub fn given_splits(&self) -> &[Split] {
        self.given.as_ref().map_or(&[], |given| &given.splits)
    }

    pub fn given_permutations(&self) -> &[Vec<usize>] {
        self.given.as_ref().map_or(&[], |given| &given.permutations)
    }

    pub fn borrowed(&self) -> Sampling<'_> {
        Sampling {
            weights: self.weights.as_deref().map(Into::into),
            groups: self.groups.as_deref().map(Into::into),
            classes: self.classes.as_deref().map(Into::into),
            class_labels: self.class_labels.clone(),
            tuning_folds: self.tuning_folds.as_deref().map(Into::into),
            numbers: self.numbers.as_deref().map(Into::into),
            dependence: self.dependence,
            finding: self.finding,
            given: self.given.clone(),
        }
    }

    /// The same lists without rows, to [append](Self::append) to.
    pub fn emptied(&self) -> Sampling<'static> {
        fn empty<T: Clone>(list: &Option<Cow<[T]>>) -> Option<Cow<'static, [T]>> {
            list.as_ref().map(|_| Vec::new().into())
        }
        Sampling {
            weights: empty(&self.weights),
            groups: empty(&self.groups),
            classes: empty(&self.classes),
            class_labels: self.class_labels.clone(),
            tuning_folds: empty(&self.tuning_folds),
            numbers: empty(&self.numbers),
            dependence: self.dependence,
            finding: self.finding,
            given: None,
        }
    }

    /// Refuses rows that come with other lists than these.
    pub fn check_alike(&self, other: &Sampling) -> Result<()> {
        let lists = |own: &Sampling| (own.design(), own.classes.is_some(), own.numbers.is_some());
        if lists(self) == lists(other) { Ok(()) } else { Err(Mismatch::BatchSampling.into()) }
    }

    pub fn append(&mut self, other: &Sampling, rows: Pick) {
        fn extend<T: Copy>(kept: &mut Option<Cow<[T]>>, new: &Option<Cow<[T]>>, rows: Pick) {
            if let (Some(kept), Some(new)) = (kept, new) {
                kept.to_mut().extend(rows.iter().map(|row| new[row]));
            }
        }
        extend(&mut self.weights, &other.weights, rows);
        extend(&mut self.groups, &other.groups, rows);
        extend(&mut self.classes, &other.classes, rows);
        extend(&mut self.tuning_folds, &other.tuning_folds, rows);
        extend(&mut self.numbers, &other.numbers, rows);
        if let Some((known, new)) = self.class_labels.as_mut().zip(other.class_labels.as_ref())
            && !Arc::ptr_eq(known, new)
        {
            Arc::make_mut(known).extend(new.iter().map(|(key, label)| (*key, label.clone())));
        }
    }

    pub fn select(&self, rows: Pick) -> Sampling<'static> {
        let mut selected = self.emptied();
        selected.append(self, rows);
        selected
    }
}

/// The positions that have each label, for labels numbered from 0.
pub(crate) fn positions(labels: impl IntoIterator<Item = usize>) -> Vec<Vec<usize>> {
    let mut lists = Vec::new();
    for (position, label) in labels.into_iter().enumerate() {
        lists.resize(lists.len().max(label + 1), Vec::new());
        lists[label].push(position);
    }
    lists
}

/// These keys are never compared across releases, so any hash will do.
pub(crate) fn group_key(label: impl Hash) -> u64 {
    fnv::FnvBuildHasher::default().hash_one(label)
}
