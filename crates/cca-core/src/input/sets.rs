//! The input of a fit.

use super::{Block, Schema, View};
use crate::error::{Error, Mismatch, Result};
use crate::labels::{Label, canonical, label_key};
use crate::pick::Pick;
use crate::sampling::{Dependence, Given, Sampling, group_key};
use faer::{MatMut, prelude::ReborrowMut};
use fnv::FnvHashMap;
use std::borrow::Cow;
use std::hash::Hash;
use std::sync::Arc;

/// Two or more sets of variables, measured on the same rows, and what goes with each row.
///
/// ```
/// # let x: Vec<Vec<f64>> = (0..60).map(|i| vec![f64::from(i), f64::from(i * i % 11)]).collect();
/// # let y: Vec<Vec<f64>> = (0..60).map(|i| vec![f64::from(i + i % 7), f64::from(i % 5)]).collect();
/// use cca_core::Sets;
///
/// let age: Vec<f64> = (0..60).map(|row| f64::from(20 + row % 30)).collect();
/// let sets = Sets::pair(&x, &y)?.covariates(&age)?.groups((0..60).map(|row| row / 3))?;
/// assert_eq!(sets.rows(), 60);
/// # Ok::<(), cca_core::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Sets<'a> {
    pub(crate) schema: Arc<Schema>,
    /// One for each of the schema's blocks.
    pub(crate) views: Vec<View<'a>>,
    pub(crate) sampling: Sampling<'a>,
}

impl<'a> Sets<'a> {
    /// Two sets, called `x` and `y`.
    ///
    /// # Errors
    /// An empty set, or unequal row counts.
    pub fn pair(x: impl Into<View<'a>>, y: impl Into<View<'a>>) -> Result<Self> {
        Self::new([x.into(), y.into()])
    }

    /// Two or more sets, named as by [`Schema::numbered`].
    ///
    /// # Errors
    /// Fewer than two sets, an empty set, or unequal row counts.
    pub fn new(sets: impl IntoIterator<Item = impl Into<View<'a>>>) -> Result<Self> {
        let views: Vec<View> = sets.into_iter().map(Into::into).collect();
        let widths: Vec<usize> = views.iter().map(|view| view.shape().1).collect();
        Self::with_schema(Schema::numbered(&widths)?, views)
    }

    /// Named sets and covariates: one view for each block of the schema.
    ///
    /// # Errors
    /// Views that do not match the schema, or unequal row counts.
    pub fn with_schema(schema: impl Into<Arc<Schema>>, views: Vec<View<'a>>) -> Result<Self> {
        views.iter().try_for_each(View::check)?;
        let mut schema = schema.into();
        let widths = views.iter().map(|view| view.shape().1);
        if !widths.clone().eq(schema.blocks.iter().map(Block::width)) {
            return Err(Error::Shape(Mismatch::Names {
                found: widths.collect(),
                named: schema.blocks.iter().map(Block::width).collect(),
            }));
        }
        for (index, view) in views.iter().enumerate() {
            let (rows, width) = view.shape();
            if rows != views[0].shape().0 {
                let what = format!("{:?}", schema.blocks[index].name);
                return Err(Error::UnequalRows { what, rows, expected: views[0].shape().0 });
            }
            if matches!(view, View::F32(_)) {
                Arc::make_mut(&mut schema).blocks[index].single = vec![true; width];
            }
        }
        Ok(Self { schema, views, sampling: Sampling::default() })
    }

    /// Sets that stand side by side in one matrix, in the schema's order.
    ///
    /// # Errors
    /// A matrix whose width is not the schema's.
    pub fn side_by_side(schema: impl Into<Arc<Schema>>, all: impl Into<View<'a>>) -> Result<Self> {
        let (schema, all) = (schema.into(), all.into());
        if all.shape().1 != schema.width() {
            return Self::with_schema(schema, vec![all]);
        }
        let views =
            (0..schema.blocks.len()).map(|block| all.columns(schema.columns(block))).collect();
        Self::with_schema(schema, views)
    }

