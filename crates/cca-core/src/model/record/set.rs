//! One set's loadings and layers, as they are stored.

use super::FORMAT;
use super::version_1::KernelRecord;
use crate::envelope::flat;
use crate::error::{Error, Result};
use crate::layers::{Activation, Kernel, Layer, ScoreMap};
use crate::model::FittedSet;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub(super) struct SetRecord {
    pub rank: usize,
    structure: Vec<f64>,
    pub map: MapRecord,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct MapRecord {
    pub layers: Vec<LayerRecord>,
    pub weights: Vec<f64>,
    pub intercepts: Vec<f64>,
    pub score_correlations: Vec<f64>,
    /// Version 1 has this in place of layers.
    #[serde(skip_serializing)]
    pub kernel: Option<KernelRecord>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum LayerRecord {
    Scale(Vec<f64>),
    Affine { weights: Vec<f64>, offsets: Vec<f64> },
    Kernel { function: FunctionRecord, landmarks: Vec<f64> },
    Activation(Activation),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum FunctionRecord {
    Linear,
    Polynomial { gamma: f64, degree: u8 },
    Rbf { gamma: f64 },
}

impl LayerRecord {
    fn of(layer: &Layer) -> Result<Self> {
        Ok(match layer {
            Layer::Scale(factors) => Self::Scale(factors.clone()),
            Layer::Affine { weights, offsets } => {
                Self::Affine { weights: flat(weights.as_ref()), offsets: offsets.clone() }
            }
            Layer::Kernel { kernel, landmarks } => Self::Kernel {
                function: match *kernel {
                    Kernel::Linear => FunctionRecord::Linear,
                    Kernel::Polynomial { gamma, degree } => {
                        FunctionRecord::Polynomial { gamma, degree }
                    }
                    Kernel::Rbf { gamma } => FunctionRecord::Rbf { gamma },
                    Kernel::Own(_) => return Err(Error::OwnKernel),
                },
                landmarks: flat(landmarks.as_ref()),
            },
            Layer::Activation(function) => Self::Activation(*function),
        })
    }

    /// The layer that takes rows of `width`, which becomes the width that it gives.
    fn checked(self, width: &mut usize) -> Result<Layer> {
        let inputs = *width;
        FORMAT.require(inputs > 0, "layers")?;
        Ok(match self {
            Self::Scale(factors) => Layer::Scale(FORMAT.vector(factors, inputs, "scales")?),
            Self::Affine { weights, offsets } => {
                *width = offsets.len();
                Layer::Affine {
                    weights: FORMAT.matrix(weights, inputs, *width, "layers")?,
                    offsets: FORMAT.vector(offsets, *width, "layers")?,
                }
            }
            Self::Kernel { function, landmarks } => {
                *width = landmarks.len() / inputs;
                let kernel = match function {
                    FunctionRecord::Linear => Kernel::Linear,
                    FunctionRecord::Polynomial { gamma, degree } => {
                        Kernel::Polynomial { gamma, degree }
                    }
                    FunctionRecord::Rbf { gamma } => Kernel::Rbf { gamma },
                };
                Layer::Kernel {
                    kernel,
                    landmarks: FORMAT.matrix(landmarks, *width, inputs, "landmarks")?,
                }
            }
            Self::Activation(function) => Layer::Activation(function),
        })
    }
}

impl SetRecord {
    pub fn of(set: &FittedSet) -> Result<Self> {
        let map = MapRecord {
            layers: set.map.layers.iter().map(LayerRecord::of).collect::<Result<_>>()?,
            weights: flat(set.map.weights.as_ref()),
            intercepts: set.map.intercepts.clone(),
            score_correlations: set
                .score_correlations
                .iter()
                .flat_map(|own| flat(own.as_ref()))
                .collect(),
            kernel: None,
        };
        Ok(Self { rank: set.rank, structure: flat(set.structure.as_ref()), map })
    }

    pub fn checked(self, mut width: usize, sets: usize, count: usize) -> Result<FittedSet> {
        let structure = FORMAT.matrix(self.structure, width, sets * count, "loadings")?;
        let MapRecord { layers, weights, intercepts, score_correlations, .. } = self.map;
        let layers: Vec<Layer> =
            layers.into_iter().map(|layer| layer.checked(&mut width)).collect::<Result<_>>()?;
        let linear = layers.is_empty();
        let expected = if linear && intercepts.is_empty() { 0 } else { count };
        let map = ScoreMap {
            layers,
            weights: FORMAT.matrix(weights, width, count, "weights")?,
            intercepts: FORMAT.vector(intercepts, expected, "intercepts")?,
        };
        let among = || FORMAT.matrix(score_correlations, count, count, "score correlations");
        let score_correlations = (!linear).then(among).transpose()?;
        Ok(FittedSet { map, structure, score_correlations, rank: self.rank })
    }
}
