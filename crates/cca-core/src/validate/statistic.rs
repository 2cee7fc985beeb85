//! What a permutation test computes in each shuffle.

use super::restore::restore_groups;
use crate::error::{Error, Result};
use crate::input::{Sets, View};
use crate::linalg::{
    add_product, gram, leading_log_minors, leading_right_vectors, product, rotate_out, scale_rows,
};
use crate::method::{Estimator, Problem, fit_rows};
use crate::model::Model;
use crate::moments::Moments;
use crate::pick::Pick;
use crate::threads::chunks;
use faer::{Mat, MatRef};

/// A singular value's error is the square of this residual, so it is exact enough to rank.
const STATISTIC_TOLERANCE: f64 = 1e-8;
/// Enough for a correlation that is only shown.
const SHOWN_TOLERANCE: f64 = 1e-3;

/// One shuffle's statistics, and perhaps its first correlation.
type Outcome = (Vec<f64>, Option<f64>);

/// The order of the rows in each of several independent shuffles, and whether the first
/// correlation is wanted.
pub(super) type Statistic<'a> =
    Box<dyn Fn(&dyn Fn(usize, usize) -> Vec<usize>, bool) -> Result<Outcome> + Sync + 'a>;

fn largest_singular_value(matrix: MatRef<f64>, tolerance: f64) -> Result<f64> {
    Ok(leading_right_vectors(matrix, 1, tolerance)?.values.first().copied().unwrap_or(0.0))
}

/// The log-determinants of a matrix's blocks `[k.., k..]` of both sets together, for each step `k`.
///
/// Its first `fixed` variables are always kept. The others enter last to first, so that one
/// Cholesky factorization gives every step.
fn step_minors(
    cell: impl Fn(usize, usize) -> f64,
    fixed: usize,
    sets: &[(usize, usize)],
    steps: usize,
) -> Result<Vec<f64>> {
    let unpaired = sets.iter().flat_map(|&(start, width)| start + steps..start + width);
    let paired = (0..steps).rev().flat_map(|k| sets.iter().map(move |(start, _)| start + k));
    let order: Vec<usize> = (0..fixed).chain(unpaired).chain(paired).collect();
    let lower =
        Mat::from_fn(
            order.len(),
            order.len(),
            |i, j| if i >= j { cell(order[i], order[j]) } else { 0.0 },
        );
    let minors = leading_log_minors(lower).ok_or(Error::NoConvergence("Cholesky factorization"))?;
    Ok((0..steps).map(|k| minors[order.len() - k * sets.len()] - minors[fixed]).collect())
}

/// For bases that stay orthonormal under any shuffle. They are held as `variables × rows`.
fn orthonormal<'a>([u, v]: [Mat<f64>; 2], stepwise: bool) -> Statistic<'a> {
    let (p, q, rows) = (u.nrows(), v.nrows(), u.ncols());
    Box::new(move |order, null_wanted| {
        let (order, mut cross) = (order(rows, 0), Mat::zeros(p, q));
        let mut buffer = Mat::zeros(q, rows.min(256));
        for block in chunks(rows, 256) {
            order[block.clone()].iter().enumerate().for_each(|(at, &row)| {
                buffer.col_as_slice_mut(at).copy_from_slice(v.col_as_slice(row))
            });
            add_product(
                cross.as_mut(),
                u.get(.., block.clone()),
                buffer.get(.., ..block.len()).transpose(),
                1.0,
            );
        }
        if !stepwise {
            return Ok((vec![largest_singular_value(cross.as_ref(), STATISTIC_TOLERANCE)?], None));
        }
        let cell = |i: usize, j: usize| {
            if i.min(j) < p && i.max(j) >= p {
                cross[(i.min(j), i.max(j) - p)]
            } else {
                f64::from(i == j)
            }
        };
        let minors = step_minors(cell, 0, &[(0, p), (p, q)], p.min(q))?;
        let null = null_wanted
            .then(|| largest_singular_value(cross.as_ref(), SHOWN_TOLERANCE))
            .transpose()?;
        Ok((minors.into_iter().map(|minor| -minor).collect(), null))
    })
}

