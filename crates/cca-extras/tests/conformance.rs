//! One suite, run on every estimator.

#[path = "../../cca-core/tests/common/mod.rs"]
mod common;

use cca_core::faer::Mat;
use cca_core::method::Tags;
use cca_core::{
    Error, Estimator, Impute, Model, NewRows, NoteKind, Options, Pca, Result, Sets, Validation,
};
use cca_extras::Settings;
use common::*;

struct Subject {
    settings: Settings,
    sets: usize,
}

impl Subject {
    fn estimator(&self, change: impl Fn(&mut Options)) -> Box<dyn Estimator> {
        let mut estimator = self.settings.estimator(self.sets).unwrap();
        change(estimator.options_mut());
        estimator
    }

    fn tags(&self) -> Tags {
        self.settings.method(self.sets).tags
    }

    /// Skewed, so that tensor CCA has something to find.
    fn data(&self, rows: usize, widths: [usize; 3]) -> Vec<Mat<f64>> {
        let skewed = noise(8, rows, 1);
        let with_skew = |set: &Mat<f64>| {
            mapped(set, |i, j, value| value + 3.0 * skewed[(i, 0)].max(0.0) * [2.0, -1.0][j % 2])
        };
        related(5, rows, widths)[..self.sets].iter().map(with_skew).collect()
    }

    fn labelled<'a>(&self, data: &'a [Mat<f64>]) -> Result<Sets<'a>> {
        let by_class = self.tags().uses_classes;
        let classes =
            data[1].col(0).iter().map(|value| i32::from(*value > 0.0) + i32::from(*value > 3.0));
        Sets::new(data).and_then(|sets| if by_class { sets.classes(classes) } else { Ok(sets) })
    }

    fn fit(&self, data: &[Mat<f64>]) -> Result<Model> {
        self.estimator(|options| options.components = Some(2)).fit(&self.labelled(data)?)
    }

    fn is_tuned(&self) -> bool {
        self.fit(&self.data(60, [3, 3, 3]))
            .unwrap()
            .tables()
            .iter()
            .any(|table| table.name == "tuning")
    }
}

fn scores_are_those_of_the_fit(subject: &Subject) {
    let data = subject.data(260, [5, 4, 3]);
    assert_fit_describes_scores(subject, &data, &subject.fit(&data).unwrap());
    // Sparse CCA picks variables, so it has no use for PCA.
    if !subject.tags().selects_variables {
        let reduced = subject.estimator(|options| {
            (options.components, options.pca) = (Some(2), vec![Pca::Components(3)]);
        });
        let model = reduced.fit(&subject.labelled(&data).unwrap()).unwrap();
        assert_fit_describes_scores(subject, &data, &model);
    }
}

fn assert_fit_describes_scores(subject: &Subject, data: &[Mat<f64>], model: &Model) {
    let scores = model.transform(&Sets::new(data).unwrap()).unwrap();
    for (set, fit) in model.sets().into_iter().enumerate() {
        let variances = covariance(&scores[set], &scores[set]);
        assert_close(
            &[variances[(0, 0)], variances[(1, 1)], scores[set].col(0).sum() / 260.0],
            &[1.0, 1.0, 0.0],
            1e-8,
        );
        assert_same(fit.loadings(), correlation(&data[set], &scores[set]).as_ref(), 1e-8);
        let others = (0..subject.sets).filter(|other| *other != set);
        let across = others.map(|other| correlation(&data[set], &scores[other]));
        let mean = across.reduce(|a, b| a + b).unwrap() / (subject.sets - 1) as f64;
        assert_same(fit.cross_loadings().as_ref(), mean.as_ref(), 1e-8);
        let alone = model.transform_set(NewRows::new(set, data[set].subrows(7, 1))).unwrap();
        assert_same(alone.as_ref(), scores[set].subrows(7, 1), 1e-9);
    }
    let pairs: Vec<Mat<f64>> = (0..subject.sets)
        .flat_map(|a| (0..a).map(move |b| (a, b)))
        .map(|(a, b)| correlation(&scores[a], &scores[b]))
        .collect();
    assert_close(
        model.correlations(),
        &[0, 1].map(|k| pairs.iter().map(|pair| pair[(k, k)]).sum::<f64>() / pairs.len() as f64),
        1e-8,
    );
    assert!(
        model
            .x()
            .loadings()
            .col_iter()
            .all(|loadings| loadings.max().unwrap() == loadings.norm_max()),
        "the sign convention"
    );
    assert_same(
        model.predict(NewRows::new(0, &data[0]), 1).unwrap().as_ref(),
        least_squares(&scores[0], &data[1]).as_ref(),
        1e-7,
    );
    let saved = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
    assert_eq!(saved.transform(&Sets::new(data).unwrap()).unwrap(), scores);
    assert_eq!(saved.to_bytes(), model.to_bytes());
}

