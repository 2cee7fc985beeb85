//! Classical canonical correlation analysis.

use crate::covariance::Basis;
use crate::declaration::{Declaration, Tags};
use crate::error::Result;
use crate::input::Schema;
use crate::linalg::{Pairs, complete};
use crate::method::{Estimator, Needs, Problem, Solution, Training};
use crate::model::Model;
use crate::options::Options;
use crate::setting::SettingList;
use faer::Mat;

/// Hotelling's canonical correlation analysis of two sets.
///
/// With `Sxx`, `Syy` and `Sxy` the covariances, it decomposes `Sxx^(-1/2)·Sxy·Syy^(-1/2) = U·D·Vᵀ`.
/// `D` holds the correlations in descending order, and the weights are `Sxx^(-1/2)·U` and
/// `Syy^(-1/2)·V`. Its settings are the methods of [`Estimator`].
///
/// ```
/// # let x: Vec<Vec<f64>> = (0..60).map(|i| vec![f64::from(i), f64::from(i * i % 11)]).collect();
/// # let y: Vec<Vec<f64>> = (0..60).map(|i| vec![f64::from(i + i % 7), f64::from(i % 5)]).collect();
/// use cca_core::{Cca, Eigen, Estimator, Sets};
///
/// let model = Cca::new().components(1).solver(Eigen).fit(&Sets::pair(&x, &y)?)?;
/// assert!(model.correlations()[0] > 0.99);
/// # Ok::<(), cca_core::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Cca {
    options: Options,
}

impl Cca {
    /// Its name, title and properties.
    pub const DECLARATION: Declaration = Declaration::new("classical", "Classical CCA")
        .tagged(Tags { canonical: true, ..Tags::NONE });

    /// All components, by the SVD backend.
    pub fn new() -> Self {
        Self::default()
    }

    fn pairs(&self, problem: &Problem) -> Result<(Vec<Basis>, Pairs)> {
        let bases = problem.whiten_all(&[0.0; 2])?;
        let (x, y) = (&bases[0], &bases[1]);
        problem.check_room([(0, x.size()), (1, y.size())])?;
        let mut pairs =
            self.options.solver.leading(problem.cross(x, y).as_ref(), x.size().min(y.size()))?;
        pairs.values.iter_mut().for_each(|value| *value = value.clamp(0.0, 1.0));
        Ok((bases, pairs))
    }
}

impl Estimator for Cca {
    fn options(&self) -> &Options {
        &self.options
    }

    fn options_mut(&mut self) -> &mut Options {
        &mut self.options
    }

    fn needs(&self, schema: &Schema) -> Result<Needs> {
        schema.require_pair("classical CCA")?;
        Ok(Needs::default())
    }

    fn settings(&self) -> SettingList {
        self.options.scale_free_settings()
    }

    fn solve(&self, training: &Training) -> Result<Model> {
        let problem = training.problem;
        let (bases, pairs) = self.pairs(problem)?;
        let (x, y) = (&bases[0], &bases[1]);
        let count = training.components(pairs.values.len(), usize::MAX)?;
        let solution = Solution {
            criterion: pairs.values[..count].to_vec(),
            ranks: vec![x.size(), y.size()],
            notes: x.note().into_iter().chain(y.note()).cloned().collect(),
            spectrum: pairs.values,
            ..Self::DECLARATION.into()
        };
        let weights = vec![
            x.weights(problem, pairs.left.get(.., ..count)),
            y.weights(problem, pairs.right.get(.., ..count)),
        ];
        let whole = weights.iter().map(Mat::nrows).eq([x.size(), y.size()]);
        let scored = problem.score_weights(weights, whole.then_some(&solution.criterion));
        problem.finish_linear(solution, scored)
    }

    fn fixed_bases(&self, problem: &Problem, _: &Model) -> Result<Option<[Mat<f64>; 2]>> {
        let (bases, pairs) = self.pairs(problem)?;
        Ok(Some([(&bases[0], pairs.left), (&bases[1], pairs.right)].map(|(basis, paired)| {
            basis.weights(problem, complete(paired, basis.size()).as_ref())
        })))
    }
}
