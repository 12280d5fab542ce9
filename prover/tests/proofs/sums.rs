use super::*;

const SUM: &str = "func.func @main(%a: tensor<3999999xf32> SPLIT) -> tensor<f32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %0 = stablehlo.reduce(%a init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<3999999xf32>, tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}";

const MASKED: &str = "func.func @main(%a: tensor<1000000xf32>) -> tensor<f32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %zeros = stablehlo.constant dense<0.0> : tensor<1000000xf32>
  %lengths = stablehlo.constant dense<[1000000, 1000000, 1000000, 999999]> : tensor<4xi32>
  %id = stablehlo.partition_id : tensor<ui32>
  %length = stablehlo.dynamic_slice %lengths, %id, sizes = [1] : (tensor<4xi32>, tensor<ui32>) -> tensor<1xi32>
  %ends = stablehlo.broadcast_in_dim %length, dims = [0] : (tensor<1xi32>) -> tensor<1000000xi32>
  %iota = stablehlo.iota dim = 0 : tensor<1000000xi32>
  %real = stablehlo.compare LT, %iota, %ends : (tensor<1000000xi32>, tensor<1000000xi32>) -> tensor<1000000xi1>
  %weights = stablehlo.convert %real : (tensor<1000000xi1>) -> tensor<1000000xf32>
  %masked = stablehlo.select %real, %a, %zeros : tensor<1000000xi1>, tensor<1000000xf32>
  %part = stablehlo.reduce(%masked init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<1000000xf32>, tensor<f32>) -> tensor<f32>
  %half = stablehlo.convert %part : (tensor<f32>) -> tensor<bf16>
  %rounded = stablehlo.convert %half : (tensor<bf16>) -> tensor<f32>
  %0 = ALL_REDUCE(%part, add, f32) : (tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}";

#[test]
fn an_uneven_sum_needs_each_element_once() {
    assert_proved(judge(SUM, MASKED, &[]));
    assert_refuted(judge(SUM, MASKED, &[("999999]", "999998]")]), "leaves out element [3999998]");
    assert_refuted(judge(SUM, MASKED, &[("999999]", "1000000]")]), "takes in padding");
    assert_refuted(judge(SUM, MASKED, &[("return %0", "return %part")]), "element");
}

#[test]
fn a_product_with_zero_is_no_mask() {
    let select = "stablehlo.select %real, %a, %zeros : tensor<1000000xi1>, ";
    assert_refuted(
        judge(SUM, MASKED, &[(select, "stablehlo.multiply %weights, %a : ")]),
        "padding",
    );
}

#[test]
fn a_partial_sum_may_not_be_rounded_further_than_the_whole() {
    assert_open(judge(SUM, MASKED, &[("reduce\"(%part)", "reduce\"(%rounded)")]), "less precision");
}

#[test]
fn another_reducer_is_not_the_sum() {
    assert_open(judge(SUM, MASKED, &[("stablehlo.add %p", "stablehlo.maximum %p")]), "not known");
}

const DOT: &str = "func.func @main(%a: tensor<40000x8xf32> ROWS, %c: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %0 = stablehlo.dot_general %a, %a, contracting_dims = [0] x [0], precision = [HIGH, HIGH] : (tensor<40000x8xf32>, tensor<40000x8xf32>) -> tensor<8x8xf32>
  %1 = stablehlo.multiply %0, %c : tensor<8x8xf32>
  return %1 : tensor<8x8xf32>
}";

const SPLIT_DOT: &str = "func.func @main(%a: tensor<10000x8xf32>, %c: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %part = stablehlo.dot_general %a, %a, contracting_dims = [0] x [0], precision = [HIGH, HIGH] : (tensor<10000x8xf32>, tensor<10000x8xf32>) -> tensor<8x8xf32>
  %early = stablehlo.multiply %part, %c : tensor<8x8xf32>
  %0 = ALL_REDUCE(%part, add, f32) : (tensor<8x8xf32>) -> tensor<8x8xf32>
  %mirrored = stablehlo.transpose %0, dims = [1, 0] : (tensor<8x8xf32>) -> tensor<8x8xf32>
  %1 = stablehlo.multiply %0, %c : tensor<8x8xf32>
  return %1 : tensor<8x8xf32>
}";

#[test]
fn a_dot_may_be_more_precise_and_not_less() {
    assert_proved(judge(DOT, SPLIT_DOT, &[]));
    assert_proved(judge(DOT, SPLIT_DOT, &[("HIGH", "HIGHEST")]));
    assert_open(judge(DOT, SPLIT_DOT, &[("HIGH", "DEFAULT")]), "less precision");
}

