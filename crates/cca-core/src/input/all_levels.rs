//! An indicator for every level, so that a penalty, a kernel or PCA treats all levels alike.
//!
//! Rows always come with a reference level. Its indicator is one less the sum of the others.

use super::{Block, Category, Schema, Sets, Term, View};
use crate::error::Result;
use crate::linalg::zeros;
use crate::memory::ensure_memory;
use faer::Mat;
use std::borrow::Cow;
use std::ops::Range;

/// Where a variable comes from, among the columns that have reference levels.
#[derive(Debug, Clone)]
pub(crate) enum Source {
    Column(usize),
    /// The reference of these indicators.
    Reference(Range<usize>),
}

impl Source {
    /// `total` is what a category's indicators add up to: 1, or 0 once they are centred.
    pub fn value(&self, total: f64, column: impl Fn(usize) -> f64) -> f64 {
        match self {
            Self::Column(own) => column(*own),
            Self::Reference(others) => total - others.clone().map(column).sum::<f64>(),
        }
    }

    /// A column that has the same missing cells.
    pub fn first(&self) -> usize {
        let (Self::Column(first) | Self::Reference(Range { start: first, .. })) = self;
        *first
    }
}

impl Block {
    /// The same columns, with or without indicators of their reference levels.
    fn coded(&self, all_levels: bool) -> Cow<'_, Self> {
        if self.all_levels == all_levels || self.categories.is_empty() {
            return Cow::Borrowed(self);
        }
        let (mut variables, mut single, mut categories) = (Vec::new(), Vec::new(), Vec::new());
        for (name, term) in self.terms() {
            match term {
                Term::Number(_) => variables.push(name.into_owned()),
                Term::Levels(category) => {
                    categories.push(Category { first: variables.len(), ..category.clone() });
                    variables.extend(category.names().skip(usize::from(!all_levels)));
                }
            }
            single.resize(
                variables.len(),
                matches!(term, Term::Number(at) if self.single.get(at) == Some(&true)),
            );
        }
        Cow::Owned(Self {
            all_levels,
            categories,
            ..Self::new(&self.name, variables).with_single_precision(single)
        })
    }

    /// The block as rows are given: without the reference levels' indicators that a penalized fit adds.
    pub fn as_given(&self) -> Cow<'_, Self> {
        self.coded(false)
    }

    /// The source of each variable, where the given columns begin at `start`.
    fn sources(&self, mut start: usize) -> Vec<Source> {
        let mut sources = Vec::with_capacity(self.width);
        for (_, term) in self.terms() {
            let width =
                if let Term::Levels(category) = term { category.levels.len() - 1 } else { 1 };
            let has_reference = self.all_levels && matches!(term, Term::Levels(_));
            sources.extend(has_reference.then_some(Source::Reference(start..start + width)));
            sources.extend((start..start + width).map(Source::Column));
            start += width;
        }
        sources
    }

    /// Rows [as given](Block::as_given), with the indicators that this block adds; `None` if it adds
    /// none, or the rows have another width.
    ///
    /// # Errors
    /// [`Error::TooLarge`](crate::Error::TooLarge).
    pub fn completed(&self, values: View) -> Result<Option<Mat<f64>>> {
        let (rows, width) = values.shape();
        if !self.all_levels || width + self.categories.len() != self.width {
            return Ok(None);
        }
        values.check()?;
        ensure_memory(
            "an indicator for every level",
            rows * self.width,
            "pass the rows in batches",
        )?;
        let (mut all, sources) = (zeros(rows, self.width), self.sources(0));
        for block in crate::threads::chunks(rows, 256) {
            for (j, source) in sources.iter().enumerate() {
                let cells = all.col_as_slice_mut(j)[block.clone()].iter_mut().zip(block.clone());
                cells.for_each(|(cell, row)| {
                    *cell = source.value(1.0, |column| values.get(row, column))
                });
            }
        }
        Ok(Some(all))
    }
}

impl Schema {
    fn coded(&self, all_levels: bool) -> Self {
        let sets = self.sets().iter().map(|set| set.coded(all_levels).into_owned());
        Self { blocks: sets.chain(self.covariates().cloned()).collect(), sets: self.sets }
    }

    /// Each block [as rows are given](Block::as_given).
    pub fn as_given(&self) -> Self {
        self.coded(false)
    }

    pub(crate) fn has_reference_levels(&self) -> bool {
        self.sets().iter().any(|set| !set.all_levels && !set.categories.is_empty())
    }

    pub(crate) fn with_all_levels(&self) -> Self {
        self.coded(true)
    }

    /// The source of each column.
    pub(crate) fn sources(&self) -> Vec<Source> {
        let of_block = |start: &mut usize, block: &Block| {
            let end = *start + block.as_given().width;
            Some(block.sources(std::mem::replace(start, end)))
        };
        self.blocks.iter().scan(0, of_block).flatten().collect()
    }
}

impl Sets<'_> {
    /// Calls `job` with these rows, which have an indicator for every level if that is `wanted`.
    pub(crate) fn with_all_levels<T>(
        &self,
        wanted: bool,
        job: impl FnOnce(&Sets) -> Result<T>,
    ) -> Result<T> {
        if !wanted || !self.schema.has_reference_levels() {
            return job(self);
        }
        let schema = self.schema.with_all_levels();
        let copies =
            schema.blocks.iter().zip(&self.views).map(|(block, view)| block.completed(*view));
        let copies = copies.collect::<Result<Vec<_>>>()?;
        let views = copies
            .iter()
            .zip(&self.views)
            .map(|(copy, view)| copy.as_ref().map_or(*view, Into::into));
        job(&self.with_values(schema.into(), views.collect())?)
    }
}
