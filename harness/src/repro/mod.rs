//! Writes what an upstream bug report needs. Nothing is sent anywhere.

mod jax;
mod report;
mod script;

use std::mem::take;

use serde_json::{Value, json};
use shardcheck_ir::{Literal, Module};
use shardcheck_oracle::{Fault, Limits, Signature, Witness};

use crate::check::{Outcome, Verdict, misfit};
use crate::drivers::jaxlib::{Jaxlib, cuts};
use crate::drivers::{Compiler, Failure, Settings, Spec, Target, xla_options};
use crate::files::{Folder, npz};
use crate::forms::{Form, unsharded};
use crate::{Error, Result};
use report::Report;

/// It takes any program, through JAX's private functions.
const GENERAL_SCRIPT: &str = include_str!("../../python/repro.py");
const OPTIONAL_FILES: [&str; 10] = [
    "inputs.npz",
    "expected.npz",
    "unsharded.mlir",
    "case.json",
    "repro.py",
    "repro_mlir.py",
    "before.hlo",
    "after.hlo",
    "stack.txt",
    "gpu.txtpb",
];

type Files = Vec<(&'static str, Vec<u8>)>;

struct Finding<'a> {
    /// With the options in force.
    program: &'a Module,
    outcome: &'a Outcome,
    /// One that has inputs.
    witness: Option<&'a Witness>,
    /// The oracle's results on those.
    expected: Vec<Literal>,
}

/// How far the wrong element is from the right one.
fn gap(witness: &Witness) -> f64 {
    let values = witness.expected.parse::<f64>().ok().zip(witness.actual.parse::<f64>().ok());
    values
        .map(|(expected, actual)| (expected - actual).abs())
        .filter(|gap| gap.is_finite())
        .unwrap_or(2e-3)
}

/// Writes `report.md` and `program.mlir` for a finding, and whichever of these it has: its inputs and
/// the right results, the modules around the pass at fault, a stack, and scripts that need only JAX.
pub fn write_repro(
    folder: &mut Folder,
    program: &Module,
    outcome: &Outcome,
    target: &Spec,
    settings: &Settings,
    schedules: usize,
) -> Result<()> {
    let mut jaxlib = match (target, settings.form) {
        // Only shardcheck can run a program with explicit collectives.
        (Spec::Jaxlib(compiler, release), Form::PerDevice) => {
            let settings = Settings { execute: true, ..settings.clone() };
            Some((Jaxlib::start(*compiler, release.clone(), &settings)?, *compiler))
        }
        _ => None,
    };
    let options = jaxlib.as_ref().map(|(jaxlib, _)| jaxlib.xla_options(program));
    let carrying = options.as_ref().map(|options| xla_options::carrying(program, options));
    let witness = outcome.witness.as_deref().filter(|witness| !witness.step_alone);
    let run =
        |witness: &Witness| shardcheck_oracle::run(program, &witness.inputs, Limits::default());
    // Only a stand-in gives an unknown custom call a result, which no script could compare with.
    let expected = witness.and_then(|it| run(it).ok());
    let (witness, expected) =
        (witness.filter(|_| expected.is_some()), expected.unwrap_or_default());
    let finding =
        Finding { program: carrying.as_ref().unwrap_or(program), outcome, witness, expected };

    let mut files = Files::new();
    let mut command =
        ["shardcheck", "check", "program.mlir", "--target"].map(String::from).to_vec();
    command.push(target.to_string());
    command.extend(settings.setup(Default::default(), schedules).flags());
    if let Some(witness) = witness {
        files.push(("inputs.npz", npz::encode("arg", &witness.inputs)?));
        files.push(("expected.npz", npz::encode("out", &finding.expected)?));
        command.push("--inputs=inputs.npz".into());
    }
    let mut report = Report {
        finding: &finding,
        target: target.to_string(),
        versions: format!("shardcheck {}", env!("CARGO_PKG_VERSION")),
        options: options
            .iter()
            .flatten()
            .map(|(name, value)| format!("--{name}={value}\n"))
            .collect(),
        command: shlex::try_join(command.iter().map(String::as_str)).unwrap_or_default(),
        program: program.to_string(),
        stack: None,
    };
    if let Some((jaxlib, compiler)) = &mut jaxlib {
        files.extend(for_jaxlib(&mut report, jaxlib, *compiler)?);
    }
    let modules = ["before.hlo", "after.hlo"].into_iter().zip(&outcome.around_pass);
    files.extend(modules.filter_map(|(name, text)| Some((name, text.as_deref()?.into()))));
    files.extend(report.stack.clone().map(|stack| ("stack.txt", stack.into())));
    files.push(("report.md", report.markdown().into()));
    files.push(("program.mlir", report.program.into()));
    folder.write(&files)?;
    // What an earlier report left would pass for a part of this one.
    let is_stale = |name: &&str| files.iter().all(|(written, _)| written != name);
    OPTIONAL_FILES.into_iter().filter(is_stale).for_each(|name| folder.discard(name));
    Ok(())
}

