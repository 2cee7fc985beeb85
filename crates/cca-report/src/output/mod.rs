//! The one way in which front ends write files.
//!
//! - A file appears whole or not at all, and keeps the mode of the one that it replaces.
//! - No output touches an input, or lies in a folder that is one.
//! - Descriptors, devices and pipes are written through, and never replaced.
//! - A folder holds the files of one fit, and the user's own files there stay.

mod folder;
mod place;

pub use place::discard_drafts;

use cca_core::Model;
use folder::{LIST, Listing, holds};
use place::{Draft, Place, open_descriptor, resolved};
use std::cell::{Cell, LazyCell};
use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

/// Why an output is not written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what the variant and its fields mean")]
pub enum OutputError {
    #[error("{0} is an input, or lies in one, which writing would spoil; choose another name")]
    IsInput(String),

    #[error("two outputs go to {0}; give each its own file")]
    Shared(String),

    #[error(
        "{0} would be replaced, but is not known to be an earlier fit's untouched file; move it, or \
         choose another folder"
    )]
    NotOurs(String),

    #[error("cannot write {file}: {cause}")]
    Io { file: String, cause: io::Error },
}

type Result<T, E = OutputError> = std::result::Result<T, E>;

fn shown(path: &Path) -> String {
    if path == Path::new("-") { "standard output".into() } else { path.display().to_string() }
}

/// Names `path` in an error of writing to it.
pub fn cannot_write(path: &Path) -> impl Fn(io::Error) -> OutputError {
    move |cause| OutputError::Io { file: shown(path), cause }
}

/// Writes one file. `-` is standard output.
///
/// # Errors
/// [`OutputError::Io`].
pub fn write_whole(path: &Path, contents: &[u8]) -> Result<()> {
    let mut staging = Staging::default();
    staging.write(path, |out| out.write_all(contents).map_err(cannot_write(path)))?;
    staging.commit()
}

/// Files are written beside their places, and moved there together at the end.
#[derive(Default)]
pub struct Staging {
    /// By their canonical paths, with all that the links in their folders lead to.
    inputs: HashSet<PathBuf>,
    /// The files that were announced.
    announced: Vec<PathBuf>,
    /// The folders that were announced, which are made when a file goes into them.
    folders: Vec<PathBuf>,
    staged: Vec<(Draft, PathBuf)>,
    /// Earlier fits' files, which go when the new ones come.
    stale: Vec<PathBuf>,
}

/// Notes whether its reader has left.
struct Pipe<'a>(Box<dyn Write>, &'a Cell<bool>);

impl Pipe<'_> {
    fn watch<T>(&self, outcome: io::Result<T>) -> io::Result<T> {
        outcome.inspect_err(|error| self.1.set(error.kind() == io::ErrorKind::BrokenPipe))
    }
}

impl Write for Pipe<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let outcome = self.0.write(bytes);
        self.watch(outcome)
    }

    fn flush(&mut self) -> io::Result<()> {
        let outcome = self.0.flush();
        self.watch(outcome)
    }
}

