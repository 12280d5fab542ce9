use super::*;

fn program(signature: &str, ty: &str, body: &str) -> String {
    let body = body.replace("TY", ty);
    format!(
        "func.func @main(%a: {ty} {signature}) -> ({ty} {signature}) {{\n{body}\nreturn %0 : {ty}\n}}"
    )
}

fn replicated(body: &str, edits: &[(&str, &str)]) -> Conclusion {
    let program = program("", "tensor<100000xf32>", body);
    judge(&program, &program, edits)
}

#[test]
fn an_unknown_op_is_a_function_of_its_whole_operands_and_its_attributes() {
    let body = r#"%0 = "other.op"(%a) {mode = 1 : i64} : (TY) -> TY"#;
    assert_proved(replicated(body, &[]));
    assert_open(replicated(body, &[("mode = 1", "mode = 2")]), "other.op");
    let pieces = program("", "tensor<25000xf32>", body);
    assert_open(judge(&program("SPLIT", "tensor<100000xf32>", body), &pieces, &[]), "other.op");
}

#[test]
fn a_side_effect_must_still_happen() {
    let body = "%0 = stablehlo.negate %a : TY
        stablehlo.custom_call @print(%a) {has_side_effect = true} : (TY) -> ()";
    assert_proved(replicated(body, &[]));
    assert_open(replicated(body, &[("effect = true", "effect = false")]), "is gone");
    assert_open(replicated(body, &[("@print(%a)", "@print(%0)")]), "side effects");
}

#[test]
fn a_stable_sort_must_stay_stable() {
    let sort = |is_stable: bool| {
        format!(
            r#"%0 = "stablehlo.sort"(%a) <{{dimension = 0 : i64, is_stable = {is_stable}}}> ({{
              ^bb0(%p: tensor<f32>, %q: tensor<f32>):
                %r = stablehlo.compare LT, %p, %q : (tensor<f32>, tensor<f32>) -> tensor<i1>
                stablehlo.return %r : tensor<i1>
            }}) : (TY) -> TY"#
        )
    };
    assert_proved(replicated(&sort(false), &[("false", "true")]));
    assert_open(replicated(&sort(true), &[("true", "false")]), "stablehlo.sort");
    assert_open(replicated(&sort(true), &[("LT", "GT")]), "stablehlo.sort");
}

#[test]
fn replicas_that_may_differ_are_no_proof() {
    let source = |result: &str| {
        format!(
            r#"func.func @main(%a: tensor<400000xf32> SPLIT) -> tensor<100000xf32> {{
              %0 = sdy.manual_computation(%a) in_shardings=[<@mesh, [{{"x"}}]>] out_shardings=[<@mesh, [{{}}]>] manual_axes={{"x"}} (%b: tensor<100000xf32>) {{
                %sum = ALL_REDUCE(%b, add, f32) : (tensor<100000xf32>) -> tensor<100000xf32>
                sdy.return {result} : tensor<100000xf32>
              }} : (tensor<400000xf32>) -> tensor<100000xf32>
              return %0 : tensor<100000xf32>
            }}"#
        )
    };
    let per_device =
        program("", "tensor<100000xf32>", "%0 = ALL_REDUCE(%a, add, f32) : (TY) -> TY");
    assert_proved(judge(&source("%sum"), &per_device, &[]));
    assert_open(judge(&source("%b"), &per_device, &[("return %0", "return %a")]), "replicas");
}

#[test]
fn a_collective_that_is_never_read_must_still_complete() {
    let source = program("", "tensor<100000xf32>", "%0 = stablehlo.negate %a : TY");
    let body = r#"%0 = stablehlo.negate %a : TY
        %id = stablehlo.partition_id : tensor<ui32>
        %index = stablehlo.convert %id : (tensor<ui32>) -> tensor<i32>
        %zero = stablehlo.constant dense<0> : tensor<i32>
        %unread = "stablehlo.case"(%zero) ({
          %sum = ALL_REDUCE(%a, add, f32) : (TY) -> TY
          stablehlo.return %sum : TY
        }, {
          stablehlo.return %a : TY
        }) : (tensor<i32>) -> TY"#;
    let per_device = program("", "tensor<100000xf32>", body);
    assert_proved(judge(&source, &per_device, &[]));
    assert_open(
        judge(&source, &per_device, &[("case\"(%zero)", "case\"(%index)")]),
        "some devices",
    );
    let three = [("[[0, 1, 2, 3]]> : tensor<1x4", "[[0, 1, 2]]> : tensor<1x3")];
    assert_open(judge(&source, &per_device, &three), "no group");
}

