//! Finding a saved model's variables in new files.

use crate::columns::Catalog;
use crate::plan::{Plan, Term};
use crate::read::Role;
use crate::source::ColumnId;
use crate::{DataError, Dataset, DropNa, Result, Source};
use cca_core::labels::are_positions;
use cca_core::note::short_list;
use cca_core::{Block, Model, Note, NoteKind};
use std::collections::{HashMap, HashSet};

impl Source {
    /// Finds by name the variables of the set called `only`, or else of each set that is present,
    /// and the model's covariates. Read them with [`Dataset::read_labelled`].
    ///
    /// # Errors
    /// An unknown set; no set whose columns are all present; text in a variable; absent covariates.
    pub fn for_model(self, model: &Model, only: Option<&str>) -> Result<Dataset> {
        let (schema, catalog) = (model.schema(), Catalog::new(&self, self.all_columns()));
        let names = || short_list(schema.sets().iter().map(|block| format!("{:?}", block.name())));
        if let Some(name) =
            only.filter(|name| schema.sets().iter().all(|block| block.name() != *name))
        {
            return Err(DataError::Selection(format!(
                "the model has no set {name:?}; its sets are {}",
                names()
            )));
        }
        let stem_of = |block: &Block| self.files.iter().position(|file| file.stem == block.name());
        let (mut blocks, mut faults) = (Vec::new(), Vec::new());
        for (set, block) in schema.sets().iter().enumerate() {
            let in_turn = (self.files.len() == schema.sets().len())
                .then_some(set)
                .or((only.is_some() && self.files.len() == 1).then_some(0));
            let wanted = only.is_none_or(|name| name == block.name());
            blocks.push(
                match wanted.then(|| self.terms(&catalog, block, stem_of(block).or(in_turn))) {
                    Some(Ok(terms)) => terms,
                    Some(Err(fault)) => {
                        faults.push((block, fault));
                        Vec::new()
                    }
                    None => Vec::new(),
                },
            );
        }
        // Sets with the same variable names must not both claim one file's columns.
        let owned: HashMap<usize, usize> = schema
            .sets()
            .iter()
            .enumerate()
            .filter_map(|(set, block)| Some((stem_of(block)?, set)))
            .collect();
        let mut claims: HashMap<ColumnId, Vec<usize>> = HashMap::new();
        blocks.iter().enumerate().for_each(|(set, terms)| {
            terms.iter().for_each(|term| claims.entry(term.column()).or_default().push(set))
        });
        for (column, sets) in claims.into_iter().filter(|(_, sets)| sets.len() > 1) {
            let unclear = || {
                DataError::Selection(format!(
                    "the columns of {} fit more than one of the sets {}; say which set it holds",
                    self.files[column.file].name,
                    names()
                ))
            };
            let owner = owned.get(&column.file).ok_or_else(unclear)?;
            sets.iter().filter(|set| *set != owner).for_each(|&set| blocks[set].clear());
        }
        let used: HashSet<ColumnId> = blocks.iter().flatten().map(Term::column).collect();
        let mut plan = self.positional_plan()?;
        for (block, fault) in faults {
            let is_present =
                |name: &str| catalog.named(name).iter().any(|column| !used.contains(column));
            let needed = block.terms();
            let present = needed.iter().filter(|(name, _)| is_present(name)).count();
            if used.is_empty() || present == needed.len() {
                return Err(fault);
            }
            let message = format!("Set {:?} was left out, since {fault}", block.name());
            plan.notes.extend((present > 0).then(|| Note::new(NoteKind::IncompleteSet, message)));
        }
        blocks.extend(
            schema.covariates().map(|block| self.terms(&catalog, block, Some(0))).transpose()?,
        );
        let plan = Plan { blocks, sets: schema.sets().len(), drop_na: DropNa::Impute, ..plan };
        Ok(Dataset::new(self, plan, schema.as_given().into()))
    }

    fn terms(&self, catalog: &Catalog, block: &Block, file: Option<usize>) -> Result<Vec<Term>> {
        let wanted = block.terms();
        // Variables that were only numbered are found by position in a file of the same width.
        let is_variable = |column: &ColumnId| self.info(*column).role == Role::Variable;
        let whole_file: Vec<ColumnId> =
            file.into_iter().flat_map(|file| self.columns_of(file)).filter(is_variable).collect();
        let names: Vec<&str> = wanted.iter().map(|(name, _)| &**name).collect();
        let by_position = (!block.is_named() || are_positions(&names))
            && whole_file.len() == wanted.len()
            && names.iter().all(|name| catalog.named(name).is_empty());
        let number = |column| match self.numeric(column) {
            Err(DataError::TextColumn { file, column, holds }) => {
                Err(DataError::Selection(format!(
                    "column {column:?} of {file} holds {holds}, where the model has numbers; correct \
                 it, or ask for another set alone"
                )))
            }
            column => column.map(Term::Number),
        };
        let term = |(at, (_, term)): (usize, &(_, cca_core::input::Term))| {
            let column = if by_position { whole_file[at] } else { catalog.one(names[at], file)? };
            match term {
                cca_core::input::Term::Levels(category) => {
                    Ok(Term::Levels(column, category.levels.clone()))
                }
                cca_core::input::Term::Number(_) => number(column),
            }
        };
        wanted.iter().enumerate().map(term).collect()
    }
}
