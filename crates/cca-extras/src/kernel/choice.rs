//! Kernels as the user chooses them, and their default widths.

use crate::given::Given;
use cca_core::faer::{ColRef, MatRef};
use cca_core::linalg::{gram, select_rows};
use cca_core::median::weighted_median;
use cca_core::method::KernelFn;
use cca_core::random::sample;
use cca_core::setting::{SettingList, SettingValue};
use cca_core::{Error, Kernel, Result, Sets};
use std::sync::Arc;

/// Two rows coincide if their squared distance is below this fraction of the mean, which is rounding.
const COINCIDENT: f64 = 1e-13;
/// As in scikit-learn.
const DEFAULT_DEGREE: u8 = 3;
/// The median distance is taken among at most this many rows.
const MEDIAN_ROWS: usize = 1000;

/// A set's kernel. A `gamma` of `None` is learned from the training rows.
#[derive(Debug, Clone)]
#[allow(missing_docs, reason = "the formulas name the fields")]
pub enum KernelChoice {
    /// `exp(−gamma·‖a − b‖²)`; by default `1/gamma` is the median squared distance.
    Rbf { gamma: Option<f64> },
    /// `(gamma·a·b + 1)^degree`; by default `1/gamma` is the mean squared length of a row.
    Polynomial { gamma: Option<f64>, degree: u8 },
    /// A kernel with nothing left to learn, such as [`Kernel::Linear`].
    Fixed(Kernel),
}

impl Default for KernelChoice {
    fn default() -> Self {
        Self::Rbf { gamma: None }
    }
}

impl KernelChoice {
    /// The caller's own symmetric, positive semi-definite kernel. It sees centred rows, which are
    /// z-scores unless standardizing is turned off. A model that has one cannot be saved.
    pub fn own(kernel: impl Fn(&[f64], &[f64]) -> f64 + Send + Sync + 'static) -> Self {
        Self::Fixed(Kernel::Own(Arc::new(kernel) as KernelFn))
    }

    /// Its name; its gamma, perhaps still to be learned, if it has one; and any degree.
    fn parts(&self) -> (&'static str, Option<Option<f64>>, Option<u8>) {
        match *self {
            Self::Rbf { gamma } => (KernelName::Rbf.name(), Some(gamma), None),
            Self::Polynomial { gamma, degree } => {
                (KernelName::Polynomial.name(), Some(gamma), Some(degree))
            }
            Self::Fixed(Kernel::Rbf { gamma }) => Self::Rbf { gamma: Some(gamma) }.parts(),
            Self::Fixed(Kernel::Polynomial { gamma, degree }) => {
                Self::Polynomial { gamma: Some(gamma), degree }.parts()
            }
            Self::Fixed(ref kernel) => (kernel.name(), None, None),
        }
    }

