//! What a compiler shows of the code that it runs.

use std::sync::Arc;

use super::Blocks;
use crate::Result;

/// The blocks that one compile ran, in increasing order.
pub type Trace = Vec<usize>;

/// Breakpoints in a compiler, each of which goes when it is first hit.
pub trait Probes {
    /// Sets them, unless they are set. The error says why that cannot be done here.
    fn set(&mut self) -> Result<Arc<Blocks>, String>;

    /// For each block, whether it has run: at least those that ran for the first time since the
    /// last call.
    fn reached(&mut self) -> Vec<u8>;

    /// Sets those that are `wanted` again, for the next compile. Each that is hit costs a trap.
    fn trace_next(&mut self, wanted: &dyn Fn(usize) -> bool) -> Result<()>;

    /// Of that compile. Empty if there was none.
    fn take_trace(&mut self) -> Trace;

    /// The functions in which a signal last ended the compiler, the innermost first. Empty if that
    /// was far from the watched code.
    fn take_site(&mut self) -> Vec<String> {
        Vec::new()
    }
}
