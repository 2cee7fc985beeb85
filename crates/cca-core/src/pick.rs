//! A selection of rows, by their indices.

use std::ops::Range;

/// Some of the rows of a matrix.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Pick<'a> {
    /// From the first number up to, and not including, the second.
    Run(usize, usize),
    /// These, in this order.
    List(&'a [usize]),
}

impl From<Range<usize>> for Pick<'_> {
    fn from(rows: Range<usize>) -> Self {
        Self::Run(rows.start, rows.end)
    }
}

impl Pick<'_> {
    pub(crate) fn len(self) -> usize {
        match self {
            Self::Run(start, end) => end - start,
            Self::List(rows) => rows.len(),
        }
    }

    #[inline(always)]
    pub(crate) fn get(self, index: usize) -> usize {
        match self {
            Self::Run(start, _) => start + index,
            Self::List(rows) => rows[index],
        }
    }

    pub(crate) fn part(self, part: Range<usize>) -> Self {
        match self {
            Self::Run(start, _) => Self::Run(start + part.start, start + part.end),
            Self::List(rows) => Self::List(&rows[part]),
        }
    }

    pub(crate) fn iter(self) -> impl Iterator<Item = usize> {
        (0..self.len()).map(move |index| self.get(index))
    }
}
