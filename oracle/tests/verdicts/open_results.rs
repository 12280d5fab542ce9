//! What the specification leaves open is neither a fault nor an agreement.

use shardcheck_oracle::Judgement;

use crate::{agrees, is_wrong, judge};

fn is_open(program: &str, cause: &str) {
    let Judgement::Inconclusive(causes) = judge(program, program) else { panic!("{cause}") };
    assert!(causes.iter().any(|found| found.message.contains(cause)), "{causes:?}");
}

fn reduce(op: &str, init: &str) -> String {
    format!(
        "(%a: <6xi32>, %given: <i32>) -> <i32> {{
        %five = $constant dense<5> : <i32>
        %zero = $constant dense<0> : <i32>
        %0 = $reduce(%a init: {init}) across dimensions = [0] : (<6xi32>, <i32>) -> <i32>
          reducer(%l: <i32>, %r: <i32>) {{
            %1 = ${op} %l, %r : <i32>
            $return %1 : <i32>
          }}
        return %0 : <i32> }}"
    )
}

#[test]
fn a_reduction_needs_an_identity_and_is_given_one() {
    is_open(&reduce("add", "%five"), "initial value");
    for program in [reduce("multiply", "%given"), reduce("maximum", "%five")] {
        agrees(&program, &program);
    }
}

#[test]
fn constant_division_by_zero_and_results_of_nan_are_no_evidence() {
    let by_zero = |ty: &str, zero: &str, op: &str| {
        format!(
            "(%a: <3x{ty}>) -> <3x{ty}> {{ %z = $constant dense<{zero}> : <3x{ty}>\n%0 = ${op} %a, %z : <3x{ty}>\nreturn %0 : <3x{ty}> }}"
        )
    };
    is_open(&by_zero("i32", "0", "divide"), "division by zero");
    is_open(&by_zero("f32", "0x7FC00000", "add"), "NaN");
}

fn scatter(indices: &str, promise: &str, returned: &str) -> String {
    format!(
        r#"(%a: <8xf32>, %given: <4x1xi32>, %u: <4xf32>) -> <8xf32> {{
        %same = $constant dense<2> : <4x1xi32>
        %0 = "$scatter"(%a, {indices}, %u) <{{{promise} scatter_dimension_numbers = #$scatter<inserted_window_dims = [0],
            scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}}> ({{
        ^bb0(%old: <f32>, %new: <f32>):
          %sum = $add %old, %new : <f32>
          $return {returned} : <f32>
        }}) : (<8xf32>, <4x1xi32>, <4xf32>) -> <8xf32>
        return %0 : <8xf32> }}"#
    )
}

#[test]
fn drawn_indices_keep_their_promises_and_constant_ones_may_not() {
    let promised = scatter("%given", "unique_indices = true, indices_are_sorted = true,", "%sum");
    agrees(&promised, &promised);
    is_wrong(&promised, &scatter("%given", "", "%new"));
    is_open(&scatter("%same", "unique_indices = true,", "%sum"), "promise");
    is_open(&scatter("%same", "", "%new"), "order of its operands");
}

#[test]
fn ties_matter_only_in_a_stable_sort() {
    let argsort = |stable: bool, direction: &str| {
        format!(
            r#"(%a: <16xf32>) -> <16xi32> {{
            %i = $iota dim = 0 : <16xi32>
            %0:2 = "$sort"(%a, %i) <{{dimension = 0 : i64, is_stable = {stable}}}> ({{
            ^bb0(%l: <f32>, %r: <f32>, %li: <i32>, %ri: <i32>):
              %1 = $compare {direction}, %l, %r, TOTALORDER : (<f32>, <f32>) -> <i1>
              $return %1 : <i1>
            }}) : (<16xf32>, <16xi32>) -> (<16xf32>, <16xi32>)
            return %0#1 : <16xi32> }}"#
        )
    };
    agrees(&argsort(false, "LT"), &argsort(false, "LE"));
    assert_eq!(is_wrong(&argsort(true, "LT"), &argsort(true, "LE")).round, "ties");
}

#[test]
fn a_cholesky_gets_a_definite_matrix_and_its_other_triangle_is_left_out() {
    let factor = |then: &str| {
        format!(
            "(%a: <5x5xf32>) -> <5x5xf32> {{ %l = $cholesky %a, lower = true : <5x5xf32>\n{then}\nreturn %0 : <5x5xf32> }}"
        )
    };
    let plain = factor("%0 = $reshape %l : (<5x5xf32>) -> <5x5xf32>");
    let mirrored = factor(
        "%t = $transpose %l, dims = [1, 0] : (<5x5xf32>) -> <5x5xf32>
        %i = $iota dim = 0 : <5x5xi32>
        %j = $iota dim = 1 : <5x5xi32>
        %lower = $compare GE, %i, %j : (<5x5xi32>, <5x5xi32>) -> <5x5xi1>
        %0 = $select %lower, %l, %t : <5x5xi1>, <5x5xf32>",
    );
    assert!(agrees(&plain, &mirrored).notes[0].message.contains("10 of 25"));
    is_wrong(&plain, &factor("%0 = $negate %l : <5x5xf32>"));
}

#[test]
fn a_pool_over_padding_of_minus_infinity_is_not_open() {
    let program = r#"(%a: <3xf32>, %source: <2xf32>) -> <4xf32> {
        %low = $constant dense<0xFF800000> : <f32>
        %zero = $constant dense<0.0> : <f32>
        %padded = $pad %a, %low, low = [0], high = [1], interior = [0] : (<3xf32>, <f32>) -> <4xf32>
        %0 = "$select_and_scatter"(%padded, %source, %zero) <{window_dimensions = array<i64: 2>, window_strides = array<i64: 2>}> ({
        ^bb0(%l: <f32>, %r: <f32>):
          %1 = $compare GE, %l, %r : (<f32>, <f32>) -> <i1>
          $return %1 : <i1>
        }, {
        ^bb0(%l: <f32>, %r: <f32>):
          %1 = $add %l, %r : <f32>
          $return %1 : <f32>
        }) : (<4xf32>, <2xf32>, <f32>) -> <4xf32>
        return %0 : <4xf32> }"#;
    agrees(program, program);
}
