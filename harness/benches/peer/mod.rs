//! Runs the Python side of a benchmark.

use std::error::Error;
use std::process::Command;

/// The script gets `leading`, then the shardcheck binary, then the benchmark's own arguments.
pub fn run(script: &str, leading: &[&str]) -> Result<(), Box<dyn Error>> {
    let python = shardcheck::target::Settings::default().python;
    let status = Command::new(&python)
        .args(["-c", script])
        .args(leading)
        .arg(env!("CARGO_BIN_EXE_shardcheck"))
        .args(std::env::args().skip(1).filter(|argument| argument != "--bench"))
        .status()
        .map_err(|error| format!("{}: {error}", python.display()))?;
    let advice =
        "the peers did not run; give absolute paths, and a Python with jax in SHARDCHECK_PYTHON";
    status.success().then_some(()).ok_or(advice.into())
}
