//! Files paired row by row.

use super::{Pairing, Rows, Take};
use crate::read::{Batch, Batches};
use crate::{DataError, Result};
use std::ops::RangeInclusive;

/// How far one file has been read.
struct Cursor<'a> {
    batches: Batches<'a>,
    batch: Batch,
    /// Rows of `batch` that were handed over.
    used: usize,
    /// Rows in all batches so far.
    read: usize,
    /// Each row of empty cells so far: how many rows come before it, and its place.
    skipped: Vec<(usize, u64)>,
    /// Empty rows at the end of a sheet leave no trace.
    is_sheet: bool,
}

impl Cursor<'_> {
    fn left(&self) -> usize {
        self.batch.rows() - self.used
    }

    /// Reads on until there are rows to hand over. Returns whether there are.
    fn refill(&mut self) -> Result<bool> {
        while self.left() == 0
            && let Some(next) = self.batches.next()
        {
            (self.batch, self.used) = (next?, 0);
            let skipped = self.batch.skipped.iter();
            self.skipped.extend(skipped.map(|(before, place)| (self.read + before, *place)));
            self.read += self.batch.rows();
        }
        Ok(self.left() > 0)
    }

    /// Reads to the end. Returns whether the rest, in a file of one column, had no value.
    fn drain(&mut self) -> Result<bool> {
        let mut blank = true;
        while self.refill()? {
            let Batch { numbers, labels, .. } = &self.batch;
            blank &= numbers.len() + labels.len() > 0
                && numbers.iter().skip(self.used).all(|value| value.is_nan())
                && labels.iter().all(|labels| labels[self.used..].iter().all(Option::is_none));
            self.used = self.batch.rows();
        }
        Ok(blank)
    }

    /// The rows of empty cells that some row follows.
    fn gaps(&self) -> &[(usize, u64)] {
        &self.skipped[..self.skipped.partition_point(|(before, _)| *before < self.read)]
    }

    /// How many rows the file may have if its rows of empty cells count, as pandas means them.
    fn lengths(&self) -> RangeInclusive<usize> {
        let most = if self.is_sheet { usize::MAX } else { self.read + self.skipped.len() };
        self.read + self.gaps().len()..=most
    }

    /// The place of a row of empty cells that would pair the files otherwise if it counted; and
    /// whether it is in `other`.
    fn doubt(&self, other: &Self) -> Option<(u64, bool)> {
        let (ours, theirs) = (self.lengths(), other.lengths());
        if ours.start() > theirs.end() || theirs.start() > ours.end() {
            return None;
        }
        let [ours, theirs] = match self.read == other.read {
            true => [self.gaps(), other.gaps()],
            false => [&self.skipped[..], &other.skipped],
        };
        let same = ours.iter().zip(theirs).take_while(|(a, b)| a.0 == b.0).count();
        let differing = [(ours, false), (theirs, true)]
            .into_iter()
            .filter_map(|(rows, in_other)| Some((*rows.get(same)?, in_other)));
        differing.min().map(|((_, place), in_other)| (place, in_other))
    }
}

impl Pairing<'_> {
    pub(super) fn by_position(&self, take: Take) -> Result<()> {
        if self.shares.len() == 1 {
            return self.batches(0)?.try_for_each(|batch| {
                let Batch { places, numbers, labels, .. } = batch?;
                take(Rows { count: places.len(), numbers, labels, places: vec![places] })
            });
        }
        let cursor = |file: usize| {
            let (batches, is_sheet) =
                (self.batches(file)?, self.source.files[file].reader.is_sheet());
            Ok(Cursor {
                batches,
                batch: Batch::default(),
                used: 0,
                read: 0,
                skipped: Vec::new(),
                is_sheet,
            })
        };
        let mut cursors = (0..self.shares.len()).map(cursor).collect::<Result<Vec<_>>>()?;
        let mut paired = 0;
        loop {
            cursors.iter_mut().try_for_each(|cursor| cursor.refill().map(drop))?;
            let count = cursors.iter().map(Cursor::left).min().unwrap_or(0);
            if count == 0 {
                return self.check_ends(paired, cursors);
            }
            let parts = cursors
                .iter()
                .map(|Cursor { batch, used, .. }| (batch, (*used..used + count).collect()));
            take(self.assemble(count, parts))?;
            cursors.iter_mut().for_each(|cursor| cursor.used += count);
            paired += count;
        }
    }

    /// All files must end together, apart from blank lines that end a file of one column.
    fn check_ends(&self, paired: usize, mut cursors: Vec<Cursor>) -> Result<()> {
        let files = &self.source.files;
        for (cursor, file) in cursors.iter_mut().zip(files) {
            if cursor.drain()? && file.reader.columns().len() == 1 {
                cursor.read = paired;
            }
        }
        for (file, cursor) in cursors.iter().enumerate().skip(1) {
            // Ids that agree in every row leave no doubt.
            let confirmed = self.plan.shares_ids && cursor.read == cursors[0].read;
            if let Some((number, in_other)) = cursors[0].doubt(cursor).filter(|_| !confirmed) {
                let place = self.source.place(if in_other { file } else { 0 }, number);
                return Err(DataError::EmptyRow { place });
            }
            if cursor.read != cursors[0].read {
                return Err(DataError::UnequalFiles {
                    first: files[0].name.clone(),
                    first_rows: cursors[0].read,
                    second: files[file].name.clone(),
                    second_rows: cursor.read,
                });
            }
        }
        Ok(())
    }
}
