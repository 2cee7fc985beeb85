//! What the user should know about a result that is nevertheless valid.

macro_rules! note_kinds {
    ($($(#[$doc:meta])* $kind:ident = $name:literal,)*) => {
        /// The subject of a [`Note`].
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        #[non_exhaustive]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
        #[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
        pub enum NoteKind { $($(#[$doc])* $kind,)* }

        impl NoteKind {
            /// The name in reports and saved models.
            pub fn name(self) -> &'static str {
                match self { $(Self::$kind => $name,)* }
            }

            pub(crate) fn named(name: &str) -> Option<Self> {
                match name { $($name => Some(Self::$kind),)* _ => None }
            }
        }
    };
}

note_kinds! {
    /// Rows with missing cells were left out.
    RowsDropped = "rows_dropped",
    /// Missing cells were filled in.
    Imputed = "imputed",
    /// A column of row names or numbers was not taken as a variable.
    IndexColumn = "index_column",
    /// Lines, columns or files that describe the data were not taken as data.
    DescriptionsLeftOut = "descriptions_left_out",
    /// Columns that had one name were numbered.
    RepeatedNames = "repeated_names",
    /// A declared spelling of a missing value matched no cell.
    UnusedMissingCode = "unused_missing_code",
    /// A variable does not vary, and has weight 0.
    ConstantColumn = "constant_column",
    /// Some variables are linear combinations of others.
    CollinearColumns = "collinear_columns",
    /// Some variables are nearly linear combinations of others.
    NearCollinear = "near_collinear",
    /// Rows of several files were paired by their order.
    PairedByPosition = "paired_by_position",
    /// Some ids were not in every file.
    UnmatchedIds = "unmatched_ids",
    /// New rows have only some variables of a set, so it has no scores.
    IncompleteSet = "incomplete_set",
    /// Some resamples could not be fitted.
    FailedDraws = "failed_draws",
    /// A validation was not possible on these data.
    NotValidated = "not_validated",
    /// Rows come in groups, so formulas for independent rows do not hold.
    GroupedRows = "grouped_rows",
    /// Rows have weights, and no design effect was computed for the parametric tests.
    WeightedRows = "weighted_rows",
    /// Held-out evidence comes from a sample of the rows.
    SampledEvidence = "sampled_evidence",
    /// An iteration stopped at its limit.
    NotConverged = "not_converged",
    /// A kernel was replaced by a low-rank approximation.
    ApproximateKernel = "approximate_kernel",
    /// A few rows make most of a pair's correlation.
    InfluentialRows = "influential_rows",
    /// Rows differ in scale or weight, so the parametric tests were corrected or left out.
    DesignEffect = "design_effect",
    /// A column of ids repeats, and was taken for groups.
    RepeatedIds = "repeated_ids",
    /// Neighbouring components are almost equally strong.
    NearTie = "near_tie",
    /// Other folds may well confirm another number of pairs.
    Borderline = "borderline",
    /// The first held-out correlation is below half the in-sample one.
    Overfit = "overfit",
}

/// A remark on a result. The library never prints; it returns these.
///
/// ```
/// # let x: Vec<Vec<f64>> = (0..60).map(|i| vec![f64::from(i), f64::from(i * i % 11)]).collect();
/// # let y: Vec<Vec<f64>> = (0..60).map(|i| vec![f64::from(i + i % 7), f64::from(i % 5)]).collect();
/// use cca_core::{Cca, Estimator, NoteKind, Sets};
///
/// # let mut x = x;
/// x.iter_mut().for_each(|row| row[1] = 7.0);
/// let model = Cca::new().fit(&Sets::pair(&x, &y)?)?;
/// assert_eq!(model.notes()[0].kind, NoteKind::ConstantColumn);
/// # Ok::<(), cca_core::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Note {
    /// What it is about.
    pub kind: NoteKind,
    /// The remark, in plain sentences.
    pub message: String,
}

impl Note {
    /// A note of this kind.
    pub fn new(kind: NoteKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }
}

/// The first few items, separated by commas, and how many more there are.
pub fn short_list(items: impl IntoIterator<Item = impl ToString>) -> String {
    const SHOWN: usize = 8;
    let mut items = items.into_iter();
    let shown: Vec<String> = items.by_ref().take(SHOWN).map(|item| item.to_string()).collect();
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
