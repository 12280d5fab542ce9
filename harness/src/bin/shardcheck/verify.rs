//! `shardcheck verify`

use std::path::PathBuf;

use shardcheck::check::with_reference;
use shardcheck::target::Jaxlib;
use shardcheck::{Error, Result, Source};
use shardcheck_ir::{Layouts, PerDevice, Position};
use shardcheck_oracle::Judgement;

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
    let global = Source::read(&arguments.global)?;
    let mut per_device = Source::read(&arguments.per_device)?;
    let program = global.program()?;
    let options = arguments.judging.options(&global, &program)?;
    let layouts =
        Layouts::of(&program).ok_or_else(|| Error::about(&global.name, "there is no @main"))?;
    let name = per_device.name.clone();
    if per_device.is_hlo() {
        per_device = Jaxlib::shardy(&arguments.python.settings())?.convert_hlo(&per_device)?;
    }
    let partition = PerDevice::new(per_device.program()?, layouts);
    // No compiler ran here, so a program that does not fit is likelier the wrong file.
    let outcome = with_reference(&program, &options, |reference| {
        match reference.judge(&partition) {
            Judgement::Invalid(cause) => {
                let message = format!(
                    "{} (the layouts are those in the signature of {}, which must be the program after propagation)",
                    cause.message, global.name
                );
                Err(per_device.error_at(
                    Position { line: cause.line.max(1), column: cause.column.max(1) },
                    &message,
                ))
            }
            judgement => Ok(judgement.into()),
        }
    })?;
    arguments.judging.report(&name, None, &outcome)
}
