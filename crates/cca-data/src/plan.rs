//! From a selection to the columns that each role reads.

use crate::column_list::quoted_names;
use crate::columns::Catalog;
use crate::read::{Kind, Role};
use crate::source::ColumnId;
use crate::{DataError, Dataset, DropNa, Result, Selection, Source};
use cca_core::labels::canonical;
use cca_core::note::short_list;
use cca_core::{Dependence, Note, NoteKind};
use std::collections::{HashMap, HashSet};

/// A column as it enters a set or the covariates.
#[derive(Debug, Clone)]
pub(crate) enum Term {
    Number(ColumnId),
    /// Indicators of all levels but the first.
    Levels(ColumnId, Vec<String>),
}

impl Term {
    pub fn column(&self) -> ColumnId {
        let (Self::Number(column) | Self::Levels(column, _)) = self;
        *column
    }

    pub fn width(&self) -> usize {
        if let Self::Levels(_, levels) = self { levels.len().saturating_sub(1) } else { 1 }
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Plan {
    /// The sets, then any covariates. A set that is not read has no terms.
    pub blocks: Vec<Vec<Term>>,
    pub sets: usize,
    pub weights: Option<ColumnId>,
    pub groups: Option<ColumnId>,
    /// The groups were not asked for, so a row without one stands alone.
    pub found_groups: bool,
    pub dependence: Dependence,
    pub class: Option<ColumnId>,
    /// Carried along as text.
    pub labels: Vec<ColumnId>,
    /// Columns of different files that must be equal in every row.
    pub agreeing: Vec<[ColumnId; 2]>,
    /// Some of those identify the rows.
    pub shares_ids: bool,
    pub drop_na: DropNa,
    /// The rows are for a fit, and not only to be scored.
    pub is_fitted: bool,
    pub notes: Vec<Note>,
}

/// The columns that have a role so far, and which.
struct Roles<'a> {
    source: &'a Source,
    catalog: Catalog<'a>,
    taken: HashMap<ColumnId, std::rc::Rc<str>>,
    agreeing: Vec<[ColumnId; 2]>,
}

impl Roles<'_> {
    fn claim(&mut self, columns: &[ColumnId], role: &str) -> Result<()> {
        let role: std::rc::Rc<str> = role.into();
        for &column in columns {
            if let Some(first) = self.taken.insert(column, role.clone()) {
                return Err(DataError::ColumnTwice {
                    column: self.source.name(column).into(),
                    first: first.to_string(),
                    second: role.to_string(),
                });
            }
        }
        Ok(())
    }

    /// A column that describes the rows. Where several files have it, they must agree.
    fn describing(&mut self, name: &str) -> Result<ColumnId> {
        let first = self.source.flat(self.catalog.first(name)?)?;
        self.agreeing.extend(
            self.catalog
                .named(name)
                .into_iter()
                .filter(|other| other.file != first.file)
                .map(|other| [first, other]),
        );
        Ok(first)
    }
}

impl Source {
    /// Chooses the columns of an analysis. Categorical columns cost one pass to learn their levels.
    ///
    /// # Errors
    /// An unknown or text column, a column with two roles, fewer than two sets, or files that are
    /// visibly not in the same order.
    pub fn select(self, selection: &Selection) -> Result<Dataset> {
        let (plan, names) = self.plan(selection)?;
        Dataset::learn(self, plan, names)
    }

    /// How files without an id column are paired, and the id-like columns that show they line up.
    pub(crate) fn positional_plan(&self) -> Result<Plan> {
        if self.files.len() == 1 || !self.ids.is_empty() {
            return Ok(Plan { notes: self.notes.clone(), ..Plan::default() });
        }
        let agreeing = self.shared_ids()?;
        let check = agreeing
            .first()
            .map_or("no shared id column confirms their order".into(), |[column, _]| {
                format!("column {:?} agrees in them", self.name(*column))
            });
        let message = format!("The files' rows were paired by position; {check}.");
        let notes = [&self.notes[..], &[Note::new(NoteKind::PairedByPosition, message)]].concat();
        let shares_ids = !agreeing.is_empty();
        if !shares_ids {
            self.check_not_regrouped()?;
        }
        let agreeing = [agreeing, self.shared_keys()].concat();
        Ok(Plan { shares_ids, agreeing, notes, ..Plan::default() })
    }

