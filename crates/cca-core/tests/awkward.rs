//! Data that trip other tools, and input that must be refused.

mod common;

use cca_core::faer::Mat;
use cca_core::{
    Cca, Estimator, Model, Moments, NewRows, NoteKind, Pca, Result, Schema, Sets, Validation, View,
};
use common::*;

fn fit(x: &Mat<f64>, y: &Mat<f64>) -> Result<Model> {
    Cca::new().fit(&Sets::pair(x, y)?)
}

fn kinds(model: &Model) -> Vec<NoteKind> {
    model.notes().iter().map(|note| note.kind).collect()
}

#[test]
fn ill_conditioned_sets_keep_their_digits() {
    // On this grid the mixing below is exact, so the true correlations are those of the plain data.
    let [x, y] =
        related(0, 3000, [3, 3]).map(|set| mapped(&set, |_, _, value| (value * 1024.0).round()));
    for (power, tolerance, notes) in [(7, 1e-11, 0), (13, 1e-12, 0), (20, 1e-10, 1), (27, 1e-8, 1)]
    {
        let mixed =
            mapped(
                &x,
                |i, j, value| {
                    if j == 2 { x[(i, 0)] + value / f64::from(1 << power) } else { value }
                },
            );
        let model = fit(&mixed, &y).unwrap();
        assert_close(model.correlations(), fit(&x, &y).unwrap().correlations(), tolerance);
        assert_eq!(kinds(&model), vec![NoteKind::NearCollinear; notes]);
    }
}

#[test]
fn constant_and_collinear_columns_are_named_and_change_nothing() {
    let [x, y] = related(1, 5000, [3, 3]);
    let plain = fit(&x, &y).unwrap();
    let cases = [
        (with_column(&x, |_| 0.1), NoteKind::ConstantColumn, "x4"),
        (
            with_column(&x, |i| if i % 2 == 0 { 0.1 + 0.2 } else { 0.3 }),
            NoteKind::ConstantColumn,
            "x4",
        ),
        (
            with_column(&x, |i| x[(i, 0)] - 3.0 * x[(i, 2)]),
            NoteKind::CollinearColumns,
            "x1, x3, x4",
        ),
        (with_column(&x, |i| x[(i, 1)] + 1e9), NoteKind::CollinearColumns, "x2, x4"),
    ];
    for (x, kind, names) in cases {
        let model = fit(&x, &y).unwrap();
        assert_close(model.correlations(), plain.correlations(), 1e-8);
        assert_eq!((kinds(&model), model.x().rank()), (vec![kind], 3));
        assert!(model.notes()[0].message.contains(names), "{:?}", model.notes());
        assert!(
            kind != NoteKind::ConstantColumn
                || model.x().weights().unwrap().row(3).norm_max() == 0.0
        );
    }
}

#[test]
fn single_precision_has_a_wider_floor() {
    let [x, y] = related(2, 300, [8, 3]);
    let normalized = Mat::from_fn(300, 8, |i, j| (x[(i, j)] - x.row(i).sum() / 8.0) as f32);
    let model = Cca::new().fit(&Sets::pair(&normalized, &y).unwrap()).unwrap();
    assert!(model.x().rank() == 7 && model.x().weights().unwrap().norm_max() < 10.0);
}

#[test]
fn an_outlying_first_row_costs_no_digits() {
    let [x, y] = related(3, 20_000, [2, 2]);
    let at = |row: usize| {
        let order: Vec<usize> = (0..20_000).map(|i| (i + 20_000 - row) % 20_000).collect();
        fit(
            &rows_of(&mapped(&x, |i, _, value| if i == 0 { 1e7 } else { value }), &order),
            &rows_of(&y, &order),
        )
        .unwrap()
    };
    assert_close(at(0).correlations(), at(777).correlations(), 1e-10);
}

#[test]
fn identical_sets_correlate_by_one_and_no_more() {
    let x = noise(0, 50, 3);
    let analysis = Validation::new()
        .permutations(99)
        .bootstrap(20)
        .split_half(3)
        .run(&Cca::new(), &Sets::pair(&x, &x).unwrap())
        .unwrap();
    assert!(analysis.model.correlations().iter().all(|r| (1.0 - 1e-12..=1.0).contains(r)));
    assert!(analysis.model.inference().unwrap().overall_tests().wilks.p.unwrap() < 1e-100);
    assert_eq!(analysis.permutation.unwrap().p_values, [Some(0.01); 3]);
}

