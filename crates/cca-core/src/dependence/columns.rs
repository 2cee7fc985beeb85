//! The columns of each set in which likeness is looked for.

use super::evenly_spaced;
use super::order::{remove_span, span};
use super::series::{Series, inner, standardize};
use super::steps::centre_runs;
use crate::input::{Sets, View};
use crate::pick::Pick;
use crate::sampling::positions;
use crate::threads::{chunks, fan_out};
use faer::Mat;

/// The columns of a set that are looked at, beside its slowest.
const COLUMNS: usize = 24;

fn copied(view: View, rows: Pick) -> Mat<f64> {
    let mut values = Mat::zeros(rows.len(), view.shape().1);
    view.copy_shifted(rows, &vec![0.0; values.ncols()], values.as_mut());
    values
}

/// The column with the largest lag-1 autocorrelation.
fn slowest(view: View, rows: Pick) -> usize {
    let (count, width) = (rows.len(), view.shape().1);
    let of_strip = |strip: std::ops::Range<usize>| {
        let (origin, mut values): (Vec<f64>, _) = (
            strip.clone().map(|j| view.get(rows.get(0), j)).collect(),
            Mat::zeros(count, strip.len()),
        );
        view.columns(strip).copy_shifted(rows, &origin, values.as_mut());
        let correlation = |j: usize| {
            let (column, of_means) =
                (values.col_as_slice(j), values.col(j).sum().powi(2) / count as f64);
            (inner(&column[1..], &column[..count - 1]) - of_means)
                / (inner(column, column) - of_means)
        };
        (0..origin.len()).map(correlation).collect::<Vec<_>>()
    };
    let all = fan_out(chunks(width, 16), 8 * count * width, of_strip).concat();
    (0..width)
        .filter(|&j| all[j].is_finite())
        .max_by(|&a, &b| all[a].total_cmp(&all[b]))
        .unwrap_or(0)
}

/// Each set as a series, the narrowest first, with covariates and classes taken out. Given
/// `cuts`, it is a quicker look at fewer columns, centred between those.
pub(super) fn series<'a>(
    sets: &'a Sets,
    rows: Pick<'a>,
    cuts: &'a [usize],
) -> impl ExactSizeIterator<Item = Series> + 'a {
    let classes =
        sets.sampling.classes.as_ref().map(|_| positions(sets.sampling.units(rows).strata));
    let z_scores = move |mut values: Mat<f64>| {
        for j in 0..values.ncols() {
            let column = values.col_as_slice_mut(j);
            standardize(column);
            for class in classes.iter().flatten() {
                let mean = class.iter().map(|&row| column[row]).sum::<f64>() / class.len() as f64;
                class.iter().for_each(|&row| column[row] -= mean);
            }
        }
        values
    };
    let covariates = sets.covariate_view().map(|view| span(z_scores(copied(view, rows))));
    let mut views: Vec<_> = sets.views[..sets.schema.sets].iter().copied().enumerate().collect();
    views.sort_by_key(|(_, view)| view.shape().1);
    views.into_iter().map(move |(set, view)| {
        let (width, most) = (view.shape().1, if cuts.is_empty() { COLUMNS } else { COLUMNS / 4 });
        let mut values = z_scores(if width <= most {
            copied(view, rows)
        } else {
            let mut columns = evenly_spaced(width, most);
            columns.extend(
                cuts.is_empty()
                    .then(|| slowest(view, rows))
                    .filter(|slowest| !columns.contains(slowest)),
            );
            Mat::from_fn(rows.len(), columns.len(), |i, j| view.get(rows.get(i), columns[j]))
        });
        covariates.iter().for_each(|span| remove_span(span, &mut values));
        centre_runs(&mut values, cuts);
        Series::new(set, values, width)
    })
}
