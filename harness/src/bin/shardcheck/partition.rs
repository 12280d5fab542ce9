//! `shardcheck partition`

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use shardcheck::Result;
use shardcheck_engine::partition::{self, partition_until};

use crate::flags::PropagationFlags;
use crate::flags::read_program;
use crate::output::{Status, print_each};

/// Prints the StableHLO that each device runs, on pieces laid out as `propagate` prints them
#[derive(Args)]
#[command(after_help = "Example:\n  shardcheck partition program.mlir --stop-after reshard")]
pub struct Arguments {
    /// The program, or - for standard input
    file: PathBuf,
    /// Print the program as it is after an earlier stage
    #[arg(long, value_enum, value_name = "STAGE", default_value = "partition")]
    stop_after: Stage,
    #[command(flatten)]
    propagation: PropagationFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum Stage {
    /// Every sharding is decided
    Propagate,
    /// An `sdy.reshard` stands wherever data must move
    Reshard,
    /// Each reshard has become Shardy's collectives
    Collectives,
    /// The per-device program
    Partition,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let options = arguments.propagation.options()?;
    let stage = match arguments.stop_after {
        Stage::Propagate => partition::Stage::Propagate,
        Stage::Reshard => partition::Stage::Reshard,
        Stage::Collectives => partition::Stage::Collectives,
        Stage::Partition => partition::Stage::PerDevice,
    };
    print_each(&read_program(&arguments.file)?, |program| partition_until(program, &options, stage))
}
