//! CCA of three or more sets.

use crate::given::Given;
use crate::iterate::iterate;
use crate::linear::{Directions, Linear, Whitened};
use crate::penalty::Penalty;
use cca_core::faer::{Mat, MatRef};
use cca_core::linalg::{Eigenpairs, add_product, complete, dot, leading_eigen, product};
use cca_core::method::{Declaration, Needs, Options, Tags, Training};
use cca_core::setting::{SettingList, SettingValue};
use cca_core::{Estimator, Model, Result, Schema};
use std::ops::Range;

/// A set's part of a unit eigenvector is rounding below this length.
const NO_PART: f64 = 1e-14;
/// A vector this short has lost most of its digits to the earlier directions.
const NOTHING_LEFT: f64 = 1e-10;
/// Horst's iteration converges linearly, and slowly where components nearly tie.
const MOST_ITERATIONS: usize = 10_000;
/// The change at which it ends, which leaves the weights about nine digits.
const TOLERANCE: f64 = 1e-11;

/// What multi-set CCA maximizes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Criterion {
    /// The sum of the pairwise correlations: the least sum of squared distances between the
    /// sets' scores, each of variance 1. Found by iteration from `Maxvar`.
    #[default]
    Sumcor,
    /// The variance of the scores' first principal component (Carroll 1968).
    Maxvar,
}

cca_core::names!(Criterion, "the criterion", Sumcor = "sumcor", Maxvar = "maxvar");

/// Multi-set CCA. With two sets it is classical or ridge CCA.
///
/// The model's `pair_correlations` table has the correlation of each pair of sets.
///
/// ```
/// # let x: Vec<Vec<f64>> = (0..60).map(|i| vec![f64::from(i), f64::from(i * i % 11)]).collect();
/// # let y: Vec<Vec<f64>> = (0..60).map(|i| vec![f64::from(i + i % 7), f64::from(i % 5)]).collect();
/// use cca_core::{Estimator, Sets};
/// use cca_extras::{Criterion, MultisetCca};
///
/// # let z: Vec<Vec<f64>> = (0..60).map(|i| vec![f64::from(i * i), f64::from(i % 3)]).collect();
/// let model = MultisetCca::new().criterion(Criterion::Maxvar).fit(&Sets::new([&x, &y, &z])?)?;
/// assert_eq!(model.sets().len(), 3);
/// # Ok::<(), cca_core::Error>(())
/// ```
#[doc(alias = "MCCA", alias = "GCCA")]
#[derive(Debug, Clone, Default)]
pub struct MultisetCca {
    options: Options,
    ridge: Penalty,
    criterion: Criterion,
}

impl MultisetCca {
    /// SUMCOR, without a ridge.
    pub fn new() -> Self {
        Self::default()
    }

    pub(crate) fn from_given(given: &Given) -> Result<Self> {
        let default = Self::new();
        let criterion = given.one("criterion")?.unwrap_or(default.criterion);
        Ok(Self { ridge: default.ridge.or_given(given)?, criterion, ..default })
    }

    /// Sets the penalty.
    #[must_use]
    pub fn ridge(self, ridge: impl Into<Penalty>) -> Self {
        Self { ridge: ridge.into(), ..self }
    }

    /// Sets the criterion.
    #[must_use]
    pub fn criterion(self, criterion: Criterion) -> Self {
        Self { criterion, ..self }
    }
}

impl Estimator for MultisetCca {
    options_accessors!();

    fn settings(&self) -> SettingList {
        let criterion = SettingValue::word(self.criterion.name());
        self.ridge.settings(&self.options).without("solver").with("criterion", criterion)
    }

    fn needs(&self, schema: &Schema) -> Result<Needs> {
        self.ridge.needs(schema)
    }

    fn solve(&self, training: &Training) -> Result<Model> {
        self.fit_with(&self.ridge, training)
    }
}

impl Linear for MultisetCca {
    const DECLARATION: Declaration = Declaration::new("multiset", "Multi-set CCA")
        .tagged(Tags { joint_criterion: true, ..Tags::NONE });

    fn criterion_of_noise(&self) -> f64 {
        f64::from(self.criterion == Criterion::Maxvar)
    }

