//! `shardcheck report`

use std::path::{Path, PathBuf};

use serde_json::json;
use shardcheck::{Error, Result, files};
use shardcheck_reports::{Record, Report};

use crate::output::{Status, print};

/// Merges run records into index.html, junit.xml and summary.md
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  shardcheck report tonight/* --baseline last-night --out report/"
)]
pub struct Arguments {
    /// A run's directory, its run.json, or a directory of runs
    #[arg(required = true, value_name = "RUN")]
    runs: Vec<PathBuf>,
    /// Earlier runs to compare with, given in the same way
    #[arg(long, value_name = "RUN")]
    baseline: Vec<PathBuf>,
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Exit with 1 if a case regressed or newly fails, or a finding is new
    #[arg(long)]
    fail_on_news: bool,
    /// Print the merged findings as one JSON object
    #[arg(long)]
    json: bool,
}

/// The path itself, unless it is a directory that only holds runs.
fn runs_in(path: &Path) -> Vec<PathBuf> {
    let children = path.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let mut runs: Vec<_> = children.filter(|child| child.join(Record::FILE).exists()).collect();
    runs.sort();
    if runs.is_empty() || path.join(Record::FILE).exists() { vec![path.into()] } else { runs }
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let mut damaged = Vec::new();
    let mut read = |paths: &[PathBuf]| {
        let mut records = Vec::new();
        for path in paths.iter().flat_map(|path| runs_in(path)) {
            let name = path.display().to_string();
            match Record::read(&path) {
                Ok(record) => records.push((name, record)),
                Err(error) => damaged.push((name, error.to_string())),
            }
        }
        records
    };
    let runs = read(&arguments.runs);
    let baseline = read(&arguments.baseline);
    damaged.iter().for_each(|(name, cause)| {
        eprintln!("{name}: left out, since its record cannot be read: {cause}")
    });
    if runs.is_empty() {
        return Err(Error::content(
            arguments.runs[0].display(),
            "no run has a record that can be read",
        ));
    }
    let mut report = Report::new(runs, baseline.into_iter().map(|(_, record)| record).collect());
    damaged.into_iter().for_each(|(name, cause)| report.add_damaged(name, cause));
    for (name, text) in [
        ("index.html", report.html()),
        ("junit.xml", report.junit()),
        ("summary.md", report.markdown()),
    ] {
        files::write(&arguments.out.join(name), text)?;
    }
    eprintln!("wrote {}", arguments.out.join("index.html").display());
    if arguments.json {
        let findings = report
            .findings()
            .into_iter()
            .map(|(target, finding)| json!({ "target": target, "finding": finding }));
        print(format_args!(
            "{}\n",
            json!({ "bad_news": report.has_bad_news(), "findings": findings.collect::<Vec<_>>() })
        ))?;
    }
    Ok(if arguments.fail_on_news && report.has_bad_news() {
        Status::Finding
    } else {
        Status::Agree
    })
}
