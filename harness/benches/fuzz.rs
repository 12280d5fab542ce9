//! Programs checked for each CPU-second on three targets, beside a fuzzer written in JAX.
//!
//! `SHARDCHECK_PYTHON=... cargo bench -p shardcheck --bench fuzz -- BASELINE.py [SECONDS]` needs
//! Linux and a Python with jax. `fuzz_peer.py` says what the baseline must print.

mod peer;

use std::error::Error;

fn main() -> Result<(), Box<dyn Error>> {
    peer::run(include_str!("fuzz_peer.py"), &[])
}
