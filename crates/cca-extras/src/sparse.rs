//! Sparse CCA by penalized matrix decomposition.

use crate::DEFAULT_COMPONENTS;
use crate::iterate::{self, Stop, iterate};
use crate::linear::{Whitened, raw_weights, whiten};
use crate::penalty::numbers;
use crate::threshold::bounded_direction;
use crate::tuning::{Axis, Search};
use cca_core::faer::{ColRef, Mat};
use cca_core::linalg::{dot, reciprocal, scale_rows};
use cca_core::{
    Error, Estimator, Model, Needs, Options, Problem, Result, Schema, Solution, Training, per_set,
};
use std::str::FromStr;

/// The bound `s` in `‖u‖₁ ≤ s·√p`. It runs from `1/√p`, which keeps one variable, to 1, which keeps
/// all.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Sparsity {
    /// One value, or one for each set.
    Given(Vec<f64>),
    /// The best held-out first correlation on a logarithmic grid over the whole range.
    #[default]
    Cv,
}

impl From<f64> for Sparsity {
    fn from(bound: f64) -> Self {
        Self::Given(vec![bound])
    }
}

impl From<[f64; 2]> for Sparsity {
    fn from(bounds: [f64; 2]) -> Self {
        Self::Given(bounds.into())
    }
}

impl FromStr for Sparsity {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let given = || {
            numbers(text).map(Self::Given).ok_or_else(|| {
                Error::option("sparsity", format!("{text:?}"), "a number, one for each set, or cv")
            })
        };
        if text.eq_ignore_ascii_case("cv") { Ok(Self::Cv) } else { given() }
    }
}

/// Sparse CCA (Witten, Tibshirani and Hastie 2009), which selects variables.
///
/// It maximizes `uᵀ·Sxy·v` with `‖u‖₂, ‖v‖₂ ≤ 1` and bounds on `‖u‖₁` and `‖v‖₁`, by alternating
/// soft-thresholding to convergence. Variables that are not selected have weight 0.
#[doc(alias = "PMD", alias = "SCCA")]
#[derive(Debug, Clone, Default)]
pub struct SparseCca {
    options: Options,
    sparsity: Sparsity,
}

impl SparseCca {
    /// With tuned bounds.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the bounds.
    #[must_use]
    pub fn sparsity(self, sparsity: impl Into<Sparsity>) -> Self {
        Self { sparsity: sparsity.into(), ..self }
    }
}

/// Unit vectors for both sets, in scaled units.
type Pair = [Vec<f64>; 2];

/// The scaled cross-covariance less the components found so far. It is never formed.
struct Deflated<'a> {
    problem: &'a Problem<'a>,
    scales: Pair,
    found: Vec<(f64, Pair)>,
}

impl<'a> Deflated<'a> {
    fn new(problem: &'a Problem<'a>) -> Self {
        Self { problem, scales: [0, 1].map(|set| problem.scales(set)), found: Vec::new() }
    }

    /// The criterion's gradient in `set`, given the other set's vector.
    fn gradient(&self, set: usize, other: &[f64]) -> Vec<f64> {
        let mut raw = ColRef::from_slice(other).as_mat().to_owned();
        scale_rows(&mut raw, &self.scales[1 - set]);
        let covariances = self.problem.covariances(set, 1 - set, raw.as_ref());
        let mut gradient: Vec<f64> = covariances
            .col_as_slice(0)
            .iter()
            .zip(&self.scales[set])
            .map(|(value, scale)| value * scale)
            .collect();
        for (strength, pair) in &self.found {
            let along =
                strength * dot(ColRef::from_slice(&pair[1 - set]), ColRef::from_slice(other));
            gradient
                .iter_mut()
                .zip(&pair[set])
                .for_each(|(value, earlier)| *value -= along * earlier);
        }
        gradient
    }

    fn next(
        &self,
        mut pair: Pair,
        bounds: &[f64],
        (limit, tolerance): (usize, f64),
    ) -> Result<(f64, Pair, Stop)> {
        let mut strength = 0.0;
        let stop = iterate(limit, tolerance, &self.problem.options().monitor, || {
            let mut squares = 0.0;
            for set in 0..2 {
                let gradient = self.gradient(set, &pair[1 - set]);
                let Some(next) =
                    bounded_direction(&gradient, bounds[set] * (gradient.len() as f64).sqrt())
                else {
                    continue;
                };
                strength = dot(ColRef::from_slice(&next), ColRef::from_slice(&gradient));
                squares +=
                    next.iter().zip(&pair[set]).map(|(new, old)| (new - old).powi(2)).sum::<f64>();
                pair[set] = next;
            }
            Ok(squares.sqrt())
        })?;
        Ok((strength, pair, stop))
    }

