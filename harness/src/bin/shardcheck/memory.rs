//! The allocator, and how much memory the process may take.

use std::alloc::{GlobalAlloc, Layout};
use std::io::Write;

use mimalloc::MiMalloc;

use crate::output::Status;

/// In bytes: the least of what `ulimit` and a container allow.
#[cfg(unix)]
pub fn cap() -> Option<u64> {
    use rustix::process::{Resource, getrlimit};
    let container = std::fs::read_to_string("/sys/fs/cgroup/memory.max").unwrap_or_default();
    let limits = [Resource::As, Resource::Data].map(|resource| getrlimit(resource).current);
    limits.into_iter().chain([container.trim().parse().ok()]).flatten().min()
}

#[cfg(not(unix))]
pub fn cap() -> Option<u64> {
    None
}

/// `mimalloc`, since a campaign spends a fifth of its time in the system's allocator. Where
/// memory runs out, the process ends as it does at any other limit, and does not abort.
struct Allocator;

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

#[inline]
fn granted(pointer: *mut u8) -> *mut u8 {
    if pointer.is_null() { out_of_memory() } else { pointer }
}

/// Allocates nothing.
#[cold]
fn out_of_memory() -> ! {
    let message = "inconclusive: out of memory; this input needs more than the process's limit\n";
    _ = std::io::stderr().write_all(message.as_bytes());
    std::process::exit(Status::Inconclusive.code().into())
}

// SAFETY: each call goes to `MiMalloc` unchanged, its result comes back unchanged, and nothing unwinds.
#[expect(unsafe_code, reason = "an allocator cannot be written without it")]
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        granted(unsafe { MiMalloc.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        granted(unsafe { MiMalloc.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        granted(unsafe { MiMalloc.realloc(pointer, layout, size) })
    }

    #[inline]
    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { MiMalloc.dealloc(pointer, layout) }
    }
}
