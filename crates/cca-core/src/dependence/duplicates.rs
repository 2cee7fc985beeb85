//! Rows that were entered more than once, as opposed to rows that are alike by chance.

use super::evenly_spaced;
use crate::input::{Schema, Sets};
use crate::pick::Pick;

/// Rows that agree in this many columns of each set count as the same.
const COLUMNS: usize = 16;
/// The rows whose hashes are held.
const MOST_HELD: usize = 1024;
/// Fewer repeats than this fraction of the rows hardly move a test.
const MATERIAL: f64 = 0.05;
/// A row that comes more often is a common answer, such as all zeros, and no copy.
const MOST_COPIES: usize = 10;
/// A strong link makes rows coincide a few times as often as unrelated sets would.
const BEYOND_CHANCE: f64 = 5.0;

/// For each set, the columns that are compared.
#[derive(Debug, Clone)]
pub(super) struct RowHasher(Vec<Vec<usize>>);

fn mix(hash: u64, word: u64) -> u64 {
    let product = u128::from(hash ^ word) * 0x9e37_79b9_7f4a_7c15;
    (product as u64 ^ (product >> 64) as u64).wrapping_add(1)
}

impl RowHasher {
    pub fn new(schema: &Schema) -> Self {
        Self(schema.sets().iter().map(|set| evenly_spaced(set.width, COLUMNS)).collect())
    }

    fn of_set(&self, sets: &Sets, set: usize, row: usize) -> u64 {
        self.0[set].iter().map(|&column| sets.views[set].get(row, column).to_bits()).fold(1, mix)
    }

    pub fn whole(&self, sets: &Sets, row: usize) -> u64 {
        (0..self.0.len()).map(|set| self.of_set(sets, set, row)).fold(1, mix)
    }
}

/// The hashes of a sample of the rows. It is drawn by their content, so it has all copies or none.
#[derive(Debug, Clone)]
pub(super) struct Duplicates {
    hasher: RowHasher,
    /// For each row that is held: a quick hash that decides that, and the hash of each set.
    hashes: Vec<u64>,
    bound: u64,
}

/// The number of pairs that are equal, and of distinct values.
fn count(values: impl Iterator<Item = u64>) -> (f64, usize) {
    let mut values: Vec<u64> = values.collect();
    values.sort_unstable();
    let sizes = values.chunk_by(|a, b| a == b).map(<[u64]>::len);
    sizes.fold((0.0, 0), |(pairs, distinct), size| {
        (pairs + (size * (size - 1) / 2) as f64, distinct + 1)
    })
}

impl Duplicates {
    pub fn new(schema: &Schema) -> Self {
        Self { hasher: RowHasher::new(schema), hashes: Vec::new(), bound: u64::MAX }
    }

    pub fn push(&mut self, sets: &Sets, rows: Pick) {
        let (stride, views) = (1 + sets.schema.sets, &sets.views[..2]);
        let lasts = [0, 1].map(|set| self.hasher.0[set].last().copied().unwrap_or(0));
        // Rows that would only be let go again are not hashed.
        self.bound = self
            .bound
            .min(u64::MAX / rows.len().div_ceil(MOST_HELD / 2).next_power_of_two() as u64);
        for row in rows.iter() {
            let cell = |set: usize, column: usize| views[set].get(row, column).to_bits();
            let quick = mix(mix(mix(1, cell(0, 0)), cell(0, lasts[0])), cell(1, lasts[1]));
            if quick >= self.bound {
                continue;
            }
            self.hashes.push(quick);
            self.hashes.extend((1..stride).map(|at| self.hasher.of_set(sets, at - 1, row)));
            while self.hashes.len() > stride * MOST_HELD {
                self.bound /= 2;
                let kept = self.hashes.chunks(stride).filter(|row| row[0] < self.bound);
                self.hashes = kept.flatten().copied().collect();
            }
        }
    }

    /// Whether many rows repeat, far more than by chance, and rows that agree in the most finely
    /// measured set mostly agree in all.
    pub fn are_beyond_chance(&self) -> bool {
        let whole = |row: &&[u64]| row[1..].iter().copied().fold(1, mix);
        let mut all: Vec<&[u64]> = self.hashes.chunks(1 + self.hasher.0.len()).collect();
        all.sort_by_cached_key(whole);
        let rows =
            all.chunk_by(|a, b| a == b).filter(|copies| copies.len() <= MOST_COPIES).flatten();
        let (held, (pairs, distinct)) =
            (rows.clone().count() as f64, count(rows.clone().map(whole)));
        if distinct as f64 >= (1.0 - MATERIAL) * held {
            return false;
        }
        let all_pairs = held * (held - 1.0) / 2.0;
        let within = (1..=self.hasher.0.len()).map(|at| count(rows.clone().map(|row| row[at])).0);
        let (fewest, by_chance) = within
            .fold((f64::MAX, all_pairs), |(fewest, by_chance), pairs| {
                (fewest.min(pairs), by_chance * pairs / all_pairs)
            });
        pairs >= fewest / 2.0 && pairs > BEYOND_CHANCE * by_chance
    }
}
