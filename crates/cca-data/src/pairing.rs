//! The files' batches side by side: by position, or joined by id.

use crate::error::excerpt;
use crate::read::{Batch, Batches, Request};
use crate::source::ColumnId;
use crate::{DataError, Label, Result, Source, limits};
use cca_core::{Note, NoteKind, label_key, short_list};
use std::collections::{HashMap, HashSet};

/// Rows of all files, with the columns in the order of the request.
pub(crate) struct Rows {
    pub count: usize,
    pub numbers: Vec<f64>,
    pub labels: Vec<Vec<Label>>,
    /// For each file, each row's line or number.
    pub places: Vec<Vec<u64>>,
}

/// One file's part of a request.
struct Share {
    request: Request,
    /// Runs of columns: where each begins in the file's rows and in the whole's, and its length.
    runs: Vec<(usize, usize, usize)>,
    /// Where each of its labels goes. The id, if any, follows them.
    label_slots: Vec<usize>,
}

impl Share {
    fn new(request: &Request<ColumnId>, file: usize, id: Option<&ColumnId>) -> Self {
        let own = |columns: &[ColumnId]| {
            columns
                .iter()
                .filter(|column| column.file == file)
                .map(|column| column.index)
                .collect::<Vec<_>>()
        };
        let slots = |columns: &mut dyn Iterator<Item = &ColumnId>| {
            columns
                .enumerate()
                .filter(|(_, column)| column.file == file)
                .map(|(slot, _)| slot)
                .collect::<Vec<_>>()
        };
        let mut start = 0;
        let number_slots = slots(&mut request.numbers.iter().chain(&request.watched));
        let runs = number_slots
            .chunk_by(|a, b| a + 1 == *b)
            .map(|run| {
                start += run.len();
                (start - run.len(), run[0], run.len())
            })
            .collect();
        let labels = own(&request.labels).into_iter().chain(id.map(|id| id.index)).collect();
        Self {
            request: Request {
                numbers: own(&request.numbers),
                watched: own(&request.watched),
                labels,
            },
            runs,
            label_slots: slots(&mut request.labels.iter()),
        }
    }

    /// Copies the listed rows of the file's batch into their columns of `rows`.
    fn fill(&self, batch: &Batch, picked: &[usize], rows: &mut Rows) {
        let (own_width, width) = (self.request.width(), rows.numbers.len() / rows.count.max(1));
        for (at, row) in picked.iter().enumerate() {
            for &(from, to, length) in &self.runs {
                rows.numbers[at * width + to..][..length]
                    .copy_from_slice(&batch.numbers[row * own_width + from..][..length]);
            }
        }
        for (labels, &slot) in batch.labels.iter().zip(&self.label_slots) {
            rows.labels[slot] = picked.iter().map(|&row| labels[row].clone()).collect();
        }
        rows.places.push(picked.iter().map(|&row| batch.places[row]).collect());
    }
}

/// Reads a request from all files.
pub(crate) struct Pairing<'a> {
    source: &'a Source,
    request: &'a Request<ColumnId>,
    shares: Vec<Share>,
    /// A single file's ids may repeat where they also name groups.
    unique_ids: bool,
}

pub(crate) type Take<'a> = &'a mut dyn FnMut(Rows) -> Result<()>;

impl<'a> Pairing<'a> {
    pub fn new(source: &'a Source, request: &'a Request<ColumnId>, unique_ids: bool) -> Self {
        let shares = (0..source.files.len())
            .map(|file| Share::new(request, file, source.ids.get(file)))
            .collect();
        Self { source, request, shares, unique_ids: unique_ids || source.files.len() > 1 }
    }

    /// Hands over the rows in the first file's order. Returns a note on ids without a partner,
    /// and how many rows of the first file those were.
    pub fn read(&self, take: Take) -> Result<Option<(Note, usize)>> {
        if self.source.ids.is_empty() {
            self.by_position(take).map(|()| None)
        } else {
            self.by_id(take)
        }
    }

