//! The rule that propagation has for a gather or a scatter, and what splitting each dimension costs.

use shardcheck_engine::partition::costs;
use shardcheck_engine::propagate::annotate_rules;
use shardcheck_ir::{Module, parse};

/// A gather, or with combiners a scatter that has an operand for each.
#[derive(Clone, Copy)]
struct Case {
    /// Of the operand, the indices and the slices.
    shapes: [&'static str; 3],
    element: &'static str,
    /// The dimensions of the slices that are in the window, and those of the operand that are not.
    window: &'static str,
    dropped: &'static str,
    /// The operand's batch dimensions, and the indices'.
    batch: [&'static str; 2],
    indexed: &'static str,
    slice_sizes: &'static str,
    combiners: &'static [&'static str],
    indices_count_up: bool,
}

/// The operand's dimensions are dropped, covered, cut by the window, a batch, and one element wide.
const ALL_KINDS: Case = Case {
    shapes: ["8x6x10x4x12", "4x14x3", "4x14x6x2x1"],
    element: "f32",
    window: "2, 3, 4",
    dropped: "0",
    batch: ["3", "0"],
    indexed: "0, 2, 4",
    slice_sizes: "1, 6, 2, 1, 1",
    combiners: &[],
    indices_count_up: false,
};

const ROWS: Case = Case {
    shapes: ["8x6", "8x1", "8x6"],
    window: "1",
    batch: ["", ""],
    indexed: "0",
    slice_sizes: "1, 6",
    ..ALL_KINDS
};

/// For the operand, the indices and the slices, the dimension that is split.
type Split = [Option<usize>; 3];

impl Case {
    fn scatter(self, combiners: &'static [&'static str]) -> Self {
        Self { combiners, ..self }
    }

    fn program(self, split: Split) -> Module {
        let Self { element, window, dropped, batch, indexed, slice_sizes, combiners, .. } = self;
        let element_of = |tensor| if tensor == 1 { "i32" } else { element };
        let types = [0, 1, 2].map(|at| format!("tensor<{}x{}>", self.shapes[at], element_of(at)));
        let [operand, indices, slices] = [0, 1, 2].map(|at| {
            let dim = |dim| if split[at] == Some(dim) { "{\"x\"}" } else { "{}" };
            let dims: Vec<_> = (0..self.shapes[at].split('x').count()).map(dim).collect();
            format!("{} {{sdy.sharding = #sdy.sharding<@mesh, [{}]>}}", types[at], dims.join(", "))
        });
        let each = |text: &dyn Fn(usize) -> String| {
            (0..combiners.len().max(1)).map(text).collect::<Vec<_>>().join(", ")
        };
        let times = |text: &str| each(&|_| text.into());
        let names = |name: &str, ty: &str| each(&|at| format!("%{name}{at}{ty}"));
        let i = if self.indices_count_up { "%n" } else { "%i" };
        let vector = self.shapes[1].matches('x').count();
        let [t, index, u] = &types;
        let (op, result, result_type) = if combiners.is_empty() {
            let op = format!(
                r#""stablehlo.gather"(%t, {i}) <{{dimension_numbers = #stablehlo.gather<offset_dims = [{window}],
                  collapsed_slice_dims = [{dropped}], operand_batching_dims = [{}], start_indices_batching_dims = [{}],
                  start_index_map = [{indexed}], index_vector_dim = {vector}>, slice_sizes = array<i64: {slice_sizes}>}}> : ({t}, {index})"#,
                batch[0], batch[1]
            );
            (op, &slices, u)
        } else {
            let scalar = format!(": tensor<{element}>");
            let combine = |(at, op)| format!("%c{at} = stablehlo.{op} %a{at}, %b{at} {scalar}\n");
            let body: String = combiners.iter().enumerate().map(combine).collect();
            let op = format!(
                r#""stablehlo.scatter"({}, {i}, {}) <{{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [{window}],
                  inserted_window_dims = [{dropped}], input_batching_dims = [{}], scatter_indices_batching_dims = [{}],
                  scatter_dims_to_operand_dims = [{indexed}], index_vector_dim = {vector}>}}> ({{
                ^bb0({}, {}): {body} stablehlo.return {} : {} }}) : ({}, {index}, {})"#,
                times("%t"),
                times("%u"),
                batch[0],
                batch[1],
                names("a", &scalar),
                names("b", &scalar),
                names("c", ""),
                times(&scalar[2..]),
                times(t),
                times(u)
            );
            (op, &operand, t)
        };
        let results = names("r", "");
        let result_types = times(result_type);
        let text = format!(
            "sdy.mesh @mesh = <[\"x\"=2]>
            func.func @main(%t: {operand}, %i: {indices}, %u: {slices}) -> ({}) {{
              %n = stablehlo.iota dim = 0 : {index}
              {results} = {op} -> ({result_types})
              return {results} : {result_types}
            }}",
            times(result)
        );
        parse(&text).unwrap_or_else(|error| panic!("{error}\n{text}"))
    }

    fn rule(self) -> String {
        let mut module = self.program([None; 3]);
        annotate_rules(&mut module, &Default::default());
        let text = module.to_string();
        text.rsplit("op_sharding_rule<").next().unwrap().split(">}").next().unwrap().into()
    }

    /// The collectives, or `whole` where the op cannot be split in this way.
    fn needs(self, split: Split) -> String {
        let costs = costs(self.program(split), &Default::default()).unwrap();
        let kinds: Vec<_> = costs.collectives.into_iter().map(|cost| cost.kind).collect();
        if costs.fallbacks.is_empty() { kinds.join(" ") } else { "whole".into() }
    }
}

