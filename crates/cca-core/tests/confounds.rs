//! What the covariates explain never passes for a relation between the sets.

mod common;

use cca_core::faer::Mat;
use cca_core::{Cca, Estimator, Impute, Sets, Validation};
use common::*;

#[test]
fn held_out_sites_are_centred_on_their_own_means() {
    for (rows, count) in [(200, 20), (3000, 30), (90, 2)] {
        let sites: Vec<usize> = (0..rows).map(|row| row % count).collect();
        let indicators = Mat::from_fn(rows, count - 1, |i, j| f64::from(sites[i] == j + 1));
        let effects = rows_of(&noise(0, count, 1), &sites);
        let [x, y] = related(1, rows, [3, 2]);
        let analyse = |size: f64| {
            let [x, y] = [&x, &y].map(|set| mapped(set, |i, _, v| v + size * effects[(i, 0)]));
            let sets = Sets::pair(&x, &y).unwrap().covariates(&indicators).unwrap();
            let checks = Validation::new().split_half(5).bootstrap(if count > 2 { 50 } else { 0 });
            let found = checks.run(&Cca::new(), &sets.groups(sites.clone()).unwrap()).unwrap();
            let folds = found.cross_validation.unwrap();
            let halves = found.split_half.unwrap().held_out_correlation[0].mean;
            let low = found.bootstrap.map_or(0.0, |result| result.correlations[1].low);
            [folds.held_out[0].mean, folds.evidence[0], folds.evidence[1], halves, low]
        };
        assert_close(&analyse(30.0), &analyse(0.0), 1e-7);
    }
}

#[test]
fn collinear_covariates_change_no_held_out_value() {
    for rows in [80, 2500] {
        let [x, y, z] = related(2, rows, [3, 2, 2]);
        let held_out = |covariates: &Mat<f64>| {
            let sets = Sets::pair(&x, &y).unwrap().covariates(covariates).unwrap();
            let found = Validation::new().repeats(1).run(&Cca::new(), &sets).unwrap();
            found.cross_validation.unwrap().evidence
        };
        let more = with_column(&with_column(&z, |i| 1e3 * z[(i, 0)] - z[(i, 1)]), |_| 0.1);
        assert_close(&held_out(&more), &held_out(&z), 1e-8);
    }
}

#[test]
fn a_missing_cell_gets_its_fitted_value_on_the_covariates() {
    let ([x, y, z], lost) = (related(0, 200, [3, 2, 2]), noise(9, 200, 1));
    let present: Vec<usize> = (0..200).filter(|&row| lost[(row, 0)] < 1.0).collect();
    let is_missing = |i: usize, j: usize| j == 0 && !present.contains(&i);
    let (seen_z, seen_x) = (rows_of(&z, &present), rows_of(&x, &present));
    let lower = cca_core::linalg::cholesky(covariance(&seen_z, &seen_z)).unwrap();
    let slopes =
        cca_core::linalg::solve_cholesky(lower.as_ref(), covariance(&seen_z, &seen_x).as_ref());
    let effects = times(&z, &slopes);
    let mut residuals: Vec<f64> = present.iter().map(|&i| x[(i, 0)] - effects[(i, 0)]).collect();
    residuals.sort_by(f64::total_cmp);
    let count = residuals.len();
    let (mean, median) = (
        residuals.iter().sum::<f64>() / count as f64,
        (residuals[count / 2] + residuals[(count - 1) / 2]) / 2.0,
    );
    let with_gaps = mapped(&x, |i, j, value| if is_missing(i, j) { f64::NAN } else { value });
    for (rule, intercept) in [(Impute::Mean, mean), (Impute::Median, median)] {
        let filled = mapped(
            &x,
            |i, j, value| if is_missing(i, j) { effects[(i, 0)] + intercept } else { value },
        );
        let [gaps, whole] =
            [&with_gaps, &filled].map(|x| Sets::pair(x, &y).unwrap().covariates(&z).unwrap());
        let saved = Cca::new().impute(rule).fit(&gaps).unwrap().to_bytes().unwrap();
        let (found, expected) =
            (cca_core::Model::from_bytes(&saved).unwrap(), Cca::new().fit(&whole).unwrap());
        assert_close(found.correlations(), expected.correlations(), 1e-12);
        assert_same(
            found.transform(&gaps).unwrap()[0].as_ref(),
            expected.transform(&whole).unwrap()[0].as_ref(),
            1e-10,
        );
    }
}

#[test]
fn a_site_that_lacks_a_variable_does_not_stop_its_imputation() {
    let ([x, y], site) =
        (related(0, 90, [3, 2]), cca_core::faer::Mat::from_fn(90, 2, |i, j| f64::from(i % 3 == j)));
    let x = mapped(&x, |i, j, value| if j == 0 && i % 3 == 0 { f64::NAN } else { value + 100.0 });
    let model = Cca::new()
        .impute(Impute::Mean)
        .fit(&Sets::pair(&x, &y).unwrap().covariates(&site).unwrap());
    assert_close(&model.unwrap().x().means()[..1], &[100.0], 1.0);
}

#[test]
fn shared_gaps_correlate_the_sets_only_through_the_medians_of_skewed_variables() {
    let (z, lost) = (noise(0, 1000, 2), noise(1, 1000, 1));
    let fit = |rule, width: usize, cell: &dyn Fn(usize, f64) -> f64| {
        let unless_lost =
            |i: usize, _, value| if lost[(i, 0)] > 1.3 { f64::NAN } else { cell(i, value) };
        let [x, y] = [2, 3].map(|seed| mapped(&noise(seed, 1000, width), unless_lost));
        Cca::new().impute(rule).fit(&Sets::pair(&x, &y).unwrap().covariates(&z).unwrap())
    };
    for rule in [Impute::Mean, Impute::Median] {
        assert!(
            fit(rule, 3, &|i, value| value + 3.0 * z[(i, 0)]).unwrap().correlations()[0] < 0.15
        );
    }
    assert!(
        fit(Impute::Median, 60, &|_, value| value.exp())
            .unwrap_err()
            .to_string()
            .contains("gaps in the same rows")
    );
}

#[test]
fn slopes_that_differ_between_and_within_groups_do_not_lift_the_held_out_correlation() {
    let groups: Vec<usize> = (0..600).map(|row| row / 20).collect();
    let (between, within) = (rows_of(&noise(0, 30, 1), &groups), noise(1, 600, 1));
    let [x, y] = [2, 4].map(|seed| {
        let own = rows_of(&noise(seed, 30, 2), &groups) + noise(seed + 1, 600, 2);
        mapped(&own, |i, _, value| value + 2.0 * between[(i, 0)])
    });
    let covariate = &between + &within * 0.5;
    let sets = Sets::pair(&x, &y).unwrap().covariates(&covariate).unwrap().groups(groups).unwrap();
    let analysis = cca_core::Validation::new().run(&Cca::new(), &sets).unwrap();
    let held_out = analysis.cross_validation.unwrap().held_out[0].mean;
    assert!(held_out < analysis.model.correlations()[0] + 0.03, "{held_out}");
}
