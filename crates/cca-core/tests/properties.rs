//! Identities of classical CCA, on seeded data of many shapes.

mod common;

use cca_core::faer::{Mat, MatRef};
use cca_core::{
    Cca, Eigen, Estimator, Model, Moments, NewRows, Pairs, Schema, Sets, Solver, Svd, View,
};
use common::*;

fn fit(x: &Mat<f64>, y: &Mat<f64>) -> Model {
    Cca::new().fit(&Sets::pair(x, y).unwrap()).unwrap()
}

fn for_many(check: impl Fn(&Mat<f64>, &Mat<f64>, &Model)) {
    for seed in 0..40 {
        let [x, y] = related(seed, 25 + 37 * seed, [1 + seed % 7, 1 + seed * 3 % 11]);
        check(&x, &y, &fit(&x, &y));
    }
}

#[test]
fn scores_have_unit_variance_and_correlate_only_in_pairs() {
    for_many(|x, y, model| {
        let (scores, count) =
            (model.transform(&Sets::pair(x, y).unwrap()).unwrap(), model.components());
        scores.iter().for_each(|scores| {
            assert_same(
                covariance(scores, scores).as_ref(),
                Mat::identity(count, count).as_ref(),
                1e-11,
            )
        });
        let paired =
            Mat::from_fn(count, count, |i, j| if i == j { model.correlations()[i] } else { 0.0 });
        assert_same(covariance(&scores[0], &scores[1]).as_ref(), paired.as_ref(), 1e-11);
        assert!(model.correlations().is_sorted_by(|a, b| a >= b));
    });
}

#[test]
fn loadings_are_correlations_with_the_scores() {
    for_many(|x, y, model| {
        let scores = model.transform(&Sets::pair(x, y).unwrap()).unwrap();
        assert_same(model.x().loadings(), correlation(x, &scores[0]).as_ref(), 1e-11);
        assert_same(
            model.y().cross_loadings().as_ref(),
            correlation(y, &scores[0]).as_ref(),
            1e-11,
        );
        let redundancy: Vec<f64> = model
            .y()
            .variance_extracted()
            .iter()
            .zip(model.correlations())
            .map(|(share, r)| share * r * r)
            .collect();
        assert_close(&model.y().redundancy(), &redundancy, 1e-12);
    });
}

#[test]
fn the_backends_agree() {
    for_many(|x, y, model| {
        let other = Cca::new().solver(Eigen).fit(&Sets::pair(x, y).unwrap()).unwrap();
        assert_close(other.correlations(), model.correlations(), 1e-12);
        assert_same(other.y().loadings(), model.y().loadings(), 1e-8);
    });
}

#[test]
fn the_eigen_backend_keeps_tiny_and_zero_values() {
    let Pairs { left, right, .. } = Svd.decompose(noise(0, 8, 6).as_ref()).unwrap();
    let values = [0.9, 1e-3, 1e-9, 1e-12, 0.0, 0.0];
    for matrix in [
        times(&mapped(&left, |_, j, value| value * values[j]), &right.transpose().to_owned()),
        Mat::zeros(8, 6),
    ] {
        let (pairs, expected) =
            (Eigen.decompose(matrix.as_ref()).unwrap(), Svd.decompose(matrix.as_ref()).unwrap());
        assert_close(&pairs.values, &expected.values, 1e-15);
        assert_same(
            cca_core::linalg::gram(pairs.left.as_ref()).as_ref(),
            Mat::identity(6, 6).as_ref(),
            1e-10,
        );
    }
}

#[test]
fn iteration_finds_the_same_leading_pairs_also_when_they_tie() {
    let Pairs { left, right, .. } = Svd.decompose(noise(0, 170, 130).as_ref()).unwrap();
    let value = |j: usize| if j < 2 { 1.0 } else { 0.9 - j as f64 / 200.0 };
    let matrix = times(&mapped(&left, |_, j, cell| cell * value(j)), &right.transpose().to_owned());
    let pairs = (&Svd as &dyn Solver).leading(matrix.as_ref(), 3).unwrap();
    assert_close(&pairs.values, &[0, 1, 2].map(value), 1e-12);
    assert_same(
        times(&matrix, &pairs.right).as_ref(),
        mapped(&pairs.left, |_, j, cell| cell * value(j)).as_ref(),
        1e-10,
    );
}

