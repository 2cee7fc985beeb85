//! Each kind of matrix goes in as it lies, and results come back in it.

use cca_core::error::Mismatch;
use cca_core::{Cca, Convert, Error, Estimator, NewRows, Sets, Validation};
use cca_examples::noise;
use ndarray::s;

fn correlations(sets: &Sets) -> Vec<f64> {
    let analysis = Validation::new().run(&Cca::new(), sets).unwrap();
    let held_out = analysis.cross_validation.unwrap().held_out[0].mean;
    [analysis.model.correlations(), &[held_out]].concat()
}

#[test]
fn every_kind_gives_the_same_fit() {
    for rows in [50, 3000] {
        let x = noise(0, rows, 3);
        let y = noise(1, rows, 2) + x.subcols(0, 2);
        let expected = correlations(&Sets::pair(&x, &y).unwrap());
        let (lists, arrays) = ([&x, &y].map(Convert::to_rows), [&x, &y].map(Convert::to_ndarray));
        let matrices = [&x, &y].map(Convert::to_nalgebra);
        let turned = matrices[0].transpose();
        let single = arrays[0].mapv(|value| value as f32);
        let kinds = [
            (Sets::new(&lists), 1e-12),
            (Sets::new(&arrays), 1e-12),
            (Sets::new(&matrices), 1e-12),
            (Sets::pair(arrays[0].slice(s![.., ..;-1]), &lists[1]), 1e-12),
            (Sets::pair(&single, &matrices[1]), 1e-5),
        ];
        for (sets, tolerance) in kinds {
            let found = correlations(&sets.unwrap());
            assert!(
                found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < tolerance),
                "{found:?}"
            );
        }
        assert!(matches!(Sets::pair(&turned, &y), Err(Error::UnequalRows { .. })));
    }
}

#[test]
fn parts_and_single_columns_are_views_too() {
    let all = noise(0, 40, 4);
    let expected =
        Cca::new().fit(&Sets::pair(all.subcols(0, 3), all.subcols(3, 1)).unwrap()).unwrap();
    let (array, matrix, column) =
        (all.to_ndarray(), all.to_nalgebra(), all.col_as_slice(3).to_vec());
    let (left, right) = (matrix.columns(0, 3), matrix.column(3));
    for sets in [
        Sets::pair(array.slice(s![.., ..3]), array.column(3)),
        Sets::pair(&left, &right),
        Sets::pair(&left, &column),
    ] {
        let model = Cca::new().fit(&sets.unwrap()).unwrap();
        assert!((model.x().loadings() - expected.x().loadings()).norm_max() < 1e-12);
    }
}

#[test]
fn ragged_rows_are_refused_by_number() {
    let (mut x, y) = (noise(0, 10, 2).to_rows(), noise(1, 10, 2));
    let model = Cca::new().fit(&Sets::pair(&x, &y).unwrap()).unwrap();
    x[6].pop();
    let ragged = Some(Error::Shape(Mismatch::RaggedRow { row: 7, values: 1, expected: 2 }));
    assert_eq!(Sets::pair(&x, &y).err(), ragged);
    assert_eq!(model.transform_set(NewRows::new(0, &x)).err(), ragged);
}
