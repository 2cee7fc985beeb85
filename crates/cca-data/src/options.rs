//! How files are read, and which columns are wanted.

use crate::ColumnList;
use cca_core::Dependence;
use std::path::PathBuf;

/// What separates a number's whole part from its fraction.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DecimalMark {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

/// How to read files. What is `None` is learned from the file, or refused where that is ambiguous.
#[derive(Debug, Clone, Default)]
pub struct ReadOptions {
    /// The column by which files are joined, compared as text; or one for each file, separated by
    /// commas. Without it they pair by position.
    pub id: Option<String>,
    /// A label such as `gbk` or `latin1`. Without it, text is UTF-8 or has a byte-order mark.
    pub encoding: Option<String>,
    /// The byte between fields; a space stands for any run of white space.
    pub separator: Option<u8>,
    /// The decimal mark.
    pub decimal: Option<DecimalMark>,
    /// Whether there is a header. Without one, columns are called `v1`, `v2`…
    pub header: Option<bool>,
    /// A workbook's sheet, by name or by number from 1: one, or one for each file. By default it
    /// is the first visible one with cells.
    pub sheets: Vec<String>,
    /// More spellings of a missing value, each as `TOKEN,TOKEN…` or, for some columns only,
    /// `COLUMNS=TOKEN,TOKEN…`. `COLUMNS=none` says that values such as 99 are real there.
    pub missing: Vec<String>,
    /// Lists of columns to leave out of every file that has them, before it is transposed.
    pub exclude: Vec<String>,
    /// The files that have variables in rows, named by their first column.
    pub transposed: Vec<PathBuf>,
}

/// Which rows are dropped for a missing cell (null or NaN), jointly over all sets.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum DropNa {
    /// Like `Used`, but losing more than half the rows is an error.
    #[default]
    UpToHalf,
    /// Those that lack a column that the analysis uses.
    Used,
    /// Those that lack any column.
    Any,
    /// None: a missing cell is an error.
    Never,
    /// Only those that lack a covariate, weight, group or class. Other gaps stay NaN, to be
    /// imputed.
    Impute,
}

/// The columns of an analysis.
///
/// A list of columns holds names, ranges (`first:last`) and patterns (`gene_*`), separated by
/// commas. An exact name always wins; failing that, letter case and outer spaces do not matter.
/// The functions here also take arrays and `Vec`s of plain names.
///
/// ```
/// use cca_data::Selection;
///
/// let lipids = vec!["C16:0".to_string(), "C18:1".to_string()];
/// let selection = Selection::default()
///     .set("genes", "gene_*")
///     .set("lipids", &lipids)
///     .covariates(["age", "sex"])
///     .groups("mouse");
/// assert_eq!(selection.sets.len(), 2);
/// ```
#[derive(Debug, Clone, Default)]
pub struct Selection {
    /// Each set's name and list of columns. With none, each file is a set.
    pub sets: Vec<(String, String)>,
    /// A list of covariates; those that hold text become indicators.
    pub covariates: Option<String>,
    /// Columns that become indicators, each as `column` or `column=reference`.
    pub categorical: Vec<String>,
    /// The column of row weights.
    pub weights: Option<String>,
    /// The column that says which rows belong together.
    pub groups: Option<String>,
    /// Whether neighbouring rows are alike. Under `Auto` and without `groups`, an unused column
    /// that is named like an id and repeats is taken for the groups.
    pub dependence: Dependence,
    /// The column of class labels.
    pub class: Option<String>,
    /// More columns to carry along as labels. Ids and text columns always are.
    pub labels: Vec<String>,
    /// Which rows to drop.
    pub drop_na: DropNa,
}

impl Selection {
    /// Two sets, called `x` and `y`.
    pub fn pair(x: impl ColumnList, y: impl ColumnList) -> Self {
        Self::default().set("x", x).set("y", y)
    }

    /// Adds a set with this name.
    #[must_use]
    pub fn set(mut self, name: impl Into<String>, columns: impl ColumnList) -> Self {
        self.sets.push((name.into(), columns.spelled()));
        self
    }

    /// Partials these columns out of every set.
    #[must_use]
    pub fn covariates(self, columns: impl ColumnList) -> Self {
        Self { covariates: Some(columns.spelled()), ..self }
    }

    /// Names the column of row weights.
    #[must_use]
    pub fn weights(self, column: impl Into<String>) -> Self {
        Self { weights: Some(column.into()), ..self }
    }

    /// Names the column that says which rows belong together.
    #[must_use]
    pub fn groups(self, column: impl Into<String>) -> Self {
        Self { groups: Some(column.into()), ..self }
    }

    /// Says whether neighbouring rows are alike.
    #[must_use]
    pub fn dependence(self, dependence: Dependence) -> Self {
        Self { dependence, ..self }
    }

    /// Names the column of class labels.
    #[must_use]
    pub fn class(self, column: impl Into<String>) -> Self {
        Self { class: Some(column.into()), ..self }
    }

    /// Sets the rule for missing cells.
    #[must_use]
    pub fn drop_na(self, drop_na: DropNa) -> Self {
        Self { drop_na, ..self }
    }
}
