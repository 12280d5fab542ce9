//! Puts one program before a compiler, and the compiler's output before the prover and the oracle.
//!
//! ```
//! use shardcheck::check::{Options, Verdict, verify};
//! use shardcheck_ir::{Layouts, PerDevice, parse};
//!
//! let global = parse(
//!     r#"sdy.mesh @mesh = <["x"=2]>
//!     func.func @main(%a: tensor<4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>})
//!         -> (tensor<4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>}) {
//!       %0 = stablehlo.reverse %a, dims = [0] : tensor<4xf32>
//!       return %0 : tensor<4xf32>
//!     }"#,
//! )?;
//! // Each device reverses its half, and they forget to swap.
//! let per_device = parse(
//!     "func.func @main(%a: tensor<2xf32>) -> tensor<2xf32> {
//!       %0 = stablehlo.reverse %a, dims = [0] : tensor<2xf32>
//!       return %0 : tensor<2xf32>
//!     }",
//! )?;
//! let partition = PerDevice::new(per_device, Layouts::of(&global).unwrap());
//! let outcome = verify(&global, &partition, &Options::default())?;
//! assert_eq!(outcome.verdict, Verdict::WrongResult);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod against;
mod asked;
pub mod audit;
mod blame;
mod dump;
mod executed;
mod files;
mod inferred;
mod issued;
mod passes;
mod proved;
mod schedules;
mod steps;

use std::collections::BTreeSet;

use shardcheck_ir::{Layouts, Module, PerDevice};
pub use shardcheck_oracle::Options;
use shardcheck_oracle::{Cause, Evidence, Judgement, Reference, Stop};
pub use shardcheck_reports::{Outcome, Signature, Stage, Verdict};

use crate::drivers::{Failure, Target};
use crate::{Error, Result};
pub(crate) use asked::misfit;
pub use dump::{Compilation, Dumped, Pair};
pub use files::verify_file;
pub(crate) use passes::Crashes;
use passes::Passage;
use proved::Long;

/// An outcome, and the per-device program behind it if the target gave one.
pub(crate) struct Checked {
    pub outcome: Outcome,
    pub partition: Option<PerDevice>,
    /// The passes that changed the program, where the target shows them.
    pub passes: BTreeSet<String>,
}

/// How many checks in a row must agree before a finding counts as gone. A crash that comes of stray
/// memory shows only in some.
pub(crate) fn attempts(finding: Verdict) -> usize {
    if finding == Verdict::Crash { 32 } else { 4 }
}

fn noted(mut outcome: Outcome, note: impl Into<String>) -> Outcome {
    let notes = outcome.checked.as_mut().map_or(&mut outcome.causes, |checked| &mut checked.notes);
    notes.push(Cause::unplaced(note));
    outcome
}

/// The oracle's view of a program, or why it cannot run it.
fn reference<'m>(program: &'m Module, options: &'m Options) -> Result<Result<Reference<'m>, Stop>> {
    match Reference::new(program, options) {
        Err(stop @ Stop::Inputs(_)) => Err(stop.into()),
        other => Ok(other),
    }
}

/// Calls `judge` unless the oracle cannot run the program at all.
fn with_reference(
    program: &Module,
    options: &Options,
    judge: impl FnOnce(&Reference) -> Result<Outcome>,
) -> Result<Outcome> {
    match reference(program, options)? {
        Ok(reference) => judge(&reference),
        Err(stop) => Ok(Judgement::from(stop).into()),
    }
}

/// Partitions `program` with `target`, and compares the two.
///
/// An error is never a finding: the target could not start, or the inputs do not fit.
pub fn check(program: &Module, target: &mut dyn Target, options: &Options) -> Result<Outcome> {
    check_scheduled(program, target, options, 0)
}

/// The same. If that agrees, the partition also runs in some orders of its dependency graph.
pub fn check_scheduled(
    program: &Module,
    target: &mut dyn Target,
    options: &Options,
    schedules: usize,
) -> Result<Outcome> {
    Ok(check_observed(program, target, options, schedules, Crashes::Traced, &mut |_| {})?.outcome)
}

