//! Programs checked for each CPU-second on three targets, beside a fuzzer written in JAX.
//!
//! `SHARDCHECK_PYTHON=... cargo bench -p shardcheck --bench fuzz -- BASELINE.py [SECONDS]` needs
//! Linux and a Python with jax. `fuzz_peer.py` says what the baseline must print.

use std::error::Error;
use std::process::Command;

fn main() -> Result<(), Box<dyn Error>> {
    let python = std::env::var("SHARDCHECK_PYTHON").unwrap_or("python3".into());
    let status = Command::new(&python)
        .args(["-c", include_str!("fuzz_peer.py"), env!("CARGO_BIN_EXE_shardcheck")])
        .args(std::env::args().skip(1).filter(|argument| argument != "--bench"))
        .status()
        .map_err(|error| format!("{python}: {error}"))?;
    status
        .success()
        .then_some(())
        .ok_or("give the baseline's absolute path, and a Python with jax".into())
}
