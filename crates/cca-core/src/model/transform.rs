//! Scores and predictions for new rows.

use super::{Model, ScoreMap};
use crate::input::{Pick, check_cells};
use crate::linalg::{self, Eigenpairs, product, scale_columns, scale_rows, set_product};
use crate::threads::{chunks, fan_out};
use crate::{Error, Result, Sets, View};
use faer::{Mat, MatMut, MatRef};

/// New rows of one set, with their covariates if the model has any.
#[derive(Debug, Clone, Copy)]
pub struct NewRows<'a> {
    /// Which set, counted from 0.
    pub set: usize,
    /// Its variables, in the order of the fit.
    pub values: View<'a>,
    /// The covariates of the same rows.
    pub covariates: Option<View<'a>>,
}

impl<'a> NewRows<'a> {
    /// Rows of the set with this index.
    pub fn new(set: usize, values: impl Into<View<'a>>) -> Self {
        Self { set, values: values.into(), covariates: None }
    }

    /// Adds their covariates.
    #[must_use]
    pub fn covariates(self, covariates: impl Into<View<'a>>) -> Self {
        Self { covariates: Some(covariates.into()), ..self }
    }

    fn of(sets: &Sets<'a>, set: usize) -> Self {
        Self { set, values: sets.views[set], covariates: sets.covariate_view() }
    }
}

impl Model {
    /// The scores of each set: a row for each row, and a column for each component.
    ///
    /// # Errors
    /// Sets that are not those of the fit, or a value that is not finite and is not imputed.
    pub fn transform(&self, sets: &Sets) -> Result<Vec<Mat<f64>>> {
        if sets.schema.sets != self.sets.len() {
            return Err(Error::Shape(format!(
                "the model has {} sets but {} were given",
                self.sets.len(),
                sets.schema.sets
            )));
        }
        self.scores_of(sets, sets.all())
    }

    pub(crate) fn scores_of(&self, sets: &Sets, rows: Pick) -> Result<Vec<Mat<f64>>> {
        (0..self.sets.len()).map(|set| self.scores(NewRows::of(sets, set), rows)).collect()
    }

    /// The scores of one set alone.
    ///
    /// # Errors
    /// As for [`Model::transform`].
    pub fn transform_set(&self, new: NewRows) -> Result<Mat<f64>> {
        self.scores(new, (0..new.values.shape().0).into())
    }

    /// The least-squares prediction of the variables of set `target`, in their own units, from the
    /// scores of `from`. With all classical components it is multi-output regression.
    ///
    /// # Errors
    /// As for [`Model::transform`], or a target that the model does not have.
    pub fn predict(&self, from: NewRows, target: usize) -> Result<Mat<f64>> {
        self.check_set(target)?;
        let scores = self.transform_set(from)?;
        let columns = self.schema.columns(target);
        let mut slopes = self.regression(from.set, self.sets()[target].structure(from.set))?;
        scale_columns(&mut slopes, |j| self.spreads[columns.start + j]);
        let mut values = product(scores.as_ref(), slopes.as_ref());
        self.centring.add_explained(
            &self.schema,
            target,
            from.covariates,
            (0..scores.nrows()).into(),
            1.0,
            &mut values,
        );
        for (j, mean) in self.centring.means[columns].iter().enumerate() {
            values.col_as_slice_mut(j).iter_mut().for_each(|value| *value += mean);
        }
        Ok(values)
    }

    /// The slopes of standardized variables on a set's scores, from their correlations with them.
    fn regression(&self, set: usize, correlations: MatRef<f64>) -> Result<Mat<f64>> {
        let fit = self.sets()[set];
        let among_scores = match (&self.spectrum, fit.standardized_weights()) {
            (None, Some(weights)) => Some(product(weights.transpose(), fit.loadings())),
            _ => self.sets[set].score_correlations.clone(),
        };
        // Classical scores are uncorrelated.
        let Some(among_scores) = among_scores else {
            return Ok(correlations.transpose().to_owned());
        };
        let Eigenpairs { values, vectors } = linalg::eigen(among_scores.as_ref())?;
        let mut along = product(vectors.transpose(), correlations.transpose());
        let inverse: Vec<f64> =
            values.iter().map(|value| if *value > 1e-12 { value.recip() } else { 0.0 }).collect();
        scale_rows(&mut along, &inverse);
        Ok(product(vectors.as_ref(), along.as_ref()))
    }

    fn check_set(&self, set: usize) -> Result<()> {
        let sets = self.sets.len();
        if set < sets {
            Ok(())
        } else {
            Err(Error::option("a set's index", set, format!("below {sets}")))
        }
    }

    fn check_shapes(&self, new: NewRows) -> Result<()> {
        self.check_set(new.set)?;
        let ((rows, width), block) = (new.values.shape(), &self.schema.blocks[new.set]);
        if width != block.width {
            return Err(Error::Shape(format!(
                "set {:?} was fitted with {} variables but {width} were given",
                block.name, block.width
            )));
        }
        let (expected, (height, found)) = (
            self.schema.covariate_columns().len(),
            new.covariates.map_or((rows, 0), |view| view.shape()),
        );
        if found != expected {
            return Err(Error::Shape(format!(
                "the model was fitted with {expected} covariates but {found} were given"
            )));
        }
        if height != rows {
            return Err(Error::UnequalRows {
                what: "the covariates".into(),
                rows: height,
                expected: rows,
            });
        }
        Ok(())
    }

    fn scores(&self, new: NewRows, rows: Pick) -> Result<Mat<f64>> {
        self.check_shapes(new)?;
        let (width, count) = (new.values.shape().1, self.components());
        let map = &self.sets[new.set].map;
        let height = ((1 << 20) / width).clamp(16, 256);
        let mut scores = Mat::zeros(rows.len(), count);
        let blocks = row_blocks(scores.as_mut(), height);
        let cost = if let ScoreMap::Kernel(map) = map {
            64 * map.landmarks.nrows()
        } else {
            width * (count + 8)
        };
        let finite = fan_out(
            blocks.into_iter().zip(chunks(rows.len(), height)),
            rows.len() * cost,
            |(mut into, block)| {
                let values = self.centring.residuals(
                    &self.schema,
                    new.set,
                    new.values,
                    new.covariates,
                    rows.part(block),
                );
                match map {
                    ScoreMap::Linear(weights) => {
                        set_product(into.as_mut(), values.as_ref(), weights.as_ref())
                    }
                    ScoreMap::Kernel(_) if !values.is_all_finite() => return false,
                    ScoreMap::Kernel(map) => into.copy_from(map.scores(values)),
                }
                into.is_all_finite()
            },
        );
        if finite.contains(&false) {
            let bad = |value: f64| value.is_infinite() || value.is_nan() && !self.imputes();
            check_cells(&self.schema.blocks[new.set], new.values, rows, bad)?;
            self.schema
                .covariates()
                .zip(new.covariates)
                .map_or(Ok(()), |(block, view)| check_cells(block, view, rows, bad))?;
            return Err(Error::Degenerate("some rows lie so far from the training rows that their scores overflow; check their units".into()));
        }
        Ok(scores)
    }
}

/// A matrix in blocks of `height` rows.
fn row_blocks(matrix: MatMut<f64>, height: usize) -> Vec<MatMut<f64>> {
    let (mut blocks, mut rest) = (Vec::new(), matrix);
    while rest.nrows() > 0 {
        let rows = height.min(rest.nrows());
        let (block, below) = rest.split_at_row_mut(rows);
        blocks.push(block);
        rest = below;
    }
    blocks
}
