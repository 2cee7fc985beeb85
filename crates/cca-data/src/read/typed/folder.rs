//! A folder of Parquet files as one table: all of it, in natural order, or not at all.

use super::TypedReader;
use super::parquet::{Parts, is_parquet};
use crate::read::Origin;
use crate::read::origin::head;
use crate::{DataError, Result};
use cca_core::note::short_list;
use percent_encoding::percent_decode_str;
use std::collections::HashSet;
use std::fs::File;
use std::path::Path;
use walkdir::{DirEntry, WalkDir};

/// Tables that keep deleted rows in their files, and the folder or ending by which each shows.
const LOGGED: [(&str, &str); 3] =
    [("_delta_log", "a Delta Lake"), (".hoodie", "a Hudi"), (".metadata.json", "an Iceberg")];

/// Endings of files that hold rows, and so cannot be passed over.
const TABLES: [&str; 16] = [
    "parquet", "parq", "pq", "csv", "tsv", "arrow", "feather", "ipc", "orc", "avro", "xlsx", "npy",
    "gz", "gzip", "snappy", "zst",
];

/// What Hive, Spark and Arrow call a missing key.
const MISSING_KEY: &str = "__HIVE_DEFAULT_PARTITION__";

fn check_unlogged(path: &Path, name: &str) -> Result<()> {
    let file = path.file_name().unwrap_or_default().to_string_lossy();
    match LOGGED.iter().find(|(sign, _)| file.ends_with(sign) && path.exists()) {
        None => Ok(()),
        Some((_, table)) => Err(DataError::unusable(
            name,
            format!(
                "belongs to {table} table, whose files also hold deleted rows; export the table to \
                 plain Parquet"
            ),
        )),
    }
}

/// Writers hide their own files by a first `.` or `_`.
fn is_hidden(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    entry.depth() > 0 && (name.starts_with('.') || name.starts_with('_') && !name.contains('='))
}

/// The keys and values of the `key=value` folders in a path.
fn keys(folders: &Path) -> Vec<(String, Option<String>)> {
    let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let key = |(key, value): (&str, &str)| {
        (decoded(key), Some(decoded(value)).filter(|value| !["", MISSING_KEY].contains(&&**value)))
    };
    folders.iter().filter_map(|folder| folder.to_str()?.split_once('=')).map(key).collect()
}

fn ending(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub(in crate::read) fn folder(path: &Path, name: &str) -> Result<TypedReader> {
    // One partition of such a table is no safer than the whole.
    let whole = path.canonicalize().map_err(DataError::io(name))?;
    let is_partition =
        |folder: &&Path| !keys(folder.file_name().unwrap_or_default().as_ref()).is_empty();
    let root = whole.ancestors().find(|folder| !is_partition(folder)).unwrap_or(&whole);
    LOGGED.iter().try_for_each(|(sign, _)| check_unlogged(&root.join(sign), name))?;
    let mut walk = WalkDir::new(path)
        .follow_links(true)
        .sort_by(|a, b| alphanumeric_sort::compare_os_str(a.file_name(), b.file_name()))
        .into_iter();
    let (mut parts, mut endings, mut others) = (Parts::default(), HashSet::new(), Vec::new());
    let mut hidden = Vec::new();
    while let Some(entry) = walk.next() {
        let entry = entry.map_err(|error| DataError::io(name)(error.into()))?;
        check_unlogged(entry.path(), name)?;
        if is_hidden(&entry) && entry.file_type().is_dir() {
            walk.skip_current_dir();
        }
        hidden.extend(
            (is_hidden(&entry) && ending(entry.path()) == "parquet")
                .then(|| entry.path().to_owned()),
        );
        if is_hidden(&entry) || !entry.file_type().is_file() {
            continue;
        }
        let (file, shown) = (entry.path(), entry.path().display().to_string());
        if is_parquet(&File::open(file).and_then(head).map_err(DataError::io(&shown))?) {
            let folders = file.parent().and_then(|folder| folder.strip_prefix(path).ok());
            parts.add(Origin::Path(file.into()), shown, folders.map(keys).unwrap_or_default())?;
            endings.insert(ending(file));
        } else {
            others.push(entry.into_path());
        }
    }
    if parts.is_empty() {
        let fault = "is a directory without Parquet files; name the data file itself";
        return Err(DataError::unusable(name, fault));
    }
    let is_data = |ending: String| endings.contains(&ending) || TABLES.contains(&ending.as_str());
    if let Some(other) = others.iter().find(|other| is_data(ending(other))) {
        return Err(DataError::unusable(
            &other.display().to_string(),
            "is no Parquet file, so its folder cannot be read whole; save it as Parquet, or move it",
        ));
    }
    let others = short_list(
        others.iter().chain(&hidden).map(|file| file.strip_prefix(path).unwrap_or(file).display()),
    );
    let left_out =
        (!others.is_empty()).then(|| format!("files that are hidden or not Parquet ({others})"));
    Ok(TypedReader { left_out, ..parts.into_reader() })
}
