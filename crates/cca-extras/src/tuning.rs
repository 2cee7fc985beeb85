//! For authors of methods: choosing a setting by the held-out correlation of the first pair.
//!
//! A method that asks for [`Needs::folds`](cca_core::Needs::folds) runs a [`Search`] on them.
//! `examples/continuum.rs` in the repository is a whole tuned method.

use cca_core::faer::Mat;
use cca_core::method::{Options, Problem, ScoreSums, Solution};
use cca_core::table::Table;
use cca_core::threads::fan_out;
use cca_core::{Error, Moments, Result};

/// Of settings that tie within rounding, the first is taken.
const TIED: f64 = 1e-12;
/// A widening that gains less than this has reached a plateau, and is the last.
const WORTH_WIDENING: f64 = 0.002;

/// The values to try for one set.
#[derive(Debug, Clone)]
pub struct Axis {
    /// In ascending order.
    values: Vec<f64>,
    /// Which of them are in the grid so far.
    open: std::ops::RangeInclusive<usize>,
}

impl Axis {
    /// Exactly these values.
    pub fn fixed(mut values: Vec<f64>) -> Self {
        values.sort_by(f64::total_cmp);
        values.dedup();
        Self { open: 0..=values.len().saturating_sub(1), values }
    }

    /// Powers of ten, counted from the one nearest to `scale`: at first `open`, at most `limits`.
    pub fn decades(scale: f64, open: [i32; 2], limits: [i32; 2]) -> Self {
        let centre = scale.log10().round().clamp(-280.0, 280.0) as i32;
        let [first, last] =
            open.map(|power| (power.clamp(limits[0], limits[1]) - limits[0]) as usize);
        Self {
            values: (limits[0]..=limits[1])
                .map(|power| 10_f64.powf(f64::from(centre + power)))
                .collect(),
            open: first..=last,
        }
    }

    /// Returns whether `best` was on an edge that could move.
    fn widen(&mut self, best: usize) -> bool {
        let (first, last) = self.open.clone().into_inner();
        self.open = first - usize::from(best == first && first > 0)
            ..=last + usize::from(best == last && last + 1 < self.values.len());
        self.open != (first..=last)
    }
}

/// The outcome of a search.
#[derive(Debug, Clone)]
pub struct Tuned {
    best: Vec<f64>,
    correlation: f64,
    table: Table,
}

impl Tuned {
    /// Adds the grid to `solution`, and returns the best settings.
    pub fn record(self, solution: &mut Solution) -> Vec<f64> {
        solution.test_statistic = Some(self.correlation);
        solution.tables.push(self.table);
        self.best
    }
}

/// A search over settings, with one value for each set.
#[derive(Debug, Clone)]
pub struct Search<'a> {
    /// The setting's name in the `tuning` table.
    pub setting: &'static str,
    /// One for each set. Two sets get the full grid; more move along equally long axes together.
    pub axes: Vec<Axis>,
    /// The [tuning folds](cca_core::Training::folds).
    pub folds: &'a [Moments],
    /// How each training part is prepared.
    pub options: &'a Options,
}

