//! Outputs that appear whole or not at all, and never in place of an input.

use crate::Failure;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use tempfile::{NamedTempFile, TempPath};

/// Files are written beside their places, and moved there together at the end.
pub struct Staging {
    inputs: Vec<PathBuf>,
    staged: Vec<(TempPath, PathBuf)>,
}

fn shared_output(path: &Path) -> Failure {
    Failure::Usage(format!("two outputs go to {}; give each its own file", path.display()))
}

pub fn cannot_write(path: &Path) -> impl Fn(io::Error) -> Failure {
    move |cause| Failure::Write {
        file: if path == Path::new("-") {
            "standard output".into()
        } else {
            path.display().to_string()
        },
        cause,
    }
}

/// Where a path leads, whether or not it exists yet.
fn resolved(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().or_else(|error| {
        let absolute = std::path::absolute(path)?;
        absolute
            .parent()
            .zip(absolute.file_name())
            .ok_or(error)
            .and_then(|(folder, name)| Ok(resolved(folder)?.join(name)))
    })
}

/// Standard output, devices and pipes are written directly.
fn is_stream(path: &Path) -> bool {
    path == Path::new("-")
        || path.starts_with("/dev/fd")
        || path == Path::new("/dev/stdout")
        || path.metadata().is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}

/// A hidden file beside `place`, with the permissions that `place` has or would get.
fn draft(place: &Path) -> io::Result<NamedTempFile> {
    let existing = place.metadata().ok();
    if existing.is_some() {
        File::options().append(true).open(place)?;
    }
    let mut options = File::options();
    options.write(true).create_new(true);
    let draft = tempfile::Builder::new()
        .prefix(".cca-")
        .suffix(".part")
        .make_in(place.parent().unwrap_or(place), |path| options.open(path))?;
    existing.map(|metadata| draft.as_file().set_permissions(metadata.permissions())).transpose()?;
    Ok(draft)
}

impl Staging {
    /// Checks, before any long work, that each output can be written and is no input or other
    /// output.
    pub fn new<'a>(
        inputs: impl IntoIterator<Item = &'a PathBuf>,
        files: &[&Path],
        folders: &[&Path],
    ) -> Result<Self, Failure> {
        let input = |path: &PathBuf| {
            if path == Path::new("-") { Path::new("/dev/stdin") } else { path }.canonicalize().ok()
        };
        let staging =
            Self { inputs: inputs.into_iter().filter_map(input).collect(), staged: Vec::new() };
        let mut places = Vec::new();
        for path in files {
            let place = if is_stream(path) { path.into() } else { staging.place(path)? };
            if places.contains(&place) && *path != Path::new("/dev/null") {
                return Err(shared_output(path));
            }
            if !is_stream(path) {
                draft(&place).map_err(cannot_write(path))?;
            }
            places.push(place);
        }
        for folder in folders {
            let place = resolved(folder).map_err(cannot_write(folder))?;
            let existing = place.ancestors().find(|ancestor| ancestor.exists()).unwrap_or(&place);
            draft(&existing.join(".cca")).map_err(cannot_write(folder))?;
        }
        Ok(staging)
    }

    fn place(&self, path: &Path) -> Result<PathBuf, Failure> {
        let place = resolved(path).map_err(cannot_write(path))?;
        let is_part_of = |input: &PathBuf| {
            place.starts_with(input) && place.extension().is_some_and(|ending| ending == "parquet")
        };
        if self.inputs.iter().any(|input| *input == place || is_part_of(input)) {
            return Err(Failure::Usage(format!(
                "{} is an input, which writing would destroy; choose another name",
                path.display()
            )));
        }
        if self.staged.iter().any(|(_, other)| *other == place) {
            return Err(shared_output(path));
        }
        Ok(place)
    }

    /// Lets `fill` write the contents of `path`.
    pub fn write(
        &mut self,
        path: &Path,
        fill: impl FnOnce(&mut BufWriter<Box<dyn Write + '_>>) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let through = |sink: Box<dyn Write + '_>| {
            let mut out = BufWriter::with_capacity(1 << 16, sink);
            // What is still buffered after a failure is not written.
            match fill(&mut out) {
                Ok(()) => out.flush().map_err(cannot_write(path)),
                Err(failure) => {
                    drop(out.into_parts());
                    Err(failure)
                }
            }
        };
        if is_stream(path) {
            let sink: Box<dyn Write> = match path.to_str() {
                Some("-") => Box::new(io::stdout().lock()),
                _ => Box::new(File::options().append(true).open(path).map_err(cannot_write(path))?),
            };
            return match through(sink) {
                // A reader that has seen enough must not cost the other outputs.
                Err(Failure::Write { cause, .. }) if cause.kind() == io::ErrorKind::BrokenPipe => {
                    Ok(())
                }
                outcome => outcome,
            };
        }
        let place = self.place(path)?;
        let draft = draft(&place).map_err(cannot_write(path))?;
        through(Box::new(draft.as_file()))?;
        draft.as_file().sync_data().map_err(cannot_write(path))?;
        self.staged.push((draft.into_temp_path(), place));
        Ok(())
    }

    /// Writes a file in a folder, which is made if need be.
    pub fn write_in(
        &mut self,
        folder: &Path,
        name: &str,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Failure> {
        fs::create_dir_all(folder).map_err(cannot_write(folder))?;
        let path = folder.join(name);
        self.write(&path, |out| fill(out).map_err(cannot_write(&path)))
    }

    /// Moves all files into their places.
    pub fn commit(&mut self) -> Result<(), Failure> {
        self.staged.drain(..).try_for_each(|(draft, place)| {
            draft.persist(&place).map_err(|error| cannot_write(&place)(error.error))
        })
    }
}
