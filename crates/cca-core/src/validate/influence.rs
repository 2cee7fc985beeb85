//! Naming the few rows that carry a pair.

use crate::error::Result;
use crate::input::Sets;
use crate::model::Model;
use crate::note::{Note, NoteKind, short_list};
use crate::pick::Pick;

/// A row stands out if its product is that of two scores beyond three standard deviations.
const STANDS_OUT: f64 = 9.0;
/// Rows carry a pair if they make more than this fraction of its correlation.
const CARRIED: f64 = 0.5;

/// A note if some of the `suspects` among `sets` make most of a component's in-sample correlation.
pub(super) fn note(
    model: &Model,
    sets: &Sets,
    mut suspects: Vec<usize>,
    component: usize,
) -> Result<Option<Note>> {
    if suspects.is_empty() {
        return Ok(None);
    }
    suspects.sort_unstable();
    let (scores, pairs) = (model.scores_of(sets, Pick::List(&suspects))?, model.schema.pairs());
    let mean_weight = sets
        .sampling
        .weights
        .as_ref()
        .map_or(1.0, |all| all.iter().sum::<f64>() / all.len() as f64);
    let correlation = model.correlations[component];
    let product = |(at, &row): (usize, &usize)| {
        let sum: f64 = pairs
            .clone()
            .map(|(a, b)| scores[a][(at, component)] * scores[b][(at, component)])
            .sum();
        (
            row,
            correlation.signum() * sum / pairs.clone().count() as f64 * sets.weight(row)
                / mean_weight,
        )
    };
    let carriers: Vec<_> = suspects
        .iter()
        .enumerate()
        .map(product)
        .filter(|(_, product)| *product > STANDS_OUT)
        .collect();
    let fraction = carriers.iter().map(|(_, product)| product).sum::<f64>()
        / (model.rows - 1) as f64
        / correlation.abs();
    let rows = short_list(carriers.iter().map(|&(row, _)| sets.sampling.number(row)));
    let (noun, verb, them) =
        if carriers.len() == 1 { ("Row", "makes", "it") } else { ("Rows", "make", "them") };
    let message = format!(
        "{noun} {rows} {verb} {:.0}% of the in-sample correlation of pair {}; check {them} for errors, \
         and consider logarithms or ranks of skewed variables.",
        100.0 * fraction.min(1.0),
        component + 1
    );
    Ok((fraction > CARRIED).then(|| Note::new(NoteKind::InfluentialRows, message)))
}