    /// Raw weights, with a column for each pair.
    fn weights(&self, pairs: &[&Pair]) -> Vec<Mat<f64>> {
        let weights = |(set, scales): (usize, &Vec<f64>)| {
            Mat::from_fn(scales.len(), pairs.len(), |j, k| pairs[k][set][j] * scales[j])
        };
        self.scales.iter().enumerate().map(weights).collect()
    }
}

/// The leading singular vectors of the scaled cross-covariance, and the sets' ranks.
fn starts(
    problem: &Problem,
    count: impl Fn(usize) -> Result<usize>,
) -> Result<(Vec<Pair>, Vec<usize>)> {
    let bases = whiten(problem, &[f64::INFINITY; 2])?;
    let whitened = Whitened::of(problem, &bases, false)?;
    let count = count(whitened.sizes[0].min(whitened.sizes[1]))?;
    let mut weights =
        raw_weights(problem, &bases, &whitened.leading_pairs(count, problem.options())?.sets);
    for (set, weights) in weights.iter_mut().enumerate() {
        scale_rows(weights, &problem.scales(set).into_iter().map(reciprocal).collect::<Vec<_>>());
    }
    Ok((
        (0..count).map(|k| [0, 1].map(|set| weights[set].col_as_slice(k).to_vec())).collect(),
        whitened.sizes,
    ))
}

impl Estimator for SparseCca {
    options_accessors!();

    fn needs(&self, schema: &Schema) -> Result<Needs> {
        schema.require_pair("sparse CCA")?;
        if !self.options.pca.is_empty() {
            return Err(Error::option(
                "pca",
                "given",
                "left out, since sparse CCA selects among the original variables",
            ));
        }
        let Sparsity::Given(bounds) = &self.sparsity else {
            return Ok(Needs { folds: true, many_products: true, ..Needs::default() });
        };
        for (bound, block) in per_set("sparsity", bounds, schema)?.into_iter().zip(schema.sets()) {
            let least = (block.width() as f64).sqrt().recip();
            if !(least - 1e-12..=1.0).contains(&bound) {
                let range = format!(
                    "from {} to 1 for the {} variables of set {:?}",
                    (least * 1e4).ceil() / 1e4,
                    block.width(),
                    block.name()
                );
                return Err(Error::option("sparsity", bound, range));
            }
        }
        Ok(Needs { many_products: true, ..Needs::default() })
    }

    fn solve(&self, training: &Training) -> Result<Model> {
        let problem = training.problem;
        let mut solution = Solution { method: "sparse", ..Solution::default() };
        let bounds = match &self.sparsity {
            Sparsity::Given(bounds) => per_set("sparsity", bounds, problem.schema())?,
            Sparsity::Cv => {
                let axis = |block: &cca_core::Block| {
                    Axis::fixed(
                        (0..5)
                            .map(|step| (block.width() as f64).powf(f64::from(-step) / 8.0))
                            .collect(),
                    )
                };
                let axes = problem.schema().sets().iter().map(axis).collect();
                let search = Search {
                    setting: "sparsity",
                    axes,
                    folds: training.folds,
                    options: &self.options,
                };
                let tuned = search.run(
                    |problem| starts(problem, |_| Ok(1)),
                    |problem, (starts, _), grid| {
                        let deflated = Deflated::new(problem);
                        // Held-out correlations are far noisier than this tolerance.
                        let fit = |bounds: &Vec<f64>| {
                            Ok(deflated.next(starts[0].clone(), bounds, (30, 1e-2))?.1)
                        };
                        let pairs: Vec<Pair> = grid.iter().map(fit).collect::<Result<_>>()?;
                        Ok(deflated.weights(&pairs.iter().collect::<Vec<_>>()))
                    },
                );
                tuned?.record(&mut solution)
            }
        };
        let (starts, ranks) =
            starts(problem, |available| training.components(available, DEFAULT_COMPONENTS))?;
        let (mut deflated, mut stops) = (Deflated::new(problem), Vec::new());
        for start in starts {
            let (strength, pair, stop) = deflated.next(start, &bounds, (10_000, 1e-8))?;
            deflated.found.push((strength, pair));
            stops.push(stop);
        }
        let (criterion, pairs): (Vec<f64>, Vec<&Pair>) =
            deflated.found.iter().map(|(strength, pair)| (*strength, pair)).unzip();
        let counts = (0..2).flat_map(|set| (0..pairs.len()).map(move |k| (set, k)));
        solution.tables.push(
            cca_core::Table::new("selected", "Variables selected")
                .text("set", counts.clone().map(|(set, _)| problem.schema().sets()[set].name()))
                .count("component", counts.clone().map(|(_, k)| k + 1))
                .count(
                    "variables",
                    counts.map(|(set, k)| {
                        pairs[k][set].iter().filter(|weight| **weight != 0.0).count()
                    }),
                ),
        );
        iterate::record(&stops, &mut solution);
        solution.parameters.push(("sparsity", bounds));
        problem.finish(Solution { criterion, ranks, ..solution }, deflated.weights(&pairs))
    }
}
