//! Rows that are kept, for resamples and streams.

use super::{Schema, Sets, View};
use crate::error::{Error, Result};
use crate::linalg::{split_rows, untouched_zeros};
use crate::memory::ensure_memory;
use crate::pick::Pick;
use crate::sampling::Sampling;
use crate::threads::{fan_out, thread_ranges};
use faer::{MatMut, MatRef};
use std::sync::Arc;

/// [`Sets`] that own their rows.
#[derive(Debug, Clone)]
pub struct OwnedSets {
    schema: Arc<Schema>,
    /// Row by row, with all blocks side by side.
    values: Vec<f64>,
    sampling: Sampling<'static>,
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
            sampling: sets.sampling.emptied(),
        };
        owned.append(sets, rows)?;
        Ok(owned)
    }

    pub(crate) fn append(&mut self, sets: &Sets, rows: Pick) -> Result<()> {
        Schema::reconcile(&mut self.schema, &sets.schema)?;
        self.sampling.check_alike(&sets.sampling)?;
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
        fan_out(
            split_rows(into, thread_ranges(rows.len(), 2 * cells)),
            2 * cells,
            |(part, into)| {
                sets.copy_shifted(rows.part(part), &unshifted, into);
            },
        );
        self.sampling.append(&sets.sampling, rows);
        Ok(())
    }

    pub(crate) fn rows(&self) -> usize {
        self.values.len() / self.schema.width()
    }

    /// Row by row.
    pub(crate) fn values(&self) -> &[f64] {
        &self.values
    }

    pub(crate) fn values_mut(&mut self) -> &mut [f64] {
        &mut self.values
    }

    /// Keeps the listed rows, which are in ascending order, and the memory of the others.
    pub(crate) fn retain(&mut self, rows: &[usize]) {
        let width = self.schema.width();
        for (to, from) in rows.iter().enumerate() {
            self.values.copy_within(from * width..(from + 1) * width, to * width);
        }
        self.values.truncate(rows.len() * width);
        self.sampling = self.sampling.select(Pick::List(rows));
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
            sampling: self.sampling.borrowed(),
        }
    }
}
