//! Simulations that check the levels, coverage and bias of the validation.

use crate::noise::{normal, source};
use cca_core::faer::Mat;
use cca_core::linalg::{product, scale_rows};
use cca_core::threads::fan_out;
use cca_core::{Analysis, Cca, Estimator, Impute, Pca, Result, Sets, Validation};
use cca_extras::{
    DiscriminantCca, KernelCca, MultisetCca, Penalty, Pls, RidgeCca, SparseCca, TensorCca,
    WithinClassCca,
};

/// How a data set is made.
#[derive(Debug, Clone, Copy, PartialEq)]
enum World {
    Noise,
    /// The first variables correlate by this much.
    OnePair(f64),
    Confounds,
    UnequalGroups,
    GroupsAndConfounds,
    /// Each group moves both sets alike, and has an indicator among the covariates.
    Sites,
    HeavyTails,
    SharedRowScale,
    /// The second set's rows are scaled, and weighted by their variance.
    Weights,
    Gaps,
    ThreeSets,
    /// Only the second set depends on the classes.
    Classes,
}

/// What is averaged over the data sets.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Measure {
    /// Whether the permutation p-value of this component is at most 0.05.
    Rejects(usize),
    Claims,
    Covers(f64),
    /// Whether the first interval lies above 0.
    ExcludesZero,
    HeldOut,
}

/// One row of the table.
pub struct Study {
    /// What it shows.
    pub name: String,
    /// How many data sets a full run has.
    pub data_sets: usize,
    estimator: Box<dyn Estimator>,
    world: World,
    rows: usize,
    measure: Measure,
}

/// A study's mean, and the bounds that it must keep.
pub struct Outcome {
    /// The rate, coverage or mean correlation.
    pub mean: f64,
    /// For this number of data sets.
    pub bounds: [f64; 2],
}

impl Outcome {
    /// Whether the mean is within its bounds.
    pub fn holds(&self) -> bool {
        (self.bounds[0]..=self.bounds[1]).contains(&self.mean)
    }
}

impl Study {
    fn analyse(&self, data_set: usize, validation: Validation) -> Result<Analysis> {
        let (mut random, rows, world) = (source(data_set), self.rows, self.world);
        let widths = [5, if matches!(self.measure, Measure::Covers(_)) { 5 } else { 4 }, 3];
        let mut values: Vec<Mat<f64>> = widths[..2 + usize::from(world == World::ThreeSets)]
            .iter()
            .map(|&width| normal(&mut random, rows, width))
            .collect();
        let (confounds, classes) = (normal(&mut random, rows, 10), (0..rows).map(|row| row % 3));
        let groups: Vec<usize> =
            (0..).flat_map(|group| std::iter::repeat_n(group, 1 + group % 5)).take(rows).collect();
        let shared_scale: Vec<f64> =
            normal(&mut random, rows, 1).col(0).iter().map(|value| value.exp()).collect();
        let (grouped, confounded) = (
            matches!(world, World::UnequalGroups | World::GroupsAndConfounds | World::Sites),
            matches!(world, World::Confounds | World::GroupsAndConfounds),
        );
        for values in &mut values {
            let width = values.ncols();
            let other = normal(&mut random, rows, width);
            if grouped {
                *values += Mat::from_fn(rows, width, |i, j| 2.0 * other[(groups[i], j)]);
            }
            if confounded {
                *values +=
                    product(confounds.as_ref(), normal(&mut random, 10, width).as_ref()) * 2.0;
            }
            match world {
                // Each row is divided by the root of a chi-squared: Student's t with 3 degrees of
                // freedom.
                World::HeavyTails => scale_rows(
                    values,
                    &other
                        .get(.., ..3)
                        .row_iter()
                        .map(|row| row.norm_l2().recip())
                        .collect::<Vec<_>>(),
                ),
                World::SharedRowScale => scale_rows(values, &shared_scale),
                World::Weights if width == 4 => scale_rows(
                    values,
                    &shared_scale.iter().map(|scale| scale.sqrt()).collect::<Vec<_>>(),
                ),
                World::Gaps => {
                    *values = Mat::from_fn(rows, width, |i, j| {
                        if other[(i, j)] > 1.3 { f64::NAN } else { values[(i, j)] }
                    })
                }
                _ => {}
            }
        }
        for (row, class) in classes.clone().enumerate() {
            match world {
                World::OnePair(r) => {
                    values[1][(row, 0)] =
                        r * values[0][(row, 0)] + (1.0 - r * r).sqrt() * values[1][(row, 0)]
                }
                World::Classes => values[1][(row, class)] += 2.0,
                _ => {}
            }
        }
        let sites = (world == World::Sites)
            .then(|| Mat::from_fn(rows, groups[rows - 1], |i, j| f64::from(groups[i] == j + 1)));
        if let Some(sites) = &sites {
            let effects = product(sites.as_ref(), normal(&mut random, sites.ncols(), 5).as_ref());
            values.iter_mut().for_each(|set| *set += effects.get(.., ..set.ncols()) * 2.0);
        }
        let mut sets = Sets::new(&values)?;
        sets = if confounded { sets.covariates(&confounds)? } else { sets };
        sets = if let Some(sites) = &sites { sets.covariates(sites)? } else { sets };
        sets = if grouped { sets.groups(groups)? } else { sets };
        sets = match world {
            World::Classes => sets.classes(classes)?,
            World::Weights => sets.weights(shared_scale)?,
            _ => sets,
        };
        validation.seed(data_set as u64).run(&*self.estimator, &sets)
    }