#[test]
fn each_kind_of_dimension_has_its_factor() {
    assert_eq!(
        ALL_KINDS.rule(),
        "([o, k, l, i, m], [i, j, p])->([i, j, k, l, n]) {i=4, j=14, k=6, l=10, m=12, n=1, o=8, p=3} \
         reduction={m, o} need_replication={l, n, p} blocked_propagation={l}"
    );
    assert_eq!(
        ALL_KINDS.scatter(&["add"]).rule(),
        "([p, k, l, i, n], [i, j, q], [i, j, k, m, o])->([p, k, l, i, n]) \
         {i=4, j=14, k=6, l=10, m=2, n=12, o=1, p=8, q=3} reduction={j} need_replication={l, m, n, o, q}"
    );
    assert_eq!(
        ROWS.scatter(&["add", "add"]).rule(),
        "([k, j], [k, j], [i, l], [i, j], [i, j])->([k, j], [k, j]) {i=8, j=6, k=8, l=1} \
         reduction={i} need_replication={l}"
    );
}

#[test]
fn propagation_sums_over_no_single_row_and_knows_no_implicit_batch() {
    assert!(!Case { shapes: ["1x6", "8x1", "8x6"], ..ROWS }.rule().contains("reduction"));
    assert_eq!(Case { indices_count_up: true, ..ROWS }.rule(), ROWS.rule());
}

#[test]
fn updates_are_shared_out_where_their_order_cannot_matter() {
    let many_updates = Case { shapes: ["8x6", "64x1", "64x6"], ..ROWS };
    for (element, combiners, propagated, partitioned) in [
        ("i32", &["maximum"][..], true, "all_reduce"),
        ("i32", &["subtract"], false, "whole"),
        ("i1", &["or"], true, "all_reduce"),
        ("i1", &["xor"], false, "all_reduce"),
        ("i32", &["and"], false, "all_reduce"),
        ("i32", &["add", "multiply"], false, "all_reduce all_reduce"),
        ("f8E8M0FNU", &["add"], true, "whole"),
    ] {
        let case = Case { element, ..many_updates }.scatter(combiners);
        assert_eq!(case.rule().contains("reduction={i}"), propagated, "{combiners:?}");
        assert_eq!(case.needs([None, Some(0), Some(0)]), partitioned, "{combiners:?}");
    }
}

#[test]
fn each_kind_of_dimension_splits_in_its_own_way() {
    let large = Case { shapes: ["64x6x10x4x12", "4x14x3", "4x14x6x2x1"], ..ALL_KINDS };
    for (split, gather, scatter) in [
        ([Some(3), Some(0), Some(0)], "", ""),
        ([Some(1), None, Some(2)], "", ""),
        ([Some(0), None, None], "all_reduce", ""),
        ([Some(4), None, None], "all_reduce", ""),
        ([Some(2), None, None], "whole", "whole"),
    ] {
        assert_eq!(large.needs(split), gather, "gather {split:?}");
        assert_eq!(large.scatter(&["add"]).needs(split), scatter, "scatter {split:?}");
    }
    assert_eq!(large.needs([None, Some(1), Some(1)]), "");
}

#[test]
fn an_implicit_batch_needs_no_collective() {
    let kept = Case { shapes: ["8x6", "8x1", "8x1x6"], window: "1, 2", dropped: "", ..ROWS };
    for case in [ROWS, kept, ROWS.scatter(&["subtract"]), kept.scatter(&["subtract"])] {
        assert_ne!(case.needs([Some(0); 3]), "");
        assert_eq!(Case { indices_count_up: true, ..case }.needs([Some(0); 3]), "");
    }
}

#[test]
fn rows_are_shared_out_only_if_an_index_picks_them_and_a_gather_can_mask_them() {
    let rows = [Some(0), None, None];
    let without_zero = Case { element: "f8E8M0FNU", ..ROWS };
    assert_eq!(without_zero.needs(rows), "whole");
    assert_eq!(without_zero.scatter(&["multiply"]).needs(rows), "");
    let first_row = Case { indexed: "1", ..ROWS };
    assert_eq!(first_row.needs(rows), "whole");
    assert_eq!(first_row.scatter(&["add"]).needs(rows), "whole");
}
