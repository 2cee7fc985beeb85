//! Standard errors, adjusted correlations and parametric tests of classical CCA.
//!
//! The textbook forms assume independent rows, and that one of the sets is multivariate normal.
//! Where rows are unequal, each statistic is divided by a design effect.

use crate::f_tail::f_tail;
use statrs::distribution::{ChiSquared, ContinuousCDF};

/// Lawley's formula divides by a correlation and by differences, which must exceed rounding.
const TIED: f64 = 1e-12;
/// The tail is 0 from here on, and its formula would overflow.
const OVERFLOWING: f64 = 1e290;

/// The parametric side of a classical model. It uses all correlations, however few were kept.
/// A value that is undefined is `None`, as are standard errors and p-values for dependent rows.
///
/// ```
/// # let x: Vec<Vec<f64>> = (0..60).map(|i| vec![f64::from(i), f64::from(i * i % 11)]).collect();
/// # let y: Vec<Vec<f64>> = (0..60).map(|i| vec![f64::from(i + i % 7), f64::from(i % 5)]).collect();
/// use cca_core::{Cca, Estimator, Sets};
///
/// let model = Cca::new().fit(&Sets::pair(&x, &y)?)?;
/// let tests = model.inference().unwrap().sequential_tests();
/// assert!(tests[0].wilks.p.unwrap() < 0.001);
/// # Ok::<(), cca_core::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Inference<'a> {
    correlations: &'a [f64],
    n: f64,
    p: f64,
    q: f64,
    /// For each sequential test, the last serving all later ones; NaN where none is valid.
    design_effects: &'a [f64],
}

/// A statistic with its F approximation.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct FTest {
    /// The statistic.
    pub value: f64,
    /// Its F value; infinite where a correlation is 1.
    pub f: f64,
    /// Degrees of freedom of the numerator.
    pub df1: f64,
    /// Degrees of freedom of the denominator.
    pub df2: f64,
    /// The p-value that holds for these rows: that of `f/design_effect`.
    pub p: Option<f64>,
    /// The p-value of normal theory, whether or not that holds.
    pub textbook_p: Option<f64>,
    /// How far unequal rows widen the statistic's distribution; 1 where the textbook holds.
    pub design_effect: Option<f64>,
}

/// The test that this component's correlation and all later ones are zero.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct SequentialTest {
    /// Wilks' lambda, with Rao's F.
    pub wilks: FTest,
    /// Bartlett's chi-squared, on `wilks.df1` degrees of freedom.
    pub chi2: f64,
    /// Its p-value, with the same design effect.
    pub chi2_p: Option<f64>,
}

/// The four tests that all correlations are zero.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct OverallTests {
    /// Wilks' lambda.
    pub wilks: FTest,
    /// Pillai's trace.
    pub pillai: FTest,
    /// The Hotelling-Lawley trace, with McKeon's F where that is defined.
    pub hotelling_lawley: FTest,
    /// Roy's largest root. Its F is an upper bound, so its p-value is a lower bound.
    pub roy: FTest,
}

/// `1 − r²`, without cancellation near 1.
fn unexplained(r: f64) -> f64 {
    (1.0 - r) * (1.0 + r)
}

fn tail(statistic: f64, tail: impl Fn(f64) -> Option<f64>) -> Option<f64> {
    match statistic {
        OVERFLOWING.. => Some(0.0),
        0.0.. => tail(statistic),
        _ => None,
    }
}

impl<'a> Inference<'a> {
    pub(crate) fn new(
        correlations: &'a [f64],
        rows: usize,
        ranks: [usize; 2],
        design_effects: &'a [f64],
    ) -> Self {
        Self {
            correlations,
            n: rows as f64,
            p: ranks[0] as f64,
            q: ranks[1] as f64,
            design_effects,
        }
    }

