//! `shardcheck propagate`

use std::path::PathBuf;

use clap::Args;
use shardcheck::{Result, Source, yaml};
use shardcheck_engine::propagate::{annotate_rules, propagate};

use crate::output::{Status, print};
use crate::propagation::{PropagationArguments, print_each};

/// Prints the program with every sharding decided
#[derive(Args)]
#[command(after_help = "Example:\n  shardcheck propagate program.mlir --schedule mine.yaml")]
pub struct Arguments {
    /// The program, or - for standard input
    #[arg(required_unless_present = "print_schedule")]
    file: Option<PathBuf>,
    /// Also write each op's sharding rule on it
    #[arg(long)]
    rules: bool,
    /// Print the shardings as propagation left them, before any is closed or made even
    #[arg(long)]
    keep_open: bool,
    /// Print the schedule as YAML, in place of a program
    #[arg(long, conflicts_with = "file")]
    print_schedule: bool,
    #[command(flatten)]
    propagation: PropagationArguments,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let mut options = arguments.propagation.options()?;
    options.keep_open = arguments.keep_open;
    let Some(file) = &arguments.file else {
        return print(yaml::to_string(&options.schedule)?).map(|()| Status::Agree);
    };
    print_each(&Source::read(file)?, |program| {
        let mut propagated = propagate(program, &options)?;
        if arguments.rules {
            annotate_rules(&mut propagated, &options);
        }
        Ok(propagated.to_string())
    })
}
