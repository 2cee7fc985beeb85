//! Methods coincide in their special cases, and equal their definitions computed directly.

#[path = "../../cca-core/tests/common/mod.rs"]
mod common;

use cca_core::faer::Mat;
use cca_core::linalg::eigen;
use cca_core::{Cca, Estimator, Kernel, Model, Moments, NoteKind, Schema, Sets, Solver, Svd};
use cca_extras::*;
use common::*;

#[track_caller]
fn assert_coincide(a: &dyn Estimator, b: &dyn Estimator, sets: &Sets, tolerance: f64) {
    let (a, b) = (a.fit(sets).unwrap(), b.fit(sets).unwrap());
    assert_close(a.correlations(), b.correlations(), tolerance);
    assert_same(
        a.transform(sets).unwrap()[1].as_ref(),
        b.transform(sets).unwrap()[1].as_ref(),
        1e3 * tolerance,
    );
}

/// The leading singular values of `(Bx + γx)^(-1/2)·C·(By + γy)^(-1/2)`.
fn defined(metrics: [Mat<f64>; 2], ridges: [f64; 2], cross: &Mat<f64>, count: usize) -> Vec<f64> {
    let [x, y] = [0, 1].map(|set| {
        let axes = eigen(metrics[set].as_ref()).unwrap();
        mapped(&axes.vectors, |_, j, value| value / (axes.values[j] + ridges[set]).sqrt())
    });
    Svd.decompose(times(&times(&x.transpose().to_owned(), cross), &y).as_ref()).unwrap().values
        [..count]
        .to_vec()
}

#[test]
fn special_cases_are_classical() {
    let [x, y] = related(0, 150, [4, 3]);
    let sets = Sets::pair(&x, &y).unwrap();
    let same: [&dyn Estimator; 4] = [
        &RidgeCca::new().ridge(0.0),
        &MultisetCca::new(),
        &MultisetCca::new().criterion(Criterion::Maxvar),
        &TensorCca::new(),
    ];
    same.into_iter().for_each(|estimator| assert_coincide(estimator, &Cca::new(), &sets, 1e-10));
}

#[test]
fn pls_is_the_limit_of_ridge_and_sparse_without_a_bound() {
    let [x, y] = related(1, 40, [60, 5]);
    let sets = Sets::pair(&x, &y).unwrap();
    assert_coincide(&Pls::new(), &RidgeCca::new().ridge(1e12), &sets, 1e-9);
    assert_coincide(&Pls::new(), &SparseCca::new().sparsity(1.0), &sets, 1e-8);
}

#[test]
fn the_wide_route_equals_the_definition_on_the_tall_side() {
    for (rows, repeated) in [(30, false), (30, true), (70, false), (90, false), (300, false)] {
        let [x, y] = related(2, rows, [90, 45]).map(|set| {
            mapped(&set, |i, j, value| if repeated && i == 0 { set[(1, j)] } else { value })
        });
        let sets = Sets::pair(&x, &y).unwrap();
        for (standardize, second) in
            [(true, correlation as fn(&Mat<f64>, &Mat<f64>) -> Mat<f64>), (false, covariance)]
        {
            let model =
                RidgeCca::new().ridge([0.3, 2.0]).standardize(standardize).fit(&sets).unwrap();
            assert_close(
                model.criterion(),
                &defined([second(&x, &x), second(&y, &y)], [0.3, 2.0], &second(&x, &y), 5),
                1e-11,
            );
        }
    }
}