    /// All canonical correlations.
    pub fn correlations(&self) -> &'a [f64] {
        self.correlations
    }

    /// `r²/(1 − r²)` for each correlation.
    pub fn eigenvalues(&self) -> Vec<f64> {
        self.correlations.iter().map(|&r| r * r / unexplained(r)).collect()
    }

    /// Each eigenvalue's fraction of their sum.
    pub fn proportions(&self) -> Vec<f64> {
        let eigenvalues = self.eigenvalues();
        let total: f64 = eigenvalues.iter().sum();
        eigenvalues.iter().map(|value| value / total).collect()
    }

    /// `(1 − r²)/√(n − 1)`, times the root of the design effect.
    pub fn std_errors(&self) -> Vec<Option<f64>> {
        self.correlations
            .iter()
            .enumerate()
            .map(|(step, &r)| {
                Some(unexplained(r) * (self.design_effect(step)? / (self.n - 1.0)).sqrt())
            })
            .collect()
    }

    /// Lawley's bias-adjusted correlations, as SAS prints them.
    pub fn adjusted(&self) -> Vec<Option<f64>> {
        let mut ceiling = f64::INFINITY;
        let adjust = |(i, &r): (usize, &f64)| {
            let others = self
                .correlations
                .iter()
                .enumerate()
                .filter(|(j, _)| *j != i)
                .map(|(_, other)| other);
            if r < TIED || others.clone().any(|other| (other - r).abs() < TIED) {
                return None;
            }
            let sum: f64 = others.map(|other| other * other / (r * r - other * other)).sum();
            let bracket = self.p + self.q - 2.0 - r * r + 2.0 * unexplained(r) * sum;
            let adjusted = r - unexplained(r) / (2.0 * (self.n - 1.0) * r) * bracket;
            (self.design_effect(i) == Some(1.0) && adjusted <= r.min(ceiling)).then(|| {
                ceiling = adjusted;
                adjusted
            })
        };
        self.correlations.iter().enumerate().map(adjust).collect()
    }

    fn design_effect(&self, step: usize) -> Option<f64> {
        self.design_effects
            .get(step)
            .or(self.design_effects.last())
            .copied()
            .filter(|effect| *effect >= 1.0)
    }

    /// `ratio` is F without its factor `df2/df1`.
    fn f_test(&self, step: usize, value: f64, ratio: f64, df1: f64, df2: f64) -> FTest {
        let f = if df2 > 0.0 { ratio * df2 / df1 } else { f64::NAN };
        let (design_effect, p_of) =
            (self.design_effect(step), |f| tail(f, |f| Some(f_tail(f, df1, df2))));
        let textbook_p = p_of(f);
        let p = design_effect
            .and_then(|effect| if effect == 1.0 { textbook_p } else { p_of(f / effect) });
        FTest { value, f, df1, df2, p, textbook_p, design_effect }
    }

    pub(crate) fn sequential_test(&self, earlier: usize) -> SequentialTest {
        let log_wilks: f64 = self.correlations[earlier..].iter().map(|r| (-r * r).ln_1p()).sum();
        let (p, q) = (self.p - earlier as f64, self.q - earlier as f64);
        let t = if p * p + q * q > 5.0 {
            ((p * p * q * q - 4.0) / (p * p + q * q - 5.0)).sqrt()
        } else {
            1.0
        };
        let w = self.n - (self.p + self.q + 3.0) / 2.0;
        let chi2 = -w * log_wilks + 0.0;
        SequentialTest {
            wilks: self.f_test(
                earlier,
                log_wilks.exp(),
                (-log_wilks / t).exp_m1() + 0.0,
                p * q,
                w * t - p * q / 2.0 + 1.0,
            ),
            chi2,
            chi2_p: self.design_effect(earlier).and_then(|effect| {
                tail(chi2 / effect, |chi2| Some(ChiSquared::new(p * q).ok()?.sf(chi2)))
            }),
        }
    }

    /// One test for each correlation.
    pub fn sequential_tests(&self) -> Vec<SequentialTest> {
        (0..self.correlations.len()).map(|earlier| self.sequential_test(earlier)).collect()
    }

    /// The four overall tests.
    pub fn overall_tests(&self) -> OverallTests {
        let Self { n, p, q, .. } = *self;
        let (s, h) = (p.min(q), (n - p - q - 2.0) / 2.0);
        let eigenvalues = self.eigenvalues();
        let (pillai, trace): (f64, f64) =
            (self.correlations.iter().map(|r| r * r).sum(), eigenvalues.iter().sum());
        let hotelling_lawley = if h > 1.0 {
            let b = (p + 2.0 * h) * (q + 2.0 * h) / (2.0 * (2.0 * h + 1.0) * (h - 1.0));
            let df2 = 4.0 + (p * q + 2.0) / (b - 1.0);
            self.f_test(0, trace, trace * 2.0 * h / (df2 - 2.0), p * q, df2)
        } else {
            self.f_test(0, trace, trace / s, p * q, 2.0 * (s * h + 1.0))
        };
        OverallTests {
            wilks: self.sequential_test(0).wilks,
            pillai: self.f_test(0, pillai, pillai / (s - pillai), p * q, s * (2.0 * h + s + 1.0)),
            hotelling_lawley,
            roy: self.f_test(0, eigenvalues[0], eigenvalues[0], p.max(q), n - 1.0 - p.max(q)),
        }
    }
}
