//! New rows whose columns have names, in the order and with the indicators of a fit.

use super::{Block, View};
use crate::error::{Error, Mismatch, Result};
use crate::input::Category;
use crate::labels::{Levels, find_columns};
use crate::memory::ensure_memory;
use faer::Mat;
use std::borrow::Cow;

/// A column of a table, as it stands in a [`Block`].
#[derive(Debug, Clone, Copy)]
pub enum Term<'a> {
    /// The variable with this index.
    Number(usize),
    /// Several indicators.
    Levels(&'a Category),
}

impl Block {
    /// The columns that the block was made from, each with its name.
    pub fn terms(&self) -> Vec<(Cow<'_, str>, Term<'_>)> {
        let (mut terms, mut categories, mut at) =
            (Vec::new(), self.categories.iter().peekable(), 0);
        while at < self.width {
            match categories.next_if(|category| category.first == at) {
                Some(category) => {
                    terms.push((category.column.as_str().into(), Term::Levels(category)));
                    at += category.levels.len().saturating_sub(usize::from(!self.all_levels));
                }
                None => {
                    terms.push((self.variable(at), Term::Number(at)));
                    at += 1;
                }
            }
        }
        terms
    }

    /// The values of the `given` block as this one [is given](Block::as_given); `None` if they stand so already,
    /// or go by position for lack of names.
    ///
    /// # Errors
    /// A column that is absent, or a level that this block does not have.
    pub fn conformed(&self, given: &Self, values: View) -> Result<Option<Mat<f64>>> {
        if self.all_levels && self != given {
            return self.as_given().conformed(given, values);
        }
        values.check()?;
        let alike = self.variables == given.variables
            && (self.categories == given.categories
                || self.categories.is_empty()
                || given.categories.is_empty());
        if alike || !self.is_named() || !given.is_named() {
            return Ok(None);
        }
        // Indicators that one side made by hand are variables like any other.
        let coded = !self.categories.is_empty() && !given.categories.is_empty();
        let [(wanted, ours), (names, theirs)] = [self, given].map(|block| -> (Vec<_>, Vec<_>) {
            match coded {
                true => block.terms().into_iter().unzip(),
                false => (0..block.width).map(|j| (block.variable(j), Term::Number(j))).unzip(),
            }
        });
        let rows = values.shape().0;
        ensure_memory("reordering the columns", rows * self.width, "pass the rows in batches")?;
        let mut result = Mat::zeros(rows, self.width);
        for ((ours, name), found) in
            ours.into_iter().zip(&wanted).zip(find_columns(&wanted, &names)?)
        {
            match (ours, theirs[found]) {
                (Term::Number(to), Term::Number(from)) => {
                    (0..rows).for_each(|row| result[(row, to)] = values.get(row, from));
                }
                (Term::Levels(to), Term::Levels(from)) => to.recode(from, values, &mut result)?,
                _ => {
                    return Err(Error::Shape(Mismatch::Categorical { column: name.to_string() }));
                }
            }
        }
        Ok(Some(result))
    }
}

impl Category {
    /// Writes this category's indicators from those of `given`, whose levels may differ.
    fn recode(&self, given: &Self, values: View, into: &mut Mat<f64>) -> Result<()> {
        let index = Levels::new(&self.levels);
        let places: Vec<_> = given.levels.iter().map(|level| index.position(level)).collect();
        for row in 0..into.nrows() {
            let set = |level: &usize| values.get(row, given.first + level - 1) != 0.0;
            let level = (1..given.levels.len()).find(set).unwrap_or(0);
            let is_missing = level > 0 && values.get(row, given.first + level - 1).is_nan();
            if !is_missing && places[level].is_none() {
                return Err(Error::Shape(Mismatch::UnseenLevel {
                    column: self.column.clone(),
                    level: given.levels[level].clone(),
                    row: row + 1,
                    levels: self.levels.clone(),
                }));
            }
            let cells = into.get_mut(row, self.first..self.first + self.levels.len() - 1);
            Self::write_indicators(places[level].filter(|_| !is_missing), cells.iter_mut());
        }
        Ok(())
    }
}