fn is_invariant(subject: &Subject) {
    let data = subject.data(120, [5, 4, 3]);
    let model = subject.fit(&data).unwrap();
    let moved = |change: fn(f64) -> f64| {
        subject
            .fit(&[[mapped(&data[0], |_, _, value| change(value))].as_slice(), &data[1..]].concat())
            .unwrap()
    };
    assert_same(moved(|value| 1e-4 * value + 50.0).y().loadings(), model.y().loadings(), 1e-5);
    assert_same((-moved(|value| -value).y().loadings()).as_ref(), model.y().loadings(), 1e-6);
    // The folds of tuning follow the rows' order.
    if !subject.is_tuned() && subject.settings.get("landmarks").is_none() {
        let backwards: Vec<Mat<f64>> =
            data.iter().map(|set| set.reverse_rows().to_owned()).collect();
        assert_same(subject.fit(&backwards).unwrap().y().loadings(), model.y().loadings(), 1e-6);
    }
    if !subject.tags().higher_order {
        let first = subject
            .estimator(|options| options.components = Some(1))
            .fit(&subject.labelled(&data).unwrap())
            .unwrap();
        assert_same(first.y().loadings(), model.y().loadings().get(.., ..1), 1e-6);
    }
}

fn takes_awkward_columns(subject: &Subject) {
    let mut data = subject.data(120, [5, 4, 3]);
    data[0] = with_column(&with_column(&data[0], |_| 0.1), |i| data[0][(i, 0)] - data[0][(i, 1)]);
    let model = subject.fit(&data).unwrap();
    assert_eq!(model.notes()[0].kind, NoteKind::ConstantColumn);
    assert!(model.correlations()[0].abs() > 0.5 && model.x().loadings().row(5).norm_max() == 0.0);
    assert!(
        model
            .x()
            .weights()
            .is_none_or(|weights| weights.row(5).norm_max() == 0.0 && weights.norm_max() < 100.0)
    );
    let sparsity = subject.settings.get("sparsity").map(|_| 1.0);
    let settings = subject.settings.clone().with("sparsity", sparsity).unwrap();
    let narrow = subject.data(120, [1, 1, 1]);
    let model =
        settings.estimator(subject.sets).unwrap().fit(&subject.labelled(&narrow).unwrap()).unwrap();
    if subject.sets == 2 && model.x().weights().is_some() {
        assert_close(
            model.correlations(),
            &[correlation(&narrow[0], &narrow[1])[(0, 0)].abs()],
            1e-10,
        );
    }
}

fn refuses_bad_input(subject: &Subject) {
    let mut data = subject.data(60, [5, 4, 3]);
    let too_many = subject
        .estimator(|options| options.components = Some(70))
        .fit(&subject.labelled(&data).unwrap());
    assert!(matches!(too_many, Err(Error::TooManyComponents { .. })));
    assert!(matches!(subject.fit(&subject.data(2, [5, 4, 3])), Err(Error::TooFewRows { .. })));
    data[0][(9, 2)] = f64::NAN;
    assert!(matches!(subject.fit(&data), Err(Error::NonFinite { row: 10, .. })));
    data[0] = Mat::ones(60, 5);
    assert!(matches!(subject.fit(&data), Err(Error::ConstantSet { .. })));
}

fn can_be_validated(subject: &Subject) {
    let data = subject.data(120, [5, 4, 3]);
    let sets = subject
        .labelled(&data)
        .unwrap()
        .weights((0..120).map(|row| f64::from(1 + row % 3)).collect::<Vec<_>>())
        .unwrap();
    let checks = Validation::new().repeats(1).split_half(3).permutations(19).bootstrap(10);
    let analysis =
        checks.run(&*subject.estimator(|options| options.components = Some(1)), &sets).unwrap();
    assert!(analysis.split_half.unwrap().held_out_correlation[0].mean > 0.4);
    assert_eq!(analysis.verdict.confirmed, Some(1), "{}", analysis.verdict);
    assert!(analysis.bootstrap.unwrap().loadings.low.is_all_finite());
}

