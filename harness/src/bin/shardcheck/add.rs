//! `shardcheck add`

use std::path::PathBuf;

use shardcheck::Result;
use shardcheck::corpus::{Added, Addition};
use shardcheck::target::Spec;

use crate::flags::TargetFlags;
use crate::output::{Status, print};

/// Adds a campaign's finding or your own program to the corpus, expecting what it shows now
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  shardcheck add run/findings/0.mlir --to corpus/xla-bugs/strided_slice"
)]
pub struct Arguments {
    /// A finding brings its target, title and source from its run's record
    file: PathBuf,
    /// The new case, without an extension; or a folder, with a slash, in which it is named after FILE
    #[arg(long, value_name = "CASE")]
    to: PathBuf,
    /// The compiler that it is about [default: the finding's, else engine]
    #[arg(long, value_name = "T")]
    target: Option<Spec>,
    #[arg(long)]
    title: Option<String>,
    /// Where it comes from, such as an issue's URL
    #[arg(long)]
    source: Option<String>,
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// Inputs to keep with the case, in place of drawn ones
    #[arg(long, value_name = "X.npz")]
    inputs: Option<PathBuf>,
    /// Also run the partition in N orders of its dependency graph, as `check` does
    #[arg(long, value_name = "N")]
    schedules: Option<usize>,
    #[command(flatten)]
    targets: TargetFlags,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let Arguments { file, to, target, title, source, tags, inputs, schedules, targets } = arguments;
    let addition = Addition { file, to, target, title, source, tags, inputs, schedules };
    let Added { path, target, outcome, note } = addition.write(&targets.settings())?;
    eprint!("on {target}: {outcome}");
    note.inspect(|note| eprintln!("  {note}"));
    print(format_args!("{}\n", path.display())).map(|()| Status::Agree)
}
