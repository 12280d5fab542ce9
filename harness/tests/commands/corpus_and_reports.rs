//! `add`, `replay` and `report`, as a user runs them.

use crate::shardcheck;

const GATHERS: &str = r#"sdy.mesh @mesh = <["x"=2]>
func.func @main(%a: tensor<4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>})
    -> (tensor<4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}]>}) {
  return %a : tensor<4xf32>
}"#;

fn replay(expectation: &str, flags: &str) -> (i32, String) {
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("case.mlir"), GATHERS).unwrap();
    let description =
        format!("\u{feff}version: 1\r\ntitle: 集める\r\nexpect:\r\n  - {{{expectation}}}\r\n");
    std::fs::write(directory.path().join("case.yaml"), description).unwrap();
    shardcheck(directory.path(), &format!("replay .{flags}"))
}

#[test]
fn replay_tells_four_standings_apart_and_only_a_regression_fails() {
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
        ("target: xla, verdict: agree", " --target xla --python no-such-python", 0, "1 skipped"),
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
    std::fs::write(path.join("mine.mlir"), GATHERS).unwrap();
    assert_eq!(shardcheck(path, "add mine.mlir --to corpus/mine --title Gathers").0, 0);
    assert_eq!(shardcheck(path, "add mine.mlir --to corpus/mine").0, 2);
    assert_eq!(shardcheck(path, "replay --out runs/whole").0, 0);
    std::fs::create_dir(path.join("runs/cut")).unwrap();
    std::fs::write(path.join("runs/cut/run.json"), "{\"format\": 1, ").unwrap();
    let (code, text) = shardcheck(path, "report runs --out report");
    assert!(code == 0 && text.contains("cut: left out"), "{text}");
    let summary = std::fs::read_to_string(path.join("report/summary.md")).unwrap();
    assert!(
        summary.contains("Cases as expected: 1,") && summary.contains("Damaged records"),
        "{summary}"
    );
}
