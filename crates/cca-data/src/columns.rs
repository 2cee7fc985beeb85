//! Finding columns by name, range or pattern.

use crate::column_list::quoted_names;
use crate::error::excerpt;
use crate::read::{Kind, Role};
use crate::source::{ColumnId, File};
use crate::{DataError, Result, Source};
pub(crate) use cca_core::labels::loose;
use cca_core::note::short_list;
use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use wildmatch::WildMatch;

/// The columns that have names, in order.
pub(crate) struct Catalog<'a> {
    source: &'a Source,
    columns: Vec<ColumnId>,
    /// For each file.
    exact: Vec<HashMap<&'a str, usize>>,
    loose: OnceCell<HashMap<String, Vec<ColumnId>>>,
}

impl<'a> Catalog<'a> {
    pub fn new(source: &'a Source, columns: impl Iterator<Item = ColumnId>) -> Self {
        let columns: Vec<ColumnId> = columns.filter(|&column| source.is_named(column)).collect();
        let mut exact = vec![HashMap::new(); source.files.len()];
        for &column in &columns {
            exact[column.file].insert(source.name(column), column.index);
        }
        Self { source, columns, exact, loose: OnceCell::new() }
    }

    fn exactly(&self, name: &str) -> Vec<ColumnId> {
        self.exact
            .iter()
            .enumerate()
            .filter_map(|(file, names)| Some(ColumnId { file, index: *names.get(name)? }))
            .collect()
    }

    /// The columns with this name: exactly, else as `stem.name`, else apart from case and spaces.
    pub fn named(&self, name: &str) -> Vec<ColumnId> {
        let mut found = self.exactly(name);
        if found.is_empty() {
            let within = |(file, names): (usize, &HashMap<&str, usize>)| {
                let name =
                    name.trim().strip_prefix(&self.source.files[file].stem)?.strip_prefix('.')?;
                Some(ColumnId { file, index: *names.get(name)? })
            };
            found = self.exact.iter().enumerate().filter_map(within).collect();
        }
        if found.is_empty() {
            found = self.exactly(name.trim());
        }
        if found.is_empty() {
            let index = self.loose.get_or_init(|| {
                let mut index: HashMap<String, Vec<ColumnId>> = HashMap::new();
                self.columns.iter().for_each(|&column| {
                    index.entry(loose(self.source.name(column))).or_default().push(column)
                });
                index
            });
            found = index.get(&loose(name)).cloned().unwrap_or_default();
        }
        found
    }

    /// The one column with this name. Where several files have it, `file` decides.
    pub fn one(&self, name: &str, file: Option<usize>) -> Result<ColumnId> {
        let mut files = self.source.files.iter().zip(&self.exact);
        let repeats = |(own, names): &(&File, &HashMap<_, _>)| {
            !names.is_empty() && !own.repeated.is_empty() && own.repeated.contains(&loose(name))
        };
        if let Some((own, _)) = files.find(repeats) {
            return Err(DataError::RepeatedHeader {
                file: own.name.clone(),
                column: name.trim().into(),
            });
        }
        let mut found = self.named(name);
        if found.iter().any(|column| Some(column.file) == file) {
            found.retain(|column| Some(column.file) == file);
        }
        let spelled = |&column: &ColumnId| match self.source.files.len() {
            1 => format!("{:?}", self.source.name(column)),
            _ => {
                format!("\"{}.{}\"", self.source.files[column.file].stem, self.source.name(column))
            }
        };
        match found[..] {
            [column] => Ok(column),
            [] => Err(self.unknown(name)),
            _ => Err(DataError::AmbiguousColumn {
                name: name.into(),
                options: found.iter().map(spelled).collect::<Vec<_>>().join(" or "),
            }),
        }
    }

    /// The column with this name in the first file that has one.
    pub fn first(&self, name: &str) -> Result<ColumnId> {
        self.one(name, self.named(name).first().map(|column| column.file))
    }

    pub fn unknown(&self, name: &str) -> DataError {
        let (wanted, names) =
            (loose(&excerpt(name)), self.columns.iter().map(|&column| self.source.name(column)));
        let nearest = names
            .clone()
            .map(|name| (strsim::jaro_winkler(&wanted, &loose(&excerpt(name))), name))
            .max_by(|a, b| a.0.total_cmp(&b.0).then(std::cmp::Ordering::Greater));
        let mut all = self.source.files.iter().flat_map(|file| file.reader.columns());
        let is_excluded = all.any(|own| own.kind == Kind::Void && loose(&own.name) == wanted);
        let hint = match nearest {
            _ if is_excluded => "; it is excluded, or has no values".into(),
            Some((likeness, nearest)) if likeness > 0.8 => {
                format!("; did you mean {:?}?", excerpt(nearest))
            }
            _ => format!(
                "; the columns are {}",
                short_list(names.map(|name| format!("{:?}", excerpt(name))))
            ),
        };
        DataError::UnknownColumn { name: name.into(), hint }
    }

