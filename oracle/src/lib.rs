//! Says what a program computes.

pub mod races;
