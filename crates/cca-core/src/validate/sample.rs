//! A sample of the rows that are summarized, for the checks that moments cannot serve.

use super::partition::SlicedRows;
use crate::error::Result;
use crate::input::{Schema, Sets, View};
use crate::pick::Pick;
use crate::random::{Purpose, hash};
use crate::sampling::{Design, Finding};
use faer::MatMut;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// The fewest and the most rows that a full sample has, whatever their width.
const ROWS: [usize; 2] = [2000, 100_000];
/// Serial rows are sampled in stretches of this many, so that they can be prewhitened.
const STRETCH: u64 = 128;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Tag {
    hash: u64,
    slice: u32,
    unit: u64,
    number: u64,
    weight: f64,
}

/// The rows whose hash is under a bound, which falls whenever they are too many.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Sample {
    most_cells: usize,
    bound: u64,
    /// Row by row.
    values: Vec<f64>,
    tags: Vec<Tag>,
}

impl Sample {
    pub fn new(most_cells: usize) -> Self {
        Self { most_cells, bound: u64::MAX, values: Vec::new(), tags: Vec::new() }
    }

    pub fn emptied(&self) -> Self {
        Self::new(self.most_cells)
    }

    /// Whether it has rows of this width, in slices below this count.
    pub fn is_sound(&self, width: usize, slices: usize) -> bool {
        self.values.len() == self.tags.len().saturating_mul(width)
            && self.values.iter().all(|value| value.is_finite())
            && self.tags.iter().all(|tag| {
                (tag.slice as usize) < slices && tag.weight > 0.0 && tag.weight.is_finite()
            })
    }

    /// Offers rows with their slices. The first of them has the number `first`.
    pub fn offer(&mut self, sets: &Sets, rows: Pick, slices: &[u32], first: u64, seed: u64) {
        let (sampling, width) = (&sets.sampling, sets.schema.width());
        let stretch = if sampling.finding.is_serial() { STRETCH } else { 1 };
        let (mut chosen, old) = (Vec::new(), self.values.len());
        for ((row, &slice), offset) in rows.iter().zip(slices).zip(0..) {
            let place = first.wrapping_add(offset);
            let hash = hash(seed, Purpose::Sample, place / stretch);
            if hash <= self.bound {
                let number =
                    sampling.numbers.as_ref().map_or(place.wrapping_add(1), |numbers| numbers[row]);
                let (unit, weight) = (sampling.unit(row).unwrap_or(place), sampling.weight(row));
                self.tags.push(Tag { hash, slice, unit, number, weight });
                chosen.push(row);
            }
        }
        self.values.resize(old + chosen.len() * width, 0.0);
        let into = MatMut::from_row_major_slice_mut(&mut self.values[old..], chosen.len(), width);
        sets.copy_shifted(Pick::List(&chosen), &vec![0.0; width], into);
        self.shrink(width);
    }

    /// Adds the rows of `other`, whose slices are renamed by `slice`.
    pub fn merge(&mut self, other: Self, width: usize, slice: impl Fn(u32) -> u32) {
        self.values.extend(other.values);
        self.tags.extend(other.tags.into_iter().map(|tag| Tag { slice: slice(tag.slice), ..tag }));
        self.bound = self.bound.min(other.bound);
        self.shrink(width);
    }

    fn shrink(&mut self, width: usize) {
        let under = |bound: u64| self.tags.iter().filter(|tag| tag.hash <= bound).count();
        while under(self.bound) > (self.most_cells / width).clamp(ROWS[0], ROWS[1]) {
            self.bound -= self.bound.div_ceil(3);
        }
        let kept = (0..self.tags.len()).filter(|&row| self.tags[row].hash <= self.bound);
        for (to, from) in kept.enumerate().filter(|(to, from)| to != from) {
            self.values.copy_within(from * width..(from + 1) * width, to * width);
        }
        self.tags.retain(|tag| tag.hash <= self.bound);
        self.values.truncate(self.tags.len() * width);
    }

    pub fn rows(
        &self,
        schema: &Arc<Schema>,
        design: Design,
        finding: Finding,
    ) -> Result<SlicedRows<'_>> {
        let mut sets =
            Sets::side_by_side(schema.clone(), View::row_major(&self.values, schema.width())?)?;
        let (sampling, tags) = (&mut sets.sampling, self.tags.iter());
        sampling.weights = design.weighted.then(|| tags.clone().map(|tag| tag.weight).collect());
        sampling.groups = design.grouped.then(|| tags.clone().map(|tag| tag.unit).collect());
        sampling.numbers = Some(tags.clone().map(|tag| tag.number).collect());
        sampling.finding = finding;
        Ok(SlicedRows { sets, slices: tags.map(|tag| tag.slice).collect() })
    }
}
