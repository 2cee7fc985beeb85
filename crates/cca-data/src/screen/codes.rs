//! Undeclared codes for a missing value, such as 99 among ratings from 1 to 5.

use crate::read::Batch;
use std::collections::HashMap;

/// The values that a rating scale may take.
const LOWEST: i32 = -5;
const HIGHEST: i32 = 11;
const POINTS: usize = (HIGHEST - LOWEST + 1) as usize;

/// What surveys usually write for "don't know", "refused" and "not asked".
const CODES: [i32; 26] = [
    77, 88, 97, 98, 99, 777, 888, 997, 998, 999, 8888, 9998, 9999, 99999, -7, -8, -9, -77, -88,
    -97, -98, -99, -888, -999, -9999, -99999,
];

/// In a table of many counts, some column's only large value is a code by chance. Codes are
/// believed where at least one in this many of the columns of whole numbers beyond a scale has them.
const BEYOND_CHANCE: usize = 20;

/// A column that holds nothing but a scale's values and codes so far.
struct Candidate {
    slot: usize,
    block: usize,
    counts: [u32; POINTS],
    codes: Vec<Code>,
}

#[derive(Clone, Copy)]
struct Code {
    value: i32,
    /// Where it first stands.
    place: u64,
    count: usize,
}

/// The short range that a column's other values fill.
struct Scale {
    ends: [i32; 2],
    /// They crowd at its low end, as counts do, which may have any tail.
    is_skewed: bool,
    /// Its highest point is too common to be where a tail merely thins out.
    has_ceiling: bool,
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
                    _ if CODES.contains(&whole) => {
                        match column.codes.iter_mut().find(|code| code.value == whole) {
                            Some(code) => code.count += 1,
                            None => column.codes.push(Code { value: whole, place, count: 1 }),
                        }
                    }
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
        let coded = self.candidates.iter().filter(|column| !column.codes.is_empty());
        let scales: Vec<_> = coded.filter_map(|column| Some((column, column.scale()?))).collect();
        // The items of a questionnaire share their scale and their codes.
        let mut items = HashMap::<_, usize>::new();
        for (column, scale) in &scales {
            column
                .codes
                .iter()
                .for_each(|code| *items.entry((scale.ends, code.value)).or_default() += 1);
        }
        let stray = |(column, scale): &(&Candidate, Scale)| {
            let is_believed = |code: &&Code| {
                let shared = items[&(scale.ends, code.value)] > 1;
                match code.value {
                    // Just below a scale such as −3 to 3, a value may be in a tail.
                    -9..0 if scale.ends[0] < 0 => code.value == -9 && code.count > 1,
                    ..0 => true,
                    _ if scale.is_skewed => shared || code.count > 2 && scale.has_ceiling,
                    0..99 => shared || code.count > 1,
                    _ => true,
                }
            };
            let codes = column.codes.iter().filter(is_believed);
            let (place, codes) =
                (codes.clone().next()?.place, codes.map(|code| code.value).collect());
            Some((column.block, Stray { slot: column.slot, scale: scale.ends, place, codes }))
        };
        let strays: Vec<(usize, Stray)> = scales.iter().filter_map(stray).collect();
        let mut found = HashMap::<usize, usize>::new();
        strays.iter().for_each(|(block, _)| *found.entry(*block).or_default() += 1);
        let believed =
            |block| found[&block] * BEYOND_CHANCE > *self.counts.get(&block).unwrap_or(&0);
        strays.into_iter().filter(|(block, _)| believed(*block)).map(|(_, stray)| stray).collect()
    }
}

impl Candidate {
    fn scale(&self) -> Option<Scale> {
        let used: Vec<(i32, f64)> =
            (LOWEST..).zip(self.counts.map(f64::from)).filter(|(_, count)| *count > 0.0).collect();
        let (&(low, _), &(high, at_top)) = (used.first()?, used.last()?);
        let rows: f64 = used.iter().map(|(_, count)| count).sum();
        // In a small sample, one point of a scale may go unused.
        let unused = (high - low + 1) as usize - used.len();
        if used.len() < 2 + unused || unused > 1 || rows < 2.0 * used.len() as f64 {
            return None;
        }
        let above_low: f64 = used.iter().map(|(value, count)| f64::from(value - low) * count).sum();
        // Where the mean lies, from 0 at the low end to 1 at the high one.
        let middle = above_low / rows / f64::from(high - low);
        Some(Scale {
            ends: [low, high],
            is_skewed: low == 0 && middle < 0.4 || low == 1 && middle < 0.2,
            has_ceiling: at_top >= 0.03 * rows,
        })
    }
}
