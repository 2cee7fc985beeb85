//! A file of the user's own permutations.

use crate::read::{Request, Role};
use crate::{DataError, ReadOptions, Result, Source};
use std::path::Path;

/// Reads a table with one permutation of the rows in each column, for
/// [`Sets::permutations`](cca_core::Sets::permutations). It may have a header and row names.
///
/// # Errors
/// A file that cannot be read, or a cell that is not a whole number, 0 or more.
pub fn read_permutations(path: impl AsRef<Path>) -> Result<Vec<Vec<usize>>> {
    let open =
        |header| Source::open([path.as_ref()], &ReadOptions { header, ..ReadOptions::default() });
    // A first line of numbers is refused as ambiguous, but here it is data.
    let source = open(None).or_else(|_| open(Some(false)))?;
    let columns = source.all_columns().filter(|&column| source.info(column).role == Role::Variable);
    let numbers =
        columns.map(|column| Ok(source.numeric(column)?.index)).collect::<Result<Vec<_>>>()?;
    let (file, mut permutations) = (&source.files[0], vec![Vec::new(); numbers.len()]);
    for batch in file.reader.batches(Request { numbers, ..Request::default() })? {
        for (cell, at) in batch?.numbers.into_iter().zip((0..permutations.len()).cycle()) {
            if cell < 0.0 || cell.fract() != 0.0 {
                let (row, column) = (permutations[at].len() + 1, at + 1);
                let fault = format!(
                    "has {cell} in row {row} of permutation {column}; write the number of a row there"
                );
                return Err(DataError::unusable(&file.name, fault));
            }
            permutations[at].push(cell as usize);
        }
    }
    Ok(permutations)
}
