//! A set's columns in the order of the rows: whether neighbours are alike, and how far that reaches.

use crate::linalg::{dot, gram, select_columns};
use faer::{ColRef, Mat};
use std::ops::{Range, RangeInclusive};

/// Values are clipped at this many standard deviations, so that two outliers make no series.
const CLIP: f64 = 3.0;
/// What is left of a z-score below this size is rounding.
const CONSTANT: f64 = 1e-7;
/// The lags that are screened; a year of months is among them.
const SCREENED_LAGS: usize = 12;
/// The columns that are screened beyond lag 1.
const SCREENED_COLUMNS: usize = 8;
/// A z-value that independent rows exceed in 0.6% of sets, and far more seldom in two at once.
const ALIKE: f64 = 2.5;
/// The same where it is the largest of a dozen or more.
const ALIKE_AMONG_MANY: f64 = 3.5;
/// The standard error of unlike rows is at least this fraction of that of normal ones.
const FIRST_LOOK: f64 = 0.5;
/// An autocorrelation counts on its own beyond this many standard errors.
const STANDS_OUT: f64 = 3.0;
/// Up to this inflation of a variance, a 5% test of one correlation rejects in about 6%.
const HARMLESS_INFLATION: f64 = 1.1;
/// The fraction of a variance that runs as long as the reach lose at their ends.
const LOST_AT_ENDS: f64 = 0.1;

/// Columns of mean 0 and variance 1.
#[derive(Debug, Clone)]
pub(super) struct Series {
    pub set: usize,
    pub values: Mat<f64>,
    /// The number of columns from which the slowest was chosen.
    candidates: usize,
}

pub(super) fn inner(a: &[f64], b: &[f64]) -> f64 {
    dot(ColRef::from_slice(a), ColRef::from_slice(b))
}

/// Turns a column into z-scores, with 0 for a missing value. Returns its standard deviation.
pub(super) fn standardize(column: &mut [f64]) -> f64 {
    let mut mean = ColRef::from_slice(column).sum() / column.len() as f64;
    if !mean.is_finite() {
        let present = column.iter().filter(|value| value.is_finite());
        mean = present.clone().sum::<f64>() / present.count().max(1) as f64;
        column.iter_mut().filter(|value| !value.is_finite()).for_each(|value| *value = mean);
    }
    column.iter_mut().for_each(|value| *value -= mean);
    let length = Some(inner(column, column))
        .filter(|squares| squares.is_normal())
        .map_or_else(|| ColRef::from_slice(column).norm_l2(), f64::sqrt);
    let std_dev = length / (column.len() as f64).sqrt();
    let varies = std_dev > 64.0 * f64::EPSILON * mean.abs() && std_dev.is_normal();
    let scale = if varies { std_dev.recip() } else { 0.0 };
    column.iter_mut().for_each(|value| *value *= scale);
    std_dev
}

/// The sum of the terms over its standard error, which needs no equal variances.
fn studentized(terms: &[f64]) -> f64 {
    let sum = ColRef::from_slice(terms).sum();
    sum / (inner(terms, terms) - sum * sum / terms.len() as f64).max(0.0).sqrt()
}

/// One curve of autocorrelations: the mean over some columns, worth `width` independent ones.
struct Curve<'a> {
    columns: Vec<&'a [f64]>,
    width: f64,
    known: Vec<f64>,
}

impl Curve<'_> {
    fn at(&mut self, lag: usize) -> f64 {
        let rows = self.columns[0].len();
        for lag in self.known.len()..=lag {
            let product = |column: &&[f64]| inner(&column[lag..], &column[..rows - lag]);
            let sum: f64 = self.columns.iter().map(product).sum();
            self.known.push(sum / (rows * self.columns.len()) as f64);
        }
        self.known[lag]
    }
}

