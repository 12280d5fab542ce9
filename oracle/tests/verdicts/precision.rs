//! The types that a value may pass through.

use shardcheck_oracle::{Arithmetic, Fault, Judgement};

use crate::{agrees, all_reduce, elementwise, is_inconclusive, is_wrong, judge, judge_on};

/// `%a` converted to each of the types, and back.
fn through(own: &str, types: &[&str]) -> String {
    let all = [&[own], types, &[own]].concat();
    let step = |at: usize| {
        format!("%x{at} = $convert %x{} : (<16x{}>) -> <16x{}>\n", at - 1, all[at - 1], all[at])
    };
    let steps: String = (1..all.len()).map(step).collect();
    format!("(%x0: <16x{own}>) -> <16x{own}> {{ {steps}return %x{} : <16x{own}> }}", all.len() - 1)
}

#[test]
fn precision_is_lost_in_a_type_narrower_than_the_sources() {
    let is_lost =
        |global: &str, per_device: &str| is_wrong(global, per_device).fault == Fault::Precision;
    let with_bf16 =
        through("f32", &[]).replace("return", "%unused = $constant dense<1.0> : <bf16>\nreturn");
    assert!(is_lost(&with_bf16, &through("f32", &["bf16"])));
    assert!(is_lost(&through("i32", &[]), &through("i32", &["f32"])));
    agrees(&through("i32", &[]), &through("i32", &["f64"]));
    agrees(&through("f32", &["bf16"]), &through("f32", &[]));
    assert_eq!(
        is_wrong(&through("f32", &["bf16"]), &through("f32", &["f16"]))
            .actual
            .trim_start_matches('-'),
        "inf"
    );

    let on = |value| judge_on(&through("f32", &[]), &through("f32", &["f16"]), &[value; 16]);
    assert!(matches!(on(0.5), Judgement::Agree(_)));
    for lost in [0.1, 1e6] {
        assert!(matches!(on(lost), Judgement::Wrong(witness) if witness.fault == Fault::Precision));
    }
}

#[test]
fn an_overflow_that_depends_on_the_order_of_a_sum_is_no_fault() {
    let sum = |first: &str, second: &str| {
        elementwise(&format!(
            "%h = $convert %a : (T) -> <4xf16>\n%n = $negate %h : <4xf16>
            %s = $add %h, {first} : <4xf16>\n%t = $add %s, {second} : <4xf16>
            %0 = $convert %t : (<4xf16>) -> T"
        ))
    };
    let safe = sum("%n", "%h");
    let overflowing = sum("%h", "%n");
    let input = [1.0, 2.0, 3.0, 40000.0];
    assert!(matches!(judge_on(&safe, &overflowing, &input), Judgement::Agree(_)));
    assert!(matches!(judge_on(&overflowing, &safe, &input), Judgement::Agree(_)));
}

#[test]
fn neither_half_type_holds_the_other() {
    for (own, other) in [("f16", "bf16"), ("bf16", "f16")] {
        let witness = is_wrong(&through(own, &[]), &through(own, &[other]));
        assert_eq!(witness.fault, Fault::Precision);
        assert!(witness.cause.unwrap().message.contains("stablehlo.convert keeps fewer digits"));
    }
}

/// A product of bf16 matrices that is summed in f32, and then given as `result`.
fn product(result: &str, sent_as: Option<&str>) -> String {
    let (arguments, depth) = match sent_as {
        None => (r#"%a: <2x16xbf16> @[{}, {"x", "y"}];, %b: <16x2xbf16> @[{"x", "y"}, {}];"#, 16),
        Some(_) => ("%a: <2x4xbf16>, %b: <4x2xbf16>", 4),
    };
    let sum = match sent_as {
        None => "%all = $reshape %p : (<2x2xf32>) -> <2x2xf32>".to_owned(),
        Some(ty) => format!(
            "%n = $convert %p : (<2x2xf32>) -> <2x2x{ty}>\n%part = $convert %n : (<2x2x{ty}>) -> <2x2xf32>\n{}",
            all_reduce("add", "[[0, 1, 2, 3]]", "2x2xf32")
        ),
    };
    format!(
        "({arguments}) -> <2x2x{result}> {{
        %p = $dot_general %a, %b, contracting_dims = [1] x [0] : (<2x{depth}xbf16>, <{depth}x2xbf16>) -> <2x2xf32>
        {sum}
        %0 = $convert %all : (<2x2xf32>) -> <2x2x{result}>
        return %0 : <2x2x{result}> }}"
    )
}

