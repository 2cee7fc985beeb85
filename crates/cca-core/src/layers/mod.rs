//! The map from prepared rows to scores, as layers that a saved model can hold.
//!
//! They live in this crate so that it alone can score new rows with any method's model.

mod exp;
mod kernel;

pub use kernel::{Kernel, KernelFn};

use crate::linalg::{product, scale_columns, split_rows, zeros};
use crate::threads::{chunks, fan_out};
use faer::{Mat, MatRef};
use serde::{Deserialize, Serialize};

/// The rows whose features are held at once; they stay in the cache beside thousands of landmarks.
const BLOCK: usize = 128;

/// A function of each value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Activation {
    /// `max(v, 0)`.
    Relu,
    /// `v/(1 + exp(−v))`.
    Silu,
    /// `tanh(v)`.
    Tanh,
}

/// One step from `n × p` values to `n × m`.
#[derive(Debug, Clone)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the formulas name the fields")]
pub enum Layer {
    /// Each column times its factor.
    Scale(Vec<f64>),
    /// `values·weights + offsets`, with `p × m` weights and `m` offsets.
    Affine { weights: Mat<f64>, offsets: Vec<f64> },
    /// The kernel between each row and each of the `m × p` landmarks.
    Kernel { kernel: Kernel, landmarks: Mat<f64> },
    /// The same function of each value.
    Activation(Activation),
}

fn add_to_columns(values: &mut Mat<f64>, offsets: impl Iterator<Item = f64>) {
    for (j, offset) in offsets.enumerate() {
        values.col_as_slice_mut(j).iter_mut().for_each(|value| *value += offset);
    }
}

impl Layer {
    /// Applies it to rows that are as wide as it expects.
    pub fn apply(&self, mut values: Mat<f64>) -> Mat<f64> {
        match self {
            Self::Scale(factors) => scale_columns(&mut values, |j| factors[j]),
            Self::Affine { weights, offsets } => {
                values = product(values.as_ref(), weights.as_ref());
                add_to_columns(&mut values, offsets.iter().copied());
            }
            Self::Kernel { kernel, landmarks } => {
                values = kernel.matrix(values.as_ref(), landmarks.as_ref());
            }
            Self::Activation(function) => {
                faer::zip!(&mut values).for_each(|faer::unzip!(value)| {
                    *value = match function {
                        Activation::Relu => value.max(0.0),
                        Activation::Silu => *value / (1.0 + (-*value).exp()),
                        Activation::Tanh => value.tanh(),
                    }
                })
            }
        }
        values
    }

    /// The width that comes out, if it takes this one.
    fn width_after(&self, width: usize) -> Option<usize> {
        match self {
            Self::Scale(factors) => (factors.len() == width).then_some(width),
            Self::Affine { weights, offsets } => {
                (weights.shape() == (width, offsets.len())).then_some(offsets.len())
            }
            Self::Kernel { landmarks, .. } => {
                (landmarks.ncols() == width).then_some(landmarks.nrows())
            }
            Self::Activation(_) => Some(width),
        }
    }

    /// About the multiplications for one row.
    fn work(&self) -> usize {
        match self {
            Self::Affine { weights, .. } => weights.nrows() * weights.ncols(),
            Self::Kernel { landmarks, .. } => 64 * landmarks.nrows(),
            Self::Scale(_) | Self::Activation(_) => 0,
        }
    }
}

/// A set's scores as `layers(rows)·weights − intercepts`, for rows that are centred and free of
/// covariates. Without layers, the method is linear.
#[derive(Debug, Clone)]
pub struct ScoreMap {
    pub(crate) layers: Vec<Layer>,
    pub(crate) weights: Mat<f64>,
    /// They centre the scores. A linear map's are centred anyway, and it has none.
    pub(crate) intercepts: Vec<f64>,
}

impl ScoreMap {
    /// `weights` has a row for each value that the last layer gives, and a column for each
    /// component.
    pub fn new(layers: Vec<Layer>, weights: Mat<f64>) -> Self {
        Self { layers, weights, intercepts: Vec::new() }
    }

    /// The scores of rows that are as wide as the first layer expects.
    pub fn scores(&self, rows: MatRef<f64>) -> Mat<f64> {
        let mut scores = match self.linear() {
            Some(weights) => product(rows, weights.as_ref()),
            None => by_blocks(rows, self.weights.ncols(), self.work(), |block| {
                let features =
                    self.layers.iter().fold(block.to_owned(), |values, layer| layer.apply(values));
                product(features.as_ref(), self.weights.as_ref())
            }),
        };
        add_to_columns(&mut scores, self.intercepts.iter().map(|intercept| -intercept));
        scores
    }

    /// The weights, if they act on the variables themselves.
    pub(crate) fn linear(&self) -> Option<&Mat<f64>> {
        self.layers.is_empty().then_some(&self.weights)
    }

    /// Whether it takes rows of this width to this many scores.
    pub(crate) fn fits(&self, width: usize, components: usize) -> bool {
        let last = self.layers.iter().try_fold(width, |width, layer| layer.width_after(width));
        last.is_some_and(|last| self.weights.shape() == (last, components))
    }

    /// About the multiplications that the layers take for one row.
    pub(crate) fn work(&self) -> usize {
        self.layers.iter().map(Layer::work).sum()
    }

    /// Multiplies each score by its factor.
    pub(crate) fn scale(&mut self, factors: &[f64]) {
        for (k, factor) in factors.iter().enumerate() {
            // Adding 0 turns −0 into 0.
            self.weights
                .col_as_slice_mut(k)
                .iter_mut()
                .for_each(|weight| *weight = *weight * factor + 0.0);
        }
        self.intercepts
            .iter_mut()
            .zip(factors)
            .for_each(|(intercept, factor)| *intercept *= factor);
    }
}

/// `map` of each block of rows, one above another. It takes `work` multiplications for a row.
fn by_blocks(
    rows: MatRef<f64>,
    width: usize,
    work: usize,
    map: impl Fn(MatRef<f64>) -> Mat<f64> + Sync,
) -> Mat<f64> {
    let mut result = zeros(rows.nrows(), width);
    let blocks = split_rows(result.as_mut(), chunks(rows.nrows(), BLOCK));
    fan_out(blocks, rows.nrows().saturating_mul(work), |(block, mut into)| {
        into.copy_from(map(rows.get(block, ..)));
    });
    result
}
