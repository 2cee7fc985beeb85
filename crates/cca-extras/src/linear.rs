//! The engine of the ridge-penalized linear methods: whiten each set, then find directions.

use crate::iterate::{self, Stop};
use crate::penalty::{Penalty, mean_variance};
use crate::tuning::{Axis, Search, Tuned};
use cca_core::faer::Mat;
use cca_core::linalg::{scale_columns, scale_rows};
use cca_core::method::{Basis, Declaration, Options, Problem, Solution, Training};
use cca_core::{Error, Model, Moments, Pairs, Result};

/// Components that are fitted unless a number is asked for.
pub(crate) const DEFAULT_COMPONENTS: usize = 5;

/// The sets in their whitened coordinates.
#[derive(Debug, Clone)]
pub(crate) struct Whitened {
    pub sizes: Vec<usize>,
    /// The covariances between sets `a < b`, as `(a, b, matrix)`.
    pub cross: Vec<(usize, usize, Mat<f64>)>,
    /// For class-aware methods, each class's fraction and each set's scaled class means.
    pub fractions: Vec<f64>,
    pub class_means: Vec<Mat<f64>>,
}

impl Whitened {
    pub fn of(problem: &Problem, bases: &[Basis], by_class: bool) -> Result<Self> {
        let pairs = problem.schema().pairs();
        let class_means = |(set, basis): (usize, &Basis)| {
            basis.coordinates(problem, problem.class_means(set).as_ref())
        };
        Ok(Self {
            fractions: if by_class { problem.class_fractions()? } else { Vec::new() },
            class_means: bases.iter().enumerate().filter(|_| by_class).map(class_means).collect(),
            cross: pairs.map(|(a, b)| (a, b, problem.cross(&bases[a], &bases[b]))).collect(),
            sizes: bases.iter().map(Basis::size).collect(),
        })
    }

    /// The singular pairs between the first two sets.
    pub fn leading_pairs(&self, count: usize, options: &Options) -> Result<Directions> {
        Ok(options.solver.leading(self.cross[0].2.as_ref(), count)?.into())
    }

    fn shrunk(mut self, factors: &[Vec<f64>]) -> Self {
        for (a, b, cross) in &mut self.cross {
            scale_rows(cross, &factors[*a]);
            scale_columns(cross, |j| factors[*b][j]);
        }
        self.class_means
            .iter_mut()
            .zip(factors)
            .for_each(|(means, factors)| scale_columns(means, |j| factors[j]));
        self
    }
}

/// Each set's directions in its whitened coordinates.
pub(crate) struct Directions {
    pub sets: Vec<Mat<f64>>,
    pub criterion: Vec<f64>,
    pub stops: Vec<Stop>,
}

impl From<Pairs> for Directions {
    fn from(pairs: Pairs) -> Self {
        Self { sets: vec![pairs.left, pairs.right], criterion: pairs.values, stops: Vec::new() }
    }
}

impl Directions {
    pub fn finish(
        self,
        problem: &Problem,
        bases: &[Basis],
        mut solution: Solution,
    ) -> Result<Model> {
        iterate::record(&self.stops, &mut solution);
        problem.finish_in(Solution { criterion: self.criterion, ..solution }, bases, &self.sets)
    }
}

/// Each set's weights, from directions in its basis.
pub(crate) fn raw_weights(
    problem: &Problem,
    bases: &[Basis],
    directions: &[Mat<f64>],
) -> Vec<Mat<f64>> {
    let weights = |(basis, along): (&Basis, &Mat<f64>)| basis.weights(problem, along.as_ref());
    bases.iter().zip(directions).map(weights).collect()
}

/// Whitens each set with its ridge, and refuses unpenalized sets that would correlate perfectly.
pub(crate) fn whiten(problem: &Problem, ridges: &[f64]) -> Result<Vec<Basis>> {
    let bases = problem.whiten_all(ridges)?;
    let mut bare: Vec<(usize, usize)> = (0..bases.len())
        .filter(|&set| ridges[set] == 0.0)
        .map(|set| (set, bases[set].size()))
        .collect();
    bare.sort_by_key(|(_, size)| std::cmp::Reverse(*size));
    match bare[..] {
        [a, b, ..] => problem.check_room([a.min(b), a.max(b)])?,
        [(set, size)] if size >= problem.degrees_of_freedom() => {
            let name = problem.schema().sets()[set].name();
            return Err(Error::option(
                "ridge",
                0,
                format!(
                    "positive for set {name:?}, which has no fewer variables than rows and so can \
                     match any scores"
                ),
            ));
        }
        _ => {}
    }
    Ok(bases)
}

