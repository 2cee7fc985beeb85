//! A collection of names means those columns, whatever characters they hold.

use cca_data::polars::prelude::{Column, DataFrame};
use cca_data::{DataError, Selection, Source};

fn variables(selection: &Selection) -> Result<Vec<Vec<String>>, DataError> {
    let names = ["a", "b", "a,b", "a:b", "say \"a\",\"b\"", "g*", "g1", "z"];
    let column =
        |(at, name): (usize, &&str)| Column::new((*name).into(), [0.5, 1.7, at as f64, 9.1]);
    let frame = DataFrame::new(4, names.iter().enumerate().map(column).collect()).unwrap();
    let dataset = Source::from_frame(frame).select(selection)?;
    let blocks = dataset.schema().blocks().iter();
    Ok(blocks.map(|block| (0..block.width()).map(|j| block.variable(j).into()).collect()).collect())
}

#[test]
fn names_in_a_collection_are_plain() {
    let odd = vec!["a,b".to_string(), "say \"a\",\"b\"".to_string()];
    let selection = Selection::pair(["a", "b"], &odd).set("rest", "g1:z").covariates(["g*", "a:b"]);
    let expected = [&["a", "b"], &["a,b", "say \"a\",\"b\""], &["g1", "z"], &["g*", "a:b"]];
    assert_eq!(variables(&selection).unwrap(), expected);
    for unknown in ["z*", "b:z"] {
        let refusal = variables(&Selection::pair(["a"], [unknown]));
        assert!(matches!(refusal, Err(DataError::UnknownColumn { .. })), "{unknown}");
    }
}
