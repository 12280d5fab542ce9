//! Reads HLO modules, beside jaxlib's own parser.
//!
//! `SHARDCHECK_PYTHON=... cargo bench -p shardcheck --bench hlo -- MODULE.hlo...`
//! needs a Python with jax. Give the modules by absolute path.

mod peer;

use std::error::Error;
use std::time::Instant;

const RUNS: usize = 5;

fn main() -> Result<(), Box<dyn Error>> {
    let mut seconds = Vec::new();
    for path in std::env::args().skip(1).filter(|argument| argument != "--bench") {
        let text = std::fs::read_to_string(path)?;
        let mut best = f64::INFINITY;
        for _ in 0..RUNS {
            let start = Instant::now();
            let compiled = shardcheck_ir::hlo::parse_per_device(&text)?;
            best = best.min(start.elapsed().as_secs_f64());
            drop(compiled);
        }
        seconds.push(best.to_string());
    }
    peer::run(include_str!("hlo_peer.py"), &[&RUNS.to_string(), &seconds.join(",")])
}