#[test]
fn a_backend_of_ones_own_is_used_and_checked() {
    #[derive(Debug)]
    struct Altered(fn(Pairs) -> Pairs);
    impl Solver for Altered {
        fn decompose(&self, matrix: MatRef<f64>) -> cca_core::Result<Pairs> {
            Svd.decompose(matrix).map(self.0)
        }
    }
    let wrong: [fn(Pairs) -> Pairs; 6] = [
        |pairs| Pairs { values: pairs.values.iter().map(|value| value / 2.0).collect(), ..pairs },
        |pairs| Pairs { values: vec![f64::NAN; pairs.values.len()], ..pairs },
        |pairs| Pairs { left: pairs.left.reverse_cols().to_owned(), ..pairs },
        |pairs| Pairs { right: -&pairs.right, ..pairs },
        |pairs| Pairs { left: &pairs.left * 2.0, right: &pairs.right * 2.0, ..pairs },
        |pairs| pairs.truncated(1),
    ];
    for width in [3, 40] {
        let [x, y] = related(0, 300, [width; 2]);
        let with = |change| {
            Cca::new().components(2).solver(Altered(change)).fit(&Sets::pair(&x, &y).unwrap())
        };
        assert_eq!(with(|pairs| pairs).unwrap().correlations(), &fit(&x, &y).correlations()[..2]);
        for change in wrong {
            assert!(with(change).unwrap_err().to_string().contains("solver"));
        }
    }
}

#[test]
fn a_backend_can_supply_the_leading_pairs_alone() {
    #[derive(Debug)]
    struct Leading;
    impl Solver for Leading {
        fn decompose(&self, _: MatRef<f64>) -> cca_core::Result<Pairs> {
            Err(cca_core::Error::NoConvergence("full decomposition"))
        }
        fn truncated(&self, matrix: MatRef<f64>, count: usize) -> cca_core::Result<Pairs> {
            Ok(Svd.decompose(matrix)?.truncated(count))
        }
    }
    let [x, y] = related(0, 50, [3, 4]);
    let model = Cca::new().solver(Leading).fit(&Sets::pair(&x, &y).unwrap()).unwrap();
    assert_eq!(model.correlations(), fit(&x, &y).correlations());
}

#[test]
fn order_units_and_offsets_change_no_correlation() {
    for_many(|x, y, model| {
        let backwards: Vec<usize> = (0..x.nrows()).rev().collect();
        let units = mapped(x, |_, j, value| value * [1e-200, -3.0, 1e200, 1e-9][j % 4]);
        let variants = [
            (fit(y, x), 1e-12),
            (fit(&rows_of(x, &backwards), &rows_of(y, &backwards)), 1e-12),
            (fit(&x.reverse_cols().to_owned(), y), 1e-12),
            (fit(&units, y), 1e-12),
            (fit(x, &mapped(y, |_, _, value| value + 1e9)), 1e-6),
        ];
        variants.iter().for_each(|(other, tolerance)| {
            assert_close(other.correlations(), model.correlations(), *tolerance)
        });
    });
}

#[test]
fn every_layout_and_precision_gives_the_same_fit() {
    let [x, y] =
        related(1, 700, [3, 4]).map(|set| mapped(&set, |_, _, value| f64::from(value as f32)));
    let by_rows: Vec<f64> = x.row_iter().flat_map(|row| row.iter().copied()).collect();
    let single: Vec<f32> =
        x.col_iter().flat_map(|column| column.iter().map(|value| *value as f32)).collect();
    let spaced: Vec<f64> = by_rows.iter().flat_map(|value| [*value, f64::NAN]).collect();
    for view in [
        View::row_major(&by_rows, 3),
        View::column_major(&single, 3),
        View::strided(&spaced, [700, 3], [6, 2]),
    ] {
        assert_close(
            Cca::new().fit(&Sets::pair(view.unwrap(), &y).unwrap()).unwrap().correlations(),
            fit(&x, &y).correlations(),
            1e-13,
        );
    }
}

