//! The first op that diverges.

use shardcheck_ir::{FunctionId, Piece};
use shardcheck_oracle::{Judgement, Options, Reference};

use crate::{is_wrong, programs};

/// Doubles three times. In iteration `odd`, the second op is not the identity.
fn doubling(odd: u32) -> String {
    format!(
        r#"(%a: <4xf32>) -> <4xf32> {{
        %zero = $constant dense<0> : <i32>
        %0:2 = $while(%v = %a, %i = %zero) : <4xf32>, <i32> cond {{
          %end = $constant dense<3> : <i32>
          %go = $compare LT, %i, %end : (<i32>, <i32>) -> <i1>
          $return %go : <i1>
        }} do {{
          %odd = $constant dense<{odd}> : <i32>
          %now = $compare EQ, %i, %odd : (<i32>, <i32>) -> <i1>
          %twice = $add %v, %v : <4xf32> loc("model.py":7:1)
          %next = $select %now, %v, %twice : <i1>, <4xf32> loc("model.py":8:1)
          %one = $constant dense<1> : <i32>
          %j = $add %i, %one : <i32>
          $return %next, %j : <4xf32>, <i32>
        }}
        return %0#0 : <4xf32> }}"#
    )
}

#[test]
fn the_first_op_that_diverges_is_found_by_location_and_by_claim() {
    let (global, mut partition) = programs(&doubling(9), &doubling(1));
    let by_location = is_wrong(&doubling(9), &doubling(1)).first_divergence.unwrap();
    assert_eq!(
        (&by_location.op[..], by_location.source.as_deref()),
        ("stablehlo.select", Some("model.py:8"))
    );
    assert_eq!(by_location.iterations, [1]);

    partition.module.functions[0].body.walk_mut(&mut |op| op.origin.location = None);
    for op in &partition.module.functions[0].body.ops[1].regions[1].ops[2..4] {
        let value = op.results[0];
        let source = op.origin.position;
        partition.pieces.push(Piece {
            function: FunctionId(0),
            value,
            source,
            result: 0,
            sharding: None,
        });
    }
    let judgement = Reference::new(&global, &Options::default()).unwrap().judge(&partition);
    assert!(
        matches!(judgement, Judgement::Wrong(witness) if witness.first_divergence == Some(by_location))
    );
}

#[test]
fn a_value_that_holds_blocks_of_its_source_within_rounding_has_not_diverged() {
    let program = |argument: &str, ty: &str, [first, second, third]: [&str; 3]| {
        format!(
            r#"(%a: {argument}) -> ({argument}) {{
            %one = $constant dense<1.0> : {ty}
            %big = $constant dense<1.0e7> : {ty}
            %up = $add %a, %big : {ty}
            %0 = {first} : {ty} loc("model.py":1:1)
            %1 = {second} : {ty} loc("model.py":2:1)
            %2 = {third} : {ty} loc("model.py":3:1)
            return %2 : {ty} }}"#
        )
    };
    let ops = ["$subtract %up, %big", "$add %0, %one", "$multiply %1, %1"];
    let global =
        program(r#"<3x5xf32> @[{"x"}, {"y"}];"#, "<3x5xf32>", ops).replace("1.0e7", "1.0e5");
    let line = |ops| {
        let per_device = program("<2x3xf32>", "<2x3xf32>", ops);
        is_wrong(&global, &per_device).first_divergence.and_then(|found| found.source)
    };
    assert_eq!(line([ops[0], ops[1], "$multiply %1, %0"]).unwrap(), "model.py:3");
    assert_eq!(line([ops[0], "$add %0, %0", ops[2]]).unwrap(), "model.py:2");
    assert_eq!(line([ops[0], "$negate %0", ops[2]]).unwrap(), "model.py:3");
    assert_eq!(line([ops[0], ops[1], "$negate %1"]), None);
}
