//! Soft-thresholding to an exact bound on the 1-norm.

/// The relative rounding of the sums; a norm within it meets its bound.
const SUM_ROUNDING: f64 = 1e-14;
/// A bound that was computed as the root of a whole number is within this of it.
const BOUND_ROUNDING: f64 = 1e-9;
/// A smaller remainder would select a variable by rounding alone.
const LEAST_WEIGHT: f64 = 1e-8;

/// The count, sum and sum of squares of some depths below the largest magnitude.
/// Measured from there, nearly equal magnitudes lose no digits.
#[derive(Clone, Copy, Default)]
struct Depths(f64, f64, f64);

impl Depths {
    fn with(self, depths: &[f64]) -> Self {
        depths.iter().fold(self, |Self(count, sum, squares), below| {
            Self(count + 1.0, sum + below, squares + below * below)
        })
    }

    /// Whether the magnitudes, cut at `depth` below the largest, have a 1-norm above `bound`
    /// times their 2-norm.
    fn exceed(self, depth: f64, bound: f64) -> bool {
        let Self(count, sum, squares) = self;
        (count * depth - sum).powi(2)
            > bound
                * bound
                * (count * depth * depth - 2.0 * depth * sum + squares)
                * (1.0 + SUM_ROUNDING)
    }
}

/// The fewest magnitudes of a unit vector whose sum is `bound`. Any such vector is best where more
/// variables tie for the largest gradient than the bound has room for.
fn among_ties(bound: f64) -> impl Iterator<Item = f64> {
    let full = (bound * bound + BOUND_ROUNDING).floor();
    let size = (bound + ((full + 1.0 - bound * bound) / full).sqrt()) / (full + 1.0);
    let rest = Some(bound - full * size).filter(|rest| *rest > LEAST_WEIGHT);
    std::iter::repeat_n(size, full as usize).chain(rest)
}

/// The unit vector `u` with `‖u‖₁ ≤ bound` that maximizes `uᵀ·gradient`; none if that is zero.
pub(crate) fn bounded_direction(gradient: &[f64], bound: f64) -> Option<Vec<f64>> {
    let largest = gradient.iter().fold(0.0, |largest, value| value.abs().max(largest));
    if !largest.is_normal() {
        return None;
    }
    let below = |value: &f64| 1.0 - value.abs() / largest;
    let mut depths: Vec<f64> = gradient.iter().map(below).collect();
    // The tightest bound keeps exactly one variable, whatever its rounding.
    let mut depth = if bound < 1.0 + BOUND_ROUNDING { 0.0 } else { 1.0 };
    if depth > 0.0 && Depths::default().with(&depths).exceed(depth, bound) {
        // Halve the undecided depths until it is known which survive.
        let (mut kept, mut undecided, mut shallowest) =
            (Depths::default(), depths.as_mut_slice(), 0.0);
        while !undecided.is_empty() {
            let (smaller, middle, larger) =
                undecided.select_nth_unstable_by(undecided.len() / 2, f64::total_cmp);
            let with_smaller = kept.with(smaller);
            if with_smaller.exceed(*middle, bound) {
                (undecided, depth) = (smaller, *middle);
            } else {
                (undecided, kept, shallowest) = (larger, with_smaller.with(&[*middle]), *middle);
            }
        }
        let Depths(count, sum, squares) = kept;
        let spread = ((count * squares - sum * sum).max(0.0) / (count - bound * bound)).sqrt();
        depth = ((sum + bound * spread) / count).max(shallowest).min(depth);
    }
    let mut direction: Vec<f64> =
        gradient.iter().map(|value| (depth - below(value)).max(0.0).copysign(*value)).collect();
    if depth <= 0.0 {
        let tied = direction.iter_mut().zip(gradient).filter(|(_, value)| below(value) == 0.0);
        tied.zip(among_ties(bound))
            .for_each(|((entry, value), size)| *entry = size.copysign(*value));
    }
    let length = direction.iter().map(|entry| entry * entry).sum::<f64>().sqrt();
    direction.iter_mut().for_each(|entry| *entry /= length);
    Some(direction)
}

#[cfg(test)]
mod tests {
    use super::bounded_direction;

    #[test]
    fn meets_the_bound_exactly() {
        let gradient: Vec<f64> =
            (0..200).map(|i| f64::from(i * 37 % 101 - 50) + f64::from(i) / 1e3).collect();
        for bound in [1.0, 1.2, 2.0, 5.5, 11.0] {
            let direction = bounded_direction(&gradient, bound).unwrap();
            assert!(
                (direction.iter().map(|u| u.abs()).sum::<f64>() - bound).abs() < 1e-9,
                "{bound}"
            );
            assert!((direction.iter().map(|u| u * u).sum::<f64>() - 1.0).abs() < 1e-12);
        }
    }

    #[test]
    fn ties_reach_the_largest_value_that_the_bound_allows() {
        let gradient = [3.0, -3.0, 1.0, 3.0, 3.0];
        for bound in [1.1, 1.35, 2f64.sqrt(), 1.6, 1.9, 2.0] {
            let direction = bounded_direction(&gradient, bound).unwrap();
            let value: f64 = direction.iter().zip(gradient).map(|(u, g)| u * g).sum();
            assert!((value - 3.0 * bound).abs() < 1e-9, "{bound}: {direction:?}");
        }
    }

    #[test]
    fn the_tightest_bound_keeps_one_variable_also_among_ties() {
        assert_eq!(bounded_direction(&[1.0, -3.0, 2.0], 1.0).unwrap(), [0.0, -1.0, 0.0]);
        assert_eq!(bounded_direction(&[3.0, 3.0, 2.0], 1.0).unwrap(), [1.0, 0.0, 0.0]);
        assert_eq!(bounded_direction(&[0.0, 0.0], 1.0), None);
    }
}