/// The scripts and what they read. The report gains what only jaxlib can say.
fn for_jaxlib(report: &mut Report, jaxlib: &mut Jaxlib, compiler: Compiler) -> Result<Files> {
    let finding @ Finding { program, outcome, witness, .. } = report.finding;
    let mut case = case(jaxlib, program, *witness)?;
    if let Value::String(given) = case["program"].take() {
        report.program = given;
    }
    case["pipeline"] = Some(&*jaxlib.pipeline).filter(|_| compiler == Compiler::Shardy).into();
    // Where the fault needs no sharding, the oracle's results are the only right ones.
    let plain =
        unsharded(&jaxlib.portable(program)?).filter(|_| outcome.without_sharding != Some(true));
    if outcome.verdict == Verdict::WrongResult && witness.is_none() {
        case["unseen"] = true.into();
    }
    let is_unseen = case["unseen"] == true;
    case["unsharded"] = plain.is_some().into();
    let mut files = vec![("case.json", format!("{case}\n").into())];
    files.extend(plain.map(|plain| ("unsharded.mlir", plain.to_string().into())));
    report.versions = format!("{}; found by {}", jaxlib.versions(), report.versions);
    if let Some(gpu) = &jaxlib.gpu {
        files.push(("gpu.txtpb", gpu.description.clone().into()));
        report.versions += &format!("\ncompiled for {} on {} host(s)", gpu.name, gpu.hosts);
    }
    // A partition of the wrong types is a crash too, and JAX may take it without a word.
    let fails =
        outcome.verdict == Verdict::Crash && jaxlib.compile(program).is_err_and(|it| it.is_crash());
    let is_plain =
        fails || witness.is_some_and(|it| !matches!(it.fault, Fault::Replicas | Fault::Effect));
    let public = if is_plain { script::public(finding, jaxlib, compiler)? } else { None };
    let on_cpus = public.as_ref().map_or(jaxlib.gpu.is_none(), |(_, on_cpus)| *on_cpus);
    files
        .push((if public.is_some() { "repro_mlir.py" } else { "repro.py" }, GENERAL_SCRIPT.into()));
    files.extend(public.map(|(text, _)| ("repro.py", text.into())));
    report.command = match outcome.verdict {
        _ if is_unseen => take(&mut report.command),
        _ if on_cpus => "python repro.py".into(),
        Verdict::Crash if !fails => take(&mut report.command),
        Verdict::Crash | Verdict::Timeout => {
            "python repro.py  # needs jax-cuda12-plugin, and no GPU".into()
        }
        _ => format!(
            "python repro.py --run  # on {} GPUs\n{}  # without any",
            program.device_count(),
            report.command
        ),
    };
    if fails {
        report.stack = jaxlib.stack(program)?;
    }
    Ok(files)
}

/// What the general script reads.
fn case(jaxlib: &mut Jaxlib, program: &Module, witness: Option<&Witness>) -> Result<Value> {
    let failed = |failure: Failure| {
        failure.outcome().map_or_else(|error| error, |now| Error::Unstable(now.into()))
    };
    let request = jaxlib.request(program).map_err(failed)?;
    let mut case = json!({
        "program": request["program"], "devices": program.device_count(), "wrong": null,
        "flags": xla_options::as_flags(&jaxlib.xla_options(program)),
        "topology": jaxlib.gpu.as_ref().map(|gpu| gpu.topology(program.device_count())),
        "shardy": request.get("shardy").unwrap_or(&json!(true)),
        "free": request.get("free").unwrap_or(&json!([[], []])),
    });
    let (layouts, _) = match jaxlib.partition(program) {
        Err(_) if witness.is_none() => return Ok(case),
        partition => partition.map_err(failed)?,
    };
    case["unseen"] = (witness.is_none() && misfit(program, &layouts, None).is_some()).into();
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
        case["wrong"] = json!({
            "result": witness.result, "index": witness.index, "local": local.collect::<Vec<_>>(),
            "devices": cut.partners[witness.device], "gap": gap(witness),
        });
    }
    Ok(case)
}
