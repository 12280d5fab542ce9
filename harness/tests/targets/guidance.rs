//! Campaigns and checks that watch the compiler's code.
#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use std::path::Path;

use shardcheck_reports::Record;

use crate::{check, shardcheck, text};

fn campaign(out: &Path, flags: &[&str]) -> Record {
    let mut command = shardcheck(&["fuzz", "--target", "xla", "--jobs", "1", "--no-draw-options"]);
    let (code, said) = text(command.args(flags).arg("--out").arg(out));
    Record::read(out).unwrap_or_else(|error| panic!("{error}; exit {code}: {said}"))
}

#[test]
#[ignore = "needs jaxlib"]
fn a_fault_is_located_in_its_handler() {
    let outcome = &check("xla", &["clamped_update.mlir", "--locate"])[0];
    assert!(outcome["suspects"][0].as_str().unwrap().contains("HandleDUS"), "{outcome}");
}

#[test]
#[ignore = "needs jaxlib"]
fn what_one_night_reached_the_next_takes_over() {
    let folder = tempfile::tempdir().unwrap();
    let [first, second, blind] = ["first", "second", "blind"].map(|it| folder.path().join(it));
    let reach = |record: Record| record.campaign.unwrap().reach.unwrap();
    let before = reach(campaign(&first, &["--ops", "transpose,reverse", "--programs", "40"]));
    let is_entered = |reach: &shardcheck_reports::Reach, handler: &str| {
        reach.functions[&format!("xla::spmd::SpmdPartitioningVisitor::{handler}")][0] > 0
    };
    assert!(is_entered(&before, "HandleReverse") && !is_entered(&before, "HandleSort"));
    assert_eq!(first.join("reach").read_dir().unwrap().count() as u64, before.programs);

    let flags = ["--ops", "iota", "--programs", "1", "--baseline", first.to_str().unwrap()];
    assert!(is_entered(&reach(campaign(&second, &flags)), "HandleReverse"));
    let record = campaign(&blind, &["--programs", "1", "--no-guidance"]);
    assert!(record.campaign.unwrap().reach.is_none() && !blind.join("reach").exists());
}

#[test]
#[ignore = "needs jaxlib"]
fn a_cause_is_one_finding_and_is_known_once_the_corpus_has_it() {
    let folder = tempfile::tempdir().unwrap();
    let [first, second, cases] = ["first", "second", "cases"].map(|it| folder.path().join(it));
    let flags = ["--from", "clamped_update.mlir", "--programs", "30"];
    let found = campaign(&first, &flags).findings;
    let is_clamp =
        |it: &&shardcheck_reports::Finding| it.outcome.suspects.concat().contains("HandleDUS");
    let clamps = Vec::from_iter(found.iter().filter(is_clamp));
    assert!(clamps.len() == 1 && clamps[0].count > 1, "{found:#?}");

    let mut add = shardcheck(&["add", "clamped_update.mlir", "--target", "xla", "--to"]);
    assert_eq!(text(add.arg(cases.join("clamp"))).0, 0);
    let record = campaign(&second, &[&flags[..], &["--corpus", cases.to_str().unwrap()]].concat());
    assert!(!record.known.is_empty() && !record.findings.iter().any(|it| is_clamp(&it)));
}

#[test]
#[ignore = "needs jaxlib"]
fn a_known_cause_hides_no_other_in_the_same_op() {
    let folder = tempfile::tempdir().unwrap();
    let [out, cases] = ["out", "cases"].map(|it| folder.path().join(it));
    let mut add = shardcheck(&["add", "clamped_update.mlir", "--target", "xla", "--to"]);
    assert_eq!(text(add.arg(cases.join("clamp"))).0, 0);
    let other = "../../../corpus/found/xla/enzyme_update_resharded.mlir";
    let flags = ["--from", other, "--programs", "500", "--corpus", cases.to_str().unwrap()];
    let found =
        Vec::from_iter(campaign(&out, &flags).findings.iter().map(|it| it.signature.to_string()));
    assert!(
        found.iter().any(|it| it.starts_with("wrong-result") && it.contains("enzyme")),
        "{found:?}"
    );
}

#[test]
#[ignore = "needs jaxlib"]
fn a_known_cause_hides_no_other_that_runs_the_same_common_code() {
    let out = tempfile::tempdir().unwrap();
    let mut fuzz =
        shardcheck(&["fuzz", "--target", "shardy", "--corpus", "../../../corpus/found/shardy"]);
    let said = text(
        fuzz.args(["--ops", "get_dimension_size", "--programs", "60", "--out"]).arg(out.path()),
    )
    .1;
    assert!(
        said.contains("known: wrong-result: get_dimension_size") && !said.contains("convolution"),
        "{said}"
    );
}

#[test]
#[ignore = "needs jaxlib"]
fn a_signal_is_known_by_where_it_strikes_and_hides_none_that_strikes_elsewhere() {
    let folder = tempfile::tempdir().unwrap();
    let [out, cases] = ["out", "cases"].map(|it| folder.path().join(it));
    let found = |name: &str| format!("../../../corpus/found/xla/{name}.mlir");
    let mut add = shardcheck(&["add", &found("crash_windowed_reduce"), "--target", "xla", "--to"]);
    assert_eq!(text(add.arg(cases.join("windowed"))).0, 0);
    let [same, other] = ["crash_windowed_reduce_alone", "crash_scan_constraint_in_body"].map(found);
    let flags = ["--from", &same, "--from", &other, "--programs", "40", "--corpus"];
    let record = campaign(&out, &[&flags[..], &[cases.to_str().unwrap()]].concat());
    let is_signal =
        |it: &&shardcheck_reports::Finding| it.signature.to_string().contains("SIGSEGV");
    let signals = Vec::from_iter(record.findings.iter().filter(is_signal));
    assert!(!record.known.is_empty() && signals.len() == 1, "{record:#?}");
    assert!(signals[0].outcome.suspects[0].ends_with("notifyUsersModified"), "{signals:#?}");
}