impl Series {
    /// From z-scores, of which something may have been removed since.
    pub fn new(set: usize, mut values: Mat<f64>, candidates: usize) -> Self {
        let mut varying = Vec::new();
        for j in 0..values.ncols() {
            let column = values.col_as_slice_mut(j);
            let std_dev = (inner(column, column) / column.len() as f64).sqrt();
            let bound = CLIP * std_dev;
            column.iter_mut().for_each(|value| {
                *value = if *value > bound {
                    bound
                } else if *value < -bound {
                    -bound
                } else {
                    *value
                }
            });
            standardize(column);
            varying.extend((std_dev > CONSTANT).then_some(j));
        }
        if varying.len() < values.ncols() {
            values = select_columns(values.as_ref(), &varying);
        }
        Self { set, values, candidates }
    }

    /// The same after `remove` has taken something out of the columns.
    pub fn without(&self, remove: impl FnOnce(&mut Mat<f64>)) -> Self {
        let mut values = self.values.clone();
        remove(&mut values);
        Self::new(self.set, values, self.candidates)
    }

    /// Whether the rows' products with those at these lags before them exceed `bound` standard errors.
    fn exceeds(&self, lags: RangeInclusive<usize>, columns: Range<usize>, bound: f64) -> bool {
        let rows = self.values.nrows();
        let all =
            lags.flat_map(|lag| columns.clone().map(move |j| (lag, self.values.col_as_slice(j))));
        // Centring makes each product negative on average, which is undone.
        let count = all.clone().count() as f64;
        let sum = all
            .clone()
            .map(|(lag, column)| inner(&column[lag..], &column[..rows - lag]))
            .sum::<f64>()
            + count;
        if sum < FIRST_LOOK * bound * (count * rows as f64).sqrt() {
            return false;
        }
        let mut terms = vec![count / rows as f64; rows];
        for (lag, column) in all {
            terms[lag..]
                .iter_mut()
                .zip(&column[lag..])
                .zip(column)
                .for_each(|((sum, a), b)| *sum += a * b);
        }
        studentized(&terms) > bound
    }

    fn lag_one(&self, column: usize) -> f64 {
        let values = self.values.col_as_slice(column);
        inner(&values[1..], &values[..values.len() - 1]) / values.len() as f64
    }

    /// The column whose neighbours are most alike, if that is beyond chance.
    fn slowest(&self) -> Option<usize> {
        let all = (0..self.values.ncols()).map(|j| (j, self.lag_one(j)));
        let (column, _) = all.max_by(|a, b| a.1.total_cmp(&b.1))?;
        let largest_by_chance = (2.0 * (self.candidates as f64).ln()).sqrt() + 1.0;
        self.exceeds(1..=1, column..column + 1, ALIKE_AMONG_MANY.max(largest_by_chance))
            .then_some(column)
    }

    /// Whether rows resemble the one `lag` later, of a dozen lags that are tried.
    pub fn is_alike_at(&self, lag: usize) -> bool {
        self.exceeds(lag..=lag, 0..self.values.ncols(), ALIKE_AMONG_MANY)
    }

    /// Whether rows resemble the next one; with `far`, also whether they resemble later ones.
    pub fn is_alike(&self, far: bool) -> bool {
        let (rows, width) = self.values.shape();
        if width == 0 {
            return false;
        }
        if self.exceeds(1..=1, 0..width, ALIKE) || self.slowest().is_some() {
            return true;
        }
        let (columns, lags) =
            (0..width.min(SCREENED_COLUMNS), |part: usize| 1..=SCREENED_LAGS.min(rows / part));
        far && (lags(4).any(|lag| self.exceeds(lag..=lag, columns.clone(), ALIKE_AMONG_MANY))
            // A weak but slow drift shows only in the sum over the lags.
            || self.exceeds(lags(6), columns, ALIKE))
    }

