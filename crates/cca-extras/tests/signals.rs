//! Planted signals that classical CCA misses, and settings that must be refused.

#[path = "../../cca-core/tests/common/mod.rs"]
mod common;

use cca_core::faer::Mat;
use cca_core::{Cca, Estimator, NoteKind, Pca, Sets, Validation};
use cca_extras::*;
use common::*;

fn held_out(estimator: &dyn Estimator, sets: &Sets) -> f64 {
    Validation::new().repeats(1).run(estimator, sets).unwrap().cross_validation.unwrap().held_out[0]
        .mean
}

fn parabola(rows: usize) -> [Mat<f64>; 2] {
    let x = mapped(&noise(0, rows, 4), |_, _, value| value.tanh());
    let y =
        mapped(
            &noise(1, rows, 4),
            |i, j, value| if j == 0 { x[(i, 0)].powi(2) + 0.03 * value } else { value },
        );
    [x, y]
}

#[test]
fn kernel_cca_finds_a_curve_with_its_defaults() {
    let [x, y] = parabola(250);
    let sets = Sets::pair(&x, &y).unwrap();
    assert!(held_out(&KernelCca::new(), &sets) > 0.85 && held_out(&Cca::new(), &sets).abs() < 0.25);
    let (x, y) = (noise(2, 150, 5), noise(3, 150, 5));
    assert!(KernelCca::new().fit(&Sets::pair(&x, &y).unwrap()).unwrap().correlations()[0] < 0.9);
}

#[test]
fn long_data_turn_low_rank_and_say_so() {
    let [x, y] = parabola(3100);
    let model = KernelCca::new().ridge(1e-3).fit(&Sets::pair(&x, &y).unwrap()).unwrap();
    assert!(model.correlations()[0] > 0.9 && model.notes()[0].kind == NoteKind::ApproximateKernel);
}

#[test]
fn sparse_cca_selects_the_planted_variables() {
    let shared = noise(0, 150, 1);
    let [x, y] = [1, 2].map(|set| {
        mapped(
            &noise(set, 150, 55),
            |i, j, value| if j < 4 { value + shared[(i, 0)] } else { value },
        )
    });
    let (sets, sparse) =
        (Sets::pair(&x, &y).unwrap(), SparseCca::new().sparsity(0.26).components(1));
    let analysis = Validation::none().bootstrap(40).run(&sparse, &sets).unwrap();
    let weights = analysis.model.x().standardized_weights().unwrap();
    assert_eq!((0..55).filter(|&j| weights[(j, 0)] != 0.0).collect::<Vec<_>>(), [0, 1, 2, 3]);
    assert_close(&[weights.norm_l1() / weights.norm_l2()], &[0.26 * 55_f64.sqrt()], 1e-9);
    let frequencies = analysis.bootstrap.unwrap().selection_frequencies.unwrap();
    assert!(frequencies[(0, 0)] > 0.9 && frequencies[(20, 0)] < 0.2);
    assert!(
        held_out(&SparseCca::new().components(1), &sets) > 0.7
            && held_out(&Cca::new(), &sets) < 0.45
    );
}

#[test]
fn one_signal_is_confirmed_once() {
    let shared = noise(0, 200, 1);
    let [x, y] =
        [1, 2].map(|set| mapped(&noise(set, 200, 20), |i, _, value| value + shared[(i, 0)]));
    let analysis = Validation::new()
        .run(&SparseCca::new().sparsity(0.4), &Sets::pair(&x, &y).unwrap())
        .unwrap();
    assert_eq!(analysis.verdict.confirmed, Some(1));
}

#[test]
fn intervals_of_an_overfit_method_reach_down_to_zero() {
    let (x, y) = (noise(0, 40, 50), noise(1, 40, 20));
    let analysis = Validation::none()
        .bootstrap(200)
        .run(&RidgeCca::new().ridge(0.1), &Sets::pair(&x, &y).unwrap())
        .unwrap();
    assert!(
        analysis.model.correlations()[0] > 0.99
            && analysis.bootstrap.unwrap().correlations.iter().any(|ends| ends.low < 0.0)
    );
}

