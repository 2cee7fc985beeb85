//! Rows as people have them. Only groups, weights and covariates are declared to the analysis.

use crate::noise::normal;
use cca_core::faer::Mat;
use cca_core::linalg::{product, scale_rows};
use cca_core::{Analysis, Result, Sets};
use rand::Rng;

/// The visits of a subject, and the waves of a panel.
const VISITS: usize = 5;
/// The cells in one line of a map.
const MAP_WIDTH: usize = 20;
/// The rows of a series that are dropped, so that it starts as it goes on.
const BURN_IN: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Independent,
    /// An autoregression with this lag-1 correlation.
    Series(f64),
    /// Only the first column is a series.
    OneSlowColumn,
    RandomWalks,
    /// A cycle of twelve rows, with its own shape in each column.
    Seasons,
    /// Subject after subject, who hold this fraction of the variance.
    Visits(f64),
    /// Subject after subject, with twenty periods each that follow an autoregression.
    Panel,
    /// Wave after wave, with the subjects in the same order.
    Waves,
    /// A smooth field, stored line by line.
    Map,
    /// Each row stands in both halves, in another order.
    Twice,
    RowScale,
    Skewed,
    SurveyWeights,
    /// Pairs as groups, of which half are twice as alike as the others.
    Twins,
    SixGroups,
    /// Twelve covariates were removed from sets that are wider than long.
    Adjusted,
    /// Covariates move both sets, whose cells are missing in the same rows.
    Gaps,
    /// Skewed amounts with seasons and memory.
    SkewedSeasons,
    /// Visits under a shared row scale.
    ScaledVisits,
}

fn mixed(fraction: f64, shared: f64, own: f64) -> f64 {
    fraction.sqrt() * shared + (1.0 - fraction).sqrt() * own
}

/// Each row remembers the one before, but for those that begin a run of `run`.
fn autoregression(mut values: Mat<f64>, memory: f64, run: usize) -> Mat<f64> {
    for j in 0..values.ncols() {
        for i in (1..values.nrows()).filter(|i| i % run > 0) {
            values[(i, j)] = mixed(memory * memory, values[(i - 1, j)], values[(i, j)]);
        }
    }
    values
}

impl Kind {
    /// Columns whose rows depend on each other in this way; all have the same variance.
    fn noise(self, random: &mut impl Rng, rows: usize, width: usize) -> Mat<f64> {
        let (own, other) = (normal(random, rows, width), normal(random, rows + BURN_IN, width));
        let cells = |cell: &dyn Fn(usize, usize) -> f64| Mat::from_fn(rows, width, cell);
        let shared = |fraction: f64, unit: &dyn Fn(usize) -> usize| {
            cells(&|i, j| mixed(fraction, other[(unit(i), j)], own[(i, j)]))
        };
        let series = |memory: f64| {
            autoregression(other.clone(), memory, usize::MAX).get(BURN_IN.., ..).to_owned()
        };
        match self {
            Self::Series(memory) => series(memory),
            Self::OneSlowColumn => {
                let slow = series(0.95);
                cells(&|i, j| if j == 0 { slow[(i, j)] } else { own[(i, j)] })
            }
            Self::RandomWalks => {
                let mut walks = own;
                (1..rows).for_each(|i| (0..width).for_each(|j| walks[(i, j)] += walks[(i - 1, j)]));
                walks
            }
            Self::Seasons => shared(0.5, &|i| i % 12),
            Self::SkewedSeasons => {
                let memory = series(0.6);
                cells(&|i, j| mixed(0.4, own[(i % 12, j)], memory[(i, j)]))
            }
            Self::Visits(fraction) => shared(fraction, &|i| i / VISITS),
            Self::ScaledVisits => shared(0.6, &|i| i / VISITS),
            Self::Panel => {
                let within = autoregression(own.clone(), 0.5, 20);
                cells(&|i, j| mixed(0.5, other[(i / 20, j)], within[(i, j)]))
            }
            Self::Waves => shared(0.6, &|i| i % (rows / VISITS)),
            Self::Map => {
                let mut field = autoregression(own, 0.7, MAP_WIDTH);
                for (i, j) in (MAP_WIDTH..rows).flat_map(|i| (0..width).map(move |j| (i, j))) {
                    field[(i, j)] = mixed(0.49, field[(i - MAP_WIDTH, j)], field[(i, j)]);
                }
                field
            }
            Self::Twice => {
                cells(&|i, j| own[(if 2 * i < rows { i } else { 7 * i % (rows / 2) }, j)])
            }
            Self::Twins => cells(&|i, j| {
                mixed(if 2 * i < rows { 0.8 } else { 0.4 }, other[(i / 2, j)], own[(i, j)])
            }),
            Self::SixGroups => shared(0.3, &|i| 6 * i / rows),
            _ => own,
        }
    }

    /// Draws sets of these widths, whose first columns correlate by `link` before any skew or
    /// scale, and hands them to `analyse`.
    pub fn draw(
        self,
        mut random: impl Rng,
        rows: usize,
        widths: &[usize],
        link: f64,
        analyse: impl FnOnce(&Sets) -> Result<Analysis>,
    ) -> Result<Analysis> {
        let mut values: Vec<Mat<f64>> =
            widths.iter().map(|&width| self.noise(&mut random, rows, width)).collect();
        let cause = values[0].col(0).to_owned();
        // In wide sets one column could not be found.
        let linked = (widths[1] / 4).max(1);
        for (set, values) in values.iter_mut().enumerate() {
            for mut column in values.col_iter_mut().take(linked).skip(usize::from(set == 0)) {
                (0..rows).for_each(|i| column[i] = mixed(link * link, cause[i], column[i]));
            }
        }
        let draws = normal(&mut random, rows, 1);
        let log_normal = |spread: f64| -> Vec<f64> {
            draws.col(0).iter().map(|draw| (spread * draw).exp()).collect()
        };
        let covariates = normal(&mut random, rows, if self == Self::Adjusted { 12 } else { 2 });
        for values in &mut values {
            self.distort(&mut random, values, &covariates, &log_normal(0.5));
        }
        let sets = Sets::new(&values)?;
        analyse(&match self {
            Self::SurveyWeights => sets.weights(log_normal(1.0))?,
            Self::Twins => sets.groups((0..rows).map(|i| i / 2))?,
            Self::SixGroups => sets.groups((0..rows).map(|i| 6 * i / rows))?,
            Self::Gaps => sets.covariates(&covariates)?,
            _ => sets,
        })
    }

    /// What happens to a set once it is linked.
    fn distort(
        self,
        random: &mut impl Rng,
        values: &mut Mat<f64>,
        covariates: &Mat<f64>,
        scales: &[f64],
    ) {
        let (rows, width) = values.shape();
        match self {
            Self::RowScale | Self::ScaledVisits => scale_rows(values, scales),
            Self::Skewed | Self::SkewedSeasons => {
                *values = Mat::from_fn(rows, width, |i, j| values[(i, j)].exp())
            }
            Self::Adjusted => {
                let basis = covariates.qr().compute_thin_Q();
                *values -=
                    product(basis.as_ref(), product(basis.transpose(), values.as_ref()).as_ref());
            }
            Self::Gaps => {
                *values += product(covariates.as_ref(), normal(random, 2, width).as_ref()) * 2.0;
                let chance = normal(random, rows, width);
                let is_missing = |i: usize, j: usize| i.is_multiple_of(7) && chance[(i, j)] < 0.25;
                *values = Mat::from_fn(rows, width, |i, j| {
                    if is_missing(i, j) { f64::NAN } else { values[(i, j)] }
                });
            }
            _ => {}
        }
    }
}