#[test]
fn a_partial_sum_may_be_as_narrow_as_the_whole_and_no_narrower() {
    agrees(&product("bf16", None), &product("bf16", Some("bf16")));
    agrees(&product("f32", None), &product("f32", Some("f32")));
    let witness = is_wrong(&product("f32", None), &product("f32", Some("bf16")));
    assert_eq!(witness.fault, Fault::Precision);
    assert_eq!(witness.first_divergence.unwrap().op, "stablehlo.dot_general");
}

#[test]
fn a_value_that_is_narrowed_for_one_use_stays_wide_for_another() {
    let step = |weight: &str| {
        elementwise(&format!(
            "%h = $convert %a : (T) -> <4xbf16>\n%g = $tanh %h : <4xbf16>
            %wide = $convert %g : (<4xbf16>) -> T\n%back = $convert %h : (<4xbf16>) -> T
            %0 = $subtract {weight}, %wide : T"
        ))
    };
    agrees(&step("%back"), &step("%a"));
    assert_eq!(is_wrong(&step("%a"), &step("%back")).fault, Fault::Precision);
}

#[test]
fn a_long_sum_may_not_run_in_the_type_of_its_rounded_result() {
    let sum = |ty: &str| {
        format!(
            "(%a: <512xbf16>) -> <bf16> {{
            %w = $convert %a : (<512xbf16>) -> <512x{ty}>\n%z = $constant dense<0.0> : <{ty}>
            %s = $reduce(%w init: %z) applies $add across dimensions = [0] : (<512x{ty}>, <{ty}>) -> <{ty}>
            %0 = $convert %s : (<{ty}>) -> <bf16>\nreturn %0 : <bf16> }}"
        )
    };
    agrees(&sum("bf16"), &sum("f32"));
    assert_eq!(is_wrong(&sum("f32"), &sum("bf16")).fault, Fault::Precision);
}

#[test]
fn a_dot_keeps_its_precision() {
    let dot = |precision: &str| {
        format!(
            "(%a: <4x4xf32>) -> <4x4xf32> {{
            %0 = $dot_general %a, %a, contracting_dims = [1] x [0], precision = [{precision}, {precision}] : (<4x4xf32>, <4x4xf32>) -> <4x4xf32>
            return %0 : <4x4xf32> }}"
        )
    };
    agrees(&dot("DEFAULT"), &dot("HIGHEST"));
    assert_eq!(is_wrong(&dot("HIGHEST"), &dot("HIGH")).fault, Fault::Precision);
}

#[test]
fn an_index_does_not_fit_the_type_of_its_key() {
    let program = |trip: &str| {
        format!(
            "(%a: <600xbf16>) -> <600xi32> {{
            %z = $constant dense<0.0> : <600xbf16>\n%i = $iota dim = 0 : <600xi32>\n%n = $negate %i : <600xi32>
            %p = $compare GT, %a, %z : (<600xbf16>, <600xbf16>) -> <600xi1>
            %s = $select %p, %i, %n : <600xi1>, <600xi32>
            %t = $convert %s : (<600xi32>) -> <600x{trip}>\n%0 = $convert %t : (<600x{trip}>) -> <600xi32>
            return %0 : <600xi32> }}"
        )
    };
    agrees(&program("i32"), &program("f16"));
    assert_eq!(is_wrong(&program("i32"), &program("bf16")).fault, Fault::Precision);
}

#[test]
fn bits_and_reduced_precision_are_ways_to_hold_a_value() {
    let tanh = |ops: &str| elementwise(&format!("%t = $tanh %a : T\n{ops}"));
    let as_bits = |op: &str| {
        tanh(&format!(
            "%b = $bitcast_convert %t : (T) -> <4xui32>\n%r = {op} : <4xui32>\n%0 = $bitcast_convert %r : (<4xui32>) -> T"
        ))
    };
    let reversed = tanh("%0 = $reverse %t, dims = [0] : T");
    agrees(&reversed, &as_bits("$reverse %b, dims = [0]"));
    is_wrong(&reversed, &as_bits("$not %b"));

    let converted = tanh("%h = $convert %t : (T) -> <4xf16>\n%0 = $convert %h : (<4xf16>) -> T");
    let reduced = |format: &str| tanh(&format!("%0 = $reduce_precision %t, format = {format} : T"));
    agrees(&converted, &reduced("e5m10"));
    assert_eq!(is_wrong(&converted, &reduced("e5m9")).fault, Fault::Precision);
    is_wrong(&reduced("e5m10"), &tanh("%0 = $reshape %t : (T) -> T"));
}

