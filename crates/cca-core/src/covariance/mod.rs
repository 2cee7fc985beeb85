//! The covariances of the training rows, and the whitening of each set.

mod axes;
mod basis;
mod partial;
mod scores;
mod whiten;

pub use basis::Basis;
pub(crate) use scores::Scored;

use crate::error::{Degeneracy, Error, Result};
use crate::input::Schema;
use crate::linalg::{self, product, reciprocal};
use crate::moments::{CentredData, FirstMoments, Scaled, Scatter};
use crate::options::Options;
use faer::{Mat, MatRef};
use std::ops::Range;

/// A column's rounding, as a multiple of its type's epsilon times its root mean square.
const ROUNDING: f64 = 4.0;
/// Beyond these standard deviations, a weight or a sum of many values would overflow.
const REPRESENTABLE: Range<f64> = 1e-280..1e280;
/// A matrix from elsewhere has squared away directions below some times the root of its epsilon:
/// in double precision, and in single.
const LOST_TO_SQUARING: [f64; 2] = [3e-7, 1e-3];

/// The covariance matrix `S` of all sets, with covariates removed. It is not formed for wide data.
///
/// A set index out of range, or a matrix of the wrong shape, is a programming error.
#[derive(Debug)]
pub struct Covariance<'a> {
    pub(crate) first_moments: &'a FirstMoments,
    options: &'a Options,
    centred: &'a dyn CentredData,
    /// What is left of that once covariates are removed.
    residuals: Option<Scatter>,
    /// Rows less one, less the rank of the covariates.
    degrees_of_freedom: usize,
    /// Turns the products into covariances.
    normalizer: f64,
    pub(crate) std_devs: Vec<f64>,
    /// Standard deviations once covariates are removed; 0 for a column that counts as constant.
    pub(crate) residual_std_devs: Vec<f64>,
    /// The size below which each column's variation is only rounding.
    noise: Vec<f64>,
}

impl<'a> Covariance<'a> {
    /// With the covariates still in.
    pub(crate) fn new(
        first_moments: &'a FirstMoments,
        centred: &'a dyn CentredData,
        options: &'a Options,
    ) -> Result<Self> {
        let schema = &*first_moments.schema;
        if first_moments.rows < 3 {
            return Err(Error::TooFewRows { rows: first_moments.rows, needed: 3 });
        }
        let normalizer = first_moments.normalizer(first_moments.rows - 1);
        let std_devs = centred.norms(normalizer.sqrt());
        let columns =
            || schema.blocks.iter().flat_map(|block| (0..block.width).map(move |j| (block, j)));
        let beyond = |(_, sd): &(_, &f64)| **sd != 0.0 && !REPRESENTABLE.contains(sd);
        if let Some(((block, j), _)) = columns().zip(&std_devs).find(beyond) {
            return Err(Degeneracy::OutOfRange { variable: block.variable(j).into() }.into());
        }
        let noise = columns().enumerate().map(|(at, (block, j))| {
            let mean = first_moments.origin[at] + first_moments.offset[at];
            ROUNDING * block.epsilon(j) * mean.abs().max(std_devs[at])
        });
        let mut covariance = Self {
            first_moments,
            options,
            centred,
            residuals: None,
            degrees_of_freedom: first_moments.rows - 1,
            normalizer,
            residual_std_devs: std_devs.clone(),
            noise: noise.collect(),
            std_devs,
        };
        covariance.silence_constants();
        Ok(covariance)
    }

    fn data(&self) -> &dyn CentredData {
        self.residuals.as_ref().map_or(self.centred, Scatter::data)
    }

