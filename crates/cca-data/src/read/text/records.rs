//! Text as records of fields.

use super::chunks::count_lines;
use crate::limits::COLUMNS;

/// The records of some lines. Unlike most readers it reports blank lines, and where each record
/// began.
pub(crate) struct Records<'a> {
    rest: &'a [u8],
    line: u64,
    separator: u8,
    unquoted: Vec<u8>,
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
        Self {
            rest: text.as_bytes(),
            line: first_line,
            separator,
            unquoted: Vec::new(),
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
        let bytes = if rest[stop] == b'"' {
            let has_backslash =
                memchr::memchr3(b'\n', b'\r', b'\\', rest).is_some_and(|at| rest[at] == b'\\');
            let escaped = has_backslash.then(|| self.unquote(most, Escape::Backslash)).flatten();
            let end = escaped.or_else(|| self.unquote(most, Escape::Doubled))?;
            self.advance(end, 1 + count_lines(&rest[..end]));
            &self.unquoted
        } else {
            // Without quotes there is nothing to interpret, and searching is several times faster.
            self.advance(stop, 1);
            self.fields.clear();
            let mut start = 0;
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
        Some(Record { line, spans_lines: self.line > line + 1, bytes, fields: &self.fields })
    }

    /// Reads a record that has quotes, and returns where its line break is. With backslashes, only
    /// a line whose quotes all make sense that way is read, since a path may end in one too.
    fn unquote(&mut self, most: usize, escape: Escape) -> Option<usize> {
        let Self { rest, separator, ref mut unquoted, ref mut fields, .. } = *self;
        let (strict, blanks) = (escape == Escape::Backslash, separator == b' ');
        let ends_field = |byte: &u8| {
            matches!(byte, b'\n' | b'\r') || *byte == separator || blanks && *byte == b'\t'
        };
        unquoted.clear();
        fields.clear();
        let mut begin = 0;
        while fields.len() <= most {
            let (start, quoted) = (unquoted.len(), *rest.get(begin)? == b'"');
            let after = if quoted { escape.copy_quoted(rest, begin + 1, unquoted)? } else { begin };
            let end = after + rest[after..].iter().position(ends_field)?;
            // A field that goes on after its closing quote stays as it is written.
            if !quoted || !rest[after..end].trim_ascii().is_empty() {
                if strict && rest[begin..end].contains(&b'"') {
                    return None;
                }
                unquoted.truncate(start);
                unquoted.extend_from_slice(&rest[begin..end]);
            }
            fields.extend((!blanks || end > begin).then_some((start, unquoted.len())));
            if matches!(rest[end], b'\n' | b'\r') {
                return Some(end);
            }
            begin = end + 1;
        }
        Some(rest.len() - 1)
    }
}

/// How a quote is written inside quotes.
#[derive(Clone, Copy, PartialEq)]
enum Escape {
    /// `""`, as RFC 4180 has it.
    Doubled,
    /// `\"`, as R's `write.table` has it.
    Backslash,
}

impl Escape {
    /// Copies the text from `at` up to its closing quote, and returns the position after that.
    fn copy_quoted(self, text: &[u8], mut at: usize, into: &mut Vec<u8>) -> Option<usize> {
        loop {
            let quote = at
                + match self {
                    Self::Doubled => memchr::memchr(b'"', &text[at..])?,
                    Self::Backslash => memchr::memchr3(b'"', b'\n', b'\r', &text[at..])
                        .filter(|stop| text[at + stop] == b'"')?,
                };
            into.extend_from_slice(&text[at..quote]);
            match self {
                Self::Doubled if text.get(quote + 1) == Some(&b'"') => at = quote + 2,
                Self::Backslash if text[at..quote].ends_with(b"\\") => {
                    into.pop();
                    at = quote + 1;
                }
                _ => return Some(quote + 1),
            }
            into.push(b'"');
        }
    }
}
