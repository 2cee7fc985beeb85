//! Scores and predictions for new rows.

use super::{FittedSet, Model};
use crate::error::{Degeneracy, Error, Mismatch, Result};
use crate::input::{Block, NewRows, Schema, Sets, check_cells};
use crate::labels::find_columns;
use crate::linalg::{self, Eigenpairs, product, scale_columns, scale_rows, set_product};
use crate::memory::ensure_memory;
use crate::monitor::Monitor;
use crate::pick::Pick;
use crate::threads::{chunks, fan_out};
use faer::{Mat, MatMut};
use std::borrow::Cow;
use std::ops::Range;

/// An eigenvalue of the scores' correlations below this is rounding, and is not inverted.
const SINGULAR: f64 = 1e-12;

impl Model {
    /// The scores of each set: a row for each row, and a column for each component.
    /// Where both the fit and `sets` name their variables, those are matched by name.
    ///
    /// # Errors
    /// Sets that are not those of the fit, or a value that is not finite and is not imputed.
    pub fn transform(&self, sets: &Sets) -> Result<Vec<Mat<f64>>> {
        if sets.schema.sets != self.sets.len() {
            return Err(Error::Shape(Mismatch::Sets {
                fitted: self.sets.len(),
                given: sets.schema.sets,
            }));
        }
        let (ours, theirs) = (&self.schema.blocks, &sets.schema.blocks);
        let names = |schema: &Schema| -> Vec<String> {
            schema.sets().iter().map(|set| set.name.clone()).collect()
        };
        // Sets whose names differ, as those of two files do, go by their order.
        let mut order = find_columns(&names(&self.schema), &names(&sets.schema))
            .unwrap_or_else(|_| (0..self.sets.len()).collect());
        order.extend(sets.schema.covariates().map(|_| self.sets.len()));
        let conformed =
            |(block, &given): (&Block, &usize)| block.conformed(&theirs[given], sets.views[given]);
        let copies: Vec<_> = ours.iter().zip(&order).map(conformed).collect::<Result<_>>()?;
        let view = |block: usize| match copies.get(block) {
            Some(Some(copy)) => Some(copy.into()),
            _ => order.get(block).map(|&given| sets.views[given]),
        };
        let covariates = view(self.sets.len());
        let new = (0..self.sets.len()).filter_map(|set| Some((set, view(set)?)));
        new.map(|(set, values)| self.transform_set(NewRows { set, values, covariates })).collect()
    }

    pub(crate) fn scores_of(&self, sets: &Sets, rows: Pick) -> Result<Vec<Mat<f64>>> {
        (0..self.sets.len()).map(|set| self.applied(NewRows::of(sets, set), rows, None)).collect()
    }

