//! What the readers make of XLA's text and annotations. The oracle's tests run the ops.

use shardcheck_ir::{Module, OpKind, hlo, parse};

const TOUR: &str = include_str!("tour.hlo");
const REGIONS: &str = include_str!("regions.hlo");

fn entry(body: &str) -> String {
    format!("HloModule m, num_partitions=4\nENTRY main {{\n{body}\n}}")
}

fn unknown(module: &Module) -> Vec<String> {
    let mut reasons = Vec::new();
    module.walk(&mut |op| {
        if let OpKind::Unknown { reason, .. } = &op.kind {
            reasons.push(format!(
                "{}: {}",
                op.origin.position.line,
                reason.as_deref().unwrap_or_default()
            ));
        }
    });
    reasons
}

#[test]
fn every_form_of_the_tour_is_known_and_prints_as_mlir() {
    let compiled = hlo::parse_per_device(TOUR).unwrap();
    assert_eq!(unknown(&compiled.module), [""; 0]);
    assert_eq!((compiled.layouts.device_count, compiled.free_results), (2, vec![false]));
    let text = compiled.module.to_string();
    assert_eq!(parse(&text).unwrap().functions.len(), 2);
    assert!(text.contains(r#"loc("model.py":12:4)"#), "{text}");
    assert_eq!(hlo::parse_per_device(&TOUR.replace('\n', "\r\n")).unwrap().module, compiled.module);
}

#[test]
fn annotations_become_shardys() {
    let text = parse(REGIONS).unwrap().to_string();
    for part in [
        r#"%arg0: tensor<8x4xf32> {sdy.sharding = #sdy.sharding<@m, [{"y"}, {}]>}"#,
        r#"%arg1: tensor<8x4xf32> {sdy.sharding = #sdy.sharding<@m, [{"x"}, {?}]>}"#,
        r#"-> (tensor<8x2xf32>, tensor<8x4xf32> {sdy.sharding = #sdy.sharding<@mesh, []>})"#,
        r#"sdy.mesh @mesh = <[], device_ids=[3]>"#,
        r#"in_shardings=[<@m, [{?}, {"y", ?}]>] out_shardings=[<@m, [{?}, {?}]>] manual_axes={"y"}"#,
        r#"in_shardings=[<@m, [{"x", "y"}, {?}]>] out_shardings=[<@m, [{"x", "y"}, {}]>] manual_axes={"x", "y"}"#,
    ] {
        assert!(text.contains(part), "{part} is not in\n{text}");
    }
    assert!(!text.contains("custom_call") && !text.contains("mhlo.sharding"), "{text}");
    assert_eq!(text.matches("stablehlo.constant").count(), 1);
}

#[test]
fn grids_share_the_coarsest_mesh_that_holds_them() {
    let signature = |shardings: &[&str]| {
        let argument =
            |(at, it)| format!(r#"%a{at}: tensor<12x12xf32> {{mhlo.sharding = "{it}"}}"#);
        let arguments: Vec<_> = shardings.iter().enumerate().map(argument).collect();
        let module =
            parse(&format!("func.func @main({}) {{ return }}", arguments.join(", "))).unwrap();
        let each = module.functions[0].values.iter().flat_map(|it| &it.sharding);
        let meshes = module.meshes.iter().map(ToString::to_string);
        let all: Vec<_> = meshes.chain(each.map(|it| module.show(it).to_string())).collect();
        all.join(" ").replace("axis_", "").replace('"', "")
    };
    assert_eq!(
        signature(&[
            "{devices=[12,1]<=[12]}",
            "{devices=[2,3,2]<=[3,2,2]T(2,0,1) last_tile_dim_replicate}"
        ]),
        "<[0=3, 1=2, 2=2]> <@mesh, [{0, 1, 2}, {}]> <@mesh, [{2}, {0}]>"
    );
    // No one grid of 6 devices has both 2 and 3 as its rows.
    assert_eq!(
        signature(&["{devices=[2,3]<=[6]}", "{devices=[3,2]<=[6]}"]),
        "<[0=2, 1=3]> <[0=3, 1=2]> <@mesh, [{0}, {1}]> <@mesh_0, [{0}, {1}]>"
    );
    assert_eq!(
        signature(&[
            "{devices=[2,2]3,0,1,2}",
            "{devices=[2,1,2]3,1,0,2 last_tile_dims={unreduced}}"
        ]),
        "<[0=2, 1=2], device_ids=[3, 0, 1, 2]> <@mesh, [{0}, {1}]> <@mesh, [{1}, {}], unreduced={0}>"
    );
}

#[test]
fn what_is_not_modelled_is_not_guessed() {
    let x = "x = f32[4,8]{1,0} parameter(0)\n";
    for (instruction, reason) in [
        (
            "f32[32] constant({...})",
            "is printed as {...}; dump it again with --xla_dump_large_constants",
        ),
        (
            "f32[4,8] exponential(x), result_accuracy={mode=highest}",
            "has the attribute `result_accuracy`",
        ),
        ("f32[4,8] shuffle(x)", "has the opcode shuffle"),
        ("f32[<=4,8] reshape(x)", r#"has the shape !hlo.shape<"f32[<=4,8]">"#),
        ("f32[32]{0:T(128)} bitcast(x)", "has layouts with different tiles"),
        (
            r#"f32[4,8] custom-call(x), custom_call_target="__cudnn$norm""#,
            "has the target __cudnn$norm",
        ),
    ] {
        let found = unknown(&parse(&entry(&format!("{x}y = {instruction}"))).unwrap());
        assert!(found.len() == 1 && found[0].starts_with(&format!("4: {reason}")), "{found:?}");
    }
}

#[test]
fn a_bad_module_is_refused_at_its_place() {
    let x = "x = f32[4] parameter(0)\n";
    for (text, error) in [
        (entry("y = f32[4] negate(x)"), "3:19: %x is not defined here"),
        (entry(&format!("{x}y = f32[5] negate(x)")), "4:1: %y: the result must be a tensor<4xf32>"),
        (entry(&format!("{x}y = f32[2] copy(x)")), "4:1: %y holds a tuple<tensor<4xf32>>"),
        (entry(&format!("{x}y = f32[4] call(x), to_apply=main")), "2:7: %main is recursive"),
        (entry("y = s8[2] constant({1, 200})"), "3:24: 200 is not a value of i8"),
        (entry("y = f32[2,2]{0,0} parameter(0)"), "3:13: a layout needs each dimension once"),
        (entry("y = f32[4] parameter(1)"), "2:7: its parameters must be numbered from 0"),
        (
            entry("y = f32[4] parameter(0), sharding={devices=[4]0,1,1,2}"),
            "2:7: in `mhlo.sharding`: the grid",
        ),
        (
            TOUR[..TOUR.find("ENTRY").unwrap()].into(),
            "64:2: expected an ENTRY computation, but the text ends",
        ),
    ] {
        let found = parse(&text).unwrap_err().to_string();
        assert!(found.starts_with(error), "{found} is not {error}");
    }
}

#[test]
fn integers_that_are_widened_for_a_collective_are_reduced_in_the_wider_type() {
    let text = "HloModule m, replica_count=2
        plus { a = u4[] parameter(0)  b = u4[] parameter(1)  ROOT s = u4[] add(a, b) }
        ENTRY e { x = u8[3] parameter(0)  ROOT r = u8[3] all-reduce(x), to_apply=plus }";
    let printed = hlo::parse_per_device(text).unwrap().module.to_string();
    assert!(printed.contains("stablehlo.add") && !printed.contains("ui4"), "{printed}");
}
