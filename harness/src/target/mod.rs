//! The compilers under test.
