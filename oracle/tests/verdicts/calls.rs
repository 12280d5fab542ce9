//! Custom calls, and attributes that change what an op means.

use shardcheck_oracle::{Fault, Reference, Stop};

use super::{agrees, is_inconclusive, is_wrong, judge, module, notes};

const ROWS: &str = r#"@[{"x"}, {}];"#;

fn calling(call: &str) -> [String; 2] {
    let function = |ty: &str, sharding: &str| {
        format!(
            "(%a: <{ty}> {sharding}) -> (<{ty}> {sharding}) {{\n%0 = $custom_call {call} : (<{ty}>) -> <{ty}>\nreturn %0 : <{ty}> }}"
        )
    };
    [function("4x3xf32", ROWS), function("2x3xf32", "")]
}

#[test]
fn an_unknown_call_takes_its_whole_operands_unless_it_says_otherwise() {
    let [global, on_pieces] = calling("@f(%a)");
    is_wrong(&global, &on_pieces);
    let rule = "sdy.sharding_rule = #sdy.op_sharding_rule<([i, j])->([i, j]) {i=4, j=3} need_replication={j}>";
    let [by_rows, _] = calling(&format!("@f(%a) {{{rule}}}"));
    assert_eq!(
        notes(agrees(&by_rows, &on_pieces)),
        ["@f is taken on trust, as a fixed function of each batch slice of its operands"]
    );
    let mirrored = on_pieces.replace(
        "%0 = $custom_call @f(%a)",
        "%r = $reverse %a, dims = [1] : <2x3xf32>\n%0 = $custom_call @f(%r)",
    );
    is_wrong(&by_rows, &mirrored);
    let [marked, _] = calling("@LayoutConstraint(%a)");
    assert!(
        notes(agrees(&marked, "(%a: <2x3xf32>) -> <2x3xf32> { return %a : <2x3xf32> }")).is_empty()
    );
}

#[test]
fn a_call_that_only_one_program_makes_is_not_judged() {
    let [global, _] = calling(r#"@f(%a) {backend_config = "1"}"#);
    let [_, configured] = calling(r#"@f(%a) {backend_config = "2"}"#);
    assert!(
        is_inconclusive(judge(&global, &configured)).contains("calls @f as the source does not")
    );
    let expanded = "(%a: <2x3xf32>) -> <2x3xf32> { return %a : <2x3xf32> }";
    assert!(
        is_inconclusive(judge(&global, expanded)).contains("that the other program does not make")
    );
}

#[test]
fn lapack_is_known_only_on_matrices_that_lie_by_columns() {
    let potrf = |layout: &str| {
        let layout = format!("dense<{layout}> : <2xindex>");
        format!(
            "(%a: <2x2xf32>) -> <2x2xf32> {{
            %r:2 = $custom_call @lapack_spotrf_ffi(%a) {{mhlo.backend_config = {{uplo = 76 : ui8}},
              operand_layouts = [{layout}], result_layouts = [{layout}, dense<> : <0xindex>]}}
              : (<2x2xf32>) -> (<2x2xf32>, <i32>)
            return %r#0 : <2x2xf32> }}"
        )
    };
    assert!(notes(agrees(&potrf("[0, 1]"), &potrf("[0, 1]"))).is_empty());
    is_inconclusive(judge(&potrf("[0, 1]"), &potrf("[1, 0]")));
}

#[test]
fn a_side_effect_must_happen_with_the_same_operands() {
    let printing = |values: &[&str]| {
        let call = |value| {
            format!("$custom_call @print({value}) {{has_side_effect = true}} : (<f32>) -> ()\n")
        };
        let calls: String = values.iter().map(call).collect();
        format!("(%a: <f32>, %b: <f32>) -> <f32> {{\n{calls}return %a : <f32> }}")
    };
    let global = printing(&["%a"]);
    agrees(&global, &global);
    for (values, actual) in
        [(&[][..], "no call"), (&["%b"], "a call with other operands"), (&["%a", "%a"], "a call")]
    {
        let witness = is_wrong(&global, &printing(values));
        assert_eq!((witness.fault, &*witness.actual), (Fault::Effect, actual));
    }
}

#[test]
fn a_ragged_all_to_all_writes_each_run_where_its_sender_says() {
    let exchange = |landing: &str| {
        format!(
            "(%a: <2x1xf32>) -> <2x1xf32> {{
            %from = $constant dense<[0, 1]> : <2xi32>
            %ones = $constant dense<1> : <2xi32>
            %all = $constant dense<{landing}> : <4x2xi32>
            %id = $partition_id : <ui32>
            %zero = $constant dense<0> : <ui32>
            %own = $dynamic_slice %all, %id, %zero, sizes = [1, 2] : (<4x2xi32>, <ui32>, <ui32>) -> <1x2xi32>
            %to = $reshape %own : (<1x2xi32>) -> <2xi32>
            %r = $custom_call @ragged_all_to_all(%a, %a, %from, %ones, %to, %ones) {{api_version = 4 : i32,
              backend_config = {{channel_id = 1 : i64, replica_groups = dense<[[0, 2], [1, 3]]> : <2x2xi64>}}}}
              : (<2x1xf32>, <2x1xf32>, <2xi32>, <2xi32>, <2xi32>, <2xi32>) -> <2x1xf32>
            return %r : <2x1xf32> }}"
        )
    };
    let transposed = format!(
        "(%a: <4x1xf32> {ROWS}) -> (<4x1xf32> {ROWS}) {{
        %0 = $reshape %a : (<4x1xf32>) -> <2x2xf32>
        %1 = $transpose %0, dims = [1, 0] : (<2x2xf32>) -> <2x2xf32>
        %2 = $reshape %1 : (<2x2xf32>) -> <4x1xf32>
        return %2 : <4x1xf32> }}"
    );
    agrees(&transposed, &exchange("[[0, 0], [0, 0], [1, 1], [1, 1]]"));
    is_wrong(&transposed, &exchange("[[1, 1], [1, 1], [0, 0], [0, 0]]"));
}