    fn measure(&self, data_set: usize) -> Result<f64> {
        let analyse = |validation| self.analyse(data_set, validation);
        let intervals = || {
            Ok::<_, cca_core::Error>(
                analyse(Validation::none().bootstrap(199))?
                    .bootstrap
                    .map(|result| result.correlations[0].clone()),
            )
        };
        let value = match self.measure {
            // With 19 shuffles, 0.05 is exactly the least p-value.
            Measure::Rejects(component) => {
                let shuffles = if self.data_sets < FULL { 19 } else { 99 };
                analyse(Validation::none().permutations(shuffles))?
                    .permutation
                    .and_then(|test| test.p_values[component])
                    .map(|p| f64::from(p <= 0.05))
            }
            Measure::Claims => {
                analyse(Validation::new())?.verdict.confirmed.map(|pairs| f64::from(pairs > 0))
            }
            Measure::Covers(r) => {
                intervals()?.map(|ends| f64::from((ends.low..=ends.high).contains(&r)))
            }
            Measure::ExcludesZero => intervals()?.map(|ends| f64::from(ends.low > 0.0)),
            Measure::HeldOut => analyse(Validation::new().repeats(1))?
                .cross_validation
                .map(|result| result.held_out[0].mean),
        };
        Ok(value.unwrap_or(f64::NAN))
    }

    /// Runs this many data sets. Bounds widen as the standard error does.
    ///
    /// # Errors
    /// Those of any fit.
    pub fn run(&self, data_sets: usize) -> Result<Outcome> {
        let values: Vec<f64> = fan_out(0..data_sets, usize::MAX, |data_set| self.measure(data_set))
            .into_iter()
            .collect::<Result<_>>()?;
        let (mean, widening) = (
            values.iter().sum::<f64>() / data_sets as f64,
            (FULL as f64 / data_sets as f64).sqrt(),
        );
        let bounds = match self.measure {
            Measure::Rejects(_) | Measure::Claims | Measure::ExcludesZero => {
                [0.0, 0.05 + 0.015 * widening]
            }
            Measure::Covers(_) => [0.935 - 0.015 * widening, 0.965 + 0.015 * widening],
            Measure::HeldOut => [-0.012 * widening, 0.012 * widening],
        };
        Ok(Outcome { mean, bounds })
    }
}

const FULL: usize = 4000;
const COSTLY: usize = 1000;

type Make = fn() -> Box<dyn Estimator>;