#[test]
fn the_analytic_ridge_neither_silences_a_set_nor_spoils_the_test() {
    let shared = noise(0, 200, 1);
    let [b, c] = [1, 2].map(|set| {
        mapped(
            &noise(set, 200, 4),
            |i, j, value| if j == 0 { 0.5 * value + shared[(i, 0)] } else { value },
        )
    });
    let [alike, _] = related(3, 200, [5, 1]);
    let model =
        MultisetCca::new().ridge(Penalty::Auto).fit(&Sets::new([&b, &c, &alike]).unwrap()).unwrap();
    assert!(model.tables().last().unwrap().numbers("correlation").unwrap()[0] > 0.7);
    let weighted = Sets::pair(&b, &c)
        .unwrap()
        .weights((0..200).map(|row| f64::from(2 + row % 3)).collect::<Vec<_>>())
        .unwrap();
    let test = Validation::none()
        .permutations(99)
        .run(&RidgeCca::new(), &weighted)
        .unwrap()
        .permutation
        .unwrap();
    assert_eq!(test.p_values[0], Some(0.01));
}

#[test]
fn tiny_units_and_huge_ridges_change_nothing() {
    let [x, y] = related(4, 300, [130, 130]).map(|set| set * 1e-13);
    let (sets, pls) = (Sets::pair(&x, &y).unwrap(), Pls::new().standardize(false));
    let analysis = Validation::none().permutations(19).run(&pls, &sets).unwrap();
    assert_eq!(analysis.permutation.unwrap().p_values[0], Some(0.05));
    let ridge = RidgeCca::new().ridge(1e100).standardize(false).fit(&sets).unwrap();
    assert_close(ridge.correlations(), analysis.model.correlations(), 1e-8);
}

#[test]
fn tensor_cca_finds_what_no_pair_of_sets_shows() {
    // Any two of these signs are independent, but the three multiply to 1.
    let signs = mapped(&noise(0, 1500, 2), |_, _, value| value.signum());
    let signs = with_column(&signs, |i| signs[(i, 0)] * signs[(i, 1)]);
    let data = [0, 1, 2].map(|set| {
        mapped(&noise(1 + set, 1500, 4), |i, j, value| {
            if j == set { signs[(i, set)] + 0.2 * value } else { value }
        })
    });
    let model = TensorCca::new().components(1).fit(&Sets::new(&data).unwrap()).unwrap();
    assert!(
        model.criterion()[0] > 0.9
            && (0..3).all(|set| model.sets()[set].loadings()[(set, 0)].abs() > 0.98)
    );
    assert!(
        Cca::new().fit(&Sets::pair(&data[0], &data[1]).unwrap()).unwrap().correlations()[0] < 0.15
    );
}

#[test]
fn errors_name_the_cause_and_the_remedy() {
    let ([x, y], wide) = (related(0, 30, [4, 9]), [0, 1, 2].map(|set| noise(set, 300, 270)));
    let (sets, wide) = (Sets::pair(&x, &y).unwrap(), Sets::new(&wide).unwrap());
    let (with_class, broad) = (with_column(&x, |row| (row % 2) as f64), noise(5, 30, 40));
    let own = |kernel: fn(&[f64], &[f64]) -> f64| {
        KernelCca::new().kernels([KernelChoice::own(kernel)]).fit(&sets)
    };
    let results = [
        RidgeCca::new().ridge(-1.0).fit(&sets),
        RidgeCca::new().ridge(f64::NAN).fit(&sets),
        RidgeCca::new().ridge([1.0; 3]).fit(&sets),
        RidgeCca::new().ridge([0.0, 1.0]).fit(&Sets::pair(&broad, &y).unwrap()),
        RidgeCca::new().fit(&wide),
        MultisetCca::new().fit(&wide),
        SparseCca::new().sparsity(0.4).fit(&sets),
        SparseCca::new().pca([Pca::Components(2)]).fit(&sets),
        KernelCca::new().ridge(0.0).fit(&sets),
        KernelCca::new().landmarks([1_000_000]).fit(&sets),
        KernelCca::new().kernels([KernelChoice::Rbf { gamma: Some(-1.0) }]).fit(&sets),
        own(|a, b| (a[0] - b[0]).abs()),
        own(|a, b| 1.0 + (a[0] - b[0]).powi(2)),
        own(|a, b| (-(a[0] - b[0]).abs()).exp() * if a[0] > b[0] { 0.5 } else { 1.0 }),
        own(|_, _| f64::NAN),
        WithinClassCca::new().fit(&sets),
        DiscriminantCca::new().fit(&sets.clone().classes([1; 30]).unwrap()),
        WithinClassCca::new().fit(
            &Sets::pair(&with_class, &y).unwrap().classes((0..30).map(|row| row % 2)).unwrap(),
        ),
        TensorCca::new().ridge(1.0).fit(&wide),
        Settings::new()
            .with("sparsity", "cv")
            .unwrap()
            .estimator(2)
            .and_then(|estimator| estimator.fit(&sets)),
    ];
    insta::assert_snapshot!(
        results.map(|result| result.expect_err("a refusal").to_string()).join("\n")
    );
}

