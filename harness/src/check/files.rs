//! Compares a program with a per-device program that some compiler left in a file.

use shardcheck_ir::{Layouts, Module, PerDevice, Position};
use shardcheck_oracle::Judgement;

use super::{Options, Outcome, with_reference};
use crate::drivers::Settings;
use crate::drivers::jaxlib::Jaxlib;
use crate::{Error, Result, Source};

/// `program` is read from `global`, and the shardings in its signature are the layouts.
/// `per_device` is StableHLO, or XLA's HLO text, which jaxlib converts.
pub fn verify_file(
    global: &Source,
    program: &Module,
    mut per_device: Source,
    options: &Options,
    settings: &Settings,
) -> Result<Outcome> {
    if per_device.is_hlo() {
        per_device = Jaxlib::shardy(settings)?.convert_hlo(&per_device)?;
    }
    let layouts = Layouts::of(program).ok_or(Error::NoEntry)?;
    let partition = PerDevice::new(per_device.program()?, layouts);
    with_reference(program, options, |reference| match reference.judge(&partition) {
        // No compiler ran here, so a program that does not fit is likelier the wrong file.
        Judgement::Invalid(cause) => {
            let message = format!(
                "{} (the layouts are those in the signature of {}, which must be the program after propagation)",
                cause.message, global.name
            );
            let position = Position { line: cause.line.max(1), column: cause.column.max(1) };
            Err(per_device.error_at(position, &message))
        }
        judgement => Ok(judgement.into()),
    })
}
