//! Faults that only inputs made for the programs can show.

use shardcheck_oracle::Fault;

use crate::{agrees, all_reduce, elementwise, is_inconclusive, is_wrong, judge};

/// `%x` itself, or `otherwise` of it where `test` of `%n` gives a true `%p`.
fn branching(test: &str, otherwise: &str) -> String {
    format!(
        r#"(%x: <f32>, %n: <i32>) -> <f32> {{ {test}
        %0 = "$if"(%p) ({{ %r = ${otherwise} %x : <f32>
$return %r : <f32> }}, {{ $return %x : <f32> }}) : (<i1>) -> <f32>
        return %0 : <f32> }}"#
    )
}

#[test]
fn a_constant_is_reached_through_the_arithmetic_before_it() {
    let test = "%a = $constant dense<37> : <i32>\n%b = $constant dense<5000> : <i32>\n%c = $constant dense<411> : <i32>
        %s = $subtract %n, %b : <i32>\n%q = $divide %s, %a : <i32>
        %p = $compare EQ, %q, %c : (<i32>, <i32>) -> <i1>";
    agrees(&branching(test, "negate"), &branching(test, "negate"));
    is_wrong(&branching(test, "negate"), &branching(test, "tanh"));
}

#[test]
fn a_branch_that_no_input_enters_is_not_passed() {
    let test = "%c = $constant dense<1522756> : <i32>\n%s = $multiply %n, %n : <i32>
        %p = $compare EQ, %s, %c : (<i32>, <i32>) -> <i1>";
    let causes = is_inconclusive(judge(&branching(test, "negate"), &branching(test, "tanh")));
    assert!(causes.starts_with("stablehlo.if has a region that no input entered"), "{causes}");
}

#[test]
fn an_operand_that_no_input_chooses_must_still_be_computed() {
    let choosing = |op: &str| {
        format!(
            "(%x: <f32>, %n: <i32>) -> <f32> {{
            %c = $constant dense<1522756> : <i32>\n%s = $multiply %n, %n : <i32>
            %p = $compare EQ, %s, %c : (<i32>, <i32>) -> <i1>\n%r = ${op} %x, %x : <f32>
            %0 = $select %p, %r, %x : <i1>, <f32>\nreturn %0 : <f32> }}"
        )
    };
    agrees(&choosing("add"), &choosing("add"));
    let causes = is_inconclusive(judge(&choosing("add"), &choosing("multiply")));
    assert!(causes.contains("no input that made its predicate true"), "{causes}");
}

#[test]
fn a_far_threshold_is_tried_on_both_sides_and_on_itself() {
    let cut = |direction: &str| {
        elementwise(&format!(
            "%c = $constant dense<777.0> : T\n%n = $negate %a : T
            %p = $compare {direction}, %n, %c : (T, T) -> <4xi1>\n%0 = $select %p, %a, %c : <4xi1>, T"
        ))
    };
    assert_eq!(is_wrong(&cut("LT"), &cut("LE")).actual, "-777.0");
}

#[test]
fn a_minimum_that_skips_the_first_of_a_long_shard_is_found() {
    let least = |ty: &str| {
        format!("%z = $constant dense<0x7F800000> : <f32>
        %part = $reduce(%s init: %z) applies $minimum across dimensions = [0] : (<{ty}xf32>, <f32>) -> <f32>")
    };
    let global = format!(
        r#"(%s: <2000xf32> @[{{"x", "y"}}];) -> <f32> {{ {}
return %part : <f32> }}"#,
        least("2000")
    );
    let from = |start: usize| {
        let length = 500 - start;
        format!(
            "(%a: <500xf32>) -> <f32> {{ %s = $slice %a [{start}:500] : (<500xf32>) -> <{length}xf32>
            {}\n{}\nreturn %all : <f32> }}",
            least(&length.to_string()),
            all_reduce("minimum", "[[0, 1, 2, 3]]", "f32")
        )
    };
    agrees(&global, &from(0));
    assert!(is_wrong(&global, &from(1)).round.starts_with("a peak at index"));
}

#[test]
fn a_guard_far_below_rounding_is_missed_on_zeros() {
    let log = |guard: &str| {
        elementwise(&format!("%s = $multiply %a, %a : T\n%e = $constant dense<{guard}> : T\n%g = $add %s, %e : T\n%0 = $log %g : T"))
            .replace("<4x", "<512x")
    };
    is_wrong(&log("1.0e-30"), &log("0.0"));
}

#[test]
fn a_promise_that_only_the_devices_make_and_break_is_a_finding() {
    let gather = |sorted: bool| {
        format!(
            r#"(%a: <9xf32>, %i: <6x1xi32>) -> (<6xf32> {{jax.result_info = "result['rows']"}}) {{
            %0 = "$gather"(%a, %i) <{{dimension_numbers = #$gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>,
              indices_are_sorted = {sorted}, slice_sizes = array<i64: 1>}}> : (<9xf32>, <6x1xi32>) -> <6xf32>
            return %0 : <6xf32> }}"#
        )
    };
    agrees(&gather(true), &gather(false));
    let witness = is_wrong(&gather(false), &gather(true));
    assert_eq!((witness.fault, witness.name.as_deref()), (Fault::Promise, Some("result['rows']")));
    assert!(witness.cause.unwrap().message.contains("stablehlo.gather"));
}

#[test]
fn a_witness_holds_small_whole_numbers() {
    for ty in ["f32", "i64"] {
        let [sum, difference] = ["add", "subtract"]
            .map(|op| elementwise(&format!("%0 = ${op} %a, %a : T")).replace("f32", ty));
        let expected: f64 = is_wrong(&sum, &difference).expected.parse().unwrap();
        assert!(expected.fract() == 0.0 && expected.abs() < 20.0, "{expected}");
    }
}
