//! How large a ridge is, and the analytic choice of it.

use crate::given::Given;
use cca_core::method::{Needs, Options, Problem, Training, per_set};
use cca_core::setting::{SettingList, SettingValue};
use cca_core::{Error, Result, Schema};
use std::str::FromStr;

/// Long before this the fit is PLS, and far beyond it squares would overflow.
const LARGEST_RIDGE: f64 = 1e100;
/// Full shrinkage would be an infinite ridge.
const MOST_SHRINKAGE: f64 = 1.0 - 1e-6;

/// The `γ` of `S + γ·I`, for each set. It acts on z-scores unless standardizing is turned off.
#[derive(Debug, Clone, PartialEq)]
pub enum Penalty {
    /// One value, or one for each set.
    Given(Vec<f64>),
    /// The shrinkage of Schäfer and Strimmer (2005), for each set alone.
    Auto,
    /// The powers of ten with the best held-out first correlation. The grid widens while the best
    /// value is on its edge. Three or more sets share one value.
    Cv,
    /// Like `Cv`, among exactly these values.
    Grid(Vec<f64>),
}

impl Default for Penalty {
    fn default() -> Self {
        0.0.into()
    }
}

impl From<f64> for Penalty {
    fn from(ridge: f64) -> Self {
        Self::Given(vec![ridge])
    }
}

impl<const SETS: usize> From<[f64; SETS]> for Penalty {
    fn from(ridges: [f64; SETS]) -> Self {
        Self::Given(ridges.into())
    }
}

/// Numbers separated by commas.
pub(crate) fn numbers(text: &str) -> Option<Vec<f64>> {
    text.split(',').map(|number| number.trim().parse().ok()).collect()
}

impl FromStr for Penalty {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.to_lowercase().as_str() {
            "auto" => Ok(Self::Auto),
            "cv" => Ok(Self::Cv),
            _ => numbers(text).map(Self::Given).ok_or_else(|| {
                Error::option(
                    "ridge",
                    format!("{text:?}"),
                    "a number, one for each set, auto or cv",
                )
            }),
        }
    }
}

impl Penalty {
    /// The penalty that was given, or else this one.
    pub(crate) fn or_given(self, given: &Given) -> Result<Self> {
        Ok(match (given.one("ridge")?.unwrap_or(self), given.list("ridge-grid")?) {
            (Self::Cv, grid) if !grid.is_empty() => Self::Grid(grid),
            (penalty, _) => penalty,
        })
    }

    /// `settings` with `ridge`, and `ridge-grid` if it is tuned.
    pub(crate) fn added_to(&self, settings: SettingList) -> SettingList {
        let values = || self.values().iter().copied().collect::<SettingValue>();
        match self {
            Self::Given(_) => settings.with("ridge", values()),
            Self::Auto => settings.with("ridge", SettingValue::word("auto")),
            Self::Cv | Self::Grid(_) => {
                settings.with("ridge", SettingValue::word("cv")).with("ridge-grid", values())
            }
        }
    }

    /// The settings of a method that depends on the variables' units only through this penalty.
    pub(crate) fn settings(&self, options: &Options) -> SettingList {
        let is_zero =
            matches!(self, Self::Given(values) if values.iter().all(|value| *value == 0.0));
        self.added_to(if is_zero { options.scale_free_settings() } else { options.settings() })
    }

    /// The values that the user wrote.
    pub(crate) fn values(&self) -> &[f64] {
        match self {
            Self::Given(values) | Self::Grid(values) => values,
            Self::Auto | Self::Cv => &[],
        }
    }

    pub(crate) fn is_tuned(&self) -> bool {
        matches!(self, Self::Cv | Self::Grid(_))
    }

    pub(crate) fn needs(&self, schema: &Schema) -> Result<Needs> {
        if let Some(value) =
            self.values().iter().find(|value| !(0.0..=LARGEST_RIDGE).contains(*value))
        {
            return Err(Error::option("ridge", value, format!("from 0 to {LARGEST_RIDGE:e}")));
        }
        match self {
            Self::Given(values) => drop(per_set("ridge", values, schema)?),
            Self::Grid(values) if !(1..=100).contains(&values.len()) => {
                return Err(Error::option(
                    "the ridge grid",
                    format!("a list of {}", values.len()),
                    "1 to 100 values",
                ));
            }
            _ => {}
        }
        Ok(Needs {
            folds: self.is_tuned(),
            fourth_moments: *self == Self::Auto,
            ..Needs::default()
        })
    }

    /// Each set's ridge, for a penalty that is not tuned.
    pub(crate) fn untuned(&self, training: &Training) -> Result<Vec<f64>> {
        let problem = training.problem;
        if *self != Self::Auto {
            return per_set("ridge", self.values(), problem.schema());
        }
        let rows = (problem.degrees_of_freedom() + 1) as f64;
        // Means over all rows become means over those that the covariates have left.
        let inflation = problem.rows() as f64 / rows;
        let analytic = |(set, fourth): (usize, &f64)| {
            let squares = problem.squared_correlations(set);
            let variances = rows.powi(2) / (rows - 1.0).powi(3) * fourth * inflation.powi(2)
                - squares / (rows - 1.0);
            // A lone variable has nothing to shrink.
            let fraction =
                if *fourth == 0.0 { 0.0 } else { (variances / squares).clamp(0.0, MOST_SHRINKAGE) };
            fraction / (1.0 - fraction) * mean_variance(problem, set)
        };
        Ok(training.fourth_moments.iter().enumerate().map(analytic).collect())
    }
}

/// The mean variance of a set's varying columns, in the units in which penalties act.
pub(crate) fn mean_variance(problem: &Problem, set: usize) -> f64 {
    if problem.options().standardize {
        return 1.0;
    }
    let varying = problem.residual_std_devs(set).iter().filter(|std_dev| **std_dev > 0.0);
    varying.clone().map(|std_dev| std_dev * std_dev).sum::<f64>() / varying.count() as f64
}