    fn directions(
        &self,
        whitened: &Whitened,
        count: usize,
        options: &Options,
    ) -> Result<Directions> {
        if whitened.sizes.len() == 2 {
            let mut directions = whitened.leading_pairs(count, options)?;
            directions.criterion.iter_mut().for_each(|value| *value += self.criterion_of_noise());
            return Ok(directions);
        }
        let ends = whitened.sizes.iter().scan(0, |end, size| {
            *end += size;
            Some(*end - size..*end)
        });
        let ranges: Vec<Range<usize>> = ends.collect();
        let size = whitened.sizes.iter().sum();
        let mut joint = Mat::<f64>::identity(size, size);
        for (a, b, cross) in &whitened.cross {
            joint.get_mut(ranges[*a].clone(), ranges[*b].clone()).copy_from(cross);
            joint.get_mut(ranges[*b].clone(), ranges[*a].clone()).copy_from(cross.transpose());
        }
        match self.criterion {
            Criterion::Sumcor => sumcor(joint, &ranges, count, options),
            Criterion::Maxvar => {
                let Eigenpairs { values, vectors } = leading_eigen(joint.as_ref(), count)?;
                let sets = ranges.into_iter().map(|range| or_any(vectors.get(range, ..))).collect();
                Ok(Directions { sets, criterion: values, stops: Vec::new() })
            }
        }
    }
}

/// A set that has no part at all in a component still needs scores, and any will do.
fn or_any(directions: MatRef<f64>) -> Mat<f64> {
    let mut directions = directions.to_owned();
    for (k, mut direction) in directions.col_iter_mut().enumerate() {
        if direction.norm_l2() < NO_PART {
            direction[k] = 1.0;
        }
    }
    directions
}

/// `vector` at unit length and apart from the `earlier` directions, unless nothing is left of it.
fn fresh(mut vector: Mat<f64>, earlier: MatRef<f64>) -> Option<Mat<f64>> {
    let along = product(earlier.transpose(), vector.as_ref());
    add_product(vector.as_mut(), earlier, along.as_ref(), -1.0);
    let length = vector.norm_l2();
    (length > NOTHING_LEFT).then(|| vector / length)
}

fn sumcor(
    mut joint: Mat<f64>,
    ranges: &[Range<usize>],
    count: usize,
    options: &Options,
) -> Result<Directions> {
    let mut found = Mat::zeros(joint.nrows(), count);
    let (mut criterion, mut stops) = (Vec::new(), Vec::new());
    for component in 0..count {
        let earlier = |range: &Range<usize>| found.get(range.clone(), ..component);
        let mut all = leading_eigen(joint.as_ref(), 1)?.vectors;
        for range in ranges {
            let any = || {
                complete(earlier(range).to_owned(), component + 1).get(.., component..).to_owned()
            };
            let start =
                fresh(all.get(range.clone(), ..).to_owned(), earlier(range)).unwrap_or_else(any);
            all.get_mut(range.clone(), ..).copy_from(start);
        }
        stops.push(iterate(MOST_ITERATIONS, TOLERANCE, &options.monitor, || {
            let mut change = 0.0_f64;
            for range in ranges {
                let own = all.get(range.clone(), ..).to_owned();
                let others = product(joint.get(.., range.clone()).transpose(), all.as_ref()) - &own;
                if let Some(next) = fresh(others, earlier(range)) {
                    change = change.max((&next - own).norm_l2());
                    all.get_mut(range.clone(), ..).copy_from(next);
                }
            }
            Ok(change)
        })?);
        criterion.push(
            (dot(all.col(0), product(joint.as_ref(), all.as_ref()).col(0)) - ranges.len() as f64)
                / 2.0,
        );
        found.col_mut(component).copy_from(all.col(0));
        // Deflate each set on its own score.
        for range in ranges {
            let direction = all.get(range.clone(), ..);
            for transposed in [false, true] {
                let joint =
                    if transposed { joint.as_mut().transpose_mut() } else { joint.as_mut() };
                let block = joint.get_mut(.., range.clone());
                let along = product(block.as_ref(), direction);
                add_product(block, along.as_ref(), direction.transpose(), -1.0);
            }
        }
    }
    Ok(Directions {
        sets: ranges.iter().map(|range| found.get(range.clone(), ..).to_owned()).collect(),
        criterion,
        stops,
    })
}
