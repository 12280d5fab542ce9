//! Checks one program on one target.
