//! No night passes that left something unchecked, and no finding is lost or forgotten.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::Value;
use shardcheck_reports::{Covered, Met};

use crate::{
    BINARY, assert_exits, command, folder_with_partitioner, outcome, set_partitioner, shardcheck,
};

const FUZZ: &str = "fuzz --target cmd:./part --from a.mlir --jobs 1 --programs 2";
const SINE: &str = "func.func @main(%a: tensor<f32>) -> tensor<f32> {
  %0 = stablehlo.sine %a : tensor<f32>
  return %0 : tensor<f32>
}";
const REPORT: &str = "report --fail-on-news --out page";

fn record(folder: &Path, run: &str) -> Value {
    serde_json::from_slice(&fs::read(folder.join(run).join("run.json")).unwrap()).unwrap()
}

#[test]
fn what_should_have_run_and_did_not_is_exit_3() {
    let folder = folder_with_partitioner("");
    let path = folder.path();
    let report =
        |runs: &str, code, said| assert_exits(path, &format!("{REPORT} {runs}"), code, said);
    for shard in [1, 3] {
        assert_exits(
            path,
            &format!("fuzz --programs 9 --shard {shard}/3 --out runs/{shard}"),
            0,
            "",
        );
    }
    report("runs", 3, "of its 3 shards, these are missing: 2");
    assert_exits(path, "fuzz --programs 9 --shard 2/3 --out runs/deep/down/2", 0, "");
    report("runs", 0, "");

    assert_exits(path, "fuzz --target 'cmd:sh -c \"exit 3\"' --programs 3 --out refused", 3, "");
    report("runs refused", 3, "every program was inconclusive");
    report("runs --baseline refused", 3, "the baseline has a campaign on it");
    assert_exits(path, "fuzz --programs 0 --out none", 3, "");
    report("runs none", 3, "it checked nothing");
    report("runs absent", 3, "absent: its record cannot be read");

    let mut unfinished = record(path, "runs/1");
    unfinished["finished"] = false.into();
    fs::write(path.join("unfinished.json"), unfinished.to_string()).unwrap();
    report("runs unfinished.json", 3, "it did not finish");
    assert_exits(path, "fuzz --target cmd:./absent --out runs/mistyped", 2, "absent");
    report("runs", 3, "mistyped: it never started");
    for page in ["index.html", "junit.xml", "summary.md"] {
        assert!(
            fs::read_to_string(path.join("page").join(page)).unwrap().contains("never started")
        );
    }
}

#[test]
fn a_finding_stays_red_until_it_is_mended_or_a_case_owns_it() {
    let folder = folder_with_partitioner("s/negate/abs/");
    let path = folder.path();
    let exits = |arguments: String, code, said| assert_exits(path, &arguments, code, said);
    let summary = || fs::read_to_string(path.join("page/summary.md")).unwrap();
    let elsewhere = "fuzz --target cmd:./part --ops transpose --programs 2";
    exits(format!("{FUZZ} --out first"), 1, "");
    exits(format!("{FUZZ} --out again"), 1, "");
    exits(format!("{REPORT} again --baseline first"), 1, "");
    assert!(summary().contains("| still there |"), "{}", summary());

    exits(format!("{elsewhere} --out blind"), 0, "");
    exits(format!("{REPORT} blind --baseline first"), 1, "");
    assert!(summary().contains("| not run again |"), "{}", summary());
    exits(format!("{elsewhere} --baseline first --out second"), 1, "0x wrong-result");
    exits(format!("{elsewhere} --baseline second --out third"), 1, "0x wrong-result");

    let file = record(path, "third")["findings"][0]["file"].as_str().unwrap().to_owned();
    exits(format!("add third/{file} --to corpus/"), 0, "wrong-result");
    exits(format!("{elsewhere} --corpus corpus --out owned"), 0, "");
    exits(format!("{REPORT} owned --baseline third"), 0, "");

    set_partitioner(path, "");
    for (fuzz, old) in [(format!("{elsewhere} --baseline third"), "third"), (FUZZ.into(), "first")]
    {
        exits(format!("{fuzz} --out after-{old}"), 0, "");
        exits(format!("{REPORT} after-{old} --baseline {old}"), 0, "");
        assert!(summary().contains("| mended |"), "{}", summary());
    }
}

#[test]
fn a_finding_is_run_again_as_it_was_found() {
    let folder = folder_with_partitioner("");
    let path = folder.path();
    // Only a short time limit makes a finding of it.
    set_partitioner(path, "'; sleep 30; : '");
    let fuzz = "fuzz --target cmd:./part --from a.mlir --no-reduce";
    assert_exits(path, &format!("{fuzz} --programs 1 --timeout 1 --out 0"), 1, "timeout");
    for night in [1, 2] {
        let again = format!("{fuzz} --programs 0 --baseline {} --out {night}", night - 1);
        assert_exits(path, &again, 1, "0x timeout");
    }
    assert!(record(path, "2")["findings"][0]["command"].as_str().unwrap().ends_with("--timeout 1"));
}

