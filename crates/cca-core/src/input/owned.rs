//! Rows that are kept, for resamples and streams.

use super::sets::ClassLabels;
use super::{Pick, Schema, Sets, View};
use crate::error::Mismatch;
use crate::linalg::{row_shares, untouched_zeros};
use crate::threads::{fan_out, shares};
use crate::{Error, Result, ensure_memory};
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
    class_labels: ClassLabels,
}

fn extend<T: Copy>(kept: &mut Option<Vec<T>>, new: Option<&[T]>, rows: Pick) {
    if let (Some(kept), Some(new)) = (kept, new) {
        kept.extend(rows.iter().map(|row| new[row]));
    }
}

fn retain<T: Copy>(cells: &mut Vec<T>, width: usize, rows: &[usize]) {
    for (to, from) in rows.iter().enumerate() {
        cells.copy_within(from * width..(from + 1) * width, to * width);
    }
    cells.truncate(rows.len() * width);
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
            class_labels: sets.class_labels.clone(),
        };
        owned.append(sets, rows)?;
        Ok(owned)
    }

    pub(crate) fn append(&mut self, sets: &Sets, rows: Pick) -> Result<()> {
        Schema::reconcile(&mut self.schema, &sets.schema)?;
        if [self.weights.is_some(), self.groups.is_some(), self.classes.is_some()]
            != [sets.weights.is_some(), sets.groups.is_some(), sets.classes.is_some()]
        {
            return Err(Error::Shape(Mismatch::BatchSampling));
        }
        let (width, old) = (self.schema.width(), self.values.len());
        let (cells, fresh) = (rows.len() * width, self.values.capacity() == 0);
        if old + cells > self.values.capacity() {
            const REMEDY: &str = "use fewer rows or columns, or settings that need only moments";
            let more = cells.max(old / 2);
            ensure_memory("holding the rows", more, REMEDY)?;
            self.values.try_reserve_exact(more).map_err(|_| Error::TooLarge {
                what: "holding the rows".into(),
                bytes: (old + more).saturating_mul(8),
                remedy: REMEDY,
            })?;
        }
        if fresh {
            // The room is there, but fresh zeros leave their first touch to the threads below.
            drop(std::mem::take(&mut self.values));
            self.values = untouched_zeros(cells);
        }
        self.values.resize(old + cells, 0.0);
        let into = MatMut::from_row_major_slice_mut(&mut self.values[old..], rows.len(), width);
        let unshifted = vec![0.0; width];
        fan_out(row_shares(into, shares(rows.len(), 2 * cells)), 2 * cells, |(part, into)| {
            sets.copy_shifted(rows.part(part), &unshifted, into);
        });
        extend(&mut self.weights, sets.weights.as_deref(), rows);
        extend(&mut self.groups, sets.groups.as_deref(), rows);
        extend(&mut self.classes, sets.classes.as_deref(), rows);
        if let Some((known, new)) = self.class_labels.as_mut().zip(sets.class_labels.as_ref())
            && !Arc::ptr_eq(known, new)
        {
            Arc::make_mut(known).extend(new.iter().map(|(key, label)| (*key, label.clone())));
        }
        Ok(())
    }

    pub(crate) fn rows(&self) -> usize {
        self.values.len() / self.schema.width()
    }

    /// Row by row.
    pub(crate) fn values_mut(&mut self) -> &mut [f64] {
        &mut self.values
    }

    /// Keeps the listed rows, which are in ascending order, and the memory of the others.
    pub(crate) fn retain(&mut self, rows: &[usize]) {
        retain(&mut self.values, self.schema.width(), rows);
        self.weights.iter_mut().for_each(|weights| retain(weights, 1, rows));
        self.groups.iter_mut().chain(&mut self.classes).for_each(|keys| retain(keys, 1, rows));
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
            class_labels: self.class_labels.clone(),
        }
    }
}