#[test]
fn a_weight_may_be_narrow_on_the_way_to_its_own_update() {
    let step = |scaled: &str| {
        elementwise(&format!(
            "%h = $convert %a : (T) -> <4xbf16>\n%g = $tanh %h : <4xbf16>\n%w = $convert %g : (<4xbf16>) -> T
            %rate = $constant dense<[0.0, 1.0, 1.0, 1.0]> : T\n{scaled}
            %u = $multiply %s, %rate : T\n%0 = $add %a, %u : T"
        ))
    };
    agrees(
        &step("%c = $constant dense<3.0> : T\n%s = $divide %w, %c : T"),
        &step("%c = $constant dense<0.333333343> : T\n%s = $multiply %w, %c : T"),
    );
}

#[test]
fn adding_zero_makes_a_value_no_wider() {
    let through = |operand: &str| {
        elementwise(&format!(
            "%h = $convert %a : (T) -> <4xbf16>\n%w = $convert %h : (<4xbf16>) -> T
            %z = $constant dense<0.0> : T\n%s = $subtract %w, %z : T\n%0 = $tanh {operand} : T"
        ))
    };
    agrees(&through("%s"), &through("%w"));
}

#[test]
fn a_loss_that_no_input_shows_is_not_passed() {
    let sign = |ty: &str| {
        elementwise(&format!(
            "%t = $cosine %a : T\n%h = $convert %t : (T) -> <4x{ty}>\n%w = $convert %h : (<4x{ty}>) -> T
            %c = $constant dense<-2.0> : T\n%p = $compare GT, %w, %c : (T, T) -> <4xi1>
            %0 = $select %p, %a, %c : <4xi1>, T"
        ))
    };
    assert!(is_inconclusive(judge(&sign("f32"), &sign("bf16"))).contains("keeps less than"));
}

#[test]
fn a_dot_of_short_operands_needs_no_precision() {
    let dot = |ty: &str| {
        format!(
            "(%a: <4x4xbf16>) -> <4x4xf32> {{ %w = $convert %a : (<4x4xbf16>) -> <4x4x{ty}>
            %0 = $dot_general %w, %w, contracting_dims = [1] x [0] : (<4x4x{ty}>, <4x4x{ty}>) -> <4x4xf32>
            %1 = $dot_general %0, %0, contracting_dims = [1] x [0] : (<4x4xf32>, <4x4xf32>) -> <4x4xf32>
            return %1 : <4x4xf32> }}"
        )
    };
    assert!(!agrees(&dot("bf16"), &dot("f32")).arithmetics.contains(&Arithmetic::AsWritten));
}

#[test]
fn a_product_that_is_zero_in_the_field_keeps_its_own_type() {
    let program = |sum: &str| {
        elementwise(&format!(
            "%h = $convert %a : (T) -> <4xbf16>
            %m = $subtract %h, %h : <4xbf16>\n%p = $multiply %h, %m : <4xbf16>
            %w = $convert %h : (<4xbf16>) -> T\n%q = $convert %p : (<4xbf16>) -> T
            %r = $multiply %w, %q : T\n%s = $multiply %a, %a : T\n%t = $add {sum} : T
            %0 = $multiply %t, %a : T"
        ))
    };
    agrees(&program("%s, %r"), &program("%r, %s"));
}

#[test]
fn a_constant_may_pass_through_a_narrower_type_only_if_it_fits() {
    let scaled = |value: &str, through: &str| {
        elementwise(&format!(
            "%c = $constant dense<{value}> : T
            %narrow = $convert %c : (T) -> <4x{through}>
            %back = $convert %narrow : (<4x{through}>) -> T
            %0 = $multiply %a, %back : T"
        ))
    };
    let witness = is_wrong(&scaled("1.003", "f32"), &scaled("1.003", "bf16"));
    assert_eq!(witness.fault, Fault::Precision);
    agrees(&scaled("1.5", "f32"), &scaled("1.5", "bf16"));
    agrees(&scaled("1.003", "bf16"), &scaled("1.003", "bf16"));
}
