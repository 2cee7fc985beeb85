//! What the user says of the rows' order, and what was found in it.

use serde::{Deserialize, Serialize};

/// Whether neighbouring rows are alike, as in a time series or a subject's visits.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Dependence {
    /// Look at the rows: for neighbours that are alike, for rows that were entered twice, and for
    /// wide sets from which covariates were removed beforehand.
    #[default]
    Auto,
    /// They are alike.
    Serial,
    /// The rows are independent, whatever they look like.
    None,
}

crate::names!(Dependence, "dependence", Auto = "auto", Serial = "serial", None = "none");

/// How the rows were found to depend on each other.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Finding {
    /// Nobody has looked, perhaps because groups were declared.
    #[default]
    Unexamined,
    /// The user said that they are independent.
    Overruled,
    Independent,
    /// Independent, but in the order of a category or a variable.
    Sorted,
    /// All sets lack this many directions of the rows' space, which act as covariates.
    Adjusted {
        directions: usize,
    },
    /// Identical rows are one unit.
    Duplicates,
    /// The same subjects come in the same order, wave after wave.
    Waves {
        subjects: usize,
    },
    /// Runs of this many rows are the units. If the likeness is `persistent`, it outlasts them.
    /// Rows within `gap` of a held-out row would give it away. The likeness returns after
    /// `period` rows, unless that is 0.
    Serial {
        run: usize,
        gap: usize,
        period: usize,
        persistent: bool,
    },
}

impl Finding {
    pub fn is_serial(self) -> bool {
        matches!(self, Self::Serial { .. })
    }

    pub fn is_persistent(self) -> bool {
        matches!(self, Self::Serial { persistent: true, .. })
    }

    /// About how many rows it ties together; 0 if it makes no groups.
    pub fn unit_size(self) -> usize {
        match self {
            Self::Serial { run, .. } => run,
            _ => usize::from(matches!(self, Self::Duplicates | Self::Waves { .. })),
        }
    }
}

/// Why persistent rows cannot be resampled.
pub(crate) const TOO_PERSISTENT: &str = "neighbouring rows stay alike over much of the data, as in a trend, so no \
     resampling of them is valid; rely on the verdict, or analyse the changes from row to row";
