//! The variables by which the rows may be sorted.

use crate::input::Sets;
use crate::pick::Pick;
use faer::Mat;
use std::cmp::Ordering;

/// A variable that changes less often is a category, or an indicator that is sorted by chance.
const FEWEST_CHANGES: usize = 5;

/// A variable that has never turned back.
#[derive(Debug, Clone)]
struct Key {
    set: usize,
    column: usize,
    last: f64,
    direction: Option<Ordering>,
    changes: usize,
}

#[derive(Debug, Clone)]
pub(super) struct Keys(Vec<Key>);

impl Key {
    fn follows(&mut self, sets: &Sets, rows: Pick) -> bool {
        rows.iter()
            .map(|row| sets.views[self.set].get(row, self.column))
            .filter(|value| !value.is_nan())
            .all(|value| {
                let step = value.partial_cmp(&std::mem::replace(&mut self.last, value));
                let Some(step) = step.filter(|step| step.is_ne()) else { return true };
                self.changes += 1;
                *self.direction.get_or_insert(step) == step
            })
    }
}

impl Keys {
    /// Those of the first rows.
    pub fn new(sets: &Sets, rows: Pick) -> Self {
        let columns = sets.schema.sets().iter().enumerate();
        let columns =
            columns.flat_map(|(set, block)| (0..block.width).map(move |column| (set, column)));
        let key = |(set, column)| {
            let mut key = Key { set, column, last: f64::NAN, direction: None, changes: 0 };
            key.follows(sets, rows).then_some(key)
        };
        Self(columns.filter_map(key).collect())
    }

    pub fn push(&mut self, sets: &Sets, rows: Pick) {
        self.0.retain_mut(|key| key.follows(sets, rows));
    }

    fn best(&self) -> Option<&Key> {
        self.0.iter().filter(|key| key.changes >= FEWEST_CHANGES).max_by_key(|key| key.changes)
    }

    pub fn any(&self) -> bool {
        self.best().is_some()
    }

    /// What sorting by the best key puts into other columns: the key, and a cubic in its rank.
    pub fn effects(&self, sets: &Sets, rows: Pick) -> Option<Mat<f64>> {
        let key = self.best()?;
        Some(Mat::from_fn(rows.len(), 4, |i, power| match power {
            0 => sets.views[key.set].get(rows.get(i), key.column),
            _ => (i as f64 / rows.len() as f64 - 0.5).powi(power as i32),
        }))
    }
}