    pub(super) fn check(&self) -> Result<()> {
        let (_, gamma, degree) = self.parts();
        let (gamma, degree) = (gamma.flatten(), degree.unwrap_or(1));
        match gamma {
            Some(gamma) if !(gamma > 0.0 && gamma.is_finite()) => {
                Err(Error::option("the kernel's gamma", gamma, "positive and finite"))
            }
            _ if !(1..=20).contains(&degree) => {
                Err(Error::option("the kernel's degree", degree, "from 1 to 20"))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn settle(&self, rows: MatRef<f64>, sets: &Sets, seed: u64) -> Kernel {
        match *self {
            Self::Rbf { gamma } => Kernel::Rbf {
                gamma: gamma.unwrap_or_else(|| median_squared_distance(rows, sets, seed).recip()),
            },
            Self::Polynomial { gamma, degree } => Kernel::Polynomial {
                gamma: gamma.unwrap_or_else(|| total_variance(rows, sets).recip()),
                degree,
            },
            Self::Fixed(ref kernel) => kernel.clone(),
        }
    }
}

/// The kernels that can be chosen by name.
#[derive(Debug, Clone, Copy)]
pub(crate) enum KernelName {
    Rbf,
    Polynomial,
    Linear,
}

cca_core::names!(
    KernelName,
    "the kernel",
    Rbf = "rbf",
    Polynomial = "polynomial",
    Linear = "linear"
);

/// One choice if all lists have one value, and else one for each of the two sets.
pub(super) fn from_given(given: &Given) -> Result<Vec<KernelChoice>> {
    fn of_set<T: Copy>(values: &[T], set: usize) -> Option<T> {
        values.get(set).or(values.first()).copied()
    }
    let (names, gammas, degrees) =
        (given.list("kernel")?, given.list("kernel-gamma")?, given.list("degree")?);
    let lengths =
        [("kernel", names.len()), ("kernel-gamma", gammas.len()), ("degree", degrees.len())];
    if let Some((setting, length)) = lengths.into_iter().find(|(_, length)| *length > 2) {
        let expected = "one value, or one for each of the 2 sets";
        return Err(Error::option(setting, format!("a list of {length}"), expected));
    }
    let choice = |set| match (of_set(&names, set), of_set(&gammas, set)) {
        (None | Some(KernelName::Rbf), gamma) => KernelChoice::Rbf { gamma },
        (Some(KernelName::Polynomial), gamma) => KernelChoice::Polynomial {
            gamma,
            degree: of_set(&degrees, set).unwrap_or(DEFAULT_DEGREE),
        },
        (Some(KernelName::Linear), _) => KernelChoice::Fixed(Kernel::Linear),
    };
    Ok((0..lengths.into_iter().map(|(_, length)| length).fold(1, usize::max)).map(choice).collect())
}

/// `settings` with the kernels, and with `kernel-gamma` and `degree` if any kernel has them.
pub(super) fn added_to(settings: SettingList, choices: &[KernelChoice]) -> SettingList {
    let (mut names, mut gammas, mut degrees) = (Vec::new(), Vec::new(), Vec::new());
    for choice in choices {
        let (name, gamma, degree) = choice.parts();
        names.push(SettingValue::word(name));
        gammas.extend(gamma);
        degrees.extend(degree.map(usize::from));
    }
    gammas.dedup();
    let settings = settings.with("kernel", names);
    let settings = if gammas.is_empty() { settings } else { settings.with("kernel-gamma", gammas) };
    if degrees.is_empty() { settings } else { settings.with("degree", degrees) }
}

/// The weighted mean squared length of centred rows, with the divisor of a variance.
fn total_variance(rows: MatRef<f64>, sets: &Sets) -> f64 {
    let weights: Vec<f64> = (0..rows.nrows()).map(|row| sets.weight(row)).collect();
    let squares = |column: ColRef<f64>| -> f64 {
        column.iter().zip(&weights).map(|(value, weight)| weight * value * value).sum()
    };
    let divisor = weights.iter().sum::<f64>() * (1.0 - 1.0 / rows.nrows() as f64);
    rows.col_iter().map(squares).sum::<f64>() / divisor
}

/// A pair counts by the product of its rows' weights. Where most rows coincide, it is the median
/// among those that differ.
fn median_squared_distance(rows: MatRef<f64>, sets: &Sets, seed: u64) -> f64 {
    let picked = sample(rows.nrows(), MEDIAN_ROWS, seed);
    let dots = &gram(select_rows(rows, &picked).transpose());
    let lengths: &Vec<f64> = &(0..dots.nrows()).map(|i| dots[(i, i)]).collect();
    let heaviest = picked.iter().map(|&row| sets.weight(row)).fold(0.0, f64::max);
    let weights: &Vec<f64> = &picked.iter().map(|&row| sets.weight(row) / heaviest).collect();
    let pair = |i: usize, j: usize| {
        (lengths[i] + lengths[j] - 2.0 * dots[(i, j)], weights[i] * weights[j])
    };
    let mut pairs = Vec::with_capacity(picked.len().pow(2) / 2);
    (0..picked.len()).for_each(|j| pairs.extend((j + 1..picked.len()).map(|i| pair(i, j))));
    let typical = 2.0 * total_variance(rows, sets);
    let differs = |(distance, _): &(f64, f64)| *distance > COINCIDENT * typical;
    if pairs.iter().map(|pair| if differs(pair) { pair.1 } else { -pair.1 }).sum::<f64>() <= 0.0 {
        pairs.retain(differs);
    }
    if pairs.is_empty() { typical } else { weighted_median(&mut pairs) }
}
