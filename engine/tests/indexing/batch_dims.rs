//! Which indices count as their own coordinate.

use shardcheck_engine::batch_dims;
use shardcheck_ir::parse;

type Dims = Vec<[usize; 3]>;

/// Of the last op of a function with these arguments and ops. `V` is a vector of 8 integers.
fn found(arguments: &str, ops: &str) -> (Dims, Dims) {
    let text = format!("func.func @main({arguments}) {{\n{ops}\nreturn }}")
        .replace('V', "tensor<8xi32>")
        .replace('S', "tensor<i32>");
    let module = parse(&text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    let function = &module.functions[0];
    let mut found = None;
    function.body.walk(&mut |op| found = batch_dims(function, op).or(found.take()));
    let found = found.unwrap();
    let list = |dims: &[shardcheck_engine::BatchDim]| {
        dims.iter().map(|dim| [dim.operand, dim.indices, dim.slices]).collect()
    };
    (list(&found.explicit), list(&found.implicit))
}

const GATHER: &str = r#""stablehlo.gather"(%t, %i) <{dimension_numbers = #stablehlo.gather<offset_dims = [0], collapsed_slice_dims = [0],
    start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 4>}> : (tensor<8x4xf32>, V) -> tensor<4x8xf32>"#;

/// Whether `%i`, which `ops` make from the iota `%n`, data `%d` and the constants `%cK`, is a batch index.
fn counts(ops: &str) -> bool {
    let constants: String = [-1, 0, 1, 2, 6, 7, 8]
        .map(|k| format!("%c{k} = stablehlo.constant dense<{k}> : V\n"))
        .concat();
    let ops = format!(
        "%n = stablehlo.iota dim = 0 : V\n{constants}{ops}\n{}",
        if ops.contains("gather") { "" } else { GATHER }
    );
    let (explicit, implicit) = found("%t: tensor<8x4xf32>, %d: V", &ops);
    assert!(explicit.is_empty() && (implicit.is_empty() || implicit == [[0, 0, 1]]));
    !implicit.is_empty()
}

#[test]
fn arithmetic_is_followed_only_where_every_value_survives() {
    for (op, survives) in [
        ("add %n, %c0", true),
        ("add %c0, %n", true),
        ("add %n, %c1", false),
        ("add %n, %n", false),
        ("add %n, %d", false),
        ("subtract %n, %c0", true),
        ("subtract %c7, %n", false),
        ("multiply %n, %c1", true),
        ("multiply %c1, %n", true),
        ("multiply %n, %c2", false),
        ("remainder %n, %c8", true),
        ("remainder %n, %c7", false),
        ("maximum %n, %c0", true),
        ("maximum %c0, %n", true),
        ("maximum %n, %c1", false),
        ("minimum %n, %c7", true),
        ("minimum %c7, %n", true),
        ("minimum %n, %c6", false),
        ("clamp %c0, %n, %c7", true),
        ("clamp %c0, %n, %c6", false),
        ("clamp %c1, %n, %c8", false),
        ("clamp %c0, %d, %c7", false),
        ("reverse %n, dims = [0]", false),
    ] {
        assert_eq!(counts(&format!("%i = stablehlo.{op} : V")), survives, "{op}");
    }
    assert!(counts("%m = stablehlo.add %n, %c2 : V\n%i = stablehlo.subtract %m, %c2 : V"));
    assert!(counts("%m = stablehlo.add %c-1, %n : V\n%i = stablehlo.add %m, %c1 : V"));
}

#[test]
fn a_select_is_settled_by_the_range_of_its_comparison() {
    for (comparison, always, never) in
        [("LT", 8, 0), ("LE", 7, -1), ("GT", -1, 7), ("GE", 0, 8), ("NE", 8, 9), ("EQ", 9, 8)]
    {
        let select = |bound, choices| {
            let compare = format!(
                "%p = stablehlo.compare {comparison}, %n, %c{bound} : (V, V) -> tensor<8xi1>"
            );
            counts(&format!("{compare}\n%i = stablehlo.select %p, {choices} : tensor<8xi1>, V"))
        };
        for bound in [-1, 0, 1, 6, 7, 8] {
            let is = |edge: i32| {
                bound == edge
                    || matches!(edge, -1 | 8)
                        && matches!(comparison, "NE" | "EQ")
                        && matches!(bound, -1 | 8)
            };
            let beyond =
                |edge: i32| is(edge) || edge == 0 && bound == -1 || edge == 7 && bound == 8;
            assert_eq!(select(bound, "%n, %d"), beyond(always), "{comparison} {bound} holds");
            assert_eq!(select(bound, "%d, %n"), beyond(never), "{comparison} {bound} fails");
            assert!(select(bound, "%n, %n"));
        }
    }
}

