//! The compilers under test.
//!
//! ```no_run
//! use shardcheck::check::{Options, check};
//! use shardcheck::target::{Settings, Spec};
//!
//! let program = shardcheck_ir::parse(&std::fs::read_to_string("program.mlir")?)?;
//! let mut target = "xla@0.5.3".parse::<Spec>()?.open(&Settings::default())?;
//! println!("{}", check(&program, &mut *target, &Options::default())?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod command;
mod constraints;
mod engine;
mod environment;
mod gspmd;
mod guard;
mod jaxlib;
mod recorder;
mod repro;
mod signature;
mod spec;
mod tiling;
mod unsharded;
mod worker;

use shardcheck_ir::{Layouts, Literal, Module, PerDevice};

use crate::Error;
pub use environment::releases;
pub use jaxlib::{Jaxlib, SHARDY_PIPELINE};
pub(crate) use recorder::Recorder;
pub use repro::write_repro;
pub use spec::{Compiler, Release, Settings, Spec};
pub use unsharded::unsharded;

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

    /// The compiler's release, where it has one of its own.
    fn version(&self) -> Option<String> {
        None
    }

    fn compile(&mut self, program: &Module) -> Result<PerDevice, Failure>;

    /// The same. A compiler that has the program with every sharding decided shows it to `observe`.
    fn compile_observed(
        &mut self,
        program: &Module,
        _observe: &mut dyn FnMut(&Module),
    ) -> Result<PerDevice, Failure> {
        self.compile(program)
    }

    /// The compiler's own executable for the program that it was last given, if it made one. It may
    /// have, even though `compile` could not give the per-device program.
    fn executable(&mut self) -> Option<&mut dyn Executable> {
        None
    }
}

/// A program that its compiler runs on real devices.
pub trait Executable {
    fn layouts(&self) -> &Layouts;

    /// Whether `compile` gave the per-device program.
    fn gave_partition(&self) -> bool;

    /// Takes whole arguments, and gives each device's piece of each result.
    fn run(&mut self, inputs: &[Literal]) -> Result<Vec<Vec<Literal>>, Failure>;

    /// Compiles the same program for one device instead, after which `layouts` and `run` are that one's.
    fn unshard(&mut self) -> Result<(), Failure>;
}

impl Failure {
    fn unsupported(message: impl Into<String>) -> Self {
        Self::Unsupported(vec![(None, message.into())])
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Unavailable(error)
    }
}
