//! What propagation decides, on programs small enough to work out by hand.

use shardcheck_engine::propagate::{Level, Subject, annotate_rules, explain};
use shardcheck_engine::{PropagationOptions, propagate};
use shardcheck_ir::{Module, parse};

/// `T` stands for an 8x8 matrix, and `@[...]` for a sharding on the mesh.
fn program(text: &str) -> Module {
    let mut text = format!("sdy.mesh @mesh = <[\"a\"=2, \"b\"=4]>\n{text}")
        .replace(" T", " tensor<8x8xf32>")
        .replace("(T", "(tensor<8x8xf32>");
    while let Some(start) = text.find("@[") {
        let end = start + text[start..].find(']').unwrap();
        let sharding =
            format!("{{sdy.sharding = #sdy.sharding<@mesh, {}>}}", &text[start + 1..=end]);
        text.replace_range(start..=end, &sharding);
    }
    parse(&text).unwrap()
}

/// The entry function's arguments and then its results.
fn signature(text: &str, options: &PropagationOptions) -> Vec<String> {
    let module = propagate(program(text), options).unwrap();
    let layouts = shardcheck_ir::Layouts::of(&module).unwrap();
    let show = |sharding: &Option<_>| {
        sharding.as_ref().map_or("none".into(), |sharding| {
            module.show(sharding).to_string().replace("@mesh, ", "")
        })
    };
    layouts.arguments.iter().chain(&layouts.results).map(show).collect()
}

fn at(level: Level) -> PropagationOptions {
    let mut options = PropagationOptions::default();
    options.level = level;
    options
}

const DOT: &str = r#"func.func @main(%a: T, %b: T @[{"a", ?}, {"b", ?}]) -> (T @[{"a", ?}, {"b", ?}]) {
  %0 = stablehlo.dot %a, %b : (T, T) -> T
  return %0 : T
}"#;

