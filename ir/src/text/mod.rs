//! MLIR text, in and out.
#![allow(dead_code)]

pub(crate) mod cursor;
pub(crate) mod escape;
