//! Rows in memory, with their labels still aligned.

use crate::{Result, limits};
use cca_core::faer::Mat;
use cca_core::{Block, Dependence, Model, Moments, NewRows, Schema, Sets, View};
use std::sync::Arc;

/// A cell of a label column; `None` where it is empty.
pub type Label = Option<Box<str>>;

/// Some or all rows of a [`Dataset`](crate::Dataset).
///
/// ```
/// # let frame = cca_data::polars::df!("a" => [1.5, 2.5, 4.0, 3.0], "b" => [2.0, 1.0, 5.0, 4.5])?;
/// use cca_data::cca_core::{Cca, Estimator};
/// use cca_data::{Selection, Source};
///
/// let (data, _) = Source::from_frame(frame).select(&Selection::pair("a", "b"))?.load()?;
/// let model = Cca::new().fit(&data.sets()?)?;
/// assert_eq!(data.scores(&model, 0)?.nrows(), 4);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
pub struct Data {
    pub(crate) schema: Arc<Schema>,
    /// Of each block; 0 for one that was not read.
    pub(crate) widths: Vec<usize>,
    /// Row by row.
    pub(crate) values: Vec<f64>,
    pub(crate) weights: Option<Vec<f64>>,
    pub(crate) groups: Option<Vec<u64>>,
    pub(crate) classes: Option<Vec<Label>>,
    pub(crate) labels: Vec<(String, Vec<Label>)>,
    /// Among the rows that were read, from 1.
    pub(crate) numbers: Vec<u64>,
    pub(crate) dependence: Dependence,
    pub(crate) kept: Vec<bool>,
}

fn retain<T>(list: &mut Vec<T>, kept: &[bool]) {
    let mut kept = kept.iter();
    list.retain(|_| kept.next() == Some(&true));
}