    /// A model that gives the scores of these components, and is good for nothing else.
    pub(crate) fn only_scoring(&self, components: Range<usize>) -> Cow<'_, Self> {
        if components.len() == self.components() {
            return Cow::Borrowed(self);
        }
        let mut model =
            Self { correlations: self.correlations[components.clone()].into(), ..self.clone() };
        for FittedSet { map, .. } in &mut model.sets {
            map.weights = map.weights.get(.., components.clone()).to_owned();
            map.intercepts = map.intercepts.get(components.clone()).unwrap_or_default().into();
        }
        Cow::Owned(model)
    }

    /// The scores of one set alone.
    ///
    /// # Errors
    /// As for [`Model::transform`].
    pub fn transform_set(&self, new: NewRows) -> Result<Mat<f64>> {
        self.applied(new, new.all(), None)
    }

    /// The least-squares prediction of the variables of set `target`, in their own units, from the
    /// scores of `from`. With all classical components it is multi-output regression.
    ///
    /// # Errors
    /// As for [`Model::transform`], or a target that the model does not have.
    pub fn predict(&self, from: NewRows, target: usize) -> Result<Mat<f64>> {
        self.applied(from, from.all(), Some(target))
    }

    /// [`Model::transform_set`] or, given a target, [`Model::predict`], into the caller's memory.
    ///
    /// # Errors
    /// As for those, or a matrix of another shape than the result's.
    pub fn apply_into(
        &self,
        new: NewRows,
        target: Option<usize>,
        into: MatMut<f64>,
        monitor: &Monitor,
    ) -> Result<()> {
        if let Some(values) = self.completed(new)? {
            return self.apply_into(
                NewRows { values: (&values).into(), ..new },
                target,
                into,
                monitor,
            );
        }
        let shape = (new.all().len(), self.result_width(new, target)?);
        if into.shape() != shape {
            return Err(Error::Shape(Mismatch::Output { needed: shape, given: into.shape() }));
        }
        self.apply(new, new.all(), target, into, monitor)
    }

    fn completed(&self, new: NewRows) -> Result<Option<Mat<f64>>> {
        self.schema.sets().get(new.set).map_or(Ok(None), |block| block.completed(new.values))
    }

    fn applied(&self, new: NewRows, rows: Pick, target: Option<usize>) -> Result<Mat<f64>> {
        if let Some(values) = self.completed(new)? {
            return self.applied(NewRows { values: (&values).into(), ..new }, rows, target);
        }
        let width = self.result_width(new, target)?;
        ensure_memory("the result", rows.len().saturating_mul(width), "pass the rows in batches")?;
        let mut result = linalg::zeros(rows.len(), width);
        self.apply(new, rows, target, result.as_mut(), &Monitor::default())?;
        Ok(result)
    }

    /// The slopes of the target's variables on a set's scores.
    fn regression(&self, set: usize, target: usize) -> Result<Mat<f64>> {
        let sets = self.sets();
        let mut slopes = sets[target].structure(set).transpose().to_owned();
        scale_columns(&mut slopes, |j| {
            self.residual_std_devs[self.schema.columns(target).start + j]
        });
        let among_scores = match (self.tags.canonical, sets[set].standardized_weights()) {
            (false, Some(weights)) => Some(product(weights.transpose(), sets[set].loadings())),
            _ => self.sets[set].score_correlations.clone(),
        };
        // Canonical scores are uncorrelated.
        let Some(among_scores) = among_scores else { return Ok(slopes) };
        let Eigenpairs { values, vectors } = linalg::eigen(among_scores.as_ref())?;
        let mut along = product(vectors.transpose(), slopes.as_ref());
        let inverse: Vec<f64> = values
            .iter()
            .map(|value| if *value > SINGULAR { value.recip() } else { 0.0 })
            .collect();
        scale_rows(&mut along, &inverse);
        Ok(product(vectors.as_ref(), along.as_ref()))
    }

    /// Checks the shapes, and returns the number of columns that come out.
    fn result_width(&self, new: NewRows, target: Option<usize>) -> Result<usize> {
        if !self.has_means {
            return Err(Error::NoMeans("scoring or predicting rows"));
        }
        new.covariates.iter().chain([&new.values]).try_for_each(|view| view.check())?;
        let sets = self.schema.sets();
        let set = |index: usize| {
            sets.get(index).ok_or_else(|| {
                Error::option("a set's index", index, format!("below {}", sets.len()))
            })
        };
        let ((rows, width), block) = (new.values.shape(), set(new.set)?);
        if width != block.width {
            return Err(Error::Shape(Mismatch::Variables {
                set: block.name.clone(),
                fitted: block.as_given().width,
                given: width,
            }));
        }
        let (expected, (height, found)) = (
            self.schema.covariate_columns().len(),
            new.covariates.map_or((rows, 0), |view| view.shape()),
        );
        if found != expected {
            return Err(Error::Shape(Mismatch::Covariates { fitted: expected, given: found }));
        }
        if height != rows {
            return Err(Error::UnequalRows {
                what: "the covariates".into(),
                rows: height,
                expected: rows,
            });
        }
        target.map_or(Ok(self.components()), |target| Ok(set(target)?.width))
    }

    fn apply(
        &self,
        new: NewRows,
        rows: Pick,
        target: Option<usize>,
        into: MatMut<f64>,
        monitor: &Monitor,
    ) -> Result<()> {
        let (width, map) = (new.values.shape().1, &self.sets[new.set].map);
        // A linear model predicts straight from the variables.
        let slopes = target.map(|target| self.regression(new.set, target)).transpose()?;
        let direct = map
            .linear()
            .zip(slopes.as_ref())
            .map(|(weights, slopes)| product(weights.as_ref(), slopes.as_ref()));
        let height = ((1 << 20) / width).clamp(16, 256);
        let cost = map.work() + (width + 8) * (into.ncols() + 8);
        let blocks = linalg::split_rows(into, chunks(rows.len(), height));
        let finite = fan_out(blocks, rows.len().saturating_mul(cost), |(block, mut into)| {
            monitor.poll()?;
            let rows = rows.part(block);
            // The buffer lies as the rows do, which makes the copy cheap.
            let mut buffer = vec![0.0; rows.len() * width];
            let mut values = match new.values.is_row_major() {
                true => MatMut::from_row_major_slice_mut(&mut buffer, rows.len(), width),
                false => MatMut::from_column_major_slice_mut(&mut buffer, rows.len(), width),
            };
            self.preparation.write_residuals(&self.schema, new, rows, values.as_mut());
            match (direct.as_ref().or(map.linear()), &slopes) {
                (Some(weights), _) => set_product(into.as_mut(), values.as_ref(), weights.as_ref()),
                // A layer may turn a value that is not finite into one that is.
                _ if !linalg::is_finite(values.as_ref()) => return Ok(false),
                (None, None) => into.copy_from(map.scores(values.as_ref())),
                (None, Some(slopes)) => set_product(
                    into.as_mut(),
                    map.scores(values.as_ref()).as_ref(),
                    slopes.as_ref(),
                ),
            }
            if let Some(target) = target {
                self.preparation.add_explained(
                    &self.schema,
                    target,
                    new.covariates,
                    rows,
                    1.0,
                    into.as_mut(),
                );
                for (column, mean) in into
                    .as_mut()
                    .col_iter_mut()
                    .zip(&self.preparation.means[self.schema.columns(target)])
                {
                    faer::zip!(column).for_each(|faer::unzip!(value)| *value += mean);
                }
            }
            Ok(linalg::is_finite(into.as_ref()))
        });
        if finite.into_iter().collect::<Result<Vec<bool>>>()?.contains(&false) {
            let bad = |value: f64| value.is_infinite() || value.is_nan() && !self.imputes();
            check_cells(&self.schema.blocks[new.set], new.values, rows, bad)?;
            self.schema.covariates().zip(new.covariates).map_or(Ok(()), |(block, view)| {
                check_cells(block, view, rows, |value| !value.is_finite())
            })?;
            return Err(Error::Degenerate(Degeneracy::ScoresOverflow));
        }
        Ok(())
    }
}
