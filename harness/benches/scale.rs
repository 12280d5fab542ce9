//! `propagate` and `partition` on large programs, beside Shardy's parse, pipeline and print.
//!
//! `SHARDCHECK_PYTHON=... cargo bench -p shardcheck --bench scale -- PROGRAM.mlir...`
//! needs a Python with jax. Give the programs by absolute path.

mod peer;

use std::error::Error;

fn main() -> Result<(), Box<dyn Error>> {
    peer::run(include_str!("scale_peer.py"), &[])
}
