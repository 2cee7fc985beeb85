//! What belongs together: columns by their names, levels by their meaning, rows by their labels.

mod common;

use cca_core::faer::Mat;
use cca_core::input::Category;
use cca_core::labels::{find_columns, first_disagreement, label_key, sorted_levels};
use cca_core::{Block, Cca, Error, Estimator, Model, Moments, NewRows, Schema, Sets};
use common::*;

fn named<'a>(blocks: [Block; 2], x: &'a Mat<f64>, y: &'a Mat<f64>) -> Sets<'a> {
    Sets::with_schema(Schema::new(blocks.into(), None).unwrap(), vec![x.into(), y.into()]).unwrap()
}

#[test]
fn transform_finds_sets_and_variables_by_name() {
    let [x, y] = related(0, 40, [2, 2]);
    let (of_x, of_y) = (Block::new("x", ["a", "b"]), Block::new("y", ["c", "d"]));
    let fitted = named([of_x, of_y.clone()], &x, &y);
    let model = Cca::new().fit(&fitted).unwrap();
    let expected = model.transform(&fitted).unwrap();
    let shuffled = Mat::from_fn(40, 3, |i, j| [x[(i, 1)], 7.0, x[(i, 0)]][j]);
    let swapped = named([of_y.clone(), Block::new("x", ["b", "other", "A"])], &y, &shuffled);
    for (found, expected) in model.transform(&swapped).unwrap().iter().zip(&expected) {
        assert_same(found.as_ref(), expected.as_ref(), 1e-14);
    }
    let unnamed = model.transform(&Sets::pair(&x, &y).unwrap()).unwrap();
    assert_same(unnamed[0].as_ref(), expected[0].as_ref(), 0.0);
    let renamed = model.transform(&named([Block::new("x", ["a", "z"]), of_y], &x, &y));
    assert_eq!(renamed.err(), Some(Error::AbsentColumns { columns: "\"b\"".into() }));
}

#[test]
fn indicators_are_recoded_to_the_levels_of_the_fit() {
    let coded = |levels: &[&str], labels: &[&str]| {
        let levels: Vec<String> = levels.iter().map(ToString::to_string).collect();
        let values = Mat::from_fn(labels.len(), levels.len() - 1, |i, j| {
            f64::from(labels[i] == levels[j + 1])
        });
        let category = Category { column: "site".into(), levels, first: 0 };
        (Block::new("x", category.indicators()).with_categories(vec![category]), values)
    };
    let (y, labels) = (noise(0, 6, 1), ["1", "2", "3", "3", "2", "1"]);
    let (block, x) = coded(&["1", "2", "3"], &labels);
    let model = Cca::new().fit(&named([block, Block::numbered("y", 1)], &x, &y)).unwrap();
    let scores = |levels: &[&str], labels: &[&str]| {
        let ((block, x), y) = (coded(levels, labels), noise(0, labels.len(), 1));
        model.transform(&named([block, Block::numbered("y", 1)], &x, &y)).map(|all| all[0].clone())
    };
    let expected = scores(&["1", "2", "3"], &labels).unwrap();
    assert_same(
        scores(&["2.0", "3.0"], &["2.0", "3.0"]).unwrap().as_ref(),
        expected.get(1..3, ..),
        1e-14,
    );
    assert!(
        scores(&["1", "4"], &["1", "4"]).unwrap_err().to_string().contains("level \"4\" in row 2")
    );
}

#[test]
fn names_that_only_count_give_way_to_positions() {
    assert_eq!(find_columns(&["a", "b"], &["0", "1"]), Ok(vec![0, 1]));
    assert_eq!(find_columns(&["0", "1"], &["1", "0"]), Ok(vec![1, 0]));
    assert!(find_columns(&["450", "550"], &["650", "750"]).is_err());
    assert!(find_columns(&["a", "A"], &["a", "b"]).is_err());
    assert!(find_columns(&["a"], &["a", "a"]).is_err());
}

#[test]
fn rows_are_paired_only_where_no_label_speaks_against_it() {
    let keys = |labels: &str| labels.split(' ').map(label_key).collect::<Vec<_>>();
    for (first, second, row) in [
        ("p q r", "p q r", None),
        ("7 8 9", "7.0 8.0 9.0", None),
        ("0 1 2", "p q r", None),
        ("101 103 102", "1 2 3", None),
        ("0 1 0 1", "0 1 2 3", None),
        ("p q r", "p r q", Some(1)),
        ("p q r", "s t u", Some(0)),
        ("0 1 2", "1 2 3", Some(0)),
        ("0 1 2", "0 1 5", Some(2)),
    ] {
        assert_eq!(first_disagreement(&keys(first), &keys(second)), row, "{first}; {second}");
    }
}

#[test]
fn a_level_has_one_spelling_one_order_and_one_key() {
    assert_eq!(sorted_levels(["b", "10", "9.0", "true", "TRUE", "9"]), ["9", "10", "True", "b"]);
    // The FNV-1a hash of "a", from the test vectors of its authors.
    assert_eq!(label_key("a"), 0xaf63_dc4c_8601_ec8c);
    assert_eq!([label_key(7_u8), label_key(7_i64), label_key("7.0")], [label_key("7"); 3]);
}

#[test]
fn a_matrix_has_no_means_to_score_or_merge_with() {
    let schema = Schema::numbered(&[1, 1]).unwrap();
    let moments = Moments::from_covariance(&[[1.0, 0.5], [0.5, 1.0]], 50, schema).unwrap();
    let moments = Moments::from_bytes(&moments.to_bytes().unwrap()).unwrap();
    let fitted = Cca::new().fit_moments(&moments).unwrap();
    for model in [Model::from_bytes(&fitted.to_bytes().unwrap()).unwrap(), fitted] {
        assert_close(model.correlations(), &[0.5], 1e-14);
        assert!(matches!(model.predict(NewRows::new(0, &[[1.0]]), 1), Err(Error::NoMeans(_))));
    }
    assert!(matches!(Moments::merge([&moments, &moments]), Err(Error::NoMeans(_))));
}