    /// Whether the rows take turns between two kinds, as those of couples do, without that fading.
    pub fn alternates(&self) -> bool {
        let ([mut curve, _], rows) = (self.curves(), self.values.nrows());
        let margin = STANDS_OUT / (rows as f64 * curve.width).sqrt();
        curve.at(1) < 0.0
            && curve.at(2) - curve.at(1) > 2.0 * margin
            && curve.at(3) < 0.0
            && curve.at(6) + curve.at(8) > curve.at(2)
    }

    /// The lag at which the autocorrelation has risen most from an earlier low, if that is beyond chance.
    pub fn period(&self) -> Option<usize> {
        let ([mut curve, _], rows) = (self.curves(), self.values.nrows());
        let rise = |lowest: &mut f64, lag| {
            *lowest = lowest.min(curve.at(lag));
            Some((curve.at(lag) - *lowest, lag))
        };
        let (rise, lag) = (1..=rows / 4).scan(1.0, rise).max_by(|a, b| a.0.total_cmp(&b.0))?;
        (rise > 2.0 * STANDS_OUT / (rows as f64 * curve.width).sqrt()).then_some(lag)
    }

    /// The mean curve, and that of the slowest column if it stands out.
    fn curves(&self) -> [Curve<'_>; 2] {
        let (rows, width) = self.values.shape();
        let mean = (0..width).map(|j| self.lag_one(j)).sum::<f64>() / width as f64;
        let margin = STANDS_OUT / (rows as f64).sqrt();
        let effective = ((width * rows) as f64 / gram(self.values.as_ref()).norm_l2()).powi(2);
        [None, self.slowest().filter(|&j| self.lag_one(j) - mean > margin)].map(|single| Curve {
            columns: single
                .map_or(0..width, |j| j..j + 1)
                .map(|j| self.values.col_as_slice(j))
                .collect(),
            width: single.map_or(effective, |_| 1.0),
            known: Vec::new(),
        })
    }

    /// How many rows a run needs to hold the dependence that matters between two sets; 0 if none
    /// does. With `far`, likeness that returns after a gap counts too, as that of seasons does.
    ///
    /// The variance of their correlation is inflated by `d = 1 + 2Σρ(k)ρ′(k)` (Bartlett 1935), of
    /// which runs of length `ℓ` miss the fraction `2Σk·ρ(k)ρ′(k)/(d·ℓ)`.
    pub fn reach(&self, other: &Self, far: bool) -> f64 {
        let rows = self.values.nrows();
        let of_curves = |(a, b): (Curve, Curve)| {
            let (mut curves, mut variances) = ([a, b], [1.0 / rows as f64; 2]);
            let (mut inflation, mut moment, mut unbroken) = (1.0, 0.0, true);
            for lag in 1..=rows / 4 {
                let ahead = |curve: &mut Curve| {
                    (lag..(lag + 3).min(rows)).map(|k| curve.at(k)).sum::<f64>()
                };
                unbroken = unbroken && curves.iter_mut().all(|curve| ahead(curve) > 0.0);
                if !unbroken && !far {
                    break;
                }
                let values = curves.each_mut().map(|curve| curve.at(lag));
                let stands_out = |set: usize| {
                    values[set] > STANDS_OUT * (variances[set] / curves[set].width).sqrt()
                };
                if unbroken || stands_out(0) && stands_out(1) {
                    inflation += 2.0 * values[0] * values[1];
                    moment += 2.0 * lag as f64 * values[0] * values[1];
                    (0..2)
                        .for_each(|set| variances[set] += 2.0 * values[set].powi(2) / rows as f64);
                }
            }
            if inflation > HARMLESS_INFLATION { moment / inflation / LOST_AT_ENDS } else { 0.0 }
        };
        let (ours, theirs) = (self.curves(), other.curves());
        let differs = ours[1].columns.len() != ours[0].columns.len()
            || theirs[1].columns.len() != theirs[0].columns.len();
        ours.into_iter()
            .zip(theirs)
            .take(1 + usize::from(differs))
            .map(of_curves)
            .fold(0.0, f64::max)
    }
}
