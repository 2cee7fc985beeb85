//! Dealing rows into hands. Groups stay together, and classes are spread evenly.

use crate::error::Degeneracy;
use crate::input::Pick;
use crate::moments::ensure_room;
use crate::random::{Purpose, generator, hash, shuffled};
use crate::threads::fan_out;
use crate::{Error, Moments, Options, Result, Sets};
use rand::seq::SliceRandom;
use rand_pcg::Pcg64Mcg;
use std::collections::{HashMap, HashSet};

/// Up to this many rows are shuffled as a whole. More are dealt as they come, so that a stream
/// gets the same folds as the same rows in memory.
pub(super) const SMALL: usize = 2048;
pub(crate) const TUNING_FOLDS: usize = 5;

/// What is resampled: groups, or else rows.
pub(super) struct Units {
    /// For each picked row.
    pub of_row: Vec<usize>,
    /// For each unit, the class of its first row; both are numbered as they first appear.
    pub strata: Vec<usize>,
}

fn number(keys: impl Iterator<Item = u64>) -> Vec<usize> {
    let mut seen = HashMap::new();
    keys.map(|key| {
        let next = seen.len();
        *seen.entry(key).or_insert(next)
    })
    .collect()
}

impl Units {
    pub fn of(sets: &Sets, rows: Pick) -> Self {
        let of_row = match &sets.groups {
            Some(groups) => number(rows.iter().map(|row| groups[row])),
            None => (0..rows.len()).collect(),
        };
        let mut classes = Vec::new();
        for (row, &unit) in rows.iter().zip(&of_row) {
            if unit == classes.len() {
                classes.push(sets.classes.as_ref().map_or(0, |classes| classes[row]));
            }
        }
        let strata = if sets.classes.is_some() {
            number(classes.into_iter())
        } else {
            vec![0; classes.len()]
        };
        Self { of_row, strata }
    }

    pub fn count(&self) -> usize {
        self.strata.len()
    }

    /// Each row's hand; the hands' numbers of units differ by at most one.
    pub fn deal(&self, hands: usize, seed: u64, purpose: Purpose, draw: usize) -> Vec<u32> {
        let mut order = shuffled(self.count(), seed, purpose, draw);
        order.sort_by_key(|&unit| self.strata[unit]);
        let mut of_unit = vec![0; order.len()];
        order.iter().enumerate().for_each(|(turn, &unit)| of_unit[unit] = (turn % hands) as u32);
        self.of_row.iter().map(|&unit| of_unit[unit]).collect()
    }
}

/// The positions that have each label, for labels numbered from 0.
pub(super) fn positions(labels: impl IntoIterator<Item = usize>) -> Vec<Vec<usize>> {
    let mut lists = Vec::new();
    for (position, label) in labels.into_iter().enumerate() {
        lists.resize(lists.len().max(label + 1), Vec::new());
        lists[label].push(position);
    }
    lists
}

/// Deals rows whose number is not known in advance.
#[derive(Debug, Clone)]
pub(super) struct Dealer {
    hands: usize,
    seed: u64,
    purpose: Purpose,
    random: Pcg64Mcg,
    /// For each class, the hands still to be served in this round.
    decks: HashMap<u64, Vec<u32>>,
    /// The hands that have had something.
    served: HashSet<u32>,
    groups: HashMap<u64, u32>,
}

impl Dealer {
    pub fn new(hands: usize, seed: u64, purpose: Purpose) -> Self {
        Self {
            hands,
            seed,
            purpose,
            random: generator(seed, purpose, usize::MAX),
            decks: HashMap::new(),
            served: HashSet::new(),
            groups: HashMap::new(),
        }
    }

    /// The hands of the next rows, the first of which has the number `first`.
    pub fn deal(&mut self, sets: &Sets, rows: Pick, first: u64) -> Vec<u32> {
        let Self { hands, seed, purpose, .. } = *self;
        if hands == 1 {
            return vec![0; rows.len()];
        }
        // Chance alone evens out a few hands of many rows.
        if sets.groups.is_none() && sets.classes.is_none() && hands <= 20 {
            let hand = |index| {
                (((hash(seed, purpose, first.wrapping_add(index)) >> 32) * hands as u64) >> 32)
                    as u32
            };
            return (0..rows.len() as u64).map(hand).collect();
        }
        let mut next = |row: usize| {
            let deck = self
                .decks
                .entry(sets.classes.as_ref().map_or(0, |classes| classes[row]))
                .or_default();
            if deck.is_empty() {
                deck.extend(0..hands as u32);
                deck.shuffle(&mut self.random);
            }
            // Few groups of several classes could otherwise leave a hand empty.
            let empty = (self.served.len() < hands)
                .then(|| deck.iter().rposition(|hand| self.served.insert(*hand)));
            deck.swap_remove(empty.flatten().unwrap_or(deck.len() - 1))
        };
        let hand = |row: usize| match &sets.groups {
            Some(groups) => *self.groups.entry(groups[row]).or_insert_with(|| next(row)),
            None => next(row),
        };
        rows.iter().map(hand).collect()
    }
}

fn deal_tuning(sets: &Sets, rows: Pick, seed: u64) -> Result<Vec<Vec<usize>>> {
    let hands = if rows.len() <= SMALL {
        Units::of(sets, rows).deal(TUNING_FOLDS, seed, Purpose::Tuning, 0)
    } else {
        Dealer::new(TUNING_FOLDS, seed, Purpose::Tuning).deal(sets, rows, 0)
    };
    let mut folds = positions(hands.into_iter().map(|hand| hand as usize));
    folds.retain(|fold| !fold.is_empty());
    folds.iter_mut().flatten().for_each(|index| *index = rows.get(*index));
    if folds.len() < 2 {
        return Err(Error::Degenerate(Degeneracy::TooFewGroups {
            purpose: "tuning",
            needed: 2,
            remedy: "give fixed settings",
        }));
    }
    Ok(folds)
}

/// The rows of each fold on which settings are tuned, for estimators that work on the rows.
///
/// # Errors
/// Fewer than two groups.
pub fn tuning_folds(sets: &Sets, seed: u64) -> Result<Vec<Vec<usize>>> {
    deal_tuning(sets, sets.all(), seed)
}

pub(crate) fn tuning_moments(sets: &Sets, rows: Pick, options: &Options) -> Result<Vec<Moments>> {
    let summarize = |fold: Vec<usize>| Moments::of_rows(sets, Pick::List(&fold), &options.monitor);
    let work = rows.len().saturating_mul(sets.schema.width().pow(2));
    let width = sets.schema.width();
    ensure_room(width, width * rows.len().min((3 + TUNING_FOLDS) * width))?;
    fan_out(deal_tuning(sets, rows, options.seed)?, work, summarize).into_iter().collect()
}
