//! Unsharded runs: values, assertions and limits.

use shardcheck_ir::{parse, parse_all};
use shardcheck_oracle::{Limits, Stop, run};

const OPS: &str = include_str!("programs/ops.mlir");

fn stop(body: &str, limits: Limits) -> Stop {
    let module = parse(&format!("func.func @main() {{\n{body}\nreturn\n}}")).unwrap();
    run(&module, &[], limits).unwrap_err()
}

#[test]
fn ops_give_the_values_of_the_specification() {
    for module in parse_all(OPS).unwrap() {
        assert_eq!(run(&module, &[], Limits::default()), Ok(Vec::new()));
    }
}

#[test]
fn a_failed_assertion_names_its_element() {
    let wrong = parse_all(&OPS.replace("[-8, 7, -7, -5]", "[-8, 7, -7, 5]")).unwrap();
    let Err(Stop::Assertion(cause)) = run(&wrong[0], &[], Limits::default()) else { panic!() };
    assert!(cause.message.ends_with("1 of 4 elements: [3] is -5, expected 5"), "{cause}");
}

#[test]
fn every_unsupported_op_is_listed() {
    let body = "stablehlo.custom_call @first() : () -> ()\n\"other.op\"() : () -> ()";
    assert_eq!(
        stop(body, Limits::default()).to_string(),
        "line 2: the custom call @first is not supported\nline 3: other.op is not supported"
    );
}

#[test]
fn each_limit_names_its_flag() {
    let mut limits = Limits::default();
    (limits.iterations, limits.work) = (10, 1000);
    let endless = "%t = stablehlo.constant dense<true> : tensor<i1>
        %0 = stablehlo.while(%a = %t) : tensor<i1>
        cond { stablehlo.return %a : tensor<i1> } do { stablehlo.return %a : tensor<i1> }";
    for (body, flag) in [
        (endless, "--max-iterations"),
        ("%0 = stablehlo.iota dim = 0 : tensor<2000xf32>", "--max-work"),
        ("%0 = stablehlo.iota dim = 0 : tensor<1000000x1000000xf32>", "--max-memory"),
    ] {
        assert!(
            matches!(stop(body, limits), Stop::Limit(cause) if cause.message.contains(flag)),
            "{flag}"
        );
    }
}