    /// A file's batches, in which a cell that is no number is an error.
    fn batches(&self, file: usize) -> Result<Batches<'_>> {
        let request = &self.shares[file].request;
        Ok(Box::new(self.source.files[file].reader.batches(request.clone())?.map(move |batch| {
            let batch = batch?;
            let Some(stray) = batch.strays.first() else { return Ok(batch) };
            let (place, value) =
                (self.source.place(file, batch.places[stray.row]), excerpt(&stray.text));
            let column =
                self.source.name(ColumnId { file, index: request.numbers[stray.slot] }).into();
            Err(if stray.ambiguous {
                DataError::AmbiguousNumber { place, column, value }
            } else {
                DataError::NotANumber { place, column, value }
            })
        })))
    }

    fn assemble<'b>(
        &self,
        count: usize,
        parts: impl Iterator<Item = (&'b Batch, Vec<usize>)>,
    ) -> Rows {
        let (numbers, labels) =
            (vec![0.0; count * self.request.width()], vec![Vec::new(); self.request.labels.len()]);
        let mut rows = Rows { count, numbers, labels, places: Vec::new() };
        self.shares
            .iter()
            .zip(parts)
            .for_each(|(share, (batch, picked))| share.fill(batch, &picked, &mut rows));
        rows
    }

    fn by_position(&self, take: Take) -> Result<()> {
        if self.shares.len() == 1 {
            return self.batches(0)?.try_for_each(|batch| {
                let Batch { places, numbers, labels, .. } = batch?;
                take(Rows { count: places.len(), numbers, labels, places: vec![places] })
            });
        }
        let mut cursors = (0..self.shares.len())
            .map(|file| Ok((self.batches(file)?, Batch::default(), 0)))
            .collect::<Result<Vec<_>>>()?;
        let mut paired = 0;
        loop {
            for (batches, batch, used) in &mut cursors {
                while *used == batch.rows()
                    && let Some(next) = batches.next()
                {
                    (*batch, *used) = (next?, 0);
                }
            }
            let count =
                cursors.iter().map(|(_, batch, used)| batch.rows() - used).min().unwrap_or(0);
            if count == 0 {
                return self.check_ends(paired, cursors);
            }
            take(self.assemble(
                count,
                cursors.iter().map(|(_, batch, used)| (batch, (*used..used + count).collect())),
            ))?;
            cursors.iter_mut().for_each(|(_, _, used)| *used += count);
            paired += count;
        }
    }

    /// All files must end together, apart from blank lines that end a file of one column.
    fn check_ends(&self, paired: usize, cursors: Vec<(Batches, Batch, usize)>) -> Result<()> {
        let mut lengths = Vec::new();
        for ((batches, batch, used), file) in cursors.into_iter().zip(&self.source.files) {
            let (mut length, mut blank) = (
                paired,
                file.reader.columns().len() == 1 && batch.numbers.len() + batch.labels.len() > 0,
            );
            for (batch, used) in
                [(Ok(batch), used)].into_iter().chain(batches.map(|batch| (batch, 0)))
            {
                let batch = batch?;
                length += batch.rows() - used;
                blank &= batch.numbers.iter().skip(used).all(|value| value.is_nan())
                    && batch.labels.iter().all(|labels| labels[used..].iter().all(Option::is_none));
            }
            lengths.push((file.name.clone(), if blank { paired } else { length }));
        }
        match lengths.iter().find(|(_, length)| *length != lengths[0].1).cloned() {
            Some((second, second_rows)) => Err(DataError::UnequalFiles {
                first: lengths[0].0.clone(),
                first_rows: lengths[0].1,
                second,
                second_rows,
            }),
            None => Ok(()),
        }
    }

    /// Each row's id, which `is_new` must accept.
    fn ids<'b>(
        &self,
        file: usize,
        batch: &'b Batch,
        mut is_new: impl FnMut(&'b str, usize) -> bool,
    ) -> Result<()> {
        for (row, id) in batch.labels.last().into_iter().flatten().enumerate() {
            let fault = match id.as_deref() {
                None => "the id is empty; give the row one, or remove it".into(),
                Some(id) if !is_new(id, row) => format!(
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
        limits::ensure_room(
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
    fn by_id(&self, take: Take) -> Result<Option<(Note, usize)>> {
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
                if indexes.iter().all(|index| index.contains_key(id)) {
                    picked
                        .iter_mut()
                        .zip([row].into_iter().chain(indexes.iter().map(|index| index[id])))
                        .for_each(|(picked, row)| picked.push(row));
                } else {
                    example.get_or_insert_with(|| format!(", such as {:?}", excerpt(id)));
                }
                !self.unique_ids || seen.insert(label_key(id))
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
            return Err(DataError::Selection(format!(
                "the files have no id in common{example}; ids are compared as text, so spell them \
                 alike"
            )));
        }
        let message = format!("Rows whose id is not in every file were left out: {lost}{example}.");
        Ok((!lost.is_empty()).then(|| (Note::new(NoteKind::UnmatchedIds, message), read - matched)))
    }
}