#[test]
fn a_conversion_must_not_wrap() {
    let through = |ty| {
        counts(&format!(
            "%m = stablehlo.convert %n : (V) -> tensor<8x{ty}>\n%i = stablehlo.convert %m : (tensor<8x{ty}>) -> V"
        ))
    };
    assert!(through("i4") && through("ui64"));
    assert!(!through("ui2") && !through("i1"));
}

#[test]
fn constants_and_moves_are_followed() {
    assert!(counts("%i = stablehlo.constant dense<[0, 1, 2, 3, 4, 5, 6, 7]> : V"));
    assert!(!counts("%i = stablehlo.constant dense<[0, 1, 2, 3, 4, 5, 7, 6]> : V"));
    assert!(!counts("%i = stablehlo.constant dense<[1, 2, 3, 4, 5, 6, 7, 8]> : V"));
    let long = "%m = stablehlo.iota dim = 0 : tensor<16xi32>\n%i = stablehlo.slice %m";
    assert!(counts(&format!("{long} [0:8] : (tensor<16xi32>) -> V")));
    assert!(!counts(&format!("{long} [1:9] : (tensor<16xi32>) -> V")));
    assert!(!counts(&format!("{long} [0:16:2] : (tensor<16xi32>) -> V")));
    let reshaped = |ty: &str, dim| {
        counts(&format!(
            "%m = stablehlo.iota dim = {dim} : tensor<{ty}xi32>\n%i = stablehlo.reshape %m : (tensor<{ty}xi32>) -> V"
        ))
    };
    assert!(reshaped("1x8x1", 1) && !reshaped("1x8x1", 0) && !reshaped("2x4", 1));
    let halves =
        "%h = stablehlo.iota dim = 0 : tensor<4xi32>\n%i = stablehlo.concatenate %h, %h, dim = 0";
    assert!(!counts(&format!("{halves} : (tensor<4xi32>, tensor<4xi32>) -> V")));
    assert!(counts("%b:2 = stablehlo.optimization_barrier %d, %n : V, V\n%i = mhlo.copy %b#1 : V"));
}

#[test]
fn a_loop_passes_an_iota_in_only_if_it_leaves_it_alone() {
    let repeat = |name, inside, returned| {
        format!(
            "%go = stablehlo.constant dense<false> : tensor<i1>
             %w = stablehlo.while(%{name} = %n) : V cond {{ stablehlo.return %go : tensor<i1> }} do {{ {inside}\n stablehlo.return %{returned} : V }}"
        )
    };
    assert!(counts(&repeat("i", GATHER, "i")) && !counts(&repeat("i", GATHER, "d")));
    let after = |returned| counts(&format!("{}\n%i = mhlo.copy %w : V", repeat("x", "", returned)));
    assert!(after("x") && !after("d"));
}

#[test]
fn a_short_iota_no_indices_and_a_wide_slice_are_no_batch() {
    let iota = "%i = stablehlo.iota dim = 0 : V\n";
    assert_eq!(
        found("%t: tensor<9x4xf32>", &(iota.to_owned() + &GATHER.replace("8x4x", "9x4x"))).1,
        Dims::new()
    );
    let none = GATHER
        .replace("dim = 1", "dim = 2")
        .replace('V', "tensor<8x0xi32>")
        .replace("4x8x", "4x8x0x");
    let none = format!("%i = stablehlo.iota dim = 0 : tensor<8x0xi32>\n{none}");
    assert_eq!(found("%t: tensor<8x4xf32>", &none).1, Dims::new());
    let wide = GATHER
        .replace("[0], collapsed_slice_dims = [0]", "[0, 2]")
        .replace("1, 4", "2, 4")
        .replace("4x8x", "2x8x4x");
    assert_eq!(found("%t: tensor<8x4xf32>", &(iota.to_owned() + &wide)).1, Dims::new());
}

