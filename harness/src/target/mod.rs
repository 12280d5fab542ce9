//! The compilers under test.

use shardcheck_ir::{Module, PerDevice};

use crate::Error;

/// Why a target gave no per-device program.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Failure {
    /// It died, refused a valid program, or emitted an invalid one.
    /// The signature is the message without the numbers that vary.
    Crash {
        signature: String,
        message: String,
    },
    Timeout {
        seconds: u64,
    },
    /// It says plainly that it does not support something: each cause, with its line where known.
    Unsupported(Vec<(Option<u32>, String)>),
    /// It could not be started. That is the user's to mend, and never a finding.
    Unavailable(Error),
}

/// A partitioner.
pub trait Target {
    /// As `--target` takes it.
    fn name(&self) -> String;

    fn compile(&mut self, program: &Module) -> Result<PerDevice, Failure>;
}
