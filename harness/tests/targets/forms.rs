//! The forms of a program that the real compilers are given, and of what they give back.

use std::process::Command;

use shardcheck::target::Settings;

use super::{check, shardcheck, text, verdicts};

#[test]
#[ignore = "needs Python with jaxlib 0.12.1"]
fn a_shard_map_with_foreign_attributes_and_another_name_goes_through_each_compiler() {
    for target in ["xla", "gspmd", "shardy"] {
        let outcome = &check(target, &["shard_map.mlir"])[0];
        assert_eq!(outcome["checked"]["devices"], 4, "{outcome}");
    }
}

#[test]
#[ignore = "needs uv, and installs a release of jaxlib"]
fn an_older_release_is_given_lists_of_devices() {
    assert_eq!(verdicts("xla@0.5.0", &["shard_map.mlir"]), ["agree"]);
}

#[test]
#[ignore = "needs Python with jaxlib 0.12.1"]
fn shardys_passes_are_judged_before_the_types_are_local() {
    assert_eq!(verdicts("shardy", &["matmul.mlir", "--as=explicit"]), ["agree"]);
    let early = ["matmul.mlir", "--as=explicit", "--pipeline=sdy-propagation-pipeline"];
    assert_eq!(verdicts("shardy", &early), ["wrong-result"]);
}

#[test]
#[ignore = "needs Python with jaxlib 0.12.1"]
fn what_jax_writes_is_judged_as_it_is() {
    let folder = tempfile::tempdir().unwrap();
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/targets/write_forms.py");
    let (code, said) =
        text(Command::new(Settings::default().python).arg(script).arg(folder.path()));
    assert_eq!(code, 0, "{said}");
    for arguments in [
        "check exported.mlirbc",
        "check serialized.bin",
        "verify dump",
        "verify lowered.mlir compiled.hlo",
    ] {
        let mut command = shardcheck(&Vec::from_iter(arguments.split(' ')));
        let (code, said) = text(command.current_dir(folder.path()));
        assert!(code == 0 && said.contains("checked 4 devices"), "{arguments}: {said}");
    }
}