#[test]
fn pieces_of_other_types_are_no_proof() {
    let body = "%0 = stablehlo.negate %a : TY";
    let source = program("SPLIT", "tensor<100000xf32>", body);
    assert_open(judge(&source, &program("", "tensor<50000xf32>", body), &[]), "signature");
}

#[test]
fn a_reduce_precision_may_not_be_dropped() {
    let body = "%0 = stablehlo.reduce_precision %a, format = e8m7 : TY";
    assert_proved(replicated(body, &[]));
    assert_open(replicated(body, &[("return %0", "return %a")]), "not proved");
}

#[test]
fn a_difference_that_a_later_op_wipes_out_is_not_refuted() {
    for (element, wipe) in
        [("i32", "subtract"), ("i32", "xor"), ("f32", "subtract"), ("f32", "divide")]
    {
        let program = |length: usize, sharding: &str| {
            format!(
                "func.func @main(%a: tensor<{length}x{element}> {sharding}) -> tensor<{element}> {{
                  %0 = stablehlo.dot %a, %a : (tensor<{length}x{element}>, tensor<{length}x{element}>) -> tensor<{element}>
                  %1 = stablehlo.{wipe} %0, %0 : tensor<{element}>
                  return %1 : tensor<{element}>
                }}"
            )
        };
        let conclusion = judge(&program(400000, "SPLIT"), &program(100000, ""), &[]);
        assert!(
            !matches!(conclusion, shardcheck_prover::Conclusion::Refuted(_)),
            "{wipe}: {conclusion:?}"
        );
    }
}

#[test]
fn a_reduce_precision_flushes_what_a_narrow_type_keeps() {
    let body = "%narrow = stablehlo.convert %a : (TY) -> tensor<100000xf8E5M2>
        %0 = stablehlo.convert %narrow : (tensor<100000xf8E5M2>) -> TY";
    let reduced = |format: &str| {
        let op =
            format!("%1 = stablehlo.reduce_precision %0, format = {format} : tensor<100000xf32>");
        replicated(body, &[("return %0", &format!("{op}\nreturn %1"))])
    };
    assert_proved(reduced("e8m10"));
    assert_open(reduced("e5m10"), "reduce_precision");
}

#[test]
fn the_operand_of_a_function_keeps_its_precision() {
    let body = "%narrow = stablehlo.convert %a : (TY) -> tensor<100000xbf16>
        %rounded = stablehlo.convert %narrow : (tensor<100000xbf16>) -> TY
        %0 = stablehlo.tanh %a : TY";
    assert_open(replicated(body, &[("tanh %a", "tanh %rounded")]), "precision");
}

#[test]
fn only_a_maximum_with_a_natural_number_is_its_own_magnitude() {
    let without_abs = |floor: &str| {
        let body = format!(
            "%floor = stablehlo.constant dense<{floor}> : TY
            %raised = stablehlo.maximum %a, %floor : TY
            %0 = stablehlo.abs %raised : TY"
        );
        replicated(&body, &[("return %0", "return %raised")])
    };
    assert_proved(without_abs("0.0"));
    assert_ne!(without_abs("-1.0"), Conclusion::Proved);
}

#[test]
fn a_side_effect_that_may_not_happen_once_is_no_proof() {
    let print = "stablehlo.custom_call @print(%a) {has_side_effect = true} : (TY) -> ()";
    let program = |body: &str| {
        format!("func.func @main(%a: TY, %p: tensor<i1>) -> TY {{\n{body}\nreturn %a : TY\n}}")
            .replace("TY", "tensor<8xf32>")
    };
    let looped = |condition: &str, body: &str| {
        format!(
            "%0 = stablehlo.while(%q = %p) : tensor<i1>
              cond {{ {condition}\nstablehlo.return %q : tensor<i1> }}
              do {{ {body}\n%n = stablehlo.not %q : tensor<i1>\nstablehlo.return %n : tensor<i1> }}"
        )
    };
    let branch = format!(
        r#""stablehlo.if"(%p) ({{ {print}
          "stablehlo.return"() : () -> () }}, {{ "stablehlo.return"() : () -> () }}) : (tensor<i1>) -> ()"#
    );
    assert_open(judge(&program(print), &program(&branch), &[]), "depends on data");
    for body in [looped(print, ""), looped("", print)] {
        assert_ne!(judge(&program(&body), &program(&body), &[]), Conclusion::Proved);
    }
}
