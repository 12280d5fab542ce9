//! `run` and `verify` as a user meets them, and the `.npz` files that they read and write.

use std::io::Write;

use shardcheck::files::npz;
use shardcheck_ir::{ElementType, Literal, TensorType};

use crate::{assert_exits, shardcheck};

const GLOBAL: &str = r#"sdy.mesh @mesh = <["x"=2, "y"=2]>
func.func @main(%a: tensor<4xbf16> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>})
    -> (tensor<4xbf16> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>}) {
  %0 = stablehlo.negate %a : tensor<4xbf16>
  return %0 : tensor<4xbf16>
}"#;

fn per_device(op: &str, size: usize) -> String {
    let ty = format!("tensor<{size}xbf16>");
    format!(
        "func.func @main(%a: {ty}) -> {ty} {{\n%0 = stablehlo.{op} %a : {ty}\nreturn %0 : {ty}\n}}"
    )
}

fn folder() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let files = [
        ("global", GLOBAL.into()),
        ("right", per_device("negate", 2)),
        ("wrong", per_device("abs", 2)),
        ("whole", per_device("negate", 4)),
    ];
    for (name, text) in files {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}

fn floats(shape: &[usize], element: ElementType, values: &[f64]) -> Literal {
    Literal::from_floats(TensorType::new(shape, element), values.iter().copied())
}

#[test]
fn a_saved_witness_shows_the_same_fault_again() {
    let folder = folder();
    let json = |arguments: &str| {
        let (code, text) = shardcheck(folder.path(), arguments);
        (code, serde_json::from_str::<serde_json::Value>(text.lines().next().unwrap()).unwrap())
    };
    let (code, right) = json("verify global right --json");
    assert_eq!(
        (code, &right["verdict"], &right["checked"]["evidence"]["kind"]),
        (0, &"agree".into(), &"proof".into())
    );
    let (code, found) = json("verify global wrong --json --save-inputs saved.npz");
    assert_eq!((code, &found["signature"]), (1, &"wrong-result: value".into()));
    let (_, again) = json("verify global wrong --json --inputs saved.npz");
    for field in ["index", "expected", "actual", "wrong_devices"] {
        assert_eq!(found["witness"][field], again["witness"][field]);
    }
}

#[test]
fn given_inputs_decide_the_verdict_and_the_map() {
    let folder = folder();
    let verify = |values: &[f64]| {
        npz::write(&folder.path().join("x.npz"), "arg", &[floats(&[4], ElementType::BF16, values)])
            .unwrap();
        shardcheck(folder.path(), "verify global wrong --inputs x.npz")
    };
    assert_eq!(verify(&[-1.0, -2.0, -3.0, -4.0]).0, 0);
    let (code, text) = verify(&[-1.0, -2.0, -3.0, 4.0]);
    assert_eq!(code, 1);
    assert!(text.contains("result 0 at [3] is 4.0 on device 2, expected -4.0"), "{text}");
    assert!(text.ends_with("\"x\"=0  0   1\n    \"x\"=1 [2] [3]\n"), "{text}");
}

#[test]
fn run_saves_its_results() {
    let folder = folder();
    npz::write(
        &folder.path().join("x.npz"),
        "arg",
        &[floats(&[4], ElementType::F64, &[1.0, 2.0, 3.0, 257.0])],
    )
    .unwrap();
    assert_eq!(shardcheck(folder.path(), "run global --inputs x.npz --output y.npz").0, 0);
    let expected = floats(&[4], ElementType::F32, &[-1.0, -2.0, -3.0, -256.0]);
    assert_eq!(
        npz::read(&folder.path().join("y.npz"), "out", &[expected.ty().clone()]).unwrap(),
        [expected]
    );
}

#[test]
fn bad_input_exits_2_with_its_cause() {
    let folder = folder();
    let short = [floats(&[3], ElementType::F32, &[0.0])];
    npz::write(&folder.path().join("short.npz"), "arg", &short).unwrap();
    npz::write(&folder.path().join("unnamed.npz"), "x", &short).unwrap();
    for (arguments, cause) in [
        ("run global", "give them with --inputs"),
        (
            "run global --inputs short.npz",
            "arg0: its shape is [3], and the program takes tensor<4xbf16>",
        ),
        ("run global --inputs unnamed.npz", "it has an array \"x0\""),
        ("run global --inputs right", "not a whole .npz archive"),
        ("verify global whole", "a device's piece of tensor<4xbf16> is tensor<2xbf16>"),
    ] {
        let (code, text) = shardcheck(folder.path(), arguments);
        assert!(code == 2 && text.contains(cause), "{arguments}: {text}");
    }
    let (code, text) = shardcheck(folder.path(), "verify global right --max-memory 1e-9");
    assert!(code == 0 && text.contains("proved equal") && !text.contains("input round"), "{text}");
}

