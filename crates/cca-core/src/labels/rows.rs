//! Whether the rows of two tables may be paired by position.

use super::label_key;
use std::collections::HashSet;

/// Whether these [keys](label_key) are those of `first`, `first + 1` and so on.
pub fn counts_from(first: u64, keys: &[u64]) -> bool {
    keys.iter().zip(first..).all(|(key, count)| *key == label_key(count))
}

/// The first row in which two lists of row labels, given by their [keys](label_key), disagree.
///
/// A list that merely counts its rows, from 0 or 1, disagrees only with one that holds some of
/// those numbers too. Rows past the end of the shorter list are not compared.
pub fn first_disagreement(first: &[u64], second: &[u64]) -> Option<usize> {
    let row = first.iter().zip(second).position(|(a, b)| a != b)?;
    let counts = |keys: &[u64]| counts_from(0, keys) || counts_from(1, keys);
    let overlap = || {
        let known: HashSet<&u64> = first.iter().collect();
        second.iter().any(|key| known.contains(key))
    };
    (!counts(first) && !counts(second) || overlap()).then_some(row)
}