/// With each preparation step, and on short and long data, which take different routes.
fn never_sees_held_out_rows(subject: &Subject) {
    let (sparse, kernel) =
        (subject.tags().selects_variables, subject.settings.method(subject.sets).name == "kernel");
    for (rows, prepared) in [(70, false), (70, true), (if kernel { 71 } else { 2100 }, false)] {
        let estimator = subject.estimator(|options| {
            options.components = Some(1);
            options.impute = prepared.then_some(Impute::Median);
            options.pca = Vec::from_iter((prepared && !sparse).then_some(Pca::Share(0.9)));
        });
        let (mut data, covariates) = (subject.data(rows, [5, 4, 3]), noise(9, rows, 2));
        data[0] = mapped(
            &data[0],
            |i, j, value| if prepared && (i + j) % 11 == 0 { f64::NAN } else { value },
        );
        let first_fold = |x: &Mat<f64>, covariates: &Mat<f64>, weights: &Mat<f64>| {
            let data = [std::slice::from_ref(x), &data[1..]].concat();
            let sets = subject
                .labelled(&data)
                .unwrap()
                .covariates(covariates)
                .unwrap()
                .weights(weights.col_as_slice(0))
                .unwrap();
            let (held_out, model) =
                Validation::new().fold_models(&*estimator, &sets).unwrap().swap_remove(0);
            (held_out, model.to_bytes().unwrap())
        };
        let (weights, (held_out, model)) =
            (Mat::ones(rows, 1), first_fold(&data[0], &covariates, &Mat::ones(rows, 1)));
        let [x, covariates, weights] = [&data[0], &covariates, &weights].map(|values| {
            mapped(
                values,
                |i, _, value| if held_out.contains(&i) { 50.0 + value.abs() } else { value },
            )
        });
        assert!(first_fold(&x, &covariates, &weights) == (held_out, model), "{rows} rows");
    }
}

fn records_its_settings(subject: &Subject) {
    let data = subject.data(120, [5, 4, 3]);
    let model = Model::from_bytes(&subject.fit(&data).unwrap().to_bytes().unwrap()).unwrap();
    let recorded = Settings::of(&model).unwrap();
    for (name, value) in subject.settings.iter() {
        assert_eq!(recorded.get(name), Some(value), "{name}");
    }
    let again = recorded.estimator(subject.sets).unwrap().fit(&subject.labelled(&data).unwrap());
    assert_eq!(again.unwrap().to_bytes(), model.to_bytes());
}

macro_rules! conform {
    ($($name:ident: $sets:literal, $method:literal $(, $setting:literal = $value:expr)*;)*) => {$(
        mod $name {
            use super::*;
            conform!(@tests Subject { settings: Settings::new().with("method", $method).unwrap()$(.with($setting, $value).unwrap())*, sets: $sets },
                scores_are_those_of_the_fit, is_invariant, takes_awkward_columns, refuses_bad_input, can_be_validated, never_sees_held_out_rows, records_its_settings);
        }
    )*};
    (@tests $subject:expr, $($test:ident),*) => {$(
        #[test]
        fn $test() {
            super::$test(&$subject);
        }
    )*};
}

conform! {
    classical: 2, "classical";
    ridge_given: 2, "ridge", "ridge" = [0.5, 2.0];
    ridge_analytic: 2, "ridge";
    ridge_tuned: 2, "ridge", "ridge" = "cv";
    ridge_on_a_grid: 2, "ridge", "ridge" = "cv", "ridge-grid" = "0.1,3,20", "solver" = "eigen", "seed" = 4;
    pls: 2, "pls";
    kernel_given: 2, "kernel", "ridge" = 0.01;
    kernel_tuned: 2, "kernel", "kernel" = ["polynomial", "rbf"], "degree" = 2;
    kernel_low_rank: 2, "kernel", "ridge" = 0.01, "landmarks" = 25;
    sumcor: 3, "multiset";
    maxvar_tuned: 3, "multiset", "criterion" = "maxvar", "ridge" = "cv";
    within_class: 2, "within-class";
    discriminant: 2, "discriminant", "ridge" = "cv";
    sparse_given: 2, "sparse", "sparsity" = 0.7;
    sparse_tuned: 2, "sparse";
    tensor: 3, "tensor";
}
