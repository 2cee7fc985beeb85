//! The one loop over draws, and summaries of what they give.

use crate::error::{Error, Result};
use crate::memory::has_room;
use crate::method::{Estimator, resample_cells};
use crate::model::Model;
use crate::monitor::Progress;
use crate::note::{Note, NoteKind};
use crate::threads::{chunks, fan_out, threads};
use statrs::distribution::{ContinuousCDF, StudentsT};
use std::sync::atomic::{AtomicUsize, Ordering};

/// The 97.5% point of the standard normal distribution.
pub(super) const NORMAL_QUANTILE: f64 = 1.96;

/// A run of draws.
pub(super) struct Draws<'a> {
    pub estimator: &'a dyn Estimator,
    /// The fit to all rows, whose size tells that of a draw.
    pub model: &'a Model,
    pub stage: &'static str,
    pub count: usize,
    /// Whether each draw makes its own copy of all rows.
    pub copies_rows: bool,
    /// The cells of one draw's result, which limits how many are held at once.
    pub cells: usize,
}

impl Draws<'_> {
    /// Many draws for each thread; but no more than the memory can fit at once, if that is fewer
    /// than the threads.
    fn batch_size(&self) -> usize {
        let Model { schema, rows, .. } = self.model;
        let copy = if self.copies_rows { rows * schema.width() } else { 0 };
        let each = copy + resample_cells(self.estimator, schema, *rows);
        let (all, mut at_once) = (threads(usize::MAX), threads(usize::MAX).min(self.count));
        while at_once > 1 && !has_room(at_once.saturating_mul(each)) {
            at_once /= 2;
        }
        match at_once < all.min(self.count) {
            true => at_once,
            false => all * ((1 << 21) / self.cells.max(1)).clamp(3, 512),
        }
    }

    /// Makes the draws in parallel and hands them to `take` in order. Those that cannot be fitted
    /// are counted in a note; it is an error if most fail.
    pub fn run<T: Send>(
        &self,
        notes: &mut Vec<Note>,
        draw: impl Fn(usize) -> Result<T> + Sync,
        mut take: impl FnMut(usize, T),
    ) -> Result<()> {
        let Self { stage, count: total, .. } = *self;
        let (monitor, done) = (&self.estimator.options().monitor, AtomicUsize::new(0));
        let watched = |index| {
            monitor.report(Progress {
                stage,
                done: done.fetch_add(1, Ordering::Relaxed),
                total,
            })?;
            draw(index)
        };
        let (mut failed, mut first_cause) = (0, None);
        for batch in chunks(total, self.batch_size()) {
            for (index, result) in batch.clone().zip(fan_out(batch, usize::MAX, watched)) {
                match result {
                    Ok(value) => take(index, value),
                    Err(error) if error.is_fatal() => return Err(error),
                    Err(cause) => {
                        failed += 1;
                        first_cause.get_or_insert(cause);
                    }
                }
            }
        }
        monitor.report(Progress { stage, done: total, total })?;
        match first_cause {
            Some(cause) if 2 * failed > total => {
                return Err(Error::Resampling { stage, cause: cause.into() });
            }
            Some(cause) => notes.push(Note::new(
                NoteKind::FailedDraws,
                format!(
                    "In {stage}, {failed} of {total} draws could not be fitted and were left out. \
                     The first: {cause}."
                ),
            )),
            None => {}
        }
        Ok(())
    }
}

/// A quantity over draws. Either number is NaN where too few draws gave it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Estimate {
    /// Its mean.
    pub mean: f64,
    /// Its standard deviation.
    pub spread: f64,
}

/// Running estimates for each component (Welford's method).
#[derive(Debug, Clone, Default)]
pub(super) struct Running(Vec<(f64, f64, f64)>);

impl Running {
    /// NaN stands for a component that the draw lacks.
    pub fn push(&mut self, values: impl IntoIterator<Item = f64>) {
        for (component, value) in
            values.into_iter().enumerate().filter(|(_, value)| !value.is_nan())
        {
            self.0.resize(self.0.len().max(component + 1), (0.0, 0.0, 0.0));
            let (count, mean, squares) = &mut self.0[component];
            let deviation = value - *mean;
            *count += 1.0;
            *mean += deviation / *count;
            *squares += deviation * (value - *mean);
        }
    }

    pub fn estimates(&self, components: usize) -> Vec<Estimate> {
        let estimate = |component: usize| match self.0.get(component) {
            Some(&(count, mean, squares)) if count > 0.0 => {
                Estimate { mean, spread: (squares / (count - 1.0)).sqrt() }
            }
            _ => Estimate { mean: f64::NAN, spread: f64::NAN },
        };
        (0..components).map(estimate).collect()
    }
}

/// The quantile of sorted values whose rank is `fraction·(count + 1)`, interpolated.
pub(super) fn quantile(count: usize, fraction: f64, ranked: impl Fn(usize) -> f64) -> f64 {
    let at = (fraction * (count + 1) as f64 - 1.0).clamp(0.0, (count - 1) as f64);
    ranked(at.floor() as usize) * (1.0 - at.fract()) + ranked(at.ceil() as usize) * at.fract()
}

/// The ends of a 95% interval; NaN where too few draws gave the quantity.
#[derive(Debug, Clone, PartialEq)]
pub struct Interval<T> {
    /// The lower end.
    pub low: T,
    /// The upper end.
    pub high: T,
}

/// Keeps Fisher's z finite.
const LARGEST_CORRELATION: f64 = 1.0 - 1e-15;

pub(super) fn fisher_z(correlation: f64) -> f64 {
    correlation.clamp(-LARGEST_CORRELATION, LARGEST_CORRELATION).atanh()
}

/// The half-width of a 95% interval, in standard errors that were estimated from so many units.
pub(super) fn t_factor(units: usize) -> f64 {
    /// From here on the first term of Fisher's expansion is exact to 0.1%, and far quicker.
    const MANY: usize = 40;
    let (normal, degrees) = (NORMAL_QUANTILE, units as f64 - 1.0);
    match units {
        MANY.. => normal + (normal.powi(3) + normal) / (4.0 * degrees),
        _ => StudentsT::new(0.0, 1.0, degrees).map_or(f64::NAN, |t| t.inverse_cdf(0.975)),
    }
}
