//! Singular values with their vectors.

use faer::Mat;

/// `M = left · diag(values) · rightᵀ`, with orthonormal columns and descending values.
#[derive(Debug, Clone)]
pub struct Pairs {
    /// One value for each pair; none is negative.
    pub values: Vec<f64>,
    /// `p × k`.
    pub left: Mat<f64>,
    /// `q × k`.
    pub right: Mat<f64>,
}

impl Pairs {
    pub(crate) fn is_finite(&self) -> bool {
        self.values.iter().all(|value| value.is_finite())
            && self.left.is_all_finite()
            && self.right.is_all_finite()
    }

    pub(crate) fn swapped(self) -> Self {
        Self { values: self.values, left: self.right, right: self.left }
    }

    /// The first `count` of them.
    #[must_use]
    pub fn truncated(mut self, count: usize) -> Self {
        self.values.truncate(count);
        self.left.truncate(self.left.nrows(), self.values.len());
        self.right.truncate(self.right.nrows(), self.values.len());
        self
    }
}
