//! Seeded randomness: draw `i` depends on the seed, its purpose and `i` alone.

use rand::{SeedableRng, seq::SliceRandom};
use rand_pcg::Pcg64Mcg;

/// What random numbers are for. Each purpose has a stream of its own.
#[derive(Debug, Clone, Copy)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Purpose {
    Folds,
    Halves,
    Tuning,
    Permutation,
    Bootstrap,
    Jackknife,
    Sample,
    Start,
    Signs,
}

/// The SplitMix64 finalizer.
fn mix(value: u64) -> u64 {
    let value = value.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let value = (value ^ (value >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ (value >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ (value >> 31)
}

/// A uniform 64-bit value, which needs no state and so suits rows that arrive in any order.
pub fn hash(seed: u64, purpose: Purpose, index: u64) -> u64 {
    mix(mix(mix(seed) ^ purpose as u64) ^ index)
}

/// The generator of one draw.
pub fn generator(seed: u64, purpose: Purpose, draw: usize) -> Pcg64Mcg {
    Pcg64Mcg::seed_from_u64(hash(seed, purpose, draw as u64))
}

/// `0..count` in the random order of one draw.
pub(crate) fn shuffled(count: usize, seed: u64, purpose: Purpose, draw: usize) -> Vec<usize> {
    let mut order: Vec<usize> = (0..count).collect();
    order.shuffle(&mut generator(seed, purpose, draw));
    order
}

/// At most `wanted` of the rows `0..count`, in ascending order.
pub fn sample(count: usize, wanted: usize, seed: u64) -> Vec<usize> {
    let mut generator = generator(seed, Purpose::Sample, 0);
    let mut rows = rand::seq::index::sample(&mut generator, count, wanted.min(count)).into_vec();
    rows.sort_unstable();
    rows
}
