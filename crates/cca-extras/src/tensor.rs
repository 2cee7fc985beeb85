//! Tensor CCA: the CP decomposition of the whitened sets' mean outer product.

use crate::given::Given;
use crate::iterate::iterate;
use crate::linear::{DEFAULT_COMPONENTS, Directions, gains, whiten};
use crate::penalty::Penalty;
use cca_core::error::Degeneracy;
use cca_core::faer::{Mat, MatMut, MatRef};
use cca_core::linalg::{
    self, add_gram, add_product, dot, gram, product, reciprocal, scale_columns, select_columns,
};
use cca_core::method::{Basis, Declaration, Needs, Options, Problem, Solution, Tags, Training};
use cca_core::setting::SettingList;
use cca_core::threads::chunks;
use cca_core::{Error, Estimator, Model, Result, Schema, Sets};

/// Alternating least squares that has not settled by then is stuck in a degenerate solution.
const MOST_ITERATIONS: usize = 1000;
/// The change in any weight at which it ends.
const TOLERANCE: f64 = 1e-9;
/// Keeps the normal equations solvable while two components pass near each other.
const JITTER: f64 = 1e-14;
/// The largest product of the sets' ranks.
const MOST_CELLS: usize = 1 << 24;

/// Tensor CCA (Luo et al. 2015), which looks for what all sets share at once.
///
/// For three sets its criterion is a third moment, so it finds nothing in Gaussian data. All
/// components are fitted together, so the first of two is not the fit of one. Signs are chosen so
/// that each set correlates positively with the first.
///
/// ```
/// # let x: Vec<Vec<f64>> = (0..60).map(|i| vec![f64::from(i), f64::from(i * i % 11)]).collect();
/// # let y: Vec<Vec<f64>> = (0..60).map(|i| vec![f64::from(i + i % 7), f64::from(i % 5)]).collect();
/// use cca_core::{Estimator, Sets};
/// use cca_extras::TensorCca;
///
/// # let z: Vec<Vec<f64>> = (0..60).map(|i| vec![f64::from(i * i), f64::from(i % 3)]).collect();
/// let model = TensorCca::new().components(1).fit(&Sets::new([&x, &y, &z])?)?;
/// println!("the third moment is {}", model.criterion()[0]);
/// # Ok::<(), cca_core::Error>(())
/// ```
#[doc(alias = "TCCA")]
#[derive(Debug, Clone, Default)]
pub struct TensorCca {
    options: Options,
    ridge: Penalty,
}

impl TensorCca {
    pub(crate) const DECLARATION: Declaration =
        Declaration::new("tensor", "Tensor CCA").tagged(Tags { higher_order: true, ..Tags::NONE });

    /// Without a ridge.
    pub fn new() -> Self {
        Self::default()
    }

    pub(crate) fn from_given(given: &Given) -> Result<Self> {
        let default = Self::new();
        Ok(Self { ridge: default.ridge.or_given(given)?, ..default })
    }

    /// Sets the penalty: given or analytic.
    #[must_use]
    pub fn ridge(self, ridge: impl Into<Penalty>) -> Self {
        Self { ridge: ridge.into(), ..self }
    }
}

/// The first index runs fastest.
struct Tensor {
    sizes: Vec<usize>,
    cells: Vec<f64>,
}

/// Column by column, the outer product of `factors`, with the first one's index running fastest.
fn outer(factors: &[Mat<f64>], columns: usize) -> Mat<f64> {
    factors.iter().fold(Mat::ones(1, columns), |so_far, factor| {
        let mut next = Mat::zeros(so_far.nrows() * factor.nrows(), columns);
        for k in 0..columns {
            for (cells, by) in next
                .col_as_slice_mut(k)
                .chunks_exact_mut(so_far.nrows())
                .zip(factor.col_as_slice(k))
            {
                cells
                    .iter_mut()
                    .zip(so_far.col_as_slice(k))
                    .for_each(|(cell, value)| *cell = value * by);
            }
        }
        next
    })
}

impl Tensor {
    fn of(problem: &Problem, bases: &[Basis], sets: &Sets) -> Result<Self> {
        let sizes: Vec<usize> = bases.iter().map(Basis::size).collect();
        let size = sizes.iter().copied().fold(1, usize::saturating_mul);
        if size > MOST_CELLS {
            let shape = sizes.iter().map(ToString::to_string).collect::<Vec<_>>().join(" × ");
            return Err(Error::option(
                "the tensor",
                shape,
                format!("at most {MOST_CELLS} cells; reduce the sets by PCA first"),
            ));
        }
        let (mut cells, last) = (vec![0.0; size], sizes.len() - 1);
        let weights: Vec<Mat<f64>> = bases.iter().map(|basis| basis.all_weights(problem)).collect();
        for block in chunks(sets.rows(), ((1 << 20) / (size / sizes[last])).clamp(16, 512)) {
            problem.options().monitor.poll()?;
            let white = |(set, weights): (usize, &Mat<f64>)| {
                product(
                    weights.transpose(),
                    problem.residuals(sets, set, block.clone()).transpose(),
                )
            };
            let mut white: Vec<Mat<f64>> = weights.iter().enumerate().map(white).collect();
            scale_columns(&mut white[last], |row| sets.weight(block.start + row));
            let into =
                MatMut::from_column_major_slice_mut(&mut cells, size / sizes[last], sizes[last]);
            add_product(
                into,
                outer(&white[..last], block.len()).as_ref(),
                white[last].transpose(),
                problem.normalizer(),
            );
        }
        Ok(Self { sizes, cells })
    }

