//! The data of a job.

use super::{Form, Job, Task};
use crate::noise::{normal, source};
use cca_core::Analysis;
use cca_core::faer::Mat;
use cca_core::linalg::product;
use std::cell::OnceCell;

/// A job's sets, each row by row unless the job says otherwise.
pub struct Input {
    /// In double precision.
    pub sets: Vec<Vec<f64>>,
    pub(super) single: Vec<Vec<f32>>,
    /// What reports are rendered from, so that only the first run fits it.
    pub(super) analysis: OnceCell<Analysis>,
}

impl Job {
    /// Two shared normal factors with weight 0.3, plus unit noise, as z-scores.
    pub fn input(&self) -> Input {
        let (mut random, rows) = (source(0), self.rows);
        let mut factors = normal(&mut random, rows, 2);
        if self.task == Task::Tensor {
            factors = Mat::from_fn(rows, 2, |i, j| factors[(i, j)].powi(2) * [1.5, 1.0][j]);
        }
        let set = |(index, &width): (usize, &usize)| {
            let mut values = product(factors.as_ref(), normal(&mut random, 2, width).as_ref())
                * 0.3
                + normal(&mut random, rows, width);
            for j in 0..width {
                let column = values.col_as_slice_mut(j);
                let mean = column.iter().sum::<f64>() / rows as f64;
                let sd = (column.iter().map(|value| (value - mean).powi(2)).sum::<f64>()
                    / (rows - 1) as f64)
                    .sqrt();
                column.iter_mut().for_each(|value| *value = (*value - mean) / sd);
            }
            let cell = |i: usize, j: usize| match self.form {
                Form::Collinear if index == 0 && j + 1 == width => values[(i, 0)] + values[(i, 1)],
                Form::Single => f64::from(values[(i, j)] as f32),
                _ if self.task == Task::Imputed && (i * 31 + j * 7).is_multiple_of(53) => f64::NAN,
                _ => values[(i, j)],
            };
            (0..rows * width)
                .map(|at| {
                    if self.form == Form::ColumnMajor {
                        cell(at % rows, at / rows)
                    } else {
                        cell(at / width, at % width)
                    }
                })
                .collect()
        };
        let sets: Vec<Vec<f64>> = self.widths.iter().enumerate().map(set).collect();
        let single = sets
            .iter()
            .filter(|_| self.form == Form::Single)
            .map(|set| set.iter().map(|value| *value as f32).collect())
            .collect();
        Input { sets, single, analysis: OnceCell::new() }
    }
}
