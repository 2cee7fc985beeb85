//! Finding a fit's columns among new ones.

use super::canonical;
use crate::error::{Error, Mismatch, Result};
use crate::note::short_list;
use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};

/// A name apart from letter case, outer spaces, and the `#` that may begin a header.
pub fn loose(name: &str) -> String {
    name.trim().trim_start_matches('#').trim().to_lowercase()
}

/// Whether these names are only `0, 1, 2…`, as pandas calls columns that were given none.
pub fn are_positions(names: &[impl AsRef<str>]) -> bool {
    names.iter().enumerate().all(|(position, name)| name.as_ref().parse() == Ok(position))
}

/// Where each of the `wanted` columns stands among those `given`.
///
/// An exact name wins; failing that, a [`loose`] match will do if there is only one. Columns go by
/// position only where the lists share no name, and one of them [only counts](are_positions).
///
/// # Errors
/// [`Error::AbsentColumns`], or [`Error::Shape`] for a wanted name that is given twice, or for
/// lists of unequal length that both only count.
pub fn find_columns(wanted: &[impl AsRef<str>], given: &[impl AsRef<str>]) -> Result<Vec<usize>> {
    fn index<Name: Eq + std::hash::Hash>(
        names: impl Iterator<Item = Name>,
    ) -> HashMap<Name, Option<usize>> {
        let mut index = HashMap::with_capacity(names.size_hint().0);
        for (position, name) in names.enumerate() {
            index.entry(name).and_modify(|unique| *unique = None).or_insert(Some(position));
        }
        index
    }
    let (wanted, given) = (wanted.iter().map(AsRef::as_ref), given.iter().map(AsRef::as_ref));
    if wanted.clone().eq(given.clone()) {
        return Ok((0..given.len()).collect());
    }
    let counts = [wanted.clone().collect::<Vec<_>>(), given.clone().collect()]
        .map(|all| are_positions(&all));
    if counts == [true; 2] {
        return Err(Mismatch::UnnamedColumns { fitted: wanted.len(), given: given.len() }.into());
    }
    let loose = |name: &str| loose(&canonical(name));
    let exact = index(given.clone());
    // A column that is wanted under its own name cannot stand in for another.
    let taken = LazyCell::new(|| wanted.clone().collect::<HashSet<_>>());
    let near = LazyCell::new(|| {
        index(given.clone().map(|name| (!taken.contains(name)).then(|| loose(name))))
    });
    let (mut found, mut absent) = (Vec::with_capacity(wanted.len()), Vec::new());
    for name in wanted.clone() {
        match exact.get(name).or_else(|| near.get(&Some(loose(name)))) {
            Some(Some(position)) => found.push(*position),
            Some(None) => return Err(Mismatch::RepeatedColumn { column: name.into() }.into()),
            None => absent.push(name),
        }
    }
    match (found.len(), absent.len()) {
        (_, 0) => Ok(found),
        (0, width) if width == given.len() && counts.contains(&true) => Ok((0..width).collect()),
        _ => Err(Error::AbsentColumns {
            columns: short_list(absent.iter().map(|name| format!("{name:?}"))),
        }),
    }
}
