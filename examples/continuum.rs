//! A new tuned method in one file, outside the crates.
//!
//! Each set is whitened only in part, by `S^(−power/2)`. A power of 0 is PLS and 1 is classical
//! CCA; cross-validation chooses among those and the powers between. The method gets covariates,
//! weights, streaming, every check, saving and reports with no further code.

use cca_core::faer::Mat;
use cca_core::linalg::{scale_columns, scale_rows};
use cca_core::method::{Basis, Declaration, Needs, Options, Problem, Solution, Training};
use cca_core::setting::SettingList;
use cca_core::{Estimator, Model, Result, Schema, Validation};
use cca_extras::tuning::{Axis, Search};
use cca_report::Report;

struct ContinuumCca {
    options: Options,
    powers: Vec<f64>,
}

impl ContinuumCca {
    const DECLARATION: Declaration = Declaration::new("continuum", "Continuum CCA");

    fn new(powers: &[f64]) -> Self {
        Self { options: Options::default(), powers: powers.into() }
    }
}

/// Both sets' principal axes, at unit variance.
fn axes(problem: &Problem) -> Result<[Basis; 2]> {
    Ok([problem.principal(0)?, problem.principal(1)?])
}

/// The leading criteria, and each set's directions along its axes.
fn leading(
    problem: &Problem,
    axes: &[Basis; 2],
    powers: &[f64],
    count: usize,
) -> Result<(Vec<f64>, [Mat<f64>; 2])> {
    let [x, y] = [0, 1].map(|set| -> Vec<f64> {
        axes[set]
            .variances()
            .iter()
            .map(|variance| variance.powf((1.0 - powers[set]) / 2.0))
            .collect()
    });
    let mut cross = problem.cross(&axes[0], &axes[1]);
    scale_rows(&mut cross, &x);
    scale_columns(&mut cross, |j| y[j]);
    let mut pairs = problem.options().solver.leading(cross.as_ref(), count)?;
    scale_rows(&mut pairs.left, &x);
    scale_rows(&mut pairs.right, &y);
    Ok((pairs.values, [pairs.left, pairs.right]))
}

/// Each set's first weights, with a column for each point of the grid.
fn first_weights(problem: &Problem, axes: &[Basis; 2], grid: &[Vec<f64>]) -> Result<Vec<Mat<f64>>> {
    let found =
        grid.iter().map(|powers| leading(problem, axes, powers, 1)).collect::<Result<Vec<_>>>()?;
    let weights = |set: usize| {
        let directions =
            Mat::from_fn(axes[set].size(), grid.len(), |i, point| found[point].1[set][(i, 0)]);
        axes[set].weights(problem, directions.as_ref())
    };
    Ok(vec![weights(0), weights(1)])
}

impl Estimator for ContinuumCca {
    fn options(&self) -> &Options {
        &self.options
    }

    fn options_mut(&mut self) -> &mut Options {
        &mut self.options
    }

    fn settings(&self) -> SettingList {
        self.options.settings().with("powers", self.powers.clone())
    }

    fn needs(&self, schema: &Schema) -> Result<Needs> {
        schema.require_pair("continuum CCA")?;
        Ok(Needs { folds: true, ..Needs::default() })
    }

    fn solve(&self, training: &Training) -> Result<Model> {
        let (problem, mut solution) = (training.problem, Solution::from(Self::DECLARATION));
        let grid = vec![Axis::fixed(self.powers.clone()); 2];
        let search =
            Search { setting: "power", axes: grid, folds: training.folds, options: &self.options };
        let powers = search.run(axes, first_weights)?.record(&mut solution);

        let axes = axes(problem)?;
        let count = training.components(axes[0].size().min(axes[1].size()), 5)?;
        let (criterion, directions) = leading(problem, &axes, &powers, count)?;
        solution.parameters.push(("power", powers));
        problem.finish_in(Solution { criterion, ..solution }, &axes, &directions)
    }
}

fn main() -> anyhow::Result<()> {
    let data = cca_examples::penguins(cca_examples::bill_and_body())?;
    let estimator = ContinuumCca::new(&[0.0, 0.25, 0.5, 0.75, 1.0]);
    let analysis = Validation::new().permutations(99).run(&estimator, &data.sets()?)?;
    println!("{}", Report::of(&analysis));
    Ok(())
}

#[test]
fn its_ends_are_pls_and_classical_cca() {
    let data = cca_examples::penguins(cca_examples::bill_and_body()).unwrap();
    let first =
        |estimator: &dyn Estimator| estimator.fit(&data.sets().unwrap()).unwrap().correlations()[0];
    assert!((first(&ContinuumCca::new(&[0.0])) - first(&cca_extras::Pls::new())).abs() < 1e-12);
    assert!((first(&ContinuumCca::new(&[1.0])) - first(&cca_core::Cca::new())).abs() < 1e-12);
}

#[test]
fn it_is_tuned_checked_saved_and_reported() {
    let data = cca_examples::penguins(cca_examples::bill_and_body()).unwrap();
    let checks = Validation::new().permutations(19).bootstrap(20).split_half(3);
    let analysis = checks.run(&ContinuumCca::new(&[0.0, 1.0]), &data.sets().unwrap()).unwrap();
    assert_eq!(analysis.verdict.confirmed, Some(1));
    let model = Model::from_bytes(&analysis.model.to_bytes().unwrap()).unwrap();
    assert_eq!(model.y().parameter("power"), Some(1.0));
    let text = Report::of(&model).to_string();
    assert!(
        ["Continuum CCA", "Tuning of the power", "powers 0,1"]
            .iter()
            .all(|part| text.contains(part)),
        "{text}"
    );
    assert!(ContinuumCca::new(&[]).fit(&data.sets().unwrap()).is_err());
}
