//! What a permutation test computes in each shuffle.

use super::random_intercepts::like_errors;
use crate::error::{Error, Result};
use crate::input::{Sets, View};
use crate::linalg::{
    add_product, gram, leading_log_minors, leading_right_vectors, product, rotate_out, scale_rows,
};
use crate::method::{Estimator, Problem, fit_rows};
use crate::model::Model;
use crate::moments::Moments;
use crate::pick::Pick;
use crate::sampling::{Rearrangement, Scheme};
use crate::threads::chunks;
use faer::{Mat, MatMut, MatRef};

/// A singular value's error is the square of this residual, so it is exact enough to rank.
const STATISTIC_TOLERANCE: f64 = 1e-8;
/// Enough for a correlation that is only shown.
const SHOWN_TOLERANCE: f64 = 1e-3;

/// One shuffle's statistics, and perhaps its first correlation.
type Outcome = (Vec<f64>, Option<f64>);

/// A draw's rearrangement of so many rows of a set.
pub(super) type Draw<'a> = &'a dyn Fn(usize, usize) -> Rearrangement;

/// Takes a draw, or none for the rows as they are; and whether the first correlation is wanted.
pub(super) type Statistic<'a> = Box<dyn Fn(Option<Draw>, bool) -> Result<Outcome> + Sync + 'a>;

/// One set's residuals, and what stands in for its errors in the draws if they do not.
struct Movable(Mat<f64>, Option<Mat<f64>>);

impl Movable {
    fn new(residuals: Mat<f64>, removed: &Mat<f64>, sets: &Sets) -> Self {
        let errors = like_errors(&residuals, removed, sets);
        Self(residuals, errors)
    }

    fn write(&self, draw: Option<Draw>, set: usize, mut into: MatMut<f64>) {
        let Some(Rearrangement { order, signs }) = draw.map(|draw| draw(self.0.nrows(), set))
        else {
            return into.copy_from(&self.0);
        };
        let values = self.1.as_ref().unwrap_or(&self.0);
        View::from(values).copy_shifted(
            Pick::List(&order),
            &vec![0.0; values.ncols()],
            into.as_mut(),
        );
        for column in into.col_iter_mut().filter(|_| !signs.is_empty()) {
            column.iter_mut().zip(&signs).for_each(|(value, sign)| *value *= sign);
        }
    }
}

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
    let total = v.squared_norm_l2();
    Box::new(move |draw, null_wanted| {
        let unmoved = || Rearrangement { order: (0..rows).collect(), signs: Vec::new() };
        let Rearrangement { order, signs } = draw.map_or_else(unmoved, |draw| draw(rows, 0));
        let (mut cross, mut buffer) = (Mat::zeros(p, q), Mat::zeros(q, rows.min(256)));
        for block in chunks(rows, 256) {
            order[block.clone()].iter().enumerate().for_each(|(at, &row)| {
                buffer.col_as_slice_mut(at).copy_from_slice(v.col_as_slice(row))
            });
            for (mut column, sign) in
                buffer.col_iter_mut().zip(signs.get(block.clone()).unwrap_or_default())
            {
                column *= *sign;
            }
            add_product(
                cross.as_mut(),
                u.get(.., block.clone()),
                buffer.get(.., ..block.len()).transpose(),
                1.0,
            );
        }
        if !signs.is_empty() {
            // What flips put into the mean is lost to the variance that whitening assumed.
            let in_mean = product(v.as_ref(), faer::ColRef::from_slice(&signs).as_mat())
                .squared_norm_l2()
                / rows as f64;
            cross *= (1.0 - in_mean / total).max(f64::EPSILON).sqrt().recip();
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
    let v = Movable::new(v, &removed, sets);
    let total: f64 = (0..rows).map(|row| sets.weight(row)).sum();
    let roots: Vec<f64> = (0..rows).map(|row| (sets.weight(row) / total).sqrt()).collect();
    Box::new(move |draw, _| {
        let mut all = Mat::zeros(rows, fixed + p + q);
        all.subcols_mut(0, fixed).copy_from(&removed);
        all.subcols_mut(fixed, p).copy_from(&u);
        v.write(draw, 0, all.subcols_mut(fixed + p, q));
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
    let residuals: Vec<Movable> = (0..count)
        .map(|set| Movable::new(problem.residuals(sets, set, 0..rows), &removed, sets))
        .collect();
    Box::new(move |draw, _| {
        let refit = |still: usize| {
            let moved = |set: usize| {
                let mut values = Mat::zeros(rows, residuals[set].0.ncols());
                residuals[set].write(draw, set, values.as_mut());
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

/// The statistic for each of the schemes.
pub(super) fn statistics<'a>(
    estimator: &'a dyn Estimator,
    sets: &'a Sets,
    model: &Model,
    schemes: &[Scheme],
) -> Result<Vec<Statistic<'a>>> {
    let options = estimator.options();
    let moments = Moments::of_rows(sets, sets.all(), &options.monitor)?;
    let problem = Problem::new(&moments, options)?;
    schemes.iter().map(|scheme| statistic(estimator, sets, model, &problem, scheme)).collect()
}

fn statistic<'a>(
    estimator: &'a dyn Estimator,
    sets: &'a Sets,
    model: &Model,
    problem: &Problem,
    scheme: &Scheme,
) -> Result<Statistic<'a>> {
    let (removed, stepwise) = (problem.removed(sets), model.tags.canonical);
    let is_weighted = sets.sampling.design().weighted;
    let stays_orthonormal = !is_weighted
        && match scheme {
            Scheme::Shuffle => true,
            Scheme::Flip(_) => removed.ncols() == 1 && !stepwise,
            _ => removed.ncols() == 1,
        };
    let weights =
        if stepwise || stays_orthonormal { estimator.fixed_bases(problem, model)? } else { None };
    let Some(weights) = weights else {
        return Ok(refitted(estimator, sets, problem, model.tags.uses_classes));
    };
    let bases = [0, 1].map(|set| {
        product(problem.residuals(sets, set, 0..sets.rows()).as_ref(), weights[set].as_ref())
    });
    if !stays_orthonormal {
        let turned = is_weighted
            .then(|| rewhitened(removed.clone(), [bases[1].clone(), bases[0].clone()], sets));
        let straight = rewhitened(removed, bases, sets);
        let Some(turned) = turned else { return Ok(straight) };
        return Ok(Box::new(move |draw, _| {
            let both = straight(draw, false)?.0.into_iter().zip(turned(draw, false)?.0);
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
