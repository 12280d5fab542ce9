//! `shardcheck generate`, and the flags that it shares with `fuzz`.

use std::fs;
use std::path::PathBuf;

use shardcheck::campaign::Programs;
use shardcheck::{Error, Result, Source};
use shardcheck_smith::{Config, Family};

use crate::output::{Status, print};

#[derive(clap::Args)]
#[command(next_help_heading = "Programs")]
pub struct ProgramFlags {
    /// The same seed gives the same programs
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Use only these families of ops, such as pad,concatenate [default: all]
    #[arg(long, value_name = "LIST", value_delimiter = ',', conflicts_with = "from")]
    ops: Vec<Family>,
    /// The most steps in a program. A step is one op, with the constants and indices that it needs
    #[arg(long, value_name = "N", default_value_t = Config::default().max_ops as u16, conflicts_with = "from")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=100))]
    max_ops: u16,
    /// The most devices in a mesh
    #[arg(long, value_name = "N", default_value_t = Config::default().max_devices as u16)]
    #[arg(value_parser = clap::value_parser!(u16).range(2..=1024))]
    max_devices: u16,
    /// Generate no ops, but give this program other meshes and shardings; may be repeated
    #[arg(long, value_name = "FILE")]
    from: Vec<PathBuf>,
}

impl ProgramFlags {
    pub fn programs(&self) -> Result<Programs> {
        let mut programs = Programs::default();
        programs.seed = self.seed;
        programs.config.families = self.ops.clone();
        programs.config.max_ops = self.max_ops.into();
        programs.config.max_devices = self.max_devices.into();
        for path in &self.from {
            programs.from.extend(Source::read(path)?.programs()?);
        }
        Ok(programs)
    }
}

/// Writes the programs that a campaign would check
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  shardcheck generate --seed 1 --count 100 --ops gather,scatter --out programs/"
)]
pub struct Arguments {
    /// How many
    #[arg(long, value_name = "N", default_value_t = 1)]
    count: u64,
    /// The index of the first, as a finding gives it
    #[arg(long, value_name = "N", default_value_t = 0)]
    start: u64,
    /// Gets a file INDEX.mlir for each [default: standard output]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    programs: ProgramFlags,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let programs = arguments.programs.programs()?;
    if let Some(directory) = &arguments.out {
        fs::create_dir_all(directory).map_err(|error| Error::about(directory.display(), error))?;
    }
    for index in arguments.start..arguments.start.saturating_add(arguments.count) {
        let text = programs.get(index).to_string();
        match arguments.out.as_ref().map(|directory| directory.join(format!("{index:06}.mlir"))) {
            Some(path) => {
                fs::write(&path, text).map_err(|error| Error::about(path.display(), error))?
            }
            None if index == arguments.start => print(text)?,
            None => print(format_args!("\n// -----\n\n{text}"))?,
        }
    }
    Ok(Status::Agree)
}
