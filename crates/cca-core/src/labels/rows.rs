//! Whether the rows of two tables may be paired by position.

use super::label_key;
use std::collections::HashSet;

/// Whether these [keys](label_key) are those of `first`, `first + 1` and so on.
pub fn counts_from(first: u64, keys: &[u64]) -> bool {
    keys.iter().zip(first..).all(|(key, count)| *key == label_key(count))
}

/// Whether they count from 0, perhaps again and again, as in tables that were stacked.
fn counts_in_runs(keys: &[u64]) -> bool {
    let zero = label_key(0);
    keys.chunk_by(|_, next| *next != zero).all(|run| counts_from(0, run))
}

/// The first row in which two lists of row labels, given by their [keys](label_key), disagree.
///
/// A list that merely counts its rows, from 0 or 1, disagrees only with one that holds some of
/// those numbers too, unless both count from 0. Rows past the end of the shorter list are not compared.
pub fn first_disagreement(first: &[u64], second: &[u64]) -> Option<usize> {
    let row = first.iter().zip(second).position(|(a, b)| a != b)?;
    if counts_in_runs(first) && counts_in_runs(second) {
        return None;
    }
    let counts = |keys: &[u64]| counts_in_runs(keys) || counts_from(1, keys);
    let overlap = || {
        let known: HashSet<&u64> = first.iter().collect();
        second.iter().any(|key| known.contains(key))
    };
    (!counts(first) && !counts(second) || overlap()).then_some(row)
}
