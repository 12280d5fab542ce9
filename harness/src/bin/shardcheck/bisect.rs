//! `shardcheck bisect`

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::json;
use shardcheck::bisect::{Bisection, bisect};
use shardcheck::check::{Verdict, check};
use shardcheck::target::{self, Release, Spec};
use shardcheck::{Error, Result, Source};

use crate::flags::{JudgingFlags, TargetFlags};
use crate::output::{Status, print};

/// Finds the jaxlib releases between which a program's verdict changes
#[derive(clap::Args)]
#[command(after_help = "Example:\n  shardcheck bisect program.mlir --from 0.4.38 --to 0.7.2")]
pub struct Arguments {
    /// StableHLO text with shardings; `-` is standard input
    file: PathBuf,
    /// xla, gspmd or shardy
    #[arg(long, value_name = "T", default_value = "xla")]
    target: Spec,
    /// The oldest release to try [default: 0.4.38]
    #[arg(long, value_name = "VERSION")]
    from: Option<Release>,
    /// The newest release to try [default: the newest there is]
    #[arg(long, value_name = "VERSION")]
    to: Option<Release>,
    #[command(flatten)]
    judging: JudgingFlags,
    #[command(flatten)]
    targets: TargetFlags,
}

pub fn run(mut arguments: Arguments) -> Result<Status> {
    let Spec::Jaxlib(compiler, None) = arguments.target else {
        return Err(Error::new("bisect takes the target xla, gspmd or shardy, without a version"));
    };
    let source = Source::read(&arguments.file)?;
    let program = source.program()?;
    let options = arguments.judging.options(&source, &program)?;
    let mut settings = arguments.targets.settings();
    settings.execute = true;
    if let Err(stop) = shardcheck_oracle::Reference::new(&program, &options) {
        let outcome = shardcheck_oracle::Judgement::from(stop).into();
        return arguments.judging.report(&source.name, None, &outcome);
    }
    let releases = target::releases(arguments.from, arguments.to, &settings)?;
    if releases.len() < 2 {
        return Err(Error::new("--from must name an older release than --to"));
    }
    let mut verdicts = BTreeMap::new();
    let found = bisect(releases.len(), |number| {
        let mut target = Spec::Jaxlib(compiler, Some(releases[number].clone())).open(&settings)?;
        let outcome = check(&program, &mut *target, &options)?;
        arguments.judging.save_witness(&source.name, &outcome)?;
        let why = outcome.causes.first().filter(|_| outcome.verdict == Verdict::Inconclusive);
        let why =
            why.map(|cause| format!(", skipped: {}", cause.message.lines().next().unwrap_or("")));
        eprintln!("{}: {}{}", target.name(), outcome.verdict, why.unwrap_or_default());
        verdicts.insert(number, outcome.verdict);
        Ok(outcome.verdict)
    })?;

    let entry = |number: &usize| json!({"release": releases[*number].to_string(), "verdict": verdicts[number]});
    let mut object =
        json!({"file": source.name, "tried": verdicts.keys().map(entry).collect::<Vec<_>>()});
    let (text, verdict) = match found {
        Bisection::Changes(before, after) => {
            (object["before"], object["after"]) = (entry(&before), entry(&after));
            let [old, new] =
                [before, after].map(|at| format!("{} in jaxlib {}", verdicts[&at], releases[at]));
            let skipped =
                if after > before + 1 { "; the releases between cannot tell" } else { "" };
            (format!("{old}, and {new}{skipped}"), None)
        }
        Bisection::Same(first, last) => {
            let verdict = verdicts[&first];
            let first = &releases[first];
            let last = &releases[last];
            (
                format!(
                    "{verdict} in both jaxlib {first} and {last}, so there is no change to search for"
                ),
                Some(verdict),
            )
        }
        _ => ("no release gives a verdict".to_owned(), Some(Verdict::Inconclusive)),
    };
    object["changed"] = verdict.is_none().into();
    if arguments.judging.json {
        print(format_args!("{object}\n"))
    } else {
        print(format_args!("{}: {text}\n", source.name))
    }?;
    Ok(if verdict.is_none() { Status::Agree } else { Status::Inconclusive })
}