/// All studies.
pub fn studies() -> Vec<Study> {
    use {Measure::*, World::*};
    let classical: Make = || Box::new(Cca::new());
    let settings: [(&str, Make, World, usize); _] = [
        ("classical, no signal", classical, Noise, FULL),
        ("classical, ten strong confounds", classical, Confounds, FULL),
        ("classical, groups of unequal size", classical, UnequalGroups, FULL),
        ("classical, groups and confounds", classical, GroupsAndConfounds, FULL),
        ("classical, sites as groups and covariates", classical, Sites, FULL),
        ("classical, independent heavy tails", classical, HeavyTails, FULL),
        ("classical, row weights", classical, Weights, FULL),
        (
            "classical, PCA and imputation",
            || Box::new(Cca::new().pca([Pca::Components(3)]).impute(Impute::Median)),
            Gaps,
            FULL,
        ),
        ("ridge, analytic", || Box::new(RidgeCca::new()), Noise, FULL),
        ("ridge, ten strong confounds", || Box::new(RidgeCca::new().ridge(0.5)), Confounds, FULL),
        (
            "ridge, groups and confounds",
            || Box::new(RidgeCca::new().ridge(0.5)),
            GroupsAndConfounds,
            FULL,
        ),
        ("ridge, row weights", || Box::new(RidgeCca::new()), Weights, COSTLY),
        ("ridge, tuned", || Box::new(RidgeCca::new().ridge(Penalty::Cv)), Noise, COSTLY),
        ("PLS", || Box::new(Pls::new()), Noise, FULL),
        ("kernel, tuned", || Box::new(KernelCca::new().components(1)), Noise, COSTLY),
        (
            "kernel, ten strong confounds",
            || Box::new(KernelCca::new().ridge(0.05).components(1)),
            Confounds,
            COSTLY,
        ),
        ("multi-set", || Box::new(MultisetCca::new().components(1)), ThreeSets, FULL),
        ("within-class", || Box::new(WithinClassCca::new()), Classes, FULL),
        ("discriminant", || Box::new(DiscriminantCca::new()), Classes, FULL),
        ("sparse, tuned", || Box::new(SparseCca::new().components(1)), Noise, COSTLY),
        (
            "sparse, ten strong confounds",
            || Box::new(SparseCca::new().sparsity(0.6).components(1)),
            Confounds,
            COSTLY,
        ),
        ("tensor", || Box::new(TensorCca::new().components(1)), ThreeSets, COSTLY),
    ];
    let study = |name: String, make: Make, world, rows, measure, data_sets| Study {
        name,
        data_sets,
        estimator: make(),
        world,
        rows,
        measure,
    };
    let measures = [
        ("p ≤ 0.05", Rejects(0)),
        ("verdict claims a pair", Claims),
        ("mean held-out correlation", HeldOut),
    ];
    let each = settings.into_iter().flat_map(|(setting, make, world, count)| {
        measures.map(|(what, measure)| {
            study(format!("{setting}: {what}"), make, world, 60, measure, count)
        })
    });
    let special = [
        ("classical, no signal, 200 rows: 95% interval excludes 0", Noise, 200, ExcludesZero),
        ("classical, one real pair: p ≤ 0.05 for the second", OnePair(0.8), 60, Rejects(1)),
        ("classical, shared row scale: verdict claims a pair", SharedRowScale, 60, Claims),
        (
            "classical, shared row scale, 500 rows: verdict claims a pair",
            SharedRowScale,
            500,
            Claims,
        ),
        ("classical, no signal, 3000 rows: verdict claims a pair", Noise, 3000, Claims),
        ("classical, r = 0.6, 100 rows: 95% interval covers it", OnePair(0.6), 100, Covers(0.6)),
        ("classical, r = 0.6, 300 rows: 95% interval covers it", OnePair(0.6), 300, Covers(0.6)),
    ];
    let intervals: [(&str, Make); 2] = [
        ("ridge", || Box::new(RidgeCca::new().components(1))),
        ("sparse", || Box::new(SparseCca::new().sparsity(0.5).components(1))),
    ];
    let intervals = intervals.map(|(name, make)| {
        study(
            format!("{name}, r = 0.6, 100 rows: 95% interval covers it"),
            make,
            OnePair(0.6),
            100,
            Covers(0.6),
            COSTLY,
        )
    });
    each.chain(special.map(|(name, world, rows, measure)| {
        study(name.into(), classical, world, rows, measure, FULL)
    }))
    .chain(intervals)
    .collect()
}
