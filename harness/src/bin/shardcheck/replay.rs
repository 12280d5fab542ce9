//! `shardcheck replay`

use std::path::PathBuf;
use std::time::Instant;

use serde_json::json;
use shardcheck::corpus::{self, Replayer};
use shardcheck::target::Spec;
use shardcheck::{Error, Result};
use shardcheck_reports::{Record, Standing};

use crate::flags::TargetFlags;
use crate::output::{Status, bad_input, print};

/// Runs the corpus against its expectations; only a regression fails it
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  shardcheck replay corpus/ --target xla@0.12.1 --out runs/replay-xla"
)]
pub struct Arguments {
    /// A directory of cases, or one case's YAML file
    #[arg(default_value = "corpus")]
    corpus: PathBuf,
    /// The compiler under test, as for `check`
    #[arg(long, value_name = "T", default_value = "engine")]
    target: Spec,
    /// Gets the run record
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print one JSON object for each case
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    targets: TargetFlags,
}

const STANDINGS: [(Standing, &str); 4] = [
    (Standing::AsExpected, "as expected"),
    (Standing::Regressed, "regressed"),
    (Standing::Mended, "mended"),
    (Standing::Skipped, "skipped"),
];

pub fn run(arguments: Arguments) -> Result<Status> {
    let cases = corpus::load(&arguments.corpus)?;
    let started = Instant::now();
    let mut status = Status::Agree;
    let mut record = Record::new(env!("CARGO_PKG_VERSION"), &arguments.target.to_string());
    let mut replayer = Replayer::new(arguments.target, &arguments.targets.settings());
    replayer.missing().inspect(|cause| {
        eprintln!("skipping its cases, since {} is missing: {cause}", record.target)
    });
    record.target_version = replayer.version();
    for case in &cases {
        let replayed = replayer.replay(case).inspect_err(|error| status = bad_input(error));
        let Ok(Some(case)) = replayed else { continue };
        match case.standing {
            _ if arguments.json => print(format_args!("{}\n", json!(case)))?,
            Standing::Regressed => print(format_args!(
                "{}: regressed: {}\n  {}\n",
                case.name, case.detail, case.command
            ))?,
            Standing::Mended => print(format_args!(
                "{}: mended; give its expectation a last release (`to`)\n",
                case.name
            ))?,
            _ => {}
        }
        status = status.max(if case.standing == Standing::Regressed {
            Status::Finding
        } else {
            Status::Agree
        });
        record.programs += u64::from(case.standing != Standing::Skipped);
        record.cases.push(case);
    }
    record.seconds = started.elapsed().as_secs_f64();
    record.finished = status != Status::BadInput;
    if let Some(directory) = &arguments.out {
        record.write(directory).map_err(Error::io(directory))?;
    }
    let totals = STANDINGS.map(|(standing, label)| {
        format!("{} {label}", record.cases.iter().filter(|case| case.standing == standing).count())
    });
    if !arguments.json {
        print(format_args!("{}: {}\n", record.target, totals.join(", ")))?;
    }
    Ok(status)
}
