//! The rearrangements of rows that keep a permutation test valid.

use super::{Sampling, positions};
use crate::pick::Pick;
use crate::random::{Purpose, generator, shuffled};
use rand::seq::SliceRandom;

/// Any order of the rows; or, with groups, swaps of whole groups among those of equal size.
pub(crate) struct Permuter {
    seed: u64,
    /// Each group's rows, and the groups of each size.
    groups: Option<[Vec<Vec<usize>>; 2]>,
}

impl Permuter {
    /// With fewer arrangements, no p-value can be 0.05 or less.
    pub const FEWEST_ARRANGEMENTS: usize = 20;

    pub fn new(sampling: &Sampling, seed: u64) -> Self {
        let groups = sampling.groups.as_ref().map(|groups| {
            let members = positions(sampling.units(Pick::Run(0, groups.len())).of_row);
            let mut by_size = positions(members.iter().map(Vec::len));
            by_size.retain(|groups| groups.len() > 1);
            [members, by_size]
        });
        Self { seed, groups }
    }

    /// The number of arrangements of the groups, if it is too small for a test.
    pub fn too_few(&self) -> Option<usize> {
        let [_, by_size] = self.groups.as_ref()?;
        let count =
            by_size.iter().flat_map(|groups| 1..=groups.len()).fold(1, usize::saturating_mul);
        (count < Self::FEWEST_ARRANGEMENTS).then_some(count)
    }

    /// For each of `rows` places, the row that goes there.
    pub fn order(&self, rows: usize, draw: usize) -> Vec<usize> {
        let Some([members, by_size]) = &self.groups else {
            return shuffled(rows, self.seed, Purpose::Permutation, draw);
        };
        let mut random = generator(self.seed, Purpose::Permutation, draw);
        let mut order: Vec<usize> = (0..rows).collect();
        for groups in by_size {
            let mut sources = groups.clone();
            sources.shuffle(&mut random);
            for (&group, source) in groups.iter().zip(sources) {
                members[group]
                    .iter()
                    .zip(&members[source])
                    .for_each(|(&place, &row)| order[place] = row);
            }
        }
        order
    }
}
