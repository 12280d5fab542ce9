//! Colour, closed pipes and completions.

use std::process::Stdio;

use crate::{TENSORS, command, folder_with, outcome, shardcheck};

#[test]
fn there_is_colour_only_where_it_is_wanted() {
    let folder = folder_with(&[("a", TENSORS)]);
    let with = |variables: &[&str], arguments| {
        let variables = variables.iter().map(|name| (name, "1"));
        outcome(command(folder.path(), arguments).envs(variables)).1
    };
    let forced = with(&["CLICOLOR_FORCE"], "check a missing");
    assert!(
        forced.contains("\x1b[32magree\x1b[0m") && forced.contains("\x1b[31merror"),
        "{forced}"
    );
    for text in [
        with(&[], "check a missing"),
        with(&["CLICOLOR_FORCE", "NO_COLOR"], "check a missing"),
        with(&["CLICOLOR_FORCE"], "check a --json"),
    ] {
        assert!(text.contains("agree") && !text.contains('\x1b'), "{text}");
    }
}

#[test]
fn a_closed_pipe_is_quiet_and_leaves_the_exit_code() {
    let closed = || Stdio::from(std::io::pipe().unwrap().1);
    let folder = folder_with(&[("a", TENSORS)]);
    for arguments in ["check a", "completions zsh", "generate --count 1000000000000"] {
        assert_eq!(outcome(command(folder.path(), arguments).stdout(closed())), (0, String::new()));
    }
    assert_eq!(outcome(command(folder.path(), "check missing").stderr(closed())).0, 2);
}

#[test]
fn completions_know_the_commands_and_their_flags() {
    for shell in ["bash", "zsh", "fish"] {
        let (code, script) = shardcheck(".".as_ref(), &format!("completions {shell}"));
        assert!(
            code == 0 && script.contains("bisect") && script.contains("save-inputs"),
            "{shell}"
        );
    }
}
