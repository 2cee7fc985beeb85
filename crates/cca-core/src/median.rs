//! The weighted median.

/// A sum of weights this near to half the total reaches it, whatever the order of the sum.
const ROUNDING: f64 = 1e-12;

/// The median of values that come with their weights; 0 if there are none. It reorders them.
pub fn weighted_median(present: &mut [(f64, f64)]) -> f64 {
    let Some(&(first, first_weight)) = present.first() else { return 0.0 };
    let by_value = |a: &(f64, f64), b: &(f64, f64)| a.0.total_cmp(&b.0);
    if present.iter().all(|(_, weight)| *weight == first_weight) {
        let (below, above) = ((present.len() - 1) / 2, present.len() / 2);
        let mut ranked = |rank| present.select_nth_unstable_by(rank, by_value).1.0;
        return ranked(below).midpoint(ranked(above));
    }
    present.sort_unstable_by(by_value);
    let total: f64 = present.iter().map(|(_, weight)| weight).sum();
    let reaching = |fraction: f64| {
        let mut sum = 0.0;
        present
            .iter()
            .find(|(_, weight)| {
                sum += weight;
                sum >= fraction * total
            })
            .map_or(first, |(value, _)| *value)
    };
    reaching(0.5 - ROUNDING).midpoint(reaching(0.5 + ROUNDING))
}
