//! Rows to be scored.

use super::{Sets, View};
use crate::pick::Pick;

/// New rows of one set, with their covariates if the model has any.
///
/// ```
/// # let x: Vec<Vec<f64>> = (0..60).map(|i| vec![f64::from(i), f64::from(i * i % 11)]).collect();
/// # let y: Vec<Vec<f64>> = (0..60).map(|i| vec![f64::from(i + i % 7), f64::from(i % 5)]).collect();
/// use cca_core::{Cca, Estimator, NewRows, Sets};
///
/// let model = Cca::new().fit(&Sets::pair(&x, &y)?)?;
/// let predicted_y = model.predict(NewRows::new(0, &[[30.0, 4.0]]), 1)?;
/// assert_eq!(predicted_y.shape(), (1, 2));
/// # Ok::<(), cca_core::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
pub struct NewRows<'a> {
    /// Which set, counted from 0.
    pub set: usize,
    /// Its variables, in the order of the fit.
    pub values: View<'a>,
    /// The covariates of the same rows.
    pub covariates: Option<View<'a>>,
}

impl<'a> NewRows<'a> {
    /// Rows of the set with this index.
    pub fn new(set: usize, values: impl Into<View<'a>>) -> Self {
        Self { set, values: values.into(), covariates: None }
    }

    /// Adds their covariates.
    #[must_use]
    pub fn covariates(self, covariates: impl Into<View<'a>>) -> Self {
        Self { covariates: Some(covariates.into()), ..self }
    }

    pub(crate) fn of(sets: &Sets<'a>, set: usize) -> Self {
        Self { set, values: sets.views[set], covariates: sets.covariate_view() }
    }

    pub(crate) fn all(self) -> Pick<'static> {
        Pick::Run(0, self.values.shape().0)
    }
}