    /// The plan, whose terms have at most their reference level yet, and its sets' names.
    pub(crate) fn plan(&self, selection: &Selection) -> Result<(Plan, Vec<String>)> {
        let mut plan = Plan {
            drop_na: selection.drop_na,
            dependence: selection.dependence,
            is_fitted: true,
            ..self.positional_plan()?
        };
        let catalog = Catalog::new(
            self,
            self.all_columns()
                .filter(|column| !self.ids.get(1..).unwrap_or_default().contains(column)),
        );
        let mut roles =
            Roles { source: self, catalog, taken: HashMap::new(), agreeing: Vec::new() };
        let mut describing =
            |name: &Option<String>| name.as_deref().map(|name| roles.describing(name)).transpose();
        (plan.weights, plan.groups, plan.class) = (
            describing(&selection.weights)?,
            describing(&selection.groups)?,
            describing(&selection.class)?,
        );
        let labels: Vec<ColumnId> = selection
            .labels
            .iter()
            .map(|name| self.flat(roles.catalog.first(name)?))
            .collect::<Result<_>>()?;
        let references = self.references(&roles.catalog, &selection.categorical)?;
        let mut described: HashSet<ColumnId> = self
            .ids
            .iter()
            .copied()
            .chain(plan.weights)
            .chain(plan.groups)
            .chain(plan.class)
            .collect();
        let covariates = match &selection.covariates {
            Some(list) => {
                roles.catalog.list(list, Some(0), |column| described.contains(&column))?
            }
            None => Vec::new(),
        };
        // A covariate that was named without its file must be the same in all that have it.
        let qualified = self.qualified(&roles.catalog, selection.covariates.as_deref());
        for &column in covariates.iter().filter(|column| !qualified.contains(column)) {
            roles.describing(self.name(column))?;
        }
        roles.claim(&covariates, "the covariates")?;
        described
            .extend(covariates.iter().chain(plan.agreeing.iter().chain(&roles.agreeing).flatten()));
        let sets = if selection.sets.is_empty() {
            let free = |column: &ColumnId| {
                !described.contains(column)
                    && (!labels.contains(column) || references.contains_key(column))
            };
            self.files_as_sets(free, |column| references.contains_key(&column), &mut plan.notes)?
        } else {
            let set = |(index, (name, list)): (usize, &(String, String))| {
                let in_turn = (selection.sets.len() == self.files.len()).then_some(index);
                let file = self.files.iter().position(|file| file.stem == *name).or(in_turn);
                Ok((
                    name.clone(),
                    roles.catalog.list(list, file, |column| described.contains(&column))?,
                ))
            };
            selection.sets.iter().enumerate().map(set).collect::<Result<_>>()?
        };
        sets.iter()
            .try_for_each(|(name, columns)| roles.claim(columns, &format!("set {name:?}")))?;
        if let Some(column) = references.keys().find(|column| !roles.taken.contains_key(column)) {
            return Err(DataError::Selection(format!(
                "column {:?} is declared categorical but is in no set and is no covariate; add it \
                 to one",
                self.name(*column)
            )));
        }
        // A group's number is a label, and no quantity.
        let is_label = |column: ColumnId| {
            matches!(self.info(column).kind, Kind::Text(_))
                || plan
                    .groups
                    .iter()
                    .chain(&plan.class)
                    .any(|own| self.name(*own) == self.name(column))
        };
        let term = |column: ColumnId, is_covariate: bool| match references.get(&column) {
            Some(reference) => {
                Ok(Term::Levels(self.flat(column)?, reference.iter().cloned().collect()))
            }
            None if self.info(column).is_category || is_covariate && is_label(column) => {
                Ok(Term::Levels(self.flat(column)?, Vec::new()))
            }
            None => self.numeric(column).map(Term::Number),
        };
        let blocks = sets.iter().map(|(_, columns)| (columns, false)).chain([(&covariates, true)]);
        plan.blocks = blocks
            .map(|(columns, lenient)| columns.iter().map(|&column| term(column, lenient)).collect())
            .collect::<Result<_>>()?;
        plan.weights.map(|column| self.numeric(column)).transpose()?;
        if plan.groups.is_none() && plan.dependence == Dependence::Auto {
            let is_unused = |column: &ColumnId| {
                ![plan.weights, plan.class].contains(&Some(*column))
                    && !roles.taken.contains_key(column)
            };
            let (column, note) = self.repeated_ids(self.all_columns().filter(is_unused))?.unzip();
            (plan.groups, plan.found_groups) = (column, column.is_some());
            plan.notes.extend(note);
        }
        plan.agreeing.extend(roles.agreeing);
        (plan.labels, plan.sets) = (labels, sets.len());
        Ok((plan, sets.into_iter().map(|(name, _)| name).collect()))
    }

