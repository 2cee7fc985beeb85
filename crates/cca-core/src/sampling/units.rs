//! The sampling units of rows that are all at hand: their folds and their bootstrap draws.

use super::{Sampling, positions};
use crate::pick::Pick;
use crate::random::{Purpose, generator, shuffled};
use rand::RngExt;
use std::collections::HashMap;

/// Resampled by itself, a class of fewer units would hardly vary.
const SMALLEST_STRATUM: usize = 5;

/// What is resampled: groups, or else rows.
pub(crate) struct Units {
    /// For each picked row.
    pub of_row: Vec<usize>,
    /// For each unit, the class of its first row; both are numbered as they first appear.
    pub strata: Vec<usize>,
    /// Neighbouring units are alike.
    is_serial: bool,
}

fn number(keys: impl Iterator<Item = u64>) -> Vec<usize> {
    let mut seen = HashMap::new();
    keys.map(|key| {
        let next = seen.len();
        *seen.entry(key).or_insert(next)
    })
    .collect()
}

impl Sampling<'_> {
    pub fn units(&self, rows: Pick) -> Units {
        let of_row = match &self.groups {
            Some(groups) => number(rows.iter().map(|row| groups[row])),
            None => (0..rows.len()).collect(),
        };
        let mut classes = Vec::new();
        for (row, &unit) in rows.iter().zip(&of_row) {
            if unit == classes.len() {
                classes.push(self.stratum(row).unwrap_or(0));
            }
        }
        let strata = match self.classes {
            Some(_) => number(classes.into_iter()),
            None => vec![0; classes.len()],
        };
        Units { of_row, strata, is_serial: self.finding.is_serial() }
    }
}

impl Units {
    pub fn count(&self) -> usize {
        self.strata.len()
    }

    /// Each row's fold; the folds' numbers of units differ by at most one. Folds are stratified, but
    /// those of a series are unbroken stretches that begin at a random unit.
    pub fn assign_folds(&self, folds: usize, seed: u64, purpose: Purpose, draw: usize) -> Vec<u32> {
        if self.is_serial {
            let (count, folds) = (self.count(), folds.min(self.count()));
            let shift = generator(seed, purpose, draw).random_range(0..count);
            return self
                .of_row
                .iter()
                .map(|unit| ((unit + shift) % count * folds / count) as u32)
                .collect();
        }
        let mut order = shuffled(self.count(), seed, purpose, draw);
        order.sort_by_key(|&unit| self.strata[unit]);
        let mut of_unit = vec![0; order.len()];
        order.iter().enumerate().for_each(|(turn, &unit)| of_unit[unit] = (turn % folds) as u32);
        self.of_row.iter().map(|&unit| of_unit[unit]).collect()
    }

    /// Stratified bootstrap draws: for a draw's number, how often it picks each row.
    pub fn bootstrap(&self, seed: u64) -> impl Fn(usize) -> Vec<u32> + Sync {
        let (mut strata, small): (Vec<_>, Vec<_>) = positions(self.strata.iter().copied())
            .into_iter()
            .partition(|units| units.len() >= SMALLEST_STRATUM);
        strata.push(small.concat());
        move |draw| {
            let mut random = generator(seed, Purpose::Bootstrap, draw);
            let mut counts = vec![0_u32; self.count()];
            for stratum in &strata {
                (0..stratum.len())
                    .for_each(|_| counts[stratum[random.random_range(0..stratum.len())]] += 1);
            }
            self.of_row.iter().map(|&unit| counts[unit]).collect()
        }
    }
}
