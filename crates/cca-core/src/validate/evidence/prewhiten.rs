//! Prewhitening: a series less what its own past predicts (Haugh 1976).
//!
//! Two unrelated series can correlate strongly, but their innovations cannot.

use crate::linalg::dot;
use faer::ColRef;
use std::ops::Range;

/// Longer than a year of weeks.
const HIGHEST_ORDER: usize = 64;

/// The forward and backward errors of prediction, in unbroken stretches of a series.
struct Lattice<'a> {
    forward: Vec<f64>,
    backward: Vec<f64>,
    stretches: &'a [Range<usize>],
    order: usize,
}

impl<'a> Lattice<'a> {
    fn new(values: &[f64], stretches: &'a [Range<usize>]) -> Self {
        Self { forward: values.into(), backward: values.into(), stretches, order: 0 }
    }

    /// The errors that the next order pairs. Backward ones stand at the first row that they use.
    fn paired(&self) -> impl Iterator<Item = (Range<usize>, Range<usize>)> + use<'a> {
        let lag = self.order + 1;
        self.stretches
            .iter()
            .filter(move |rows| rows.len() > lag)
            .map(move |rows| (rows.start + lag..rows.end, rows.start..rows.end - lag))
    }

    /// Burg's estimate of the next partial autocorrelation, and the number of its terms.
    fn reflection(&self) -> (f64, usize) {
        let (mut cross, mut squares, mut terms) = (0.0, 0.0, 0);
        for (late, early) in self.paired() {
            terms += late.len();
            let (a, b) = (
                ColRef::from_slice(&self.forward[late]),
                ColRef::from_slice(&self.backward[early]),
            );
            (cross, squares) = (cross + 2.0 * dot(a, b), squares + dot(a, a) + dot(b, b));
        }
        (if squares > 0.0 { cross / squares } else { 0.0 }, terms)
    }

    fn advance(&mut self, reflection: f64) {
        for (late, early) in self.paired() {
            for (a, b) in self.forward[late].iter_mut().zip(&mut self.backward[early]) {
                (*a, *b) = (*a - reflection * *b, *b - reflection * *a);
            }
        }
        self.order += 1;
    }
}

/// Replaces `values` by the errors of the autoregression that has the best AIC, and returns its
/// order. So many values at the start of each stretch have no full past, and must not be used.
pub(super) fn prewhiten(values: &mut Vec<f64>, stretches: &[Range<usize>]) -> usize {
    let typical =
        stretches.iter().map(|rows| rows.len().pow(2)).sum::<usize>() / values.len().max(1);
    let (mut lattice, mut criterion) = (Lattice::new(values, stretches), 0.0);
    let (mut reflections, mut best) = (Vec::new(), (0.0, 0));
    for order in 1..=HIGHEST_ORDER.min(typical / 2) {
        let (reflection, terms) = lattice.reflection();
        criterion += terms as f64 * (1.0 - reflection * reflection).max(f64::EPSILON).ln() + 2.0;
        best = if criterion < best.0 { (criterion, order) } else { best };
        reflections.push(reflection);
        lattice.advance(reflection);
    }
    let mut lattice = Lattice::new(values, stretches);
    reflections[..best.1].iter().for_each(|reflection| lattice.advance(*reflection));
    *values = lattice.forward;
    best.1
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{Purpose, hash};

    #[test]
    fn the_innovations_of_a_seasonal_series_are_recovered() {
        let shocks: Vec<f64> = (0..6000)
            .map(|at| hash(0, Purpose::Sample, at) as f64 / u64::MAX as f64 - 0.5)
            .collect();
        let mut series = shocks.clone();
        (12..6000).for_each(|at| series[at] += 0.3 * series[at - 1] + 0.6 * series[at - 12]);
        let order = prewhiten(&mut series, &[0..3000, 3000..6000]);
        let error: f64 = (3000 + order..6000).map(|at| (series[at] - shocks[at]).powi(2)).sum();
        assert!(order >= 12 && error / 3000.0 < 1e-3, "{order}, {error}");
    }
}
