//! Bytes that can be read from their start more than once.

use flate2::bufread::GzDecoder;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::{Path, PathBuf};

/// Enough of a file to tell its format.
const HEAD_BYTES: u64 = 1024;

#[derive(Debug)]
pub(crate) enum Origin {
    Path(PathBuf),
    /// A nameless temporary file, which vanishes with the process.
    Spool(File),
}

impl Origin {
    /// Standard input (`-`) and pipes are spooled.
    pub fn of(path: &Path) -> io::Result<Self> {
        match path.to_str() {
            Some("-") => Self::spool(io::stdin()),
            _ if path.metadata()?.is_file() => Ok(Self::Path(path.into())),
            _ => Self::spool(File::open(path)?),
        }
    }

    pub fn spool(mut bytes: impl Read) -> io::Result<Self> {
        let mut spool = tempfile::tempfile()?;
        io::copy(&mut bytes, &mut spool)?;
        Ok(Self::Spool(spool))
    }

    pub fn open(&self) -> io::Result<File> {
        let mut file = match self {
            Self::Path(path) => File::open(path)?,
            Self::Spool(spool) => spool.try_clone()?,
        };
        // A clone shares its offset, and so does `/dev/stdin` on macOS.
        file.rewind()?;
        Ok(file)
    }

    pub fn is_gzipped(&self) -> io::Result<bool> {
        Ok(head(self.open()?)?.starts_with(&[0x1f, 0x8b]))
    }

    /// The contents, unpacked if they are gzipped; and the file, which shares their position.
    pub fn unpacked(&self) -> io::Result<(Box<dyn Read>, File)> {
        let (gzipped, file) = (self.is_gzipped()?, self.open()?);
        let bytes: Box<dyn Read> = match gzipped {
            true => Box::new(Members(Some(GzDecoder::new(BufReader::with_capacity(
                1 << 15,
                file.try_clone()?,
            ))))),
            false => Box::new(file.try_clone()?),
        };
        Ok((bytes, file))
    }
}

pub(crate) fn head(bytes: impl Read) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    bytes.take(HEAD_BYTES).read_to_end(&mut head)?;
    Ok(head)
}

/// The members of a gzip file. Unlike `MultiGzDecoder`, it passes over the zeros with which tapes
/// and some archivers pad them.
struct Members(Option<GzDecoder<BufReader<File>>>);

impl Read for Members {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = self.0.as_mut().filter(|_| !into.is_empty()) {
            if let read @ 1.. = member.read(into)? {
                return Ok(read);
            }
            let rest = member.get_mut();
            while let zeros @ 1.. = rest.fill_buf()?.iter().take_while(|byte| **byte == 0).count() {
                rest.consume(zeros);
            }
            let more = !rest.fill_buf()?.is_empty();
            self.0 = self.0.take().filter(|_| more).map(|done| GzDecoder::new(done.into_inner()));
        }
        Ok(0)
    }
}
