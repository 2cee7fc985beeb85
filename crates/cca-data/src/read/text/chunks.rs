//! A text file as chunks of whole lines in UTF-8.

use super::Text;
use crate::{DataError, Result, limits};
use encoding_rs_io::DecodeReaderBytesBuilder;
use std::fs::File;
use std::io::{Read, Seek};

const CHUNK_BYTES: usize = 1 << 20;

/// Ends with a line break.
pub(super) struct Chunk {
    pub bytes: Vec<u8>,
    pub first_line: u64,
}

/// Counts `\n`, `\r\n` and a lone `\r`.
pub(super) fn count_lines(bytes: &[u8]) -> u64 {
    let lone_returns =
        memchr::memchr_iter(b'\r', bytes).filter(|at| bytes.get(at + 1) != Some(&b'\n'));
    (memchr::memchr_iter(b'\n', bytes).count() + lone_returns.count()) as u64
}

pub(super) struct Chunks<'a> {
    name: &'a str,
    /// Shares its position with the decoder.
    file: File,
    decoder: Box<dyn Read>,
    rest: Vec<u8>,
    next_line: u64,
}

impl<'a> Chunks<'a> {
    pub fn new(text: &'a Text) -> Result<Self> {
        let open = || {
            let (bytes, file) = text.origin.unpacked()?;
            let mut decoder = DecodeReaderBytesBuilder::new();
            decoder.encoding(text.encoding).bom_override(true).utf8_passthru(true).strip_bom(true);
            Ok(Self {
                name: &text.name,
                file,
                decoder: Box::new(decoder.build(bytes)),
                rest: Vec::new(),
                next_line: 1,
            })
        };
        open().map_err(DataError::io(&text.name))
    }

    /// How much of the file has been read.
    pub fn share_read(&mut self) -> f64 {
        let length = self.file.metadata().map_or(0, |metadata| metadata.len());
        (self.file.stream_position().unwrap_or(length) + 1) as f64 / (length + 1) as f64
    }

    fn read(&mut self) -> Result<Option<Chunk>> {
        let mut bytes = std::mem::take(&mut self.rest);
        let end = loop {
            let old = bytes.len();
            limits::LINE_BYTES.check(self.name, old)?;
            bytes.reserve(CHUNK_BYTES);
            let read = (&mut self.decoder)
                .take(CHUNK_BYTES as u64)
                .read_to_end(&mut bytes)
                .map_err(DataError::io(self.name))?;
            if read < CHUNK_BYTES {
                if bytes.last().is_some_and(|last| !b"\r\n".contains(last)) {
                    bytes.push(b'\n');
                }
                break bytes.len();
            }
            // A final \r may be the first half of \r\n.
            let new = bytes[old..].strip_suffix(b"\r").unwrap_or(&bytes[old..]);
            if let Some(last) = memchr::memrchr2(b'\n', b'\r', new) {
                break old + last + 1;
            }
        };
        self.rest = bytes.split_off(end);
        let first_line = self.next_line;
        self.next_line += count_lines(&bytes);
        Ok((!bytes.is_empty()).then_some(Chunk { bytes, first_line }))
    }
}

impl Iterator for Chunks<'_> {
    type Item = Result<Chunk>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().transpose()
    }
}
