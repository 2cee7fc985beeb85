//! Moments prepared for a method: covariates removed, columns scaled, sets ready to whiten.

mod assemble;
mod axes;
mod basis;
mod covariates;
mod finish;
mod fourth;
mod products;
mod whiten;

pub use basis::Basis;
pub use finish::Solution;
pub(crate) use fourth::FourthMoments;

use crate::error::Degeneracy;
use crate::linalg::{self, add_product, product, reciprocal};
use crate::moments::{InPlace, Margins};
use crate::note::{Note, NoteKind, short_list};
use crate::prepare::Preparation;
use crate::{Error, Layer, Moments, Options, Result, Schema, Sets};
use faer::{Mat, MatRef};
use products::Products;
use std::{borrow::Cow, ops::Range};

/// A column's rounding, as a multiple of its type's epsilon times its root mean square.
const ROUNDING: f64 = 4.0;

/// What the linear methods work on. For authors of estimators: a set index out of range, or a
/// matrix of the wrong shape, is a programming error.
///
/// A method [whitens](Problem::whiten) each set, finds directions in the
/// [cross](Problem::cross) matrices, and [finishes](Problem::finish) with their weights.
#[derive(Debug)]
pub struct Problem<'a> {
    margins: &'a Margins,
    options: &'a Options,
    products: Products<'a>,
    /// Rows less one, less the rank of the covariates.
    freedom: usize,
    /// Turns the products into covariances.
    unit: f64,
    std_devs: Vec<f64>,
    /// Standard deviations once covariates are removed; 0 for a column that counts as constant.
    spreads: Vec<f64>,
    /// The size below which each column's variation is only rounding.
    noise: Vec<f64>,
    preparation: Preparation,
    /// Whitens the covariates.
    covariate_weights: Mat<f64>,
}

impl<'a> Problem<'a> {
    /// Prepares `moments`.
    ///
    /// # Errors
    /// Too few rows, or a set in which nothing varies.
    pub fn new(moments: &'a Moments, options: &'a Options) -> Result<Self> {
        Self::prepared(&moments.margins, Products::Held(Cow::Borrowed(&moments.scatter)), options)
    }

    pub(crate) fn in_place(rows: &'a InPlace<'a>, options: &'a Options) -> Result<Self> {
        Self::prepared(&rows.margins, Products::InPlace(rows), options)
    }

    fn prepared(
        margins: &'a Margins,
        products: Products<'a>,
        options: &'a Options,
    ) -> Result<Self> {
        let schema = &*margins.schema;
        if margins.rows < 3 {
            return Err(Error::TooFewRows { rows: margins.rows, needed: 3 });
        }
        let unit = margins.unit(margins.rows - 1);
        let (means, std_devs) = (margins.means(), products.norms(unit.sqrt()));
        let epsilons =
            schema.blocks.iter().flat_map(|block| (0..block.width).map(|j| block.epsilon(j)));
        let noise = epsilons
            .zip(means.iter().zip(&std_devs))
            .map(|(epsilon, (mean, sd))| ROUNDING * epsilon * mean.abs().max(*sd));
        let mut problem = Self {
            margins,
            options,
            products,
            freedom: margins.rows - 1,
            unit,
            spreads: std_devs.clone(),
            noise: noise.collect(),
            preparation: Preparation { steps: Vec::new(), means, slopes: None, unseen: None },
            covariate_weights: Mat::zeros(schema.covariate_columns().len(), 0),
            std_devs,
        };
        // Beyond this range a weight, or a sum of many values, would overflow.
        if let Some(column) =
            problem.std_devs.iter().position(|sd| *sd != 0.0 && !(1e-280..1e280).contains(sd))
        {
            let name = schema
                .blocks
                .iter()
                .flat_map(|block| (0..block.width).map(|j| block.variable(j)))
                .nth(column)
                .unwrap_or_default();
            return Err(Error::Degenerate(Degeneracy::OutOfRange { variable: name.into() }));
        }
        problem.silence_constants();
        if problem.varies(schema.sets) {
            problem.remove_covariates()?;
        } else if let Some(block) = schema.covariates() {
            problem.preparation.unseen = Some(Mat::identity(block.width, block.width));
        }
        match (0..schema.sets).find(|&set| !problem.varies(set)) {
            Some(set) => {
                let block = &schema.blocks[set];
                let variables = short_list((0..block.width).map(|j| block.variable(j)));
                Err(Error::ConstantSet { set: block.name.clone(), variables })
            }
            None => Ok(problem),
        }
    }