#[test]
fn a_column_that_the_covariates_explain_changes_no_p_value() {
    let (x, y, z) = (noise(0, 60, 3), noise(1, 60, 2), noise(2, 60, 1));
    let p_value = |factor: f64| {
        let y = with_column(&y, |i| factor * z[(i, 0)]);
        let sets = Sets::pair(&x, &y).unwrap().covariates(&z).unwrap();
        let tuned = RidgeCca::new().ridge(Penalty::Cv).components(1);
        let found = Validation::none().permutations(99).run(&tuned, &sets).unwrap();
        found.permutation.unwrap().p_values[0].unwrap()
    };
    assert_eq!([1.0, 3.0, 1e3].map(p_value), [p_value(0.0); 3]);
}

#[test]
fn a_negative_pair_that_holds_is_confirmed() {
    // The classes move both sets alike, and the rows within them oppositely.
    let (shared, class) = (noise(0, 600, 1), |row: usize| (row % 2) as f64);
    let [x, y] = [(1, 2.0), (2, -2.0)].map(|(seed, sign)| {
        mapped(&noise(seed, 600, 1), |i, _, value| value + class(i) + sign * shared[(i, 0)])
    });
    let sets = Sets::pair(&x, &y).unwrap().classes((0..600).map(|row| row % 2)).unwrap();
    let analysis = Validation::new().run(&DiscriminantCca::new(), &sets).unwrap();
    assert!(analysis.model.correlations()[0] < -0.6);
    assert_eq!(analysis.verdict.confirmed, Some(1));
    assert!(analysis.verdict.sentences[1].contains("little overfit"), "{}", analysis.verdict);
}

#[test]
fn a_third_moment_is_not_judged_by_correlations() {
    // Each pair of the three signs is independent, and their product is 1.
    let sign = |set: usize, row: usize| {
        if [row % 2, row / 2 % 2, (row + row / 2) % 2][set] == 0 { 1.0 } else { -1.0 }
    };
    let sets = [0, 1, 2].map(|set| {
        mapped(
            &noise(set, 400, 3),
            |i, j, value| if j == 0 { sign(set, i) + 0.2 * value } else { value },
        )
    });
    let checks = Validation::new().permutations(39);
    let sets = Sets::new(&sets).unwrap().dependence(cca_core::Dependence::None);
    let analysis = checks.run(&TensorCca::new().components(1), &sets).unwrap();
    assert!(analysis.model.criterion()[0] > 0.9);
    assert!(analysis.all_notes().all(|note| note.kind != cca_core::NoteKind::Overfit));
    assert!(analysis.verdict.sentences[1].contains("permutation test"));
    assert_eq!(analysis.permutation.unwrap().p_values[0], Some(0.025));
}

#[test]
fn a_link_between_the_rows_lengths_passes_the_permutations_of_a_kernel() {
    let radii = noise(9, 200, 1);
    let [x, y] =
        [0, 1].map(|set| mapped(&noise(set, 200, 3), |i, _, value| value * radii[(i, 0)].exp()));
    let (kernel, checks) =
        (KernelCca::new().ridge(0.05).components(1), Validation::new().permutations(19));
    assert_eq!(
        checks.run(&kernel, &Sets::pair(&x, &y).unwrap()).unwrap().verdict.confirmed,
        Some(1)
    );
}