    /// Names a set, counted from 0, and its variables. Reports show the names, and new rows that
    /// have names are matched by them. Past the last set come the covariates.
    ///
    /// ```
    /// # use cca_core::Sets;
    /// let (x, y) = ([[39.1, 18.7], [46.5, 17.9], [50.0, 15.2]], [[3750.0], [3500.0], [5700.0]]);
    /// let sets = Sets::pair(&x, &y)?.named(0, "bill", ["length", "depth"])?.named(1, "body", ["mass"])?;
    /// assert_eq!(sets.schema().sets()[0].variable(1), "depth");
    /// # Ok::<(), cca_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// No such set, another number of names than it has variables, or a name given twice.
    pub fn named(
        self,
        set: usize,
        name: impl Into<String>,
        variables: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<Self> {
        let (mut blocks, new) = (self.schema.blocks.clone(), Block::new(name, variables));
        let mut seen = std::collections::HashSet::new();
        if let Some(column) = new.variables.iter().find(|name| !seen.insert(*name)) {
            return Err(Mismatch::RepeatedColumn { column: column.clone() }.into());
        }
        let past = || Error::option("a set's index", set, format!("below {}", self.views.len()));
        let block = blocks.get_mut(set).ok_or_else(past)?;
        *block = new.with_single_precision(block.single.clone());
        let covariates = blocks.split_off(self.schema.sets).pop();
        let Self { schema, views, .. } =
            Self::with_schema(Schema::new(blocks, covariates)?, self.views)?;
        Ok(Self { schema, views, ..self })
    }

    /// Variables to partial out of every set, which makes this partial CCA.
    ///
    /// # Errors
    /// Unequal row counts.
    pub fn covariates(mut self, covariates: impl Into<View<'a>>) -> Result<Self> {
        let view = covariates.into();
        let schema = Schema::new(
            self.schema.sets().to_vec(),
            Some(Block::numbered("covariate", view.shape().1)),
        )?;
        self.views.truncate(schema.sets);
        self.views.extend(schema.covariates().map(|_| view));
        let Self { schema, views, .. } = Self::with_schema(schema, self.views)?;
        Ok(Self { schema, views, ..self })
    }

    /// Relative row weights. Rows of weight 0 are left out.
    ///
    /// # Errors
    /// A negative or non-finite weight, or unequal row counts.
    pub fn weights(self, weights: impl Into<Cow<'a, [f64]>>) -> Result<Self> {
        let weights = weights.into();
        self.check_rows("the list of weights", weights.len())?;
        if let Some(row) = weights.iter().position(|weight| !(0.0..f64::INFINITY).contains(weight))
        {
            return Err(Error::InvalidWeight { row: row + 1, value: weights[row] });
        }
        Ok(Self { sampling: Sampling { weights: Some(weights), ..self.sampling }, ..self })
    }

    /// Labels of rows that belong together (a subject's visits, a family), and so stay together
    /// in every resample.
    ///
    /// # Errors
    /// Unequal row counts.
    pub fn groups(self, labels: impl IntoIterator<Item = impl Hash>) -> Result<Self> {
        let keys: Vec<u64> = labels.into_iter().map(group_key).collect();
        self.check_rows("the list of groups", keys.len())?;
        Ok(Self { sampling: Sampling { groups: Some(keys.into()), ..self.sampling }, ..self })
    }

    /// Says whether neighbouring rows are alike. By default the checks and tuning find that out,
    /// unless there are groups.
    #[must_use]
    pub fn dependence(self, dependence: Dependence) -> Self {
        Self { sampling: Sampling { dependence, ..self.sampling }, ..self }
    }

    /// The numbers by which notes name the rows, such as their places in a file. By default they
    /// count from 1.
    ///
    /// # Errors
    /// Unequal row counts.
    pub fn row_numbers(self, numbers: impl Into<Cow<'a, [u64]>>) -> Result<Self> {
        let numbers = numbers.into();
        self.check_rows("the list of row numbers", numbers.len())?;
        Ok(Self { sampling: Sampling { numbers: Some(numbers), ..self.sampling }, ..self })
    }

    /// Your own folds for cross-validation: each has its training rows and its held-out rows,
    /// counted from 0. A fold that holds a row out again begins a new repeat.
    ///
    /// # Errors
    /// An empty list, a row that does not exist, or one that is twice in a fold.
    pub fn folds(self, folds: impl IntoIterator<Item = (Vec<usize>, Vec<usize>)>) -> Result<Self> {
        let rows = self.rows();
        self.giving(|given| given.with_splits(folds.into_iter().collect(), rows))
    }

    /// Your own permutations, with which the permutation test is then run. Each lists all rows in a
    /// new order, counted from 0 or from 1.
    ///
    /// # Errors
    /// A list that is no permutation of the rows, or none that moves a row.
    pub fn permutations(self, permutations: impl IntoIterator<Item = Vec<usize>>) -> Result<Self> {
        let rows = self.rows();
        self.giving(|given| given.with_permutations(permutations.into_iter().collect(), rows))
    }

    fn giving(mut self, add: impl FnOnce(Given) -> Result<Given>) -> Result<Self> {
        let earlier = self.sampling.given.take().map(Arc::unwrap_or_clone);
        self.sampling.given = Some(Arc::new(add(earlier.unwrap_or_default())?));
        Ok(self)
    }

    /// Class labels, for the methods that use them. Resamples are stratified by class.
    ///
    /// # Errors
    /// Unequal row counts.
    pub fn classes(self, labels: impl IntoIterator<Item = impl Label>) -> Result<Self> {
        let (mut levels, mut seen) = (Vec::<String>::new(), FnvHashMap::<String, usize>::default());
        let mut code = |label: &str| {
            seen.get(label).copied().unwrap_or_else(|| {
                seen.insert(label.into(), levels.len());
                levels.push(label.into());
                levels.len() - 1
            })
        };
        let codes: Vec<usize> = labels.into_iter().map(|label| code(&label.text())).collect();
        self.coded_classes(codes, &levels)
    }

    /// Class labels as a factor holds them: for each row, an index into `levels`.
    ///
    /// # Errors
    /// Unequal row counts, or an index past the levels.
    pub fn coded_classes(
        self,
        codes: impl IntoIterator<Item = usize>,
        levels: &[impl Label],
    ) -> Result<Self> {
        let of_level: Vec<u64> = levels.iter().map(label_key).collect();
        let key = |code: usize| {
            let past = || Error::option("a class's index", code, format!("below {}", levels.len()));
            of_level.get(code).copied().ok_or_else(past)
        };
        let keys: Vec<u64> = codes.into_iter().map(key).collect::<Result<_>>()?;
        self.check_rows("the list of classes", keys.len())?;
        let labels = levels.iter().map(|level| canonical(&level.text()).into());
        let class_labels = Some(Arc::new(of_level.into_iter().zip(labels).collect()));
        let sampling = Sampling { classes: Some(keys.into()), class_labels, ..self.sampling };
        Ok(Self { sampling, ..self })
    }

    fn check_rows(&self, what: &str, rows: usize) -> Result<()> {
        let expected = self.rows();
        if rows == expected {
            Ok(())
        } else {
            Err(Error::UnequalRows { what: what.into(), rows, expected })
        }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.views[0].shape().0
    }

    /// The names of the sets and their variables.
    pub fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    /// The sets' values, then the covariates'.
    pub fn views(&self) -> &[View<'a>] {
        &self.views
    }

    /// Whether class labels were given.
    pub fn has_classes(&self) -> bool {
        self.sampling.classes.is_some()
    }

    /// The weight of a row: 1 where none were given.
    #[inline]
    pub fn weight(&self, row: usize) -> f64 {
        self.sampling.weight(row)
    }

    pub(crate) fn all(&self) -> Pick<'static> {
        Pick::Run(0, self.rows())
    }

