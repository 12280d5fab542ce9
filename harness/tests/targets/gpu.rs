//! XLA's pipeline for GPUs, in jaxlib 0.12.1. Each expected fault is one that it has.

use std::fs;
use std::process::Command;

use serde_json::Value;
use shardcheck::target::Settings;

use super::{check, shardcheck, text, verdicts};

const GPU: &str = "xla-gpu@0.12.1";
const WINDOWED: &str = "xla_gpu_threshold_for_windowed_einsum_mib";

#[test]
fn a_gpu_is_chosen_only_for_its_target() {
    let (code, said) = text(&mut shardcheck(&["check", "matmul.mlir", "--hosts=2"]));
    assert!(code == 2 && said.contains("for the target xla-gpu"), "{said}");
}

#[test]
#[ignore = "installs jaxlib 0.12.1 with its CUDA plugin"]
fn any_model_and_number_of_hosts_can_be_chosen() {
    for flags in [["--gpu=a100", "--hosts=2"], ["--gpu=B200", "--hosts=3"]] {
        assert_eq!(
            verdicts(GPU, &[&["matmul.mlir", "shard_map.mlir"], &flags[..]].concat()),
            ["agree"; 2]
        );
    }
    let (code, said) =
        text(&mut shardcheck(&["check", "matmul.mlir", "--target", GPU, "--gpu=abacus"]));
    assert!(code == 2 && said.contains("NVIDIA H100"), "{said}");
}

#[test]
#[ignore = "installs jaxlib 0.12.1 with its CUDA plugin"]
fn each_finding_names_its_pass() {
    let files = ["dot_unsummed.mlir", "aborts.mlir", "gpu_late_pass.mlir", "gpu_late_crash.mlir"];
    let found = check(GPU, &files);
    let each = |key: &str| Vec::from_iter(found.iter().map(|outcome| outcome[key].clone()));
    assert_eq!(each("verdict"), ["wrong-result", "crash", "wrong-result", "crash"]);
    assert_eq!(
        each("pass"),
        [
            "spmd-partitioning",
            "spmd-partitioning",
            "all-gather-pad-ds-simplifier",
            "windowed-einsum-handler"
        ]
    );
    assert_eq!(each("without_sharding"), [Value::Null, Value::Null, false.into(), false.into()]);
}

#[test]
#[ignore = "installs jaxlib 0.12.1 with its CUDA plugin"]
fn a_reduction_keeps_only_the_option_that_is_needed() {
    let idle = "--xla-option=xla_gpu_enable_while_loop_double_buffering=true";
    let reduce = ["reduce", "gpu_late_crash.mlir", "--target", GPU, "--tries=4", idle];
    let (code, said) = text(&mut shardcheck(&reduce));
    assert!(code == 0 && said.contains(WINDOWED) && !said.contains("double_buffering"), "{said}");
}

#[test]
#[ignore = "installs jaxlib 0.12.1 with its CUDA plugin"]
fn a_campaign_draws_options_that_its_release_knows_and_counts_passes() {
    let folder = tempfile::tempdir().unwrap();
    let fuzz = ["fuzz", "--target", GPU, "--ops=collective_matmul", "--max-ops=1", "--programs=12"];
    let run =
        shardcheck(&fuzz).args(["--no-reduce", "--json", "--out"]).arg(folder.path()).output();
    let record: Value = serde_json::from_slice(&run.unwrap().stdout).unwrap();
    assert_eq!(record["inconclusive"], 0, "{record}");
    let passes = &record["campaign"]["passes"];
    assert!(
        passes["windowed-einsum-handler"].is_u64() && passes["optimization"].is_null(),
        "{passes}"
    );
}

#[test]
#[ignore = "installs jaxlib 0.12.1 with its CUDA plugin"]
fn a_report_has_the_pass_its_modules_and_a_script_in_public_jax() {
    let folder = tempfile::tempdir().unwrap();
    let read = |name: &str| fs::read_to_string(folder.path().join(name)).unwrap();
    let report =
        |file| text(shardcheck(&["check", file, "--target", GPU, "--repro"]).arg(folder.path()));

    assert_eq!(report("dot_unsummed.mlir").0, 1);
    assert!(
        read("report.md")
            .starts_with("# `spmd-partitioning` gives a wrong result for `dot_general`")
    );
    assert!(read("report.md").contains("arg0 = np.") && read("after.hlo").contains("_spmd ("));
    assert!(!read("before.hlo").contains("_spmd (") && !read("repro.py").contains("_src"));
    // The partitioner's faults show on CPUs too.
    let (code, said) =
        text(Command::new(Settings::default().python).arg(folder.path().join("repro.py")));
    assert!(code == 1 && said.contains("WRONG RESULT"), "{said}");

    assert_eq!(report("aborts.mlir").0, 1);
    assert!(read("stack.txt").contains("xla::spmd::") && !folder.path().join("after.hlo").exists());

    assert_eq!(report("gpu_late_crash.mlir").0, 1);
    assert!(
        read("report.md").contains(&format!("--{WINDOWED}=0"))
            && read("repro.py").contains("gpu.txtpb")
    );
}

#[test]
#[ignore = "installs jaxlib 0.12.1 with its CUDA plugin"]
fn a_rounding_that_the_source_has_is_no_finding() {
    assert_ne!(verdicts(GPU, &["gpu_rounds_after_top_k.mlir"]), ["wrong-result"]);
}

#[test]
#[ignore = "installs jaxlib 0.12.1 with its CUDA plugin"]
fn what_xla_may_do_to_constants_ties_and_padding_is_no_finding() {
    let files =
        ["gpu_folds_a_batch_norm.mlir", "gpu_sorts_by_bits.mlir", "gpu_window_of_a_scan.mlir"];
    assert_eq!(verdicts(GPU, &files), ["agree", "inconclusive", "inconclusive"]);
}