#[test]
fn the_analytic_ridge_is_schaefer_and_strimmers() {
    for (rows, width) in [(50, 6), (12, 30)] {
        let [x, y] = related(3, rows, [width, 1]);
        let (variances, r, n) = (covariance(&x, &x), correlation(&x, &x), rows as f64);
        let z = mapped(&centred(&x), |_, j, value| value / variances[(j, j)].sqrt());
        let pairs = (0..width).flat_map(|i| (0..i).map(move |j| (i, j)));
        let variance = |(i, j)| {
            n / (n - 1.0).powi(3)
                * centred(&Mat::from_fn(rows, 1, |k, _| z[(k, i)] * z[(k, j)])).squared_norm_l2()
        };
        let share =
            pairs.clone().map(variance).sum::<f64>() / pairs.map(|at| r[at] * r[at]).sum::<f64>();
        let model = RidgeCca::new().fit(&Sets::pair(&x, &y).unwrap()).unwrap();
        assert_close(model.parameter("ridge").unwrap(), &[share / (1.0 - share), 0.0], 1e-11);
    }
}

#[test]
fn tuning_widens_its_grid_and_takes_the_best_point() {
    let [x, y] = related(4, 40, [3000, 4]);
    let model = RidgeCca::new().ridge(Penalty::Cv).fit(&Sets::pair(&x, &y).unwrap()).unwrap();
    let table = &model.tables()[0];
    let scores = table.numbers("held_out_correlation").unwrap();
    let best = (0..scores.len()).max_by(|&a, &b| scores[a].total_cmp(&scores[b])).unwrap();
    assert!(table.rows() > 25);
    assert_eq!(
        model.parameter("ridge").unwrap(),
        ["ridge_x", "ridge_y"].map(|name| table.numbers(name).unwrap()[best])
    );
}

#[test]
fn a_linear_kernel_is_ridge_by_every_route() {
    let own = KernelChoice::own(|a, b| a.iter().zip(b).map(|(a, b)| a * b).sum());
    // The second shape has too high a rank for features, and goes through the n × n side.
    for (rows, widths) in [(60, [5, 4]), (230, [260, 4]), (230, [4, 260])] {
        let ([x, y], covariates) = (related(5, rows, widths), noise(1, rows, 2));
        let weights: Vec<f64> = (0..rows).map(|row| (1 + row % 3) as f64).collect();
        let sets =
            Sets::pair(&x, &y).unwrap().weights(weights).unwrap().covariates(&covariates).unwrap();
        let kernel = KernelCca::new()
            .kernels([KernelChoice::Fixed(Kernel::Linear), own.clone()])
            .ridge([1.0, 0.25]);
        assert_coincide(&kernel, &RidgeCca::new().ridge([1.0, 0.25]), &sets, 1e-8);
        assert_eq!(kernel.fit(&sets).unwrap().to_bytes(), Err(cca_core::Error::OwnKernel));
    }
}

#[test]
fn all_landmarks_are_exact_and_equal_the_definition() {
    let [x, y] = related(6, 240, [6, 5]);
    let sets = Sets::pair(&x, &y).unwrap();
    let exact = KernelCca::new()
        .kernels([0.02, 0.07].map(|gamma| KernelChoice::Rbf { gamma: Some(gamma) }))
        .ridge(0.01)
        .standardize(false);
    assert_coincide(&exact, &exact.clone().landmarks([240]), &sets, 1e-8);
    let [fx, fy] = [(&x, 0.02), (&y, 0.07)].map(|(set, gamma)| {
        let axes = eigen(
            Mat::from_fn(240, 240, |i, j| {
                (-gamma * (set.row(i) - set.row(j)).squared_norm_l2()).exp()
            })
            .as_ref(),
        )
        .unwrap();
        mapped(&axes.vectors, |_, j, value| value * axes.values[j].max(0.0).sqrt())
    });
    assert_close(
        exact.fit(&sets).unwrap().criterion(),
        &defined([covariance(&fx, &fx), covariance(&fy, &fy)], [0.01; 2], &covariance(&fx, &fy), 5),
        1e-9,
    );
    let notes = |estimator: KernelCca| {
        estimator.fit(&sets).unwrap().notes().iter().map(|note| note.kind).collect::<Vec<_>>()
    };
    assert_eq!(
        [notes(exact.clone().landmarks([240])), notes(exact.landmarks([30]))],
        [vec![], vec![NoteKind::ApproximateKernel]]
    );
}

