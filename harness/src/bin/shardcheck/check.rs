//! `shardcheck check`

use std::path::{Path, PathBuf};

use shardcheck::check::check_scheduled;
use shardcheck::files::Folder;
use shardcheck::repro::write_repro;
use shardcheck::target::{Spec, Target};
use shardcheck::{Error, Result, Source};

use crate::flags::{JudgingFlags, PropagationFlags, TargetFlags};
use crate::output::{Status, bad_input};

/// Partitions a program, and compares the result with the unsharded program
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  shardcheck check program.mlir --save-inputs witness.npz\n  shardcheck check program.mlir --target xla@0.5.3 --repro report/"
)]
pub struct Arguments {
    /// StableHLO text with shardings, as JAX prints it; `-` is standard input
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// The compiler under test: engine; xla, gspmd or shardy, each with an optional @VERSION of
    /// jaxlib; or "cmd:PROGRAM ARGS"
    #[arg(long, value_name = "T", default_value = "engine")]
    target: Spec,
    /// Write what a bug report needs for the first finding: its text, the program, inputs and a script
    #[arg(long, value_name = "DIR")]
    repro: Option<PathBuf>,
    /// Also lower the per-device program to buffers, and run it in N orders that its dependency
    /// graph allows
    #[arg(long, value_name = "N", default_value_t = 0)]
    schedules: usize,
    /// Only simulate XLA's per-device program, and do not also run it on XLA's CPU devices
    #[arg(long)]
    no_execute: bool,
    #[command(flatten)]
    judging: JudgingFlags,
    #[command(flatten)]
    targets: TargetFlags,
    #[command(flatten)]
    propagation: PropagationFlags,
}

fn check_file(
    path: &Path,
    target: &mut dyn Target,
    arguments: &mut Arguments,
    inputs: &[PathBuf],
) -> Result<Status> {
    let source = Source::read(path)?;
    let mut worst = Status::Agree;
    for program in source.programs()? {
        let options = arguments.judging.options(&source, &program)?;
        let outcome = check_scheduled(&program, target, &options, arguments.schedules)?;
        let compiler = (&*target.name(), target.xla_options(&program));
        worst = worst.max(arguments.judging.report(&source.name, Some(compiler), &outcome)?);
        if let Some(directory) = arguments.repro.take_if(|_| outcome.verdict.is_finding()) {
            write_repro(
                &mut Folder::open(&directory, inputs)?,
                &program,
                &outcome,
                &arguments.target,
                &arguments.targets.settings(),
                arguments.schedules,
            )?;
            eprintln!("wrote a report of the fault in {} to {}", source.name, directory.display());
        }
    }
    Ok(worst)
}

pub fn run(mut arguments: Arguments) -> Result<Status> {
    let mut settings = arguments.targets.settings();
    settings.execute = !arguments.no_execute;
    settings.propagation = arguments.propagation.options()?;
    if arguments.target != Spec::Engine && settings.propagation != Default::default() {
        let cause = "are for the target engine".into();
        return Err(Error::Flag { flag: "--level, --conservative and --schedule", cause });
    }
    let inputs = arguments.judging.guard(&arguments.files)?;
    let mut target = arguments.target.open(&settings)?;
    let statuses = std::mem::take(&mut arguments.files).into_iter().map(|path| {
        check_file(&path, &mut *target, &mut arguments, &inputs)
            .unwrap_or_else(|error| bad_input(&error))
    });
    Ok(statuses.max().unwrap_or(Status::Agree))
}
