use super::*;

/// `turns` times, adds to each element the one before it round a ring.
fn rolling(signature: &str, length: usize, turns: &str, before: &str) -> String {
    let ty = format!("tensor<{length}xf32>");
    format!(
        "func.func @main(%a: {ty} {signature}, %n: tensor<i32>) -> ({ty} {signature}) {{
          %zero = stablehlo.constant dense<0> : tensor<i32>
          %one = stablehlo.constant dense<1> : tensor<i32>
          %few = stablehlo.constant dense<5> : tensor<i32>
          %many = stablehlo.constant dense<1000000> : tensor<i32>
          %0:2 = stablehlo.while(%i = %zero, %x = %a) : tensor<i32>, {ty}
          cond {{
            %go = stablehlo.compare LT, %i, {turns} : (tensor<i32>, tensor<i32>) -> tensor<i1>
            stablehlo.return %go : tensor<i1>
          }} do {{
            %next = stablehlo.add %i, %one : tensor<i32>
            %head = stablehlo.slice %x [0:{last}] : ({ty}) -> tensor<{last}xf32>
            %end = stablehlo.slice %x [{last}:{length}] : ({ty}) -> tensor<1xf32>
            %before = {before} : (tensor<1xf32>) -> tensor<1xf32>
            %rolled = stablehlo.concatenate %before, %head, dim = 0 : (tensor<1xf32>, tensor<{last}xf32>) -> {ty}
            %sum = stablehlo.add %x, %rolled : {ty}
            %y = stablehlo.tanh %sum : {ty}
            stablehlo.return %next, %y : tensor<i32>, {ty}
          }}
          return %0#1 : {ty}
        }}",
        last = length - 1
    )
}

fn ring(turns: &str, edits: &[(&str, &str)]) -> Conclusion {
    let permute = r#""stablehlo.collective_permute"(%end) <{CHANNEL, source_target_pairs = dense<[[0, 1], [1, 2], [2, 3], [3, 0]]> : tensor<4x2xi64>}>"#;
    judge(
        &rolling("SPLIT", 400000, turns, "stablehlo.reshape %end"),
        &rolling("", 100000, turns, permute),
        edits,
    )
}

#[test]
fn a_halo_is_followed_through_any_number_of_turns() {
    for turns in ["%few", "%many", "%n"] {
        assert_proved(ring(turns, &[]));
        let crossed = ring(turns, &[("[2, 3], [3, 0]", "[2, 0], [3, 3]")]);
        assert_refuted(crossed, "devices 0 and 3 hold");
    }
}

#[test]
fn a_turn_more_or_less_is_no_proof() {
    for turns in ["%few", "%many", "%n"] {
        assert_ne!(ring(turns, &[("compare LT", "compare LE")]), Conclusion::Proved);
        assert_ne!(ring(turns, &[("%i = %zero", "%i = %one")]), Conclusion::Proved);
        assert_ne!(ring(turns, &[("add %i, %one", "add %i, %few")]), Conclusion::Proved);
    }
}
