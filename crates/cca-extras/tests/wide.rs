//! Wide rows are read where they lie, and give what a copy of them gives.

#[path = "../../cca-core/tests/common/mod.rs"]
mod common;

use cca_core::faer::{Mat, MatRef};
use cca_core::{Estimator, Moments, Pca, Sets};
use cca_extras::*;
use common::*;

#[test]
fn a_fit_in_place_equals_the_fit_of_the_moments() {
    let [x, y, narrow] = related(0, 41, [700, 90, 3]);
    let awkward = mapped(&x, |_, j, value| match j % 7 {
        0 => 4.0,
        1 => value + 1e9,
        2 => value * 1e-30,
        _ => value,
    });
    let extreme = mapped(&x, |_, j, value| value * [1e-170, 1.0, 1e170][j % 3]);
    let (turned, single) =
        (x.transpose().to_owned(), Mat::from_fn(41, 90, |i, j| y[(i, j)] as f32));
    let weights: Vec<f64> = (0..41).map(|row| f64::from(row % 4)).collect();
    let all = [
        Sets::pair(&x, &y),
        Sets::pair(&awkward, &narrow),
        Sets::pair(&extreme, &y),
        Sets::pair(turned.transpose(), &single),
        Sets::pair(&awkward, &y).and_then(|sets| sets.weights(weights)),
    ];
    let estimators: [&dyn Estimator; 4] = [
        &RidgeCca::new().ridge([0.5, 3.0]),
        &RidgeCca::new().ridge(1.0).pca([Pca::Components(10)]),
        &Pls::new(),
        &WithinClassCca::new().ridge(20.0),
    ];
    for sets in all {
        let sets = sets.unwrap().classes((0..41).map(|row| row % 3)).unwrap();
        for estimator in estimators {
            let found = estimator.fit(&sets).unwrap();
            let expected = estimator.fit_moments(&Moments::of(&sets).unwrap()).unwrap();
            assert_close(found.criterion(), expected.criterion(), 1e-10);
            for (found, expected) in found.sets().into_iter().zip(expected.sets()) {
                assert_same(found.loadings(), expected.loadings(), 1e-8);
                let weights = [found, expected].map(|set| set.standardized_weights().unwrap());
                assert_same(weights[0].as_ref(), weights[1].as_ref(), 1e-8);
            }
        }
    }
}

#[test]
fn loadings_and_correlations_are_those_of_the_transformed_rows() {
    // Nearly repeated rows make the Gram matrix ill conditioned.
    for closeness in [1.0, 1e-2, 1e-3, 1e-4] {
        let [x, y] = related(1, 6, [400, 60]).map(|set| {
            mapped(&set, |i, j, value| if i == 0 { set[(1, j)] + closeness * value } else { value })
        });
        let sets = Sets::pair(&x, &y).unwrap();
        for ridge in [1e-4, 1.0] {
            let model = RidgeCca::new().ridge(ridge).fit(&sets).unwrap();
            let scores = model.transform(&sets).unwrap();
            let diagonal = |matrix: MatRef<f64>| (0..5).map(|k| matrix[(k, k)]).collect::<Vec<_>>();
            assert_close(&diagonal(covariance(&scores[0], &scores[0]).as_ref()), &[1.0; 5], 1e-9);
            let between = correlation(&scores[0], &scores[1]);
            assert_close(&diagonal(between.as_ref()), model.correlations(), 1e-10);
            assert_same(model.x().loadings(), correlation(&x, &scores[0]).as_ref(), 1e-9);
            let cross = model.x().cross_loadings();
            assert_same(cross.as_ref(), correlation(&x, &scores[1]).as_ref(), 1e-9);
        }
    }
}
