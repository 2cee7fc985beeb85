//! Moments from cross-products made elsewhere, whose rows cannot be revisited.

use super::{FirstMoments, Gram, Moments, Scatter};
use crate::error::{Error, Mismatch, Result};
use crate::input::{Block, Schema, View, check_cells};
use crate::linalg::{self, reciprocal};
use faer::Mat;
use std::sync::Arc;

/// How far below 0 the rounding of double precision may take a correlation matrix's eigenvalue.
const SLACK: f64 = 1e-10;
/// The same in single precision.
const SINGLE_SLACK: f64 = 1e-6;
/// Two correlations that differ by less are one value, rounded twice.
const ASYMMETRY: f64 = 1e-6;

impl Moments {
    /// From a covariance or correlation matrix of `rows` observations, whose variables stand in
    /// the order of `schema`. It has no means, so it cannot be merged, and a model of it cannot
    /// score or predict rows.
    ///
    /// # Errors
    /// A matrix of the wrong size, or one that is not finite, symmetric and positive semi-definite.
    pub fn from_covariance<'a>(
        covariance: impl Into<View<'a>>,
        rows: usize,
        schema: impl Into<Arc<Schema>>,
    ) -> Result<Self> {
        let (view, mut schema) = (covariance.into(), schema.into());
        view.check()?;
        let size = schema.width();
        if view.shape() != (size, size) {
            let (rows, columns) = view.shape();
            return Err(Error::Shape(Mismatch::MatrixSize { rows, columns, variables: size }));
        }
        if rows < 3 {
            return Err(Error::TooFewRows { rows, needed: 3 });
        }
        let names =
            schema.blocks.iter().flat_map(|block| (0..block.width).map(|j| block.variable(j)));
        let all = Block::new("the matrix", names);
        check_cells(&all, view, (0..size).into(), |value| !value.is_finite())?;
        let mut slack = SLACK;
        if let View::F32(_) = view {
            slack = SINGLE_SLACK;
            Arc::make_mut(&mut schema)
                .blocks
                .iter_mut()
                .for_each(|block| block.single = vec![true; block.width]);
        }
        let scale: Vec<f64> = (0..size)
            .map(|j| view.get(j, j).abs().sqrt())
            .map(|sd| if sd > 0.0 { reciprocal(sd) } else { 1.0 })
            .collect();
        let mut scaled = Mat::from_fn(size, size, |i, j| view.get(i, j) * scale[i] * scale[j]);
        let mut cells = (0..size).flat_map(|j| (0..j).map(move |i| (i, j)));
        if let Some((i, j)) =
            cells.find(|&(i, j)| (scaled[(i, j)] - scaled[(j, i)]).abs() > ASYMMETRY)
        {
            return Err(Error::Shape(Mismatch::NotSymmetric {
                variables: [i, j].map(|at| all.variable(at).into()),
                values: [view.get(i, j), view.get(j, i)],
            }));
        }
        (0..size).for_each(|j| scaled[(j, j)] += slack);
        if linalg::cholesky(scaled).is_none() {
            return Err(Error::NotPositive {
                what: "the matrix".into(),
                remedy: "no data have these covariances, so look for a typing error, coarse \
                         rounding or pairwise deletion",
            });
        }
        let lower = Mat::from_fn(size, size, |i, j| view.get(i, j) * (rows - 1) as f64);
        Ok(Self::unguarded(schema, rows, rows as f64, vec![0.0; size], lower))
    }

    /// From the lower triangle of `Σ w·[z, 1]ᵀ[z, 1]` over `rows` rows `z` near the origin.
    /// This suits features that are ill conditioned by nature and will get a ridge.
    ///
    /// # Errors
    /// A matrix that is not finite, or not one wider than the schema.
    pub fn from_sums(mut sums: Mat<f64>, rows: usize, schema: Arc<Schema>) -> Result<Self> {
        let size = schema.width();
        if sums.shape() != (size + 1, size + 1) || !sums.is_all_finite() {
            return Err(Error::Shape(Mismatch::FeatureSums { features: size }));
        }
        let weight = sums[(size, size)];
        let means = super::accumulate::centre(&mut sums);
        let mut moments = Self::unguarded(schema, rows, weight, means, sums);
        moments.first_moments.damped = true;
        Ok(moments)
    }

    fn unguarded(
        schema: Arc<Schema>,
        rows: usize,
        weight: f64,
        offset: Vec<f64>,
        mut lower: Mat<f64>,
    ) -> Self {
        linalg::mirror(&mut lower);
        let first_moments = FirstMoments {
            origin: vec![0.0; offset.len()],
            unguarded: true,
            damped: false,
            classes: Default::default(),
            design: Default::default(),
            schema,
            rows,
            weight,
            offset,
        };
        Self { first_moments, scatter: Scatter::Gram(Gram(lower)) }
    }
}
