//! The flags and files that the commands which run a program share.

use std::path::Path;

use shardcheck::{Error, Result, Source, npz};
use shardcheck_ir::{Literal, Module};
use shardcheck_oracle::{Limits, Signature};

#[derive(clap::Args)]
#[command(next_help_heading = "Limits")]
pub struct LimitFlags {
    /// Refuse a program that needs more memory to simulate, in GiB
    #[arg(long, value_name = "GIB", default_value_t = 4.0, value_parser = positive)]
    max_memory: f64,
    /// Give up after this many loop iterations in one run
    #[arg(long, value_name = "N", default_value_t = Limits::default().iterations)]
    max_iterations: u64,
    /// Give up after this many operations on elements in one run
    #[arg(long, value_name = "N", default_value_t = Limits::default().work)]
    max_work: u64,
}

fn positive(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|&value: &f64| value > 0.0).ok_or("a positive number belongs here")
}

impl LimitFlags {
    pub fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        limits.memory = (self.max_memory * f64::from(1 << 30)) as u64;
        limits.iterations = self.max_iterations;
        limits.work = self.max_work;
        limits
    }
}

pub fn signature(source: &Source, program: &Module) -> Result<Signature> {
    Signature::of(program).map_err(|stop| Error::about(&source.name, stop))
}

/// The inputs in `path`. They are left unread for a program that the oracle will refuse.
pub fn read_inputs(
    path: Option<&Path>,
    source: &Source,
    program: &Module,
    limits: Limits,
) -> Result<Option<Vec<Literal>>> {
    let types = signature(source, program)?.arguments;
    let path = path.filter(|_| shardcheck_oracle::admit(program, limits).is_ok());
    path.map(|path| npz::read(path, "arg", &types)).transpose()
}
