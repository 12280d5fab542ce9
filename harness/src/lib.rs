//! Finds miscompilations in sharding compilers.

pub mod check;
pub mod schedules;
pub mod target;
