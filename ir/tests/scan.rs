//! A scan is read as a loop, and is a scan again for a compiler.

use shardcheck_ir::parse;

const PROGRAM: &str = r#"sdy.mesh @m = <["x"=2]>
func.func @main(%a: tensor<3x4xf32>, %b: tensor<3x4xf32>, %c: tensor<3xf32>) -> (tensor<3x4xf32>, tensor<3xf32>) {
  %0:2 = chlo.scan(%a, %b) inits (%c) dimension=1 attributes {is_associative = true, is_reverse = true,
      sdy.sharding = #sdy.sharding_per_value<[<@m, [{}, {"x"}]>, <@m, [{}]>]>} {
  ^bb0(%x: tensor<3xf32>, %y: tensor<3xf32>, %carry: tensor<3xf32>):
    %p = stablehlo.multiply %x, %y : tensor<3xf32>
    %s = stablehlo.add %p, %carry : tensor<3xf32>
    stablehlo.return %p, %s : tensor<3xf32>, tensor<3xf32>
  } : (tensor<3x4xf32>, tensor<3x4xf32>, tensor<3xf32>) -> (tensor<3x4xf32>, tensor<3xf32>)
  return %0#0, %0#1 : tensor<3x4xf32>, tensor<3xf32>
}"#;

fn restored(text: &str) -> String {
    let mut module = parse(text).unwrap();
    module.restore_scans();
    module.to_string()
}

#[test]
fn a_scan_survives_being_saved_as_a_loop() {
    let saved = parse(PROGRAM).unwrap().to_string();
    assert!(saved.contains("stablehlo.while"), "{saved}");
    let scan = restored(&saved);
    for part in [
        r#""chlo.scan"(%arg0, %arg1, %arg2)"#,
        "dimension = 1 : i64, is_associative = true, is_reverse = true",
        "operandSegmentSizes = array<i32: 2, 1>, resultSegmentSizes = array<i32: 1, 1>",
        r#"[<@m, [{}, {"x"}]>, <@m, [{}]>]"#,
    ] {
        assert!(scan.contains(part), "{part} is not in {scan}");
    }
    assert!(!scan.contains("while") && !scan.contains("dynamic"), "{scan}");
    assert!(parse(&scan).unwrap().to_string().contains("stablehlo.while"));
}

#[test]
fn a_loop_that_no_longer_scans_stays_a_loop() {
    let saved = parse(PROGRAM).unwrap().to_string();
    for (from, to) in [
        ("dense<4> : tensor<i32>", "dense<3> : tensor<i32>"),
        ("dense<3> : tensor<i32>", "dense<2> : tensor<i32>"),
        ("dense<1> : tensor<i32>", "dense<2> : tensor<i32>"),
        ("compare LT", "compare LE"),
        ("stablehlo.add %13, ", "stablehlo.add %arg2, "),
        ("chlo.scan", "other.mark"),
    ] {
        assert!(saved.contains(from), "{from} is not in {saved}");
        assert!(restored(&saved.replace(from, to)).contains("stablehlo.while"), "{to}");
    }
}
