//! `shardcheck races`

use std::path::{Path, PathBuf};

use clap::Args;
use shardcheck::{Result, Source};
use shardcheck_oracle::races::{self, Report};

use crate::output::{self, Status};

/// Checks a buffer program for races, uses after free and channel deadlocks
#[derive(Args)]
#[command(after_help = "Example:\n  shardcheck deps kernel.mlir | shardcheck races -")]
pub struct Arguments {
    /// Buffer programs (memref, scf, air), or `-` for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The steps that one run of one function may take before the verdict is `inconclusive`
    #[arg(long, value_name = "STEPS", default_value_t = races::DEFAULT_BUDGET)]
    budget: u64,
    /// Print one JSON object per file
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let check = |file: &PathBuf| check(file, &arguments).unwrap_or_else(|e| output::bad_input(&e));
    Ok(arguments.files.iter().map(check).max().unwrap_or(Status::Agree))
}

fn check(file: &Path, arguments: &Arguments) -> Result<Status> {
    let source = Source::read(file)?;
    let mut report = Report::default();
    for program in source.buffer_programs()? {
        let part = races::check(&program, arguments.budget);
        report.verdict = report.verdict.max(part.verdict);
        report.functions.extend(part.functions);
        report.findings.extend(part.findings);
        report.causes.extend(part.causes);
        report.notes.extend(part.notes);
    }
    let status = Status::of(report.verdict.into());
    if arguments.json {
        let mut object = serde_json::json!(report);
        object["file"] = source.name.into();
        output::print(format_args!("{object}\n"))?;
    } else {
        output::print_verdict(&source.name, status, &format!("{report}\n"))?;
    }
    Ok(status)
}
