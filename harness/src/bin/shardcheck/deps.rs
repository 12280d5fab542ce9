//! `shardcheck deps`

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use shardcheck::target::{Settings, Spec};
use shardcheck::{Error, Result, Source};
use shardcheck_engine::{buffers, deps};
use shardcheck_ir::buffer::Program;

use crate::output::{SEPARATOR, Status, print};

/// Prints a program's dependency graph
#[derive(Args)]
#[command(
    after_help = "Example:\n  shardcheck deps kernel.mlir --emit dot | dot -Tsvg > kernel.svg"
)]
pub struct Arguments {
    /// A buffer program (memref, scf, air), or sharded StableHLO, which the engine first partitions
    /// and lowers to buffers; `-` is standard input
    file: PathBuf,
    #[arg(long, value_enum, default_value_t = Form::Air)]
    emit: Form,
    /// The same as `--emit json`
    #[arg(long, conflicts_with = "emit")]
    json: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Form {
    /// The program made asynchronous, with a token for each edge
    Air,
    /// Nodes, edges and the critical path
    Json,
    /// For Graphviz, with the critical path in red
    Dot,
}

/// The file's buffer programs, or its tensor programs lowered; and the worst that befell one of those.
fn programs(source: &Source) -> Result<(Vec<Program>, Status)> {
    if !source.is_tensor_program() {
        return Ok((source.buffer_programs()?, Status::Agree));
    }
    let mut programs = Vec::new();
    let mut worst = Status::Agree;
    let mut engine = Spec::Engine.open(&Settings::default())?;
    for program in source.programs()? {
        match engine.compile(&program) {
            Ok(partition) => {
                programs.push(buffers::lower(&partition.module).ok_or(Error::NoEntry)?.program);
            }
            Err(failure) => {
                let outcome = failure.outcome()?;
                eprint!("{}: {outcome}", source.name);
                worst = worst.max(Status::of(outcome.verdict));
            }
        }
    }
    Ok((programs, worst))
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let source = Source::read(&arguments.file)?;
    let (programs, status) = programs(&source)?;
    for (index, program) in programs.iter().enumerate() {
        let graph = deps::build(program);
        let separator = if index == 0 { "" } else { SEPARATOR };
        match if arguments.json { Form::Json } else { arguments.emit } {
            Form::Air => print(format_args!("{separator}{}", graph.asynchronous()))?,
            Form::Dot => print(graph.dot())?,
            Form::Json => {
                let json = serde_json::to_string(&graph);
                print(json.map_err(|error| Error::content(&source.name, error))? + "\n")?;
            }
        }
    }
    Ok(status)
}
