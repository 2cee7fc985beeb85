//! Folds for rows whose number is not known in advance.

use super::Sampling;
use crate::pick::Pick;
use crate::random::{Purpose, generator, hash};
use rand::seq::SliceRandom;
use rand_pcg::Pcg64Mcg;
use std::collections::{HashMap, HashSet};

/// Chance alone evens out this many folds of many rows; more need permuted blocks.
const EVEN_BY_CHANCE: usize = 20;

/// One random way of splitting the units, such as into folds.
#[derive(Debug, Clone)]
pub(crate) struct Factor {
    levels: usize,
    seed: u64,
    purpose: Purpose,
    /// Seeded by the first row's number, so that the parts of a cluster do not all begin alike.
    random: Option<Pcg64Mcg>,
    /// For each stratum, the levels that are left of its current block.
    blocks: HashMap<u64, Vec<u32>>,
    filled: HashSet<u32>,
}

impl Factor {
    pub fn new(levels: usize, seed: u64, purpose: Purpose) -> Self {
        Self { levels, seed, purpose, random: None, blocks: HashMap::new(), filled: HashSet::new() }
    }

    /// Simple randomization, which depends on the row's number alone.
    fn by_hash(&self, row: u64) -> u32 {
        (((hash(self.seed, self.purpose, row) >> 32) * self.levels as u64) >> 32) as u32
    }

    /// Stratified randomization in permuted blocks (Zelen 1974).
    fn by_block(&mut self, stratum: u64, first_row: u64) -> u32 {
        let block = self.blocks.entry(stratum).or_default();
        if block.is_empty() {
            let seeded = || generator(self.seed, self.purpose, !first_row as usize);
            block.extend(0..self.levels as u32);
            block.shuffle(self.random.get_or_insert_with(seeded));
        }
        // Few groups of several classes could otherwise leave a level empty.
        let empty = (self.filled.len() < self.levels)
            .then(|| block.iter().rposition(|level| self.filled.insert(*level)));
        block.swap_remove(empty.flatten().unwrap_or(block.len() - 1))
    }
}

/// Puts each unit into a cell of some crossed factors, the first of which runs fastest.
#[derive(Debug, Clone)]
pub(crate) struct Assigner {
    factors: Vec<Factor>,
    cell_of_group: HashMap<u64, u32>,
    /// The number of units in each cell.
    pub units: Vec<usize>,
}

impl Assigner {
    pub fn new(factors: impl IntoIterator<Item = Factor>) -> Self {
        let factors: Vec<Factor> = factors.into_iter().filter(|factor| factor.levels > 1).collect();
        let units = vec![0; factors.iter().map(|factor| factor.levels).product()];
        Self { factors, cell_of_group: HashMap::new(), units }
    }

    /// The cells of the next rows, the first of which has the number `first`.
    pub fn assign(&mut self, sampling: &Sampling, rows: Pick, first: u64) -> Vec<u32> {
        let Some(groups) = &sampling.groups else { return self.new_units(sampling, rows, first) };
        let mut leaders = Vec::new();
        for row in rows.iter() {
            self.cell_of_group.entry(groups[row]).or_insert_with(|| {
                leaders.push(row);
                0
            });
        }
        let cells = self.new_units(sampling, Pick::List(&leaders), first);
        self.cell_of_group.extend(leaders.iter().map(|&row| groups[row]).zip(cells));
        rows.iter().map(|row| self.cell_of_group[&groups[row]]).collect()
    }

    /// The cells of the units that begin with these rows.
    fn new_units(&mut self, sampling: &Sampling, rows: Pick, first: u64) -> Vec<u32> {
        let (mut cells, mut stride) = (vec![0; rows.len()], 1);
        let plain = sampling.groups.is_none() && sampling.classes.is_none();
        for factor in &mut self.factors {
            if plain && factor.levels <= EVEN_BY_CHANCE {
                for (cell, index) in cells.iter_mut().zip(0..) {
                    *cell += stride * factor.by_hash(first.wrapping_add(index));
                }
            } else {
                for (cell, row) in cells.iter_mut().zip(rows.iter()) {
                    *cell += stride * factor.by_block(sampling.stratum(row).unwrap_or(0), first);
                }
            }
            stride *= factor.levels as u32;
        }
        cells.iter().for_each(|&cell| self.units[cell as usize] += 1);
        cells
    }

    /// For each cell of `other`, the one here that it should join. Each factor's levels are
    /// rotated so that their units are most even, since parts of few groups would pile up.
    pub fn balanced_cells(&self, other: &Self) -> Vec<usize> {
        let (mut cells, mut stride) = (vec![0; self.units.len()], 1);
        for &Factor { levels, .. } in &self.factors {
            let level = |cell: usize| cell / stride % levels;
            let [ours, theirs] = [self, other].map(|own| {
                let mut units = vec![0; levels];
                own.units.iter().enumerate().for_each(|(cell, count)| units[level(cell)] += count);
                units
            });
            let overlap = |shift: &usize| -> usize {
                ours.iter().cycle().skip(*shift).zip(&theirs).map(|(a, b)| a * b).sum()
            };
            let shift = (0..levels).min_by_key(overlap).unwrap_or(0);
            for (cell, to) in cells.iter_mut().enumerate() {
                *to += stride * ((level(cell) + shift) % levels);
            }
            stride *= levels;
        }
        cells
    }
}
