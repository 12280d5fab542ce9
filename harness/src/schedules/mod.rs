//! Runs a dependency graph in several legal orders.

mod source;
