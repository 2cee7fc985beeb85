//! What format version 1 stored otherwise, or left to be known from the method's name.

use super::Record;
use crate::Tags;

pub(super) fn migrated(mut record: Record) -> Record {
    if record.tags.is_some() {
        return record;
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
