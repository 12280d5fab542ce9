//! Finds races in buffer programs.
