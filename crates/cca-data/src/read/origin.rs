//! Bytes that can be read from their start more than once.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

#[derive(Debug)]
pub(crate) enum Origin {
    Path(PathBuf),
    /// A nameless temporary file, which vanishes with the process.
    Spool(File),
}

impl Origin {
    /// Standard input (`-`) and pipes are spooled.
    pub fn of(path: &Path) -> io::Result<Self> {
        let mut pipe: Box<dyn Read> = match path.to_str() {
            Some("-") => Box::new(io::stdin()),
            _ if path.metadata()?.is_file() => return Ok(Self::Path(path.into())),
            _ => Box::new(File::open(path)?),
        };
        let mut spool = tempfile::tempfile()?;
        io::copy(&mut pipe, &mut spool)?;
        Ok(Self::Spool(spool))
    }

    pub fn open(&self) -> io::Result<File> {
        match self {
            Self::Path(path) => File::open(path),
            Self::Spool(spool) => {
                spool.try_clone().and_then(|mut file| file.rewind().map(|()| file))
            }
        }
    }

    pub fn magic(&self) -> io::Result<Vec<u8>> {
        let mut magic = Vec::new();
        self.open()?.take(8).read_to_end(&mut magic)?;
        Ok(magic)
    }
}
