//! Covariates, weights, imputation and PCA each equal doing that step by hand.

mod common;

use cca_core::faer::Mat;
use cca_core::{Cca, Estimator, Impute, Model, NewRows, Pca, Sets};
use common::*;

fn fit(x: &Mat<f64>, y: &Mat<f64>) -> Model {
    Cca::new().fit(&Sets::pair(x, y).unwrap()).unwrap()
}

#[test]
fn covariates_are_removed_in_the_fit_the_tests_and_new_rows() {
    let [x, y, covariates] = related(0, 80, [3, 4, 2]);
    let [rx, ry] = [&x, &y].map(|set| set - least_squares(&covariates, set));
    // A collinear covariate costs no degree of freedom, and sends the fit down the QR route.
    for covariates in [covariates.clone(), with_column(&covariates, |i| covariates[(i, 0)] * 2.0)] {
        let sets = Sets::pair(&x, &y).unwrap().covariates(&covariates).unwrap();
        let model = Cca::new().fit(&sets).unwrap();
        assert_close(model.correlations(), fit(&rx, &ry).correlations(), 1e-12);
        assert_eq!(model.inference().unwrap().overall_tests().roy.df2, 80.0 - 2.0 - 1.0 - 4.0);
        assert_same(
            model.transform(&sets).unwrap()[0].as_ref(),
            times(&rx, model.x().weights().unwrap()).as_ref(),
            1e-11,
        );
        let predicted = model.predict(NewRows::new(0, &x).covariates(&covariates), 1).unwrap();
        assert_same(predicted.as_ref(), (&y - &ry + least_squares(&rx, &ry)).as_ref(), 1e-10);
        assert!(
            model
                .transform_set(NewRows::new(0, &x))
                .unwrap_err()
                .to_string()
                .contains("covariates")
        );
    }
}

#[test]
fn whole_weights_are_repeated_rows() {
    let [x, y] = related(1, 60, [3, 2]);
    let repeated: Vec<usize> = (0..60).flat_map(|row| std::iter::repeat_n(row, row % 4)).collect();
    let weights: Vec<f64> = (0..60).map(|row| 1e-3 * f64::from(row % 4)).collect();
    let x_with_gap = mapped(&x, |i, _, value| if i == 0 { f64::NAN } else { value });
    let model =
        Cca::new().fit(&Sets::pair(&x_with_gap, &y).unwrap().weights(&weights).unwrap()).unwrap();
    assert_close(
        model.correlations(),
        fit(&rows_of(&x, &repeated), &rows_of(&y, &repeated)).correlations(),
        1e-12,
    );
    assert_eq!(model.rows(), 45);
}

#[test]
fn imputed_values_are_learned_and_kept() {
    let (x, y) = ([[1.0], [f64::NAN], [2.0], [9.0], [4.0]], [[1.0], [5.0], [2.0], [3.0], [8.0]]);
    for (rule, fill) in [(Impute::Mean, 4.0), (Impute::Median, 3.0)] {
        let model = Cca::new().impute(rule).fit(&Sets::pair(&x, &y).unwrap()).unwrap();
        let by_hand = Cca::new()
            .fit(&Sets::pair(&[[1.0], [fill], [2.0], [9.0], [4.0]], &y).unwrap())
            .unwrap();
        assert_close(model.correlations(), by_hand.correlations(), 1e-14);
        let scores = model.transform_set(NewRows::new(0, &[[f64::NAN], [fill]])).unwrap();
        assert_eq!((scores[(0, 0)], model.x().missing()), (scores[(1, 0)], vec![1]));
    }
}

#[test]
fn a_covariate_is_never_imputed() {
    let [x, y, covariates] = related(0, 30, [2, 2, 1]);
    let gap = mapped(&covariates, |i, _, value| if i == 4 { f64::NAN } else { value });
    let refusal =
        Cca::new().impute(Impute::Mean).fit(&Sets::pair(&x, &y).unwrap().covariates(&gap).unwrap());
    assert!(matches!(refusal, Err(cca_core::Error::NonFinite { row: 5, .. })));
}

#[test]
fn pca_first_is_cca_of_the_leading_components() {
    for (rows, width) in [(90, 8), (30, 70)] {
        let [x, y] = related(2, rows, [width, 5]);
        let leading = |set: &Mat<f64>, count: usize| {
            let axes = cca_core::linalg::eigen(covariance(set, set).as_ref()).unwrap();
            (
                times(set, &axes.vectors.get(.., ..count).to_owned()),
                axes.values[..count].iter().sum::<f64>() / axes.values.iter().sum::<f64>(),
            )
        };
        let ((px, _), (py, share)) = (leading(&x, 3), leading(&y, 2));
        let model = Cca::new()
            .standardize(false)
            .pca([Pca::Components(3), Pca::Share(share - 0.01)])
            .fit(&Sets::pair(&x, &y).unwrap())
            .unwrap();
        assert_close(model.correlations(), fit(&px, &py).correlations(), 1e-11);
        assert_eq!((model.x().loadings().nrows(), model.y().rank()), (width, 2));
    }
}

#[test]
fn pca_of_many_raw_columns_does_not_depend_on_their_common_unit() {
    let (x, y) = (noise(1, 300, 140), noise(2, 300, 140));
    let pca = Cca::new().standardize(false).pca([Pca::Components(10)]);
    let in_unit = |unit: f64| pca.fit(&Sets::pair(&(&x * unit), &(&y * unit)).unwrap()).unwrap();
    let plain = in_unit(1.0);
    for unit in [1e-40, 1e-7, 1e6, 1e40] {
        assert_same(in_unit(unit).x().loadings(), plain.x().loadings(), 1e-10);
    }
}

#[test]
fn a_far_row_of_little_weight_costs_no_digits() {
    let pca = Cca::new().pca([Pca::Components(2)]);
    for width in [4, 70] {
        let [x, y] = related(3, 40, [width, 3]);
        let x = mapped(&x, |i, _, value| if i == 0 { 1e12 * value } else { value });
        let first_at = |place: usize| {
            let order: Vec<usize> = (0..40).map(|row| (row + 40 - place) % 40).collect();
            let weights: Vec<f64> =
                order.iter().map(|&row| if row == 0 { 1e-24 } else { 1.0 }).collect();
            let (x, y) = (rows_of(&x, &order), rows_of(&y, &order));
            pca.fit(&Sets::pair(&x, &y).unwrap().weights(&weights).unwrap()).unwrap()
        };
        for place in [0, 5] {
            assert_same(first_at(place).x().loadings(), first_at(1).x().loadings(), 1e-11);
        }
    }
}
