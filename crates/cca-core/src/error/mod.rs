//! What can go wrong, each with its cause and remedy.

mod degeneracy;
mod mismatch;

pub use degeneracy::Degeneracy;
pub use mismatch::Mismatch;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a fit, a validation or a saved record cannot be used. Rows count from 1.
///
/// ```
/// use cca_core::error::Mismatch;
/// use cca_core::{Error, View};
///
/// let error = View::row_major(&[1.0, 2.0, 3.0], 2).unwrap_err();
/// assert!(matches!(error, Error::Shape(Mismatch::IncompleteRow { values: 3, columns: 2 })));
/// ```
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what the variant and its fields mean")]
pub enum Error {
    #[error(
        "variable {variable:?} of {set:?} is {value} in row {row}; correct the value, drop the \
         row, or impute the sets' missing values"
    )]
    NonFinite { set: String, variable: String, row: usize, value: f64 },

    #[error(
        "{what} has {rows} rows but the first set has {expected}; give each one row per \
         observation"
    )]
    UnequalRows { what: String, rows: usize, expected: usize },

    #[error("{rows} usable rows are too few; at least {needed} are needed")]
    TooFewRows { rows: usize, needed: usize },

    #[error(
        "{rows} rows are too few for {variables} variables ({needed} are needed): some \
         correlations would be 1 whatever the data; use ridge, or reduce the sets by PCA first"
    )]
    TooManyVariables { rows: usize, variables: String, needed: usize },

    #[error("set {set:?} has no variables; give it at least one column")]
    EmptySet { set: String },

    #[error(
        "every variable of set {set:?} ({variables}) is constant in the rows that are used, or is \
         explained by the covariates; give it a column that varies"
    )]
    ConstantSet { set: String, variables: String },

    #[error(
        "the feature names of the fit are needed, but these are absent: {columns}; add or rename \
         those columns"
    )]
    AbsentColumns { columns: String },

    #[error(
        "a covariance or correlation matrix has no means, which {0} needs; start from the rows, \
         or from their moments"
    )]
    NoMeans(&'static str),

    #[error("{method} takes {expected} sets but was given {found}; {remedy}")]
    SetCount { method: &'static str, expected: &'static str, found: usize, remedy: &'static str },

    #[error(
        "{asked} components were asked for but these data have only {available}; ask for at most \
         {available}"
    )]
    TooManyComponents { asked: usize, available: usize },

    #[error(transparent)]
    Shape(#[from] Mismatch),

    #[error("{option} is {found}, but it must be {expected}")]
    InvalidOption { option: &'static str, found: String, expected: String },

    #[error(
        "the setting {setting:?} has no effect on {method} as it is set up; leave it out, or \
         choose a method that uses it"
    )]
    Unused { setting: &'static str, method: &'static str },

    #[error("there is no setting {name:?}; the settings are {}", known.join(", "))]
    UnknownSetting { name: String, known: Vec<&'static str> },

    #[error("the weight of row {row} is {value}; weights must be finite and not negative")]
    InvalidWeight { row: usize, value: f64 },

    #[error(
        "{0} needs the rows themselves, not only their moments; fit it to the rows, or give fixed \
         settings"
    )]
    NeedsRows(&'static str),

    #[error("this method needs a class label for each row")]
    MissingClasses,

    #[error("all rows are in one class; give labels with at least two classes")]
    OneClass,

    #[error("{what} is not positive semi-definite; {remedy}")]
    NotPositive { what: String, remedy: &'static str },

    #[error("{what} needs about {:.1} GB of memory, more than is available; {remedy}", *bytes as f64 / 1e9)]
    TooLarge { what: String, bytes: usize, remedy: &'static str },

    #[error("the {0} did not converge; try the other solver")]
    NoConvergence(&'static str),

    #[error(transparent)]
    Degenerate(#[from] Degeneracy),

    #[error("{stage} is not possible on these data: {cause}")]
    Resampling { stage: &'static str, cause: Box<Error> },

    #[error("cancelled")]
    Cancelled,

    #[error("not a usable saved {kind}: {fault}; save it again from its source")]
    BadRecord { kind: &'static str, fault: String },

    #[error(
        "this saved {kind} has format version {found}, newer than version {known} that this \
         release reads; upgrade to open it"
    )]
    NewerRecord { kind: &'static str, found: u32, known: u32 },

    #[error(
        "a model with the caller's own kernel cannot be saved; use a built-in kernel, or fit it \
         again where it is needed"
    )]
    OwnKernel,
}

impl Error {
    /// Whether it ends a whole run, and not only the resample that met it.
    pub fn is_fatal(&self) -> bool {
        matches!(self, Self::Cancelled | Self::TooLarge { .. })
    }

    /// An [`Error::InvalidOption`].
    pub fn option(option: &'static str, found: impl ToString, expected: impl Into<String>) -> Self {
        Self::InvalidOption { option, found: found.to_string(), expected: expected.into() }
    }
}
