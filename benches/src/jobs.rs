//! What is timed: a task, the shape of its data, and its targets.

use crate::noise::{normal, source};
use cca_core::faer::Mat;
use cca_core::linalg::product;
use cca_core::{Cca, Estimator, Impute, NewRows, Result, Sets, Validation, View};
use cca_extras::{
    Criterion, DiscriminantCca, KernelCca, KernelChoice, MultisetCca, Penalty, Pls, RidgeCca,
    SparseCca, TensorCca, WithinClassCca,
};
use serde::Serialize;

/// What is computed. The peers' scripts have a function of the same name for each.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "see Job::run")]
pub enum Task {
    Classical,
    SplitHalf,
    Permutation,
    CrossValidation,
    Bootstrap,
    Ridge,
    Tuning,
    Pls,
    Kernel,
    Maxvar,
    Sumcor,
    Sparse,
    Tensor,
    WithinClass,
    Discriminant,
    Transform,
    Predict,
    Imputed,
    Partial,
}

/// How the data lie in memory, or what is awkward about them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the names say it")]
pub enum Form {
    RowMajor,
    ColumnMajor,
    Single,
    Collinear,
}

/// One row of the table.
#[derive(Debug, Clone, Serialize)]
pub struct Job {
    /// What is computed.
    pub task: Task,
    /// The number of rows.
    pub rows: usize,
    /// The columns of each set.
    pub widths: Vec<usize>,
    /// The data's form.
    pub form: Form,
    /// How many times faster than the fastest library it should be.
    pub over_library: f64,
    /// The same, over NumPy by hand.
    pub over_hand: Option<f64>,
}

fn job(task: Task, rows: usize, widths: &[usize], over_library: f64) -> Job {
    Job { task, rows, widths: widths.into(), form: Form::RowMajor, over_library, over_hand: None }
}

/// The jobs that have targets of their own.
pub fn headline() -> Vec<Job> {
    let classical = |rows, width, library, hand| Job {
        over_hand: Some(hand),
        ..job(Task::Classical, rows, &[width; 2], library)
    };
    vec![
        classical(333, 2, 10.0, 10.0),
        classical(10_000, 20, 20.0, 5.0),
        classical(1_000_000, 10, 50.0, 6.0),
        classical(200_000, 50, 30.0, 4.0),
        Job { form: Form::Collinear, ..job(Task::Classical, 200_000, &[50, 50], 8.0) },
        classical(50_000, 300, 12.0, 1.5),
        classical(10_000, 1000, 6.0, 1.2),
        job(Task::Permutation, 2000, &[50, 50], 25.0),
        job(Task::SplitHalf, 20_000, &[50, 50], 25.0),
        job(Task::Ridge, 200, &[20_000, 5000], 20.0),
        job(Task::Tuning, 2000, &[200, 200], 10.0),
        job(Task::Kernel, 2000, &[10, 10], 30.0),
        job(Task::Maxvar, 50_000, &[100; 4], 5.0),
        job(Task::Sparse, 200, &[20_000, 5000], 8.0),
    ]
}

/// Other features and shapes, each of which should be twice as fast as its best peer.
pub fn sweep() -> Vec<Job> {
    use Task::*;
    let shapes: [(Task, usize, &[usize]); 31] = [
        (Classical, 30, &[3, 3]),
        (Classical, 3_000_000, &[2, 3]),
        (Classical, 1000, &[450, 450]),
        (Classical, 6000, &[3, 5000]),
        (Classical, 30_000, &[17, 31]),
        (Classical, 300_000, &[17, 31]),
        (Classical, 30_000, &[170, 310]),
        (Imputed, 100_000, &[30, 30]),
        (Partial, 100_000, &[30, 30]),
        (Transform, 500_000, &[30, 30]),
        (Predict, 500_000, &[30, 30]),
        (CrossValidation, 500, &[20, 20]),
        (CrossValidation, 100_000, &[40, 40]),
        (Bootstrap, 1000, &[15, 15]),
        (Permutation, 60, &[4, 5]),
        (SplitHalf, 300, &[6, 6]),
        (Ridge, 100, &[3, 5000]),
        (Ridge, 1000, &[1000, 1000]),
        (Ridge, 100_000, &[60, 60]),
        (Ridge, 200, &[200_000, 5000]),
        (Tuning, 60, &[3000, 40]),
        (Pls, 20_000, &[200, 200]),
        (Pls, 150, &[8000, 3000]),
        (Kernel, 300, &[5, 5]),
        (Maxvar, 300, &[8; 3]),
        (Sumcor, 20_000, &[40; 5]),
        (Sparse, 5000, &[300, 300]),
        (Tensor, 20_000, &[15; 3]),
        (WithinClass, 50_000, &[60, 60]),
        (Discriminant, 50_000, &[60, 60]),
        (Classical, 100, &[40, 40]),
    ];
    let forms = [Form::ColumnMajor, Form::Single, Form::Collinear]
        .map(|form| Job { form, ..job(Classical, 300_000, &[17, 31], 2.0) });
    shapes
        .into_iter()
        .map(|(task, rows, widths)| job(task, rows, widths, 2.0))
        .chain(forms)
        .collect()
}

/// A job's sets, each row by row unless the job says otherwise.
pub struct Input {
    /// In double precision.
    pub sets: Vec<Vec<f64>>,
    single: Vec<Vec<f32>>,
}

