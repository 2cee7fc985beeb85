//! The held-out rows of one repeat, fold after fold, and the units in which their terms are summed.

use super::FoldScores;
use crate::sampling::{Finding, Sampling, positions};
use fnv::FnvHashMap;
use std::ops::Range;

/// The mean of fewer rows would take much of their variation with it.
pub(super) const ROWS_TO_CENTRE: usize = 4;
/// A run this long is centred by itself, which removes any drift that is slower than the runs.
const LONG_RUN: usize = 32;
/// The mean of fewer cycles is too noisy to subtract; prewhitening alone serves those.
const FEWEST_CYCLES: usize = 4;

pub(super) struct Layout {
    pub weights: Vec<f64>,
    /// The rows that are centred together: those of a fold, or of a long run.
    pub blocks: Vec<Range<usize>>,
    /// For serial rows, the unbroken stretches.
    pub stretches: Vec<Range<usize>>,
    /// The rows of each fold that are at the same point of a cycle.
    phases: Vec<Vec<usize>>,
    /// Each row's unit, numbered block after block; empty where each row is its own.
    unit_of_row: Vec<u32>,
    /// The units of each block.
    units: Vec<Range<usize>>,
}

fn ranges(lengths: impl Iterator<Item = usize>) -> Vec<Range<usize>> {
    let next = |end: &mut usize, length| Some(std::mem::replace(end, *end + length)..*end);
    lengths.scan(0, next).collect()
}

impl Layout {
    /// Serial rows that will be `prewhitened` need only short units.
    pub fn new(sampling: &Sampling, folds: &[FoldScores], prewhitened: bool) -> Self {
        let rows: Vec<usize> = folds.iter().flat_map(|fold| &fold.rows).copied().collect();
        let mut blocks = ranges(folds.iter().map(|fold| fold.rows.len()));
        let mut keys: Vec<u64> = rows.iter().map_while(|&row| sampling.unit(row)).collect();
        let (mut stretches, mut phases) = (Vec::new(), Vec::new());
        if let (Finding::Serial { run, period, .. }, true) = (sampling.finding, prewhitened) {
            for fold in
                blocks.iter().filter(|fold| period > 1 && fold.len() / FEWEST_CYCLES >= period)
            {
                let phase =
                    fold.clone().map(|at| (sampling.number(rows[at]) % period as u64) as usize);
                phases.extend(
                    positions(phase)
                        .into_iter()
                        .map(|own| own.into_iter().map(|at| fold.start + at).collect()),
                );
            }
            let unbroken =
                |a: &usize, b: &usize| *b == a + 1 && sampling.unit(*a) == sampling.unit(*b);
            stretches = ranges(
                folds.iter().flat_map(|fold| fold.rows.chunk_by(unbroken)).map(<[usize]>::len),
            );
            // The rate that is best for the variance of a mean (Hall, Horowitz and Jing 1995).
            let short = (rows.len() as f64).cbrt().ceil() as usize;
            let starts = stretches
                .iter()
                .flat_map(|rows| rows.clone().map(|at| at - (at - rows.start) % short));
            keys = starts.map(|start| start as u64).collect();
            blocks = if run >= LONG_RUN { stretches.clone() } else { blocks };
        }
        let mut layout = Self {
            weights: rows.iter().map(|&row| sampling.weight(row)).collect(),
            units: blocks.clone(),
            blocks,
            stretches,
            phases,
            unit_of_row: Vec::new(),
        };
        if !keys.is_empty() {
            layout.number_units(&keys);
        }
        layout
    }

    fn number_units(&mut self, keys: &[u64]) {
        let (mut numbers, mut first) = (FnvHashMap::default(), 0);
        for (rows, units) in self.blocks.iter().zip(&mut self.units) {
            for key in &keys[rows.clone()] {
                let next = (first + numbers.len()) as u32;
                self.unit_of_row.push(*numbers.entry(*key).or_insert(next));
            }
            *units = first..first + std::mem::take(&mut numbers).len();
            first = units.end;
        }
    }

    /// Subtracts the mean cycle, of which prewhitening would leave a trace that many rows confirm.
    pub fn remove_cycle(&self, scores: &mut [f64]) {
        for rows in &self.phases {
            let mean = rows.iter().map(|&row| scores[row]).sum::<f64>() / rows.len() as f64;
            rows.iter().for_each(|&row| scores[row] -= mean);
        }
    }

    pub fn unit_count(&self) -> usize {
        self.units.last().map_or(0, |units| units.end)
    }

    /// Each unit's sum of its rows' terms.
    pub fn unit_sums(&self, terms: Vec<f64>) -> Vec<f64> {
        if self.unit_of_row.is_empty() {
            return terms;
        }
        let mut sums = vec![0.0; self.unit_count()];
        self.unit_of_row.iter().zip(terms).for_each(|(&unit, term)| sums[unit as usize] += term);
        sums
    }

    /// The units of each block, and the factor that makes up for the variance that centring took.
    pub fn units_by_block(&self) -> impl Iterator<Item = (Range<usize>, f64)> {
        self.units.iter().zip(&self.blocks).map(|(units, rows)| {
            let (count, is_centred) = (units.len() as f64, rows.len() >= ROWS_TO_CENTRE);
            (units.clone(), if is_centred && count > 1.0 { count / (count - 1.0) } else { 1.0 })
        })
    }
}
