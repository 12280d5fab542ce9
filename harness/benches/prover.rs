//! `verify` at a real model's size beside Shardy's propagation, and `check` on two depths of one model.
//!
//! `SHARDCHECK_PYTHON=... cargo bench -p shardcheck --bench prover -- GLOBAL PER_DEVICE SHALLOW.mlir DEEP.mlir`
//! needs a Python with jax. Give the programs by absolute path. Shardy propagates the deep one.

mod peer;

use std::error::Error;

fn main() -> Result<(), Box<dyn Error>> {
    peer::run(include_str!("prover_peer.py"), &[])
}
