//! `shardcheck artifact`

use std::path::PathBuf;

use shardcheck::Result;
use shardcheck::files::read_bytes;
use shardcheck::properties::Property;

use crate::output::{Status, print};

/// Prints the program that an input saved by `cargo fuzz` stands for
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  shardcheck artifact equivalence fuzz/artifacts/equivalence/crash-1f3a > case.mlir"
)]
pub struct Arguments {
    /// The fuzz target that saved it
    target: Property,
    file: PathBuf,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    print(arguments.target.program(&read_bytes(&arguments.file)?)).map(|()| Status::Agree)
}
