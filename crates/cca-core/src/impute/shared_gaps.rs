//! A filled cell lacks the covariates' effect, so removing that effect puts its opposite in. Where
//! two sets have gaps in the same rows, they then correlate through the covariates alone.

use crate::input::Pick;
use crate::linalg::{dot, reciprocal};
use crate::threads::chunks;
use crate::{Error, Model, Result, Sets};
use faer::Col;

/// In standard errors, how far the sets' gaps go together before that is no chance.
const BEYOND_CHANCE: f64 = 3.5;

struct Gaps {
    /// Each row's number of gaps, centred and of unit length together.
    pattern: Col<f64>,
    /// The largest share of a column's residual variance that lies in its filled cells.
    share: f64,
}

impl Gaps {
    fn of(model: &Model, sets: &Sets, set: usize, rows: Pick) -> Self {
        let (view, spreads) = (sets.views[set], &model.spreads[sets.schema.columns(set)]);
        let (mut pattern, mut sums) =
            (Col::<f64>::zeros(rows.len()), vec![[0.0; 2]; spreads.len()]);
        for block in chunks(rows.len(), 256) {
            let part = rows.part(block.clone());
            let residuals = model.centring.residuals(sets, set, part);
            for (j, [filled, all]) in sums.iter_mut().enumerate().filter(|(j, _)| spreads[*j] > 0.0)
            {
                for (i, row) in part.iter().enumerate() {
                    let square = sets.weight(row) * (residuals[(i, j)] / spreads[j]).powi(2);
                    let gap = f64::from(view.get(row, j).is_nan());
                    (*filled, *all) = (*filled + gap * square, *all + square);
                    pattern[block.start + i] += gap;
                }
            }
        }
        let mean = pattern.sum() / rows.len() as f64;
        pattern.iter_mut().for_each(|count| *count -= mean);
        let share = sums.iter().map(|[filled, all]| filled * reciprocal(*all)).fold(0.0, f64::max);
        Self { pattern: &pattern * reciprocal(pattern.norm_l2()), share }
    }
}

/// Refuses a fit to these rows if that false correlation may exceed one standard error.
pub(crate) fn check_shared_gaps(model: &Model, sets: &Sets, rows: Pick) -> Result<()> {
    if model.centring.slopes.is_none() {
        return Ok(());
    }
    let gaps: Vec<Gaps> =
        (0..sets.schema.sets).map(|set| Gaps::of(model, sets, set, rows)).collect();
    let error = (rows.len() as f64).sqrt().recip();
    for (a, b) in sets.schema.pairs() {
        let together = dot(gaps[a].pattern.as_ref(), gaps[b].pattern.as_ref());
        let false_correlation = together * (gaps[a].share * gaps[b].share).sqrt();
        if together > BEYOND_CHANCE * error && false_correlation > error {
            let [a, b] = [a, b].map(|set| sets.schema.blocks[set].name());
            return Err(Error::Degenerate(format!(
                "sets {a:?} and {b:?} have gaps in the same rows, where imputing would bring the \
                 covariates back as a false correlation of about {false_correlation:.2}; drop the \
                 rows that have gaps in both, or do not impute"
            )));
        }
    }
    Ok(())
}
