//! A median lies off the mean. Where two sets have missing cells in the same rows, that error
//! correlates.

use super::Preparation;
use crate::error::{Degeneracy, Error, Result};
use crate::input::Sets;
use crate::layers::ScoreMap;
use crate::linalg::{dot, place_rows, product, reciprocal, scale_rows};
use crate::options::Impute;
use crate::pick::Pick;
use crate::threads::chunks;
use faer::{Mat, MatRef};

/// In standard errors, how far the sets' missing cells go together before that is no chance.
const BEYOND_CHANCE: f64 = 3.5;
/// Later components are seldom read.
const COMPONENTS: usize = 10;

/// A fitted set's map, and its loadings.
pub(crate) type SetView<'a> = (&'a ScoreMap, MatRef<'a, f64>);

/// A set's missing cells, with a centred column for each component.
struct Missing {
    /// The part of the scores that comes from filled cells, as fractions of their length.
    scores: Mat<f64>,
    /// Each row's missing cells, counted by their variables' squared loadings.
    counts: Mat<f64>,
}

/// Centres the columns and weighs the rows, by the rows' fractions of the weight.
fn centred(mut values: Mat<f64>, fractions: &[f64]) -> Mat<f64> {
    for mut column in values.col_iter_mut() {
        let mean = dot(column.as_ref(), faer::ColRef::from_slice(fractions));
        column.as_mut().iter_mut().for_each(|value| *value -= mean);
    }
    scale_rows(&mut values, &fractions.iter().map(|fraction| fraction.sqrt()).collect::<Vec<_>>());
    values
}

impl Missing {
    fn of(
        preparation: &Preparation,
        (map, loadings): SetView,
        sets: &Sets,
        set: usize,
        rows: Pick,
        fractions: &[f64],
    ) -> Self {
        let (view, width, count) =
            (sets.views[set], loadings.nrows(), loadings.ncols().min(COMPONENTS));
        let squares = Mat::from_fn(width, count, |j, k| loadings[(j, k)].powi(2));
        // Complete rows add nothing, so they are not scored.
        let is_incomplete =
            |&(_, row): &(usize, usize)| (0..width).any(|j| view.get(row, j).is_nan());
        let (places, incomplete): (Vec<usize>, Vec<usize>) =
            rows.iter().enumerate().filter(is_incomplete).unzip();
        let [mut scores, mut counts] = [(); 2].map(|()| Mat::zeros(places.len(), count));
        for block in chunks(places.len(), 256) {
            let rows = Pick::List(&incomplete[block.clone()]);
            let missing = Mat::from_fn(rows.len(), width, |i, j| {
                f64::from(view.get(rows.get(i), j).is_nan())
            });
            let filled = preparation.residuals(sets, set, rows);
            let seen =
                Mat::from_fn(rows.len(), width, |i, j| filled[(i, j)] * (1.0 - missing[(i, j)]));
            let part = map.scores(filled.as_ref()) - map.scores(seen.as_ref());
            scores.get_mut(block.clone(), ..).copy_from(part.get(.., ..count));
            counts.get_mut(block, ..).copy_from(product(missing.as_ref(), squares.as_ref()));
        }
        let [scores, counts] = [scores, counts]
            .map(|part| centred(place_rows(part.as_ref(), &places, rows.len()), fractions));
        Self { scores, counts }
    }

    /// What the missing cells add to a component's correlation, if they coincide beyond chance.
    fn false_correlation(&self, other: &Self, component: usize, error: f64) -> Option<f64> {
        let (a, b) = (self.counts.col(component), other.counts.col(component));
        let together = dot(a, b) * reciprocal(a.norm_l2() * b.norm_l2());
        (together > BEYOND_CHANCE * error)
            .then(|| dot(self.scores.col(component), other.scores.col(component)))
    }
}

/// Refuses a fit to these rows if that false correlation exceeds one standard error.
pub(super) fn check(
    rule: Impute,
    preparation: &Preparation,
    fitted: &[SetView],
    sets: &Sets,
    rows: Pick,
) -> Result<()> {
    if rule == Impute::Mean {
        return Ok(());
    }
    let total: f64 = rows.iter().map(|row| sets.weight(row)).sum();
    let fractions: Vec<f64> = rows.iter().map(|row| sets.weight(row) / total).collect();
    let error = fractions.iter().map(|fraction| fraction * fraction).sum::<f64>().sqrt();
    let missing: Vec<Missing> = (0..sets.schema.sets)
        .map(|set| Missing::of(preparation, fitted[set], sets, set, rows, &fractions))
        .collect();
    for (a, b) in sets.schema.pairs() {
        let mut found = (0..missing[a].scores.ncols())
            .filter_map(|component| missing[a].false_correlation(&missing[b], component, error));
        if let Some(size) = found.find(|size| size.abs() > error) {
            let sets = [a, b].map(|set| sets.schema.blocks[set].name().into());
            return Err(Error::Degenerate(Degeneracy::MissingTogether { sets, correlation: size }));
        }
    }
    Ok(())
}
