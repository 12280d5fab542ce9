//! A file as people save it gives the clean file's result, or a message that names the cause.

use crate::{BUFFERS, CASE, TENSORS, archive, array, folder_with, shardcheck};

/// Each keeps the lines where they are.
fn savings(text: &str, comment: &str) -> [String; 4] {
    [
        format!("\u{feff}{}", text.replace('\n', "\r\n")),
        text.replace('\n', "\r"),
        text.replace('\n', &format!("\t{comment} memref<行列> stablehlo.матрица\n")),
        format!("{text}{comment} -----\n"),
    ]
}

/// `commands` read `my file.extension`.
fn assert_same(extension: &str, clean: &str, saved: &[String], commands: &[&str]) {
    let name = format!("my file.{extension}");
    let results = |text: &str| {
        let folder = folder_with(&[("my file.mlir", TENSORS), (&name, text)]);
        let run = |command: &&str| {
            shardcheck(folder.path(), &command.replace("FILE", &format!("'{name}'")))
        };
        commands.iter().map(run).collect::<Vec<_>>()
    };
    let expected = results(clean);
    assert!(expected.iter().all(|(code, _)| *code == 0), "{expected:?}");
    for text in saved {
        assert_eq!(results(text), expected, "{text:?}");
    }
}

#[test]
fn tensor_programs() {
    let commands = [
        "check FILE",
        "propagate FILE",
        "partition FILE",
        "explain FILE",
        "deps FILE",
        "generate --from FILE",
        "add FILE --to cases/new",
        "replay cases",
    ];
    assert_same("mlir", TENSORS, &savings(TENSORS, "//"), &commands);
}

#[test]
fn buffer_programs() {
    let [crlf, cr, commented, separated] = savings(BUFFERS, "//");
    assert_same("mlir", BUFFERS, &[crlf, cr, separated], &["deps FILE"]);
    // An op that is kept as written keeps the comment inside it.
    assert_same(
        "mlir",
        BUFFERS,
        &[commented, BUFFERS.replace("  ", "\t")],
        &["deps FILE --json", "races FILE"],
    );
}

#[test]
fn cases_schedules_and_records() {
    assert_same("yaml", CASE, &savings(CASE, "#"), &["replay . --json"]);
    let folder = folder_with(&[("a.mlir", TENSORS), ("a.yaml", CASE), ("._a.yaml", "\0\x05")]);
    let (_, schedule) = shardcheck(folder.path(), "propagate --print-schedule");
    let commands = ["propagate --print-schedule --schedule FILE"];
    assert_same("yaml", &schedule, &savings(&schedule, "#"), &commands);
    assert_eq!(shardcheck(folder.path(), "replay . --out run").0, 0);
    let record = std::fs::read_to_string(folder.path().join("run/run.json")).unwrap();
    assert_same("json", &record, &savings(&record, "")[..2], &["report FILE --out out --json"]);
}

#[test]
fn names_in_any_script_and_a_compressed_archive() {
    let program = TENSORS.replace("@mesh", "@\"网格\"").replace("\"x\"", "\"ось\"");
    let inputs = archive(&array("(4,)", &[1f32, 2.0, 3.0, 4.0].map(f32::to_le_bytes).concat()));
    let folder = folder_with(&[("模型 1.mlir", program.into_bytes()), ("in put.npz", inputs)]);
    for (command, said) in [
        ("run --inputs 'in put.npz'", "[-1.0, -2.0, -3.0, -4.0]"),
        ("check --inputs 'in put.npz'", "模型 1.mlir: agree"),
        ("propagate", "<@\"网格\", [{\"ось\"}]>"),
    ] {
        let (code, text) = shardcheck(folder.path(), &format!("{command} '模型 1.mlir'"));
        assert!(code == 0 && text.contains(said), "{text}");
    }
}

#[test]
fn each_of_several_programs_is_taken() {
    let racy = "func.func @main(%a: memref<4xf32>, %b: memref<4xf32>) {
      %0 = air.execute { memref.copy %a, %b : memref<4xf32> to memref<4xf32> }
      %1 = air.execute { memref.copy %b, %a : memref<4xf32> to memref<4xf32> }
      return
    }";
    let folder = folder_with(&[
        ("buffers", format!("{BUFFERS}// -----\n{racy}")),
        ("tensors", format!("{TENSORS}// -----\n{TENSORS}")),
    ]);
    let (code, text) = shardcheck(folder.path(), "races buffers");
    assert!(code == 1 && text.contains("line 9:") && text.contains("line 10:"), "{text}");
    for file in ["buffers", "tensors"] {
        let (code, ordered) = shardcheck(folder.path(), &format!("deps {file}"));
        assert_eq!((code, ordered.matches("func.func").count()), (0, 2), "{ordered}");
        std::fs::write(folder.path().join("ordered"), ordered).unwrap();
        assert_eq!(shardcheck(folder.path(), "races ordered").0, 0);
    }
}

#[test]
fn the_wrong_kind_of_file_gets_advice() {
    let files: [(&[u8], &str); 2] = [
        (b"ML\xefR\x0dMLIR22", "this is MLIR bytecode"),
        (b"// one\n// caf\xe9\n", "file:2: this is not UTF-8"),
    ];
    let commands = "check run propagate partition explain deps races reduce bisect";
    for (bytes, advice) in files {
        let folder = folder_with(&[("file", bytes)]);
        for command in commands.split(' ').chain(["verify file", "add --to x", "generate --from"]) {
            let (code, text) = shardcheck(folder.path(), &format!("{command} file"));
            assert!(code == 2 && text.contains(advice), "{command}: {text}");
        }
    }
}
