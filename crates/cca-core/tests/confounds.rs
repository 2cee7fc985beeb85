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
fn gaps_in_the_same_rows_are_not_imputed_beside_strong_covariates() {
    let (age, gaps) = (noise(0, 500, 1), [noise(1, 500, 1), noise(2, 500, 1)]);
    let fit = |slope: f64, patterns: [usize; 2]| {
        let [x, y] = [0, 1].map(|set| {
            mapped(&noise(3 + set, 500, 3), |i, j, value| {
                let missing = j == 0 && gaps[patterns[set]][(i, 0)] > 1.3;
                if missing { f64::NAN } else { value + slope * age[(i, 0)] }
            })
        });
        Cca::new().impute(Impute::Mean).fit(&Sets::pair(&x, &y).unwrap().covariates(&age).unwrap())
    };
    assert!(fit(2.0, [0, 0]).unwrap_err().to_string().contains("gaps in the same rows"));
    assert!(fit(2.0, [0, 1]).is_ok() && fit(0.2, [0, 0]).is_ok());
}
