//! The upper tail of the F distribution at any degrees of freedom.
//!
//! statrs stops its continued fraction after 140 terms, which is too few from some hundreds of
//! variables in each set.

use statrs::function::gamma::ln_gamma;
use std::f64::consts::TAU;

/// Stands in for a denominator of 0, as in the modified Lentz method.
const TINY: f64 = 1e-300;

/// `P(F > f)`, which is the regularized incomplete beta function `I_x(df2/2, df1/2)` at
/// `x = df2/(df2 + df1·f)`.
pub(crate) fn f_tail(f: f64, df1: f64, df2: f64) -> f64 {
    let (a, b, total) = (df2 / 2.0, df1 / 2.0, df2 + df1 * f);
    let (x, y) = (df2 / total, df1 * f / total);
    if f == 0.0 || x == 0.0 {
        return f64::from(f == 0.0);
    }
    // xᵃ·yᵇ/B(a, b), about the mode, where the large logarithms cancel exactly (Loader 2000).
    let ln_x = match df1 * (1.0 - f) / total {
        change if change > -0.5 => change.ln_1p(),
        _ => ((df1 + df2) / total).ln(),
    };
    let corrections = stirling_error(a + b) - stirling_error(a) - stirling_error(b);
    let front = (a * b / (a + b) / TAU).sqrt() * ((a + b) * ln_x + b * f.ln() + corrections).exp();
    match x < (a + 1.0) / (a + b + 2.0) {
        true => front * continued_fraction(a, b, x) / a,
        false => 1.0 - front * continued_fraction(b, a, y) / b,
    }
}

/// `ln Γ(z)` less Stirling's approximation of it.
fn stirling_error(z: f64) -> f64 {
    if z < 30.0 {
        return ln_gamma(z) - ((z - 0.5) * z.ln() - z + TAU.ln() / 2.0);
    }
    let square = z * z;
    (1.0 / 12.0 - (1.0 / 360.0 - (1.0 / 1260.0 - 1.0 / 1680.0 / square) / square) / square) / z
}

/// `1/(1 + d₁/(1 + d₂/(1 + …)))` of DLMF 8.17.22, by Lentz's method.
fn continued_fraction(a: f64, b: f64, x: f64) -> f64 {
    let nonzero = |value: f64| if value == 0.0 { TINY } else { value };
    let (mut value, mut c, mut d) = (1.0, 1.0, 0.0);
    // It needs terms of the order of √max(a, b).
    for m in (0..200 + 4 * a.max(b).sqrt() as u64).map(|m| m as f64) {
        let odd = -(a + m) * (a + b + m) * x / ((a + 2.0 * m) * (a + 2.0 * m + 1.0));
        let even = (m + 1.0) * (b - m - 1.0) * x / ((a + 2.0 * m + 1.0) * (a + 2.0 * m + 2.0));
        let before = value;
        for term in [odd, even] {
            (c, d) = (nonzero(1.0 + term / c), nonzero(1.0 + term * d).recip());
            value *= c * d;
        }
        if (value / before - 1.0).abs() <= 2.0 * f64::EPSILON {
            break;
        }
    }
    value.recip()
}

#[cfg(test)]
mod tests {
    use super::f_tail;

    /// From `scipy.stats.f.sf` of SciPy 1.17.1.
    #[test]
    fn agrees_with_scipy_at_any_degrees_of_freedom() {
        for (f, df1, df2, expected) in [
            (1.0001, 640_000.0, 3.2e7, 0.47743945499022244),
            (0.9999, 640_000.0, 8e8, 0.5223128694643113),
            (1.004, 640_000.0, 1e6, 0.038882650054603375),
            (1.05, 640_000.0, 1e6, 1.1256579805412172e-103),
            (4.5, 1.0, 1e7, 0.0338948780540634),
            (0.3, 1.0, 1e9, 0.5838824208926126),
            (2.5, 3.0, 17.5, 0.09324992632762566),
            (0.001, 2.0, 3.0, 0.999000832685671),
            (161.4, 1.0, 1.0, 0.050007348139564305),
        ] {
            let found = f_tail(f, df1, df2);
            assert!((found / expected - 1.0).abs() < 1e-9, "{found} for {expected}");
        }
        assert_eq!([f_tail(0.0, 2.0, 3.0), f_tail(1e4, 4.0, 650.0)], [1.0, 0.0]);
    }
}