#[test]
fn a_lost_all_reduce_is_told_in_blocks() {
    let lost = judge(DOT, SPLIT_DOT, &[("return %1", "return %early")]);
    assert_refuted(lost, "devices 0 to 3 hold the sum over 1 of 4 blocks of dimension 0");
}

#[test]
fn right_algebra_that_is_not_followed_is_not_refuted() {
    let distributed = [("reduce\"(%part)", "reduce\"(%early)"), ("return %1", "return %0")];
    assert_open(judge(DOT, SPLIT_DOT, &distributed), "stablehlo.multiply");
    let symmetric = [("multiply %0", "multiply %mirrored")];
    assert_open(judge(DOT, SPLIT_DOT, &symmetric), "stablehlo.multiply");
}

/// The last element of each row that is not zero, which is associative and does not commute.
fn last(operand: &str, length: usize) -> String {
    format!(
        "stablehlo.reduce({operand} init: %zero) across dimensions = [0] : (tensor<{length}xi32>, tensor<i32>) -> tensor<i32>
        reducer(%p: tensor<i32>, %q: tensor<i32>) {{
          %is = stablehlo.convert %q : (tensor<i32>) -> tensor<i1>
          %r = stablehlo.select %is, %q, %p : tensor<i1>, tensor<i32>
          stablehlo.return %r : tensor<i32>
        }}"
    )
}

#[test]
fn a_reducer_of_its_own_keeps_its_order() {
    let head = "-> tensor<i32> { %zero = stablehlo.constant dense<0> : tensor<i32>";
    let source = format!(
        "func.func @main(%a: tensor<40000xi32> SPLIT) {head}\n%0 = {}\nreturn %0 : tensor<i32> }}",
        last("%a", 40000)
    );
    let per_device = format!(
        r#"func.func @main(%a: tensor<10000xi32>) {head}
          %part = {}
          %row = stablehlo.reshape %part : (tensor<i32>) -> tensor<1xi32>
          %all = "stablehlo.all_gather"(%row) <{{all_gather_dim = 0 : i64, GROUPS}}> : (tensor<1xi32>) -> tensor<4xi32>
          %0 = {}
          return %0 : tensor<i32>
        }}"#,
        last("%a", 10000),
        last("%all", 4)
    );
    assert_proved(judge(&source, &per_device, &[]));
    assert_open(judge(&source, &per_device, &[("[0, 1, 2, 3]", "[0, 2, 1, 3]")]), "result 0");
}

#[test]
fn a_reducer_of_its_own_may_not_interleave_two_halves() {
    let program = |body: &str| {
        format!(
            "func.func @main(%a: tensor<20000xi32>, %b: tensor<20000xi32>) -> tensor<i32> {{
              %zero = stablehlo.constant dense<0> : tensor<i32>\n{body}\nreturn %0 : tensor<i32> }}"
        )
    };
    let source = program(&format!(
        "%all = stablehlo.concatenate %a, %b, dim = 0 : (tensor<20000xi32>, tensor<20000xi32>) -> tensor<40000xi32>
        %0 = {}",
        last("%all", 40000)
    ));
    let interleaved = program(&format!(
        "%l = stablehlo.reshape %a : (tensor<20000xi32>) -> tensor<20000x1xi32>
        %m = stablehlo.reshape %b : (tensor<20000xi32>) -> tensor<20000x1xi32>
        %pairs = stablehlo.concatenate %l, %m, dim = 1 : (tensor<20000x1xi32>, tensor<20000x1xi32>) -> tensor<20000x2xi32>
        %all = stablehlo.reshape %pairs : (tensor<20000x2xi32>) -> tensor<40000xi32>
        %0 = {}",
        last("%all", 40000)
    ));
    assert_proved(judge(&source, &source, &[]));
    assert_ne!(judge(&source, &interleaved, &[]), Conclusion::Proved);
}

