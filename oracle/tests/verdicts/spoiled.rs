//! Kinds of spoiled partition that no single probe shows.

use shardcheck_oracle::Fault;

use crate::{agrees, all_reduce, elementwise, is_inconclusive, is_wrong, judge};

#[test]
fn a_long_reduction_of_integers_does_not_drown_a_lost_all_reduce() {
    for (op, identity) in [("or", 0), ("and", -1), ("multiply", 1)] {
        let reduce = |argument: &str, length: usize, rest: &str, result: &str| {
            format!(
                "(%a: <{length}xi32> {argument}) -> <i32> {{ %i = $constant dense<{identity}> : <i32>
                %part = $reduce(%a init: %i) applies ${op} across dimensions = [0]
                  : (<{length}xi32>, <i32>) -> <i32>
                {rest}\nreturn {result} : <i32> }}"
            )
        };
        let global = reduce(r#"@[{"x", "y"}];"#, 2048, "", "%part");
        let joined = all_reduce(op, "[[0, 1, 2, 3]]", "f32").replace("f32", "i32");
        agrees(&global, &reduce("", 512, &joined, "%all"));
        is_wrong(&global, &reduce("", 512, "", "%part"));
    }
}

#[test]
fn a_large_number_is_no_infinity() {
    let maximum = |initial: &str| {
        format!(
            "(%a: <64xf32>) -> <f32> {{ %i = $constant dense<{initial}> : <f32>
            %0 = $reduce(%a init: %i) applies $maximum across dimensions = [0]
              : (<64xf32>, <f32>) -> <f32>
            return %0 : <f32> }}"
        )
    };
    is_wrong(&maximum("0xFF800000"), &maximum("-1.0e9"));
}

#[test]
fn a_nan_reaches_a_small_part_of_a_long_argument() {
    let slice = |rest: &str, result: &str| {
        format!(
            "(%a: <1024xf32>) -> <2xf32> {{ %s = $slice %a [700:702] : (<1024xf32>) -> <2xf32>
            {rest}\nreturn {result} : <2xf32> }}"
        )
    };
    let cleaned = "%p = $compare EQ, %s, %s : (<2xf32>, <2xf32>) -> <2xi1>
        %z = $constant dense<0.0> : <2xf32>\n%0 = $select %p, %s, %z : <2xi1>, <2xf32>";
    is_wrong(&slice("", "%s"), &slice(cleaned, "%0"));
}

#[test]
fn large_integers_reach_every_branch() {
    let branching = |sent_as: &str| {
        format!(
            r#"(%a: <4xi32>, %p: <i1>, %q: <i1>) -> <4xi32> {{
            %0 = "$if"(%p) ({{
              %1 = "$if"(%q) ({{ $return %a : <4xi32> }}, {{
                %sent = $convert %a : (<4xi32>) -> <4x{sent_as}>
                %back = $convert %sent : (<4x{sent_as}>) -> <4xi32>
                $return %back : <4xi32> }}) : (<i1>) -> <4xi32>
              $return %1 : <4xi32> }}, {{ $return %a : <4xi32> }}) : (<i1>) -> <4xi32>
            return %0 : <4xi32> }}"#
        )
    };
    agrees(&branching("i32"), &branching("i64"));
    is_wrong(&branching("i32"), &branching("i16"));
}

#[test]
fn an_index_keeps_its_high_bits() {
    let lookup = |sent_as: &str| {
        format!(
            "(%a: <8xf32>, %i: <i32>) -> <1xf32> {{ %j = $convert %i : (<i32>) -> <{sent_as}>
            %0 = $dynamic_slice %a, %j, sizes = [1] : (<8xf32>, <{sent_as}>) -> <1xf32>
            return %0 : <1xf32> }}"
        )
    };
    is_wrong(&lookup("i32"), &lookup("i16"));
}

#[test]
fn a_scatter_of_several_operands_meets_equal_indices() {
    let scatter = |unique: bool| {
        format!(
            r#"(%a: <16xi32>, %i: <4x1xi32>, %u: <4xi32>) -> (<16xi32>, <16xi32>) {{
            %0:2 = "$scatter"(%a, %a, %i, %u, %u) <{{unique_indices = {unique},
              scatter_dimension_numbers = #$scatter<inserted_window_dims = [0],
                scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}}> ({{
            ^bb0(%l: <i32>, %m: <i32>, %r: <i32>, %s: <i32>):
              %sum = $add %l, %r : <i32>
              %most = $maximum %m, %s : <i32>
              $return %sum, %most : <i32>, <i32>
            }}) : (<16xi32>, <16xi32>, <4x1xi32>, <4xi32>, <4xi32>) -> (<16xi32>, <16xi32>)
            return %0#0, %0#1 : <16xi32>, <16xi32> }}"#
        )
    };
    agrees(&scatter(false), &scatter(false));
    assert_eq!(is_wrong(&scatter(false), &scatter(true)).fault, Fault::Promise);
}

