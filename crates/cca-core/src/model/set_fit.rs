//! One set's weights and loadings.

use super::{FittedSet, Model};
use crate::input::Block;
use crate::linalg::scale_rows;
use faer::{Mat, MatRef};
use std::borrow::Cow;
use std::ops::Range;

/// One set's part of a [`Model`].
///
/// ```
/// # let x: Vec<Vec<f64>> = (0..60).map(|i| vec![f64::from(i), f64::from(i * i % 11)]).collect();
/// # let y: Vec<Vec<f64>> = (0..60).map(|i| vec![f64::from(i + i % 7), f64::from(i % 5)]).collect();
/// use cca_core::{Cca, Estimator, Sets};
///
/// let model = Cca::new().fit(&Sets::pair(&x, &y)?)?;
/// for (j, name) in model.x().variables().enumerate() {
///     println!("{name} loads {:.2} on the first pair", model.x().loadings()[(j, 0)]);
/// }
/// # Ok::<(), cca_core::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
pub struct SetFit<'a> {
    pub(super) model: &'a Model,
    pub(super) index: usize,
}

impl<'a> SetFit<'a> {
    fn fitted(self) -> &'a FittedSet {
        &self.model.sets[self.index]
    }

    fn columns(self) -> Range<usize> {
        self.model.schema.columns(self.index)
    }

    /// The names of the set and its variables.
    pub fn block(self) -> &'a Block {
        &self.model.schema.blocks[self.index]
    }

    /// The names of its variables, in the order of the matrices' rows.
    pub fn variables(self) -> impl ExactSizeIterator<Item = Cow<'a, str>> {
        (0..self.block().width).map(move |j| self.block().variable(j))
    }

    /// Its ridge, whether that was given, derived or tuned; `None` for a method without one.
    pub fn ridge(self) -> Option<f64> {
        self.parameter("ridge")
    }

    /// Its value of one of the [model's parameters](Model::parameters), such as `sparsity`.
    pub fn parameter(self, name: &str) -> Option<f64> {
        self.model.parameter(name)?.get(self.index).copied()
    }

    /// The number of independent directions that the method had.
    pub fn rank(self) -> usize {
        self.fitted().rank
    }

    /// Each variable's mean.
    pub fn means(self) -> &'a [f64] {
        &self.model.preparation.means[self.columns()]
    }

    /// Each variable's standard deviation.
    pub fn std_devs(self) -> &'a [f64] {
        &self.model.std_devs[self.columns()]
    }

    /// How many cells each variable lacked.
    pub fn missing(self) -> Vec<usize> {
        self.columns().map(|j| self.model.missing.get(j).copied().unwrap_or(0)).collect()
    }

    /// What multiplies the centred raw values to give the scores. Nonlinear models have none.
    pub fn weights(self) -> Option<&'a Mat<f64>> {
        self.fitted().map.linear()
    }

    /// Each weight times its variable's standard deviation, with covariates removed.
    pub fn standardized_weights(self) -> Option<Mat<f64>> {
        let mut weights = self.weights()?.clone();
        scale_rows(&mut weights, &self.model.residual_std_devs[self.columns()]);
        Some(weights)
    }

    pub(crate) fn structure(self, scores_of: usize) -> MatRef<'a, f64> {
        let count = self.model.components();
        self.fitted().structure.subcols(scores_of * count, count)
    }

    /// Each variable's correlation with its own set's scores.
    pub fn loadings(self) -> MatRef<'a, f64> {
        self.structure(self.index)
    }

    /// Each variable's correlation with the other set's scores; with more sets, the mean over them.
    pub fn cross_loadings(self) -> Mat<f64> {
        let others = self.model.sets.len() - 1;
        let mut sum = Mat::zeros(self.block().width, self.model.components());
        (0..=others).filter(|&set| set != self.index).for_each(|set| sum += self.structure(set));
        sum / others as f64
    }

    /// For each component, the mean squared loading of the variables that vary.
    pub fn variance_extracted(self) -> Vec<f64> {
        self.mean_squares(self.loadings())
    }

    /// For each component, the mean squared cross-loading of the variables that vary.
    pub fn redundancy(self) -> Vec<f64> {
        self.mean_squares(self.cross_loadings().as_ref())
    }

    fn mean_squares(self, loadings: MatRef<f64>) -> Vec<f64> {
        let varying = self.model.residual_std_devs[self.columns()]
            .iter()
            .filter(|std_dev| **std_dev > 0.0)
            .count();
        loadings.col_iter().map(|column| column.squared_norm_l2() / varying as f64).collect()
    }
}
