//! Writes what an upstream bug report needs. Nothing is sent anywhere.

use serde_json::{Value, json};
use shardcheck_ir::Module;
use shardcheck_oracle::{Limits, Signature, Witness};

use crate::check::Outcome;
use crate::drivers::jaxlib::{Jaxlib, cuts};
use crate::drivers::{Compiler, Failure, Settings, Spec, Target, xla_options};
use crate::files::{Folder, npz};
use crate::forms::{Form, unsharded};
use crate::{Error, Result};

const SCRIPT: &str = include_str!("../python/repro.py");
const OPTIONAL_FILES: [&str; 5] =
    ["inputs.npz", "expected.npz", "unsharded.mlir", "case.json", "repro.py"];

/// Writes `report.md` and `program.mlir` for a finding; for a wrong result also `inputs.npz` and
/// `expected.npz`; and for a compiler in jaxlib, `repro.py` with its `case.json` and, if the program
/// has such a form, `unsharded.mlir`.
pub fn write_repro(
    folder: &mut Folder,
    program: &Module,
    outcome: &Outcome,
    target: &Spec,
    settings: &Settings,
    schedules: usize,
) -> Result<()> {
    let mut files = Vec::<(&str, Vec<u8>)>::new();
    let mut command =
        ["shardcheck", "check", "program.mlir", "--target"].map(String::from).to_vec();
    command.push(target.to_string());
    command.extend(settings.setup(Default::default(), schedules).flags());
    let witness = outcome.witness.as_deref().filter(|witness| !witness.step_alone);
    if let Some(witness) = witness {
        let expected = shardcheck_oracle::run(program, &witness.inputs, Limits::default())?;
        files.push(("inputs.npz", npz::encode("arg", &witness.inputs)?));
        files.push(("expected.npz", npz::encode("out", &expected)?));
        command.push("--inputs=inputs.npz".into());
    }
    let mut command = shlex::try_join(command.iter().map(String::as_str)).unwrap_or_default();
    let mut text = program.to_string();
    let mut versions = format!("shardcheck {}", env!("CARGO_PKG_VERSION"));
    let mut options = Default::default();
    // Only shardcheck can run a program with explicit collectives.
    if let (Spec::Jaxlib(compiler, release), Form::PerDevice) = (target, settings.form) {
        let mut jaxlib = Jaxlib::start(*compiler, release.clone(), settings)?;
        options = jaxlib.xla_options(program);
        let program = &xla_options::carrying(program, &options);
        let mut case = case(&mut jaxlib, program, witness)?;
        if let Value::String(given) = case["program"].take() {
            text = given;
        }
        case["pipeline"] = Some(&*jaxlib.pipeline).filter(|_| *compiler == Compiler::Shardy).into();
        let unsharded = unsharded(&jaxlib.portable(program)?).map(|plain| plain.to_string());
        case["unsharded"] = unsharded.is_some().into();
        files.extend(unsharded.map(|text| ("unsharded.mlir", text.into())));
        files.push(("case.json", format!("{case}\n").into()));
        files.push(("repro.py", SCRIPT.into()));
        command = "python repro.py".into();
        versions = format!("{}; found by {versions}", jaxlib.versions());
    }
    versions.extend(options.iter().map(|(name, value)| format!("\nwith --{name}={value}")));
    files.push((
        "report.md",
        report(outcome, &target.to_string(), &versions, &command, &text).into(),
    ));
    files.push(("program.mlir", text.into()));
    folder.write(&files)?;
    // What an earlier report left would pass for a part of this one.
    let is_stale = |name: &&str| files.iter().all(|(written, _)| written != name);
    OPTIONAL_FILES.into_iter().filter(is_stale).for_each(|name| folder.discard(name));
    Ok(())
}

/// What `repro.py` reads.
fn case(jaxlib: &mut Jaxlib, program: &Module, witness: Option<&Witness>) -> Result<Value> {
    let failed = |failure: Failure| {
        failure.outcome().map_or_else(|error| error, |now| Error::Unstable(now.into()))
    };
    let request = jaxlib.request(program).map_err(failed)?;
    let mut case = json!({
        "program": request["program"], "devices": program.device_count(), "wrong": null,
        "flags": request.get("flags").unwrap_or(&json!("")),
        "shardy": request.get("shardy").unwrap_or(&json!(true)),
        "free": request.get("free").unwrap_or(&json!([[], []])),
    });
    let (layouts, _) = match jaxlib.partition(program) {
        Err(_) if witness.is_none() => return Ok(case),
        partition => partition.map_err(failed)?,
    };
    let signature = Signature::of(program)?;
    case["arguments"] = json!(cuts(&signature.arguments, &layouts.arguments, &layouts));
    let results = cuts(&signature.results, &layouts.results, &layouts);
    case["shapes"] = json!(Vec::from_iter(results.iter().map(|cut| &cut.shape)));
    if let Some(witness) = witness
        && let Some(cut) = results.get(witness.result)
    {
        let local = witness
            .index
            .iter()
            .zip(&cut.starts[witness.device])
            .map(|(at, start)| at.saturating_sub(*start));
        let values = witness.expected.parse::<f64>().ok().zip(witness.actual.parse::<f64>().ok());
        let gap = values
            .map(|(expected, actual)| (expected - actual).abs())
            .filter(|gap| gap.is_finite());
        case["wrong"] = json!({
            "result": witness.result, "index": witness.index, "local": local.collect::<Vec<_>>(),
            "devices": cut.partners[witness.device], "gap": gap.unwrap_or(2e-3),
        });
    }
    Ok(case)
}

/// `text` as a Markdown block that nothing in it can close.
fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}\n", text.trim_end())
}

fn report(outcome: &Outcome, target: &str, versions: &str, command: &str, program: &str) -> String {
    /// A longer program is only attached.
    const MAX_SHOWN_BYTES: usize = 8000;
    let (title, expected, actual) = match &outcome.witness {
        Some(found) => (
            "Partitioning changes a program's result",
            format!(
                "Result {} at {:?} is {}, as without sharding.",
                found.result, found.index, found.expected
            ),
            format!("On device {} it is {}.", found.device, found.actual),
        ),
        None => (
            "A valid sharded program is not partitioned",
            "The program compiles and runs.".into(),
            format!("The outcome is `{}`.", outcome.verdict),
        ),
    };
    let shown = if program.len() <= MAX_SHOWN_BYTES {
        fenced("mlir", program)
    } else {
        "See `program.mlir`.\n".into()
    };
    format!(
        "# {title}\n\n## Expected\n\n{expected}\n\n## Actual\n\n{actual}\n\n{}\n## To reproduce\n\n\
         With the attached files in one directory:\n\n{}\n## Versions\n\n{}\n## Program\n\n{shown}",
        fenced("", &outcome.to_string()),
        fenced("sh", command),
        fenced("", &format!("target {target}\n{versions}")),
    )
}