    /// The number of cells before a mode, in its own step.
    fn stride(&self, mode: usize) -> usize {
        self.sizes[..mode].iter().product()
    }

    fn as_matrix(&self, rows: usize) -> MatRef<'_, f64> {
        MatRef::from_column_major_slice(&self.cells, rows, self.cells.len() / rows)
    }

    /// The leading singular vectors of a mode's unfolding.
    fn start(&self, mode: usize, count: usize) -> Result<Mat<f64>> {
        let (stride, size) = (self.stride(mode), self.sizes[mode]);
        let mut sum = Mat::zeros(size, size);
        if stride == 1 {
            add_gram(sum.as_mut(), self.as_matrix(size).transpose());
        } else {
            let slabs = self.as_matrix(stride);
            chunks(slabs.ncols(), size)
                .for_each(|slab| add_gram(sum.as_mut(), slabs.get(.., slab)));
        }
        Ok(linalg::eigen(sum.as_ref())?.vectors.get(.., ..count).to_owned())
    }

    /// The tensor contracted with each component's vectors in all modes but one.
    fn contracted(&self, mode: usize, factors: &[Mat<f64>]) -> Mat<f64> {
        let (stride, size, count) = (self.stride(mode), self.sizes[mode], factors[0].ncols());
        let before = outer(&factors[..mode], count);
        if mode + 1 == factors.len() {
            return product(self.as_matrix(stride).transpose(), before.as_ref());
        }
        let partial =
            product(self.as_matrix(stride * size), outer(&factors[mode + 1..], count).as_ref());
        Mat::from_fn(size, count, |i, k| {
            dot(partial.col(k).subrows(i * stride, stride), before.col(k))
        })
    }

    /// Alternating least squares.
    fn decompose(&self, count: usize, options: &Options) -> Result<Directions> {
        let mut factors: Vec<Mat<f64>> =
            (0..self.sizes.len()).map(|mode| self.start(mode, count)).collect::<Result<_>>()?;
        let mut strengths = vec![0.0; count];
        let stop = iterate(MOST_ITERATIONS, TOLERANCE, &options.monitor, || {
            let mut change = 0.0_f64;
            for mode in 0..factors.len() {
                let mut overlap = Mat::<f64>::ones(count, count);
                for (_, factor) in factors.iter().enumerate().filter(|(other, _)| *other != mode) {
                    let gram = gram(factor.as_ref());
                    overlap = Mat::from_fn(count, count, |i, j| overlap[(i, j)] * gram[(i, j)]);
                }
                (0..count).for_each(|k| overlap[(k, k)] += JITTER);
                let lower = linalg::cholesky(overlap).ok_or(Degeneracy::TensorRank)?;
                let mut next = linalg::solve_cholesky(
                    lower.as_ref(),
                    self.contracted(mode, &factors).transpose(),
                )
                .transpose()
                .to_owned();
                strengths = next.col_iter().map(|column| column.norm_l2()).collect();
                scale_columns(&mut next, |k| reciprocal(strengths[k]));
                change = change.max((&next - &factors[mode]).norm_max());
                factors[mode] = next;
            }
            Ok(change)
        })?;
        let mut order: Vec<usize> = (0..count).collect();
        order.sort_by(|&a, &b| strengths[b].total_cmp(&strengths[a]));
        Ok(Directions {
            sets: factors.iter().map(|factor| select_columns(factor.as_ref(), &order)).collect(),
            criterion: order.iter().map(|&k| strengths[k]).collect(),
            stops: vec![stop; count],
        })
    }
}

impl Estimator for TensorCca {
    options_accessors!();

    fn settings(&self) -> SettingList {
        self.ridge.settings(&self.options).without("solver")
    }

    fn needs(&self, schema: &Schema) -> Result<Needs> {
        if self.ridge.is_tuned() {
            return Err(Error::option(
                "ridge",
                "cv",
                "a number or auto for tensor CCA, whose criterion is no correlation",
            ));
        }
        Ok(Needs { rows: true, ..self.ridge.needs(schema)? })
    }

    fn solve(&self, training: &Training) -> Result<Model> {
        let (problem, sets) =
            (training.problem, training.rows.ok_or(Error::NeedsRows("tensor CCA"))?);
        let ridges = self.ridge.untuned(training)?;
        let bases = whiten(problem, &ridges)?;
        let count = training
            .components(bases.iter().map(Basis::size).min().unwrap_or(0), DEFAULT_COMPONENTS)?;
        let mut directions = Tensor::of(problem, &bases, sets)?.decompose(count, &self.options)?;
        for set in 1..bases.len() {
            let with_first = product(
                problem.cross(&bases[set], &bases[0]).as_ref(),
                directions.sets[0].as_ref(),
            );
            let signs: Vec<f64> = (0..count)
                .map(|k| dot(with_first.col(k), directions.sets[set].col(k)).signum())
                .collect();
            scale_columns(&mut directions.sets[set], |k| signs[k]);
        }
        let test_statistic =
            Some(directions.criterion[0] * gains(problem, &ridges).iter().product::<f64>());
        directions.finish(
            problem,
            &bases,
            Solution {
                test_statistic,
                parameters: vec![("ridge", ridges)],
                ..Self::DECLARATION.into()
            },
        )
    }
}
