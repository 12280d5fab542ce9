//! Rewrites a program from one form into another that means the same.

mod entry;
mod explicit;
pub(crate) mod grid;
mod output;
mod unsharded;
mod writer;

pub(crate) use entry::with_main;
pub use entry::{entries, with_entry};
pub use grid::coordinates;
pub use output::Form;
pub use unsharded::unsharded;
pub(crate) use writer::Writer;
