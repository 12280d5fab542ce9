//! `shardcheck completions`

use clap::CommandFactory;
use clap_complete::Shell;
use shardcheck::Result;

use crate::Cli;
use crate::output::{Status, print};

/// Prints a script with which a shell completes commands and flags
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  shardcheck completions bash > ~/.local/share/bash-completion/completions/shardcheck\n  shardcheck completions fish > ~/.config/fish/completions/shardcheck.fish"
)]
pub struct Arguments {
    shell: Shell,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut Cli::command(), "shardcheck", &mut script);
    print(String::from_utf8_lossy(&script)).map(|()| Status::Agree)
}
