//! Delimited text. Polars pads short rows and lets a stray quote swallow rows in silence, so
//! records are split here, and chunks of them are parsed in parallel.

mod cell;
mod chunks;
mod layout;
mod parse;
mod records;
mod sample;

pub(crate) use cell::{Cell, Cells, is_missing_label, trimmed};
pub(crate) use records::Records;

use super::{Batch, Batches, ColumnInfo, Origin, Reader, Request};
use crate::{DataError, DecimalMark, Place, ReadOptions, Result};
use chunks::{Chunk, Chunks};
use encoding_rs::Encoding;
use layout::Layout;
use rayon::prelude::*;
use std::collections::VecDeque;

/// A file of text, perhaps gzipped.
pub(crate) struct Text {
    origin: Origin,
    pub name: String,
    encoding: Option<&'static Encoding>,
    pub options: ReadOptions,
    /// It was made from a sheet, which has settled its decimal mark as far as that can be done.
    pub is_sheet: bool,
    /// What the sheet said was no data.
    left_out: Vec<String>,
}

impl Text {
    pub fn new(origin: Origin, name: &str, options: &ReadOptions) -> Result<Self> {
        let known = |label: &String| {
            let hint = "a label such as utf-8, utf-16le, latin1, windows-1250, gbk or shift_jis";
            let plain =
                || Encoding::for_label_no_replacement(label.replace(['-', '_'], "").as_bytes());
            Encoding::for_label_no_replacement(label.as_bytes())
                .or_else(plain)
                .ok_or_else(|| cca_core::Error::option("the encoding", format!("{label:?}"), hint))
        };
        let encoding = options.encoding.as_ref().map(known).transpose()?;
        Ok(Self {
            origin,
            name: name.into(),
            encoding,
            options: options.clone(),
            is_sheet: false,
            left_out: Vec::new(),
        })
    }

    pub(super) fn of_sheet(self, left_out: Vec<String>) -> Self {
        Self { is_sheet: true, left_out, ..self }
    }

    /// What a line is to the user.
    fn unit(&self) -> &'static str {
        if self.is_sheet { "row" } else { "line" }
    }

    pub fn place(&self, number: u64) -> Place {
        Place { file: self.name.clone(), unit: self.unit(), number }
    }

    /// All of a small file.
    pub fn whole(&self) -> Result<String> {
        let mut all = String::new();
        for chunk in Chunks::new(self)? {
            all += self.decoded(&chunk?)?;
            crate::limits::UNPACKED_BYTES.check(&self.name, all.len())?;
        }
        Ok(all)
    }

    fn decoded<'a>(&self, chunk: &'a Chunk) -> Result<&'a str> {
        let bad = |at: usize| DataError::Encoding {
            place: self.place(chunk.first_line + chunks::count_lines(&chunk.bytes[..at])),
            encoding: self.encoding.map_or("UTF-8", Encoding::name),
        };
        let text = str::from_utf8(&chunk.bytes).map_err(|error| bad(error.valid_up_to()))?;
        // The decoder puts a replacement character in place of bad bytes.
        let replaced = self.encoding.and_then(|_| text.find('\u{fffd}'));
        replaced.or_else(|| memchr::memchr(0, &chunk.bytes)).map_or(Ok(text), |at| Err(bad(at)))
    }
}

pub(super) struct TextReader {
    text: Text,
    layout: Layout,
    cells: Cells,
    estimated_rows: usize,
}

impl TextReader {
    pub fn new(text: Text) -> Result<Self> {
        let mut chunks = Chunks::new(&text)?;
        let (mut head, mut lines) = (String::new(), 0);
        while lines < 6
            && let Some(chunk) = chunks.next()
        {
            let chunk = chunk?;
            let more = text.decoded(&chunk)?;
            let telling = |line: &&str| !line.trim().is_empty() && !line.starts_with('!');
            lines += more.split(['\n', '\r']).filter(telling).take(6).count();
            head += more;
            crate::limits::LINE_BYTES.check(&text.name, head.len() / 6)?;
        }
        let estimated_rows =
            (chunks::count_lines(head.as_bytes()) as f64 / chunks.share_read()) as usize;
        drop(chunks);
        let layout = Layout::of(&text, &head)?;
        let mark = match text.options.decimal {
            None if !text.is_sheet => parse::decimal_mark(&text, &layout)?,
            given => given,
        };
        Ok(Self { text, layout, cells: Cells(mark), estimated_rows })
    }

    /// Parses a few chunks at once. A chunk that ends inside a quoted field spoils the next, which
    /// is then parsed again with that record before it.
    fn parse_some(
        &self,
        chunks: &mut Chunks,
        parser: &parse::Parser,
        open: &mut Option<Chunk>,
    ) -> Result<Vec<Batch>> {
        let some: Vec<Chunk> =
            chunks.take(2 * rayon::current_num_threads().min(16)).collect::<Result<_>>()?;
        let parse = |chunk| parser.parse(chunk);
        let parsed: Vec<_> = if some.len() > 1 {
            some.par_iter().map(parse).collect()
        } else {
            some.iter().map(parse).collect()
        };
        let mut batches = Vec::new();
        for (chunk, parsed) in some.iter().zip(parsed) {
            let (batch, rest) = match open.take() {
                Some(Chunk { bytes, first_line }) => parser.parse(&Chunk {
                    bytes: [bytes.as_slice(), &chunk.bytes].concat(),
                    first_line,
                })?,
                None => parsed?,
            };
            batches.push(batch);
            *open = rest;
        }
        match open {
            Some(rest) if some.is_empty() || rest.bytes.len() > 8 << 20 => {
                Err(DataError::StrayQuote { place: self.text.place(rest.first_line) })
            }
            _ => Ok(batches),
        }
    }
}

impl Reader for TextReader {
    fn columns(&self) -> &[ColumnInfo] {
        &self.layout.columns
    }

    fn columns_mut(&mut self) -> &mut [ColumnInfo] {
        &mut self.layout.columns
    }

    fn decimal_mark(&self) -> Option<DecimalMark> {
        self.cells.0
    }

    fn left_out(&self) -> Vec<String> {
        self.text.left_out.iter().cloned().chain(self.layout.left_out(self.unit())).collect()
    }

    fn estimated_rows(&self) -> usize {
        self.estimated_rows
    }

    fn unit(&self) -> &'static str {
        self.text.unit()
    }

    fn is_text(&self) -> bool {
        true
    }

    fn is_sheet(&self) -> bool {
        self.text.is_sheet
    }

    fn batches(&self, request: Request) -> Result<Batches<'_>> {
        let mut chunks = Chunks::new(&self.text)?;
        let parser =
            parse::Parser { text: &self.text, layout: &self.layout, cells: &self.cells, request };
        let (mut ready, mut open) = (VecDeque::new(), None);
        Ok(Box::new(std::iter::from_fn(move || {
            if ready.is_empty() {
                match self.parse_some(&mut chunks, &parser, &mut open) {
                    Ok(batches) => ready = batches.into(),
                    Err(error) => return Some(Err(error)),
                }
            }
            ready.pop_front().map(Ok)
        })))
    }
}