#[test]
fn arrays_are_read_in_any_order_of_bytes_and_dimensions() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("x.npz");
    let read = |descr: &str, data: &[u8], element: ElementType| {
        let header = format!("{{'descr': '{descr}', 'fortran_order': True, 'shape': (2, 2), }}\n");
        let mut archive = zip::ZipWriter::new(std::fs::File::create(&path).unwrap());
        archive.start_file("arg0.npy", zip::write::SimpleFileOptions::default()).unwrap();
        archive
            .write_all(
                &[b"\x93NUMPY\x01\0", &[header.len() as u8, 0][..], header.as_bytes(), data]
                    .concat(),
            )
            .unwrap();
        archive.finish().unwrap();
        npz::read(&path, "arg", &[TensorType::new(&[2, 2], element)])
            .map_err(|error| error.to_string())
    };
    let expected = |element| Ok(vec![floats(&[2, 2], element, &[1.0, 3.0, 2.0, 4.0])]);
    assert_eq!(read(">i2", &[0, 1, 0, 2, 0, 3, 0, 4], ElementType::I4), expected(ElementType::I4));
    let raw = [0x80, 0x3F, 0, 0x40, 0x40, 0x40, 0x80, 0x40];
    assert_eq!(read("|V2", &raw, ElementType::BF16), expected(ElementType::BF16));
    assert!(read("|u1", &[1, 2, 3, 9], ElementType::I4).unwrap_err().contains("it holds 9"));
    let e5m2 = [0x3C, 0x40, 0x42, 0x44];
    for element in [ElementType::F8E5M2, ElementType::F8E4M3FN, ElementType::F32] {
        assert_eq!(read("<f1", &e5m2, element), expected(element));
    }
    let integers = [1, 2, 3, 4].map(i32::to_le_bytes).concat();
    for element in [ElementType::F32, ElementType::BF16] {
        assert_eq!(read("<i4", &integers, element), expected(element));
    }
    let bits = [1f32, 2.0, 3.0, 4.0].map(f32::to_le_bytes).concat();
    for (descr, data, element, said) in [
        ("|V2", &raw[..], ElementType::F16, "raw bytes"),
        ("|V2", &raw, ElementType::I16, "raw bytes"),
        ("|V1", &e5m2, ElementType::F8E5M2, "raw bytes"),
        ("|V1", &e5m2, ElementType::F4E2M1FN, "raw bytes"),
        ("<u2", &raw, ElementType::BF16, "its bits"),
        ("|i1", &e5m2, ElementType::F8E4M3FN, "its bits"),
        ("<i4", &bits, ElementType::F32, "its bits"),
    ] {
        assert!(read(descr, data, element).unwrap_err().contains(said), "{descr} as {element}");
    }
    assert!(read("|u1", &[1, 2, 3], ElementType::U8).is_err());
}

#[test]
fn arrays_go_by_position_and_what_jax_did_to_the_arguments_is_said() {
    let folder = folder();
    let path = folder.path();
    let array = floats(&[4], ElementType::F32, &[1.0, 2.0, 3.0, 4.0]);
    npz::write(&path.join("one.npz"), "arr_", std::slice::from_ref(&array)).unwrap();
    npz::write(&path.join("two.npz"), "arr_", &[array.clone(), array]).unwrap();
    assert_exits(path, "run global --inputs one.npz", 0, "[-1.0, -2.0, -3.0, -4.0]");
    assert_exits(path, "run global --inputs two.npz", 2, "keep_unused=True");
    let hoisted = GLOBAL.replace("@main(", "@main(%c: tensor<4xbf16> {jax.const = true}, ");
    std::fs::write(path.join("hoisted"), hoisted).unwrap();
    assert_exits(path, "run hoisted --inputs one.npz", 2, "JAX has hoisted 1 captured array");
    assert_exits(path, "run hoisted --inputs two.npz", 0, "hoisted 1 captured array");
}

#[test]
fn a_refutation_that_the_first_seed_misses_gets_its_witness() {
    let folder = crate::folder_with(&[
        ("global", include_str!("infinite_rows.mlir")),
        ("mixed", include_str!("infinite_rows_mixed.mlir")),
    ]);
    assert_exits(folder.path(), "verify global mixed", 1, "inf on device");
}
