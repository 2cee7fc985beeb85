//! Refusing work that the memory cannot hold, before the process would be aborted or killed.

use crate::error::{Error, Result};
use std::alloc::{self, GlobalAlloc, Layout};
use std::num::NonZero;
use std::sync::Mutex;
use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, RefreshKind, System};

/// A job below this many bytes is over before it pays to ask.
const NEGLIGIBLE: usize = 4 << 20;
/// Asking the system takes most of a millisecond, and no job's limit is below this many bytes.
const WORTH_ASKING: usize = 64 << 20;
/// For what no estimate counts: threads' stacks and heaps, and the buffers of products.
const HEADROOM: usize = 96 << 20;

/// The address space that a thread claims at its first product: a heap of its own, which is mapped
/// at twice its size, and a buffer of twice the processor's last cache.
const THREAD: usize = 192 << 20;

/// The bytes that the machine has free, within the limit of this process's container or job.
fn available() -> Option<u64> {
    let memory = RefreshKind::nothing().with_memory(MemoryRefreshKind::everything());
    let mut system = System::new_with_specifics(memory).ok()?;
    let machine = system.available_memory() + system.free_swap();
    let limits = sysinfo::get_current_pid().ok().and_then(|id| {
        let nothing = ProcessRefreshKind::nothing().without_tasks();
        _ = system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), false, nothing);
        system.process(id)?.cgroup_limits()
    });
    // The group's free memory would count its cache of files as used.
    let job = limits.map_or(u64::MAX, |limits| limits.total_memory.saturating_sub(limits.rss));
    Some(machine.min(job)).filter(|_| machine > 0)
}

/// Whether the system would grant this much, as it does not under a cap on address space. The
/// program's own allocator is not asked, since it may end the program on a denial.
#[allow(unsafe_code)]
fn is_granted(bytes: usize) -> bool {
    // One at a time, or a probe would take the room that another looks for.
    static TURN: Mutex<()> = Mutex::new(());
    let (_turn, Ok(layout)) = (TURN.lock(), Layout::array::<u8>(bytes.max(1))) else {
        return false;
    };
    // SAFETY: the layout is not empty, and what is granted is given back at once under it.
    unsafe {
        let probe = std::hint::black_box(alloc::System.alloc(layout));
        (!probe.is_null()).then(|| alloc::System.dealloc(probe, layout)).is_some()
    }
}

pub(crate) fn has_room(cells: usize) -> bool {
    let bytes = cells.saturating_mul(size_of::<f64>());
    bytes < NEGLIGIBLE
        || is_granted(bytes.saturating_add(HEADROOM))
            && (bytes < WORTH_ASKING || available().is_none_or(|free| bytes as u64 <= free))
}

/// Refuses a job of `cells` more numbers that the machine, the limit of a container or batch job,
/// or a cap on address space has no room for.
///
/// # Errors
/// [`Error::TooLarge`].
pub fn ensure_memory(what: impl ToString, cells: usize, remedy: &'static str) -> Result<()> {
    if has_room(cells) {
        return Ok(());
    }
    let bytes = cells.saturating_mul(size_of::<f64>()).saturating_add(HEADROOM);
    Err(Error::TooLarge { what: what.to_string(), bytes, remedy })
}

/// A pool of rayon's usual size, or of as many threads as a cap on address space leaves room for.
/// They claim their buffers at once, so that [`ensure_memory`] sees what is really left.
///
/// # Errors
/// [`Error::TooLarge`] if not even one thread can start.
pub fn thread_pool() -> Result<rayon::ThreadPool> {
    let asked = std::env::var("RAYON_NUM_THREADS").ok().and_then(|count| count.parse().ok());
    let mut threads = asked.or(std::thread::available_parallelism().ok()).map_or(1, NonZero::get);
    // Half of the room is left to the data.
    while threads > 1 && !is_granted(threads.saturating_mul(2 * THREAD)) {
        threads /= 2;
    }
    let pool =
        is_granted(THREAD).then(|| rayon::ThreadPoolBuilder::new().num_threads(threads).build());
    let pool = pool.and_then(Result::ok).ok_or(Error::TooLarge {
        what: "starting a thread".into(),
        bytes: THREAD,
        remedy: "allow more memory",
    })?;
    pool.broadcast(|_| {
        let square = faer::Mat::zeros(64, 64);
        crate::threads::sequentially(|| crate::linalg::product(square.as_ref(), square.as_ref()));
    });
    Ok(pool)
}