#[test]
fn a_dots_algorithm_rounds_its_operands() {
    let dot = |before: &str, operands: &str, ty: &str, how: &str| {
        format!(
            "(%a: <4x8xf32>, %b: <8x4xf32>) -> <4x4xf32> {{ {before}
            %r = $dot_general {operands}, contracting_dims = [1] x [0]{how} : (<4x8x{ty}>, <8x4x{ty}>) -> <4x4xf32>
            return %r : <4x4xf32> }}"
        )
    };
    let with = |products: u32| {
        let algorithm = format!(
            ", algorithm =<lhs_precision_type = bf16, rhs_precision_type = bf16, accumulation_type = f32,
            lhs_component_count = 1, rhs_component_count = 1, num_primitive_operations = {products},
            allow_imprecise_accumulation = false>"
        );
        dot("", "%a, %b", "f32", &algorithm)
    };
    let converted = "%p = $convert %a : (<4x8xf32>) -> <4x8xbf16>\n%q = $convert %b : (<8x4xf32>) -> <8x4xbf16>";
    let plain = dot("", "%a, %b", "f32", "");
    agrees(&with(1), &dot(converted, "%p, %q", "bf16", ""));
    agrees(&with(1), &plain);
    agrees(&plain, &with(6));
    assert_eq!(is_wrong(&plain, &with(1)).fault, Fault::Precision);
}

#[test]
fn an_attribute_that_is_not_modelled_stops_the_verdict() {
    let exp = |attributes: &str| {
        format!(
            "(%a: <f32>) -> <f32> {{\n%0 = $exponential %a {{{attributes}}} : <f32>\nreturn %0 : <f32> }}"
        )
    };
    agrees(&exp(""), &exp("vendor.note = 1"));
    assert!(
        is_inconclusive(judge(&exp(""), &exp("base = 2"))).contains("has the attribute `base`")
    );
    let source = module("", &exp("base = 2"));
    assert!(matches!(Reference::new(&source, &Default::default()), Err(Stop::Unsupported(_))));
}

#[test]
fn chlos_broadcasts_and_scans_are_their_plain_forms() {
    let function = |body: &str| {
        format!("(%a: <2x2xf32>, %b: <2xf32>) -> <2x2xf32> {{\n{body}\nreturn %r#0 : <2x2xf32> }}")
    };
    let plain = |dim: usize| {
        function(&format!(
            "%w = $broadcast_in_dim %b, dims = [{dim}] : (<2xf32>) -> <2x2xf32>\n%r = $subtract %a, %w : <2x2xf32>"
        ))
    };
    let implicit = |dims: &str| {
        function(&format!(
            "%r = chlo.broadcast_subtract %a, %b {dims} : (<2x2xf32>, <2xf32>) -> <2x2xf32>"
        ))
    };
    agrees(&implicit(""), &plain(1));
    agrees(&implicit("{broadcast_dimensions = array<i64: 0>}"), &plain(0));
    let scan = |dimension: usize| {
        function(&format!(
            "%r:2 = chlo.scan(%a) inits (%b) dimension={dimension} attributes {{is_reverse = false}} {{
            ^bb0(%x: <2xf32>, %c: <2xf32>):
              %d = $subtract %x, %c : <2xf32>
              $return %d, %c : <2xf32>, <2xf32>
            }} : (<2x2xf32>, <2xf32>) -> (<2x2xf32>, <2xf32>)"
        ))
    };
    agrees(&scan(0), &plain(1));
    agrees(&scan(1), &plain(0));
    is_wrong(&scan(1), &plain(1));
}

#[test]
fn an_unknown_call_takes_integers_of_full_width() {
    let whole = calling("@f(%a)")[1].replace("f32", "i64");
    agrees(&whole, &whole);
}
