//! What a method hands back.

use crate::declaration::{Declaration, Tags};
use crate::note::Note;
use crate::table::Table;

/// What a method found, apart from its weights.
#[derive(Debug, Clone, Default)]
pub struct Solution {
    /// The method's name in reports.
    pub method: &'static str,
    /// The heading of its reports; by default its name and "CCA".
    pub title: &'static str,
    /// Its properties.
    pub tags: Tags,
    /// What it maximized, for each component.
    pub criterion: Vec<f64>,
    /// For a [canonical](Tags::canonical) method, all correlations, however few were kept.
    pub spectrum: Vec<f64>,
    /// The number of directions that it had in each set.
    pub ranks: Vec<usize>,
    /// Settings, with a value for each set, such as `ridge`.
    pub parameters: Vec<(&'static str, Vec<f64>)>,
    /// What permutations compare, where the first criterion will not do because settings are
    /// learned.
    pub test_statistic: Option<f64>,
    /// Remarks for the user.
    pub notes: Vec<Note>,
    /// Results of its own.
    pub tables: Vec<Table>,
}

impl From<Declaration> for Solution {
    /// Nothing found yet, by this method.
    fn from(Declaration { name, title, tags }: Declaration) -> Self {
        Self { method: name, title, tags, ..Self::default() }
    }
}
