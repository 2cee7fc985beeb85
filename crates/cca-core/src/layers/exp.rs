//! The exponential in a form that compiles to vector instructions. The standard library's is a
//! call for each number, which would take half the time of a kernel fit.

/// `ln 2` in two parts, of which the first times a whole number is exact.
const LN_2: [f64; 2] = [6.931_471_803_691_238e-1, 1.908_214_929_270_587_7e-10];

/// Adding this rounds to a whole number, and leaves that in the lowest bits.
const ROUNDER: f64 = (3_u64 << 51) as f64;

/// `1/k!`, as far as it matters within `±ln 2 / 2`.
const TAYLOR: [f64; 14] = {
    let (mut terms, mut k) = ([1.0; 14], 1);
    while k < terms.len() {
        terms[k] = terms[k - 1] / k as f64;
        k += 1;
    }
    terms
};

/// `eˣ` for `x ≤ 0`, within two units in the last place; 0 where that would be subnormal.
#[inline(always)]
pub(super) fn exp(x: f64) -> f64 {
    let rounded = x * std::f64::consts::LOG2_E + ROUNDER;
    let halvings = rounded - ROUNDER;
    let rest = x - halvings * LN_2[0] - halvings * LN_2[1];
    let series = TAYLOR.iter().rfold(0.0, |sum, term| sum * rest + term);
    let power = f64::from_bits(rounded.to_bits().wrapping_add(1023) << 52);
    if x < -708.0 { 0.0 } else { series * power }
}

#[cfg(test)]
mod tests {
    use super::exp;

    #[test]
    fn agrees_with_the_standard_library() {
        for step in 0..400_000 {
            let x = -708.0 * (f64::from(step) / 400_000.0).powi(3);
            assert!(exp(x).to_bits().abs_diff(x.exp().to_bits()) <= 2, "{x}");
        }
        assert_eq!([0.0, -709.0, -1e300, f64::NEG_INFINITY].map(exp), [1.0, 0.0, 0.0, 0.0]);
    }
}
