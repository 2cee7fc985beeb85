//! The files' batches side by side: by position, or joined by id.

mod by_id;
mod by_position;

use crate::error::excerpt;
use crate::plan::Plan;
use crate::read::{Batch, Batches, Request, UNCALCULATED, UNCALCULATED_FAULT};
use crate::screen::Screen;
use crate::source::ColumnId;
use crate::{DataError, Label, Result, Source};
use cca_core::Note;
use std::ops::Range;

/// Rows of all files, with the columns in the order of the request.
pub(crate) struct Rows {
    pub count: usize,
    pub numbers: Vec<f64>,
    pub labels: Vec<Vec<Label>>,
    /// For each file, each row's line or number.
    pub places: Vec<Vec<u64>>,
}

impl Rows {
    /// A copy of some of them.
    pub fn part(&self, rows: Range<usize>) -> Self {
        let width = self.numbers.len() / self.count;
        Self {
            count: rows.len(),
            numbers: self.numbers[rows.start * width..rows.end * width].into(),
            labels: self.labels.iter().map(|labels| labels[rows.clone()].into()).collect(),
            places: self.places.iter().map(|places| places[rows.clone()].into()).collect(),
        }
    }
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
    plan: &'a Plan,
    request: &'a Request<ColumnId>,
    shares: Vec<Share>,
    /// A single file's ids may repeat where they also name groups.
    unique_ids: bool,
}

pub(crate) type Take<'a> = &'a mut dyn FnMut(Rows) -> Result<()>;

impl<'a> Pairing<'a> {
    pub fn new(source: &'a Source, request: &'a Request<ColumnId>, plan: &'a Plan) -> Self {
        let ids_are_groups = plan.groups.is_some_and(|groups| source.ids.contains(&groups));
        let shares = (0..source.files.len())
            .map(|file| Share::new(request, file, source.ids.get(file)))
            .collect();
        Self {
            source,
            plan,
            request,
            shares,
            unique_ids: !ids_are_groups || source.files.len() > 1,
        }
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

    /// A file's batches. A cell that is no number is an error, and so at their end is a number that
    /// is no measurement.
    fn batches(&self, file: usize) -> Result<Batches<'_>> {
        let request = &self.shares[file].request;
        let mut screen = (!self.source.files[file].is_frame)
            .then(|| Screen::new(self.source, self.plan, file, request));
        let request = screen.as_ref().map_or_else(|| request.clone(), Screen::request);
        let mut batches = self.source.batches(file, request)?.fuse();
        Ok(Box::new(std::iter::from_fn(move || {
            let Some(batch) = batches.next() else {
                return screen.take()?.conclude().err().map(Err);
            };
            let batch = batch.and_then(|batch| self.without_strays(file, batch));
            Some(batch.map(|batch| match &mut screen {
                Some(screen) => screen.see(batch),
                None => batch,
            }))
        })))
    }

    fn without_strays(&self, file: usize, batch: Batch) -> Result<Batch> {
        let Some(stray) = batch.strays.first() else { return Ok(batch) };
        let (place, value) =
            (self.source.place(file, batch.places[stray.row]), excerpt(&stray.text));
        let index = self.shares[file].request.numbers[stray.slot];
        let column = self.source.name(ColumnId { file, index }).into();
        Err(match stray.text.as_str() {
            UNCALCULATED => DataError::BadCell { place, column, fault: UNCALCULATED_FAULT.into() },
            _ if stray.ambiguous => DataError::AmbiguousNumber { place, column, value },
            _ => DataError::NotANumber { place, column, value },
        })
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
}
