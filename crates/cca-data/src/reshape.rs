//! From the files' own columns to those that can be chosen: exclusion, transposing, and the
//! numbering of repeated names.

use crate::columns::{Catalog, loose};
use crate::error::excerpt;
use crate::missing::spellings;
use crate::read::{Kind, Transposed};
use crate::source::{ColumnId, File, ROW_NAMES};
use crate::{ReadOptions, Result, Source};
use cca_core::note::short_list;
use cca_core::{Note, NoteKind};
use std::collections::{BTreeMap, HashSet};

impl Source {
    /// `transposed` tells for each file whether it has variables in rows.
    pub(crate) fn reshape(&mut self, options: &ReadOptions, transposed: &[bool]) -> Result<()> {
        let later = self.exclude(&options.exclude);
        for (file, _) in self.files.iter_mut().zip(transposed).filter(|(_, is)| **is) {
            let table = Transposed::new(&*file.reader, &file.name, spellings(&options.missing))?;
            file.reader = Box::new(table);
        }
        for file in &mut self.files {
            let left_out = file.reader.left_out().join("; ");
            self.notes.extend((!left_out.is_empty()).then(|| {
                Note::new(
                    NoteKind::DescriptionsLeftOut,
                    format!("Left out of {}: {left_out}.", file.name),
                )
            }));
            self.notes.extend(file.number_repeated_names());
        }
        // What named no column of a file may name a variable in its rows, or the rows' labels.
        for item in self.exclude(&later) {
            let labels: Vec<ColumnId> =
                self.all_columns().filter(|&column| self.info(column).role.labels_rows()).collect();
            if loose(&item) != ROW_NAMES || labels.is_empty() {
                return Err(Catalog::new(self, self.all_columns()).unknown(&item));
            }
            self.void(&labels);
        }
        Ok(())
    }

    /// Excludes the columns of these lists, and returns the items that match none.
    fn exclude(&mut self, lists: &[String]) -> Vec<String> {
        if lists.is_empty() {
            return Vec::new();
        }
        let catalog = Catalog::new(self, self.all_columns());
        let (mut excluded, mut unmatched) = (Vec::new(), Vec::new());
        for item in lists.iter().flat_map(|list| catalog.items(list)) {
            let columns = catalog.everywhere(&item);
            unmatched.extend(columns.is_empty().then_some(item));
            excluded.extend(columns);
        }
        self.void(&excluded);
        unmatched
    }

    fn void(&mut self, columns: &[ColumnId]) {
        for column in columns {
            self.files[column.file].reader.columns_mut()[column.index].kind = Kind::Void;
        }
    }
}

impl File {
    /// Calls the columns that share a name `name.1`, `name.2`…
    fn number_repeated_names(&mut self) -> Option<Note> {
        let columns = self.reader.columns().iter().enumerate();
        let columns = columns.filter(|(_, column)| column.kind != Kind::Void);
        let mut names = HashSet::with_capacity(self.reader.columns().len());
        let all = columns.clone().map(|(_, column)| column.name.as_str());
        let mut numbers: BTreeMap<&str, usize> =
            all.filter(|name| !names.insert(*name)).map(|name| (name, 0)).collect();
        let list = short_list(numbers.keys().map(|name| excerpt(name)));
        self.repeated = numbers.keys().map(|name| loose(name)).collect();
        let renamed = columns.filter_map(|(index, column)| {
            let number = numbers.get_mut(column.name.as_str())?;
            let mut numbered = std::iter::repeat_with(|| {
                *number += 1;
                format!("{}.{number}", column.name)
            });
            Some((index, numbered.find(|name| !names.contains(name.as_str()))?))
        });
        for (index, name) in renamed.collect::<Vec<_>>() {
            self.reader.columns_mut()[index].name = name;
        }
        (!self.repeated.is_empty()).then(|| {
            let message = format!(
                "Names that repeat in {} were numbered, as NAME.1 and NAME.2: {list}.",
                self.name
            );
            Note::new(NoteKind::RepeatedNames, message)
        })
    }
}