#[test]
fn exact_kernels_converge_among_close_values_also_with_repeated_rows() {
    let y = noise(1, 300, 20);
    let narrow = KernelChoice::Rbf { gamma: Some(0.2) };
    let exact = KernelCca::new().kernels([narrow]).ridge(0.001).components(1);
    for distinct in [300, 240] {
        let rows: Vec<usize> = (0..300).map(|row| row % distinct).collect();
        let x = rows_of(&noise(2, 300, 20), &rows);
        let sets = Sets::pair(&x, &y).unwrap();
        assert_coincide(&exact, &exact.clone().landmarks([300]), &sets, 1e-7);
    }
}

#[test]
fn the_default_width_is_the_median_squared_distance() {
    let (x, y) = ([[0.0], [1.0], [3.0], [7.0]], [[0.0], [0.0], [0.0], [2.0]]);
    let model =
        KernelCca::new().ridge(0.1).standardize(false).fit(&Sets::pair(&x, &y).unwrap()).unwrap();
    assert_close(model.parameter("gamma").unwrap(), &[1.0 / 12.5, 1.0 / 4.0], 1e-14);
}

#[test]
fn rows_of_little_weight_do_not_set_a_kernels_width() {
    let [x, y] = related(1, 400, [3, 3]);
    let x = mapped(&x, |i, _, value| if i < 40 { 30.0 * value } else { value });
    for kernel in [KernelChoice::default(), KernelChoice::Polynomial { gamma: None, degree: 2 }] {
        let gamma = |weight: f64| {
            let weights: Vec<f64> = (0..400).map(|i| if i < 40 { weight } else { 1.0 }).collect();
            let sets = Sets::pair(&x, &y).unwrap().weights(&weights).unwrap();
            let model = KernelCca::new().kernels([kernel.clone()]).ridge(0.1).fit(&sets).unwrap();
            model.parameter("gamma").unwrap().to_vec()
        };
        assert_close(&gamma(1e-12), &gamma(0.0), 1e-3);
    }
}

#[test]
fn a_kernel_of_very_unequal_values_is_exact_or_refused() {
    let [x, y] = related(2, 200, [2, 2]);
    let linear = KernelCca::new()
        .kernels([KernelChoice::Fixed(Kernel::Linear)])
        .ridge(0.1)
        .standardize(false);
    let ridge = RidgeCca::new().ridge(0.1).standardize(false);
    for (factor, fits) in [(1e4, true), (1e7, false)] {
        let x = mapped(&x, |_, j, value| value * [factor, 1.0][j]);
        let sets = Sets::pair(&x, &y).unwrap();
        match linear.fit(&sets) {
            Ok(model) => {
                assert_close(model.criterion(), ridge.fit(&sets).unwrap().criterion(), 1e-6)
            }
            Err(error) => assert!(!fits && error.to_string().contains("rounding"), "{error}"),
        }
    }
}

#[test]
fn ridge_from_a_singular_matrix_equals_that_from_the_rows() {
    for seed in 0..10 {
        let [x, y] = related(seed, 60, [2, 3]);
        let x = with_column(&x, |i| x[(i, 0)] + x[(i, 1)]);
        let both = cca_core::faer::concat![[x, y]];
        let schema = Schema::numbered(&[3, 3]).unwrap();
        let moments = Moments::from_covariance(&covariance(&both, &both), 60, schema).unwrap();
        let ridge = RidgeCca::new().ridge(0.1);
        let expected = ridge.fit(&Sets::pair(&x, &y).unwrap()).unwrap();
        assert_close(ridge.fit_moments(&moments).unwrap().criterion(), expected.criterion(), 1e-10);
    }
}

