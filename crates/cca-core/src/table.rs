//! Plain named tables, in which methods and reports hold their results.

use std::sync::Arc;

/// One column's cells.
#[derive(Debug, Clone, PartialEq)]
pub enum Values {
    /// Names.
    Text(Vec<Arc<str>>),
    /// Whole numbers.
    Count(Vec<usize>),
    /// Numbers; one that is not finite is undefined.
    Number(Vec<f64>),
}

/// A named column of a [`Table`].
#[derive(Debug, Clone, PartialEq)]
pub struct Column {
    /// Its name, in `snake_case`.
    pub name: String,
    /// Its cells.
    pub values: Values,
}

/// A tidy table: key columns first, then values.
#[derive(Debug, Clone, PartialEq)]
pub struct Table {
    /// Its name, in `snake_case`.
    pub name: String,
    /// A heading for readers.
    pub title: String,
    /// Its columns.
    pub columns: Vec<Column>,
}

impl Table {
    /// A table without columns.
    pub fn new(name: &str, title: impl Into<String>) -> Self {
        Self { name: name.into(), title: title.into(), columns: Vec::new() }
    }

    /// Adds a column of names.
    #[must_use]
    pub fn text(self, name: &str, cells: impl IntoIterator<Item = impl Into<Arc<str>>>) -> Self {
        self.with(name, Values::Text(cells.into_iter().map(Into::into).collect()))
    }

    /// Adds a column of whole numbers.
    #[must_use]
    pub fn count(self, name: &str, cells: impl IntoIterator<Item = usize>) -> Self {
        self.with(name, Values::Count(cells.into_iter().collect()))
    }

    /// Adds a column of numbers.
    #[must_use]
    pub fn number(self, name: &str, cells: impl IntoIterator<Item = f64>) -> Self {
        self.with(name, Values::Number(cells.into_iter().collect()))
    }

    fn with(mut self, name: &str, values: Values) -> Self {
        self.columns.push(Column { name: name.into(), values });
        self
    }

    /// The number of rows that every column has.
    pub fn rows(&self) -> usize {
        let length = |column: &Column| match &column.values {
            Values::Text(cells) => cells.len(),
            Values::Count(cells) => cells.len(),
            Values::Number(cells) => cells.len(),
        };
        self.columns.iter().map(length).min().unwrap_or(0)
    }

    /// The column of numbers with this name.
    pub fn numbers(&self, name: &str) -> Option<&[f64]> {
        self.columns.iter().find_map(|column| match &column.values {
            Values::Number(cells) if column.name == name => Some(cells.as_slice()),
            _ => None,
        })
    }
}