#[test]
fn a_scatter_has_both_kinds_aligned_across_its_three_tensors() {
    let scatter = |parts: &str| {
        let ops = format!(
            r#"%n = stablehlo.iota dim = 0 : V
            %b = stablehlo.broadcast_in_dim %n, dims = [0] : (V) -> tensor<8x1x3xi32>
            %r = stablehlo.transpose %b, dims = [1, 2, 0] : (tensor<8x1x3xi32>) -> tensor<1x3x8xi32>
            %i = stablehlo.concatenate {parts}, dim = 0 : (tensor<1x3x8xi32>, tensor<1x3x8xi32>) -> tensor<2x3x8xi32>
            "stablehlo.scatter"(%t, %i, %u) <{{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1],
              inserted_window_dims = [0, 1], input_batching_dims = [3], scatter_indices_batching_dims = [1],
              scatter_dims_to_operand_dims = [1, 0], index_vector_dim = 0>}}> ({{
              ^bb0(%x: S, %y: S): stablehlo.return %y : S
            }}) : (tensor<8x8x5x3xi32>, tensor<2x3x8xi32>, tensor<3x5x8xi32>) -> tensor<8x8x5x3xi32>"#
        );
        found("%t: tensor<8x8x5x3xi32>, %d: tensor<1x3x8xi32>, %u: tensor<3x5x8xi32>", &ops)
    };
    assert_eq!(scatter("%d, %r"), (vec![[3, 1, 0]], vec![[0, 2, 2]]));
    assert_eq!(scatter("%r, %d").1, [[1, 2, 2]]);
    assert_eq!(scatter("%r, %r").1, [[1, 2, 2]]);
}

/// The range that `%v` is known to have, read off the comparisons that it settles.
fn range(ops: &str) -> Option<(i32, i32)> {
    let holds = |comparison: &str, bound: &i32| {
        counts(&format!(
            "{ops}\n%bound = stablehlo.constant dense<{bound}> : V
            %holds = stablehlo.compare {comparison}, %v, %bound : (V, V) -> tensor<8xi1>
            %i = stablehlo.select %holds, %n, %d : tensor<8xi1>, V"
        ))
    };
    let bounds: Vec<_> = (-16..16).collect();
    let least = bounds.partition_point(|bound| holds("GE", bound)).checked_sub(1)?;
    Some((bounds[least], *bounds.get(bounds.partition_point(|bound| !holds("LE", bound)))?))
}

#[test]
fn each_op_gives_the_range_of_its_values() {
    let prelude = "%up = stablehlo.add %n, %c2 : V\n%down = stablehlo.subtract %n, %c2 : V
        %long = stablehlo.iota dim = 0 : tensor<16xi32>
        %maybe = stablehlo.compare LT, %d, %c0 : (V, V) -> tensor<8xi1>";
    for (op, expected) in [
        ("add %n, %c2 : V", Some((2, 9))),
        ("maximum %up, %down : V", Some((2, 9))),
        ("minimum %up, %down : V", Some((-2, 5))),
        ("clamp %c1, %d, %c6 : V", Some((1, 6))),
        ("select %maybe, %up, %down : tensor<8xi1>, V", Some((-2, 9))),
        ("convert %maybe : (tensor<8xi1>) -> V", Some((0, 1))),
        ("constant dense<[3, 1, 4, 1, 5, -2, 2, 6]> : V", Some((-2, 6))),
        ("slice %long [3:11] : (tensor<16xi32>) -> V", Some((3, 10))),
        ("slice %long [0:16:2] : (tensor<16xi32>) -> V", Some((0, 15))),
        ("remainder %down, %c8 : V", None),
        ("multiply %n, %c2 : V", None),
    ] {
        assert_eq!(range(&format!("{prelude}\n%v = stablehlo.{op}")), expected, "{op}");
    }
}

#[test]
fn nothing_is_known_of_what_has_been_a_float() {
    assert!(!counts(
        "%m = stablehlo.convert %n : (V) -> tensor<8xf4E2M1FN>
        %i = stablehlo.convert %m : (tensor<8xf4E2M1FN>) -> V"
    ));
}

#[test]
fn an_iota_passes_into_a_named_computation_and_round_a_constrained_loop() {
    let named = |operands| {
        counts(&format!(
            "sdy.named_computation<\"f\">(%t, {operands}) (%t: tensor<8x4xf32>, %other: V, %i: V)
            {{ {GATHER}\nsdy.return }} : (tensor<8x4xf32>, V, V) -> ()"
        ))
    };
    assert!(named("%d, %n") && !named("%n, %d"));
    let through = |op| {
        counts(&format!(
            "%go = stablehlo.constant dense<false> : tensor<i1>
             %i = stablehlo.while(%x = %n) : V cond {{ stablehlo.return %go : tensor<i1> }}
             do {{ %y = {op} : V\n stablehlo.return %y : V }}"
        ))
    };
    assert!(through("sdy.sharding_constraint %x <mesh<[\"a\"=2]>, [{}]>"));
    assert!(!through("stablehlo.negate %x"));
}

#[test]
fn a_proof_with_exponentially_many_paths_is_given_up() {
    let doubled = |times: usize| {
        let step =
            |at| format!("%m{} = stablehlo.select %p, %m{at}, %m{at} : tensor<8xi1>, V\n", at + 1);
        let steps: String = (0..times).map(step).collect();
        counts(&format!(
            "%p = stablehlo.convert %d : (V) -> tensor<8xi1>\n%m0 = mhlo.copy %n : V\n{steps}%i = mhlo.copy %m{times} : V"
        ))
    };
    assert!(doubled(3) && !doubled(60));
}

