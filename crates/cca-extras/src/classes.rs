//! The methods that use class labels. Neither forms an `n × n` matrix.

use crate::given::Given;
use crate::linear::{Directions, Linear, Whitened};
use crate::penalty::Penalty;
use cca_core::error::Degeneracy;
use cca_core::faer::Mat;
use cca_core::linalg::{cholesky, gram, product, scale_rows, whitener};
use cca_core::method::{Declaration, Needs, Options, Problem, Tags, Training};
use cca_core::setting::SettingList;
use cca_core::{Error, Estimator, Model, Result, Schema};

/// Beyond this, a direction has less than 1e-10 of its variance within the classes.
const LARGEST_WHITENER: f64 = 1e5;
/// Class means that differ by fewer standard deviations differ by rounding.
const EQUAL_MEANS: f64 = 1e-9;
const BY_CLASS: Tags = Tags { uses_classes: true, ..Tags::NONE };

/// Within-class CCA (Q.-S. Sun et al. 2005): the sets are whitened by their pooled within-class
/// covariance, so that directions which separate the classes gain. Its criterion may exceed 1.
///
/// ```
/// # let x: Vec<Vec<f64>> = (0..60).map(|i| vec![f64::from(i), f64::from(i * i % 11)]).collect();
/// # let y: Vec<Vec<f64>> = (0..60).map(|i| vec![f64::from(i + i % 7), f64::from(i % 5)]).collect();
/// use cca_core::{Estimator, Sets};
/// use cca_extras::WithinClassCca;
///
/// let sets = Sets::pair(&x, &y)?.classes((0..60).map(|row| ["young", "old"][row / 30]))?;
/// assert!(WithinClassCca::new().fit(&sets)?.criterion()[0] > 1.0);
/// # Ok::<(), cca_core::Error>(())
/// ```
#[doc(alias = "GCCA", alias = "generalized CCA")]
#[derive(Debug, Clone, Default)]
pub struct WithinClassCca {
    options: Options,
    ridge: Penalty,
}

/// Discriminant CCA (T. Sun et al. 2008): it correlates all rows of the same class, and gives at
/// most one pair fewer than there are classes. A pair's row-by-row correlation can be negative.
///
/// ```
/// # let x: Vec<Vec<f64>> = (0..60).map(|i| vec![f64::from(i), f64::from(i * i % 11)]).collect();
/// # let y: Vec<Vec<f64>> = (0..60).map(|i| vec![f64::from(i + i % 7), f64::from(i % 5)]).collect();
/// use cca_core::{Estimator, Sets};
/// use cca_extras::DiscriminantCca;
///
/// let sets = Sets::pair(&x, &y)?.classes((0..60).map(|row| ["young", "old"][row / 30]))?;
/// assert_eq!(DiscriminantCca::new().fit(&sets)?.components(), 1);
/// # Ok::<(), cca_core::Error>(())
/// ```
#[doc(alias = "DCCA")]
#[derive(Debug, Clone, Default)]
pub struct DiscriminantCca {
    options: Options,
    ridge: Penalty,
}

macro_rules! class_estimator {
    ($estimator:ty, $name:literal) => {
        impl $estimator {
            /// Without a ridge. Give the labels to [`Sets::classes`](cca_core::Sets::classes).
            pub fn new() -> Self {
                Self::default()
            }

            pub(crate) fn from_given(given: &Given) -> Result<Self> {
                let default = Self::new();
                Ok(Self { ridge: default.ridge.or_given(given)?, ..default })
            }

            /// Sets the penalty, which wide data need.
            #[must_use]
            pub fn ridge(self, ridge: impl Into<Penalty>) -> Self {
                Self { ridge: ridge.into(), ..self }
            }
        }

        impl Estimator for $estimator {
            options_accessors!();

            fn settings(&self) -> SettingList {
                self.ridge.settings(&self.options)
            }

            fn needs(&self, schema: &Schema) -> Result<Needs> {
                schema.require_pair($name)?;
                self.ridge.needs(schema)
            }

            fn solve(&self, training: &Training) -> Result<Model> {
                self.fit_with(&self.ridge, training)
            }
        }
    };
}

class_estimator!(WithinClassCca, "within-class CCA");
class_estimator!(DiscriminantCca, "discriminant CCA");

/// `L⁻ᵀ`, where `LLᵀ` is the within-class part of a set whose total covariance is the identity.
fn within_whitener(class_means: &Mat<f64>) -> Result<Mat<f64>> {
    let size = class_means.ncols();
    cholesky(Mat::<f64>::identity(size, size) - gram(class_means.as_ref()))
        .map(|lower| whitener(lower.as_ref()))
        .filter(|inverse| inverse.norm_l2() < LARGEST_WHITENER)
        .ok_or(Degeneracy::ConstantWithinClasses.into())
}

impl Linear for WithinClassCca {
    const DECLARATION: Declaration =
        Declaration::new("within-class", "Within-class CCA").tagged(BY_CLASS);

    fn directions(
        &self,
        whitened: &Whitened,
        count: usize,
        options: &Options,
    ) -> Result<Directions> {
        let (x, y) = (
            within_whitener(&whitened.class_means[0])?,
            within_whitener(&whitened.class_means[1])?,
        );
        let cross =
            product(product(x.transpose(), whitened.cross[0].2.as_ref()).as_ref(), y.as_ref());
        let pairs = options.solver.leading(cross.as_ref(), count)?;
        let sets = vec![
            product(x.as_ref(), pairs.left.as_ref()),
            product(y.as_ref(), pairs.right.as_ref()),
        ];
        Ok(Directions { sets, ..pairs.into() })
    }
}

impl Linear for DiscriminantCca {
    const DECLARATION: Declaration =
        Declaration::new("discriminant", "Discriminant CCA").tagged(BY_CLASS);

    fn check(&self, problem: &Problem) -> Result<()> {
        problem.class_fractions()?;
        let alike = |&set: &usize| {
            let means = problem.class_means(set);
            let mut columns = means.col_iter().zip(problem.residual_std_devs(set));
            columns.all(|(means, &std_dev)| {
                std_dev == 0.0 || means.norm_max() <= EQUAL_MEANS * std_dev
            })
        };
        (0..2).find(alike).map_or(Ok(()), |set| {
            Err(Error::Degenerate(Degeneracy::EqualClassMeans {
                set: problem.schema().sets()[set].name().into(),
            }))
        })
    }

    fn most_components(&self, whitened: &Whitened) -> usize {
        whitened.sizes.iter().copied().fold(whitened.fractions.len() - 1, usize::min)
    }

    fn directions(
        &self,
        whitened: &Whitened,
        count: usize,
        options: &Options,
    ) -> Result<Directions> {
        // Scaled so that equal classes give the between-class covariance.
        let squares: f64 = whitened.fractions.iter().map(|fraction| fraction * fraction).sum();
        let mut x = whitened.class_means[0].clone();
        scale_rows(
            &mut x,
            &whitened.fractions.iter().map(|fraction| fraction / squares).collect::<Vec<_>>(),
        );
        Ok(options
            .solver
            .leading(product(x.transpose(), whitened.class_means[1].as_ref()).as_ref(), count)?
            .into())
    }
}