#[test]
fn an_aim_passes_through_the_complement_of_an_unsigned_number() {
    let complement = |rest: &str, result: &str| {
        format!(
            "(%a: <2xui32>) -> <2xui32> {{ %n = $not %a : <2xui32>
            {rest}\nreturn {result} : <2xui32> }}"
        )
    };
    let skipped = "%c = $constant dense<777> : <2xui32>
        %p = $compare NE, %n, %c : (<2xui32>, <2xui32>) -> <2xi1>
        %0 = $select %p, %n, %a : <2xi1>, <2xui32>";
    is_wrong(&complement("", "%n"), &complement(skipped, "%0"));
}

#[test]
fn a_solve_does_not_excuse_a_lost_nan() {
    let solve = |of: &str| {
        format!(
            r#"(%a: <2x2xf32>, %b: <2x2xf32>) -> <2x2xf32> {{
            %zero = $constant dense<0.0> : <2x2xf32>
            %p = $compare EQ, %b, %b : (<2x2xf32>, <2x2xf32>) -> <2x2xi1>
            %numbers = $select %p, %b, %zero : <2x2xi1>, <2x2xf32>
            %0 = "$triangular_solve"(%a, {of}) <{{left_side = true, lower = true, unit_diagonal = false,
              transpose_a = #stablehlo<transpose NO_TRANSPOSE>}}> : (<2x2xf32>, <2x2xf32>) -> <2x2xf32>
            return %0 : <2x2xf32> }}"#
        )
    };
    assert_eq!(is_wrong(&solve("%b"), &solve("%numbers")).expected, "NaN");
}

#[test]
fn a_ragged_dot_may_become_a_masked_one() {
    let head = "(%a: <2x2xf32>, %w: <2x2x1xf32>) -> <2x1xf32> {";
    let ragged = r#"%sizes = $constant dense<1> : <2xi32>
        %0 = "chlo.ragged_dot"(%a, %w, %sizes) {ragged_dot_dimension_numbers = #chlo.ragged_dot<lhs_contracting_dimensions = [1],
          rhs_contracting_dimensions = [1], lhs_ragged_dimensions = [0], rhs_group_dimensions = [0]>}
          : (<2x2xf32>, <2x2x1xf32>, <2xi32>) -> <2x1xf32>"#;
    let masked = |other: &str| {
        format!(
            "%all = $broadcast_in_dim %a, dims = [0, 2] : (<2x2xf32>) -> <2x2x2xf32>
            %row = $iota dim = 0 : <2x2x2xi32>\n%group = $iota dim = 1 : <2x2x2xi32>
            %p = $compare EQ, %row, %group : (<2x2x2xi32>, <2x2x2xi32>) -> <2x2x2xi1>
            %other = $constant dense<{other}> : <2x2x2xf32>
            %own = $select %p, %all, %other : <2x2x2xi1>, <2x2x2xf32>
            %0 = $dot_general %own, %w, contracting_dims = [1, 2] x [0, 1] : (<2x2x2xf32>, <2x2x1xf32>) -> <2x1xf32>"
        )
    };
    let program =
        |ops: &str| format!("{head}\n{ops}\n%1 = $tanh %0 : <2x1xf32>\nreturn %1 : <2x1xf32> }}");
    agrees(&program(ragged), &program(&masked("0.0")));
    is_wrong(&program(ragged), &program(&masked("1.0")));
}

#[test]
fn a_promise_of_constant_indices_is_checked() {
    let gather = |sorted: bool| {
        format!(
            r#"(%a: <4xf32>) -> <2xf32> {{ %i = $constant dense<[[3], [1]]> : <2x1xi32>
            %0 = "$gather"(%a, %i) <{{indices_are_sorted = {sorted}, slice_sizes = array<i64: 1>,
              dimension_numbers = #$gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>}}>
              : (<4xf32>, <2x1xi32>) -> <2xf32>
            return %0 : <2xf32> }}"#
        )
    };
    agrees(&gather(false), &gather(false));
    assert_eq!(is_wrong(&gather(false), &gather(true)).fault, Fault::Promise);
}

