//! One or more tables that stand side by side.

use crate::columns::{Catalog, loose};
use crate::missing::Token;
use crate::read::{ColumnInfo, Kind, Opened, Reader, Role, TypedReader};
use crate::{DataError, Place, ReadOptions, Result};
use cca_core::{Error, Note};
use polars::frame::DataFrame;
use std::collections::HashSet;
use std::path::Path;

/// What a nameless column of row names is called.
pub(crate) const ROW_NAMES: &str = "row";

/// A column of one of the files.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct ColumnId {
    pub file: usize,
    pub index: usize,
}

pub(crate) struct File {
    /// As the user wrote it.
    pub name: String,
    /// Unique among the files; it names the file's set.
    pub stem: String,
    pub reader: Box<dyn Reader>,
    /// A program passed it in, so its values are taken as they are.
    pub is_frame: bool,
    pub missing: Vec<Token>,
    /// The names that several of its columns had, in their loose form.
    pub repeated: HashSet<String>,
}

/// Opened files or frames, whose rows have not been read yet.
///
/// A file is delimited text (perhaps gzipped or zipped), Parquet, Arrow IPC, xlsx or `.npy`, as its
/// first bytes tell. A directory of Parquet files is one table, and `-` is standard input.
///
/// ```
/// use cca_data::{ReadOptions, Selection, Source};
///
/// # let folder = tempfile::tempdir()?;
/// # let file = folder.path().join("survey.csv");
/// # std::fs::write(&file, "a;b\n1,5;2\n2,5;1\n4;5\n")?;
/// let source = Source::open([file], &ReadOptions::default())?;
/// let (data, _) = source.select(&Selection::pair("a", "b"))?.load()?;
/// assert_eq!(data.rows(), 3);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Source {
    pub(crate) files: Vec<File>,
    /// Each file's id column, if they are joined.
    pub(crate) ids: Vec<ColumnId>,
    /// The columns whose values are real even if they look like codes.
    pub(crate) without_codes: HashSet<ColumnId>,
    pub(crate) notes: Vec<Note>,
}

pub(crate) fn file_name(path: &Path) -> String {
    if path == Path::new("-") { "standard input".into() } else { path.display().to_string() }
}

fn stem(path: &Path) -> String {
    let packed =
        |ending: &std::ffi::OsStr| ["gz", "zip"].iter().any(|own| ending.eq_ignore_ascii_case(own));
    let inner =
        if path.extension().is_some_and(packed) { path.with_extension("") } else { path.into() };
    inner
        .file_stem()
        .filter(|stem| *stem != "-")
        .map_or("input".into(), |stem| stem.to_string_lossy().into())
}

impl Source {
    /// Opens files and reads their headers.
    ///
    /// # Errors
    /// A file that cannot be read or is ambiguous, or one that lacks the id column.
    pub fn open(
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
        options: &ReadOptions,
    ) -> Result<Self> {
        let paths: Vec<_> = paths.into_iter().collect();
        let sheets = &options.sheets;
        if sheets.len() > 1 && sheets.len() != paths.len() {
            let expected = format!(
                "one, or one for each of the {} files; name the workbook once for each sheet",
                paths.len()
            );
            return Err(Error::option("the number of sheets", sheets.len(), expected).into());
        }
        let mut any_workbook = false;
        let open = |(index, path): (usize, &Path)| {
            let (name, sheet) = (file_name(path), sheets.get(index).filter(|_| sheets.len() > 1));
            let options = ReadOptions {
                sheets: sheet.map_or(sheets.clone(), |sheet| vec![sheet.clone()]),
                transposed: options.transposed.iter().filter(|own| *own == path).cloned().collect(),
                ..options.clone()
            };
            let opened = Opened::new(path, &name, &options)?;
            any_workbook |= opened.is_workbook();
            let stem = sheet.cloned().unwrap_or_else(|| stem(path));
            Ok((File::new(name, stem, opened.reader()?), !options.transposed.is_empty()))
        };
        let (files, transposed): (_, Vec<bool>) =
            paths.iter().map(AsRef::as_ref).enumerate().map(open).collect::<Result<_>>()?;
        match sheets.first().filter(|_| !any_workbook) {
            Some(sheet) => Err(Error::option(
                "the sheet",
                format!("{sheet:?}"),
                "left out, since no file is a workbook",
            )
            .into()),
            None => Self::new(files, &transposed, options),
        }
    }

    /// One frame.
    pub fn from_frame(frame: DataFrame) -> Self {
        Self::of(vec![File::of_frame("frame".into(), frame)])
    }

