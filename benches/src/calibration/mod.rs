//! Simulations that check the levels, coverage and bias of the validation.

mod rows;
mod small;
mod studies;

pub use studies::studies;

use crate::noise::source;
use cca_core::threads::fan_out;
use cca_core::{Analysis, Estimator, Result, Sets, Stream, Validation};

/// The most data sets of a study.
const FULL: usize = 4000;
/// The least power that the verdict must have for the links of these studies.
const POWER: f64 = 0.8;

#[derive(Debug, Clone, Copy)]
enum Data {
    Small(small::World),
    Real { kind: rows::Kind, widths: &'static [usize], link: f64, is_streamed: bool },
}

/// What is averaged over the data sets.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Measure {
    /// Whether the permutation p-value of this component is at most 0.05.
    Rejects(usize),
    /// The same for the first component, where the test may withhold its p-value.
    RejectsIfAny,
    /// The same for the first parametric test.
    Parametric,
    Claims,
    /// Whether the verdict confirms a pair that is real.
    Finds,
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
    data: Data,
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
        let (random, validation) = (source(data_set), validation.seed(data_set as u64));
        let in_memory = |sets: &Sets| validation.run(&*self.estimator, sets);
        let streamed = |sets: &Sets| {
            let mut stream = Stream::new(&*self.estimator, &validation);
            stream.push(sets)?;
            stream.finish_rereading(|take| take(sets))
        };
        match self.data {
            Data::Small(world) => {
                let second = if matches!(self.measure, Measure::Covers(_)) { 5 } else { 4 };
                world.draw(random, self.rows, second, in_memory)
            }
            Data::Real { kind, widths, link, is_streamed: true } => {
                kind.draw(random, self.rows, widths, link, streamed)
            }
            Data::Real { kind, widths, link, .. } => {
                kind.draw(random, self.rows, widths, link, in_memory)
            }
        }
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
        let rejects = |component: usize| -> Result<Option<f64>> {
            // With 19 shuffles, 0.05 is exactly the least p-value.
            let shuffles = if self.data_sets < FULL { 19 } else { 99 };
            let test = analyse(Validation::none().permutations(shuffles))?.permutation;
            Ok(test.and_then(|test| test.p_values[component]).map(|p| f64::from(p <= 0.05)))
        };
        let value = match self.measure {
            Measure::Rejects(component) => rejects(component)?,
            Measure::RejectsIfAny => rejects(0)?.or(Some(0.0)),
            Measure::Parametric => {
                let model = analyse(Validation::none())?.model;
                let test = model.inference().map(|inference| inference.overall_tests().wilks);
                test.map(|test| f64::from(test.p.is_some_and(|p| p <= 0.05)))
            }
            Measure::Claims | Measure::Finds => {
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

    /// The data sets of a quick run. For 250, a rate's bound is 0.11, so a level of 0.15 would be caught.
    pub fn few_data_sets(&self) -> usize {
        (if matches!(self.data, Data::Small(_)) { FULL } else { self.data_sets }) / 16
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
            Measure::Rejects(_)
            | Measure::RejectsIfAny
            | Measure::Parametric
            | Measure::Claims
            | Measure::ExcludesZero => [0.0, 0.05 + 0.015 * widening],
            Measure::Finds => [POWER - 0.015 * widening, 1.0],
            Measure::Covers(_) => [0.935 - 0.015 * widening, 0.965 + 0.015 * widening],
            Measure::HeldOut => [-0.012 * widening, 0.012 * widening],
        };
        Ok(Outcome { mean, bounds })
    }
}
