//! MLIR text, in and out.

pub(crate) mod budget;
pub(crate) mod cursor;
pub(crate) mod escape;
pub(crate) mod lists;
pub(crate) mod parse;
mod print;