    fn of(files: Vec<File>) -> Self {
        Self { files, ids: Vec::new(), without_codes: HashSet::new(), notes: Vec::new() }
    }

    /// Named frames, joined by the column `id` or else paired by position.
    ///
    /// # Errors
    /// No frames, or one that lacks the id column.
    pub fn from_frames(
        frames: impl IntoIterator<Item = (impl Into<String>, DataFrame)>,
        id: Option<&str>,
    ) -> Result<Self> {
        let files = frames.into_iter().map(|(name, frame)| File::of_frame(name.into(), frame));
        Self::new(
            files.collect(),
            &[],
            &ReadOptions { id: id.map(Into::into), ..ReadOptions::default() },
        )
    }

    pub(crate) fn new(
        mut files: Vec<File>,
        transposed: &[bool],
        options: &ReadOptions,
    ) -> Result<Self> {
        if files.is_empty() {
            return Err(DataError::Selection("no data were given; name at least one file".into()));
        }
        let stems: Vec<String> = files.iter().map(|file| file.stem.clone()).collect();
        for (index, file) in files.iter_mut().enumerate() {
            if stems.iter().filter(|stem| **stem == file.stem).count() > 1 {
                file.stem += &(index + 1).to_string();
            }
        }
        let mut source = Self::of(files);
        source.reshape(options, transposed)?;
        source.declare_missing(&options.missing)?;
        if let Some(id) = &options.id {
            let names: Vec<&str> = id.split(',').collect();
            let name =
                |file: usize| if names.len() == source.files.len() { names[file] } else { id };
            source.ids = (0..source.files.len())
                .map(|file| source.id_column(file, name(file)))
                .collect::<Result<_>>()?;
        }
        Ok(source)
    }

    /// The column of that name, or else the file's row names if those are ids.
    fn id_column(&self, file: usize, name: &str) -> Result<ColumnId> {
        let error = match Catalog::new(self, self.columns_of(file)).one(name, None) {
            Ok(column) => return Ok(column),
            Err(error) => error,
        };
        let refusal = |remedy: &str| {
            DataError::unusable(
                &self.files[file].name,
                format!("cannot be joined: {error}{remedy}"),
            )
        };
        let row_names = self
            .columns_of(file)
            .find(|&column| self.info(column).role.labels_rows())
            .filter(|_| matches!(error, DataError::UnknownColumn { .. }))
            .ok_or_else(|| refusal(""))?;
        if loose(name) == ROW_NAMES || self.are_ids(row_names)? {
            return Ok(row_names);
        }
        Err(refusal(&format!(" (to join by its row numbers, call them {ROW_NAMES:?})")))
    }

    pub(crate) fn info(&self, column: ColumnId) -> &ColumnInfo {
        &self.files[column.file].reader.columns()[column.index]
    }

    pub(crate) fn name(&self, column: ColumnId) -> &str {
        let ColumnInfo { name, role, .. } = self.info(column);
        if name.is_empty() || *role == Role::RowCount { ROW_NAMES } else { name }
    }

    pub(crate) fn columns_of(&self, file: usize) -> impl Iterator<Item = ColumnId> + Clone {
        let columns = self.files[file].reader.columns().iter().enumerate();
        columns
            .filter(|(_, column)| column.kind != Kind::Void)
            .map(move |(index, _)| ColumnId { file, index })
    }

    /// Whether the column has a name that it can be chosen by.
    pub(crate) fn is_named(&self, column: ColumnId) -> bool {
        !self.info(column).name.is_empty() && self.info(column).role != Role::RowCount
    }

    pub(crate) fn all_columns(&self) -> impl Iterator<Item = ColumnId> + Clone {
        (0..self.files.len()).flat_map(|file| self.columns_of(file))
    }

    pub(crate) fn place(&self, file: usize, number: u64) -> Place {
        Place { file: self.files[file].name.clone(), unit: self.files[file].reader.unit(), number }
    }

    pub(crate) fn estimated_rows(&self) -> usize {
        self.files[0].reader.estimated_rows()
    }
}

impl File {
    pub fn new(name: String, stem: String, reader: Box<dyn Reader>) -> Self {
        Self { name, stem, reader, is_frame: false, missing: Vec::new(), repeated: HashSet::new() }
    }

    pub fn of_frame(name: String, frame: DataFrame) -> Self {
        let reader = Box::new(TypedReader::frame(frame, &name));
        Self { is_frame: true, ..Self::new(name.clone(), name, reader) }
    }
}
