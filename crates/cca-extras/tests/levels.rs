//! Under a penalty, a kernel or PCA, no result depends on a category's reference level.

#[path = "../../cca-core/tests/common/mod.rs"]
mod common;

use cca_core::faer::Mat;
use cca_core::input::Category;
use cca_core::{Block, Buckets, Cca, Estimator, Model, Moments, Pca, Schema, Sets, Validation};
use cca_extras::*;
use common::*;

const ROWS: usize = 120;

/// A set of one number and a category of three levels, of which `reference` is left out.
fn coded(number: &Mat<f64>, levels: &[usize], reference: usize) -> (Schema, Mat<f64>) {
    let order = [0, 1, 2].map(|at| (reference + at) % 3);
    let category = Category {
        column: "kind".into(),
        levels: order.map(|level| level.to_string()).into(),
        first: 1,
    };
    let block = Block::new("y", ["size".into()].into_iter().chain(category.indicators()))
        .with_categories(vec![category]);
    let values = Mat::from_fn(ROWS, 3, |i, j| {
        if j == 0 { number[(i, 0)] } else { f64::from(levels[i] == order[j]) }
    });
    (Schema::new(vec![Block::numbered("x", 4), block], None).unwrap(), values)
}

#[test]
fn every_reference_gives_the_fit_to_all_indicators() {
    let [x, y] = related(0, ROWS, [4, 2]);
    let levels: Vec<usize> = (0..ROWS)
        .map(|row| usize::from(y[(row, 1)] > -1.0) + usize::from(y[(row, 1)] > 0.3))
        .collect();
    let all = Mat::from_fn(
        ROWS,
        4,
        |i, j| if j == 0 { y[(i, 0)] } else { f64::from(levels[i] + 1 == j) },
    );
    let estimators: [Box<dyn Estimator>; 4] = [
        Box::new(RidgeCca::new().ridge(1.0).components(2)),
        Box::new(Pls::new().components(2)),
        Box::new(Cca::new().pca([Pca::Components(2)])),
        Box::new(KernelCca::new().ridge(0.1).components(2)),
    ];
    for (estimator, reference) in
        estimators.iter().flat_map(|estimator| [0, 2].map(|reference| (&**estimator, reference)))
    {
        let (schema, values) = coded(&y, &levels, reference);
        let sets = Sets::with_schema(schema, vec![(&x).into(), (&values).into()]).unwrap();
        let by_hand = Sets::pair(&x, &all).unwrap();
        let (checks, expected) = (Validation::new(), estimator.fit(&by_hand).unwrap());
        let saved = Model::from_bytes(&estimator.fit(&sets).unwrap().to_bytes().unwrap()).unwrap();
        assert_eq!(saved.y().block().variable(1), format!("kind={reference}"));
        assert_same(
            saved.transform(&sets).unwrap()[1].as_ref(),
            expected.transform(&by_hand).unwrap()[1].as_ref(),
            1e-8,
        );
        let held_out =
            |sets| checks.run(estimator, sets).unwrap().cross_validation.unwrap().held_out[0].mean;
        assert_close(&[held_out(&sets)], &[held_out(&by_hand)], 1e-8);
        if let Ok(mut buckets) = Buckets::new(estimator, &checks, sets.schema()) {
            buckets.push(&sets).unwrap();
            let summarized = estimator.fit_moments(&Moments::of(&sets).unwrap()).unwrap();
            for model in [summarized, buckets.analyse(estimator).unwrap().model] {
                assert_close(model.correlations(), expected.correlations(), 1e-10);
                assert_close(model.y().means(), saved.y().means(), 1e-12);
            }
        } else {
            assert_eq!(expected.method(), "kernel");
        }
    }
}

#[test]
fn classical_cca_keeps_its_reference() {
    let ([x, y], levels): (_, Vec<usize>) =
        (related(0, ROWS, [4, 1]), (0..ROWS).map(|row| row % 3).collect());
    let (schema, values) = coded(&y, &levels, 0);
    let sets = Sets::with_schema(schema, vec![(&x).into(), (&values).into()]).unwrap();
    assert_eq!(Cca::new().fit(&sets).unwrap().y().block().width(), 3);
}
