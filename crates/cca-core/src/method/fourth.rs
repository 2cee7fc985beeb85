//! The fourth moments that the analytic ridge needs, from a second look at the rows.

use super::Problem;
use crate::input::Sets;
use crate::pick::Pick;
use crate::prepare::Preparation;
use crate::threads::{chunks, fan_out};

/// For each set, the weighted sum over rows of `Σ zᵢ²zⱼ²` over `i ≠ j`.
#[derive(Debug, Clone)]
pub(crate) struct FourthMoments {
    preparation: Preparation,
    scales: Vec<Vec<f64>>,
    pub sums: Vec<f64>,
    weight: f64,
}

impl Problem<'_> {
    pub(crate) fn fourth_moments(&self) -> FourthMoments {
        let sets = self.schema().sets;
        FourthMoments {
            preparation: self.preparation.clone(),
            scales: (0..sets).map(|set| self.scales_if(set, true)).collect(),
            sums: vec![0.0; sets],
            weight: self.first_moments.weight,
        }
    }
}

impl FourthMoments {
    pub fn push(&mut self, sets: &Sets, rows: Pick) {
        for (set, scales) in self.scales.iter().enumerate() {
            let blocks = chunks(rows.len(), ((1 << 15) / scales.len()).clamp(8, 256));
            let sums = fan_out(blocks, 8 * rows.len() * scales.len(), |block| {
                let rows = rows.part(block);
                let values = self.preparation.residuals(sets, set, rows);
                // Per row: the sum of the squares so far, and of their products in pairs.
                let (mut squares, mut pairs) = (vec![0.0; rows.len()], vec![0.0; rows.len()]);
                for (j, scale) in scales.iter().enumerate() {
                    for ((squares, pairs), value) in
                        squares.iter_mut().zip(&mut pairs).zip(values.col_as_slice(j))
                    {
                        let square = (value * scale).powi(2);
                        *pairs += square * *squares;
                        *squares += square;
                    }
                }
                rows.iter()
                    .zip(pairs)
                    .map(|(row, pairs)| 2.0 * sets.weight(row) * pairs)
                    .sum::<f64>()
            });
            self.sums[set] += sums.iter().sum::<f64>();
        }
    }

    pub fn means(&self) -> Vec<f64> {
        self.sums.iter().map(|sum| sum / self.weight).collect()
    }
}