    fn varies(&self, block: usize) -> bool {
        self.spreads[self.columns(block)].iter().any(|spread| *spread > 0.0)
    }

    fn silence_constants(&mut self) {
        for (spread, noise) in self.spreads.iter_mut().zip(&self.noise) {
            *spread = if *spread > *noise { *spread } else { 0.0 };
        }
    }

    /// The relative size under which a direction is dropped.
    fn tolerance(&self) -> f64 {
        let single = || self.schema().blocks.iter().any(|block| block.single.contains(&true));
        let squared_away = match self.margins.unguarded {
            true if single() => 1e-3,
            true => 3e-7,
            false => 0.0,
        };
        self.options.rank_tolerance.max(squared_away)
    }

    /// The names of the sets and their variables.
    pub fn schema(&self) -> &'a Schema {
        &self.margins.schema
    }

    /// The shared settings.
    pub fn options(&self) -> &'a Options {
        self.options
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.margins.rows
    }

    /// Whether the rows have weights, and no groups.
    pub(crate) fn is_only_weighted(&self) -> bool {
        self.margins.design.weighted && !self.margins.design.grouped
    }

    /// The number of rows, less one, less the rank of the covariates.
    pub fn freedom(&self) -> usize {
        self.freedom
    }

    fn columns(&self, block: usize) -> Range<usize> {
        self.schema().columns(block)
    }

    /// The standard deviations of a set's variables, covariates removed; 0 where constant.
    pub fn spreads(&self, set: usize) -> &[f64] {
        &self.spreads[self.columns(set)]
    }

    /// What takes a set's variables to the units in which penalties act; 0 where constant.
    pub fn scales(&self, set: usize) -> Vec<f64> {
        self.scales_if(set, self.options.standardize)
    }

    fn scales_if(&self, set: usize, standardize: bool) -> Vec<f64> {
        let scale =
            |spread: &f64| if standardize { reciprocal(*spread) } else { f64::from(*spread > 0.0) };
        self.spreads(set).iter().map(scale).collect()
    }

    /// `S[set, other] · weights`: the covariances of a set's variables with scores of `other`.
    pub fn covariances(&self, set: usize, other: usize, weights: MatRef<f64>) -> Mat<f64> {
        let (own, other) = (self.columns(set), self.columns(other));
        let mut result = match self.products.gram() {
            Some(gram) => product(gram.get(own, other), weights),
            None => self.products.pull(own, self.products.image(other, weights).as_ref()),
        };
        result *= self.unit;
        result
    }

    /// What turns a sum of weighted products of rows into a covariance.
    pub fn unit(&self) -> f64 {
        self.unit
    }

    /// Each class's share of the rows' weight.
    ///
    /// # Errors
    /// No classes, or only one.
    pub fn class_shares(&self) -> Result<Vec<f64>> {
        match self.margins.classes.len() {
            0 => Err(Error::MissingClasses),
            1 => Err(Error::OneClass),
            _ => Ok(self
                .margins
                .classes
                .values()
                .map(|class| class.weight / self.margins.weight)
                .collect()),
        }
    }

    /// A set's class means, covariates removed, scaled so that their product `MᵀM` is the
    /// between-class part of the covariance: one row for each class.
    pub fn class_means(&self, set: usize) -> Mat<f64> {
        let classes: Vec<_> = self.margins.classes.values().collect();
        let factors: Vec<f64> =
            classes.iter().map(|class| (class.weight * self.unit).sqrt()).collect();
        let means = |columns: Range<usize>| {
            Mat::from_fn(classes.len(), columns.len(), |i, j| {
                let j = columns.start + j;
                (classes[i].sum[j] / classes[i].weight - self.margins.offset[j]) * factors[i]
            })
        };
        let mut result = means(self.columns(set));
        if let Some(slopes) = &self.preparation.slopes {
            let covariates = means(self.schema().covariate_columns());
            add_product(
                result.as_mut(),
                covariates.as_ref(),
                slopes.get(.., self.columns(set)),
                -1.0,
            );
        }
        result
    }

    /// Some rows of a set, centred and with covariates removed; 0 where a column is constant.
    pub fn residuals(&self, sets: &Sets, set: usize, rows: Range<usize>) -> Mat<f64> {
        let mut residuals = self.preparation.residuals(sets, set, rows.into());
        let columns = residuals.col_iter_mut().zip(self.spreads(set));
        columns.filter(|(_, spread)| **spread == 0.0).for_each(|(mut column, _)| column.fill(0.0));
        residuals
    }

    /// Standardizing and PCA, as the first layer of methods that work on the rows.
    ///
    /// # Errors
    /// [`Error::NoConvergence`].
    pub fn projection(&self, set: usize) -> Result<Layer> {
        if self.options.pca_of(set).is_none() {
            return Ok(Layer::Scale(self.scales(set)));
        }
        let weights = self.whiten(set, f64::INFINITY)?.all_weights(self);
        Ok(Layer::Affine { offsets: vec![0.0; weights.ncols()], weights })
    }

    /// `Σ r²` over all pairs of different variables in a set.
    pub fn squared_correlations(&self, set: usize) -> f64 {
        let scale = self.scales_if(set, true);
        let live = scale.iter().filter(|scale| **scale > 0.0).count();
        (self.smaller_gram(set, &scale).squared_norm_l2() - live as f64).max(0.0)
    }

    fn constant_note(&self) -> Option<Note> {
        let constant = self.schema().sets().iter().enumerate().flat_map(|(set, block)| {
            self.spreads(set)
                .iter()
                .enumerate()
                .filter(|(_, spread)| **spread == 0.0)
                .map(|(j, _)| block.variable(j))
        });
        let names = short_list(constant);
        let cause = if self.preparation.slopes.is_some() {
            "Constant once covariates are removed"
        } else {
            "Constant"
        };
        (!names.is_empty()).then(|| {
            Note::new(NoteKind::ConstantColumn, format!("{cause}, and so given weight 0: {names}."))
        })
    }

    /// Refuses two unpenalized sets, each given with its rank, that the rows cannot tell apart.
    ///
    /// # Errors
    /// [`Error::TooManyVariables`].
    pub fn check_room(&self, sets: [(usize, usize); 2]) -> Result<()> {
        if sets[0].1 + sets[1].1 <= self.freedom {
            return Ok(());
        }
        // A rank that the rows cut short says little, so name the width then.
        let [p, q] = sets
            .map(|(set, rank)| if rank < self.freedom { rank } else { self.columns(set).len() });
        let rows = self.margins.rows;
        Err(Error::TooManyVariables {
            rows,
            variables: format!("{p} + {q}"),
            needed: p + q + rows - self.freedom,
        })
    }

    /// The covariances between the coordinates of two bases.
    pub fn cross(&self, a: &Basis, b: &Basis) -> Mat<f64> {
        let Some(gram) = self.products.gram() else {
            return product(a.scores.transpose(), b.scores.as_ref());
        };
        let block = gram.get(self.columns(b.set), self.columns(a.set));
        let mut cross = b.coordinates(self, a.coordinates(self, block).transpose());
        linalg::scale_columns(&mut cross, |_| self.unit);
        cross
    }
}
