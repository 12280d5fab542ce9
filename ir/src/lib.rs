//! Programs as data.

pub mod buffer;