/// The same, with `observe` as for [`Target::compile_observed`].
pub(crate) fn check_observed(
    program: &Module,
    target: &mut dyn Target,
    options: &Options,
    schedules: usize,
    crashes: Crashes,
    observe: &mut dyn FnMut(&Module),
) -> Result<Checked> {
    let passage = Passage { program, options, crashes };
    let reference = match reference(program, options)? {
        Ok(reference) => reference,
        Err(stop) => return check_unsimulated(passage, target, &stop),
    };
    let mut partition = None;
    let mut outcome = match target.compile_observed(program, observe) {
        Ok(made) => {
            judge(Ok(&reference), program, partition.insert(made), options, Long::Simulated).into()
        }
        Err(failure) => failure.outcome()?,
    };
    let mut passes = BTreeSet::new();
    let mut doubts = Vec::new();
    let mut seen = None;
    if let Some(pipeline) = target.pipeline() {
        passes = pipeline.trail().changes();
        let place;
        (outcome, place) =
            passage.judge_last(pipeline, partition.as_ref(), outcome, &mut doubts)?;
        seen = outcome.verdict.is_finding().then_some(place);
    }
    let mut has_run = false;
    if let Some(executable) = target.executable() {
        let trial = executed::Trial {
            program,
            options,
            reference: &reference,
            executable,
            has_run: &mut has_run,
        };
        outcome = match misfit(program, trial.executable.layouts(), None) {
            Some(cause) => Judgement::Invalid(cause).into(),
            None => trial.conclude(outcome)?,
        };
    }
    if let Some(seen) = seen {
        passage.explain(target, &seen, &mut outcome)?;
    }
    // A run of the executable has tested the last module, whatever the judges make of its text.
    match &mut outcome.checked {
        Some(checked) if has_run || doubts.is_empty() => checked.notes.extend(doubts),
        Some(_) => outcome = Outcome::new(Verdict::Inconclusive, "", doubts),
        None => {}
    }
    if schedules > 0 && outcome.verdict == Verdict::Agree {
        outcome =
            schedules::check(&reference, partition.clone(), outcome, schedules, options.seed)?;
    }
    Ok(Checked { outcome, partition, passes })
}

/// Neither a proof nor a crash needs simulation, so a program that the oracle cannot run is still compiled.
fn check_unsimulated(passage: Passage, target: &mut dyn Target, stop: &Stop) -> Result<Checked> {
    let Passage { program, options, .. } = passage;
    let mut outcome = Outcome::from(Judgement::from(stop.clone()));
    let mut partition = None;
    match target.compile_only(program) {
        Ok(made) => {
            outcome =
                judge(Err(stop), program, partition.insert(made), options, Long::Simulated).into()
        }
        Err(Failure::Unavailable(error)) => return Err(error),
        // A compiler may refuse what the oracle does not know either.
        Err(_) if !matches!(stop, Stop::Limit(_)) => {}
        Err(failure) if failure.is_crash() => outcome = failure.outcome()?,
        // A program of this size may well need more time and memory than a small one is given.
        Err(failure) => outcome.causes.extend(failure.outcome()?.causes),
    }
    if let Some(pipeline) = target.pipeline() {
        let seen;
        (outcome, seen) =
            passage.judge_last(pipeline, partition.as_ref(), outcome, &mut Vec::new())?;
        passage.explain(target, &seen, &mut outcome)?;
    }
    Ok(Checked { outcome, partition, passes: BTreeSet::new() })
}

fn judge(
    reference: Result<&Reference, &Stop>,
    program: &Module,
    partition: &PerDevice,
    options: &Options,
    long: Long,
) -> Judgement {
    let judge = || proved::judge(reference, program, partition, options, long);
    misfit(program, &partition.layouts, Some(&partition.module))
        .map_or_else(judge, Judgement::Invalid)
}

/// Compares `program` with a partition that was made earlier.
pub fn verify(program: &Module, partition: &PerDevice, options: &Options) -> Result<Outcome> {
    Ok(judge(reference(program, options)?.as_ref(), program, partition, options, Long::Simulated)
        .into())
}

/// Compares `program` with the `plain` version that it should equal, and then checks it as
/// [`check_scheduled`] does. It agrees only if both do.
pub fn check_against(
    program: &Module,
    plain: &Module,
    target: &mut dyn Target,
    options: &Options,
    schedules: usize,
) -> Result<Outcome> {
    let mut whole = Layouts::of(program).ok_or(Error::NoEntry)?;
    whole.arguments.iter_mut().chain(&mut whole.results).for_each(|sharding| *sharding = None);
    let mut compared = with_reference(plain, options, |reference| {
        match reference.judge(&PerDevice::new(program.clone(), whole)) {
            Judgement::Invalid(cause) => {
                let cause = cause.message.replace("in the per-device program, ", "");
                Err(Error::Flag {
                    flag: "--against",
                    cause: format!("names a program of another type: {cause}"),
                })
            }
            judgement => Ok(judgement.into()),
        }
    })?;
    if let Some(witness) = &mut compared.witness {
        witness.first_divergence = against::departure(program, plain, witness, options.limits);
        let op = witness.first_divergence.as_ref().map(|first| first.op.clone());
        compared.signature = Some(Signature::WrongResult(witness.fault, op));
        let note = "the program differs from its plain version before any compiler has seen it";
        return Ok(noted(compared, note));
    }
    let mut own = check_scheduled(program, target, options, schedules)?;
    Ok(match (&mut own.checked, compared.checked.take()) {
        (Some(checked), Some(plain)) => {
            if checked.evidence != Evidence::Numeric
                && !matches!(plain.evidence, Evidence::Proof { .. })
            {
                checked.evidence = plain.evidence;
            }
            checked.notes.extend(plain.notes);
            noted(own, format!("it equals its plain version; {}", plain.evidence))
        }
        (_, None) if !own.verdict.is_finding() => compared,
        _ => own,
    })
}
