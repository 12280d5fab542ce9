//! `propagate` and `partition` on large programs, beside Shardy's parse, pipeline and print.
//!
//! `SHARDCHECK_PYTHON=... cargo bench -p shardcheck --bench scale -- PROGRAM.mlir...`
//! needs a Python with jax. Give the programs by absolute path.

use std::error::Error;
use std::process::Command;

fn main() -> Result<(), Box<dyn Error>> {
    let python = std::env::var("SHARDCHECK_PYTHON").unwrap_or("python3".into());
    let status = Command::new(&python)
        .args(["-c", include_str!("scale_peer.py"), env!("CARGO_BIN_EXE_shardcheck")])
        .args(std::env::args().skip(1).filter(|argument| argument != "--bench"))
        .status()
        .map_err(|error| format!("{python}: {error}"))?;
    status.success().then_some(()).ok_or("SHARDCHECK_PYTHON must name a Python with jax".into())
}
