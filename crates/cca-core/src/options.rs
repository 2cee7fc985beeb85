//! The settings that every method shares.

use crate::error::{Error, Result};
use crate::input::Schema;
use crate::monitor::Monitor;
use crate::setting::{SettingList, SettingValue};
use crate::solver::{Solver, Svd};
use std::sync::Arc;

/// Above the rounding of a QR factorization of long data, and below what any measurement resolves.
const DEFAULT_RANK_TOLERANCE: f64 = 1e-11;

/// How missing cells are filled, with values learned from the training rows.
///
/// ```
/// # let x: Vec<Vec<f64>> = (0..60).map(|i| vec![f64::from(i), f64::from(i * i % 11)]).collect();
/// # let y: Vec<Vec<f64>> = (0..60).map(|i| vec![f64::from(i + i % 7), f64::from(i % 5)]).collect();
/// use cca_core::{Cca, Estimator, Impute, Sets};
///
/// # let mut x = x;
/// x[3][1] = f64::NAN;
/// let model = Cca::new().impute(Impute::Median).fit(&Sets::pair(&x, &y)?)?;
/// assert_eq!(model.x().missing(), [0, 1]);
/// # Ok::<(), cca_core::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Impute {
    /// The column's mean.
    Mean,
    /// The column's median.
    Median,
}

crate::names!(Impute, "impute", Mean = "mean", Median = "median");

/// How much of a set's principal components to keep.
///
/// ```
/// # let x: Vec<Vec<f64>> = (0..60).map(|i| vec![f64::from(i), f64::from(i * i % 11)]).collect();
/// # let y: Vec<Vec<f64>> = (0..60).map(|i| vec![f64::from(i + i % 7), f64::from(i % 5)]).collect();
/// use cca_core::{Cca, Estimator, Pca, Sets};
///
/// let cca = Cca::new().pca([Pca::Components(1), Pca::Share(0.99)]);
/// assert_eq!(cca.fit(&Sets::pair(&x, &y)?)?.x().rank(), 1);
/// # Ok::<(), cca_core::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Pca {
    /// This many, or all that the set has if that is fewer.
    Components(usize),
    /// The fewest that hold this fraction of the variance.
    Share(f64),
}

impl TryFrom<f64> for Pca {
    type Error = Error;

    /// A fraction below 1, or else a count.
    fn try_from(value: f64) -> Result<Self> {
        match value {
            _ if value > 0.0 && value < 1.0 => Ok(Self::Share(value)),
            _ if value >= 1.0 && value.fract() == 0.0 => Ok(Self::Components(value as usize)),
            _ => Err(Error::option(
                "pca",
                value,
                "a whole number of components, or a share between 0 and 1",
            )),
        }
    }
}

/// Settings common to all estimators; set them through the methods of
/// [`Estimator`](crate::Estimator).
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Options {
    /// Pairs to keep; by default all for classical CCA and at most 5 otherwise.
    pub components: Option<usize>,
    /// The backend.
    pub solver: Arc<dyn Solver>,
    /// Whether penalties, kernels and PCA act on z-scores.
    pub standardize: bool,
    /// Empty, or one value, or one for each set.
    pub pca: Vec<Pca>,
    /// Without it, a missing cell is an error.
    pub impute: Option<Impute>,
    /// Directions weaker than this, relative to the strongest, count as collinear.
    pub rank_tolerance: f64,
    /// Seeds every random choice: tuning folds, landmarks, and the draws of the checks.
    pub seed: u64,
    /// The progress and cancel hook.
    pub monitor: Monitor,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            components: None,
            solver: Arc::new(Svd),
            standardize: true,
            pca: Vec::new(),
            impute: None,
            rank_tolerance: DEFAULT_RANK_TOLERANCE,
            seed: 0,
            monitor: Monitor::default(),
        }
    }
}

impl Options {
    /// These settings by name, for a method to [add its own to](crate::Estimator::settings).
    pub fn settings(&self) -> SettingList {
        let pca = self.pca.iter().map(|pca| match *pca {
            Pca::Components(count) => SettingValue::from(count),
            // 1 would be read as a count.
            Pca::Share(fraction) => fraction.min(1_f64.next_down()).into(),
        });
        SettingList::with_room()
            .with("components", self.components)
            .with("solver", SettingValue::word(self.solver.built_in().unwrap_or("own")))
            .with("pca", pca.collect::<SettingValue>())
            .with("impute", self.impute.map(|rule| SettingValue::word(rule.name())))
            .with("standardize", self.standardize)
            .with("rank-tol", self.rank_tolerance)
            .with("seed", self.seed)
    }

    /// The same for a method whose result does not depend on the variables' units, so that
    /// standardizing matters only to PCA.
    pub fn scale_free_settings(&self) -> SettingList {
        if self.pca.is_empty() { self.settings().without("standardize") } else { self.settings() }
    }

    pub(crate) fn check(&self, schema: &Schema) -> Result<()> {
        if self.components == Some(0) {
            return Err(Error::option("components", 0, "at least 1"));
        }
        if !(0.0..1.0).contains(&self.rank_tolerance) {
            return Err(Error::option(
                "the rank tolerance",
                self.rank_tolerance,
                "at least 0 and below 1",
            ));
        }
        if !self.pca.is_empty() {
            for pca in per_set("pca", &self.pca, schema)? {
                match pca {
                    Pca::Components(0) => return Err(Error::option("pca", 0, "at least 1")),
                    Pca::Share(fraction) if !(fraction > 0.0 && fraction <= 1.0) => {
                        return Err(Error::option("pca", fraction, "a share between 0 and 1"));
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    pub(crate) fn pca_of(&self, set: usize) -> Option<Pca> {
        self.pca.get(set).or(self.pca.first()).copied()
    }
}

/// One value for each set, from one for all or one for each.
///
/// # Errors
/// [`Error::InvalidOption`] for any other number of values.
pub fn per_set<T: Clone>(option: &'static str, values: &[T], schema: &Schema) -> Result<Vec<T>> {
    match (values, schema.sets) {
        ([value], sets) => Ok(vec![value.clone(); sets]),
        (_, sets) if values.len() == sets => Ok(values.to_vec()),
        (_, sets) => Err(Error::option(
            option,
            format!("a list of {}", values.len()),
            format!("one value, or one for each of the {sets} sets"),
        )),
    }
}
