//! The command line.

use crate::settings::SettingArgs;
use cca_core::Dependence;
use cca_data::{DecimalMark, DropNa, ReadOptions};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum, value_parser};
use std::path::PathBuf;

/// Canonical correlation analysis: which combinations of two or more sets of variables
/// correlate most, and whether that is real.
#[derive(Parser)]
#[command(name = "cca", version, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Threads to use [default: all cores]
    #[arg(long, global = true, value_name = "T", value_parser = value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Fit a model to data files, and report it
    #[command(after_help = FIT_HELP)]
    Fit(Box<Fit>),
    /// Write the scores of new rows as CSV, for each set whose columns are present
    Transform(Transform),
    /// Predict the other sets' variables from one set, as CSV
    Predict(Predict),
}

const FIT_HELP: &str = "\
COLS is a comma-separated list of names, ranges (first:last) and patterns ('gene_*').

Examples:
  cca fit data.csv --x height,weight --y 'test_*'
  cca fit genes.csv lipids.csv --id sample --ridge cv -o report.html
  cca fit survey.xlsx --x q1:q12 --y read:math --covariates age,sex --permutations 999";

/// The options that a matrix cannot serve.
const NEED_ROWS: [&str; 18] = [
    "weights",
    "groups",
    "class",
    "categorical",
    "drop_na",
    "impute",
    "id",
    "transpose",
    "split_half",
    "permutations",
    "bootstrap",
    "scores",
    "save",
    "color_by",
    "no_header",
    "repeats",
    "dependence",
    "shuffles",
];

/// A choice among fixed words.
fn words<T: Clone + Send + Sync + 'static, const N: usize>(
    choices: [(&'static str, T); N],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.each_ref().map(|(word, _)| *word)).try_map(move |given| {
        choices
            .iter()
            .find(|(word, _)| word.eq_ignore_ascii_case(&given))
            .map(|(_, value)| value.clone())
            .ok_or("unknown choice")
    })
}

fn named_set(text: &str) -> Result<(String, String), &'static str> {
    let parts = text.split_once('=').filter(|(name, _)| !name.trim().is_empty());
    parts
        .map(|(name, columns)| (name.trim().into(), columns.into()))
        .ok_or("write NAME=COLS, such as genes=g1:g500")
}

fn separator(text: &str) -> Result<u8, &'static str> {
    match text.to_lowercase().as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        b"space" => Ok(b' '),
        b"comma" => Ok(b','),
        b"semicolon" => Ok(b';'),
        [byte] if !byte.is_ascii_alphanumeric() && !b"\"\r\n".contains(byte) => Ok(*byte),
        _ => Err("give one punctuation character, or tab or space"),
    }
}

#[derive(Args)]
pub struct Fit {
    /// Text (also gzipped or zipped), Parquet (a file or a directory), Arrow, xlsx or .npy; - is standard
    /// input. Several stand side by side, and without --x, --y or --set each is one set
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    pub columns: Columns,
    #[command(flatten)]
    pub settings: SettingArgs,
    #[command(flatten)]
    pub checks: Checks,
    #[command(flatten)]
    pub outputs: Outputs,
    #[command(flatten)]
    pub reading: Reading,
    /// FILE is a covariance or correlation matrix, whole or one triangle
    #[arg(long, requires = "rows", conflicts_with_all = NEED_ROWS)]
    pub matrix: bool,
    /// The number of observations behind --matrix
    #[arg(long, value_name = "N", requires = "matrix")]
    pub rows: Option<usize>,
}

#[derive(Args)]
#[command(next_help_heading = "Columns")]
pub struct Columns {
    /// The first set
    #[arg(long, value_name = "COLS", requires = "y", conflicts_with = "set")]
    pub x: Option<String>,
    /// The second set
    #[arg(long, value_name = "COLS", requires = "x", conflicts_with = "set")]
    pub y: Option<String>,
    /// A named set; repeat for each
    #[arg(long, value_name = "NAME=COLS", value_parser = named_set)]
    pub set: Vec<(String, String)>,
    /// Partialled out of every set; text columns become indicators
    #[arg(long, value_name = "COLS")]
    pub covariates: Option<String>,
    /// Turn a set's or covariate's column into indicators; may be repeated
    #[arg(long, value_name = "COL[=REFERENCE]")]
    pub categorical: Vec<String>,
    /// Relative row weights
    #[arg(long, value_name = "COL")]
    pub weights: Option<String>,
    /// Rows that belong together (subject, family) stay together in every resample
    #[arg(long, value_name = "COL")]
    pub groups: Option<String>,
    /// Class labels, for within-class and discriminant CCA
    #[arg(long, value_name = "COL")]
    pub class: Option<String>,
    /// Drop rows that lack a used column, or any column, or never [default: used, but not over
    /// half the rows]
    #[arg(
        long,
        value_name = "RULE",
conflicts_with = "impute",
        ignore_case = true,
        value_parser = words([("used", DropNa::Used), ("any", DropNa::Any), ("never", DropNa::Never)]),
    )]
    pub drop_na: Option<DropNa>,
}

