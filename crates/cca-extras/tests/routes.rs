//! Rows, buckets and merged buckets give the same checks, whatever goes with the rows.

#[path = "../../cca-core/tests/common/mod.rs"]
mod common;

use cca_core::faer::Mat;
use cca_core::{Analysis, Buckets, Cca, Dependence, Estimator, Impute, Sets, Stream, Validation};
use cca_extras::*;
use common::*;
use std::ops::Range;

const ROWS: usize = 3000;
const GROUP: usize = 100;

#[derive(Debug, Clone, Copy)]
struct With {
    groups: bool,
    weights: bool,
    classes: bool,
    covariates: bool,
}

fn every_combination() -> impl Iterator<Item = With> {
    (0..16).map(|bits| {
        let [groups, weights, classes, covariates] = [1, 2, 4, 8].map(|bit| bits & bit != 0);
        With { groups, weights, classes, covariates }
    })
}

/// Each group has a mean of its own, so a fold's centre matters.
fn data(rows: usize) -> [Mat<f64>; 3] {
    let effects = related(1, rows / GROUP, [4, 3, 2]);
    let own = related(0, rows, [4, 3, 2]);
    [0, 1, 2].map(|set| mapped(&own[set], |i, j, value| value + effects[set][(i / GROUP, j)]))
}

fn part(data: &[Mat<f64>; 3], rows: Range<usize>, with: With) -> Sets<'_> {
    let [x, y, covariates] = data.each_ref().map(|set| set.get(rows.clone(), ..));
    // Each part would find runs of its own.
    let mut sets = Sets::pair(x, y).unwrap().dependence(Dependence::None);
    if with.covariates {
        sets = sets.covariates(covariates).unwrap();
    }
    if with.weights {
        let weights: Vec<f64> = rows.clone().map(|row| (1 + row % 5) as f64).collect();
        sets = sets.weights(weights).unwrap();
    }
    if with.classes {
        sets = sets.classes(rows.clone().map(|row| data[1][(row, 0)] > 0.0)).unwrap();
    }
    if with.groups { sets.groups(rows.map(|row| row / GROUP)).unwrap() } else { sets }
}

fn estimators(with: With) -> Vec<Box<dyn Estimator>> {
    let tuned: Box<dyn Estimator> = match with.classes {
        true => Box::new(WithinClassCca::new().ridge(Penalty::Cv).components(2)),
        false => Box::new(RidgeCca::new().ridge(Penalty::Cv).components(2)),
    };
    vec![Box::new(Cca::new().components(2)), tuned]
}

fn checks() -> Validation {
    Validation::new().split_half(3).seed(5)
}

/// In sample, held out in folds, and held out in halves.
fn correlations(analysis: &Analysis) -> Vec<f64> {
    let (folds, halves) = (analysis.cross_validation.as_ref(), analysis.split_half.as_ref());
    let held_out = folds.unwrap().held_out.iter().chain(&halves.unwrap().held_out_correlation);
    analysis.model.correlations().iter().copied().chain(held_out.map(|each| each.mean)).collect()
}

/// Each range is summarized by itself, as on a machine of its own.
fn merged(estimator: &dyn Estimator, data: &[Mat<f64>; 3], size: usize, with: With) -> Analysis {
    let summarize = |first: usize| {
        let sets = part(data, first..first + size, with);
        let buckets = Buckets::new(estimator, &checks(), sets.schema()).unwrap();
        let mut buckets = buckets.starting_at(first as u64);
        buckets.push(&sets).unwrap();
        Buckets::from_bytes(&buckets.to_bytes().unwrap()).unwrap()
    };
    let mut all = summarize(0);
    (size..ROWS).step_by(size).for_each(|first| all.merge(summarize(first)).unwrap());
    all.analyse(estimator).unwrap()
}

#[test]
fn rows_agree_with_buckets() {
    let data = data(ROWS);
    for with in every_combination() {
        let sets = part(&data, 0..ROWS, with);
        let analytic: Box<dyn Estimator> = Box::new(RidgeCca::new().components(2));
        for mut estimator in estimators(with).into_iter().chain([analytic]) {
            let by_buckets = checks().run(&*estimator, &sets).unwrap();
            // Imputation changes nothing in complete data, but takes the route through rows.
            estimator.options_mut().impute = Some(Impute::Mean);
            let by_rows = checks().run(&*estimator, &sets).unwrap();
            assert_close(&correlations(&by_rows), &correlations(&by_buckets), 1e-10);
            let evidence = |analysis: Analysis| analysis.cross_validation.unwrap().evidence;
            assert_close(&evidence(by_rows), &evidence(by_buckets), 1e-8);
        }
    }
}

#[test]
fn streams_and_stored_buckets_agree_with_memory() {
    // A stream holds fewer rows than this whole.
    const LONG: usize = 160_000;
    let data = data(LONG);
    for with in every_combination() {
        let estimator = &*estimators(with)[1];
        let whole = part(&data, 0..LONG, with);
        let mut stream = Stream::new(estimator, &checks());
        let mut buckets = Buckets::new(estimator, &checks(), whole.schema()).unwrap();
        for first in (0..LONG).step_by(9999) {
            let batch = part(&data, first..LONG.min(first + 9999), with);
            stream.push(&batch).unwrap();
            buckets.push(&batch).unwrap();
        }
        let stored = Buckets::from_bytes(&buckets.to_bytes().unwrap()).unwrap();
        let expected = correlations(&checks().run(estimator, &whole).unwrap());
        assert_close(&correlations(&stream.finish().unwrap()), &expected, 1e-10);
        assert_close(&correlations(&stored.analyse(estimator).unwrap()), &expected, 1e-10);
    }
}

#[test]
fn merged_parts_agree_with_memory() {
    let data = data(ROWS);
    for with in every_combination() {
        for estimator in estimators(with) {
            let whole = checks().run(&*estimator, &part(&data, 0..ROWS, with)).unwrap();
            let (found, expected) =
                (correlations(&merged(&*estimator, &data, 500, with)), correlations(&whole));
            if with.groups || with.classes {
                // Each part then assigns its own folds, which are as good but not the same.
                assert_close(&found[..1], &expected[..1], 0.01);
                assert_close(&found[2..3], &expected[2..3], 0.05);
            } else {
                assert_close(&found, &expected, 1e-10);
            }
        }
    }
}

#[test]
fn parts_of_one_group_each_fill_all_folds() {
    let (data, with) =
        (data(ROWS), With { groups: true, weights: false, classes: false, covariates: false });
    for estimator in estimators(with) {
        for size in [GROUP, 3 * GROUP] {
            let analysis = merged(&*estimator, &data, size, with);
            assert_eq!(analysis.cross_validation.unwrap().folds, 5);
            assert!(analysis.split_half.unwrap().held_out_correlation[0].mean > 0.5);
        }
    }
}

#[test]
fn tuning_with_one_group_is_refused_alike() {
    let (data, tuned) = (data(ROWS), RidgeCca::new().ridge(Penalty::Cv));
    for rows in [100, ROWS] {
        let sets = Sets::pair(data[0].get(..rows, ..), data[1].get(..rows, ..)).unwrap();
        let sets = sets.groups(vec!["site"; rows]).unwrap();
        for error in [Validation::new().run(&tuned, &sets).err(), tuned.fit(&sets).err()] {
            assert!(error.unwrap().to_string().contains("at least two groups"), "{rows} rows");
        }
    }
}
