//! Lowers a per-device tensor program to buffers.
