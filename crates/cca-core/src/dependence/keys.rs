//! The variables by which the rows may be sorted.

use super::steps::MOST_CATEGORIES;
use crate::input::Sets;
use crate::pick::Pick;
use faer::Mat;
use std::cmp::Ordering;
use std::ops::Range;

/// A variable that changes less often is a category, or an indicator that is sorted by chance.
const FEWEST_CHANGES: usize = 5;
/// A key may begin again, under another key, once for so many changes.
const CHANGES_FOR_A_RESTART: usize = 10;
/// Nobody sorts by the total of more variables.
const MOST_IN_A_TOTAL: usize = 100;
/// For each stretch: a constant, the key, and a cubic in its rank.
const EFFECTS: usize = 5;

/// A variable, or a set's total, that has seldom turned back.
#[derive(Debug, Clone)]
struct Key {
    set: usize,
    columns: Range<usize>,
    /// In single precision, so that rounding does not order equal totals.
    last: f32,
    direction: Option<Ordering>,
    changes: usize,
    restarts: usize,
}

#[derive(Debug, Clone)]
pub(super) struct Keys(Vec<Key>);

impl Key {
    fn new(set: usize, columns: Range<usize>) -> Self {
        Self { set, columns, last: f32::NAN, direction: None, changes: 0, restarts: 0 }
    }

    fn value(&self, sets: &Sets, row: usize) -> f64 {
        self.columns.clone().map(|column| sets.views[self.set].get(row, column)).sum()
    }

    fn take(&mut self, value: f64) {
        let last =
            if value.is_nan() { return } else { std::mem::replace(&mut self.last, value as f32) };
        if let Some(step) = self.last.partial_cmp(&last).filter(|step| step.is_ne()) {
            self.changes += 1;
            self.restarts += usize::from(*self.direction.get_or_insert(step) != step);
        }
    }

    fn follows(&mut self, sets: &Sets, rows: Pick) -> bool {
        rows.iter().all(|row| {
            self.take(self.value(sets, row));
            self.restarts < MOST_CATEGORIES
                && self.restarts <= 1 + self.changes / CHANGES_FOR_A_RESTART
        })
    }
}

impl Keys {
    /// Those of the first rows.
    pub fn new(sets: &Sets, rows: Pick) -> Self {
        let of_set = |(set, block): (usize, &crate::input::Block)| {
            let total = (2..=MOST_IN_A_TOTAL).contains(&block.width).then_some(0..block.width);
            (0..block.width)
                .map(|column| column..column + 1)
                .chain(total)
                .map(move |columns| Key::new(set, columns))
        };
        let all = sets.schema.sets().iter().enumerate().flat_map(of_set);
        Self(all.filter_map(|mut key| key.follows(sets, rows).then_some(key)).collect())
    }

    pub fn push(&mut self, sets: &Sets, rows: Pick) {
        self.0.retain_mut(|key| key.follows(sets, rows));
    }

    fn best(&self) -> Option<&Key> {
        let sorted = self
            .0
            .iter()
            .filter(|key| key.changes >= FEWEST_CHANGES + CHANGES_FOR_A_RESTART * key.restarts);
        sorted.max_by_key(|key| key.changes)
    }

    pub fn any(&self) -> bool {
        self.best().is_some()
    }

    /// What sorting by the best key puts into other columns, in each stretch between its restarts.
    pub fn effects(&self, sets: &Sets, rows: Pick) -> Option<Mat<f64>> {
        let best = self.best()?;
        let (mut key, mut start) = (Key::new(best.set, best.columns.clone()), 0);
        let mut effects = Mat::zeros(rows.len(), EFFECTS * (best.restarts + 1));
        for (i, row) in rows.iter().enumerate() {
            let earlier = key.restarts;
            key.take(key.value(sets, row));
            start = if key.restarts > earlier { i } else { start };
            let (rank, value) =
                ((i - start) as f64, if key.last.is_nan() { 0.0 } else { key.last.into() });
            for (j, effect) in
                [1.0, value, rank, rank.powi(2), rank.powi(3)].into_iter().enumerate()
            {
                effects[(i, EFFECTS * key.restarts + j)] = effect;
            }
        }
        Some(effects)
    }
}
