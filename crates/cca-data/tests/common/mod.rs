//! Tables that are given as text.
#![allow(dead_code, reason = "each test file uses some of these")]

use cca_data::cca_core::model::ReadSummary;
use cca_data::cca_core::{Block, Cca, Estimator};
use cca_data::{Data, DataError, ReadOptions, Selection, Source};
use std::path::PathBuf;

pub fn saved(files: &[&str]) -> (tempfile::TempDir, Vec<PathBuf>) {
    let folder = tempfile::tempdir().unwrap();
    let paths: Vec<PathBuf> = ["before.csv", "after.csv", "third.csv"][..files.len()]
        .iter()
        .map(|name| folder.path().join(name))
        .collect();
    paths.iter().zip(files).for_each(|(path, text)| std::fs::write(path, text).unwrap());
    (folder, paths)
}

/// As many files as `options.transposed` has entries are transposed, from the first on.
pub fn load_with(
    files: &[&str],
    mut options: ReadOptions,
    selection: &Selection,
) -> Result<(Data, ReadSummary), DataError> {
    let (_folder, paths) = saved(files);
    options.transposed = paths[..options.transposed.len()].into();
    Source::open(&paths, &options)?.select(selection)?.load()
}

pub fn variables(data: &Data) -> String {
    let schema = data.sets().unwrap().schema().clone();
    let block =
        |block: &Block| (0..block.width()).map(|j| block.variable(j)).collect::<Vec<_>>().join(" ");
    schema.blocks().iter().map(block).collect::<Vec<_>>().join(" | ")
}

pub fn correlation(data: &Data) -> f64 {
    Cca::new().fit(&data.sets().unwrap()).unwrap().correlations()[0]
}
