//! The one place that decides whether work is spread over threads.

use faer::Par;
use rayon::prelude::*;
use std::{cell::Cell, ops::Range};

/// Arithmetic below this is over before a second thread wakes.
const WORTH_THREADS: usize = 1 << 21;

thread_local! {
    static SEQUENTIAL: Cell<bool> = const { Cell::new(false) };
}

/// The number of threads for about `work` multiplications: one inside [`fan_out`].
pub(crate) fn threads(work: usize) -> usize {
    if work < WORTH_THREADS || SEQUENTIAL.get() { 1 } else { rayon::current_num_threads() }
}

pub(crate) fn par(work: usize) -> Par {
    match threads(work) {
        1 => Par::Seq,
        count => Par::rayon(count),
    }
}

/// Runs `job` without spreading any of its work over threads.
pub fn sequentially<T>(job: impl FnOnce() -> T) -> T {
    struct Restore(bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            SEQUENTIAL.set(self.0);
        }
    }
    let _restore = Restore(SEQUENTIAL.replace(true));
    job()
}

/// Runs `job` on a thread of the pool if `work` warrants threads. From outside the pool, each of
/// its parallel steps would put the caller to sleep and wake it again.
pub(crate) fn in_pool<T: Send>(work: usize, job: impl FnOnce() -> T + Send) -> T {
    if threads(work) == 1 { job() } else { rayon::scope(|_| job()) }
}

/// Runs `job` on each item, in parallel if `work` warrants it and sequentially inside each job.
/// Results keep the items' order.
pub fn fan_out<I: Send, T: Send>(
    items: impl IntoIterator<Item = I>,
    work: usize,
    job: impl Fn(I) -> T + Sync,
) -> Vec<T> {
    let items = items.into_iter();
    if threads(work) == 1 || items.size_hint().1 == Some(1) {
        return items.map(job).collect();
    }
    let sequential = |item| sequentially(|| job(item));
    items.collect::<Vec<_>>().into_par_iter().with_max_len(1).map(sequential).collect()
}

/// Runs a few jobs of unlike size at once. Unlike in [`fan_out`], each may use more threads.
pub(crate) fn alongside<T: Send>(
    count: usize,
    work: usize,
    job: impl Fn(usize) -> T + Sync,
) -> Vec<T> {
    match threads(work) {
        1 => (0..count).map(job).collect(),
        _ => (0..count).into_par_iter().map(&job).collect(),
    }
}

/// Runs two jobs at once if `work` warrants it; each may use more threads.
pub(crate) fn both<A: Send, B: Send>(
    work: usize,
    a: impl FnOnce() -> A + Send,
    b: impl FnOnce() -> B + Send,
) -> (A, B) {
    if threads(work) == 1 { (a(), b()) } else { rayon::join(a, b) }
}

/// `0..count` in consecutive ranges of at most `size`.
pub fn chunks(count: usize, size: usize) -> impl ExactSizeIterator<Item = Range<usize>> {
    let size = size.max(1);
    (0..count).step_by(size).map(move |start| start..count.min(start + size))
}

/// `0..count` in one range for each thread that `work` warrants.
pub fn thread_ranges(count: usize, work: usize) -> impl ExactSizeIterator<Item = Range<usize>> {
    chunks(count, count.div_ceil(threads(work)))
}
