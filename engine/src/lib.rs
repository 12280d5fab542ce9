//! The compiler.

pub mod buffers;
pub mod deps;
