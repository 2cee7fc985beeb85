//! What can be wrong with a file or a choice of columns.

use std::fmt;

/// The result of anything in this crate that can fail.
pub type Result<T, E = DataError> = std::result::Result<T, E>;

/// Where in a file something is.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Place {
    /// The file.
    pub file: String,
    /// `line` for text, else `row`; or `sample` for a transposed table.
    pub unit: &'static str,
    /// Counted from 1.
    pub number: u64,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {} {}", self.file, self.unit, self.number)
    }
}

/// Why data cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what the variant and its fields mean")]
pub enum DataError {
    #[error("cannot read {file}: {cause}")]
    Io { file: String, cause: std::io::Error },

    #[error(
        "{file} is not a readable {format} file ({cause}); it may be cut off or damaged, so save \
         it again"
    )]
    Corrupt { file: String, format: &'static str, cause: String },

    #[error("{file} {fault}")]
    Unusable { file: String, fault: String },

    #[error(
        "{place}: this is not valid {encoding} text; state the file's encoding, or save it as \
         UTF-8"
    )]
    Encoding { place: Place, encoding: &'static str },

    #[error(
        "{place}: the first line holds numbers, which could be data or column names; say whether \
         it is a header"
    )]
    AmbiguousHeader { place: Place },

    #[error(
        "{place}: the table has {expected} fields but this line has {found}; mend or remove it, \
         or quote text that holds the separator"
    )]
    Ragged { place: Place, found: usize, expected: usize },

    #[error(
        "{place}: a quote opens here and runs on into the following rows; close it or remove it"
    )]
    StrayQuote { place: Place },

    #[error(
        "{file}: two columns are called {column:?}; give each its own name, or ask for one by its \
         number, as \"{column}.1\""
    )]
    RepeatedHeader { file: String, column: String },

    #[error(
        "{place}, column {column:?}: {value:?} is not a finite number; correct it, remove the \
         row, or declare it a missing value"
    )]
    NotANumber { place: Place, column: String, value: String },

    #[error(
        "{place}, column {column:?}: the comma in {value:?} could mark decimals or thousands; \
         state the decimal mark"
    )]
    AmbiguousNumber { place: Place, column: String, value: String },

    #[error(
        "{place}, column {column:?}: {value} stands among ratings from {} to {}, and looks like a \
         code for a missing value; declare it one, or say that the column's values are real",
        scale[0],
        scale[1]
    )]
    StrayCode {
        place: Place,
        column: String,
        value: i32,
        scale: [i32; 2],
        /// All columns of the file that seem to have codes, and all those codes.
        columns: Box<[String]>,
        codes: Box<[i32]>,
    },

    #[error("{place}{label}: this holds the {what} of the other {}s, and is no observation; remove it", place.unit)]
    SummaryRow { place: Place, label: String, what: &'static str },

    #[error("there is no column {name:?}{hint}")]
    UnknownColumn { name: String, hint: String },

    #[error("{name:?} could be {options}; write one of those")]
    AmbiguousColumn { name: String, options: String },

    #[error(
        "column {column:?} is in both {first} and {second}; a column can have one role, so remove \
         it from one"
    )]
    ColumnTwice { column: String, first: String, second: String },

    #[error(
        "column {column:?} of {file} holds {holds}, not numbers; leave it out, or declare it \
         categorical"
    )]
    TextColumn { file: String, column: String, holds: String },

    #[error(
        "two sets of variables are needed; give a file for each, or choose them among the \
         columns: {columns}"
    )]
    TooFewSets { columns: String },

    #[error("{0}")]
    Selection(String),

    #[error(
        "{place}: column {column:?} is missing a value; fill it in, or allow rows to be dropped"
    )]
    MissingValue { place: Place, column: String },

    #[error(
        "{dropped} of {read} rows have missing values, most of them in {worst}; leave out those \
         columns, impute, or ask for the rows to be dropped"
    )]
    MostRowsLost { dropped: usize, read: usize, worst: String },

    #[error("{place}, column {column:?}: {fault}")]
    BadCell { place: Place, column: String, fault: String },

    #[error(
        "{first} has {first_rows} rows but {second} has {second_rows}, so they cannot be paired \
         by position; join them by an id column"
    )]
    UnequalFiles { first: String, first_rows: usize, second: String, second_rows: usize },

    #[error(
        "column {column:?} differs between {first} and {second}, so their rows are not in the \
         same order; join them by an id column, or exclude it to pair them by position anyway"
    )]
    Misaligned { column: String, first: String, second: String },

    #[error(
        "{file} was partitioned by {column:?}, which regroups its rows, so their order need not be \
         that of the other files; join them by an id column, or exclude that column to pair them \
         by position anyway"
    )]
    Regrouped { file: String, column: String },

    #[error(
        "{place}: this row's cells are all empty, and the files pair differently if it counts as \
         a row; write NA in it if it does, or else remove it"
    )]
    EmptyRow { place: Place },

    #[error("{file} is past a limit: {limit}")]
    Limit { file: String, limit: String },

    #[error(transparent)]
    Core(#[from] cca_core::Error),
}

impl DataError {
    pub(crate) fn io(file: &str) -> impl Fn(std::io::Error) -> Self {
        move |cause| Self::Io { file: file.into(), cause }
    }

    pub(crate) fn corrupt<E: ToString>(file: &str, format: &'static str) -> impl Fn(E) -> Self {
        move |cause| Self::Corrupt { file: file.into(), format, cause: cause.to_string() }
    }

    pub(crate) fn unusable(file: &str, fault: impl Into<String>) -> Self {
        Self::Unusable { file: file.into(), fault: fault.into() }
    }
}

/// The start of a user's text, short enough for a message.
pub(crate) fn excerpt(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}