#[test]
fn merged_moments_equal_whole_ones() {
    for_many(|x, y, model| {
        let cuts = [0, 0, 1, 3, 20, x.nrows()];
        let part = |cut: &[usize]| {
            Moments::of(&Sets::pair(x.get(cut[0]..cut[1], ..), y.get(cut[0]..cut[1], ..)).unwrap())
                .unwrap()
        };
        let parts: Vec<Moments> = cuts
            .windows(2)
            .map(|cut| Moments::from_bytes(&part(cut).to_bytes().unwrap()).unwrap())
            .collect();
        let merged = Cca::new().fit_moments(&Moments::merge(&parts).unwrap()).unwrap();
        assert_close(merged.correlations(), model.correlations(), 1e-12);
        assert_close(merged.y().means(), model.y().means(), 1e-13);
    });
}

#[test]
fn a_covariance_matrix_gives_the_fit_of_its_rows() {
    for_many(|x, y, model| {
        let both = Mat::from_fn(x.nrows(), x.ncols() + y.ncols(), |i, j| {
            if j < x.ncols() { x[(i, j)] } else { y[(i, j - x.ncols())] }
        });
        let moments = Moments::from_covariance(
            &covariance(&both, &both),
            x.nrows(),
            Schema::numbered(&[x.ncols(), y.ncols()]).unwrap(),
        );
        let other = Cca::new().fit_moments(&moments.unwrap()).unwrap();
        assert_same(
            other.x().weights().unwrap().as_ref(),
            model.x().weights().unwrap().as_ref(),
            1e-8,
        );
    });
}

#[test]
fn prediction_with_all_components_is_least_squares() {
    for_many(|x, y, model| {
        assert_same(
            model.predict(NewRows::new(0, x), 1).unwrap().as_ref(),
            least_squares(x, y).as_ref(),
            1e-10,
        );
        assert_same(
            model.predict(NewRows::new(1, y), 0).unwrap().as_ref(),
            least_squares(y, x).as_ref(),
            1e-10,
        );
    });
}

#[test]
fn one_thread_and_many_agree_at_large_odd_sizes() {
    let [x, y] = related(3, 2503, [1051, 37]);
    let [one, many] = [1, 5].map(|threads| on_threads(threads, || fit(&x, &y)));
    assert_close(one.correlations(), many.correlations(), 1e-12);
    assert_same(one.x().loadings(), many.x().loadings(), 1e-8);
    let (a, b) = (noise(1, 2049, 1027), noise(2, 1027, 1031));
    let [one, many] = [1, 5].map(|threads| on_threads(threads, || times(&a, &b)));
    assert_same(one.as_ref(), many.as_ref(), 1e-10);
}

#[test]
fn gram_matrices_equal_plain_products_at_the_edges_of_panels() {
    for (rows, width) in [(31, 40), (32, 33), (257, 32), (257, 47), (600, 48), (90, 704), (40, 705)]
    {
        let (by_columns, turned) = (noise(1, rows, width), noise(2, width, rows));
        for a in [by_columns.as_ref(), turned.transpose()] {
            let found = on_threads(1, || cca_core::linalg::gram(a));
            let expected = cca_core::linalg::product(a.transpose(), a);
            assert_same(found.as_ref(), expected.as_ref(), 1e-11);
        }
    }
}

#[test]
fn large_sets_have_white_scores_too() {
    let [x, y] = related(9, 900, [301, 263]);
    let x = mapped(&x, |_, j, value| value * 10_f64.powi(j as i32 % 9 - 4));
    let model = fit(&x, &y);
    let scores = model.transform(&Sets::pair(&x, &y).unwrap()).unwrap();
    let diagonal = |values: &[f64]| Mat::from_fn(263, 263, |i, j| values[i] * f64::from(i == j));
    let (own, between) = (covariance(&scores[0], &scores[0]), covariance(&scores[0], &scores[1]));
    assert_same(own.as_ref(), diagonal(&[1.0; 263]).as_ref(), 1e-11);
    assert_same(between.as_ref(), diagonal(model.correlations()).as_ref(), 1e-11);
    assert_same(model.y().loadings(), correlation(&y, &scores[1]).as_ref(), 1e-11);
}
