//! Undeclared codes for a missing value, such as 99 among ratings from 1 to 5.

use crate::read::Batch;
use std::collections::HashMap;

/// The values that a rating scale may take.
const LOWEST: i32 = -5;
const HIGHEST: i32 = 11;
const POINTS: usize = (HIGHEST - LOWEST + 1) as usize;

/// What surveys usually write for "don't know", "refused" and "not asked".
const CODES: [i32; 29] = [
    66, 77, 88, 97, 98, 99, 666, 777, 888, 997, 998, 999, 8888, 9998, 9999, 99999, -7, -8, -9, -66,
    -77, -88, -97, -98, -99, -888, -999, -9999, -99999,
];

/// In a table of many counts, some column's only large value is a code by chance. Codes are
/// believed where at least one in this many of the columns of whole numbers beyond a scale has them.
const BEYOND_CHANCE: usize = 20;

/// A column that holds nothing but a scale's values and codes so far.
struct Candidate {
    slot: usize,
    block: usize,
    counts: [u32; POINTS],
    /// Each code, and the place where it first stands.
    codes: Vec<(i32, u64)>,
}

/// A rating scale that holds codes.
pub(super) struct Stray {
    pub slot: usize,
    pub scale: [i32; 2],
    pub codes: Vec<i32>,
    /// Of the first code.
    pub place: u64,
}

pub(super) struct Codes {
    /// Measurements leave this list in their first row, and then cost nothing.
    candidates: Vec<Candidate>,
    /// For each block, how many columns have large whole numbers that are no codes.
    counts: HashMap<usize, usize>,
}

impl Codes {
    /// `columns` are slots in a batch's rows, each with its block.
    pub fn new(columns: impl Iterator<Item = (usize, usize)>) -> Self {
        let candidate =
            |(slot, block)| Candidate { slot, block, counts: [0; POINTS], codes: vec![] };
        Self { candidates: columns.map(candidate).collect(), counts: HashMap::new() }
    }

    pub fn see(&mut self, batch: &Batch, width: usize) {
        self.candidates.retain_mut(|column| {
            let cells = batch.numbers.iter().skip(column.slot).step_by(width);
            for (&value, &place) in cells.zip(&batch.places) {
                let whole = value as i32;
                match whole {
                    _ if f64::from(whole) != value && value.is_nan() => {}
                    _ if f64::from(whole) != value => return false,
                    LOWEST..=HIGHEST => {
                        let count = &mut column.counts[(whole - LOWEST) as usize];
                        *count = count.saturating_add(1);
                    }
                    _ if column.codes.iter().any(|(code, _)| *code == whole) => {}
                    _ if CODES.contains(&whole) => column.codes.push((whole, place)),
                    _ => {
                        *self.counts.entry(column.block).or_default() += 1;
                        return false;
                    }
                }
            }
            true
        });
    }

    pub fn strays(self) -> Vec<Stray> {
        let strays: Vec<(usize, Stray)> = self
            .candidates
            .iter()
            .filter_map(|column| Some((column.block, column.stray()?)))
            .collect();
        let mut found = HashMap::<usize, usize>::new();
        strays.iter().for_each(|(block, _)| *found.entry(*block).or_default() += 1);
        let believed =
            |block| found[&block] * BEYOND_CHANCE > *self.counts.get(&block).unwrap_or(&0);
        strays.into_iter().filter(|(block, _)| believed(*block)).map(|(_, stray)| stray).collect()
    }
}

impl Candidate {
    fn stray(&self) -> Option<Stray> {
        let used = (LOWEST..).zip(self.counts).filter(|(_, count)| *count > 0);
        let (low, high) = (used.clone().next()?.0, used.clone().last()?.0);
        let (points, rows) =
            (used.clone().count(), used.clone().map(|(_, n)| f64::from(n)).sum::<f64>());
        // In a small sample, one point of a scale may go unused.
        let unused = (high - low + 1) as usize - points;
        if points < 2 + unused || unused > 1 || rows < 2.0 * points as f64 {
            return None;
        }
        // Counts crowd at their low end, most of all where that is 0, and may have any tail.
        let above_low: f64 = used.map(|(value, n)| f64::from(value - low) * f64::from(n)).sum();
        let middle = above_low / rows / f64::from(high - low);
        let is_count = low == 0 && middle < 0.4 || low == 1 && middle < 0.2;
        let is_far = |(code, _): &&(i32, u64)| if *code > 0 { !is_count } else { *code < 3 * low };
        let codes = self.codes.iter().filter(is_far);
        Some(Stray {
            slot: self.slot,
            scale: [low, high],
            place: codes.clone().next()?.1,
            codes: codes.map(|(code, _)| *code).collect(),
        })
    }
}