impl Data {
    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.kept.len()
    }

    fn width(&self) -> usize {
        self.widths.iter().sum()
    }

    /// The sets, with any covariates, weights, groups and classes, ready to fit.
    ///
    /// # Errors
    /// Rows that lack a set, or whose missing weights have not been dropped.
    pub fn sets(&self) -> Result<Sets<'_>> {
        let mut sets =
            Sets::side_by_side(self.schema.clone(), View::row_major(&self.values, self.width())?)?;
        sets = sets.dependence(self.dependence).row_numbers(&self.numbers)?;
        if let Some(weights) = &self.weights {
            sets = sets.weights(weights)?;
        }
        if let Some(groups) = &self.groups {
            sets = sets.groups(groups)?;
        }
        if let Some(classes) = &self.classes {
            sets = sets.classes(classes)?;
        }
        Ok(sets)
    }

    /// The label columns, each with its name.
    pub fn labels(&self) -> &[(String, Vec<Label>)] {
        &self.labels
    }

    /// The label column with this name, apart from letter case.
    pub fn label(&self, name: &str) -> Option<&[Label]> {
        let wanted = crate::columns::loose(name);
        self.labels
            .iter()
            .find(|(own, _)| crate::columns::loose(own) == wanted)
            .map(|(_, labels)| labels.as_slice())
    }

    /// Only the rows that a fit uses.
    #[must_use]
    pub fn without_dropped(mut self) -> Self {
        if self.kept.contains(&false) {
            let (width, kept) = (self.width(), std::mem::take(&mut self.kept));
            for (to, from) in (0..kept.len()).filter(|&row| kept[row]).enumerate() {
                self.values.copy_within(from * width..(from + 1) * width, to * width);
                self.kept.push(true);
            }
            self.values.truncate(self.rows() * width);
            retain(&mut self.numbers, &kept);
            self.weights.iter_mut().for_each(|weights| retain(weights, &kept));
            self.groups.iter_mut().for_each(|keys| retain(keys, &kept));
            self.classes.iter_mut().for_each(|labels| retain(labels, &kept));
            self.labels.iter_mut().for_each(|(_, labels)| retain(labels, &kept));
        }
        self
    }

    pub(crate) fn append(&mut self, more: Self) -> Result<()> {
        limits::grow(&mut self.values, more.values, "loading")?;
        self.kept.extend(more.kept);
        self.numbers.extend(more.numbers);
        self.weights.iter_mut().zip(more.weights).for_each(|(all, more)| all.extend(more));
        self.groups.iter_mut().zip(more.groups).for_each(|(all, more)| all.extend(more));
        self.classes.iter_mut().zip(more.classes).for_each(|(all, more)| all.extend(more));
        self.labels.iter_mut().zip(more.labels).for_each(|(all, more)| all.1.extend(more.1));
        Ok(())
    }

    /// Every variable as z-scores (divisor n − 1); a constant one becomes 0.
    ///
    /// A fit does not need this, since it standardizes by itself and inside every resample. It
    /// makes the model's raw weights equal to its standardized ones.
    ///
    /// # Errors
    /// Missing cells.
    pub fn standardized(mut self) -> Result<Self> {
        let moments = Moments::of(&self.sets()?)?;
        let (means, scales): (_, Vec<f64>) = (
            moments.means(),
            moments.std_devs().into_iter().map(cca_core::linalg::reciprocal).collect(),
        );
        for row in self.values.chunks_exact_mut(means.len()) {
            row.iter_mut()
                .zip(means.iter().zip(&scales))
                .for_each(|(value, (mean, scale))| *value = (*value - mean) * scale);
        }
        Ok(self)
    }

    /// A set's scores: one row for each row, NaN where it lacks a cell or was dropped from the fit.
    ///
    /// # Errors
    /// A set that was not read, or that is not the model's.
    pub fn scores(&self, model: &Model, set: usize) -> Result<Mat<f64>> {
        self.on_complete_rows(model, set, |rows| model.transform_set(rows))
    }

    /// The variables of set `target` as predicted from set `from`, with gaps as in
    /// [`Data::scores`].
    ///
    /// # Errors
    /// As for [`Data::scores`].
    pub fn predictions(&self, model: &Model, from: usize, target: usize) -> Result<Mat<f64>> {
        self.on_complete_rows(model, from, |rows| model.predict(rows, target))
    }

    fn on_complete_rows(
        &self,
        model: &Model,
        set: usize,
        apply: impl Fn(NewRows) -> cca_core::Result<Mat<f64>>,
    ) -> Result<Mat<f64>> {
        let columns = |block: usize| {
            let start: usize = self.widths.iter().take(block).sum();
            start..start + self.widths.get(block).unwrap_or(&0)
        };
        let (own, covariates) = (columns(set), columns(self.schema.sets().len()));
        let (mut values, mut rows) =
            (Vec::with_capacity(self.rows() * (own.len() + covariates.len())), Vec::new());
        for (row, all) in self.values.chunks_exact(self.width().max(1)).enumerate() {
            let cells = [&all[own.clone()], &all[covariates.clone()]];
            if self.kept[row]
                && (model.imputes()
                    || !cells.iter().any(|cells| cells.iter().any(|value| value.is_nan())))
            {
                cells.iter().for_each(|cells| values.extend_from_slice(cells));
                rows.push(row);
            }
        }
        let view = |start: usize, width: usize| {
            View::strided(
                values.get(start..).unwrap_or_default(),
                [rows.len(), width],
                [own.len() + covariates.len(), 1],
            )
        };
        let (values, others) = (view(0, own.len())?, view(own.len(), covariates.len())?);
        // Rows that were not read for this model may have their columns in another order.
        let conformed = |ours: Option<&Block>, given: Option<&Block>, view: View| {
            let blocks = ours.zip(given).filter(|(_, given)| given.width() == view.shape().1);
            blocks.map_or(Ok(None), |(ours, given)| ours.conformed(given, view))
        };
        let copies = [
            conformed(model.schema().sets().get(set), self.schema.sets().get(set), values)?,
            conformed(model.schema().covariates(), self.schema.covariates(), others)?,
        ];
        let new = NewRows {
            set,
            values: copies[0].as_ref().map_or(values, Into::into),
            covariates: (!covariates.is_empty())
                .then(|| copies[1].as_ref().map_or(others, Into::into)),
        };
        let complete = apply(new)?;
        if rows.len() == self.rows() {
            return Ok(complete);
        }
        let mut all = Mat::full(self.rows(), complete.ncols(), f64::NAN);
        rows.iter()
            .enumerate()
            .for_each(|(from, &to)| all.row_mut(to).copy_from(complete.row(from)));
        Ok(all)
    }
}
