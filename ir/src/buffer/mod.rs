//! Buffer programs: memref, scf and air.
