//! Text as records of fields.

use super::chunks::count_lines;
use crate::limits::COLUMNS;
use csv_core::ReadRecordResult;

/// The records of some lines. Unlike most readers it reports blank lines, and where each record
/// began.
pub(crate) struct Records<'a> {
    rest: &'a [u8],
    line: u64,
    separator: u8,
    quoted: csv_core::Reader,
    unquoted: Vec<u8>,
    ends: Vec<usize>,
    fields: Vec<(usize, usize)>,
}

pub(crate) struct Record<'a> {
    pub line: u64,
    /// A quoted field holds a line break.
    pub spans_lines: bool,
    bytes: &'a [u8],
    fields: &'a [(usize, usize)],
}

impl<'a> Record<'a> {
    /// At most one more than the limit on columns.
    pub fn len(&self) -> usize {
        self.fields.len()
    }

    #[inline]
    pub fn field(&self, index: usize) -> &'a [u8] {
        self.fields.get(index).map_or(&[], |&(start, end)| &self.bytes[start..end])
    }

    pub fn fields(&self) -> impl Iterator<Item = &'a [u8]> {
        (0..self.len()).map(|index| self.field(index))
    }

    pub fn is_blank(&self) -> bool {
        self.fields().all(|field| field.trim_ascii().is_empty())
    }
}

impl<'a> Records<'a> {
    /// The separators that are tried, in order of preference.
    pub const SEPARATORS: [u8; 5] = *b"\t;,| ";

    pub fn new(text: &'a str, first_line: u64, separator: u8) -> Self {
        let quoted = csv_core::ReaderBuilder::new().delimiter(separator).build();
        Self {
            rest: text.as_bytes(),
            line: first_line,
            separator,
            quoted,
            unquoted: Vec::new(),
            ends: Vec::new(),
            fields: Vec::new(),
        }
    }

    /// What is left when [`Records::next`] gives nothing: a record whose quote is still open, and
    /// its line.
    pub fn unfinished(&self) -> Option<(&'a [u8], u64)> {
        (!self.rest.is_empty()).then_some((self.rest, self.line))
    }

    /// Moves past a line without reading it.
    pub fn skip_line(&mut self) -> bool {
        let end = memchr::memchr2(b'\n', b'\r', self.rest);
        end.inspect(|end| self.advance(*end, 1)).is_some()
    }

    pub fn line(&self) -> u64 {
        self.line
    }

    /// Moves past the line break at `end`.
    fn advance(&mut self, end: usize, lines: u64) {
        self.rest = &self.rest[end + 1 + usize::from(self.rest[end..].starts_with(b"\r\n"))..];
        self.line += lines;
    }

    pub fn next(&mut self) -> Option<Record<'_>> {
        let (line, rest, most) = (self.line, self.rest, COLUMNS.0 as usize + 1);
        let stop = memchr::memchr3(b'\n', b'\r', b'"', rest)?;
        self.fields.clear();
        let mut start = 0;
        let bytes = if rest[stop] == b'"' {
            let (end, count) = self.unquote(most)?;
            self.advance(end, 1 + count_lines(&rest[..end]));
            self.fields.extend(
                self.ends[..count].iter().map(|&end| (std::mem::replace(&mut start, end), end)),
            );
            &self.unquoted
        } else {
            // Without quotes there is nothing to interpret, and searching is several times faster.
            self.advance(stop, 1);
            let mut field = |end: usize| (std::mem::replace(&mut start, end + 1), end);
            match self.separator {
                b' ' => self.fields.extend(
                    memchr::memchr2_iter(b' ', b'\t', &rest[..stop])
                        .take(8 * most)
                        .chain([stop])
                        .map(&mut field)
                        .filter(|(start, end)| start < end),
                ),
                byte => self.fields.extend(
                    memchr::memchr_iter(byte, &rest[..stop]).take(most).chain([stop]).map(field),
                ),
            }
            rest
        };
        if self.separator == b' ' {
            self.fields.retain(|(start, end)| start < end);
        }
        Some(Record { line, spans_lines: self.line > line + 1, bytes, fields: &self.fields })
    }

    /// Reads a record that has quotes. Returns where its line break is, and its number of fields.
    fn unquote(&mut self, most: usize) -> Option<(usize, usize)> {
        self.quoted.reset();
        let (mut read, mut written, mut count) = (0, 0, 0);
        while read < self.rest.len() {
            let (outcome, more_read, more_written, more_fields) = self.quoted.read_record(
                &self.rest[read..],
                &mut self.unquoted[written..],
                &mut self.ends[count..],
            );
            (read, written, count) =
                (read + more_read, written + more_written, count + more_fields);
            match outcome {
                ReadRecordResult::Record => return Some((read - 1, count)),
                ReadRecordResult::OutputFull => self.unquoted.resize(2 * written + 256, 0),
                ReadRecordResult::OutputEndsFull if count > most => {
                    return Some((self.rest.len() - 1, count));
                }
                ReadRecordResult::OutputEndsFull => self.ends.resize(2 * count + 64, 0),
                ReadRecordResult::InputEmpty | ReadRecordResult::End => break,
            }
        }
        None
    }
}
