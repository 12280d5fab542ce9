//! `cmd:` targets.

use super::{assert_nothing_outlives, check, shardcheck, verdicts};

fn partitioner() -> String {
    format!("{} partition -", shlex::try_quote(env!("CARGO_BIN_EXE_shardcheck")).unwrap())
}

fn script(text: &str) -> String {
    format!("cmd:sh -c {}", shlex::try_quote(text).unwrap())
}

#[test]
fn a_right_partitioner_agrees_and_a_wrong_one_does_not() {
    assert_eq!(
        verdicts(&format!("cmd:{}", partitioner()), &["matmul.mlir", "reshape.mlir"]),
        ["agree"; 2]
    );
    let wrong = format!("{} | sed s/stablehlo.add/stablehlo.maximum/", partitioner());
    assert_eq!(verdicts(&script(&wrong), &["matmul.mlir"]), ["wrong-result"]);
}

#[test]
fn each_way_to_fail_has_its_verdict() {
    for (text, verdict, signature) in [
        ("echo 'error: no rule for 12 ops' >&2; exit 1", "crash", "crash: no rule for # ops"),
        ("kill -s SEGV $$", "crash", "crash: signal 11"),
        ("echo func.func", "crash", "crash: invalid output: "),
        ("cat", "crash", "crash: in the per-device program"),
        ("echo 'error: fft is not supported' >&2; exit 1", "inconclusive", ""),
        ("exit 3", "inconclusive", ""),
        ("sleep 600 & sleep 600", "timeout", "timeout: "),
    ] {
        let limit = if verdict == "timeout" { "--timeout=1" } else { "--timeout=60" };
        let outcome = &check(&script(text), &["matmul.mlir", limit])[0];
        assert_eq!(outcome["verdict"], verdict, "{text}");
        assert!(
            outcome["signature"].as_str().unwrap_or_default().starts_with(signature),
            "{outcome}"
        );
    }
}

#[test]
fn an_interrupted_check_takes_the_command_and_its_children_along() {
    let stubborn = script(r#"trap '' TERM INT; sh -c 'sleep 600; :' "$TMPDIR" & wait"#);
    assert_nothing_outlives(shardcheck(&["check", "matmul.mlir", "--target", &stubborn]), 2);
}

#[test]
fn a_command_that_cannot_work_is_no_finding() {
    for text in ["no-such-partitioner", "echo 'write: No space left on device' >&2; exit 1"] {
        let mut check = shardcheck(&["check", "matmul.mlir", "--target", &script(text)]);
        let (code, said) = super::text(&mut check);
        assert!(code == 2 && said.contains("set-up"), "{said}");
    }
}

#[test]
fn a_partition_for_other_devices_does_not_agree() {
    let fewer = format!("{} | sed 's/num_partitions = [0-9]*/num_partitions = 64/'", partitioner());
    let outcome = &check(&script(&fewer), &["matmul.mlir"])[0];
    assert_eq!(
        outcome["signature"],
        "crash: the partition is for # device(s), and the program for #"
    );
}

#[test]
fn a_program_too_large_to_simulate_is_still_compiled() {
    let small = ["matmul.mlir", "--max-memory=1e-9"];
    assert_eq!(verdicts(&script("kill -s SEGV $$"), &small), ["crash"]);
    assert_eq!(verdicts(&script(&partitioner()), &small), ["agree"]);
}

#[test]
fn explicit_collectives_are_taken_as_written() {
    let explicit = format!("{} --stop-after collectives", partitioner());
    let flags = ["matmul.mlir", "--as=explicit"];
    assert_eq!(verdicts(&script(&explicit), &flags), ["agree"]);
    let propagated = format!("{} --stop-after propagate", partitioner());
    assert_eq!(verdicts(&script(&propagated), &flags), ["wrong-result"]);
}
