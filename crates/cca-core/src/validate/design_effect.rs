//! How far unequal rows widen the parametric tests' distributions (Rao and Scott 1981).
//!
//! With `aᵢ` and `bᵢ` the squared lengths of a row's canonical variates in the two sets, each
//! times its weight, the design effect is `c = n·Σaᵢbᵢ/(Σaᵢ·Σbᵢ)`. It exceeds 1 if the same rows are
//! large in both sets, as under survey weights or a shared row scale.

use crate::dependence::evenly_spaced;
use crate::error::Result;
use crate::input::{OwnedSets, Sets};
use crate::linalg::{dot, product, reciprocal};
use crate::method::{Estimator, Problem};
use crate::model::Model;
use crate::moments::Moments;
use crate::pick::Pick;
use crate::prepare::Prepared;
use crate::threads::chunks;
use faer::{Col, Mat};

/// In standard errors, how far the effect must exceed what normal rows have: those of shuffling the
/// rows' lengths, and those of normal rows. The second keeps published p-values as they are.
const UNEQUAL: [f64; 2] = [1.0, 2.5];
/// The same for a first look at the leading scores alone, which is to miss nothing.
const SUSPECT: [f64; 2] = [0.5, 1.0];
/// The same for the variables' own lengths, whose normal theory does not hold if they correlate.
const UNEQUAL_VARIABLES: [f64; 2] = [2.0, 2.5];
/// From this many rows on, even a model of few components shows enough for a first look.
const ROWS_TO_LOOK_FIRST: usize = 600;
/// The rows and the components of that look.
const FIRST_LOOK: (usize, usize) = (1024, 8);
/// The effect is computed on at most this many cells, or else on 2000 rows.
const MOST_CELLS: usize = 1 << 23;
/// A statistic that rests on fewer rows than this has no chi-squared distribution at any scale.
const FEWEST_EFFECTIVE_ROWS: f64 = 10.0;

/// Each row's weighted squared length in two sets, and how many columns those have.
struct Lengths {
    of_rows: [Col<f64>; 2],
    columns: [usize; 2],
}

impl Lengths {
    fn zeros(rows: usize) -> Self {
        Self { of_rows: [Col::zeros(rows), Col::zeros(rows)], columns: [0; 2] }
    }

    fn add(&mut self, side: usize, values: &[f64], weights: &[f64]) {
        let terms = values.iter().zip(weights).map(|(value, weight)| weight * value * value);
        self.of_rows[side].iter_mut().zip(terms).for_each(|(length, term)| *length += term);
        self.columns[side] += 1;
    }

    fn effect(&self) -> f64 {
        let [a, b] = &self.of_rows;
        a.nrows() as f64 * dot(a.as_ref(), b.as_ref()) * reciprocal(a.sum() * b.sum())
    }

    fn effective_rows(&self) -> f64 {
        let products =
            Col::from_iter(self.of_rows[0].iter().zip(self.of_rows[1].iter()).map(|(a, b)| a * b));
        (products.sum() / products.norm_l2()).powi(2)
    }

    /// Whether the effect exceeds that of normal rows with these correlations by both margins.
    fn are_unequal(&self, correlations: &[f64], [shuffled, normal]: [f64; 2]) -> bool {
        let (rows, cells) =
            (self.of_rows[0].nrows() as f64, (self.columns[0] * self.columns[1]) as f64);
        let expected = 1.0 + 2.0 * correlations.iter().map(|r| r * r).sum::<f64>() / cells;
        let [a, b] = self
            .of_rows
            .each_ref()
            .map(|own| rows * own.squared_norm_l2() / own.sum().powi(2) - 1.0);
        let errors = [(a * b / (rows - 1.0)).sqrt(), 2.0 / (cells * rows).sqrt()];
        self.effect() > expected * (1.0 + (shuffled * errors[0]).max(normal * errors[1]))
    }
}

/// The effect of each sequential test, or `None` if the rows are equal within these margins.
fn of_variates(
    variates: &[Mat<f64>],
    weights: &[f64],
    correlations: &[f64],
    margins: [f64; 2],
) -> Option<Vec<f64>> {
    let (mut lengths, mut effects) = (Lengths::zeros(weights.len()), Vec::new());
    for step in (0..variates[0].ncols().max(variates[1].ncols())).rev() {
        for side in (0..2).filter(|&side| step < variates[side].ncols()) {
            lengths.add(side, variates[side].col_as_slice(step), weights);
        }
        effects.extend((step < correlations.len()).then(|| lengths.effect().max(1.0)));
    }
    effects.reverse();
    let is_valid = lengths.effective_rows() >= FEWEST_EFFECTIVE_ROWS;
    lengths
        .are_unequal(correlations, margins)
        .then(|| if is_valid { effects } else { vec![f64::NAN] })
}

