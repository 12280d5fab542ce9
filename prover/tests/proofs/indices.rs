use super::*;

const GATHER: &str = "dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 64>";

fn lookup(edits: &[(&str, &str)]) -> Conclusion {
    let source = format!(
        r#"func.func @main(%table: tensor<400000x64xf32> ROWS, %at: tensor<16xi32>) -> tensor<16x64xf32> {{
          %0 = "stablehlo.gather"(%table, %at) <{{{GATHER}}}> : (tensor<400000x64xf32>, tensor<16xi32>) -> tensor<16x64xf32>
          return %0 : tensor<16x64xf32>
        }}"#
    );
    let per_device = format!(
        r#"func.func @main(%table: tensor<100000x64xf32>, %at: tensor<16xi32>) -> tensor<16x64xf32> {{
          %zero = stablehlo.constant dense<0> : tensor<16xi32>
          %last = stablehlo.constant dense<399999> : tensor<16xi32>
          %rows = stablehlo.constant dense<100000> : tensor<16xi32>
          %id = stablehlo.partition_id : tensor<ui32>
          %signed = stablehlo.convert %id : (tensor<ui32>) -> tensor<i32>
          %ids = stablehlo.broadcast_in_dim %signed, dims = [] : (tensor<i32>) -> tensor<16xi32>
          %first = stablehlo.multiply %ids, %rows : tensor<16xi32>
          %clamped = stablehlo.clamp %zero, %at, %last : tensor<16xi32>
          %own = stablehlo.subtract %clamped, %first : tensor<16xi32>
          %from = stablehlo.compare GE, %own, %zero : (tensor<16xi32>, tensor<16xi32>) -> tensor<16xi1>
          %until = stablehlo.compare LT, %own, %rows : (tensor<16xi32>, tensor<16xi32>) -> tensor<16xi1>
          %here = stablehlo.and %from, %until : tensor<16xi1>
          %mask = stablehlo.broadcast_in_dim %here, dims = [0] : (tensor<16xi1>) -> tensor<16x64xi1>
          %taken = "stablehlo.gather"(%table, %own) <{{{GATHER}}}> : (tensor<100000x64xf32>, tensor<16xi32>) -> tensor<16x64xf32>
          %zeros = stablehlo.constant dense<0.0> : tensor<16x64xf32>
          %part = stablehlo.select %mask, %taken, %zeros : tensor<16x64xi1>, tensor<16x64xf32>
          %0 = ALL_REDUCE(%part, add, f32) : (tensor<16x64xf32>) -> tensor<16x64xf32>
          return %0 : tensor<16x64xf32>
        }}"#
    );
    judge(&source, &per_device, edits)
}

#[test]
fn a_masked_lookup_is_right_for_every_index() {
    assert_proved(lookup(&[]));
}

#[test]
fn one_index_at_a_shards_edge_is_enough() {
    let Conclusion::Refuted(refutation) = lookup(&[("compare LT", "compare LE")]) else { panic!() };
    assert!(refutation.operands.contains("of argument 1 is 100000"), "{}", refutation.operands);
    assert_eq!([refutation.actual, refutation.expected], [1.0, 0.0]);
}

#[test]
fn an_index_out_of_bounds_must_be_clamped() {
    assert_refuted(lookup(&[("subtract %clamped", "subtract %at")]), "leaves out");
}

#[test]
fn an_index_may_not_pass_through_a_float_or_a_narrow_integer() {
    for ty in ["f32", "i16"] {
        let detour = format!(
            "%there = stablehlo.convert %clamped : (tensor<16xi32>) -> tensor<16x{ty}>
             %back = stablehlo.convert %there : (tensor<16x{ty}>) -> tensor<16xi32>
             %own = stablehlo.subtract %back"
        );
        assert_open(
            lookup(&[("%own = stablehlo.subtract %clamped", &detour)]),
            "stablehlo.convert",
        );
    }
}

#[test]
fn only_the_source_may_promise_sorted_indices() {
    assert_open(lookup(&[("slice_sizes", "indices_are_sorted = true, slice_sizes")]), "promises");
}

#[test]
fn a_rising_component_sorts_indices_only_if_its_dimension_leads() {
    let judge_with = |map: &str| {
        let program = format!(
            r#"func.func @main(%a: tensor<900x900xf32>, %at: tensor<8x1xi32>) -> tensor<8xf32> {{
              %iota = stablehlo.iota dim = 0 : tensor<8x1xi32>
              %both = stablehlo.concatenate %iota, %at, dim = 1 : (tensor<8x1xi32>, tensor<8x1xi32>) -> tensor<8x2xi32>
              %0 = "stablehlo.gather"(%a, %both) <{{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0, 1], start_index_map = {map}, index_vector_dim = 1>, slice_sizes = array<i64: 1, 1>}}> : (tensor<900x900xf32>, tensor<8x2xi32>) -> tensor<8xf32>
              return %0 : tensor<8xf32>
            }}"#
        );
        judge(&program, &program, &[("slice_sizes", "indices_are_sorted = true, slice_sizes")])
    };
    assert_proved(judge_with("[0, 1]"));
    assert_open(judge_with("[1, 0]"), "promises");
}

#[test]
fn a_start_that_is_not_followed_does_not_read_the_first_element() {
    let source = "func.func @main() -> tensor<1xi32> {
        %0 = stablehlo.constant dense<0> : tensor<1xi32>
        return %0 : tensor<1xi32>
    }";
    let per_device = "func.func @main() -> tensor<1xi32> {
        %table = stablehlo.constant dense<[0, 1, 1, 1]> : tensor<4xi32>
        %own = stablehlo.partition_id : tensor<ui32>
        %last = ALL_REDUCE(%own, maximum, ui32) : (tensor<ui32>) -> tensor<ui32>
        %0 = stablehlo.dynamic_slice %table, %last, sizes = [1] : (tensor<4xi32>, tensor<ui32>) -> tensor<1xi32>
        return %0 : tensor<1xi32>
    }";
    assert_ne!(judge(source, per_device, &[]), Conclusion::Proved);
}

#[test]
fn a_scatter_that_computes_is_no_overwrite() {
    let program = r#"func.func @main(%a: tensor<40000xi32>, %i: tensor<4x1xi32>, %u: tensor<4xi32>) -> tensor<40000xi32> {
          %0 = "stablehlo.scatter"(%a, %i, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
            inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
          ^bb0(%p: tensor<i32>, %q: tensor<i32>):
            %r = stablehlo.remainder %p, %q : tensor<i32>
            stablehlo.return %r : tensor<i32>
          }) : (tensor<40000xi32>, tensor<4x1xi32>, tensor<4xi32>) -> tensor<40000xi32>
          return %0 : tensor<40000xi32>
        }"#;
    assert_proved(judge(program, program, &[]));
    assert_ne!(judge(program, program, &[("return %r", "return %q")]), Conclusion::Proved);
}
