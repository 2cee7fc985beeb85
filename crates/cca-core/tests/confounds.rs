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

#[test]
fn shared_gaps_are_judged_by_what_they_do_to_the_scores() {
    let (z, lost) = (noise(0, 1000, 2), noise(1, 1000, 1));
    let refused = |rule, width: usize, cell: &dyn Fn(usize, usize, usize, f64) -> f64| {
        let [x, y] =
            [0, 1].map(|set| mapped(&noise(2 + set, 1000, width), |i, j, v| cell(set, i, j, v)));
        let sets = Sets::pair(&x, &y).unwrap().covariates(&z).unwrap();
        Cca::new().impute(rule).fit(&sets).is_err_and(|error| error.to_string().contains("gaps"))
    };
    let unless_lost = |i: usize, value: f64| if lost[(i, 0)] > 1.3 { f64::NAN } else { value };
    let among_scattered_gaps = |set: usize, i: usize, j: usize, value: f64| match j {
        0 => unless_lost(i, value + 3.0 * z[(i, 0)]),
        _ if lost[((i + 37 * j + 500 * set) % 1000, 0)] > 0.8 => f64::NAN,
        _ => value,
    };
    assert!(refused(Impute::Mean, 10, &among_scattered_gaps));
    assert!(refused(Impute::Mean, 100, &|_, i, _, v| unless_lost(i, v + 0.35 * z[(i, 0)])));
    assert!(refused(Impute::Median, 60, &|_, i, _, v| unless_lost(i, v.exp())));
    assert!(!refused(Impute::Mean, 3, &|set, i, _, v| unless_lost(i, v + 0.7 * z[(i, set)])));
}
