//! The factors of an experiment, by which its rows are often ordered.
//!
//! If one set's factors explain the likeness of the other's neighbours, what is left is a
//! regression with independent errors, for which the usual tests hold.

use crate::input::{Sets, Term};
use crate::pick::Pick;
use faer::Mat;

/// A numeric variable with more values is a measurement.
const MOST_LEVELS: usize = 6;
/// More numeric factors than this could stand in for the subjects of repeated visits.
const MOST_FACTORS: usize = 12;
/// More indicators take too long to remove.
const MOST_INDICATORS: usize = 200;

/// A set's categories and its variables of few values, if they leave most of the rows' freedom.
pub(super) fn factors(sets: &Sets, set: usize, rows: Pick) -> Option<Mat<f64>> {
    let (block, view) = (&sets.schema.blocks[set], sets.views[set]);
    let has_few_values = |column: &usize| {
        let mut seen = Vec::new();
        rows.iter().map(|row| view.get(row, *column).to_bits()).all(|value| {
            seen.extend((!seen.contains(&value)).then_some(value));
            seen.len() <= MOST_LEVELS
        })
    };
    let numbers = block
        .terms()
        .into_iter()
        .filter_map(|(_, term)| if let Term::Number(column) = term { Some(column) } else { None });
    let mut columns: Vec<usize> = numbers.filter(has_few_values).take(MOST_FACTORS + 1).collect();
    columns.truncate(if columns.len() > MOST_FACTORS { 0 } else { MOST_FACTORS });
    columns.extend(
        block
            .categories
            .iter()
            .flat_map(|category| category.first..category.first + category.levels.len() - 1),
    );
    (1..=MOST_INDICATORS.min(rows.len() / 2))
        .contains(&columns.len())
        .then(|| Mat::from_fn(rows.len(), columns.len(), |i, j| view.get(rows.get(i), columns[j])))
}
