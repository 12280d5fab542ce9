//! `generate`, `fuzz` and `reduce` as a user runs them.

use std::path::Path;
use std::process::{Command, Output};

const SHARDCHECK: &str = env!("CARGO_BIN_EXE_shardcheck");
const MATMUL: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/targets/matmul.mlir");

fn run(directory: &Path, arguments: &[&str]) -> Output {
    Command::new(SHARDCHECK).current_dir(directory).args(arguments).output().unwrap()
}

#[test]
fn a_program_depends_on_its_seed_and_index_alone() {
    let directory = tempfile::tempdir().unwrap();
    let generate = |flags: &[&str]| run(directory.path(), &[&["generate"], flags].concat()).stdout;
    generate(&["--seed", "5", "--count", "3", "--out", "all"]);
    let third = std::fs::read(directory.path().join("all/000002.mlir")).unwrap();
    assert_eq!(generate(&["--seed", "5", "--start", "2"]), third);
    assert_ne!(generate(&["--seed", "6", "--start", "2"]), third);
}

#[test]
fn a_program_without_a_finding_is_not_reduced() {
    let output = run(Path::new("."), &["reduce", MATMUL]);
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("no finding to reduce"));
}

#[cfg(unix)]
#[test]
fn a_command_that_always_fails_is_no_reason_to_print_an_empty_program() {
    let output = run(Path::new("."), &["reduce", MATMUL, "--target", "cmd:false"]);
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(2), &[][..]));
    assert!(String::from_utf8_lossy(&output.stderr).contains("does nothing"));
}

#[cfg(unix)]
#[test]
fn other_shardings_of_a_users_program_show_a_commands_fault() {
    let directory = tempfile::tempdir().unwrap();
    let faulty = format!(
        "cmd:sh -c '\"$0\" partition - | sed s/stablehlo.add/stablehlo.maximum/' '{SHARDCHECK}'"
    );
    let flags = ["--from", MATMUL, "--programs", "8", "--no-reduce", "--json", "--out", "run"];
    let output = run(directory.path(), &[&["fuzz", "--target", &faulty], &flags[..]].concat());
    assert_eq!(output.status.code(), Some(1));
    let record: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((&record["programs"], &record["verdict"]), (&8.into(), &"wrong-result".into()));
    let file = record["findings"][0]["file"].as_str().unwrap();
    let reduced = run(directory.path(), &["reduce", file, "--target", &faulty]);
    let text = String::from_utf8(reduced.stdout).unwrap();
    assert!(text.contains("=2]>") && text.contains("tensor<2xf32>"), "{text}");
}
