//! Running Rust work without the GIL, in a way that Ctrl-C can stop.

use crate::value_error;
use cca_core::memory::thread_pool;
use cca_core::threads::sequentially;
use cca_core::{Monitor, Result};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::ThreadPool;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

/// Work below this is over before another thread could take it up.
const BRIEF: usize = 1 << 23;

/// A forked child has none of its parent's threads, so each process gets a pool of its own.
fn pool() -> PyResult<&'static ThreadPool> {
    static POOL: Mutex<Option<(u32, &'static ThreadPool)>> = Mutex::new(None);
    let mut known = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, pool)) = known.filter(|(process, _)| *process == std::process::id()) {
        return Ok(pool);
    }
    let pool = thread_pool().map_err(value_error)?;
    Ok(known.insert((std::process::id(), Box::leak(Box::new(pool)))).1)
}

/// Runs `job`, of about `work` multiplications, while this thread watches for signals.
pub fn run<T: Send>(
    py: Python,
    work: usize,
    job: impl FnOnce(Monitor) -> Result<T> + Send,
) -> PyResult<T> {
    if work < BRIEF {
        return py.detach(|| sequentially(|| job(Monitor::default()))).map_err(value_error);
    }
    let (pool, stop) = (pool()?, Arc::new(AtomicBool::new(false)));
    let stopped = stop.clone();
    let monitor = Monitor::new(move |_| {
        if stopped.load(Ordering::Relaxed) {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    });
    py.detach(|| {
        let (sender, receiver) = mpsc::channel();
        pool.in_place_scope(|scope| {
            scope.spawn(move |_| drop(sender.send(job(monitor))));
            loop {
                match receiver.recv_timeout(Duration::from_millis(50)) {
                    Ok(result) => return result.map_err(value_error),
                    // The scope passes on the panic that caused this.
                    Err(RecvTimeoutError::Disconnected) => {
                        return Err(PyRuntimeError::new_err("the work ended without a result"));
                    }
                    Err(RecvTimeoutError::Timeout) => Python::attach(|py| py.check_signals())
                        .inspect_err(|_| stop.store(true, Ordering::Relaxed))?,
                }
            }
        })
    })
}
