//! Puts one program before a compiler, and the compiler's output before the oracle.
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

mod executed;
mod files;
mod schedules;

use shardcheck_ir::{Module, PerDevice};
pub use shardcheck_oracle::Options;
use shardcheck_oracle::{Judgement, Reference, Stop};
pub use shardcheck_reports::{Outcome, Signature, Stage, Verdict};

use crate::Result;
use crate::drivers::Target;
pub use files::verify_file;

/// An outcome, and the per-device program behind it if the target gave one.
pub(crate) struct Checked {
    pub outcome: Outcome,
    pub partition: Option<PerDevice>,
}

/// How many checks in a row must agree before a finding counts as gone. A crash that comes of stray
/// memory shows only in some.
pub(crate) fn attempts(finding: Verdict) -> usize {
    if finding == Verdict::Crash { 32 } else { 4 }
}

/// Calls `judge` unless the oracle cannot run the program at all.
fn with_reference(
    program: &Module,
    options: &Options,
    judge: impl FnOnce(&Reference) -> Result<Outcome>,
) -> Result<Outcome> {
    match Reference::new(program, options) {
        Ok(reference) => judge(&reference),
        Err(stop @ Stop::Inputs(_)) => Err(stop.into()),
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
    Ok(check_observed(program, target, options, schedules, &mut |_| {})?.outcome)
}

/// The same, with `observe` as for [`Target::compile_observed`].
pub(crate) fn check_observed(
    program: &Module,
    target: &mut dyn Target,
    options: &Options,
    schedules: usize,
    observe: &mut dyn FnMut(&Module),
) -> Result<Checked> {
    let mut partition = None;
    let outcome = with_reference(program, options, |reference| {
        let mut outcome = match target.compile_observed(program, observe) {
            Ok(made) => reference.judge(partition.insert(made)).into(),
            Err(failure) => failure.outcome()?,
        };
        if let Some(executable) = target.executable() {
            outcome =
                executed::Trial { program, options, reference, executable }.conclude(outcome)?;
        }
        if schedules > 0 && outcome.verdict == Verdict::Agree {
            return schedules::check(
                reference,
                partition.clone(),
                outcome,
                schedules,
                options.seed,
            );
        }
        Ok(outcome)
    })?;
    Ok(Checked { outcome, partition })
}

/// Compares `program` with a partition that was made earlier.
pub fn verify(program: &Module, partition: &PerDevice, options: &Options) -> Result<Outcome> {
    with_reference(program, options, |reference| Ok(reference.judge(partition).into()))
}