/// Which component of the eight pairs `%i` counts. `%n` is a column that does, `%d` one that does not.
fn component(ops: &str) -> Option<usize> {
    let ops = format!(
        r#"%n = stablehlo.iota dim = 0 : COLUMN
        %row = stablehlo.iota dim = 0 : PAIR
        %column = stablehlo.iota dim = 1 : PAIR
        {ops}
        "stablehlo.gather"(%t, %i) <{{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0, 1],
          start_index_map = [0, 1], index_vector_dim = 1>, slice_sizes = array<i64: 1, 1>}}> : (tensor<8x8xf32>, PAIR) -> tensor<8xf32>"#
    );
    let ops = ops.replace("COLUMN", "tensor<8x1xi32>").replace("PAIR", "tensor<8x2xi32>");
    match found("%t: tensor<8x8xf32>, %d: tensor<8x1xi32>", &ops).1[..] {
        [] => None,
        [[component, 0, 0]] => Some(component),
        ref other => panic!("{other:?}"),
    }
}

#[test]
fn each_component_of_a_constant_is_read_alone() {
    let constant = |pair: fn(i32) -> [i32; 2]| {
        let pairs: Vec<_> = (0..8).map(pair).collect();
        component(&format!("%i = stablehlo.constant dense<{pairs:?}> : PAIR"))
    };
    assert_eq!(constant(|row| [row, 5]), Some(0));
    assert_eq!(constant(|row| [7 - row, row]), Some(1));
    assert_eq!(constant(|row| [row.min(6), row + 1]), None);
}

#[test]
fn a_component_is_followed_through_arithmetic_and_slices() {
    let sum =
        "%sum = stablehlo.add %row, %column : PAIR\n%one = stablehlo.constant dense<1> : PAIR";
    assert_eq!(component(&format!("{sum}\n%i = mhlo.copy %sum : PAIR")), Some(0));
    assert_eq!(component(&format!("{sum}\n%i = stablehlo.subtract %sum, %one : PAIR")), Some(1));
    assert_eq!(component("%i = mhlo.copy %column : PAIR"), None);
    let sliced = |columns: &str| {
        component(&format!(
            "%all = stablehlo.concatenate %d, %d, %d, %n, %d, dim = 1 : (COLUMN, COLUMN, COLUMN, COLUMN, COLUMN) -> tensor<8x5xi32>
            %cut = stablehlo.slice %all [0:8, {columns}] : (tensor<8x5xi32>) -> PAIR
            %low = stablehlo.constant dense<0> : S
            %high = stablehlo.constant dense<7> : S
            %i = stablehlo.clamp %low, %cut, %high : (S, PAIR, S) -> PAIR"
        ))
    };
    assert_eq!(["1:4:2", "3:5", "0:5:4"].map(sliced), [Some(1), Some(0), None]);
}

#[test]
fn a_coordinate_survives_a_move_only_along_a_dimension_that_stays() {
    let stretched = "%one = stablehlo.iota dim = 0 : tensor<1xi32>
        %i = stablehlo.broadcast_in_dim %one, dims = [0] : (tensor<1xi32>) -> V";
    assert!(!counts(stretched));
    let reshaped = |ty: &str, dim: usize| {
        component(&format!(
            "%m = stablehlo.iota dim = {dim} : tensor<{ty}xi32>\n%i = stablehlo.reshape %m : (tensor<{ty}xi32>) -> PAIR"
        ))
    };
    assert_eq!([reshaped("1x8x2", 1), reshaped("2x8", 1)], [Some(0), None]);
    let turned = "%m = stablehlo.constant dense<[[5, 5, 5, 5, 5, 5, 5, 5], [0, 1, 2, 3, 4, 5, 6, 7]]> : tensor<2x8xi32>
        %i = stablehlo.transpose %m, dims = [1, 0] : (tensor<2x8xi32>) -> PAIR";
    assert_eq!(component(turned), Some(1));
    let joined = |parts: &str| {
        component(&format!(
            "%both = stablehlo.concatenate {parts}, dim = 1 : (COLUMN, COLUMN) -> PAIR
            %flat = stablehlo.reshape %both : (PAIR) -> tensor<8x2x1xi32>
            %i = stablehlo.reshape %flat : (tensor<8x2x1xi32>) -> PAIR"
        ))
    };
    assert_eq!(["%d, %n", "%n, %d", "%d, %d"].map(joined), [Some(1), Some(0), None]);
}
