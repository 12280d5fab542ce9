//! Past a limit, a command names it, within 2 GB of memory.

use std::path::Path;
use std::process::Command;

use crate::{BINARY, BUFFERS, CASE, TENSORS, archive, array, folder_with, outcome};

#[track_caller]
fn assert_refused(folder: &Path, arguments: &str, code: i32, said: &str) {
    // macOS has no such cap.
    let script = format!("ulimit -v 2000000 2>/dev/null; exec \"$0\" {arguments}");
    let (found, text) =
        outcome(Command::new("sh").current_dir(folder).args(["-c", &script, BINARY]));
    assert!(found == code && text.contains(said), "{arguments}: {found}: {text}");
}

fn sized(elements: u64) -> String {
    TENSORS.replace("<4x", &format!("<{elements}x"))
}

#[test]
fn a_file_without_end() {
    for command in ["check", "races", "artifact parser", "propagate - --schedule", "report --out x"]
    {
        let folder = tempfile::tempdir().unwrap();
        assert_refused(folder.path(), &format!("{command} /dev/zero"), 2, "limit of 128 MiB");
    }
}

#[test]
fn calls_that_double_at_every_level() {
    let function = |level: usize| {
        let calls =
            format!("call @f{}() : () -> ()\n", level + 1).repeat(2 * usize::from(level < 60));
        format!("func.func private @f{level}() {{ {calls} return }}\n")
    };
    let callees: String = (0..=60).map(function).collect();
    let program = TENSORS.replace("  return", "call @f0() : () -> ()\nreturn") + &callees;
    let folder = folder_with(&[("a", program)]);
    for command in ["check", "run", "verify a", "propagate", "explain", "deps", "reduce"] {
        assert_refused(folder.path(), &format!("{command} a"), 2, "limit of 2000000 values");
    }
}

#[test]
fn regions_and_calls_that_each_nest_deep() {
    let function = |level: usize| {
        let call = if level < 8 {
            format!("func.call @f{}(%i) : (tensor<i32>) -> ()", level + 1)
        } else {
            String::new()
        };
        let open = "\"stablehlo.case\"(%i) ({\n".repeat(60);
        let close = "\nstablehlo.return }) : (tensor<i32>) -> ()".repeat(60);
        format!(
            "func.func private @f{level}(%i: tensor<i32>) {{ {open} {call} {close}\nreturn }}\n"
        )
    };
    let start = "%i = stablehlo.constant dense<0> : tensor<i32>\ncall @f0(%i) : (tensor<i32>) -> ()\nreturn";
    let program = TENSORS.replace("  return", start) + &(0..=8).map(function).collect::<String>();
    let folder = folder_with(&[("a", program)]);
    // Partitioning puts every callee's regions in one function.
    assert_refused(folder.path(), "check a", 3, "more than 160 deep");
}

#[test]
fn tensors_too_large_to_simulate_leave_their_inputs_unread() {
    let folder = folder_with(&[
        ("a.mlir", sized(1 << 40).into_bytes()),
        ("a.yaml", format!("{CASE}inputs: a.npz\n").into_bytes()),
        ("a.npz", archive(&array("(1099511627776,)", &[]))),
    ]);
    assert_refused(folder.path(), "run a.mlir --inputs a.npz", 3, "GiB of memory");
    assert_refused(folder.path(), "check a.mlir --inputs a.npz", 0, "for all inputs");
}

#[test]
#[cfg(target_os = "linux")]
fn the_memory_for_simulation_follows_the_cap() {
    let whole = |elements: u64| sized(elements).replace(r#"[{"x"}]"#, "[{}]");
    let unproved = |elements: u64| {
        let ty = format!("tensor<{elements}xf32>");
        format!("func.func @main(%a: {ty}) -> {ty} {{ return %a : {ty} }}")
    };
    let folder = folder_with(&[
        ("a", whole(1 << 25)),
        ("a2", unproved(1 << 25)),
        ("b", whole(1 << 30)),
        ("b2", unproved(1 << 30)),
    ]);
    assert_refused(folder.path(), "verify a a2", 3, "--max-memory raises it");
    assert_refused(folder.path(), "verify b b2 --max-memory 1000", 3, "out of memory");
    assert_refused(folder.path(), "check b --max-memory 1000", 0, "proved equal");
}

#[test]
fn loops_without_end() {
    let tensors = "func.func @main() {
      stablehlo.while() cond {
        %t = stablehlo.constant dense<true> : tensor<i1>
        stablehlo.return %t : tensor<i1>
      } do { stablehlo.return }
      return
    }";
    let endless = "affine.for %i = 0 to 4611686018427387904 {}\nreturn";
    let folder =
        folder_with(&[("tensors", tensors), ("buffers", &BUFFERS.replace("return", endless))]);
    assert_refused(folder.path(), "run tensors", 3, "past 1000000 iterations");
    assert_refused(folder.path(), "races buffers --budget 1000", 3, "budget of 1000 steps");
}

#[test]
fn archives_that_lie() {
    for (bytes, said) in [
        (array("(4294967296, 4294967296, 4294967296)", &[]), "past the limit of 2^48 elements"),
        (array("(1099511627776,)", &[]), "its shape is [1099511627776]"),
        (array(&"{".repeat(100), &[]), "not a plain array"),
        (array("(4,)", &vec![0; 1 << 20]), "more data than its shape says"),
        (array("(4,)", &[0; 15]), "less data than its shape says"),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff".to_vec(), "header is past the limit"),
    ] {
        let folder = folder_with(&[("a", TENSORS.into()), ("a.npz", archive(&bytes))]);
        assert_refused(folder.path(), "run a --inputs a.npz", 2, said);
    }
}

#[test]
fn yaml_nested_without_end() {
    let folder = folder_with(&[("a.yaml", format!("title: {}", "[".repeat(100_000)))]);
    assert_refused(folder.path(), "replay .", 2, "4096 pairs of brackets");
}
