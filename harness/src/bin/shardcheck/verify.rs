//! `shardcheck verify`

use std::path::{Path, PathBuf};

use shardcheck::check::{Compilation, Dumped, verify_file};
use shardcheck::target::{Form, Spec, read_program};
use shardcheck::{Error, Result};

use crate::flags::{JudgingFlags, PythonFlag};
use crate::output::{Status, bad_input};

/// Compares a program with what some compiler made of it
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  shardcheck verify dump/\n  shardcheck verify lowered.mlir compiled.hlo --save-inputs witness.npz\n  shardcheck verify before.mlir after.mlir --as explicit"
)]
pub struct Arguments {
    /// The sharded program, as StableHLO or HLO; or alone, a folder that --xla_dump_to wrote
    global: PathBuf,
    /// The program that each device runs, as StableHLO or HLO
    per_device: Option<PathBuf>,
    /// What the second file is: per-device, or explicit for global types with Shardy's collectives
    #[arg(long = "as", value_name = "FORM", default_value = "per-device", requires = "per_device")]
    form: Form,
    #[command(flatten)]
    judging: JudgingFlags,
    #[command(flatten)]
    python: PythonFlag,
}

/// `None` for a program that is not sharded.
fn verify_compilation(
    compilation: Compilation,
    judging: &mut JudgingFlags,
) -> Result<Option<Status>> {
    match compilation {
        Compilation::Sharded(pair) => {
            let program = pair.first.program()?;
            let outcome = pair.verify(&program, &judging.options(&pair.first, &program)?)?;
            judging.report(&pair.last.name, None, None, &outcome).map(Some)
        }
        Compilation::Incomplete { file, outcome } => {
            judging.report(&file, None, None, &outcome).map(Some)
        }
        Compilation::Unsharded => Ok(None),
    }
}

fn verify_dump(folder: &Path, judging: &mut JudgingFlags) -> Result<Status> {
    if folder.metadata().map_err(Error::io(folder))?.is_file() {
        let cause = "this is no folder of XLA's dump, so the per-device program must follow it";
        return Err(Error::content(folder.display(), cause));
    }
    let all = Dumped::all(folder)?;
    judging.guard(&Vec::from_iter(all.iter().flat_map(Dumped::files).cloned()))?;
    let mut statuses = Vec::new();
    for dumped in &all {
        match dumped.read() {
            Ok(compilations) => statuses.extend(compilations.into_iter().map(|it| {
                verify_compilation(it, judging).unwrap_or_else(|error| Some(bad_input(&error)))
            })),
            Err(error) => statuses.push(Some(bad_input(&error))),
        }
    }
    let unsharded = statuses.iter().filter(|status| status.is_none()).count();
    let worst = statuses.into_iter().flatten().max().ok_or_else(|| {
        let cause = match unsharded {
            0 => "there is no module here; XLA_FLAGS=--xla_dump_to=DIR writes them, unless JAX's compilation cache has the program".into(),
            _ => format!("none of its {unsharded} program(s) is sharded"),
        };
        Error::content(folder.display(), cause)
    })?;
    if unsharded > 0 && !judging.json {
        eprintln!("{unsharded} other program(s) are not sharded, and were not judged");
    }
    Ok(worst)
}

pub fn run(mut arguments: Arguments) -> Result<Status> {
    let Some(per_device) = &arguments.per_device else {
        return verify_dump(&arguments.global, &mut arguments.judging);
    };
    arguments.judging.guard(&[arguments.global.clone(), per_device.clone()])?;
    let read = |path| read_program(path, &Spec::Engine, &arguments.python.settings());
    let global = read(&arguments.global)?;
    let output = read(per_device)?;
    let program = global.program()?;
    let options = arguments.judging.options(&global, &program)?;
    let outcome = verify_file(&global, &program, &output, arguments.form, &options)?;
    arguments.judging.report(&output.name, None, None, &outcome)
}
