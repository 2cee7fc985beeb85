//! Counts and means: all that a summary knows apart from the products of its columns.

use super::classes::{ClassSums, class_sums};
use crate::input::{Schema, Sets};
use crate::pick::Pick;
use crate::sampling::Design;
use std::sync::Arc;

/// The rows whose mean is the origin of tall data.
const SAMPLE: usize = 16;

#[derive(Debug, Clone)]
pub(crate) struct FirstMoments {
    pub schema: Arc<Schema>,
    /// Rows of positive weight.
    pub rows: usize,
    pub weight: f64,
    /// The mean is `origin + offset`. Kept apart, they lose no digits in a merge.
    pub origin: Vec<f64>,
    pub offset: Vec<f64>,
    /// The scatter is a product that was never shown to be well conditioned.
    pub unguarded: bool,
    /// The columns are features whose weak directions are left to a ridge, and not judged.
    pub damped: bool,
    pub classes: ClassSums,
    pub design: Design,
}

impl FirstMoments {
    /// Of no rows and no columns.
    pub fn blank() -> Self {
        Self {
            schema: Arc::new(Schema { blocks: Vec::new(), sets: 0 }),
            rows: 0,
            weight: 0.0,
            origin: Vec::new(),
            offset: Vec::new(),
            unguarded: false,
            damped: false,
            classes: ClassSums::new(),
            design: Design::default(),
        }
    }

    /// The offset is left to the pass that makes the products.
    pub fn begun(sets: &Sets, rows: Pick) -> Self {
        let origin = origin(sets, rows, if rows.len() <= sets.schema.width() { 1 } else { SAMPLE });
        Self {
            schema: sets.schema.clone(),
            rows: rows.len(),
            weight: match &sets.sampling.weights {
                Some(weights) => rows.iter().map(|row| weights[row]).sum(),
                None => rows.len() as f64,
            },
            offset: Vec::new(),
            unguarded: false,
            damped: false,
            classes: class_sums(sets, rows, &origin),
            design: sets.sampling.design(),
            origin,
        }
    }

    /// A covariance matrix tells none.
    pub fn has_means(&self) -> bool {
        !self.unguarded || self.damped
    }

    pub fn means(&self) -> Vec<f64> {
        self.origin.iter().zip(&self.offset).map(|(origin, offset)| origin + offset).collect()
    }

    /// What turns a sum of weighted products into a covariance with these degrees of freedom.
    pub fn normalizer(&self, degrees_of_freedom: usize) -> f64 {
        self.rows as f64 / self.weight / degrees_of_freedom as f64
    }
}

/// The weighted mean of a few rows spread over the data; exactly the value of a constant column.
fn origin(sets: &Sets, rows: Pick, most: usize) -> Vec<f64> {
    let count = rows.len().min(most);
    let mut sample = [0; SAMPLE];
    let sample = &mut sample[..count];
    (0..count).for_each(|index| sample[index] = rows.get(index * rows.len() / count));
    // Light rows can lie arbitrarily far from the mean, and the heaviest cannot.
    if let (Some(weights), Some(first)) = (&sets.sampling.weights, sample.first_mut()) {
        *first = rows.iter().max_by(|a, b| weights[*a].total_cmp(&weights[*b])).unwrap_or(*first);
    }
    let total: f64 = sample.iter().map(|&row| sets.weight(row)).sum();
    let mut fractions = [0.0; SAMPLE];
    fractions
        .iter_mut()
        .zip(&*sample)
        .for_each(|(fraction, &row)| *fraction = sets.weight(row) / total);
    let mut origin = Vec::with_capacity(sets.schema.width());
    for view in &sets.views {
        let mean = |j: usize| {
            let Some((&first, rest)) = sample.split_first() else { return 0.0 };
            let first = view.get(first, j);
            let rest = rest.iter().zip(&fractions[1..]);
            first + rest.map(|(&row, fraction)| fraction * (view.get(row, j) - first)).sum::<f64>()
        };
        origin.extend((0..view.shape().1).map(mean));
    }
    origin
}
