//! The last guard under a cap on memory: where no estimate foresaw a request that the system
//! denies, the command still ends with a refusal, and not with an abort.

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};

struct Refusing;

#[global_allocator]
static ALLOCATOR: Refusing = Refusing;

/// Nothing here allocates.
#[cold]
fn refuse(bytes: usize) -> ! {
    static ENDING: AtomicBool = AtomicBool::new(false);
    while ENDING.swap(true, Ordering::Relaxed) {
        std::thread::sleep(std::time::Duration::from_secs(1));
    }
    cca_report::output::discard_drafts();
    _ = writeln!(
        std::io::stderr(),
        "error: this job needs more memory than is available (a request for {} MB more was \
         denied); use fewer rows, variables or threads, or allow more memory",
        bytes.div_ceil(1_000_000)
    );
    std::process::exit(1)
}

fn granted(memory: *mut u8, bytes: usize) -> *mut u8 {
    if memory.is_null() { refuse(bytes) } else { memory }
}

// SAFETY: each call goes to the system's allocator as it is, under the same contract.
#[allow(unsafe_code)]
unsafe impl GlobalAlloc for Refusing {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        granted(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        granted(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        granted(unsafe { System.realloc(memory, layout, size) }, size)
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        unsafe { System.dealloc(memory, layout) }
    }
}