impl Search<'_> {
    fn check(&self) -> Result<()> {
        let [first, _, ..] = self.folds else { return Err(Error::NeedsRows("tuning")) };
        let sets = first.schema().sets().len();
        let suits = |axis: &Axis| {
            !axis.values.is_empty() && (sets == 2 || axis.values.len() == self.axes[0].values.len())
        };
        if self.axes.len() == sets && self.axes.iter().all(suits) {
            return Ok(());
        }
        let expected = "a list of values for each set, all equally long if there are three or more";
        Err(Error::option(self.setting, "tuned on another grid", expected))
    }

    fn grid(&self) -> Vec<Vec<usize>> {
        match self.axes.as_slice() {
            [x, y] => {
                x.open.clone().flat_map(|i| y.open.clone().map(move |j| vec![i, j])).collect()
            }
            axes => axes[0].open.clone().map(|i| vec![i; axes.len()]).collect(),
        }
    }

    fn settings(&self, point: &[usize]) -> Vec<f64> {
        self.axes.iter().zip(point).map(|(axis, &index)| axis.values[index]).collect()
    }

    /// `prepare` does a training part's work that all settings share. `weights` then gives each
    /// set's first weights, with a column for each of the settings.
    ///
    /// # Errors
    /// Axes that do not suit the sets, fewer than two folds, or no fold that can be fitted.
    pub fn run<T: Send + Sync>(
        mut self,
        prepare: impl Fn(&Problem) -> Result<T> + Sync,
        weights: impl Fn(&Problem, &T, &[Vec<f64>]) -> Result<Vec<Mat<f64>>> + Sync,
    ) -> Result<Tuned> {
        let (folds, options) = (self.folds, self.options);
        self.check()?;
        let (schema, rows) = (folds[0].schema(), folds.iter().map(Moments::rows).sum::<usize>());
        let work = 64 * schema.width() * schema.width().min(rows).pow(2);
        let others = |fold: usize| {
            Moments::merge(
                folds.iter().enumerate().filter(|(index, _)| *index != fold).map(|(_, part)| part),
            )
        };
        let training: Vec<Moments> =
            fan_out(0..folds.len(), work, others).into_iter().collect::<Result<_>>()?;
        let prepared = fan_out(training.iter().zip(folds), work, |(training, held_out)| {
            let problem = Problem::new(training, options)?;
            Ok((prepare(&problem)?, problem, held_out))
        });
        let prepared = usable(prepared)?;
        let mut scores: Vec<(Vec<usize>, f64)> = Vec::new();
        let mut best_so_far = f64::NEG_INFINITY;
        let (best, correlation) = loop {
            let mut points = self.grid();
            points.retain(|point| scores.iter().all(|(known, _)| known != point));
            let settings: Vec<Vec<f64>> = points.iter().map(|point| self.settings(point)).collect();
            let mut pooled = ScoreSums::default();
            let sums = fan_out(&prepared, work, |(shared, problem, held_out)| {
                problem.held_out(weights(problem, shared, &settings)?, held_out)
            });
            usable(sums)?.iter().for_each(|sums| pooled.add(sums));
            scores.extend(
                points
                    .into_iter()
                    .enumerate()
                    .map(|(index, point)| (point, pooled.correlation(index))),
            );
            let best = scores
                .iter()
                .fold(&scores[0], |best, point| if point.1 > best.1 + TIED { point } else { best });
            let gain = best.1 - std::mem::replace(&mut best_so_far, best.1);
            let widened = self
                .axes
                .iter_mut()
                .zip(&best.0)
                .fold(false, |any, (axis, &index)| axis.widen(index) | any);
            if !widened || gain < WORTH_WIDENING {
                break best.clone();
            }
        };
        scores.sort_by(|a, b| a.0.cmp(&b.0));
        let table = schema.sets().iter().enumerate().fold(
            Table::new("tuning", format!("Tuning of the {}", self.setting)),
            |table, (set, block)| {
                let values = scores.iter().map(|(point, _)| self.axes[set].values[point[set]]);
                table.number(&format!("{}_{}", self.setting, block.name()), values)
            },
        );
        let table = table
            .number("held_out_correlation", scores.iter().map(|(_, score)| *score))
            .count("chosen", scores.iter().map(|(point, _)| usize::from(*point == best)));
        Ok(Tuned { best: self.settings(&best), correlation, table })
    }
}

/// The folds that could be fitted; an error if there are none.
fn usable<T>(folds: Vec<Result<T>>) -> Result<Vec<T>> {
    let cause = folds
        .iter()
        .filter_map(|fold| fold.as_ref().err())
        .max_by_key(|cause| cause.is_fatal())
        .cloned();
    let fitted: Vec<T> = folds.into_iter().flatten().collect();
    match cause {
        Some(cause) if cause.is_fatal() => Err(cause),
        Some(cause) if fitted.is_empty() => {
            Err(Error::Resampling { stage: "tuning", cause: cause.into() })
        }
        _ => Ok(fitted),
    }
}
