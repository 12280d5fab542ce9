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
mod outcome;
mod text;

use shardcheck_ir::{Module, PerDevice};
pub use shardcheck_oracle::Options;
use shardcheck_oracle::{Judgement, Reference, Stop};

use crate::target::Target;
use crate::{Error, Result};
pub(crate) use outcome::without_numbers;
pub use outcome::{Outcome, Stage, Verdict};

/// Calls `judge` unless the oracle cannot run the program at all.
pub fn with_reference(
    program: &Module,
    options: &Options,
    judge: impl FnOnce(&Reference) -> Result<Outcome>,
) -> Result<Outcome> {
    match Reference::new(program, options) {
        Ok(reference) => judge(&reference),
        Err(Stop::Inputs(cause)) => Err(Error::new(cause.message)),
        Err(stop) => Ok(Judgement::from(stop).into()),
    }
}

/// Partitions `program` with `target`, and compares the two.
///
/// An error is never a finding: the target could not start, or the inputs do not fit.
pub fn check(program: &Module, target: &mut dyn Target, options: &Options) -> Result<Outcome> {
    with_reference(program, options, |reference| {
        let simulated = match target.compile(program) {
            Ok(partition) => reference.judge(&partition).into(),
            Err(failure) => Outcome::of_failure(failure)?,
        };
        match target.executable() {
            Some(executable) => {
                executed::Trial { program, options, reference, executable }.conclude(simulated)
            }
            None => Ok(simulated),
        }
    })
}

/// Compares `program` with a partition that was made earlier.
pub fn verify(program: &Module, partition: &PerDevice, options: &Options) -> Result<Outcome> {
    with_reference(program, options, |reference| Ok(reference.judge(partition).into()))
}
