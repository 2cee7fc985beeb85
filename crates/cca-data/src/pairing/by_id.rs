//! Files joined by an id column.

use super::{Pairing, Take};
use crate::error::excerpt;
use crate::read::{Batch, UNCALCULATED, UNCALCULATED_FAULT};
use crate::{DataError, Result, limits};
use cca_core::labels::{canonical, label_key};
use cca_core::memory::ensure_memory;
use cca_core::note::short_list;
use cca_core::{Note, NoteKind};
use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

impl Pairing<'_> {
    /// Each row's id, which `is_new` must accept.
    fn ids<'b>(
        &self,
        file: usize,
        batch: &'b Batch,
        mut is_new: impl FnMut(Cow<'b, str>, usize) -> bool,
    ) -> Result<()> {
        for (row, id) in batch.labels.last().into_iter().flatten().enumerate() {
            let fault = match id.as_deref() {
                None => "the id is empty; give the row one, or remove it".into(),
                Some(UNCALCULATED) => UNCALCULATED_FAULT.into(),
                Some(id) if !is_new(canonical(id), row) => format!(
                    "the id {:?} stands in an earlier row too; ids must be unique",
                    excerpt(id)
                ),
                Some(_) => continue,
            };
            let (place, column) = (
                self.source.place(file, batch.places[row]),
                self.source.name(self.source.ids[file]).into(),
            );
            return Err(DataError::BadCell { place, column, fault });
        }
        Ok(())
    }

    fn whole(&self, file: usize) -> Result<Batch> {
        const WHAT: &str = "joining by id";
        let request = &self.shares[file].request;
        let cells = self.source.files[file]
            .reader
            .estimated_rows()
            .saturating_mul(request.width() + 12 * request.labels.len());
        ensure_memory(
            WHAT,
            cells,
            "sort the files alike and pair them by position, or name the largest first",
        )?;
        let mut whole =
            Batch { labels: vec![Vec::new(); request.labels.len()], ..Batch::default() };
        for batch in self.batches(file)? {
            let batch = batch?;
            limits::grow(&mut whole.numbers, batch.numbers, WHAT)?;
            limits::grow(&mut whole.places, batch.places, WHAT)?;
            whole
                .labels
                .iter_mut()
                .zip(batch.labels)
                .try_for_each(|(all, more)| limits::grow(all, more, WHAT))?;
        }
        Ok(whole)
    }

    /// Holds all files but the first, which streams past them.
    pub(super) fn by_id(&self, take: Take) -> Result<Option<(Note, usize)>> {
        let held: Vec<Batch> =
            (1..self.shares.len()).map(|file| self.whole(file)).collect::<Result<_>>()?;
        let mut indexes = vec![HashMap::new(); held.len()];
        for (file, (batch, index)) in held.iter().zip(&mut indexes).enumerate() {
            self.ids(file + 1, batch, |id, row| index.insert(id, row).is_none())?;
        }
        let (mut seen, mut read, mut matched, mut example) = (HashSet::new(), 0, 0, None);
        for batch in self.batches(0)? {
            let (batch, mut picked) = (batch?, vec![Vec::new(); self.shares.len()]);
            self.ids(0, &batch, |id, row| {
                if indexes.iter().all(|index| index.contains_key(&*id)) {
                    picked
                        .iter_mut()
                        .zip([row].into_iter().chain(indexes.iter().map(|index| index[&*id])))
                        .for_each(|(picked, row)| picked.push(row));
                } else {
                    example.get_or_insert_with(|| format!(", such as {:?}", excerpt(&id)));
                }
                !self.unique_ids || seen.insert(label_key(&*id))
            })?;
            (read, matched) = (read + batch.rows(), matched + picked[0].len());
            take(self.assemble(picked[0].len(), [&batch].into_iter().chain(&held).zip(picked)))?;
        }
        let lengths =
            [read].into_iter().chain(held.iter().map(Batch::rows)).zip(&self.source.files);
        let lost = short_list(
            lengths
                .filter(|(rows, _)| *rows > matched)
                .map(|(rows, file)| format!("{} of {}", rows - matched, file.name)),
        );
        let example = example.unwrap_or_default();
        if matched == 0 && read > 0 {
            let other = held.last().and_then(|batch| batch.labels.last()?.first()?.as_deref());
            let other = other.map(|id| format!(" against {:?}", excerpt(id))).unwrap_or_default();
            return Err(DataError::Selection(format!(
                "the files have no id in common{example}{other}; ids are compared as text, so spell them \
                 alike"
            )));
        }
        let message = format!("Rows whose id is not in every file were left out: {lost}{example}.");
        Ok((!lost.is_empty()).then(|| (Note::new(NoteKind::UnmatchedIds, message), read - matched)))
    }
}