    fn range(&self, item: &str, file: Option<usize>) -> Result<Option<Vec<ColumnId>>> {
        let splits: Vec<(&str, &str)> =
            item.match_indices(':').map(|(at, _)| (&item[..at], &item[at + 1..])).collect();
        let known = |(first, last): &&(&str, &str)| {
            !self.named(first).is_empty() && !self.named(last).is_empty()
        };
        let Some((first, last)) =
            splits.iter().find(known).or(splits.first().filter(|_| !item.contains(['*', '?'])))
        else {
            return Ok(None);
        };
        let start = self.one(first, file)?;
        let end = self.one(last, Some(start.file))?;
        if end < start {
            return Err(DataError::Selection(format!(
                "the range {item:?} runs backwards; write \"{last}:{first}\""
            )));
        }
        Ok(Some(
            self.columns.iter().copied().filter(|column| (start..=end).contains(column)).collect(),
        ))
    }

    /// Letter case counts, unless nothing matches then.
    fn matching(&self, item: &str) -> Vec<ColumnId> {
        let matching = |pattern: WildMatch| -> Vec<ColumnId> {
            self.columns
                .iter()
                .copied()
                .filter(|&column| pattern.matches(self.source.name(column)))
                .collect()
        };
        let mut found = matching(WildMatch::new(item.trim()));
        if found.is_empty() {
            found = matching(WildMatch::new_case_insensitive(item.trim()));
        }
        found
    }

    fn pattern(&self, item: &str, file: Option<usize>) -> Result<Vec<ColumnId>> {
        let found = self.matching(item);
        if found.is_empty() {
            return Err(self.unknown(item));
        }
        if self.exact.len() == 1 {
            return Ok(found);
        }
        let preferred = |column: ColumnId| self.one(self.source.name(column), file);
        found.into_iter().map(preferred).collect()
    }

    /// The names, ranges and patterns of a list.
    pub fn items(&self, list: &str) -> Vec<String> {
        let (pieces, mut items, mut at): (Vec<&str>, Vec<String>, _) =
            (list.split(',').collect(), Vec::new(), 0);
        while at < pieces.len() {
            // A name may hold commas itself.
            let joined = |count: usize| pieces[at..at + count].join(",");
            let count = (2..=(pieces.len() - at).min(8))
                .rev()
                .find(|&count| !self.exactly(&joined(count)).is_empty())
                .unwrap_or(1);
            items.extend(Some(joined(count)).filter(|item| !item.trim().is_empty()));
            at += count;
        }
        items
    }

    /// All columns that an item means, in whichever files have them.
    pub fn everywhere(&self, item: &str) -> Vec<ColumnId> {
        let named = self.named(item);
        let is_namesake = |other: &ColumnId| {
            let name = self.source.name(*other);
            named.iter().any(|own| own.file == other.file && self.source.name(*own) == name)
        };
        if !named.is_empty() {
            return self.columns.iter().copied().filter(is_namesake).collect();
        }
        let ranges = (0..self.exact.len()).filter_map(|file| self.range(item, Some(file)).ok()?);
        Some(ranges.flatten().collect::<Vec<_>>())
            .filter(|columns| !columns.is_empty())
            .unwrap_or_else(|| self.matching(item))
    }

    /// The same for each item of a list, all of which must mean something.
    pub fn all_of(&self, list: &str) -> Result<Vec<ColumnId>> {
        let of_item = |item: &String| {
            Some(self.everywhere(item))
                .filter(|found| !found.is_empty())
                .ok_or_else(|| self.unknown(item))
        };
        Ok(self.items(list).iter().map(of_item).collect::<Result<Vec<_>>>()?.concat())
    }

    /// The columns of a list, each once. Ranges and patterns pass over those that are `taken`, and
    /// those that their file says are no variables.
    pub fn list(
        &self,
        list: &str,
        file: Option<usize>,
        taken: impl Fn(ColumnId) -> bool,
    ) -> Result<Vec<ColumnId>> {
        let taken = |column| taken(column) || self.source.info(column).role != Role::Variable;
        let mut found = Vec::new();
        let plain = quoted_names(list).filter(|_| self.exactly(list).is_empty());
        let is_plain = plain.is_some();
        for item in plain.unwrap_or_else(|| self.items(list)) {
            let many = match item.trim() {
                _ if is_plain || !self.named(&item).is_empty() => None,
                item => self.range(item, file)?.map_or_else(
                    || item.contains(['*', '?']).then(|| self.pattern(item, file)).transpose(),
                    |range| Ok(Some(range)),
                )?,
            };
            match many {
                Some(columns) => found.extend(columns.into_iter().filter(|&column| !taken(column))),
                None => found.push(self.one(&item, file)?),
            }
        }
        let mut seen = HashSet::with_capacity(found.len());
        found.retain(|column| seen.insert(*column));
        Ok(found)
    }
}
