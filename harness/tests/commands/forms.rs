//! The forms in which `check` takes a program.

use std::io::Write;

use super::{TENSORS, folder_with, shardcheck};

#[test]
fn a_folder_is_checked_with_what_is_compressed_in_it() {
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    packed.write_all(TENSORS.as_bytes()).unwrap();
    let packed = packed.finish().unwrap();
    let folder = folder_with(&[
        ("a.mlir.gz", &packed[..]),
        ("b.mlir", TENSORS.as_bytes()),
        ("notes.txt", b"no program"),
    ]);
    let (code, said) = shardcheck(folder.path(), "check .");
    assert_eq!((code, said.matches(": agree").count()), (0, 2), "{said}");

    std::fs::write(folder.path().join("a.mlir.gz"), &packed[..packed.len() - 9]).unwrap();
    assert_eq!(shardcheck(folder.path(), "check .").0, 2);
    std::fs::create_dir(folder.path().join("empty")).unwrap();
    assert_eq!(shardcheck(folder.path(), "check empty").0, 2);
}

#[test]
fn each_public_function_is_checked_on_its_own_mesh() {
    let function = |name: &str, devices: &str| {
        TENSORS
            .replace("@main", &format!("@{name}"))
            .replace("@mesh", &format!("@of_{name}"))
            .replace("=2", devices)
    };
    let both = function("f", "=2") + &function("g", "=4");
    let after_a_bad_one = format!("func.func @main( {{\n// -----\n{TENSORS}");
    let folder = folder_with(&[("p.mlir", both), ("q.mlir", after_a_bad_one)]);
    let (code, said) = shardcheck(folder.path(), "check p.mlir");
    assert!(code == 0 && said.contains("p.mlir @f: agree") && said.contains("2 devices"), "{said}");
    let (code, said) = shardcheck(folder.path(), "check p.mlir --entry g --json");
    assert!(code == 0 && said.lines().count() == 1, "{said}");
    assert!(said.contains(r#""entry":"g""#) && said.contains(r#""devices":4"#), "{said}");
    assert_eq!(shardcheck(folder.path(), "check p.mlir --entry h").0, 2);
    let (code, said) = shardcheck(folder.path(), "check q.mlir");
    assert!(code == 2 && said.contains("q.mlir:1:") && said.contains(": agree"), "{said}");
}

#[test]
fn a_shard_map_is_held_to_its_plain_version() {
    let signature = "func.func @main(%a: tensor<4x6xf32>, %b: tensor<6x4xf32>) -> tensor<4x4xf32>";
    let plain = format!(
        "{signature} {{
          %0 = stablehlo.dot %a, %b : (tensor<4x6xf32>, tensor<6x4xf32>) -> tensor<4x4xf32>
          %1 = stablehlo.sine %0 : tensor<4x4xf32>
          return %1 : tensor<4x4xf32>
        }}"
    );
    let mapped = |divisor: &str| {
        format!(
            r#"sdy.mesh @m = <["x"=2]>
            {signature} {{
              %0 = sdy.manual_computation(%a, %b) in_shardings=[<@m, [{{}}, {{"x"}}]>, <@m, [{{"x"}}, {{}}]>] out_shardings=[<@m, [{{}}, {{}}]>] manual_axes={{"x"}} (%p: tensor<4x3xf32>, %q: tensor<3x4xf32>) {{
                %1 = stablehlo.dot %p, %q : (tensor<4x3xf32>, tensor<3x4xf32>) -> tensor<4x4xf32>
                %2 = "stablehlo.all_reduce"(%1) <{{channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>, use_global_device_ids}}> ({{
                ^bb0(%l: tensor<f32>, %r: tensor<f32>):
                  %sum = stablehlo.add %l, %r : tensor<f32>
                  stablehlo.return %sum : tensor<f32>
                }}) : (tensor<4x4xf32>) -> tensor<4x4xf32>
                %count = stablehlo.constant dense<{divisor}> : tensor<4x4xf32>
                %3 = stablehlo.divide %2, %count : tensor<4x4xf32>
                %4 = stablehlo.sine %3 : tensor<4x4xf32>
                sdy.return %4 : tensor<4x4xf32>
              }} : (tensor<4x6xf32>, tensor<6x4xf32>) -> tensor<4x4xf32>
              return %0 : tensor<4x4xf32>
            }}"#
        )
    };
    let folder = folder_with(&[
        ("plain", plain),
        ("psum", mapped("1.0")),
        ("pmean", mapped("2.0")),
        ("other", TENSORS.into()),
    ]);
    assert_eq!(shardcheck(folder.path(), "check psum --against plain").0, 0);
    assert_eq!(shardcheck(folder.path(), "check pmean").0, 0);
    let (code, said) = shardcheck(folder.path(), "check pmean --against plain");
    assert!(code == 1 && said.contains("stablehlo.divide at line 11"), "{said}");
    assert_eq!(shardcheck(folder.path(), "check psum --against other").0, 2);
}
