//! Finds miscompilations in sharding compilers.

pub mod bisect;
pub mod campaign;
pub mod check;
pub mod corpus;
pub mod decisions;
mod error;
pub mod npz;
pub mod properties;
pub mod reduce;
pub mod schedules;
mod source;
pub mod target;
pub mod yaml;

pub use error::{Error, Result};
pub use source::{MAX_FILE_BYTES, Source};
