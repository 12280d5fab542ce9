//! Buffer programs survive being read and printed, and bad ones are refused with their place.

use shardcheck_ir::buffer::{Program, parse};

const EVERY_FORM: &str = include_str!("buffer_syntax.mlir");

fn outline(program: &Program) -> Vec<(String, Vec<String>)> {
    let mut ops = Vec::new();
    program.functions[1].body.walk(&mut |op| {
        let operands = op.operands().into_iter().chain(op.after.clone());
        ops.push((op.name().to_owned(), operands.map(|value| program.name_of(value)).collect()));
    });
    ops
}

#[test]
fn printing_keeps_every_op_and_attribute() {
    let program = parse(EVERY_FORM).unwrap();
    let printed = program.to_string();
    let again = parse(&printed).unwrap();
    assert_eq!(outline(&again), outline(&program));
    assert_eq!(again.to_string(), printed);
    for kept in ["d0 * 8 - (s0 + 1) floordiv 2)", "3 - s0 >= 0", "{keep}", "depth = 2", "{id = 2}"]
    {
        assert!(printed.contains(kept), "{kept} is lost from {printed}");
    }
}

#[test]
fn windows_line_ends_and_a_byte_order_mark_change_nothing() {
    let saved = format!("\u{feff}{}", EVERY_FORM.replace('\n', "\r\n"));
    assert_eq!(outline(&parse(&saved).unwrap()), outline(&parse(EVERY_FORM).unwrap()));
}

#[test]
fn a_file_cut_short_anywhere_is_an_error() {
    for end in 0..EVERY_FORM.trim_end().len() {
        assert!(parse(&EVERY_FORM[..end]).is_err(), "accepted the first {end} bytes");
    }
}

#[test]
fn a_mistake_is_named_with_its_place() {
    for (op, expected) in [
        ("memref.dealloc %b : memref<4xf32>", "2:16: %b is not defined here"),
        ("memref.dealloc %a : memref<5xf32>", "2:21: %a is memref<4xf32>, not memref<5xf32>"),
        (
            "%x = memref.load %a[] : memref<4xf32>",
            "2:18: `memref.load` needs one index for each dimension",
        ),
        ("air.wait_all [%a]", "2:15: expected a token, but this is memref<4xf32>"),
        ("%a = memref.alloc() : memref<4xf32>", "2:1: %a is already defined"),
        ("func.call @g() : () -> ()", "2:11: no function @g is declared"),
        ("air.segment { memref.dealloc %a : memref<4xf32> }", "2:30: %a is not defined here"),
        (&"air.segment {".repeat(10_000), "2:832: nesting is deeper than the limit of 64"),
    ] {
        let error = parse(&format!("func.func @f(%a: memref<4xf32>) {{\n{op}\n}}")).unwrap_err();
        assert_eq!(error.to_string(), expected);
    }
}

#[test]
fn parts_are_programs_of_their_own_once_a_name_repeats() {
    let count = |parts: [&str; 2]| {
        shardcheck_ir::buffer::parse_all(&parts.join("\n// -----\n")).map(|programs| programs.len())
    };
    let [f, g] = ["f", "g"].map(|name| format!("func.func @{name}() {{ return }}"));
    assert_eq!(count([&f, &g]), Ok(1));
    assert_eq!(count([&f, &f]), Ok(2));
    assert_eq!(count([&format!("#a = 1\n{f}"), &format!("#a = 2\n{g}")]), Ok(2));
    assert_eq!(count([&f, &format!("{g} {g}")]).unwrap_err().message, "@g is defined twice");
}

#[test]
fn limits_hold_through_aliases_and_result_groups() {
    let error = |text: String| shardcheck_ir::buffer::parse(&text).unwrap_err().message;
    let types: String = (0..100).map(|n| format!("!t{} = memref<!t{n}>\n", n + 1)).collect();
    assert!(error(types).contains("limit of 64"));
    let results: String = (0..4000).map(|n| format!("%r{n}:255 = x.y\n")).collect();
    assert!(error(format!("func.func @f() {{ {results} }}")).contains("limit of 1000000 values"));
    let blank = " ".repeat(1 << 20);
    let uses = "affine.apply #m()\n".repeat(100);
    let maps = format!("#m = affine_map<() -> ({blank}0)>\nfunc.func @f() {{ {uses} }}");
    assert!(error(maps).contains("limit of 512 MiB"));
}