impl Staging {
    /// Checks, before any long work, that each output can be written and is no input or other
    /// output. `-` is standard input or output.
    ///
    /// # Errors
    /// Any [`OutputError`].
    pub fn new<'a>(
        inputs: impl IntoIterator<Item = &'a PathBuf>,
        files: &[&Path],
        folders: &[&Path],
    ) -> Result<Self> {
        let mut staging = Self::default();
        for input in inputs {
            let input = if input == Path::new("-") { Path::new("/dev/stdin") } else { input };
            let entries = walkdir::WalkDir::new(input).follow_links(true).into_iter().flatten();
            let roots = entries.filter(|entry| entry.depth() == 0 || entry.path_is_symlink());
            let paths = roots.filter_map(|entry| entry.path().canonicalize().ok());
            // A terminal may well be both.
            staging.inputs.extend(paths.filter(|path| path.is_file() || path.is_dir()));
        }
        for folder in folders {
            let place = resolved(folder).map_err(cannot_write(folder))?;
            staging.place(&folder.join(LIST)).map_err(|error| match error {
                OutputError::Io { cause, .. } => cannot_write(folder)(cause),
                _ => OutputError::IsInput(shown(folder)),
            })?;
            let existing = place.ancestors().find(|ancestor| ancestor.exists()).unwrap_or(&place);
            Draft::beside(&existing.join(LIST)).map_err(cannot_write(folder))?;
            staging.folders.push(place);
        }
        for path in files {
            let place = staging.place(path)?;
            if staging.announced.contains(&place.identity()) && *path != Path::new("/dev/null") {
                return Err(OutputError::Shared(shown(path)));
            }
            if let Place::File(place) = &place
                && staging.unmade_folder(place).is_none()
            {
                Draft::beside(place).map_err(cannot_write(path))?;
            }
            staging.announced.push(place.identity());
        }
        Ok(staging)
    }

    fn unmade_folder<'a>(&self, file: &'a Path) -> Option<&'a Path> {
        let is_announced = |folder: &Path| self.folders.iter().any(|own| own.starts_with(folder));
        file.parent().filter(|folder| is_announced(folder) && !folder.exists())
    }

    fn place(&self, path: &Path) -> Result<Place> {
        let place = Place::of(path).map_err(cannot_write(path))?;
        match place.identity().ancestors().any(|path| self.inputs.contains(path)) {
            true => Err(OutputError::IsInput(shown(path))),
            false => Ok(place),
        }
    }

    /// Lets `fill` write the contents of `path`.
    ///
    /// # Errors
    /// Those of `fill`, or any [`OutputError`].
    pub fn write<E: From<OutputError>>(
        &mut self,
        path: &Path,
        fill: impl FnOnce(&mut dyn Write) -> Result<(), E>,
    ) -> Result<(), E> {
        let through = |sink: &mut dyn Write| {
            let mut out = BufWriter::with_capacity(1 << 16, sink);
            match fill(&mut out) {
                Ok(()) => Ok(out.flush().map_err(cannot_write(path))?),
                // What is still buffered after a failure is not written.
                Err(failure) => {
                    drop(out.into_parts());
                    Err(failure)
                }
            }
        };
        let stream = match self.place(path)? {
            Place::Descriptor(number) => open_descriptor(number),
            Place::Device(device) => {
                File::options().append(true).open(device).map(|file| Box::new(file) as _)
            }
            Place::File(place) if self.staged.iter().any(|(_, other)| *other == place) => {
                return Err(OutputError::Shared(shown(path)).into());
            }
            Place::File(place) => {
                self.unmade_folder(&place)
                    .map_or(Ok(()), fs::create_dir_all)
                    .map_err(cannot_write(path))?;
                let draft = Draft::beside(&place).map_err(cannot_write(path))?;
                through(&mut draft.file())?;
                draft.file().sync_data().map_err(cannot_write(path))?;
                self.staged.push((draft, place));
                return Ok(());
            }
        };
        // A reader that has seen enough must not cost the other outputs.
        let has_left = Cell::new(false);
        let outcome = through(&mut Pipe(stream.map_err(cannot_write(path))?, &has_left));
        if has_left.get() { Ok(()) } else { outcome }
    }

    /// Writes `files` about a model, each given as a folder that was announced, name and contents. They replace the
    /// earlier files of their kind, and all that are about another model.
    ///
    /// # Errors
    /// Any [`OutputError`].
    pub fn write_folders<'a>(
        &mut self,
        model: &Model,
        files: impl IntoIterator<Item = (&'a Path, String, Vec<u8>)>,
    ) -> Result<()> {
        let fit = LazyCell::new(|| crc32fast::hash(&model.to_bytes().unwrap_or_default()));
        let mut folders = BTreeMap::new();
        for (folder, name, contents) in files {
            let (path, checksum) = (folder.join(&name), crc32fast::hash(&contents));
            let (earlier, new): &mut (_, Listing) = folders
                .entry(resolved(folder).map_err(cannot_write(folder))?)
                .or_insert_with(|| (Listing::read(folder), Listing::default()));
            if self.announced.contains(&self.place(&path)?.identity()) {
                return Err(OutputError::Shared(shown(&path)));
            }
            if path.is_file() && !earlier.is_untouched(folder, &name) && !holds(&path, checksum) {
                return Err(OutputError::NotOurs(shown(&path)));
            }
            self.write(&path, |out| out.write_all(&contents).map_err(cannot_write(&path)))?;
            new.0.insert(name, [*fit, checksum]);
        }
        for (folder, (earlier, mut new)) in folders {
            let kind = |name: &String| Path::new(name).extension().map(ToOwned::to_owned);
            let kinds: HashSet<_> = new.0.keys().map(kind).collect();
            for (name, checksums) in &earlier.0 {
                if new.0.contains_key(name) || !earlier.is_untouched(&folder, name) {
                    continue;
                }
                if checksums[0] == *fit && !kinds.contains(&kind(name)) {
                    new.0.insert(name.clone(), *checksums);
                } else if !self.announced.contains(&self.place(&folder.join(name))?.identity()) {
                    self.stale.push(folder.join(name));
                }
            }
            let list = folder.join(LIST);
            self.write(&list, |out| new.write(out).map_err(cannot_write(&list)))?;
        }
        Ok(())
    }

    /// Moves all files into their places.
    ///
    /// # Errors
    /// [`OutputError::Io`].
    pub fn commit(&mut self) -> Result<()> {
        self.stale
            .drain(..)
            .try_for_each(|path| fs::remove_file(&path).map_err(cannot_write(&path)))?;
        self.staged
            .drain(..)
            .try_for_each(|(draft, place)| draft.move_to(&place).map_err(cannot_write(&place)))
    }
}
