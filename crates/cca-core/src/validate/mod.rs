//! Is the result real? Cross-validation, split-half, permutations and the bootstrap.

mod analysis;
mod assumptions;
mod bootstrap;
mod buckets;
mod cross;
mod design_effect;
mod evidence;
mod influence;
mod listed_folds;
mod matching;
mod order_statistics;
mod partition;
mod permutation;
mod plan;
mod random_intercepts;
mod resample;
mod run;
mod sample;
mod second_pass;
mod slicer;
mod split_half;
mod statistic;
mod stream;
mod verdict;

pub use analysis::Analysis;
pub use bootstrap::Bootstrap;
pub use buckets::Buckets;
pub use cross::{CrossValidation, PairValidation};
pub use permutation::Permutation;
pub use resample::{Estimate, Interval};
pub use second_pass::SecondPass;
pub use split_half::SplitHalf;
pub use stream::Stream;
pub use verdict::Verdict;

use crate::error::{Error, Result};
use crate::method::Estimator;

const DEFAULT_FOLDS: usize = 5;
const MOST_DRAWS: usize = 10_000_000;
const MOST_FOLDS: usize = 10_000;
const MOST_REPEATS: usize = 1000;

/// Which checks to run beside a fit.
///
/// Draw `i` depends on the seed and `i` alone, so the number of threads never changes it.
///
/// ```
/// use cca_core::{Cca, Sets, Validation};
///
/// let x: Vec<[f64; 1]> = (0..60).map(|i| [f64::from(i)]).collect();
/// let y: Vec<[f64; 1]> = (0..60).map(|i| [f64::from(i + i % 7)]).collect();
/// let sets = Sets::pair(x.as_slice(), y.as_slice())?;
/// let analysis = Validation::new().permutations(999).run(&Cca::new(), &sets)?;
/// assert_eq!(analysis.verdict.confirmed, Some(1));
/// assert_eq!(analysis.permutation.unwrap().p_values, [Some(0.001)]);
/// # Ok::<(), cca_core::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default, deny_unknown_fields))]
pub struct Validation {
    /// `None` is the default, which never makes a fit fail.
    folds: Option<usize>,
    repeats: Option<usize>,
    split_half: usize,
    permutations: usize,
    bootstrap: usize,
    /// `None` is the estimator's.
    seed: Option<u64>,
}

impl Validation {
    /// Five-fold cross-validation where the data allow it, repeated on small data.
    pub fn new() -> Self {
        Self::default()
    }

    /// No checks.
    pub fn none() -> Self {
        Self::new().folds(0)
    }

    /// Cross-validation in this many folds; 0 turns it off, and `None` is the default.
    #[must_use]
    pub fn folds(self, folds: impl Into<Option<usize>>) -> Self {
        Self { folds: folds.into(), ..self }
    }

    /// How often cross-validation is repeated on data of up to 2048 rows. Longer data are split
    /// once.
    #[must_use]
    pub fn repeats(self, repeats: impl Into<Option<usize>>) -> Self {
        Self { repeats: repeats.into(), ..self }
    }

    /// This many random splits into halves.
    #[must_use]
    pub fn split_half(self, split_half: usize) -> Self {
        Self { split_half, ..self }
    }

    /// A permutation test with this many shuffles.
    #[must_use]
    pub fn permutations(self, permutations: usize) -> Self {
        Self { permutations, ..self }
    }

    /// 95% intervals from this many bootstrap draws.
    #[must_use]
    pub fn bootstrap(self, bootstrap: usize) -> Self {
        Self { bootstrap, ..self }
    }

    /// Makes other draws of the same fit. By default [the estimator's seed](Estimator::seed) serves
    /// the checks too, so that is the only one to set.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    /// The same with its seed settled.
    fn of(self, estimator: &dyn Estimator) -> Self {
        self.seed(self.seed.unwrap_or(estimator.options().seed))
    }

    fn settled_seed(&self) -> u64 {
        self.seed.unwrap_or_default()
    }

    /// Checks the settings alone.
    ///
    /// # Errors
    /// [`Error::InvalidOption`].
    pub fn check(&self) -> Result<()> {
        if let Some(folds) = self.folds.filter(|folds| *folds == 1 || *folds > MOST_FOLDS) {
            return Err(Error::option(
                "the number of folds",
                folds,
                format!("from 2 to {MOST_FOLDS}, or 0 for none"),
            ));
        }
        if let Some(repeats) = self.repeats.filter(|repeats| !(1..=MOST_REPEATS).contains(repeats))
        {
            return Err(Error::option(
                "the number of repeats",
                repeats,
                format!("from 1 to {MOST_REPEATS}"),
            ));
        }
        if let (Some(0), Some(repeats)) = (self.folds, self.repeats) {
            let expected = "left out, since cross-validation is turned off";
            return Err(Error::option("the number of repeats", repeats, expected));
        }
        match self.split_half.max(self.permutations).max(self.bootstrap) {
            draws if draws > MOST_DRAWS => {
                Err(Error::option("the number of draws", draws, format!("at most {MOST_DRAWS}")))
            }
            _ if self.bootstrap == 1 => {
                Err(Error::option("the number of bootstrap draws", 1, "at least 2, or 0 for none"))
            }
            _ => Ok(()),
        }
    }

    fn fold_count(&self) -> usize {
        match self.folds {
            Some(0) if self.split_half == 0 => 1,
            Some(0) | None => DEFAULT_FOLDS,
            Some(folds) => folds,
        }
    }

    /// Why all rows must be held, if they must.
    fn holding_rows(&self) -> Option<&'static str> {
        (self.permutations > 0)
            .then_some("a permutation test")
            .or((self.bootstrap > 0).then_some("the bootstrap"))
    }
}
