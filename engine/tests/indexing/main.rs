//! Gather and scatter: their batch dimensions, and the ways in which they split.

mod batch_dims;
mod splits;
