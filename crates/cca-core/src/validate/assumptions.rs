//! What was assumed of the rows, in words.

use crate::model::Model;
use crate::note::{Note, NoteKind};
use crate::sampling::Finding;

/// What was assumed, and how to overrule it.
pub(super) fn sentence(model: &Model, finding: Finding) -> String {
    const IF_RELATED: &str = "if some belong together, give groups or set dependence to serial";
    const IF_NOT: &str = "to overrule that, set dependence to none";
    match finding {
        Finding::Unexamined if model.design.grouped => {
            "Rows were kept together in their groups, which were assumed independent; if they are not, give wider ones.".into()
        }
        Finding::Unexamined => format!("Rows were assumed independent, unchecked; {IF_RELATED}."),
        Finding::Overruled => "Rows were assumed independent, as asked; set dependence to auto to have that checked.".into(),
        Finding::Independent => format!("Rows look independent and were taken to be so; {IF_RELATED}."),
        Finding::Sorted => format!("Rows look merely sorted and were taken to be independent; {IF_RELATED}."),
        Finding::Serial { run, .. } => {
            format!("Rows were treated as a series whose neighbours are alike, and kept together in runs of {run}; {IF_NOT}.")
        }
        Finding::Waves { subjects } => format!("Rows were taken for waves of the same {subjects} subjects, whose rows were kept together; {IF_NOT}."),
        Finding::Duplicates => format!("More rows are identical than chance gives, so copies were kept together; {IF_NOT}."),
        Finding::Adjusted { directions } => format!(
            "The sets seem to have had {directions} covariates removed beforehand, so the checks removed them \
             anew in each resample; {IF_NOT}."
        ),
    }
}

/// Why the parametric p-values are not the textbook's, if they are not.
pub(super) fn parametric_note(model: &Model, finding: Finding) -> Option<Note> {
    let unequal = if model.design.weighted {
        "the rows' weights are unequal"
    } else {
        "the same rows are extreme in both sets"
    };
    let (kind, message) = match &model.design_effects[..] {
        _ if !model.tags.canonical => return None,
        _ if model.design.grouped || matches!(finding, Finding::Adjusted { .. }) => (
            NoteKind::GroupedRows,
            "Parametric p-values and standard errors assume independent rows, so they are left out; \
             use permutations and the bootstrap.".into(),
        ),
        [] if model.design.weighted => (
            NoteKind::WeightedRows,
            "Parametric p-values are left out, since under weights they need a design effect, which \
             only an analysis of the rows gives.".into(),
        ),
        [effect, ..] if effect.is_nan() => (
            NoteKind::DesignEffect,
            format!("Parametric p-values are left out, since {unequal} and a few rows decide them; use permutations."),
        ),
        [effect, ..] if *effect > 1.0 => (
            NoteKind::DesignEffect,
            format!("Parametric p-values are corrected by a design effect of {effect:.2}, since {unequal}."),
        ),
        _ => return None,
    };
    Some(Note::new(kind, message))
}
