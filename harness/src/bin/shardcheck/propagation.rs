//! The options and the reporting that the engine's commands share.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use shardcheck::{Result, Source, yaml};
use shardcheck_engine::{PropagationOptions, Unsupported, propagate};
use shardcheck_ir::Module;

use crate::output::{Status, print};

#[derive(Clone, Copy, ValueEnum)]
enum Level {
    Basic,
    Aggressive,
    OpPriority,
    UserPriority,
}

#[derive(Args)]
#[command(next_help_heading = "Propagation")]
pub struct PropagationArguments {
    /// The highest level of propagation that runs
    #[arg(long, value_enum, default_value = "user-priority")]
    level: Level,
    /// Spread no sub-axis, and nothing along a factor whose elements change places
    #[arg(long)]
    conservative: bool,
    /// The order in which ops and factors propagate; `propagate --print-schedule` gives the default
    #[arg(long, value_name = "FILE.yaml")]
    schedule: Option<PathBuf>,
}

impl PropagationArguments {
    pub fn options(&self) -> Result<PropagationOptions> {
        let mut options = PropagationOptions::default();
        options.conservative = self.conservative;
        options.level = match self.level {
            Level::Basic => propagate::Level::Basic,
            Level::Aggressive => propagate::Level::Aggressive,
            Level::OpPriority => propagate::Level::OpPriority,
            Level::UserPriority => propagate::Level::UserPriority,
        };
        if let Some(path) = &self.schedule {
            options.schedule = yaml::parse(&Source::read(path)?)?;
        }
        Ok(options)
    }
}

/// Prints what `compile` makes of each of the file's programs, or all that it does not support.
pub fn print_each<T: std::fmt::Display>(
    source: &Source,
    mut compile: impl FnMut(Module) -> Result<T, Unsupported>,
) -> Result<Status> {
    let (mut status, mut separator) = (Status::Agree, "");
    for program in source.programs()? {
        match compile(program) {
            Ok(text) => print(std::mem::replace(&mut separator, "// -----\n")).and(print(text))?,
            Err(unsupported) => {
                unsupported.causes.iter().for_each(|(at, cause)| {
                    eprintln!("{}:{at}: unsupported: {cause}", source.name)
                });
                status = Status::Inconclusive;
            }
        }
    }
    Ok(status)
}
