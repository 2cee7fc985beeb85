//! Ridge CCA, and partial least squares as its limit.

use crate::given::Given;
use crate::linear::{Linear, whiten};
use crate::penalty::Penalty;
use cca_core::faer::Mat;
use cca_core::method::{Declaration, Needs, Options, Problem, Training};
use cca_core::setting::SettingList;
use cca_core::{Estimator, Model, Result, Schema};

/// Ridge CCA (Vinod 1976), for sets with many or collinear variables.
///
/// It is classical CCA with `S + γ·I` in place of each set's covariance `S`. Data with more
/// columns than rows go through the `n × n` side and never form `p × p`.
///
/// ```
/// # let x: Vec<Vec<f64>> = (0..60).map(|i| vec![f64::from(i), f64::from(i * i % 11)]).collect();
/// # let y: Vec<Vec<f64>> = (0..60).map(|i| vec![f64::from(i + i % 7), f64::from(i % 5)]).collect();
/// use cca_core::{Estimator, Sets};
/// use cca_extras::{Penalty, RidgeCca};
///
/// let model = RidgeCca::new().ridge(Penalty::Cv).fit(&Sets::pair(&x, &y)?)?;
/// println!("tuning chose {:?} and {:?}", model.x().ridge(), model.y().ridge());
/// # Ok::<(), cca_core::Error>(())
/// ```
#[doc(alias = "rcc", alias = "RCCA")]
#[derive(Debug, Clone)]
pub struct RidgeCca {
    options: Options,
    ridge: Penalty,
}

impl Default for RidgeCca {
    fn default() -> Self {
        Self { options: Options::default(), ridge: Penalty::Auto }
    }
}

impl RidgeCca {
    /// With the analytic ridge.
    pub fn new() -> Self {
        Self::default()
    }

    pub(crate) fn from_given(given: &Given) -> Result<Self> {
        let default = Self::new();
        Ok(Self { ridge: default.ridge.or_given(given)?, ..default })
    }

    /// Sets the penalty: `0.1`, `[1.0, 0.25]` or `Penalty::Cv`, say.
    #[must_use]
    pub fn ridge(self, ridge: impl Into<Penalty>) -> Self {
        Self { ridge: ridge.into(), ..self }
    }
}

impl Linear for RidgeCca {
    const DECLARATION: Declaration = Declaration::new("ridge", "Ridge CCA");
}

impl Estimator for RidgeCca {
    options_accessors!();

    fn settings(&self) -> SettingList {
        self.ridge.added_to(self.options.settings())
    }

    fn needs(&self, schema: &Schema) -> Result<Needs> {
        schema.require_pair("ridge CCA")?;
        self.ridge.needs(schema)
    }

    fn solve(&self, training: &Training) -> Result<Model> {
        self.fit_with(&self.ridge, training)
    }

    fn fixed_bases(&self, problem: &Problem, model: &Model) -> Result<Option<[Mat<f64>; 2]>> {
        model
            .parameter("ridge")
            .filter(|_| !self.ridge.is_tuned())
            .map(|ridges| bases(problem, ridges))
            .transpose()
    }
}

/// Partial least squares (PLS-SVD): the directions of greatest covariance.
///
/// ```
/// # let x: Vec<Vec<f64>> = (0..60).map(|i| vec![f64::from(i), f64::from(i * i % 11)]).collect();
/// # let y: Vec<Vec<f64>> = (0..60).map(|i| vec![f64::from(i + i % 7), f64::from(i % 5)]).collect();
/// use cca_core::{Estimator, Sets};
/// use cca_extras::Pls;
///
/// let model = Pls::new().components(1).fit(&Sets::pair(&x, &y)?)?;
/// println!("the covariance is {}", model.criterion()[0]);
/// # Ok::<(), cca_core::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Pls {
    options: Options,
}

impl Pls {
    /// At most five components.
    pub fn new() -> Self {
        Self::default()
    }
}

impl Linear for Pls {
    const DECLARATION: Declaration = Declaration::new("pls", "Partial least squares");
}

impl Estimator for Pls {
    options_accessors!();

    fn needs(&self, schema: &Schema) -> Result<Needs> {
        schema.require_pair("PLS")?;
        Ok(Needs::default())
    }

    fn solve(&self, training: &Training) -> Result<Model> {
        self.fit_with(&f64::INFINITY.into(), training)
    }

    fn fixed_bases(&self, problem: &Problem, _: &Model) -> Result<Option<[Mat<f64>; 2]>> {
        bases(problem, &[f64::INFINITY; 2]).map(Some)
    }
}

fn bases(problem: &Problem, ridges: &[f64]) -> Result<[Mat<f64>; 2]> {
    let bases = whiten(problem, ridges)?;
    Ok([0, 1].map(|set| bases[set].all_weights(problem)))
}