    /// About how many multiplications a fit takes.
    pub(crate) fn work(&self) -> usize {
        let (rows, width) = (self.rows(), self.schema.width());
        rows.saturating_mul(width).saturating_mul(rows.min(width))
    }

    pub(crate) fn covariate_view(&self) -> Option<View<'a>> {
        self.views.get(self.schema.sets).copied()
    }

    /// The same, without a copy of the weights and labels.
    pub(crate) fn borrowed(&self) -> Sets<'_> {
        Sets {
            schema: self.schema.clone(),
            views: self.views.clone(),
            sampling: self.sampling.borrowed(),
        }
    }

    /// The rows of each fold on which settings are tuned, for methods that work on the rows.
    ///
    /// # Errors
    /// Fewer than two groups.
    pub fn tuning_folds(&self, seed: u64) -> Result<Vec<Vec<usize>>> {
        self.sampling.split_for_tuning(self.all(), seed)
    }

    /// Runs `job` on the rows of positive weight.
    pub(crate) fn on_weighted_rows<T>(&self, job: impl FnOnce(Pick) -> T) -> T {
        if !self.sampling.has_weightless_rows() {
            return job(self.all());
        }
        job(Pick::List(&(0..self.rows()).filter(|&row| self.weight(row) > 0.0).collect::<Vec<_>>()))
    }

    /// The same rows, weights and labels with other values, one view for each block of `schema`.
    ///
    /// # Errors
    /// As for [`Sets::with_schema`].
    pub fn with_values<'b>(
        &'b self,
        schema: Arc<Schema>,
        views: Vec<View<'b>>,
    ) -> Result<Sets<'b>> {
        let sets = Sets::with_schema(schema, views)?;
        self.check_rows("the new values", sets.rows())?;
        Ok(Sets { sampling: self.sampling.borrowed(), ..sets })
    }

    /// Writes the picked rows of all blocks, side by side and less `shift`, to `into`.
    pub(crate) fn copy_shifted(&self, rows: Pick, shift: &[f64], mut into: MatMut<f64>) {
        for (block, view) in self.views.iter().enumerate() {
            let columns = self.schema.columns(block);
            view.copy_shifted(rows, &shift[columns.clone()], into.rb_mut().get_mut(.., columns));
        }
    }

    /// Finds the first cell in the picked rows that `bad` objects to.
    pub(crate) fn check_cells(&self, rows: Pick, bad: impl Fn(f64) -> bool) -> Result<()> {
        self.schema
            .blocks
            .iter()
            .zip(&self.views)
            .try_for_each(|(block, view)| check_cells(block, *view, rows, &bad))
    }
}

pub(crate) fn check_cells(
    block: &Block,
    view: View,
    rows: Pick,
    bad: impl Fn(f64) -> bool,
) -> Result<()> {
    for row in rows.iter() {
        if let Some(column) = (0..block.width).find(|&column| bad(view.get(row, column))) {
            return Err(Error::NonFinite {
                set: block.name.clone(),
                variable: block.variable(column).into_owned(),
                row: row + 1,
                value: view.get(row, column),
            });
        }
    }
    Ok(())
}