#[test]
fn partial_sums_may_be_rounded_as_their_total_is() {
    let source = |result: &str| {
        format!(
            "func.func @main(%a: tensor<400000xf32> SPLIT) -> tensor<{result}> {{
              %0 = stablehlo.dot %a, %a : (tensor<400000xf32>, tensor<400000xf32>) -> tensor<f32>
              %1 = stablehlo.convert %0 : (tensor<f32>) -> tensor<{result}>
              return %1 : tensor<{result}>
            }}"
        )
    };
    let per_device = "func.func @main(%a: tensor<100000xf32>) -> tensor<bf16> {
      %0 = stablehlo.dot %a, %a : (tensor<100000xf32>, tensor<100000xf32>) -> tensor<f32>
      %1 = stablehlo.convert %0 : (tensor<f32>) -> tensor<bf16>
      %2 = ALL_REDUCE(%1, add, bf16) : (tensor<bf16>) -> tensor<bf16>
      return %2 : tensor<bf16>
    }";
    assert_proved(judge(&source("bf16"), per_device, &[]));
    let widened = [
        ("xf32>) -> tensor<bf16> {", "xf32>) -> tensor<f32> {"),
        (
            "return %2 : tensor<bf16>",
            "%3 = stablehlo.convert %2 : (tensor<bf16>) -> tensor<f32>\nreturn %3 : tensor<f32>",
        ),
    ];
    crate::assert_open(judge(&source("f32"), per_device, &widened), "less precision");
    let summed_narrower = [
        ("xf32>) -> tensor<f32>", "xf32>) -> tensor<bf16>"),
        ("%0 : (tensor<f32>)", "%0 : (tensor<bf16>)"),
    ];
    crate::assert_open(judge(&source("bf16"), per_device, &summed_narrower), "less precision");
}

#[test]
fn a_ragged_dot_may_be_split_along_what_it_sums() {
    let product = |inner: usize, [lhs, rhs]: [&str; 2], end: &str| {
        let [a, b] = [format!("tensor<4096x{inner}xf32>"), format!("tensor<8x{inner}x512xf32>")];
        format!(
            r#"func.func @main(%a: {a} {lhs}, %b: {b} {rhs}, %n: tensor<8xi32>, %m: tensor<8xi32>) -> tensor<4096x512xf32> {{
              %part = "chlo.ragged_dot"(%a, %b, %n) <{{ragged_dot_dimension_numbers = #chlo.ragged_dot<
                lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [1], lhs_ragged_dimensions = [0], rhs_group_dimensions = [0]>}}>
                : ({a}, {b}, tensor<8xi32>) -> tensor<4096x512xf32>
              {end} : tensor<4096x512xf32>
            }}"#
        )
    };
    let shardings = [r#"[{}, {"x"}]"#, r#"[{}, {"x"}, {}]"#]
        .map(|dims| format!("{{sdy.sharding = #sdy.sharding<@mesh, {dims}>}}"));
    let source = product(8192, shardings.each_ref().map(String::as_str), "return %part");
    let summed = "%0 = ALL_REDUCE(%part, add, f32) : (tensor<4096x512xf32>) -> tensor<4096x512xf32>\nreturn %0";
    let per_device = product(2048, ["", ""], summed);
    assert_proved(judge(&source, &per_device, &[]));
    for edit in [("return %0", "return %part"), ("%b, %n)", "%b, %m)")] {
        assert_ne!(judge(&source, &per_device, &[edit]), Conclusion::Proved);
    }
}

#[test]
fn the_terms_of_a_total_may_not_be_rounded_in_its_place() {
    let program = |last: &str| {
        format!(
            "func.func @main(%a: WIDE, %b: WIDE, %c: HALF) -> tensor<50000xbf16> {{
              %zero = stablehlo.constant dense<0.0> : tensor<bf16>
              %wide = stablehlo.subtract %a, %b : WIDE
              %total = stablehlo.convert %wide : (WIDE) -> HALF
              %half_a = stablehlo.convert %a : (WIDE) -> HALF
              %half_b = stablehlo.convert %b : (WIDE) -> HALF
              %wide_c = stablehlo.convert %c : (HALF) -> WIDE
              {last}
              %0 = stablehlo.reduce(%1 init: %zero) applies stablehlo.add across dimensions = [1] : (HALF, tensor<bf16>) -> tensor<50000xbf16>
              return %0 : tensor<50000xbf16>
            }}"
        )
        .replace("WIDE", "tensor<50000x2xf32>")
        .replace("HALF", "tensor<50000x2xbf16>")
    };
    let verdict =
        |source: &str, per_device: &str| judge(&program(source), &program(per_device), &[]);
    let added = "%1 = stablehlo.add %total, %c : HALF";
    let finer = "%2 = stablehlo.add %wide, %wide_c : WIDE
        %1 = stablehlo.convert %2 : (WIDE) -> HALF";
    let coarser = "%2 = stablehlo.subtract %half_a, %half_b : HALF
        %1 = stablehlo.add %2, %c : HALF";
    assert_proved(verdict(added, added));
    assert_proved(verdict(added, finer));
    assert_open(verdict(added, coarser), "stablehlo.reduce");
    let reduced = "%1 = stablehlo.convert %wide : (WIDE) -> HALF";
    assert_proved(verdict(reduced, reduced));
    assert_open(
        verdict(reduced, "%1 = stablehlo.subtract %half_a, %half_b : HALF"),
        "stablehlo.reduce",
    );
}
