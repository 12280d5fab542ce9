//! The flags that the engine's commands share.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use shardcheck::files::yaml;
use shardcheck::{Result, Source};
use shardcheck_engine::{PropagationOptions, propagate};

#[derive(Clone, Copy, ValueEnum)]
enum Level {
    Basic,
    Aggressive,
    OpPriority,
    UserPriority,
}

#[derive(Args)]
#[command(next_help_heading = "Propagation")]
pub struct PropagationFlags {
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

impl PropagationFlags {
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
