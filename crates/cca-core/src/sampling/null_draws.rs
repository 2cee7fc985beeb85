//! The rearrangements of one set's rows that leave the null distribution as it is.
//!
//! Shuffles keep each row whole but move its size, and sign flips keep its size in place (Winkler
//! et al. 2014). Each is valid where the other may not be, so the larger p-value is reported.

use super::{Sampling, TOO_PERSISTENT, Units, positions};
use crate::pick::Pick;
use crate::random::{Purpose, generator};
use rand::RngExt;
use rand::seq::SliceRandom;

/// With fewer arrangements, no p-value can be 0.05 or less.
const FEWEST_ARRANGEMENTS: usize = 20;
/// So many units have that many patterns of signs.
const FEWEST_TO_FLIP: usize = 6;
/// Residuals sum to zero, which makes flips of fewer units too lenient by themselves.
const FEWEST_TO_FLIP_ALONE: usize = 12;

pub(crate) enum Scheme<'a> {
    /// Any order of the rows.
    Shuffle,
    /// Whole groups change places among those of equal size. It holds each group's rows, and the
    /// groups of each size.
    Swap([Vec<Vec<usize>>; 2]),
    /// Each unit keeps or changes its sign.
    Flip(Units),
    /// The series begins elsewhere, and wraps around.
    Shift,
    Given(&'a [Vec<usize>]),
}

pub(crate) struct Rearrangement {
    /// For each place, the row that goes there.
    pub order: Vec<usize>,
    /// For each place, its sign; empty if all stay.
    pub signs: Vec<f64>,
}

impl Sampling<'_> {
    /// The schemes that must all reject, or why there is no valid one.
    pub fn null_schemes(
        &self,
        rows: usize,
        share_a_scale: impl FnOnce() -> bool,
    ) -> Result<Vec<Scheme<'_>>, String> {
        let units = || self.units(Pick::Run(0, rows));
        match self.given_permutations() {
            [] if self.finding.is_persistent() => Err(TOO_PERSISTENT.into()),
            [] if self.finding.is_serial() => Ok(vec![Scheme::Shift, Scheme::Flip(units())]),
            [] if self.design().grouped => of_groups(units()),
            [] if rows >= FEWEST_TO_FLIP && share_a_scale() => {
                Ok(vec![Scheme::Shuffle, Scheme::Flip(units())])
            }
            [] => Ok(vec![Scheme::Shuffle]),
            given => Ok(vec![Scheme::Given(given)]),
        }
    }
}

fn of_groups(units: Units) -> Result<Vec<Scheme<'static>>, String> {
    let (count, members) = (units.count(), positions(units.of_row.iter().copied()));
    let mut by_size = positions(members.iter().map(Vec::len));
    by_size.retain(|groups| groups.len() > 1);
    let arrangements =
        by_size.iter().flat_map(|groups| 1..=groups.len()).fold(1, usize::saturating_mul);
    // Swaps that leave most groups in place have little power.
    let mostly_move = 2 * by_size.iter().map(Vec::len).sum::<usize>() >= count;
    match count {
        FEWEST_TO_FLIP_ALONE.. if !mostly_move || arrangements < FEWEST_ARRANGEMENTS => {
            Ok(vec![Scheme::Flip(units)])
        }
        _ if arrangements < FEWEST_ARRANGEMENTS => Err(format!(
            "only groups of equal size can be swapped, and these allow {arrangements} arrangements where \
             {FEWEST_ARRANGEMENTS} are needed"
        )),
        FEWEST_TO_FLIP.. => Ok(vec![Scheme::Swap([members, by_size]), Scheme::Flip(units)]),
        _ => Ok(vec![Scheme::Swap([members, by_size])]),
    }
}

impl Scheme<'_> {
    /// One draw's rearrangement of `set`, of so many sets.
    pub fn draw(
        &self,
        rows: usize,
        seed: u64,
        draw: usize,
        (set, sets): (usize, usize),
    ) -> Rearrangement {
        let index = draw * sets + set;
        let mut drawn = Rearrangement { order: (0..rows).collect(), signs: Vec::new() };
        let mut random = generator(seed, Purpose::Permutation, index);
        match self {
            Self::Shuffle => drawn.order.shuffle(&mut random),
            Self::Shift => drawn.order.rotate_left(random.random_range(0..rows)),
            // Sets that move together would keep their relation.
            Self::Given(all) => {
                drawn.order.clone_from(&all[(draw + set * all.len().div_ceil(sets)) % all.len()])
            }
            Self::Flip(units) => {
                let mut random = generator(seed, Purpose::Signs, index);
                let signs: Vec<f64> =
                    (0..units.count()).map(|_| if random.random() { 1.0 } else { -1.0 }).collect();
                drawn.signs = units.of_row.iter().map(|&unit| signs[unit]).collect();
            }
            Self::Swap([members, by_size]) => {
                for groups in by_size {
                    let mut sources = groups.clone();
                    sources.shuffle(&mut random);
                    for (&group, source) in groups.iter().zip(sources) {
                        members[group]
                            .iter()
                            .zip(&members[source])
                            .for_each(|(&place, &row)| drawn.order[place] = row);
                    }
                }
            }
        }
        drawn
    }
}
