//! The command line. Each command has a file with its `Arguments` and its `run`.

mod add;
mod artifact;
mod bisect;
mod check;
mod deps;
mod explain;
mod fuzz;
mod generate;
mod judging;
mod output;
mod partition;
mod propagate;
mod propagation;
mod races;
mod reduce;
mod replay;
mod report;
mod run;
mod simulation;
mod targets;
mod verify;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use shardcheck::Result;

use output::Status;

/// A campaign spends a fifth of its time in the system's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Calls and regions both nest to their limits, and each level takes a few frames.
const STACK_BYTES: usize = 256 << 20;

/// Finds, shrinks and reproduces miscompilations in sharding compilers.
#[derive(Parser)]
#[command(
    version,
    after_help = "Exit codes: 0 agree, 1 a finding, 2 bad input or usage, 3 inconclusive"
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Verify(verify::Arguments),
    Run(run::Arguments),
    Propagate(propagate::Arguments),
    Partition(partition::Arguments),
    Explain(explain::Arguments),
    Deps(deps::Arguments),
    Races(races::Arguments),
    Check(check::Arguments),
    Generate(generate::Arguments),
    Fuzz(fuzz::Arguments),
    Reduce(reduce::Arguments),
    Bisect(bisect::Arguments),
    Add(add::Arguments),
    Replay(replay::Arguments),
    Report(report::Arguments),
    Artifact(artifact::Arguments),
}

fn dispatch(command: Command) -> Result<Status> {
    match command {
        Command::Verify(arguments) => verify::run(arguments),
        Command::Run(arguments) => run::run(arguments),
        Command::Propagate(arguments) => propagate::run(arguments),
        Command::Partition(arguments) => partition::run(arguments),
        Command::Explain(arguments) => explain::run(arguments),
        Command::Deps(arguments) => deps::run(arguments),
        Command::Races(arguments) => races::run(arguments),
        Command::Check(arguments) => check::run(arguments),
        Command::Generate(arguments) => generate::run(arguments),
        Command::Fuzz(arguments) => fuzz::run(arguments),
        Command::Reduce(arguments) => reduce::run(arguments),
        Command::Bisect(arguments) => bisect::run(arguments),
        Command::Add(arguments) => add::run(arguments),
        Command::Replay(arguments) => replay::run(arguments),
        Command::Report(arguments) => report::run(arguments),
        Command::Artifact(arguments) => artifact::run(arguments),
    }
}

fn main() -> ExitCode {
    let command = Cli::parse().command;
    let run = || dispatch(command).unwrap_or_else(|error| output::bad_input(&error));
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(run);
    match thread.expect("a thread can start").join() {
        Ok(status) => ExitCode::from(status.code()),
        Err(panic) => std::panic::resume_unwind(panic),
    }
}
