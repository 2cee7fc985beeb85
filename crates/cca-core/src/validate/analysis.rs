//! A fit together with its checks.

use super::{Bootstrap, CrossValidation, Permutation, SplitHalf, Verdict};
use crate::error::{Error, Result};
use crate::model::Model;
use crate::note::Note;
use crate::sampling::Finding;

/// A model, the checks that were run on it, and what they mean.
///
/// ```
/// # let x: Vec<Vec<f64>> = (0..60).map(|i| vec![f64::from(i), f64::from(i * i % 11)]).collect();
/// # let y: Vec<Vec<f64>> = (0..60).map(|i| vec![f64::from(i + i % 7), f64::from(i % 5)]).collect();
/// use cca_core::{Cca, Sets, Validation};
///
/// let analysis = Validation::new().run(&Cca::new(), &Sets::pair(&x, &y)?)?;
/// println!("{}", analysis.verdict);
/// assert!(analysis.cross_validation.unwrap().held_out[0].mean > 0.9);
/// # Ok::<(), cca_core::Error>(())
/// ```
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Analysis {
    /// The fit to all rows.
    pub model: Model,
    /// Held-out correlations.
    pub cross_validation: Option<CrossValidation>,
    /// Agreement between halves.
    pub split_half: Option<SplitHalf>,
    /// Family-wise p-values.
    pub permutation: Option<Permutation>,
    /// 95% intervals.
    pub bootstrap: Option<Bootstrap>,
    /// Remarks on the checks; the model has its own.
    pub notes: Vec<Note>,
    /// The conclusion.
    pub verdict: Verdict,
    pub(super) finding: Finding,
}

impl From<Model> for Analysis {
    /// An analysis without checks.
    fn from(model: Model) -> Self {
        Self::begun(model, Finding::Unexamined).concluded()
    }
}

impl Analysis {
    pub(super) fn begun(model: Model, finding: Finding) -> Self {
        Self {
            model,
            cross_validation: None,
            split_half: None,
            permutation: None,
            bootstrap: None,
            notes: Vec::new(),
            verdict: Verdict::default(),
            finding,
        }
    }

    /// The same checks beside a fit to the same rows without the covariates that only they needed.
    pub(super) fn with_model(self, mut model: Model) -> Result<Self> {
        let (asked, available) = (model.components(), self.model.components());
        if asked != available {
            return Err(Error::TooManyComponents { asked, available });
        }
        // Its tests would count degrees of freedom that the rows do not have.
        model.design_effects = vec![f64::NAN];
        Ok(Self { model, ..self })
    }

    /// The model's notes, then those on the checks.
    pub fn all_notes(&self) -> impl Iterator<Item = &Note> {
        self.model.notes.iter().chain(&self.notes)
    }
}
