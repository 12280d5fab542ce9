//! The compiler.

mod axes;
mod batch_dims;
pub mod buffers;
mod collectives;
pub mod deps;
mod error;
mod grid;
mod halo;
mod layout;
pub mod partition;
mod projection;
pub mod propagate;
mod reshard;
mod rewrite;
mod rules;

pub use batch_dims::{BatchDim, BatchDims, batch_dims};
pub use error::Unsupported;
pub use partition::partition;
pub use propagate::{PropagationOptions, propagate};
