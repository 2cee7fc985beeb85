//! What format version 1 stored otherwise, or left to be known from the method's name.

use super::Record;
use super::set::{FunctionRecord, LayerRecord, MapRecord};
use crate::declaration::Tags;
use crate::prepare::Learned;
use serde::Deserialize;

#[derive(Deserialize)]
pub(super) struct KernelRecord {
    function: FunctionRecord,
    /// The width of a landmark.
    inputs: usize,
    rotated: bool,
    projection: Vec<f64>,
    landmarks: Vec<f64>,
    coefficients: Vec<f64>,
    intercepts: Vec<f64>,
    score_correlations: Vec<f64>,
}

impl From<KernelRecord> for MapRecord {
    fn from(record: KernelRecord) -> Self {
        let KernelRecord {
            function, projection, landmarks, intercepts, score_correlations, ..
        } = record;
        let offsets = vec![0.0; record.inputs.min(projection.len())];
        let first = match record.rotated {
            true => LayerRecord::Affine { weights: projection, offsets },
            false => LayerRecord::Scale(projection),
        };
        let layers = vec![first, LayerRecord::Kernel { function, landmarks }];
        Self { layers, weights: record.coefficients, intercepts, score_correlations, kernel: None }
    }
}

pub(super) fn migrated(mut record: Record) -> Record {
    if record.tags.is_some() {
        return record;
    }
    record.steps.extend(record.fill.take().map(Learned::Fill));
    for set in &mut record.sets {
        if let Some(kernel) = set.map.kernel.take() {
            set.map = kernel.into();
        }
    }
    let name = record.method.as_str();
    record.tags = Some(Tags {
        canonical: record.spectrum.is_some(),
        uses_classes: ["within-class", "discriminant"].contains(&name),
        selects_variables: record.parameters.iter().any(|(setting, _)| setting == "sparsity"),
        joint_criterion: name == "multiset",
        higher_order: name == "tensor",
    });
    record.title = match name {
        "pls" => "Partial least squares".into(),
        "multiset" => "Multi-set CCA".into(),
        _ => String::new(),
    };
    record
}
