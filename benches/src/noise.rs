//! Seeded random matrices.

use cca_core::faer::Mat;
use cca_core::random::{Purpose, generator};
use rand::Rng;
use rand_distr::{Distribution, StandardNormal};

/// A generator for the data set with this number.
pub fn source(data_set: usize) -> impl Rng {
    generator(2027, Purpose::Sample, data_set)
}

/// Independent standard normal values.
pub fn normal(random: &mut impl Rng, rows: usize, columns: usize) -> Mat<f64> {
    Mat::from_fn(rows, columns, |_, _| StandardNormal.sample(random))
}
