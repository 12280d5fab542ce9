//! `shardcheck verify`

use std::path::PathBuf;

use shardcheck::check::verify_file;
use shardcheck::{Result, Source};

use crate::flags::{JudgingFlags, PythonFlag};
use crate::output::Status;

/// Compares a program with the per-device program that some compiler made of it
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  shardcheck verify propagated.mlir partitioned.mlir --save-inputs witness.npz"
)]
pub struct Arguments {
    /// The unsharded program. The shardings in its signature are the layouts
    global: PathBuf,
    /// The program that each device runs, as StableHLO or as XLA's HLO text (which needs jax)
    per_device: PathBuf,
    #[command(flatten)]
    judging: JudgingFlags,
    #[command(flatten)]
    python: PythonFlag,
}

pub fn run(mut arguments: Arguments) -> Result<Status> {
    arguments.judging.guard(&[arguments.global.clone(), arguments.per_device.clone()])?;
    let global = Source::read(&arguments.global)?;
    let per_device = Source::read(&arguments.per_device)?;
    let program = global.program()?;
    let options = arguments.judging.options(&global, &program)?;
    let name = per_device.name.clone();
    let outcome =
        verify_file(&global, &program, per_device, &options, &arguments.python.settings())?;
    arguments.judging.report(&name, None, &outcome)
}
