//! The training rows, prepared for a method.

use crate::covariance::Covariance;
use crate::error::{Error, Result};
use crate::input::Sets;
use crate::layers::Layer;
use crate::linalg::{self, add_product, reciprocal, scale_columns};
use crate::moments::{CentredData, FirstMoments, Moments};
use crate::note::{Note, NoteKind, short_list};
use crate::options::Options;
use crate::prepare::Preparation;
use crate::score_sums::ScoreSums;
use faer::Mat;
use std::ops::{Deref, Range};

/// What a method works on: the [`Covariance`] of the training rows, whose methods it has, and
/// what was taken out of those rows.
///
/// A method [whitens](Covariance::whiten) each set, finds directions in the
/// [cross](Covariance::cross) matrices, and [finishes](Problem::finish) with their weights.
#[derive(Debug)]
pub struct Problem<'a> {
    covariance: Covariance<'a>,
    pub(super) preparation: Preparation,
    /// Whitens the covariates.
    covariate_weights: Mat<f64>,
}

impl<'a> Deref for Problem<'a> {
    type Target = Covariance<'a>;

    fn deref(&self) -> &Self::Target {
        &self.covariance
    }
}

impl<'a> Problem<'a> {
    /// Prepares `moments`.
    ///
    /// # Errors
    /// Too few rows, or a set in which nothing varies.
    pub fn new(moments: &'a Moments, options: &'a Options) -> Result<Self> {
        Self::of(&moments.first_moments, moments.scatter.data(), options)
    }

    pub(super) fn of(
        first_moments: &'a FirstMoments,
        data: &'a dyn CentredData,
        options: &'a Options,
    ) -> Result<Self> {
        let (schema, mut covariance) =
            (&*first_moments.schema, Covariance::new(first_moments, data, options)?);
        let (covariates, means) = (schema.covariate_columns().len(), first_moments.means());
        let (covariate_weights, slopes, unseen) = if covariance.varies(schema.sets) {
            let regression = covariance.remove_covariates()?;
            (regression.weights, Some(regression.slopes), regression.unseen)
        } else {
            (
                Mat::zeros(covariates, 0),
                None,
                (covariates > 0).then(|| Mat::identity(covariates, covariates)),
            )
        };
        if let Some(set) = (0..schema.sets).find(|&set| !covariance.varies(set)) {
            let block = &schema.blocks[set];
            let variables = short_list((0..block.width).map(|j| block.variable(j)));
            return Err(Error::ConstantSet { set: block.name.clone(), variables });
        }
        let preparation = Preparation { steps: Vec::new(), means, slopes, unseen };
        Ok(Self { covariance, preparation, covariate_weights })
    }

    /// Each class's fraction of the rows' weight.
    ///
    /// # Errors
    /// No classes, or only one.
    pub fn class_fractions(&self) -> Result<Vec<f64>> {
        match self.first_moments.classes.len() {
            0 => Err(Error::MissingClasses),
            1 => Err(Error::OneClass),
            _ => Ok(self
                .first_moments
                .classes
                .values()
                .map(|class| class.weight / self.first_moments.weight)
                .collect()),
        }
    }

    /// A set's class means, covariates removed, scaled so that their product `MᵀM` is the
    /// between-class part of the covariance: one row for each class.
    pub fn class_means(&self, set: usize) -> Mat<f64> {
        let classes: Vec<_> = self.first_moments.classes.values().collect();
        let factors: Vec<f64> =
            classes.iter().map(|class| (class.weight * self.normalizer()).sqrt()).collect();
        let means = |columns: Range<usize>| {
            Mat::from_fn(classes.len(), columns.len(), |i, j| {
                let j = columns.start + j;
                (classes[i].sum[j] / classes[i].weight - self.first_moments.offset[j]) * factors[i]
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
        let columns = residuals.col_iter_mut().zip(self.residual_std_devs(set));
        columns
            .filter(|(_, std_dev)| **std_dev == 0.0)
            .for_each(|(mut column, _)| column.fill(0.0));
        residuals
    }

    /// Standardizing and PCA, as the first layer of methods that work on the rows.
    ///
    /// # Errors
    /// [`Error::NoConvergence`].
    pub fn projection(&self, set: usize) -> Result<Layer> {
        if self.options().pca_of(set).is_none() {
            return Ok(Layer::Scale(self.scales(set)));
        }
        let weights = self.whiten(set, f64::INFINITY)?.all_weights(self);
        Ok(Layer::Affine { offsets: vec![0.0; weights.ncols()], weights })
    }

    /// Ones, then the whitened covariates: a basis of all that is removed from the sets.
    pub(crate) fn removed(&self, sets: &Sets) -> Mat<f64> {
        let mut removed = Mat::ones(sets.rows(), 1 + self.covariate_weights.ncols());
        if let Some(view) = sets.covariate_view() {
            let centred = self.preparation.centred_covariates(self.schema(), view, sets.all());
            linalg::set_product(
                removed.get_mut(.., 1..),
                centred.as_ref(),
                self.covariate_weights.as_ref(),
            );
        }
        removed
    }

    /// Sums of products of the scores that candidate `weights` give to held-out rows, with each
    /// candidate scaled to unit variance on the training rows. This is what tuning compares.
    ///
    /// # Errors
    /// [`Error::NoConvergence`].
    pub fn held_out(&self, mut weights: Vec<Mat<f64>>, held_out: &Moments) -> Result<ScoreSums> {
        for (set, weights) in weights.iter_mut().enumerate() {
            let variances = self.variances(set, weights.as_ref());
            scale_columns(weights, |k| reciprocal(variances[k].sqrt()));
        }
        let mut preparation = self.preparation.clone();
        preparation.extend_to_moments(held_out)?;
        Ok(preparation.score_sums(held_out, &weights.iter().collect::<Vec<_>>()))
    }

    pub(super) fn constant_note(&self) -> Option<Note> {
        let constant = self.schema().sets().iter().enumerate().flat_map(|(set, block)| {
            self.residual_std_devs(set)
                .iter()
                .enumerate()
                .filter(|(_, std_dev)| **std_dev == 0.0)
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
}
