//! Each method against another program, on the standardized Linnerud data.
//!
//! cca-zoo's shrinkage `c` is our ridge `c/(1 − c)`. The figures are correlations of the scores
//! unless a test says otherwise.

#[path = "../../cca-core/tests/common/mod.rs"]
mod common;

use cca_core::faer::Mat;
use cca_core::{Estimator, Model, Sets};
use cca_extras::*;
use common::*;

/// The fit to the six columns, cut into this many sets.
fn fit(estimator: impl Estimator, sets: usize) -> Model {
    let lines = include_str!("../../../examples/data/linnerud.csv").lines().skip(1);
    let rows: Vec<Vec<f64>> =
        lines.map(|line| line.split(',').map(|cell| cell.parse().unwrap()).collect()).collect();
    let width = 6 / sets;
    let values: Vec<Mat<f64>> =
        (0..sets).map(|set| Mat::from_fn(20, width, |i, j| rows[i][set * width + j])).collect();
    let classes = (0..20).map(|row| row % 7 / 3);
    estimator.fit(&Sets::new(&values).unwrap().classes(classes).unwrap()).unwrap()
}

/// cca-zoo 4.0.1: `RidgeCCA(shrinkage=[0.2, 0.5])` and `PLS()`.
#[test]
fn ridge_and_pls_match_cca_zoo() {
    let ridge = fit(RidgeCca::new().ridge([0.25, 1.0]).components(2), 2);
    assert_close(ridge.correlations(), &[0.6720157457, 0.2052718517], 1e-9);
    let pls = fit(Pls::new().components(2), 2);
    assert_close(pls.correlations(), &[0.5536079586, 0.1767335136], 1e-9);
}

/// cca-zoo 4.0.1: `KCCA` with an RBF kernel and shrinkage 0.2, and a polynomial one and 0.5.
#[test]
fn kernels_match_cca_zoo() {
    let with =
        |kernel, ridge: f64| fit(KernelCca::new().kernels([kernel]).ridge(ridge).components(2), 2);
    let rbf = with(KernelChoice::Rbf { gamma: Some(0.3) }, 0.25);
    assert_close(rbf.correlations(), &[0.7508888132, 0.7737891514], 1e-7);
    let polynomial = with(KernelChoice::Polynomial { gamma: Some(0.25), degree: 2 }, 1.0);
    assert_close(polynomial.correlations(), &[0.636782895, 0.4467650111], 1e-7);
}

/// cca-zoo 4.0.1: `MCCA()`.
#[test]
fn maxvar_matches_cca_zoo() {
    let model = fit(MultisetCca::new().criterion(Criterion::Maxvar), 3);
    assert_close(model.correlations(), &[0.6795890154, 0.0804420676], 1e-9);
}

/// SciPy 1.17.1: `optimize.minimize` (BFGS) of the negated mean pairwise correlation.
#[test]
fn sumcor_matches_a_general_optimizer() {
    assert_close(&fit(MultisetCca::new(), 3).correlations()[..1], &[0.679595162662815], 1e-9);
}

/// cca-zoo 4.0.1: the weights of `TCCA(1)` at unit length, which its iteration gives to 1e-4.
#[test]
fn tensor_weights_match_cca_zoo() {
    let expected = [[0.785409, -0.618977], [0.98941, 0.145148], [0.824495, -0.56587]];
    let model = fit(TensorCca::new().components(1), 3);
    for (set, expected) in model.sets().into_iter().zip(expected) {
        let weights = set.standardized_weights().unwrap();
        let length = weights.norm_l2() * weights[(0, 0)].signum();
        assert_close((weights / length).col_as_slice(0), &expected, 1e-3);
    }
}

/// R's PMA 1.2.3: `CCA(x, z, penaltyx = 0.7, penaltyz = 0.8, K = 2, niter = 1000)$cors`.
#[test]
fn sparse_matches_pma() {
    let model = fit(SparseCca::new().sparsity([0.7, 0.8]).components(2), 2);
    assert_close(model.correlations(), &[0.637868259080, 0.345139718516], 1e-5);
}

/// SciPy 1.17.1: `linalg.eigh` of the generalized eigenproblems in the two papers.
#[test]
fn class_aware_methods_match_their_eigenproblems() {
    let within = fit(WithinClassCca::new().components(2), 2);
    assert_close(within.criterion(), &[1.3177185299, 0.2647022111], 1e-9);
    assert_close(within.correlations(), &[0.7111632366, 0.1999747544], 1e-9);
    let discriminant = fit(DiscriminantCca::new(), 2);
    assert_close(discriminant.correlations(), &[0.2349900236, 0.1631631101], 1e-9);
}
