//! Rows that are kept, for resamples and streams.

use super::{Pick, Schema, Sets, View};
use crate::{Error, Result};
use faer::{MatMut, MatRef};
use std::sync::Arc;

/// [`Sets`] that own their rows.
#[derive(Debug, Clone)]
pub struct OwnedSets {
    schema: Arc<Schema>,
    /// Row by row, with all blocks side by side.
    values: Vec<f64>,
    weights: Option<Vec<f64>>,
    groups: Option<Vec<u64>>,
    classes: Option<Vec<u64>>,
}

fn extend<T: Copy>(kept: &mut Option<Vec<T>>, new: Option<&[T]>, rows: Pick) {
    if let (Some(kept), Some(new)) = (kept, new) {
        kept.extend(rows.iter().map(|row| new[row]));
    }
}

impl OwnedSets {
    /// A copy of the listed rows of `sets`.
    ///
    /// # Errors
    /// A row that `sets` does not have, or [`Error::TooLarge`].
    pub fn select(sets: &Sets, rows: &[usize]) -> Result<Self> {
        if let Some(row) = rows.iter().find(|&&row| row >= sets.rows()) {
            return Err(Error::option("a row's index", row, format!("below {}", sets.rows())));
        }
        Self::pick(sets, Pick::List(rows))
    }

    pub(crate) fn pick(sets: &Sets, rows: Pick) -> Result<Self> {
        let mut owned = Self {
            schema: sets.schema.clone(),
            values: Vec::new(),
            weights: sets.weights.as_ref().map(|_| Vec::new()),
            groups: sets.groups.as_ref().map(|_| Vec::new()),
            classes: sets.classes.as_ref().map(|_| Vec::new()),
        };
        owned.append(sets, rows)?;
        Ok(owned)
    }

    pub(crate) fn append(&mut self, sets: &Sets, rows: Pick) -> Result<()> {
        Schema::reconcile(&mut self.schema, &sets.schema)?;
        if [self.weights.is_some(), self.groups.is_some(), self.classes.is_some()]
            != [sets.weights.is_some(), sets.groups.is_some(), sets.classes.is_some()]
        {
            return Err(Error::Shape(
                "weights, groups and classes must come with every batch or with none".into(),
            ));
        }
        let (width, old) = (self.schema.width(), self.values.len());
        let cells = rows.len() * width;
        self.values.try_reserve(cells).map_err(|_| Error::TooLarge {
            what: "holding the rows".into(),
            bytes: (old + cells).saturating_mul(8),
            remedy: "use fewer rows or columns, or settings that need only moments",
        })?;
        self.values.resize(old + cells, 0.0);
        let into = MatMut::from_row_major_slice_mut(&mut self.values[old..], rows.len(), width);
        sets.copy_shifted(rows, &vec![0.0; width], into);
        extend(&mut self.weights, sets.weights.as_deref(), rows);
        extend(&mut self.groups, sets.groups.as_deref(), rows);
        extend(&mut self.classes, sets.classes.as_deref(), rows);
        Ok(())
    }

    /// Forgets the rows and keeps their memory.
    pub(crate) fn clear(&mut self) {
        self.values.clear();
        self.weights.iter_mut().for_each(Vec::clear);
        self.groups.iter_mut().chain(&mut self.classes).for_each(Vec::clear);
    }

    pub(crate) fn rows(&self) -> usize {
        self.values.len() / self.schema.width()
    }

    pub(crate) fn values_mut(&mut self) -> impl Iterator<Item = &mut [f64]> {
        self.values.chunks_exact_mut(self.schema.width())
    }

    /// The rows, borrowed.
    pub fn sets(&self) -> Sets<'_> {
        let all = View::from(MatRef::from_row_major_slice(
            &self.values,
            self.rows(),
            self.schema.width(),
        ));
        Sets {
            views: (0..self.schema.blocks.len())
                .map(|block| all.columns(self.schema.columns(block)))
                .collect(),
            schema: self.schema.clone(),
            weights: self.weights.as_deref().map(Into::into),
            groups: self.groups.as_deref().map(Into::into),
            classes: self.classes.as_deref().map(Into::into),
        }
    }
}
