//! Sparse CCA by penalized matrix decomposition.

use crate::given::Given;
use crate::iterate::{self, Stop, iterate};
use crate::linear::{DEFAULT_COMPONENTS, Whitened, raw_weights, whiten};
use crate::penalty::numbers;
use crate::threshold::bounded_direction;
use crate::tuning::{Axis, Search};
use cca_core::faer::{ColRef, Mat};
use cca_core::linalg::{dot, reciprocal, scale_rows};
use cca_core::method::{Declaration, Needs, Options, Problem, Solution, Tags, Training, per_set};
use cca_core::setting::{SettingList, SettingValue};
use cca_core::table::Table;
use cca_core::{Error, Estimator, Model, Result, Schema};
use std::str::FromStr;

/// The most iterations, and the change at which they end. Held-out correlations are far noisier.
const WHILE_TUNING: (usize, f64) = (30, 1e-2);
/// The same for the fit, whose criterion is then exact to rounding.
const TO_CONVERGENCE: (usize, f64) = (10_000, 1e-8);
/// The tightest bound may have been copied from a report, which rounds it.
const ROUNDED_BOUND: f64 = 0.999;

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
///
/// ```
/// # let x: Vec<Vec<f64>> = (0..60).map(|i| vec![f64::from(i), f64::from(i * i % 11)]).collect();
/// # let y: Vec<Vec<f64>> = (0..60).map(|i| vec![f64::from(i + i % 7), f64::from(i % 5)]).collect();
/// use cca_core::{Estimator, Sets};
/// use cca_extras::SparseCca;
///
/// let model = SparseCca::new().sparsity(0.5_f64.sqrt()).fit(&Sets::pair(&x, &y)?)?;
/// assert_eq!(model.x().weights().unwrap()[(1, 0)], 0.0);
/// # Ok::<(), cca_core::Error>(())
/// ```
#[doc(alias = "PMD", alias = "SCCA")]
#[derive(Debug, Clone, Default)]
pub struct SparseCca {
    options: Options,
    sparsity: Sparsity,
}

impl SparseCca {
    pub(crate) const DECLARATION: Declaration = Declaration::new("sparse", "Sparse CCA")
        .tagged(Tags { selects_variables: true, ..Tags::NONE });

    /// With tuned bounds.
    pub fn new() -> Self {
        Self::default()
    }

    pub(crate) fn from_given(given: &Given) -> Result<Self> {
        Ok(Self::new().sparsity(given.one::<Sparsity>("sparsity")?.unwrap_or_default()))
    }

    /// Sets the bounds.
    #[must_use]
    pub fn sparsity(self, sparsity: impl Into<Sparsity>) -> Self {
        Self { sparsity: sparsity.into(), ..self }
    }
}

/// Unit vectors for both sets, in scaled units.
type Pair = [Vec<f64>; 2];

fn inner(a: &[f64], b: &[f64]) -> f64 {
    dot(ColRef::from_slice(a), ColRef::from_slice(b))
}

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

    /// The criterion's gradient in `set` at each of the pairs. Together they take one pass over
    /// the data.
    fn gradients(&self, set: usize, pairs: &[&Pair]) -> Mat<f64> {
        let other = 1 - set;
        let raw = self.weights_of(other, pairs);
        let mut gradients = self.problem.covariances(set, other, raw.as_ref());
        scale_rows(&mut gradients, &self.scales[set]);
        for (k, pair) in pairs.iter().enumerate() {
            for (strength, earlier) in &self.found {
                let along = strength * inner(&earlier[other], &pair[other]);
                let cells = gradients.col_as_slice_mut(k).iter_mut().zip(&earlier[set]);
                cells.for_each(|(value, earlier)| *value -= along * earlier);
            }
        }
        gradients
    }

    /// The next component under each of the bounds, with its strength.
    fn next(
        &self,
        start: &Pair,
        bounds: &[Vec<f64>],
        (limit, tolerance): (usize, f64),
    ) -> Result<(Vec<(f64, Pair)>, Stop)> {
        let mut all = vec![(0.0, start.clone()); bounds.len()];
        let mut moving: Vec<usize> = (0..bounds.len()).collect();
        let stop = iterate(limit, tolerance, &self.problem.options().monitor, || {
            let mut squares = vec![0.0; bounds.len()];
            for set in 0..2 {
                let pairs: Vec<&Pair> = moving.iter().map(|&point| &all[point].1).collect();
                let gradients = self.gradients(set, &pairs);
                for (k, &point) in moving.iter().enumerate() {
                    let (gradient, (strength, pair)) = (gradients.col_as_slice(k), &mut all[point]);
                    let bound = (bounds[point][set] * (gradient.len() as f64).sqrt()).max(1.0);
                    let Some(next) = bounded_direction(gradient, bound) else { continue };
                    *strength = inner(&next, gradient);
                    let changes = next.iter().zip(&pair[set]).map(|(new, old)| (new - old).powi(2));
                    squares[point] += changes.sum::<f64>();
                    pair[set] = next;
                }
            }
            moving.retain(|&point| squares[point].sqrt() > tolerance);
            Ok(squares.into_iter().fold(0.0, f64::max).sqrt())
        })?;
        Ok((all, stop))
    }

    fn weights_of(&self, set: usize, pairs: &[&Pair]) -> Mat<f64> {
        let mut weights = Mat::zeros(self.scales[set].len(), pairs.len());
        for (k, pair) in pairs.iter().enumerate() {
            weights.col_as_slice_mut(k).copy_from_slice(&pair[set]);
        }
        scale_rows(&mut weights, &self.scales[set]);
        weights
    }

    /// Raw weights, with a column for each pair.
    fn weights(&self, pairs: &[&Pair]) -> Vec<Mat<f64>> {
        (0..2).map(|set| self.weights_of(set, pairs)).collect()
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

    fn settings(&self) -> SettingList {
        let sparsity = match &self.sparsity {
            Sparsity::Given(bounds) => bounds.iter().copied().collect(),
            Sparsity::Cv => SettingValue::word("cv"),
        };
        self.options.settings().without("solver").with("sparsity", sparsity)
    }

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
            if !(ROUNDED_BOUND * least..=1.0).contains(&bound) {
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
        let mut solution = Solution::from(Self::DECLARATION);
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
                        let (found, _) = deflated.next(&starts[0], grid, WHILE_TUNING)?;
                        Ok(deflated
                            .weights(&found.iter().map(|(_, pair)| pair).collect::<Vec<_>>()))
                    },
                );
                tuned?.record(&mut solution)
            }
        };
        let (starts, ranks) =
            starts(problem, |available| training.components(available, DEFAULT_COMPONENTS))?;
        let (mut deflated, mut stops) = (Deflated::new(problem), Vec::new());
        for start in starts {
            let (found, stop) =
                deflated.next(&start, std::slice::from_ref(&bounds), TO_CONVERGENCE)?;
            deflated.found.extend(found);
            stops.push(stop);
        }
        let (criterion, pairs): (Vec<f64>, Vec<&Pair>) =
            deflated.found.iter().map(|(strength, pair)| (*strength, pair)).unzip();
        let counts = (0..2).flat_map(|set| (0..pairs.len()).map(move |k| (set, k)));
        solution.tables.push(
            Table::new("selected", "Variables selected")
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
