//! Reading and printing tensor programs.

use shardcheck_ir::{OpKind, parse, parse_all};

const PROGRAM: &str = r#"#loc1 = loc("x")
module @jit_f attributes {mhlo.num_partitions = 4 : i32} {
  func.func public @main(%arg0: tensor<4x4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x":(1)2, ?}p1, {}], replicated={"x":(2)2}>} loc(#loc1)) -> tensor<4xf32> {
    %cst = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %0 = stablehlo.reduce(%arg0 init: %cst) applies stablehlo.maximum across dimensions = [1] {kept = [1, "two"]} : (tensor<4x4xf32>, tensor<f32>) -> tensor<4xf32> loc(#loc3)
    %1 = "other.op"(%0) <{mode = #other<fast>}> : (tensor<4xf32>) -> tensor<4xf32>
    return %1 : tensor<4xf32>
  }
  sdy.mesh @mesh = <["x"=4], device_ids=[3, 2, 1, 0]>
}
#loc2 = loc("f.py":57:17 to :42)
#loc3 = loc("jit(f)/reduce_max"(#loc2))
"#;

fn error(text: &str) -> String {
    parse(text).unwrap_err().to_string()
}

#[test]
fn what_is_not_understood_survives_printing() {
    let printed = parse(PROGRAM).unwrap().to_string();
    for part in [
        r#"{kept = [1, "two"]}"#,
        r#""other.op"(%1) {mode = #other<fast>}"#,
        r#"[{"x":(1)2, ?}p1, {}], replicated={"x":(2)2}"#,
        "dense<0xFF800000>",
    ] {
        assert!(printed.contains(part), "{part} is not in\n{printed}");
    }
    let again = parse(&printed).unwrap();
    let location = again.functions[0].body.ops[1].origin.location.unwrap();
    assert_eq!(again.locations.source_line(location).unwrap().to_string(), "f.py:57");
}

#[test]
fn a_file_as_people_save_it_is_the_same_program() {
    let clean = parse(PROGRAM).unwrap().to_string();
    let saved = format!("\u{feff}// 行列\n// -----\n{}\n// -----\n", PROGRAM.replace("  ", "\t"))
        .replace('\n', "\r\n");
    assert_eq!(parse(&saved).unwrap().to_string(), clean);
    assert_eq!(parse_all(&format!("{PROGRAM}// -----\n{PROGRAM}")).unwrap().len(), 2);
}

#[test]
fn an_error_has_its_place_and_cause() {
    assert_eq!(
        error(&PROGRAM.replace(r#"[{"x":(1)2"#, r#"[{"y":(1)2"#)),
        r#"3:88: unknown axis "y"; the mesh has ["x"]"#
    );
    assert_eq!(
        error(&PROGRAM.replace("dimensions = [1]", "dimensions = [2]")),
        "5:5: stablehlo.reduce: dimensions: a tensor of rank 2 has no dimension 2"
    );
    assert!(
        error(&PROGRAM.replace("(%0)", "(%cst)"))
            .ends_with("%cst is a tensor<f32>, but it is used here as a tensor<4xf32>")
    );
    assert!(error(&PROGRAM.replace("(2)2", "(1)2")).contains("it uses the axis \"x\" twice"));
    assert!(
        error(&PROGRAM.replace("[3, 2, 1, 0]", "[3, 2, 1, 1]"))
            .contains("must be 0 to 3 in some order")
    );
}

#[test]
fn a_file_cut_anywhere_is_refused() {
    let ends = (0..PROGRAM.trim_end().len()).filter(|&end| parse(&PROGRAM[..end]).is_ok());
    assert_eq!(ends.collect::<Vec<_>>(), [0; 0]);
}

#[test]
fn limits_are_refused_by_name() {
    let with_argument = |ty: &str| error(&format!("func.func @main(%a: {ty}) {{ return }}"));
    assert!(with_argument(&"tuple<".repeat(100_000)).contains("nesting is deeper than the limit"));
    assert!(with_argument("tensor<4294967296x4294967296xf32>").contains("past the limit"));
    assert!(error("sdy.mesh @m = <[\"x\"=1000000]>").contains("past the limit"));
    assert!(error("func.func @main() { call @main() : () -> ()\n return }").contains("recursive"));
}

#[test]
fn a_short_text_cannot_stand_for_much_memory_or_time() {
    let with_op =
        |op: &str| error(&format!("func.func @main(%a: tensor<f32>) {{ {op}\n return }}"));
    let numbered =
        |count: usize, item: fn(usize) -> String| (0..count).map(item).collect::<String>();
    let attributes = numbered(2000, |number| format!("a{number},"));
    assert!(with_op(&format!("\"x.y\"() {{{attributes}")).contains("limit of 1024 attributes"));
    let meshes = numbered(2000, |number| format!("sdy.mesh @m{number} = <[]>\n"));
    assert!(error(&meshes).contains("limit of 1024 meshes"));
    let operands = "%a,".repeat(1_000_001);
    assert!(with_op(&format!("\"x.y\"({operands}")).contains("limit of 1000000 entries"));
    let packed = "12".repeat(9_000_000);
    let constant = format!("stablehlo.constant dense<\"0x{packed}\"> : tensor<72000000xi1>");
    assert!(with_op(&constant).contains("limit of 512 MiB"));
}

#[test]
fn constants_are_read_in_every_spelling() {
    let patterns = |constant: &str| {
        let module =
            parse(&format!("func.func @main() {{ %0 = stablehlo.constant {constant}\n return }}"))
                .unwrap();
        let OpKind::Constant(literal) = &module.functions[0].body.ops[0].kind else { panic!() };
        assert_eq!(
            parse(&module.to_string()).unwrap().functions[0].body.ops[0].kind,
            OpKind::Constant(literal.clone())
        );
        literal.patterns().to_vec()
    };
    assert_eq!(patterns("dense<\"0x0100FFFF\"> : tensor<2xi16>"), [1, 0xFFFF]);
    assert_eq!(patterns("dense<\"0x010001\"> : tensor<3xi1>"), [1, 0, 1]);
    assert_eq!(patterns("dense<\"0x05\"> : tensor<3xi1>"), [1, 0, 1]);
    assert_eq!(patterns("dense<[-8, 7]> : tensor<2xi4>"), [8, 7]);
    assert_eq!(patterns("dense<(1.0e-45, -0.0)> : tensor<9xcomplex<f32>>"), [1, 0x8000_0000]);
    assert_eq!(patterns("dense<[1.0, 0x7FC1]> : tensor<2xbf16>"), [0x3F80, 0x7FC1]);
}

#[test]
fn a_variadic_reducer_lists_its_arguments_by_operand() {
    let module = parse(
        "func.func @main(%a: tensor<4xf32>, %b: tensor<4xi32>, %x: tensor<f32>, %y: tensor<i32>) {
          %0:2 = stablehlo.reduce(%a init: %x), (%b init: %y) across dimensions = [0]
              : (tensor<4xf32>, tensor<4xi32>, tensor<f32>, tensor<i32>) -> (tensor<f32>, tensor<i32>)
            reducer(%p: tensor<f32>, %q: tensor<f32>) (%r: tensor<i32>, %s: tensor<i32>) {
              stablehlo.return %q, %r : tensor<f32>, tensor<i32>
            }
          return
        }",
    )
    .unwrap();
    let body = &module.functions[0].body.ops[0].regions[0];
    assert_eq!(body.returns, [body.arguments[2], body.arguments[1]]);
}