#[test]
fn a_divisor_that_cancels_may_be_zero() {
    let square = elementwise("%0 = $multiply %a, %a : T");
    let cube_over = elementwise(
        "%s = $multiply %a, %a : T\n%c = $multiply %s, %a : T\n%0 = $divide %c, %a : T",
    );
    assert_eq!(is_wrong(&square, &cube_over).actual, "NaN");
}

#[test]
fn a_nan_reaches_a_sort_behind_two_branches() {
    let sort = |order: &str| {
        format!(
            r#"(%a: <2x12xf32>, %p: <i1>, %i: <i32>) -> <1x12xf32> {{
            %first = $slice %a [0:1, 0:12] : (<2x12xf32>) -> <1x12xf32>
            %0 = "$if"(%p) ({{ $return %first : <1x12xf32> }}, {{
              %1 = "$case"(%i) ({{ $return %first : <1x12xf32> }}, {{
                %s = "$sort"(%a) <{{dimension = 0 : i64, is_stable = true}}> ({{
                ^bb0(%l: <f32>, %r: <f32>):
                  %c = $compare GT, %l, %r, {order} : (<f32>, <f32>) -> <i1>
                  $return %c : <i1>
                }}) : (<2x12xf32>) -> <2x12xf32>
                %top = $slice %s [0:1, 0:12] : (<2x12xf32>) -> <1x12xf32>
                $return %top : <1x12xf32>
              }}, {{ $return %first : <1x12xf32> }}) : (<i32>) -> <1x12xf32>
              $return %1 : <1x12xf32>
            }}) : (<i1>) -> <1x12xf32>
            return %0 : <1x12xf32> }}"#
        )
    };
    is_wrong(&sort("TOTALORDER"), &sort("FLOAT"));
}

#[test]
fn an_integer_is_not_sent_as_a_float_because_another_came_from_one() {
    let sent = |sent_as: &str| {
        format!(
            "(%a: <4xf32>, %i: <4xi32>) -> <8xi32> {{ %t = $convert %a : (<4xf32>) -> <4xi32>
            %all = $concatenate %t, %i, dim = 0 : (<4xi32>, <4xi32>) -> <8xi32>
            %sent = $convert %all : (<8xi32>) -> <8x{sent_as}>
            %back = $convert %sent : (<8x{sent_as}>) -> <8xi32>
            return %back : <8xi32> }}"
        )
    };
    agrees(&sent("f32"), &sent("f32"));
    assert_eq!(is_wrong(&sent("i32"), &sent("f32")).fault, Fault::Precision);
}

#[test]
fn a_test_for_equality_does_not_hide_its_operand() {
    let chosen = |op: &str| {
        format!(
            "(%a: <4xf32>, %b: <4xf32>, %c: <4xf32>) -> <4xf32> {{ %s = ${op} %a : <4xf32>
            %p = $compare EQ, %s, %b : (<4xf32>, <4xf32>) -> <4xi1>
            %0 = $select %p, %b, %c : <4xi1>, <4xf32>
            return %0 : <4xf32> }}"
        )
    };
    agrees(&chosen("sine"), &chosen("sine"));
    let causes = is_inconclusive(judge(&chosen("sine"), &chosen("tan")));
    assert!(causes.contains("tests another number for equality"), "{causes}");
}

#[test]
fn a_result_does_not_rest_on_how_often_an_initial_value_counts() {
    let is_not_zero = |initial: i32| {
        format!(
            "(%a: <4xi1>) -> <i1> {{ %i = $constant dense<{initial}> : <i32>
            %one = $constant dense<1> : <4xi32>\n%two = $constant dense<2> : <4xi32>
            %terms = $select %a, %one, %two : <4xi1>, <4xi32>
            %sum = $reduce(%terms init: %i) applies $add across dimensions = [0]
              : (<4xi32>, <i32>) -> <i32>
            %0 = $convert %sum : (<i32>) -> <i1>
            return %0 : <i1> }}"
        )
    };
    let causes = is_inconclusive(judge(&is_not_zero(0), &is_not_zero(-2)));
    assert!(causes.contains("initial value is not the identity"), "{causes}");
}
