//! A hidden list in an output folder, by which a later fit tells our files from the user's own.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

pub(super) const LIST: &str = ".cca-files";

/// Whether there is a file with this CRC-32.
pub(super) fn holds(path: &Path, checksum: u32) -> bool {
    path.is_file()
        && std::fs::read(path).is_ok_and(|contents| crc32fast::hash(&contents) == checksum)
}

/// For each name, the checksums of the model that the file is about and of its contents.
#[derive(Default)]
pub(super) struct Listing(pub BTreeMap<String, [u32; 2]>);

impl Listing {
    /// Empty if the folder has no list.
    pub fn read(folder: &Path) -> Self {
        let entry = |line: &str| {
            let [fit, contents, name] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else {
                return None;
            };
            let [fit, contents] =
                [fit, contents].map(|digits| u32::from_str_radix(digits, 16).ok());
            // A name that leads out of the folder is not ours.
            (Path::new(name).file_name()? == name).then_some((name.to_owned(), [fit?, contents?]))
        };
        let list = std::fs::read_to_string(folder.join(LIST)).unwrap_or_default();
        Self(list.lines().filter_map(entry).collect())
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        self.0.iter().try_for_each(|(name, [fit, contents])| {
            writeln!(out, "{fit:08x} {contents:08x} {name}")
        })
    }

    /// Whether the file is there as it was written.
    pub fn is_untouched(&self, folder: &Path, name: &str) -> bool {
        self.0.get(name).is_some_and(|[_, contents]| holds(&folder.join(name), *contents))
    }
}
