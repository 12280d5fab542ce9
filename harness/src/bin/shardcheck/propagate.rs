//! `shardcheck propagate`

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use shardcheck::decisions::Tagged;
use shardcheck::files::yaml;
use shardcheck::target::Jaxlib;
use shardcheck::{Result, Source};
use shardcheck_engine::PropagationOptions;
use shardcheck_engine::propagate::{annotate_rules, propagate};

use crate::flags::read_program;
use crate::flags::{PropagationFlags, PythonFlag};
use crate::output::{Status, bad_input, print, print_each};

/// Prints the program with every sharding decided
#[derive(Args)]
#[command(
    after_help = "Example:\n  shardcheck propagate program.mlir --schedule mine.yaml\n  shardcheck propagate program.mlir --diff shardy"
)]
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
    /// Print only the values on which another propagation decides otherwise
    #[arg(long, value_enum, value_name = "OTHER", conflicts_with_all = ["rules", "keep_open", "print_schedule"])]
    diff: Option<Other>,
    #[command(flatten)]
    propagation: PropagationFlags,
    #[command(flatten)]
    python: PythonFlag,
}

#[derive(Clone, Copy, ValueEnum)]
enum Other {
    /// Real Shardy, from jaxlib
    Shardy,
    /// The engine without the propagation flags given here
    Default,
}

fn diff(
    source: &Source,
    options: &PropagationOptions,
    mut shardy: Option<Jaxlib>,
) -> Result<Status> {
    let mut worst = Status::Agree;
    let other = if shardy.is_some() { "Shardy" } else { "the default" };
    let status = print_each(source, |program| {
        let tagged = Tagged::new(program);
        let ours = propagate(tagged.program.clone(), options)?;
        let theirs = match shardy.as_mut().map(|shardy| shardy.propagate(&tagged.program)) {
            None => propagate(tagged.program.clone(), &PropagationOptions::default())?,
            Some(Ok(theirs)) => theirs,
            Some(Err(failure)) => {
                worst = worst.max(match failure.outcome() {
                    Ok(outcome) => {
                        eprint!("{}: Shardy: {outcome}", source.name);
                        Status::of(outcome.verdict)
                    }
                    Err(error) => bad_input(&error),
                });
                return Ok(String::new());
            }
        };
        let (differences, compared) = tagged.compare([&ours, &theirs]);
        let listed: String = differences.iter().map(ToString::to_string).collect();
        Ok(format!(
            "{listed}{other} (-) and the engine (+) differ on {} of {compared} values\n",
            differences.len()
        ))
    })?;
    Ok(status.max(worst))
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let mut options = arguments.propagation.options()?;
    options.keep_open = arguments.keep_open;
    let Some(file) = &arguments.file else {
        return print(yaml::to_string(&options.schedule)?).map(|()| Status::Agree);
    };
    let source = read_program(file)?;
    if let Some(other) = arguments.diff {
        let shardy =
            matches!(other, Other::Shardy).then(|| Jaxlib::shardy(&arguments.python.settings()));
        return diff(&source, &options, shardy.transpose()?);
    }
    print_each(&source, |program| {
        let mut propagated = propagate(program, &options)?;
        if arguments.rules {
            annotate_rules(&mut propagated, &options);
        }
        Ok(propagated)
    })
}
