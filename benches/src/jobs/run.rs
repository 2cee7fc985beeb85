//! Each task as a call of the crates.

use super::{Form, Input, Job, Task};
use cca_core::{Cca, Estimator, Impute, NewRows, Pca, Result, Sets, Validation, View};
use cca_extras::{
    Criterion, DiscriminantCca, KernelCca, KernelChoice, MultisetCca, Penalty, Pls, RidgeCca,
    SparseCca, TensorCca, WithinClassCca,
};
use cca_report::Report;

impl Job {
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
        let kernel = || KernelCca::new().kernels([KernelChoice::Rbf { gamma: Some(0.05) }]);
        let rendered = |render: fn(&Report) -> String| {
            if input.analysis.get().is_none() {
                drop(input.analysis.set(RidgeCca::new().ridge(1.0).fit(&sets)?.into()));
            }
            let first = |analysis: &cca_core::Analysis| {
                std::hint::black_box(render(&Report::of(analysis)));
                analysis.model.correlations()[0]
            };
            Ok(input.analysis.get().map(first).into_iter().collect())
        };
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
            Task::Kernel => fit(&kernel().ridge(0.01).components(3)),
            Task::TunedKernel => {
                fit(&kernel().ridge(Penalty::Grid(vec![0.001, 0.01, 0.1, 1.0])).components(1))
            }
            Task::LowRankKernel => fit(&kernel().ridge(0.01).landmarks([500]).components(1)),
            Task::TunedSparse => fit(&SparseCca::new().components(1)),
            Task::AnalyticRidge => fit(&RidgeCca::new()),
            Task::Pca => fit(&Cca::new().pca([Pca::Components(20)])),
            Task::Text => rendered(|report| report.to_string()),
            Task::Markdown => rendered(|report| report.to_markdown()),
            Task::Json => rendered(|report| report.to_json()),
            Task::Html => rendered(|report| report.to_html(None)),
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
}