    /// The columns of those names and ranges in a list that begin with their file's stem.
    fn qualified(&self, catalog: &Catalog, list: Option<&str>) -> HashSet<ColumnId> {
        let list = list.unwrap_or_default();
        let items = quoted_names(list).unwrap_or_else(|| list.split(',').map(Into::into).collect());
        let of_item = |item: &str| {
            let mut columns = catalog.list(item, Some(0), |_| false).unwrap_or_default();
            columns
                .retain(|column| item.starts_with(&format!("{}.", self.files[column.file].stem)));
            columns
        };
        items
            .iter()
            .map(|item| item.trim())
            .filter(|item| item.contains('.'))
            .flat_map(of_item)
            .collect()
    }

    pub(crate) fn numeric(&self, column: ColumnId) -> Result<ColumnId> {
        match &self.info(column).kind {
            Kind::Text(holds) | Kind::Nested(holds) => Err(DataError::TextColumn {
                file: self.files[column.file].name.clone(),
                column: self.name(column).into(),
                holds: holds.clone(),
            }),
            _ => Ok(column),
        }
    }

    /// Refuses a column whose cells make no labels.
    fn flat(&self, column: ColumnId) -> Result<ColumnId> {
        match &self.info(column).kind {
            Kind::Nested(holds) => Err(DataError::Selection(format!(
                "column {:?} of {} holds {holds}, which are neither numbers nor labels; leave it out",
                self.name(column),
                self.files[column.file].name
            ))),
            _ => Ok(column),
        }
    }

    /// The categorical columns, each with its reference level if one was given.
    fn references(
        &self,
        catalog: &Catalog,
        categorical: &[String],
    ) -> Result<HashMap<ColumnId, Option<String>>> {
        let mut references = HashMap::new();
        for item in categorical {
            match item.split_once('=').filter(|_| catalog.named(item).is_empty()) {
                Some((name, reference)) => {
                    drop(references.insert(catalog.first(name)?, Some(canonical(reference).into())))
                }
                None => references.extend(
                    catalog
                        .list(item, Some(0), |_| false)?
                        .into_iter()
                        .map(|column| (column, None)),
                ),
            }
        }
        Ok(references)
    }

    fn files_as_sets(
        &self,
        free: impl Fn(&ColumnId) -> bool,
        categorical: impl Fn(ColumnId) -> bool,
        notes: &mut Vec<Note>,
    ) -> Result<Vec<(String, Vec<ColumnId>)>> {
        let index = self.index_columns(
            self.all_columns().filter(|column| free(column) && !categorical(*column)),
            false,
        )?;
        let named =
            short_list(index.iter().filter(|&&column| self.is_named(column)).map(|&column| {
                format!("{} of {}", self.name(column), self.files[column.file].name)
            }));
        if !named.is_empty() {
            notes.push(Note::new(
                NoteKind::IndexColumn,
                format!("Taken to identify the rows, and not as variables: {named}."),
            ));
        }
        let index: HashSet<ColumnId> = index.into_iter().collect();
        let set = |file: usize| {
            (
                self.files[file].stem.clone(),
                self.columns_of(file)
                    .filter(|column| free(column) && !index.contains(column))
                    .collect::<Vec<_>>(),
            )
        };
        let sets: Vec<_> =
            (0..self.files.len()).map(set).filter(|(_, columns)| !columns.is_empty()).collect();
        if sets.len() < 2 {
            let columns = short_list(
                self.all_columns()
                    .filter(|&column| self.info(column).role != Role::RowCount)
                    .map(|column| crate::error::excerpt(self.name(column))),
            );
            return Err(DataError::TooFewSets { columns });
        }
        Ok(sets)
    }
}