/// For each set, the factor that undoes its ridge's shrinking of an average direction.
pub(crate) fn gains(problem: &Problem, ridges: &[f64]) -> Vec<f64> {
    ridges
        .iter()
        .enumerate()
        .map(|(set, ridge)| (1.0 + ridge / mean_variance(problem, set)).sqrt())
        .collect()
}

/// A method that needs only the whitened sets.
pub(crate) trait Linear: Sync {
    const DECLARATION: Declaration;

    /// Refuses data on which the method has nothing to find.
    fn check(&self, problem: &Problem) -> Result<()> {
        if Self::DECLARATION.tags.uses_classes {
            problem.class_fractions().map(drop)
        } else {
            Ok(())
        }
    }

    fn directions(
        &self,
        whitened: &Whitened,
        count: usize,
        options: &Options,
    ) -> Result<Directions> {
        whitened.leading_pairs(count, options)
    }

    fn most_components(&self, whitened: &Whitened) -> usize {
        whitened.sizes.iter().copied().min().unwrap_or(0)
    }

    /// The criterion of two sets that share nothing.
    fn criterion_of_noise(&self) -> f64 {
        0.0
    }

    /// Factors each set once in each fold, and reuses that over the grid.
    fn tune(&self, axes: Vec<Axis>, folds: &[Moments], options: &Options) -> Result<Tuned> {
        let prepare = |problem: &Problem| {
            let bases: Vec<Basis> = (0..problem.schema().sets().len())
                .map(|set| problem.principal(set))
                .collect::<Result<_>>()?;
            Ok((Whitened::of(problem, &bases, Self::DECLARATION.tags.uses_classes)?, bases))
        };
        Search { setting: "ridge", axes, folds, options }.run(
            prepare,
            |problem, (whitened, bases), grid| {
                let mut all: Vec<Mat<f64>> =
                    bases.iter().map(|basis| Mat::zeros(basis.size(), grid.len())).collect();
                for (index, ridges) in grid.iter().enumerate() {
                    options.monitor.poll()?;
                    let factors: Vec<Vec<f64>> = bases
                        .iter()
                        .zip(ridges)
                        .map(|(basis, ridge)| basis.shrinkage(*ridge))
                        .collect();
                    // A point that cannot be fitted keeps zero weights, and so scores 0.
                    let Ok(found) = self.directions(&whitened.clone().shrunk(&factors), 1, options)
                    else {
                        continue;
                    };
                    for ((all, mut found), factors) in all.iter_mut().zip(found.sets).zip(&factors)
                    {
                        scale_rows(&mut found, factors);
                        all.col_mut(index).copy_from(found.col(0));
                    }
                }
                Ok(raw_weights(problem, bases, &all))
            },
        )
    }

    fn fit_with(&self, penalty: &Penalty, training: &Training) -> Result<Model> {
        let problem = training.problem;
        self.check(problem)?;
        let mut solution = Solution::from(Self::DECLARATION);
        let ridges = if penalty.is_tuned() {
            let axis = |set| match penalty {
                Penalty::Grid(values) => Axis::fixed(values.clone()),
                _ => Axis::decades(mean_variance(problem, set), [-2, 2], [-6, 6]),
            };
            self.tune(
                (0..problem.schema().sets().len()).map(axis).collect(),
                training.folds,
                problem.options(),
            )?
            .record(&mut solution)
        } else {
            penalty.untuned(training)?
        };
        let bases = whiten(problem, &ridges)?;
        let mut whitened = Whitened::of(problem, &bases, Self::DECLARATION.tags.uses_classes)?;
        let gains = gains(problem, &ridges);
        if bases.len() > 2 {
            // Otherwise a set with a large ridge would have no say.
            whitened = whitened.shrunk(
                &bases
                    .iter()
                    .zip(&gains)
                    .map(|(basis, gain)| vec![*gain; basis.size()])
                    .collect::<Vec<_>>(),
            );
        }
        let count = training.components(self.most_components(&whitened), DEFAULT_COMPONENTS)?;
        solution
            .parameters
            .extend(ridges.iter().all(|ridge| ridge.is_finite()).then_some(("ridge", ridges)));
        let directions = self.directions(&whitened, count, problem.options())?;
        if *penalty == Penalty::Auto && bases.len() == 2 {
            solution.test_statistic =
                Some((directions.criterion[0] - self.criterion_of_noise()) * gains[0] * gains[1]);
        }
        directions.finish(problem, &bases, solution)
    }
}
