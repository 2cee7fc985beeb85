//! Folds that give each row one of three roles. Each comes with the number of its repeat.

use crate::sampling::{Sampling, Split};
use std::collections::HashSet;

pub(super) const TRAINING: u32 = 0;
pub(super) const HELD_OUT: u32 = 1;
const UNUSED: u32 = 2;
/// Folds leak if more than this fraction of the held-out rows are tied to a training row.
const LEAKING: f64 = 0.2;

/// Whether the user's own folds train on the held-out rows' units or, in a series, their neighbours.
pub(super) fn leak(sampling: &Sampling) -> bool {
    let is_serial = sampling.finding.is_serial();
    let tied = |(training, held_out): &Split| {
        let key = |row: usize| if is_serial { Some(row as u64) } else { sampling.unit(row) };
        let seen: HashSet<u64> = training.iter().filter_map(|&row| key(row)).collect();
        let near = |key: u64| if is_serial { [key.wrapping_sub(1), key + 1] } else { [key; 2] };
        held_out
            .iter()
            .filter_map(|&row| key(row))
            .filter(|&key| near(key).iter().any(|key| seen.contains(key)))
            .count()
    };
    let splits = sampling.given_splits().iter();
    splits.clone().map(tied).sum::<usize>() as f64
        > LEAKING * splits.map(|(_, held_out)| held_out.len()).sum::<usize>() as f64
}

/// The user's own. A fold that holds a row out again begins a new repeat.
pub(super) fn given(splits: &[Split], rows: usize) -> impl Iterator<Item = (usize, Vec<u32>)> {
    let (mut last_held_out, mut repeat) = (vec![None; rows], 0);
    splits.iter().map(move |(training, held_out)| {
        repeat += usize::from(held_out.iter().any(|&row| last_held_out[row] == Some(repeat)));
        let mut roles = vec![UNUSED; rows];
        training.iter().for_each(|&row| roles[row] = TRAINING);
        held_out
            .iter()
            .for_each(|&row| (roles[row], last_held_out[row]) = (HELD_OUT, Some(repeat)));
        (repeat, roles)
    })
}

/// Those of each repeat, without the training rows within `gap` of a held-out one (Racine 2000).
pub(super) fn with_gaps(
    repeats: impl Iterator<Item = Vec<u32>>,
    folds: usize,
    gap: usize,
) -> impl Iterator<Item = (usize, Vec<u32>)> {
    let roles = move |assigned: &[u32], fold: u32| {
        let role = |row: usize| match &assigned
            [row.saturating_sub(gap)..assigned.len().min(row + gap + 1)]
        {
            _ if assigned[row] == fold => HELD_OUT,
            near if near.contains(&fold) => UNUSED,
            _ => TRAINING,
        };
        (0..assigned.len()).map(role).collect()
    };
    repeats.enumerate().flat_map(move |(repeat, assigned)| {
        (0..folds as u32).map(move |fold| (repeat, roles(&assigned, fold)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gap_surrounds_the_held_out_rows() {
        let folds: Vec<_> = with_gaps([vec![0, 0, 1, 1, 1, 1, 1, 0]].into_iter(), 2, 1).collect();
        assert_eq!(folds, [(0, vec![1, 1, 2, 0, 0, 0, 2, 1]), (0, vec![0, 2, 1, 1, 1, 1, 1, 2])]);
    }
}