impl Job {
    /// Such as `classical 333 × (2+2)`.
    pub fn name(&self) -> String {
        let widths: Vec<String> = self.widths.iter().map(ToString::to_string).collect();
        let word = |value: serde_json::Result<serde_json::Value>| {
            value.ok().and_then(|value| Some(value.as_str()?.replace('_', "-"))).unwrap_or_default()
        };
        let form = if self.form == Form::RowMajor {
            String::new()
        } else {
            format!(", {}", word(serde_json::to_value(self.form)))
        };
        format!(
            "{} {} × ({}){form}",
            word(serde_json::to_value(self.task)),
            self.rows,
            widths.join("+")
        )
    }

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
        Input { sets, single }
    }

    /// Does the task, and returns numbers to compare with the peers'.
    ///
    /// # Errors
    /// Those of the fit.
    pub fn run(&self, input: &Input) -> Result<Vec<f64>> {
        let view = |(set, &width): (usize, &usize)| match self.form {
            Form::Single => View::row_major(&input.single[set], width),
            Form::ColumnMajor => View::column_major(&input.sets[set], width),
            _ => View::row_major(&input.sets[set], width),
        };
        let sets =
            Sets::new(self.widths.iter().enumerate().map(view).collect::<Result<Vec<_>>>()?)?;
        let correlations = |estimator: &dyn Estimator, sets: &Sets| {
            Ok(estimator.fit(sets)?.correlations().to_vec())
        };
        let fit = |estimator: &dyn Estimator| correlations(estimator, &sets);
        let checked = |validation: Validation| validation.run(&Cca::new(), &sets);
        let classes = || {
            sets.clone().classes(
                input.sets[0]
                    .iter()
                    .step_by(self.widths[0])
                    .map(|value| (*value * 2.0).floor().clamp(-3.0, 2.0) as i64),
            )
        };
        let few = self.widths.iter().copied().fold(5, usize::min);
        match self.task {
            Task::Classical => fit(&Cca::new()),
            Task::Imputed => fit(&Cca::new().impute(Impute::Mean)),
            Task::Partial => {
                let (rows, width) = (self.rows, self.widths[0]);
                let weights: Vec<f64> = (0..rows).map(|row| (1 + row % 3) as f64).collect();
                let x = View::strided(&input.sets[0][5..], [rows, width - 5], [width, 1])?;
                correlations(
                    &Cca::new(),
                    &Sets::pair(x, sets.views()[1])?
                        .covariates(View::strided(&input.sets[0], [rows, 5], [width, 1])?)?
                        .weights(weights)?,
                )
            }
            Task::Transform | Task::Predict => {
                let head = |set: usize| {
                    View::row_major(&input.sets[set][..1000 * self.widths[set]], self.widths[set])
                };
                let (model, new) = (
                    Cca::new().fit(&Sets::pair(head(0)?, head(1)?)?)?,
                    NewRows::new(0, sets.views()[0]),
                );
                let values = if self.task == Task::Transform {
                    model.transform_set(new)?
                } else {
                    model.predict(new, 1)?
                };
                Ok(vec![values[(self.rows - 1, 0)].abs()])
            }
            Task::Ridge => fit(&RidgeCca::new().ridge(1.0).components(few)),
            Task::Tuning => fit(&RidgeCca::new()
                .ridge(Penalty::Grid(vec![0.001, 0.01, 0.1, 1.0, 10.0]))
                .components(1)),
            Task::Pls => fit(&Pls::new()),
            Task::Kernel => fit(&KernelCca::new()
                .kernels([KernelChoice::Rbf { gamma: Some(0.05) }])
                .ridge(0.01)
                .components(3)),
            Task::Maxvar => fit(&MultisetCca::new().criterion(Criterion::Maxvar)),
            Task::Sumcor => fit(&MultisetCca::new()).map(|all| all[..1].to_vec()),
            Task::Sparse => fit(&SparseCca::new().sparsity(0.3).components(3)),
            Task::Tensor => fit(&TensorCca::new().components(1)),
            Task::WithinClass => correlations(&WithinClassCca::new().components(1), &classes()?),
            Task::Discriminant => correlations(&DiscriminantCca::new().components(1), &classes()?),
            Task::CrossValidation => Ok(checked(Validation::new().repeats(1))?
                .cross_validation
                .iter()
                .map(|result| result.held_out[0].mean)
                .collect()),
            Task::SplitHalf => Ok(checked(Validation::none().split_half(100))?
                .split_half
                .iter()
                .map(|result| result.held_out_correlation[0].mean)
                .collect()),
            Task::Permutation => Ok(checked(Validation::none().permutations(1000))?
                .permutation
                .iter()
                .filter_map(|result| result.p_values[0])
                .collect()),
            Task::Bootstrap => Ok(checked(Validation::none().bootstrap(1000))?
                .bootstrap
                .iter()
                .map(|result| result.correlations[0].high - result.correlations[0].low)
                .collect()),
        }
    }

    /// How far the peers' numbers may differ. Random splits and iterations differ more than
    /// rounding.
    pub fn tolerance(&self) -> f64 {
        match self.task {
            Task::Permutation => 0.06,
            Task::CrossValidation | Task::SplitHalf | Task::Bootstrap | Task::Tuning => 0.03,
            Task::Sparse | Task::Sumcor | Task::Tensor => 2e-3,
            _ if self.form == Form::Single => 1e-4,
            _ => 1e-6,
        }
    }
}
