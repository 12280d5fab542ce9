//! `add`, `replay` and `report`, as a user runs them.

use std::fs;

use crate::{
    CASE, TENSORS, assert_exits, folder_with, folder_with_partitioner, set_partitioner, shardcheck,
};

const GATHERS: &str = r#"sdy.mesh @mesh = <["x"=2]>
func.func @main(%a: tensor<4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>})
    -> (tensor<4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}]>}) {
  return %a : tensor<4xf32>
}"#;

fn replay(expectation: &str, flags: &str) -> (i32, String) {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("case.mlir"), GATHERS).unwrap();
    let description =
        format!("\u{feff}version: 1\r\ntitle: 集める\r\nexpect:\r\n  - {{{expectation}}}\r\n");
    fs::write(directory.path().join("case.yaml"), description).unwrap();
    shardcheck(directory.path(), &format!("replay .{flags}"))
}

#[test]
fn replay_tells_four_standings_apart() {
    for (expectation, flags, code, said) in [
        (
            "target: engine, verdict: agree, collectives: 1, shardings: {out0: replicated}",
            "",
            0,
            "1 as expected",
        ),
        ("target: engine, verdict: agree, collectives: 0", "", 1, "1 collectives, where at most 0"),
        (
            "target: engine, verdict: agree, shardings: {arg0: replicated}",
            "",
            1,
            r#"arg0 is [{"x"}]"#,
        ),
        ("target: engine, verdict: inconclusive", "", 1, "agree, where inconclusive is expected"),
        ("target: engine, verdict: wrong-result", "", 0, "1 mended"),
        ("target: xla, verdict: agree", "", 3, "no case expects anything of engine"),
        ("target: cmd, verdict: agree", "", 2, "go together"),
        ("target: xla, verdict: agree", " --target xla --python no-such-python", 3, "1 skipped"),
    ] {
        let (found, text) = replay(expectation, flags);
        assert!(found == code && text.contains(said), "{expectation}: {found}: {text}");
    }
}

#[test]
fn a_misspelt_key_gets_its_line_and_the_nearest_valid_one() {
    let (code, text) = replay("target: engine, verdict: agree, colectives: 1", "");
    assert!(
        code == 2 && text.contains("case.yaml:4:") && text.contains("did you mean `collectives`?"),
        "{text}"
    );
}

#[test]
fn an_added_case_is_replayed_and_reported_beside_a_damaged_record() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path();
    fs::write(path.join("mine.mlir"), GATHERS).unwrap();
    assert_eq!(shardcheck(path, "add mine.mlir --to corpus/mine --title Gathers").0, 0);
    assert_eq!(shardcheck(path, "add mine.mlir --to corpus/mine").0, 2);
    assert_eq!(shardcheck(path, "replay --out runs/whole").0, 0);
    fs::create_dir(path.join("runs/cut")).unwrap();
    fs::write(path.join("runs/cut/run.json"), "{\"format\": 1, ").unwrap();
    let (code, text) = shardcheck(path, "report runs --out report");
    assert!(code == 0 && text.contains("cut: its record cannot be read"), "{text}");
    let summary = fs::read_to_string(path.join("report/summary.md")).unwrap();
    assert!(
        summary.contains("Cases as expected: 1,") && summary.contains("Not checked"),
        "{summary}"
    );
}

#[test]
fn replay_passes_over_no_case() {
    let regressing = CASE.replace("agree", "agree, shardings: {arg0: replicated}");
    let elsewhere = folder_with(&[("a.mlir", TENSORS), ("a.yaml", &regressing)]);
    let folder = folder_with(&[("a.mlir", TENSORS), ("a.yaml", CASE)]);
    let path = folder.path();
    std::os::unix::fs::symlink(".", path.join("loop")).unwrap();
    assert_exits(path, "replay .", 0, "1 as expected");
    std::os::unix::fs::symlink(elsewhere.path(), path.join("linked")).unwrap();
    assert_exits(path, "replay .", 1, "linked/a: regressed");

    assert_exits(path, "add a.mlir --to c/", 0, "c/a.yaml");
    assert_exits(path, "add a.mlir --to c/.hidden", 2, "no dot");
    fs::write(path.join("c/.mlir"), TENSORS).unwrap();
    fs::write(path.join("c/.yaml"), regressing).unwrap();
    assert_exits(path, "replay c", 1, "1 as expected, 1 regressed");
    fs::write(path.join("c/b.yaml"), "version: 1\ntitle: None\nexpect: []\n").unwrap();
    assert_exits(path, "replay c", 2, "it expects nothing");
}

#[test]
fn a_fault_of_ones_own_partitioner_is_known_for_it_alone() {
    let folder = folder_with_partitioner("s/negate/abs/");
    let path = folder.path();
    assert_exits(
        path,
        "add a.mlir --target cmd:./part --to corpus/a",
        0,
        "on cmd:./part: wrong-result",
    );
    assert_exits(path, "replay", 0, "1 as expected");
    assert_exits(path, "replay --target cmd:./part", 0, "1 as expected");
    assert_exits(path, "replay --target 'cmd:sh part'", 1, "where agree is expected");
    set_partitioner(path, "");
    assert_exits(path, "replay --target cmd:./part", 0, "1 mended");
}

#[test]
fn a_crash_that_shows_only_sometimes_is_not_mended() {
    let folder = folder_with_partitioner("");
    let path = folder.path();
    let crash_every = |count: usize| {
        let counts =
            format!("echo >>calls; [ $(($(wc -l <calls) % {count})) != 0 ] || kill -s SEGV $$");
        fs::write(path.join("flaky"), format!("{counts}\nexec ./part")).unwrap();
    };
    crash_every(5);
    assert_exits(path, "add a.mlir --target 'cmd:sh flaky' --to corpus/a", 0, "marked flaky");
    crash_every(1000);
    assert_exits(path, "replay --target 'cmd:sh flaky'", 0, "1 as expected");

    let case = fs::read_to_string(path.join("corpus/a.yaml")).unwrap();
    fs::write(path.join("corpus/a.yaml"), case.replace("flaky: true", "")).unwrap();
    crash_every(20);
    assert_exits(path, "replay --target 'cmd:sh flaky'", 0, "1 as expected");
}
