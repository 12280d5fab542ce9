use proptest::prelude::*;

use super::*;

/// Each op takes and gives a tensor whose last dimension needs replication, but for a widening bitcast's result.
const OPS: [(&str, &str); 3] = [
    (
        r#""stablehlo.sort"(%a) <{dimension = 2 : i64}> ({
          ^bb0(%x: tensor<f32>, %y: tensor<f32>):
            %lt = stablehlo.compare LT, %x, %y : (tensor<f32>, tensor<f32>) -> tensor<i1>
            stablehlo.return %lt : tensor<i1>
          })"#,
        "tensor<8x2x2xf32>",
    ),
    ("stablehlo.cholesky %a", "tensor<8x2x2xf32>"),
    ("stablehlo.bitcast_convert %a", "tensor<8x2xf64>"),
];

/// What the shortcut and the general search each choose, as the numbers of reshards that they need.
fn reshards((op, ty): (&str, &str), operand: &str, result: &str) -> (Option<usize>, usize) {
    let module = shardcheck_ir::parse(&format!(
        r#"sdy.mesh @mesh = <["x"=2, "y"=2, "z"=2]>
        func.func @main(%a: tensor<8x2x2xf32> {{sdy.sharding = #sdy.sharding<@mesh, {operand}>}}) -> {ty} {{
          %0 = {op} {{sdy.sharding = #sdy.sharding_per_value<[<@mesh, {result}>]>}} : (tensor<8x2x2xf32>) -> {ty}
          return %0 : {ty}
        }}"#
    ))
    .unwrap();
    let values = Definitions::of(&module.functions[0]);
    let planner = Planner::new(&module.meshes);
    let mut fallbacks = Vec::new();
    let mut inserter = Inserter::new(&module, &planner, &values, &mut fallbacks);
    let op = &module.functions[0].body.ops[0];
    let wanted = inserter.all_propagated(&[op.operands[0], op.results[0]]);
    inserter.define(op.operands[0], op.operands[0], wanted[0].clone());
    let count = |layouts: &[Layout]| {
        layouts.iter().zip(&wanted).filter(|(chosen, propagated)| chosen != propagated).count()
    };
    let mut shortcut = None;
    let general = inserter.choose(op, |chooser| {
        shortcut = chooser.shortcut();
        assert!(shortcut.as_ref().is_none_or(|layouts| *layouts == chooser.choose()));
        chooser.search(&[MeshId(0)])
    });
    (shortcut.as_deref().map(count), count(&general))
}

#[test]
fn the_shortcut_is_taken_for_sort_cholesky_and_bitcast() {
    let incompatible = r#"[{"x"}, {}, {"y"}]"#;
    let compatible = r#"[{"z", "y"}, {}, {}]"#;
    for op in &OPS[..2] {
        assert_eq!(reshards(*op, incompatible, compatible).0, Some(1));
        assert_eq!(reshards(*op, compatible, incompatible).0, Some(1));
        assert_eq!(reshards(*op, incompatible, incompatible).0, None);
        assert_eq!(reshards(*op, compatible, r#"[{"x"}, {}, {}]"#).0, None);
    }
    assert_eq!(reshards(OPS[2], incompatible, r#"[{"z"}, {"x"}]"#).0, Some(1));
}

/// `places` gives each axis a dimension, or none if it is past the rank.
fn sharding(places: [usize; 3], rank: usize) -> String {
    let dim = |dim| {
        ["\"x\"", "\"y\"", "\"z\""]
            .into_iter()
            .zip(places)
            .filter(|&(_, place)| place == dim)
            .map(|(axis, _)| axis)
            .collect::<Vec<_>>()
    };
    format!(
        "[{}]",
        (0..rank)
            .map(|index| format!("{{{}}}", dim(index).join(", ")))
            .collect::<Vec<_>>()
            .join(", ")
    )
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn the_shortcut_never_needs_more_reshards_than_the_search(
        op in 0..3usize,
        operand in [0..5usize, 0..5usize, 0..5usize],
        result in [0..5usize, 0..5usize, 0..5usize],
    ) {
        let (shortcut, general) = reshards(OPS[op], &sharding(operand, 3), &sharding(result, if op == 2 { 2 } else { 3 }));
        prop_assert!(shortcut.is_none_or(|shortcut| shortcut == 1 && shortcut <= general));
    }
}