#[test]
fn a_second_run_keeps_the_first() {
    let folder = folder_with_partitioner("s/negate/abs/");
    let path = folder.path();
    assert_exits(path, &format!("{FUZZ} --out run"), 1, "");
    let first = record(path, "run");
    assert_exits(path, "fuzz --target cmd:./prat --out run", 2, "");
    assert_eq!(record(path, "run"), first);

    assert_exits(path, "add a.mlir --to corpus/a", 0, "");
    assert_exits(path, "replay --out run", 0, "");
    assert_exits(path, "fuzz --programs 2 --out run", 0, "");
    assert_exits(path, &format!("{REPORT} run"), 1, "");
    set_partitioner(path, "");
    assert_exits(path, &format!("{FUZZ} --seed 5 --out run"), 0, "");
    assert_exits(path, &format!("{REPORT} run"), 0, "");
    assert_eq!(
        serde_json::from_slice::<Value>(&fs::read(path.join("run/run-1.json")).unwrap()).unwrap(),
        first
    );
    let finding = &first["findings"][0];
    assert_eq!(
        fs::read_to_string(path.join("run").join(finding["file"].as_str().unwrap())).unwrap(),
        finding["program"]
    );

    fs::write(path.join("run.json"), "the user's own").unwrap();
    assert_exits(path, "fuzz --programs 2 --out .", 2, "no readable record");
}

#[test]
fn a_killed_campaign_is_red_holds_its_directory_and_resumes() {
    let folder = folder_with_partitioner("s/multiply/maximum/");
    let path = folder.path();
    let fuzz = "fuzz --target cmd:./part --ops elementwise,transpose --jobs 1 --programs 40 --out";
    assert_exits(path, &format!("{fuzz} whole"), 1, "");

    // It stalls in the reduction of a finding, once the record has another.
    let stall =
        "if [ -d run/findings ] && ls run/unreduced-*; then echo >stalled; sleep 600; fi >&2";
    set_partitioner(path, &format!("s/multiply/maximum/'; {stall}; : '"));
    Command::new("mkfifo").arg(path.join("stalled")).status().unwrap();
    let mut child = command(path, &format!("{fuzz} run")).stdout(Stdio::null()).spawn().unwrap();
    fs::read(path.join("stalled")).unwrap();
    assert_exits(path, "fuzz --programs 1 --out run", 2, "under way");
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_exits(path, &format!("{REPORT} run"), 1, "did not finish");
    assert!(
        fs::read_to_string(path.join("page/summary.md")).unwrap().contains("| unreduced finding |")
    );

    set_partitioner(path, "s/multiply/maximum/");
    assert_exits(path, &format!("{fuzz} run"), 1, "resuming");
    for field in ["programs", "findings", "coverage", "campaign", "finished"] {
        assert_eq!(record(path, "run")[field], record(path, "whole")[field], "{field}");
    }
    assert_eq!(
        path.join("run").read_dir().unwrap().count(),
        3,
        "the record, the lock and the findings"
    );
}

#[test]
fn the_script_passes_no_night_that_it_could_not_run() {
    let folder = folder_with_partitioner("s/multiply/maximum/");
    let path = folder.path();
    fs::create_dir(path.join("scripts")).unwrap();
    fs::write(path.join("scripts/night"), include_str!("../../../scripts/night")).unwrap();
    assert_eq!(shardcheck(path, "add a.mlir --to corpus/a").0, 0);
    // Stands in for a cargo without cargo-fuzz.
    std::os::unix::fs::symlink("/usr/bin/false", path.join("cargo")).unwrap();
    let night = |targets: &str, parts: &[&str]| {
        let mut night = Command::new("bash");
        night.current_dir(path).arg("scripts/night").args(parts).env("SHARDCHECK", BINARY);
        night
            .env("PATH", format!("{}:/usr/bin:/bin", path.display()))
            .env("SHARDCHECK_PYTHON", "false");
        outcome(night.env("NIGHT_TARGETS", targets)).0
    };
    assert_eq!(night("engine cmd:./part", &["replay", "report"]), 0);
    assert_eq!(night("engine", &["libfuzzer", "report"]), 2);
    set_partitioner(path, "s/negate/abs/");
    assert_eq!(night("cmd:./part xla", &["replay"]), 1);
    assert_eq!(night("engine", &["report"]), 1);
    assert_eq!(night("xla engine", &["replay"]), 3);
}

#[test]
fn a_findings_command_runs_from_the_reports_folder() {
    let folder = folder_with_partitioner("");
    let path = folder.path();
    fs::write(path.join("sine.mlir"), SINE).unwrap();
    assert_exits(
        path,
        "fuzz --target 'cmd:sed s/sine/cosine/' --from sine.mlir --programs 1 --out run",
        1,
        "",
    );
    assert_exits(path, "report run --out page", 0, "");
    fs::remove_dir_all(path.join("run")).unwrap();
    let page = fs::read_to_string(path.join("page/index.html")).unwrap().replace("&#39;", "'");
    let command = page.split(r#"<pre class="command">shardcheck "#).nth(1).unwrap();
    assert_exits(&path.join("page"), command.split('<').next().unwrap(), 1, "wrong-result");
    assert!(page.contains("%arg0 = "), "{page}");
}

#[test]
fn coverage_counts_a_program_once_and_lists_all_that_is_drawn() {
    let folder = folder_with_partitioner("");
    let path = folder.path();
    assert_exits(path, "fuzz --programs 1 --max-ops 30 --out one", 0, "");
    let counts =
        |run: &str| serde_json::from_value::<Met>(record(path, run)["met"].take()).unwrap();
    assert!(
        counts("one").len() > 1
            && counts("one").values().flat_map(|row| row.values()).all(|&it| it == 1)
    );
    assert_exits(path, "fuzz --programs 1500 --out many", 0, "");
    let many = counts("many");
    assert_eq!(Vec::from_iter(many.keys()), Covered::OPS);
    let columns = BTreeSet::from_iter(many.values().flat_map(|row| row.keys().map(String::as_str)));
    assert_eq!(columns, [Covered::SHARDINGS, Covered::COLLECTIVES].concat().into_iter().collect());
}