#[test]
fn pass_through_factors_go_before_reduction_factors() {
    assert_eq!(signature(DOT, &PropagationOptions::default())[0], r#"<[{"a"}, {}]>"#);
}

#[test]
fn without_that_stage_the_reduction_factor_claims_the_axis() {
    let mut options = PropagationOptions::default();
    let mut schedule = serde_json::to_value(&options.schedule).unwrap();
    schedule["stages"]
        .as_array_mut()
        .unwrap()
        .retain(|stage| stage["name"] != "pass-through factors");
    options.schedule = serde_json::from_value(schedule).unwrap();
    assert_eq!(signature(DOT, &options)[0], r#"<[{}, {"a"}]>"#);
}

#[test]
fn a_conflict_stops_basic_propagation_and_not_aggressive() {
    let text = r#"func.func @main(%a: T @[{"a"}, {}], %b: T @[{}, {"a"}]) -> T {
      %0 = stablehlo.add %a, %b : T
      return %0 : T
    }"#;
    assert_eq!(signature(text, &at(Level::Basic))[2], "none");
    assert_eq!(signature(text, &at(Level::Aggressive))[2], r#"<[{"a"}, {}]>"#);
    let prioritised = text.replace(r#"[{"a"}, {}]"#, r#"[{"a"}p1, {}]"#);
    assert_eq!(signature(&prioritised, &at(Level::OpPriority))[2], r#"<[{"a"}, {}]>"#);
    assert_eq!(signature(&prioritised, &at(Level::UserPriority))[2], r#"<[{}, {"a"}]>"#);
}

#[test]
fn a_reshape_splits_an_axis_unless_propagation_is_conservative() {
    let text = r#"func.func @main(%a: tensor<8xf32> @[{"b"}]) -> tensor<2x4xf32> {
      %0 = stablehlo.reshape %a : (tensor<8xf32>) -> tensor<2x4xf32>
      return %0 : tensor<2x4xf32>
    }"#;
    let mut options = PropagationOptions::default();
    options.keep_open = true;
    assert_eq!(signature(text, &options)[1], r#"<[{"b":(1)2, ?}, {"b":(2)2, ?}]>"#);
    options.conservative = true;
    assert_eq!(signature(text, &options)[1], "none");
}

#[test]
fn neither_a_shared_callee_nor_a_shared_constant_ties_its_users() {
    let text = r#"func.func @main(%a: T @[{"a"}, {}], %b: T) -> (T, T) {
      %c = stablehlo.constant dense<1.0> : T
      %0 = call @add(%a, %c) : (T, T) -> T
      %1 = call @add(%b, %c) : (T, T) -> T
      return %0, %1 : T, T
    }
    func.func private @add(%a: T, %b: T) -> T {
      %0 = stablehlo.add %a, %b : T
      return %0 : T
    }"#;
    assert_eq!(
        signature(text, &PropagationOptions::default())[1..],
        ["none", r#"<[{"a"}, {}]>"#, "none"]
    );
}

#[test]
fn a_group_ties_values_that_no_op_does_even_through_a_loop() {
    let text = r#"func.func @main(%a: T @[{"a"}, {}], %b: T, %go: tensor<i1>) -> T {
      %0 = stablehlo.while(%x = %b) : T
      cond { stablehlo.return %go : tensor<i1> } do {
        sdy.sharding_group %x group_id=0 : T
        sdy.sharding_group %a group_id=0 : T
        stablehlo.return %x : T
      }
      return %0 : T
    }"#;
    assert_eq!(signature(text, &PropagationOptions::default())[..2], [r#"<[{"a"}, {}]>"#; 2]);
}

#[test]
fn a_barrier_lets_shardings_pass_one_way() {
    let text = |direction| {
        format!(
            r#"func.func @main(%a: T @[{{"a"}}, {{?}}]) -> (T @[{{?}}, {{"b"}}]) {{
              %0 = sdy.propagation_barrier %a allowed_direction={direction} : T
              return %0 : T
            }}"#
        )
    };
    assert_eq!(
        signature(&text("FORWARD"), &at(Level::Basic)),
        [r#"<[{"a"}, {}]>"#, r#"<[{"a"}, {"b"}]>"#]
    );
    assert_eq!(
        signature(&text("BACKWARD"), &at(Level::Basic)),
        [r#"<[{"a"}, {"b"}]>"#, r#"<[{}, {"b"}]>"#]
    );
}

#[test]
fn rules_are_printed_in_shardys_notation() {
    let mut module = program(DOT);
    annotate_rules(&mut module, &PropagationOptions::default());
    assert!(
        module.to_string().contains("<([i, k], [k, j])->([i, j]) {i=8, j=8, k=8} reduction={k}>")
    );
}

#[test]
fn an_explanation_has_the_chain_and_the_conflict() {
    let text = DOT.replace("-> T\n", "-> T loc(\"model.py\":7:1)\n");
    let [a] = &explain(program(&text), &PropagationOptions::default(), &Subject::Value("a".into()))
        .unwrap()[..]
    else {
        panic!()
    };
    assert_eq!(
        (&*a.axes[0].axis, a.axes[0].dimension, &*a.axes[0].annotated),
        ("\"a\"", 0, "result 0")
    );
    let last = a.axes[0].chain.last().unwrap();
    assert_eq!(
        (&*last.op, &*last.factor, last.direction, &*last.stage),
        ("stablehlo.dot", "i", "backward", "pass-through factors")
    );
    assert_eq!(last.place.to_string(), "line 3 (model.py:7)");
    let conflict = &a.conflicts[0];
    assert_eq!(
        (&*conflict.from, conflict.dimension, &*conflict.cause),
        ("%b", 1, "it already splits dimension 0")
    );
}

#[test]
fn a_concatenation_cuts_an_axis_only_to_fill_another_dimension() {
    let text = r#"func.func @main(%a: tensor<8x2xf32> @[{"b"}, {}], %b: tensor<4x2xf32> @[{}, {}]) -> tensor<12x2xf32> {
  %0 = stablehlo.concatenate %a, %b, dim = 0 : (tensor<8x2xf32>, tensor<4x2xf32>) -> tensor<12x2xf32>
  return %0 : tensor<12x2xf32>
}"#;
    let printed = propagate(program(text), &PropagationOptions::default()).unwrap().to_string();
    assert!(printed.contains(r#"[{}, {"b":(1)2}]"#), "{printed}");

    let wider = program(&text.replace("x2xf32", "x6xf32"));
    let printed = propagate(wider, &PropagationOptions::default()).unwrap().to_string();
    assert!(!printed.contains("(1)2"), "{printed}");
}

#[test]
fn a_closed_constraint_binds_an_argument_that_is_wholly_open() {
    let text = r#"func.func @main(%a: T @[{?}, {?}], %b: T @[{}, {"b"}]) -> (T, T) {
  %0 = sdy.sharding_constraint %a <@mesh, [{"a"}, {}]> : T
  %1 = stablehlo.add %a, %b : T
  return %0, %1 : T, T
}"#;
    assert_eq!(signature(text, &PropagationOptions::default())[0], r#"<[{"a"}, {}]>"#);
}
