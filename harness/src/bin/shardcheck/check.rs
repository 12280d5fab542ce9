//! `shardcheck check`

use std::path::{Path, PathBuf};

use shardcheck::check::check;
use shardcheck::target::{self, Target};
use shardcheck::{Result, Source};

use crate::judging::JudgingFlags;
use crate::output::{Status, bad_input};

/// Partitions a program, and compares the result with the unsharded program
#[derive(clap::Args)]
#[command(after_help = "Example:\n  shardcheck check program.mlir --save-inputs witness.npz")]
pub struct Arguments {
    /// StableHLO text with shardings, as JAX prints it; `-` is standard input
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// The compiler under test
    #[arg(long, value_name = "T", default_value = "engine")]
    target: String,
    #[command(flatten)]
    judging: JudgingFlags,
}

fn check_file(path: &Path, target: &mut dyn Target, judging: &mut JudgingFlags) -> Result<Status> {
    let source = Source::read(path)?;
    let mut worst = Status::Agree;
    for program in source.programs()? {
        let outcome = check(&program, target, &judging.options(&source, &program)?)?;
        worst = worst.max(judging.report(&source.name, Some(&target.name()), &outcome)?);
    }
    Ok(worst)
}

pub fn run(mut arguments: Arguments) -> Result<Status> {
    let mut target = target::named(&arguments.target)?;
    let statuses = arguments.files.iter().map(|path| {
        check_file(path, &mut *target, &mut arguments.judging).unwrap_or_else(|error| bad_input(&error))
    });
    Ok(statuses.max().unwrap_or(Status::Agree))
}