/// The complete canonical variates of these rows.
fn complete_variates(
    estimator: &dyn Estimator,
    model: &Model,
    sets: &Sets,
) -> Result<Option<[Mat<f64>; 2]>> {
    let options = estimator.options();
    let prepared = Prepared::learn(options, sets, sets.all())?;
    let sets = prepared.as_ref().map_or_else(|| sets.borrowed(), |prepared| prepared.rows.sets());
    let moments = Moments::of_rows(&sets, sets.all(), &options.monitor)?;
    let problem = Problem::new(&moments, options)?;
    let variates = |weights: [Mat<f64>; 2]| {
        [0, 1].map(|set| {
            product(problem.residuals(&sets, set, 0..sets.rows()).as_ref(), weights[set].as_ref())
        })
    };
    Ok(estimator.fixed_bases(&problem, model)?.map(variates))
}

/// The design effects of a canonical model of independent rows, from those rows or a sample.
pub(super) fn of(model: &Model, estimator: &dyn Estimator, sets: &Sets) -> Result<Vec<f64>> {
    if !model.tags.canonical || model.design.grouped || sets.rows() < 3 {
        return Ok(Vec::new());
    }
    let by_scores = |(rows, components): (usize, usize), margins| {
        let (rows, count) = (evenly_spaced(sets.rows(), rows), components.min(model.components()));
        let scores = model.only_scoring(0..count).scores_of(sets, Pick::List(&rows))?;
        let weights = sets.sampling.weights_of(Pick::List(&rows));
        Ok::<_, crate::error::Error>(of_variates(
            &scores,
            &weights,
            &model.spectrum[..count],
            margins,
        ))
    };
    let shows_enough = sets.rows() >= ROWS_TO_LOOK_FIRST
        || model.components() >= FIRST_LOOK.1.min(model.spectrum.len());
    let effects = if shows_enough && by_scores(FIRST_LOOK, SUSPECT)?.is_none() {
        None
    } else {
        let most = (MOST_CELLS / sets.schema.width()).max(2000);
        let sample = (sets.rows() > most)
            .then(|| OwnedSets::select(sets, &evenly_spaced(sets.rows(), most)))
            .transpose()?;
        let sample = sample.as_ref().map_or_else(|| sets.borrowed(), OwnedSets::sets);
        match complete_variates(estimator, model, &sample) {
            Ok(Some(variates)) => {
                let steps = variates[0].ncols().min(variates[1].ncols()).min(model.spectrum.len());
                of_variates(
                    &variates,
                    &sample.sampling.weights_of(sample.all()),
                    &model.spectrum[..steps],
                    UNEQUAL,
                )
            }
            Err(error) if error.is_fatal() => return Err(error),
            // A sample may have too few rows for its columns.
            _ => by_scores((most, usize::MAX), UNEQUAL)?,
        }
    };
    Ok(effects.unwrap_or_else(|| vec![1.0]))
}

/// Whether the same rows are large in two sets, which a shuffle of the rows would not preserve.
pub(super) fn share_a_row_scale(model: &Model, sets: &Sets) -> bool {
    // To a nonlinear method that is a link like any other.
    if model.x().weights().is_none() {
        return false;
    }
    if model.tags.canonical && !model.design.weighted {
        return model.design_effects.first().is_some_and(|effect| *effect != 1.0);
    }
    let of_set = |set: usize| {
        let std_devs = &model.residual_std_devs[sets.schema.columns(set)];
        let mut lengths = Col::<f64>::zeros(sets.rows());
        for rows in chunks(sets.rows(), 1024) {
            let values = model.preparation.residuals(sets, set, rows.clone().into());
            for (column, scale) in
                values.col_iter().zip(std_devs.iter().map(|own| reciprocal(*own)))
            {
                let into = lengths.get_mut(rows.clone());
                faer::zip!(into, column)
                    .for_each(|faer::unzip!(length, value)| *length += (value * scale).powi(2));
            }
        }
        (lengths, std_devs.len())
    };
    let all: Vec<_> = (0..sets.schema.sets).map(of_set).collect();
    sets.schema.pairs().any(|(a, b)| {
        let lengths = Lengths {
            of_rows: [all[a].0.clone(), all[b].0.clone()],
            columns: [all[a].1, all[b].1],
        };
        lengths.are_unequal(&model.correlations, UNEQUAL_VARIABLES)
    })
}
