//! `shardcheck deps`

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use shardcheck::check::Outcome;
use shardcheck::target::{Settings, Spec};
use shardcheck::{Error, Result, Source};
use shardcheck_engine::{buffers, deps};

use crate::output::{self, Status};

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

pub fn run(arguments: Arguments) -> Result<Status> {
    let source = Source::read(&arguments.file)?;
    let program = if source.is_tensor_program() {
        match Spec::Engine.open(&Settings::default())?.compile(&source.program()?) {
            Ok(partition) => {
                buffers::lower(&partition.module)
                    .ok_or_else(|| Error::about(&source.name, "there is no @main"))?
                    .program
            }
            Err(failure) => {
                let outcome = Outcome::of_failure(failure)?;
                eprint!("{}: {outcome}", source.name);
                return Ok(Status::of(outcome.verdict));
            }
        }
    } else {
        source.buffer_program()?
    };
    let graph = deps::build(&program);
    match if arguments.json { Form::Json } else { arguments.emit } {
        Form::Air => output::print(graph.asynchronous())?,
        Form::Dot => output::print(graph.dot())?,
        Form::Json => {
            let json =
                serde_json::to_string(&graph).map_err(|error| Error::about(source.name, error))?;
            output::print(json + "\n")?;
        }
    }
    Ok(Status::Agree)
}
