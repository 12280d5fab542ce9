//! What is no fault of a real compiler, and what is one although no value is wrong.

use std::process::Command;

use shardcheck::target::Settings;

use super::{check, shardcheck, text, verdicts};

#[test]
#[ignore = "needs Python with jaxlib 0.12.1"]
fn the_users_own_settings_are_no_crash() {
    for (name, value, expected) in [
        ("JAX_NUM_CPU_DEVICES", "2", 0),
        ("JAX_PLATFORM_NAME", "tpu", 0),
        ("XLA_FLAGS", "--xla_dump_to=/absent --xla_dump_hlo_as_proto", 0),
        ("XLA_FLAGS", "--xla_tpu_no_such_flag=true", 2),
        ("TMPDIR", "/absent", 2),
    ] {
        let mut command = shardcheck(&["check", "matmul.mlir", "--target=xla"]);
        let (code, said) = text(command.env(name, value));
        assert_eq!(code, expected, "{name}={value}: {said}");
    }
}

#[test]
#[ignore = "needs uv, and installs a release of jaxlib"]
fn a_release_is_that_release_whatever_pythonpath_holds() {
    let script = "import site; print(site.getsitepackages()[0], end='')";
    let packages = text(Command::new(Settings::default().python).args(["-c", script])).1;
    let mut command = shardcheck(&["check", "concatenate.mlir", "--target=xla@0.4.38"]);
    let (code, said) = text(command.env("PYTHONPATH", packages));
    assert!(code == 1 && said.contains("wrong-result"), "{said}");
}

#[test]
#[ignore = "needs Python with jaxlib 0.12.1"]
fn a_cached_environment_of_another_release_is_refused() {
    let cache = tempfile::tempdir().unwrap();
    let python = which::which(Settings::default().python).unwrap();
    let environment = python.ancestors().nth(2).unwrap();
    std::os::unix::fs::symlink(environment, cache.path().join("jaxlib-0.5.3")).unwrap();
    let mut command = shardcheck(&["check", "matmul.mlir", "--target=xla@0.5.3"]);
    let (code, said) = text(command.env("SHARDCHECK_CACHE", cache.path()));
    assert!(code == 2 && said.contains("0.12.1 answers for 0.5.3"), "{said}");
}

#[test]
#[ignore = "needs Python with jaxlib 0.12.1"]
fn xlas_own_random_bits_in_a_shard_map_are_not_blamed_on_it() {
    let outcome = &check("xla", &["random_bits.mlir"])[0];
    assert!(outcome["checked"]["notes"].to_string().contains("also without sharding"), "{outcome}");
}

#[test]
#[ignore = "needs Python with jaxlib 0.12.1"]
fn shardings_that_are_thrown_away_are_a_finding() {
    let outcome = &check("xla", &["quoted_axis.mlir"])[0];
    assert!(outcome["signature"].to_string().contains("does not keep the sharding"), "{outcome}");
}

#[test]
#[ignore = "needs Python with jaxlib 0.12.1"]
fn a_crash_shows_without_a_simulation() {
    let files = ["aborts.mlir", "matmul.mlir", "--max-memory=1e-9"];
    assert_eq!(verdicts("xla", &files), ["crash", "agree"]);
}
