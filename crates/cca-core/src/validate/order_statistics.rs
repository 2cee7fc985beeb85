//! Percentile intervals of many quantities, without holding every draw.

use super::Interval;
use super::resample::quantile;
use crate::error::Result;
use crate::memory::ensure_memory;
use faer::Mat;

/// The fraction of draws beyond each end of an interval.
const TAIL: f64 = 0.025;

/// The lowest and highest values of many quantities: all that their percentiles need.
pub(super) struct OrderStatistics {
    keep: usize,
    /// Room for `4·keep` values of each quantity.
    values: Vec<f32>,
    held: Vec<u32>,
    pub seen: Vec<u32>,
}

impl OrderStatistics {
    pub fn new(quantities: usize, draws: usize) -> Result<Self> {
        let keep = (TAIL * draws as f64) as usize + 2;
        ensure_memory(
            "the bootstrap",
            quantities.saturating_mul(2 * keep + 1),
            "ask for fewer components or draws",
        )?;
        Ok(Self {
            keep,
            values: vec![0.0; quantities * 4 * keep],
            held: vec![0; quantities],
            seen: vec![0; quantities],
        })
    }

    pub fn push(&mut self, first: usize, values: impl Iterator<Item = f64>) {
        let keep = self.keep;
        for (quantity, value) in (first..).zip(values) {
            let (room, held) =
                (&mut self.values[quantity * 4 * keep..][..4 * keep], &mut self.held[quantity]);
            if *held as usize == room.len() {
                room.sort_unstable_by(f32::total_cmp);
                room.copy_within(3 * keep.., keep);
                *held = 2 * keep as u32;
            }
            room[*held as usize] = value as f32;
            *held += 1;
            self.seen[quantity] += 1;
        }
    }

    pub fn intervals(mut self, rows: usize, columns: usize) -> Interval<Mat<f64>> {
        let mut ends = Interval {
            low: Mat::full(rows, columns, f64::NAN),
            high: Mat::full(rows, columns, f64::NAN),
        };
        for (quantity, room) in self
            .values
            .chunks_exact_mut(4 * self.keep)
            .enumerate()
            .filter(|(at, _)| self.seen[*at] > 1)
        {
            let (held, seen) =
                (&mut room[..self.held[quantity] as usize], self.seen[quantity] as usize);
            held.sort_unstable_by(f32::total_cmp);
            let at = (quantity % rows, quantity / rows);
            ends.low[at] = quantile(seen, TAIL, |rank| held[rank].into());
            ends.high[at] = quantile(seen, TAIL, |rank| held[held.len() - 1 - rank].into());
        }
        ends
    }
}
