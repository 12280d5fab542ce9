//! MLIR text, in and out, and the lexical rules of XLA's.

pub(crate) mod budget;
pub(crate) mod cursor;
pub(crate) mod escape;
pub(crate) mod lists;
pub(crate) mod parse;
pub(crate) mod print;
pub(crate) mod xla;
