//! Where a path leads, and the hidden draft that will take its place.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use tempfile::NamedTempFile;

/// As many links as Linux follows.
const MOST_LINKS: usize = 40;

/// What stands at the end of a path.
pub(super) enum Place {
    /// A regular file, which need not exist yet, by its canonical path.
    File(PathBuf),
    /// One that this process has open.
    Descriptor(i32),
    /// A device or a named pipe.
    Device(PathBuf),
}

/// The canonical path, whether or not it exists yet.
pub(super) fn resolved(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().or_else(|error| {
        let absolute = std::path::absolute(path)?;
        let (folder, name) = absolute.parent().zip(absolute.file_name()).ok_or(error)?;
        Ok(resolved(folder)?.join(name))
    })
}

impl Place {
    /// Follows links one at a time, since a descriptor's own link leads on to whatever it has open.
    pub fn of(path: &Path) -> io::Result<Self> {
        if path == Path::new("-") {
            return Ok(Self::Descriptor(1));
        }
        if path.to_string_lossy().ends_with(std::path::is_separator) {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        let (descriptors, mut path) =
            (Path::new("/dev/fd").canonicalize(), std::path::absolute(path)?);
        for _ in 0..MOST_LINKS {
            let folder = resolved(path.parent().unwrap_or(&path))?;
            let number = path.file_name().and_then(|name| name.to_str()?.parse().ok());
            if let Some(number) = number.filter(|_| descriptors.as_ref().ok() == Some(&folder)) {
                return path.symlink_metadata().map(|_| Self::Descriptor(number));
            }
            match path.read_link() {
                Ok(target) => path = folder.join(target),
                Err(_) => break,
            }
        }
        match path.metadata() {
            Ok(metadata) if !metadata.is_file() && !metadata.is_dir() => Ok(Self::Device(path)),
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
            _ => resolved(&path).map(Self::File),
        }
    }

    /// What two outputs must not share: for a descriptor, the file that it has open, if any.
    pub fn identity(&self) -> PathBuf {
        match self {
            Self::File(path) | Self::Device(path) => path.clone(),
            Self::Descriptor(number) => {
                let link = PathBuf::from(format!("/dev/fd/{number}"));
                link.canonicalize().ok().filter(|file| file.is_file()).unwrap_or(link)
            }
        }
    }
}

/// Writes at the descriptor's own offset, which a path that is opened anew does not share.
pub(super) fn open_descriptor(number: i32) -> io::Result<Box<dyn Write>> {
    match number {
        1 => Ok(Box::new(io::stdout().lock())),
        #[cfg(unix)]
        _ => {
            // SAFETY: `Place::of` has found it open, and it is borrowed only to be duplicated.
            #[allow(unsafe_code)]
            let borrowed = unsafe { std::os::fd::BorrowedFd::borrow_raw(number) };
            Ok(Box::new(File::from(borrowed.try_clone_to_owned()?)))
        }
        #[cfg(not(unix))]
        _ => Err(io::ErrorKind::Unsupported.into()),
    }
}

/// The paths of this process's drafts.
static DRAFTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Removes all unfinished files, for a process that must end without unwinding.
pub fn discard_drafts() {
    if let Ok(drafts) = DRAFTS.try_lock() {
        drafts.iter().for_each(|draft| drop(std::fs::remove_file(draft)));
    }
}

/// A hidden file beside its place, which is removed unless it is moved there.
pub(super) struct Draft {
    file: NamedTempFile,
    _listed: Listed,
}

struct Listed(PathBuf);

impl Drop for Listed {
    fn drop(&mut self) {
        DRAFTS.lock().iter_mut().for_each(|drafts| drafts.retain(|draft| *draft != self.0));
    }
}

impl Draft {
    /// It has the permissions and owner that `place` has, or would get.
    pub fn beside(place: &Path) -> io::Result<Self> {
        let existing = place.metadata().ok();
        if existing.is_some() {
            File::options().append(true).open(place)?;
        }
        let mut options = File::options();
        options.write(true).create_new(true);
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(
            &mut options,
            existing.as_ref().map_or(0o666, |_| 0o600),
        );
        let file = tempfile::Builder::new()
            .prefix(".cca-")
            .suffix(".part")
            .make_in(place.parent().unwrap_or(place), |path| options.open(path))?;
        if let Some(metadata) = existing {
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                // Only root may keep another's ownership, and only a member the group.
                _ = fchown(file.as_file(), None, Some(metadata.gid()));
                _ = fchown(file.as_file(), Some(metadata.uid()), None);
            }
            file.as_file().set_permissions(metadata.permissions())?;
        }
        let listed = Listed(file.path().into());
        DRAFTS.lock().iter_mut().for_each(|drafts| drafts.push(listed.0.clone()));
        Ok(Self { file, _listed: listed })
    }

    pub fn file(&self) -> &File {
        self.file.as_file()
    }

    pub fn move_to(self, place: &Path) -> io::Result<()> {
        self.file.into_temp_path().persist(place).map_err(|error| error.error)
    }
}