/// For canonical bases from which means and covariates must be removed again in each shuffle.
/// Row weights stay with `u`.
fn rewhitened<'a>(removed: Mat<f64>, [u, v]: [Mat<f64>; 2], sets: &Sets) -> Statistic<'a> {
    let (fixed, p, q, rows) = (removed.ncols(), u.ncols(), v.ncols(), sets.rows());
    let v = restore_groups(v, &removed, sets);
    let total: f64 = (0..rows).map(|row| sets.weight(row)).sum();
    let roots: Vec<f64> = (0..rows).map(|row| (sets.weight(row) / total).sqrt()).collect();
    Box::new(move |order, _| {
        let mut all = Mat::zeros(rows, fixed + p + q);
        all.subcols_mut(0, fixed).copy_from(&removed);
        all.subcols_mut(fixed, p).copy_from(&u);
        View::from(&v).copy_shifted(
            Pick::List(&order(rows, 0)),
            &vec![0.0; q],
            all.subcols_mut(fixed + p, q),
        );
        scale_rows(&mut all, &roots);
        let gram = gram(all.as_ref());
        let (x, y) = ((fixed, p), (fixed + p, q));
        let minors =
            |sets: &[(usize, usize)]| step_minors(|i, j| gram[(i, j)], fixed, sets, p.min(q));
        let (both, x, y) = (minors(&[x, y])?, minors(&[x])?, minors(&[y])?);
        Ok(((0..both.len()).map(|k| x[k] + y[k] - both[k]).collect(), None))
    })
}

/// For any method: shuffle the residuals of each set but the first, and fit again (Freedman and
/// Lane 1983).
///
/// Weights and classes may be tied to any one set while the others are noise. So with those, each
/// set in turn stays in place, and all these tests must reject.
fn refitted<'a>(
    estimator: &'a dyn Estimator,
    sets: &'a Sets,
    problem: &Problem,
    by_class: bool,
) -> Statistic<'a> {
    let (count, rows) = (sets.schema.sets, sets.rows());
    let removed = problem.removed(sets);
    let residuals: Vec<Mat<f64>> = (0..count)
        .map(|set| restore_groups(problem.residuals(sets, set, 0..rows), &removed, sets))
        .collect();
    Box::new(move |order, _| {
        let refit = |still: usize| {
            let moved = |set: usize| {
                let mut values = Mat::zeros(rows, residuals[set].ncols());
                let (order, zeros) = (order(rows, set), vec![0.0; values.ncols()]);
                View::from(&residuals[set]).copy_shifted(
                    Pick::List(&order),
                    &zeros,
                    values.as_mut(),
                );
                (set, values)
            };
            let moved: Vec<_> = (0..count).filter(|&set| set != still).map(moved).collect();
            let mut shuffled = sets.borrowed();
            moved.iter().for_each(|(set, values)| shuffled.views[*set] = values.into());
            fit_rows(estimator, &shuffled, shuffled.all(), true)
        };
        let models: Vec<Model> =
            (0..if by_class || sets.sampling.design().weighted { count } else { 1 })
                .map(refit)
                .collect::<Result<_>>()?;
        let statistics =
            models.iter().map(|model| model.test_statistic.unwrap_or(model.criterion[0]));
        Ok((statistics.collect(), Some(models[0].correlations[0])))
    })
}

pub(super) fn statistic<'a>(
    estimator: &'a dyn Estimator,
    sets: &'a Sets,
    model: &Model,
) -> Result<Statistic<'a>> {
    let options = estimator.options();
    let moments = Moments::of_rows(sets, sets.all(), &options.monitor)?;
    let problem = Problem::new(&moments, options)?;
    let (removed, stepwise) = (problem.removed(sets), model.tags.canonical);
    let design = sets.sampling.design();
    let stays_orthonormal = !design.weighted && (removed.ncols() == 1 || !design.grouped);
    let weights =
        if stepwise || stays_orthonormal { estimator.fixed_bases(&problem, model)? } else { None };
    let Some(weights) = weights else {
        return Ok(refitted(estimator, sets, &problem, model.tags.uses_classes));
    };
    let bases = [0, 1].map(|set| {
        product(problem.residuals(sets, set, 0..sets.rows()).as_ref(), weights[set].as_ref())
    });
    if !stays_orthonormal {
        let turned = design
            .weighted
            .then(|| rewhitened(removed.clone(), [bases[1].clone(), bases[0].clone()], sets));
        let straight = rewhitened(removed, bases, sets);
        let Some(turned) = turned else { return Ok(straight) };
        return Ok(Box::new(move |order, _| {
            let both = straight(order, false)?.0.into_iter().zip(turned(order, false)?.0);
            Ok((both.flat_map(<[f64; 2]>::from).collect(), None))
        }));
    }
    // Residuals are exchangeable only in a basis of their own space (Huh and Jhun 2001).
    let exchangeable = |basis: Mat<f64>| {
        if removed.ncols() > 1 { rotate_out(removed.clone(), basis) } else { basis }
    };
    let scale = (problem.degrees_of_freedom() as f64).sqrt();
    Ok(orthonormal(bases.map(|basis| exchangeable(basis).transpose().to_owned() / scale), stepwise))
}