    fn scaled<'b>(&self, set: usize, scale: &'b [f64]) -> Scaled<'b> {
        Scaled { columns: self.columns(set), scale, normalizer: self.normalizer }
    }

    pub(crate) fn varies(&self, block: usize) -> bool {
        self.residual_std_devs[self.columns(block)].iter().any(|std_dev| *std_dev > 0.0)
    }

    fn silence_constants(&mut self) {
        for (std_dev, noise) in self.residual_std_devs.iter_mut().zip(&self.noise) {
            *std_dev = if *std_dev > *noise { *std_dev } else { 0.0 };
        }
    }

    /// The relative size under which a direction is dropped.
    fn tolerance(&self) -> f64 {
        let single = || self.schema().blocks.iter().any(|block| block.single.contains(&true));
        let lost = if self.first_moments.unguarded {
            LOST_TO_SQUARING[usize::from(single())]
        } else {
            0.0
        };
        self.options.rank_tolerance.max(lost)
    }

    /// The names of the sets and their variables.
    pub fn schema(&self) -> &'a Schema {
        &self.first_moments.schema
    }

    /// The shared settings.
    pub fn options(&self) -> &'a Options {
        self.options
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.first_moments.rows
    }

    /// The number of rows, less one, less the rank of the covariates.
    pub fn degrees_of_freedom(&self) -> usize {
        self.degrees_of_freedom
    }

    pub(crate) fn columns(&self, block: usize) -> Range<usize> {
        self.schema().columns(block)
    }

    /// The standard deviations of a set's variables, covariates removed; 0 where constant.
    pub fn residual_std_devs(&self, set: usize) -> &[f64] {
        &self.residual_std_devs[self.columns(set)]
    }

    /// What takes a set's variables to the units in which penalties act; 0 where constant.
    pub fn scales(&self, set: usize) -> Vec<f64> {
        self.scales_if(set, self.options.standardize)
    }

    pub(crate) fn scales_if(&self, set: usize, standardize: bool) -> Vec<f64> {
        let scale = |std_dev: &f64| {
            if standardize { reciprocal(*std_dev) } else { f64::from(*std_dev > 0.0) }
        };
        self.residual_std_devs(set).iter().map(scale).collect()
    }

    /// `S[set, other] · weights`: the covariances of a set's variables with scores of `other`.
    pub fn covariances(&self, set: usize, other: usize, weights: MatRef<f64>) -> Mat<f64> {
        let mut result =
            self.data().cross_products(self.columns(set), (self.columns(other), weights));
        result *= self.normalizer;
        result
    }

    /// The variance of the scores that each column of `weights` gives to a set.
    pub fn variances(&self, set: usize, weights: MatRef<f64>) -> Vec<f64> {
        let (terms, data) = ([(self.columns(set), weights)], self.data());
        let scores = data.apply(self.columns(set), weights);
        (0..weights.ncols())
            .map(|k| data.inner(&terms, &scores, &scores, k) * self.normalizer)
            .collect()
    }

    /// What turns a sum of weighted products of rows into a covariance: `1/(n − 1)` for plain rows.
    pub fn normalizer(&self) -> f64 {
        self.normalizer
    }

    /// `Σ r²` over all pairs of different variables in a set.
    pub fn squared_correlations(&self, set: usize) -> f64 {
        let scale = self.scales_if(set, true);
        let live = scale.iter().filter(|scale| **scale > 0.0).count();
        (self.smaller_gram(set, &scale).squared_norm_l2() - live as f64).max(0.0)
    }

    /// Refuses two unpenalized sets, each given with its rank, that the rows cannot tell apart.
    ///
    /// # Errors
    /// [`Error::TooManyVariables`].
    pub fn check_room(&self, sets: [(usize, usize); 2]) -> Result<()> {
        if sets[0].1 + sets[1].1 <= self.degrees_of_freedom {
            return Ok(());
        }
        // A rank that the rows cut short says little, so name the width then.
        let [p, q] =
            sets.map(
                |(set, rank)| {
                    if rank < self.degrees_of_freedom { rank } else { self.columns(set).len() }
                },
            );
        let rows = self.first_moments.rows;
        Err(Error::TooManyVariables {
            rows,
            variables: format!("{p} + {q}"),
            needed: p + q + rows - self.degrees_of_freedom,
        })
    }

    /// The covariances between the coordinates of two bases.
    pub fn cross(&self, a: &Basis, b: &Basis) -> Mat<f64> {
        let Some(gram) = self.data().gram() else {
            return product(a.scores.transpose(), b.scores.as_ref());
        };
        let block = gram.get(self.columns(b.set), self.columns(a.set));
        let mut cross = b.coordinates(self, a.coordinates(self, block).transpose());
        linalg::scale_columns(&mut cross, |_| self.normalizer);
        cross
    }
}