#[test]
fn one_column_each_is_the_size_of_pearsons_r() {
    let [x, y] = related(4, 40, [1, 1]);
    assert_close(
        fit(&x, &-&y).unwrap().correlations(),
        &[correlation(&x, &y)[(0, 0)].abs()],
        1e-14,
    );
}

#[test]
fn errors_name_the_cause_and_the_remedy() {
    let [x, y] = related(0, 12, [2, 2]);
    let (sets, model) = (Sets::pair(&x, &y).unwrap(), fit(&x, &y).unwrap());
    let spoiled = |bad: f64| mapped(&x, |i, j, value| if (i, j) == (6, 1) { bad } else { value });
    let matrix = |values: &[[f64; 2]; 2]| {
        Moments::from_covariance(values, 10, Schema::numbered(&[1, 1]).unwrap()).err()
    };
    let errors = [
        fit(&spoiled(f64::NAN), &y).err(),
        fit(&spoiled(f64::INFINITY), &noise(0, 12, 30)).err(),
        fit(&x, &noise(0, 11, 2)).err(),
        fit(&noise(0, 2, 1), &noise(1, 2, 1)).err(),
        fit(&noise(0, 0, 1), &noise(1, 0, 1)).err(),
        fit(&noise(0, 12, 8), &noise(1, 12, 6)).err(),
        fit(&noise(0, 12, 800), &y).err(),
        fit(&x, &noise(0, 12, 0)).err(),
        fit(&x, &Mat::ones(12, 2)).err(),
        Cca::new().components(3).fit(&sets).err(),
        Cca::new().components(0).fit(&sets).err(),
        Cca::new().pca([Pca::Share(f64::NAN)]).fit(&sets).err(),
        Cca::new().fit(&Sets::new([&x, &y, &x]).unwrap()).err(),
        sets.clone().weights(vec![-1.0; 12]).err(),
        sets.clone().groups([1, 2]).err(),
        View::row_major(&[1.0; 5], 2).err(),
        View::strided(&[1.0; 5], [3, 2], [usize::MAX, 1]).err(),
        model.transform_set(NewRows::new(0, &spoiled(f64::NAN))).err(),
        model.transform_set(NewRows::new(1, &noise(0, 1, 3))).err(),
        model.predict(NewRows::new(0, &x), 2).err(),
        matrix(&[[1.0, 2.0], [2.0, 1.0]]),
        matrix(&[[1.0, 0.2], [0.3, 1.0]]),
        Validation::new().folds(13).run(&Cca::new(), &sets).err(),
        Validation::new()
            .split_half(2)
            .run(&Cca::new(), &Sets::pair(&noise(0, 12, 4), &noise(1, 12, 4)).unwrap())
            .err(),
    ];
    insta::assert_snapshot!(errors.map(|error| error.expect("a refusal").to_string()).join("\n"));
}

#[test]
fn extreme_values_give_a_finite_result_or_an_error() {
    let extremes = [0.0, 1.0, -1.0, 5e-324, 1e-310, 1e-160, 1e160, f64::MAX, f64::MIN, f64::NAN];
    for seed in 0..600 {
        let pick = |set: usize, width: usize| {
            let extreme = |j: usize| extremes[(seed / (1 + j + 3 * set)) % extremes.len()];
            mapped(&noise(2 * seed + set, seed % 13, width), |_, j, value| {
                if value > 0.8 {
                    extreme(j)
                } else if seed % 2 == 0 {
                    value * extreme(j + 1)
                } else {
                    value
                }
            })
        };
        let (x, y) = (pick(0, 1 + seed % 3), pick(1, 1 + seed % 2));
        let checks = if seed % 3 == 0 {
            Validation::new().folds(2).permutations(3).bootstrap(3)
        } else {
            Validation::none()
        };
        if let Ok(analysis) = checks.run(&Cca::new(), &Sets::pair(&x, &y).unwrap()) {
            let model = analysis.model;
            assert!(model.correlations().iter().all(|r| (0.0..=1.0).contains(r)), "{seed}");
            assert!(
                model
                    .sets()
                    .iter()
                    .all(|set| set.loadings().is_all_finite()
                        && set.weights().unwrap().is_all_finite()),
                "{seed}"
            );
            model.inference().unwrap().overall_tests();
        }
    }
}