#[test]
fn maxvar_lets_a_set_stay_out_that_shares_nothing() {
    let wave = |bit: usize| Mat::from_fn(32, 1, |i, _| (i >> bit & 1) as f64);
    let data = [wave(0), wave(0) + wave(1), wave(2)];
    let model = MultisetCca::new().criterion(Criterion::Maxvar).fit(&Sets::new(&data).unwrap());
    assert_close(model.unwrap().criterion(), &[1.0 + 0.5_f64.sqrt()], 1e-14);
}

#[test]
fn classes_that_the_covariates_absorb_are_refused() {
    let [x, y] = related(0, 32, [3, 3]);
    let covariate = Mat::from_fn(32, 1, |i, _| (i % 2) as f64);
    let sets = Sets::pair(&x, &y).unwrap().covariates(&covariate).unwrap();
    let refusal = DiscriminantCca::new().fit(&sets.classes((0..32).map(|i| i % 2)).unwrap());
    assert!(refusal.unwrap_err().to_string().contains("the same means"));
}

#[test]
fn sumcor_is_never_below_maxvar_and_its_scores_are_uncorrelated() {
    for seed in 0..25 {
        let data = related(seed, 50, [3, 4, 2, 5]);
        let sets = Sets::new(&data).unwrap();
        let [sumcor, maxvar]: [Model; 2] = [Criterion::Sumcor, Criterion::Maxvar]
            .map(|criterion| MultisetCca::new().criterion(criterion).fit(&sets).unwrap());
        assert!(sumcor.correlations()[0] >= maxvar.correlations()[0] - 1e-12);
        assert_close(
            &sumcor.criterion().iter().map(|sum| sum / 6.0).collect::<Vec<_>>(),
            sumcor.correlations(),
            1e-10,
        );
        assert!(
            sumcor
                .transform(&sets)
                .unwrap()
                .iter()
                .all(|scores| covariance(scores, scores)[(0, 1)].abs() < 1e-9)
        );
    }
}

#[test]
fn the_class_aware_methods_equal_their_definitions() {
    for (rows, widths) in [(90, [4, 3]), (24, [40, 30])] {
        let classes: Vec<usize> = (0..rows).map(|row| (row % 7).min(3)).collect();
        let same = Mat::from_fn(rows, rows, |i, j| f64::from(classes[i] == classes[j]));
        let averaging = mapped(&same, |i, _, value| value / same.row(i).sum());
        let [x, y] = related(7, rows, widths)
            .map(|set| mapped(&set, |i, j, value| value + f64::from(classes[i] == j)));
        let sets = Sets::pair(&x, &y)
            .unwrap()
            .classes(classes.iter().map(|class| format!("class {class}")))
            .unwrap();
        let within =
            [&x, &y].map(|set| set - times(&averaging, set)).map(|set| covariance(&set, &set));
        let model = WithinClassCca::new().ridge(0.5).standardize(false).fit(&sets).unwrap();
        assert_close(
            &model.criterion()[..3],
            &defined(within, [0.5; 2], &covariance(&x, &y), 3),
            1e-10,
        );
        let model = DiscriminantCca::new().ridge(0.5).standardize(false).fit(&sets).unwrap();
        let cross = covariance(&x, &times(&same, &centred(&y))) * (rows as f64 / same.sum());
        assert_close(
            model.criterion(),
            &defined([covariance(&x, &x), covariance(&y, &y)], [0.5; 2], &cross, 3),
            1e-10,
        );
    }
}

#[test]
fn the_tightest_bound_may_be_rounded_as_reports_print_it() {
    let [x, y] = related(3, 40, [21, 21]);
    let model = SparseCca::new().sparsity(0.2182).fit(&Sets::pair(&x, &y).unwrap()).unwrap();
    let weights = model.x().weights().unwrap().col_as_slice(0);
    assert_eq!(weights.iter().filter(|weight| **weight != 0.0).count(), 1);
}
