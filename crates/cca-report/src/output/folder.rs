//! A hidden list in an output folder, by which a later fit tells our files from the user's own.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

pub(super) const LIST: &str = ".cca-files";

/// The CRC-32 of what is written to it.
#[derive(Default)]
pub(super) struct Checksum(crc32fast::Hasher);

impl Checksum {
    pub fn of(write: impl FnOnce(&mut Self) -> io::Result<()>) -> io::Result<u32> {
        let mut checksum = Self::default();
        write(&mut checksum).map(|()| checksum.0.finalize())
    }

    pub fn of_file(path: &Path) -> io::Result<u32> {
        Self::of(|checksum| io::copy(&mut File::open(path)?, checksum).map(drop))
    }
}

impl Write for Checksum {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// For each name, the checksums of the fit that wrote the file and of its contents.
#[derive(Default)]
pub(super) struct Listing(pub BTreeMap<String, [u32; 2]>);

impl Listing {
    /// `None` if the folder has no list.
    pub fn read(folder: &Path) -> Option<Self> {
        let entry = |line: &str| {
            let [fit, contents, name] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else {
                return None;
            };
            let [fit, contents] =
                [fit, contents].map(|digits| u32::from_str_radix(digits, 16).ok());
            // A name that leads out of the folder is not ours.
            (Path::new(name).file_name()? == name).then_some((name.to_owned(), [fit?, contents?]))
        };
        Some(Self(
            std::fs::read_to_string(folder.join(LIST)).ok()?.lines().filter_map(entry).collect(),
        ))
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        self.0.iter().try_for_each(|(name, [fit, contents])| {
            writeln!(out, "{fit:08x} {contents:08x} {name}")
        })
    }

    /// Whether the file is there as it was written.
    pub fn is_untouched(&self, folder: &Path, name: &str) -> bool {
        let path = folder.join(name);
        path.is_file()
            && self
                .0
                .get(name)
                .is_some_and(|[_, contents]| Checksum::of_file(&path).ok() == Some(*contents))
    }
}

/// Whether a file begins as ours does: with the same header, or the same first tag. A folder that
/// was copied without its list has nothing else to tell by.
pub(super) fn begins_alike(file: &Path, ours: &Path) -> bool {
    let beginning = |path: &Path| {
        let mut bytes = Vec::new();
        File::open(path).ok()?.take(4096).read_to_end(&mut bytes).ok()?;
        let end = bytes.iter().position(|byte| b"\n>".contains(byte))?;
        // The sizes of plots vary.
        Some(
            bytes[..end]
                .iter()
                .copied()
                .filter(|byte| !b"0123456789.".contains(byte))
                .collect::<Vec<_>>(),
        )
    };
    beginning(file).is_some_and(|theirs| Some(theirs) == beginning(ours))
}
