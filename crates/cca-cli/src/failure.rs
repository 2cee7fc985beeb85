//! Errors as the command reports them: the cause, the options that help, and an exit status.

use crate::settings::option_name;
use cca_core::Error;
use cca_core::note::short_list;
use cca_data::DataError;
use cca_report::output::OutputError;
use cca_report::visible;
use std::io::{self, Write};
use std::process::ExitCode;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("{0}")]
    Usage(String),
    #[error(transparent)]
    Fit(#[from] Error),
    #[error(transparent)]
    Data(DataError),
    #[error("{file}: {cause}")]
    Model { file: String, cause: Error },
    #[error(transparent)]
    Output(#[from] OutputError),
    /// A fit that failed on the rows that were left, and the note on those that were dropped.
    #[error("{cause}")]
    AfterDropping { cause: Error, dropped: String },
    #[error("a bug in cca, which is worth a report: {0}")]
    Internal(String),
}

impl From<DataError> for Failure {
    fn from(error: DataError) -> Self {
        if let DataError::Core(error) = error { Self::Fit(error) } else { Self::Data(error) }
    }
}

fn fit_hint(error: &Error) -> Option<String> {
    Some(
        match error {
            Error::Resampling { cause, .. } => return fit_hint(cause),
            Error::Unused { setting: "class", .. } => {
                "--method within-class and discriminant use classes, for two sets; with more, make \
                 the labels a set of their own with --categorical COLUMN"
            }
            Error::Unused { setting, .. } => {
                return Some(format!("remove --{}, or change --method", option_name(setting)));
            }
            Error::TooManyVariables { .. } => "add --ridge auto, or --pca K",
            Error::TooManyComponents { .. } => "lower --components",
            Error::MissingClasses => "name their column with --class COLUMN",
            Error::NeedsRows(_) => {
                "a matrix needs a method that works on covariances, and a number for --ridge or \
                 --sparsity"
            }
            _ => return None,
        }
        .into(),
    )
}

fn data_hint(error: &DataError) -> Option<String> {
    let hint = match error {
        DataError::StrayCode { columns, codes, .. } => {
            let codes: Vec<String> = codes.iter().map(i32::to_string).collect();
            return Some(format!(
                "add --na {0} for all columns, --na COLUMNS={0} for some, or --na COLUMNS=none if \
                 the values are real; this concerns {1}",
                codes.join(","),
                short_list(columns)
            ));
        }
        DataError::SummaryRow { place, .. } if place.unit == "sample" => {
            "--exclude COLUMN leaves a column of the file out before it is transposed"
        }
        DataError::Encoding { .. } => {
            "add --encoding, such as --encoding windows-1252 or --encoding gbk"
        }
        DataError::AmbiguousHeader { .. } => "add --header or --no-header",
        DataError::AmbiguousNumber { .. } => "add --decimal comma or --decimal point",
        DataError::Ragged { .. } => "if the wrong separator was detected, give it with --separator",
        DataError::NotANumber { .. } => {
            "--na TOKEN declares a missing value; --categorical COLUMN makes indicators of labels"
        }
        DataError::TextColumn { .. } => {
            "--categorical COLUMN makes indicators of labels; --id, --groups and --color-by give \
             it another role; --exclude COLUMN leaves it out"
        }
        DataError::TooFewSets { .. } => "choose columns with --x COLUMNS --y COLUMNS",
        DataError::MissingValue { .. } => "use --drop-na used, or --impute mean",
        DataError::MostRowsLost { .. } => {
            "add --impute mean to fill the gaps, or --drop-na used to drop the rows"
        }
        DataError::UnequalFiles { .. } => {
            "add --id COLUMN, or --id FIRST,SECOND where the files call it differently"
        }
        DataError::Misaligned { column, .. } | DataError::Regrouped { column, .. } => {
            return Some(format!(
                "if the rows do stand in the same order, add --exclude {column:?}; if a column \
                 names them alike in all files, add --id COLUMN, or --id FIRST,SECOND where the \
                 files call it differently"
            ));
        }
        _ => return None,
    };
    Some(hint.into())
}

/// A line for standard error, which may itself be closed.
pub fn say(kind: &str, message: &str) {
    let _ = writeln!(io::stderr(), "{kind}: {}", visible(message));
}

impl Failure {
    pub fn report(self) -> ExitCode {
        let (hint, status) = match &self {
            Self::Usage(_) => (None, 2),
            Self::Fit(error) => (
                fit_hint(error),
                if matches!(
                    error,
                    Error::InvalidOption { .. } | Error::Unused { .. } | Error::MissingClasses
                ) {
                    2
                } else {
                    1
                },
            ),
            Self::Data(error) => (data_hint(error), 1),
            Self::AfterDropping { dropped, .. } => (Some(dropped.clone()), 1),
            Self::Model { .. } | Self::Output(OutputError::Io { .. }) => (None, 1),
            Self::Output(_) => (None, 2),
            Self::Internal(_) => (None, 101),
        };
        say("error", &self.to_string());
        hint.inspect(|hint| say("hint", hint));
        ExitCode::from(status)
    }
}
