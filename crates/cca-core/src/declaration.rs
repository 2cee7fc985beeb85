//! What a method says of itself, so that nothing else has to know its name.

use serde::{Deserialize, Serialize};

/// A method's name, title and properties. The fitted model keeps them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Declaration {
    /// As users type it, such as `within-class`.
    pub name: &'static str,
    /// The heading of its reports.
    pub title: &'static str,
    /// What the checks and reports must know of it.
    pub tags: Tags,
}

impl Declaration {
    /// A method that has none of the [`Tags`].
    pub const fn new(name: &'static str, title: &'static str) -> Self {
        Self { name, title, tags: Tags::NONE }
    }

    /// The same with these tags.
    #[must_use]
    pub const fn tagged(self, tags: Tags) -> Self {
        Self { tags, ..self }
    }
}

/// The properties that change how a method is checked or reported. More may be added, so write
/// `Tags { selects_variables: true, ..Tags::NONE }`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tags {
    /// Its criteria are the sample's canonical correlations, and different pairs' scores are
    /// uncorrelated. It gets Wilks' tests, stepwise permutations and jackknife intervals.
    pub canonical: bool,
    /// It needs class labels.
    pub uses_classes: bool,
    /// Weights of exactly 0 mark the variables that it left out.
    pub selects_variables: bool,
    /// Its criterion joins all sets, and is not proportional to the correlation.
    pub joint_criterion: bool,
    /// Its criterion is a higher moment, which correlations can neither confirm nor refute.
    pub higher_order: bool,
}

impl Tags {
    /// None of the properties.
    pub const NONE: Self = Self {
        canonical: false,
        uses_classes: false,
        selects_variables: false,
        joint_criterion: false,
        higher_order: false,
    };

    /// Whether a method with these tags can have this spectrum beside so many components.
    pub(crate) fn allow(self, ranks: &[usize], components: usize, spectrum: &[f64]) -> bool {
        match (self.canonical, ranks) {
            (true, &[p, q]) => spectrum.len() == p.min(q) && components <= spectrum.len(),
            (canonical, _) => !canonical && spectrum.is_empty(),
        }
    }
}