#[derive(Args)]
#[command(next_help_heading = "Is it real?")]
pub struct Checks {
    /// Whether neighbouring rows are alike, as in a time series; none also ignores ids that repeat
    /// [default: auto, which looks at the rows]
    #[arg(
        long,
        value_name = "KIND",
        ignore_case = true,
        value_parser = words([Dependence::Auto, Dependence::Serial, Dependence::None].map(|kind| (kind.name(), kind))),
    )]
    pub dependence: Option<Dependence>,
    /// Folds of cross-validation; 0 turns it off [default: 5, from 20 rows]
    #[arg(long, value_name = "K")]
    pub cv: Option<usize>,
    /// Repeats of cross-validation on up to 2048 rows [default: up to 10, by size]
    #[arg(long, value_name = "R")]
    pub repeats: Option<usize>,
    /// Fit random halves this many times, and compare them
    #[arg(long, value_name = "R")]
    pub split_half: Option<usize>,
    /// Shuffles for a permutation test, such as 999
    #[arg(long, value_name = "B")]
    pub permutations: Option<usize>,
    /// Run the permutation test with these orders of the rows: one in each column, counted from 0
    /// or from 1
    #[arg(long, value_name = "FILE", conflicts_with = "permutations")]
    pub shuffles: Option<PathBuf>,
    /// Draws for 95% intervals, such as 999
    #[arg(long, value_name = "B")]
    pub bootstrap: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Markdown,
    Json,
    Html,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct Outputs {
    /// Write the report here, and not to standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// The report's format [default: from the extension of -o, else text]
    #[arg(long, ignore_case = true)]
    pub format: Option<Format>,
    /// Also write the page with plots
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// Write each row's scores as CSV, with its ids and labels
    #[arg(long, value_name = "FILE")]
    pub scores: Option<PathBuf>,
    /// Write each table, whole, as CSV
    #[arg(long, value_name = "DIR")]
    pub tables: Option<PathBuf>,
    /// Write each plot as SVG
    #[arg(long, value_name = "DIR")]
    pub plots: Option<PathBuf>,
    /// Save the model, for transform and predict
    #[arg(long, value_name = "MODEL")]
    pub save: Option<PathBuf>,
    /// Colour the plots' points by this column [default: --class]
    #[arg(long, value_name = "COL", alias = "colour-by")]
    pub color_by: Option<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Reading")]
pub struct Reading {
    /// Join the files by this column, or by one for each file [default: pair their rows by
    /// position]
    #[arg(long, value_name = "COL")]
    pub id: Option<String>,
    /// Variables are in rows, named by the first column: in every file, or in this one
    #[arg(
        long,
        value_name = "FILE",
        num_args = 0..=1,
        require_equals = true,
        action = clap::ArgAction::Append,
    )]
    pub transpose: Option<Vec<PathBuf>>,
    /// The text's encoding, such as windows-1252 or gbk [default: UTF-8, or a byte-order mark]
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<String>,
    /// A character, or tab or space [default: detected]
    #[arg(long, value_name = "CHAR", value_parser = separator)]
    pub separator: Option<u8>,
    /// The decimal mark [default: detected]
    #[arg(
        long,
        value_name = "MARK",
        ignore_case = true,
        value_parser = words([("point", DecimalMark::Point), ("comma", DecimalMark::Comma)]),
    )]
    pub decimal: Option<DecimalMark>,
    /// A workbook's sheet, by name or number; repeat to give one for each FILE [default: the first
    /// with cells]
    #[arg(long)]
    pub sheet: Vec<String>,
    /// More spellings of a missing value, in all columns or in some; COLS=none says that values
    /// such as 99 are real. May be repeated
    #[arg(long, value_name = "[COLS=]TOKEN,...", allow_hyphen_values = true)]
    pub na: Vec<String>,
    /// Leave these columns of the files out, before anything else is chosen
    #[arg(long, value_name = "COLS")]
    pub exclude: Vec<String>,
    /// The first line names the columns, although it holds numbers
    #[arg(long, conflicts_with = "no_header")]
    pub header: bool,
    /// There is no header; columns are called v1, v2…
    #[arg(long)]
    pub no_header: bool,
}

impl Reading {
    pub fn options(&self, files: &[PathBuf]) -> Result<ReadOptions, crate::Failure> {
        let transposed = self
            .transpose
            .as_deref()
            .map_or(&[][..], |named| if named.is_empty() { files } else { named });
        if let Some(stranger) = transposed.iter().find(|file| !files.contains(file)) {
            return Err(crate::Failure::Usage(format!(
                "--transpose names {}, which is not among the files; spell it the same way",
                stranger.display()
            )));
        }
        Ok(ReadOptions {
            id: self.id.clone(),
            encoding: self.encoding.clone(),
            separator: self.separator,
            decimal: self.decimal,
            header: (self.header || self.no_header).then_some(self.header),
            sheets: self.sheet.clone(),
            missing: self.na.clone(),
            exclude: self.exclude.clone(),
            transposed: transposed.into(),
        })
    }
}

#[derive(Args)]
pub struct Apply {
    /// A model from `cca fit --save`
    pub model: PathBuf,
    /// New rows; columns are found by name
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Write here, and not to standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args)]
pub struct Transform {
    /// Score only this set
    #[arg(long, value_name = "SET")]
    pub set: Option<String>,
    #[command(flatten)]
    pub apply: Apply,
}

#[derive(Args)]
pub struct Predict {
    /// The set to predict from
    #[arg(long, value_name = "SET")]
    pub from: String,
    #[command(flatten)]
    pub apply: Apply,
}
