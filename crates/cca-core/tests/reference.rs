//! Values published for SAS PROC CANCORR's example on the Linnerud data.

mod common;

use cca_core::{Cca, Eigen, Estimator, Schema, Sets, View};
use common::assert_close;

#[test]
fn linnerud_matches_sas() {
    let lines = include_str!("../../../examples/data/linnerud.csv").lines().skip(1);
    let values: Vec<f64> =
        lines.flat_map(|line| line.split(',')).map(|field| field.parse().unwrap()).collect();
    let sets = Sets::side_by_side(
        Schema::numbered(&[3, 3]).unwrap(),
        View::row_major(&values, 6).unwrap(),
    )
    .unwrap();
    for cca in [Cca::new(), Cca::new().solver(Eigen), Cca::new().components(1)] {
        let model = cca.fit(&sets).unwrap();
        let inference = model.inference().unwrap();
        assert_close(inference.correlations(), &[0.795608, 0.200556, 0.072570], 1e-6);
        assert_close(
            &inference.adjusted().into_iter().flatten().collect::<Vec<_>>(),
            &[0.754056, -0.076399],
            1e-6,
        );
        assert_close(
            &inference.std_errors().into_iter().flatten().collect::<Vec<_>>(),
            &[0.084197, 0.220188, 0.228208],
            1e-6,
        );
        let steps = inference.sequential_tests();
        assert_close(
            &steps.iter().map(|test| test.wilks.value).collect::<Vec<_>>(),
            &[0.35039053, 0.95472266, 0.99473355],
            1e-8,
        );
        assert_close(
            &steps.iter().map(|test| test.wilks.p.unwrap()).collect::<Vec<_>>(),
            &[0.0635, 0.9491, 0.7748],
            1e-4,
        );
        let overall = inference.overall_tests();
        let tests = [overall.wilks, overall.pillai, overall.hotelling_lawley, overall.roy];
        assert_close(
            &tests.map(|test| test.value),
            &[0.35039053, 0.67848151, 1.77194146, 1.72473874],
            1e-8,
        );
        assert_close(&tests.map(|test| test.df2), &[34.223, 48.0, 19.053, 16.0], 1e-3);
        assert_close(&tests.map(|test| test.p.unwrap()), &[0.0635, 0.1551, 0.0357, 0.0009], 1e-4);
    }
}
