//! Steps that are cut out for a test.

use std::cell::RefCell;

use shardcheck_ir::{Module, verify};
use shardcheck_prover::{Conclusion, Cutout, Test, prove_around};

use crate::{assert_open, assert_proved, judge, programs};

const SOURCE: &str = r#"
func.func @main(%a: tensor<4000000x64xf32> ROWS, %w: tensor<64x64xf32>) -> (tensor<4000000x64xf32> ROWS) {
  %0 = stablehlo.dot %a, %w : (tensor<4000000x64xf32>, tensor<64x64xf32>) -> tensor<4000000x64xf32>
  %1 = stablehlo.add %0, %a : tensor<4000000x64xf32>
  %2 = stablehlo.multiply %1, %0 : tensor<4000000x64xf32>
  %3 = stablehlo.dot %2, %w : (tensor<4000000x64xf32>, tensor<64x64xf32>) -> tensor<4000000x64xf32>
  return %3 : tensor<4000000x64xf32>
}"#;

const DISTRIBUTED: &str = r#"
func.func @main(%a: tensor<1000000x64xf32>, %w: tensor<64x64xf32>) -> tensor<1000000x64xf32> {
  %0 = stablehlo.dot %a, %w : (tensor<1000000x64xf32>, tensor<64x64xf32>) -> tensor<1000000x64xf32>
  %p = stablehlo.multiply %0, %0 : tensor<1000000x64xf32>
  %q = stablehlo.multiply %a, %0 : tensor<1000000x64xf32>
  %2 = stablehlo.add %p, %q : tensor<1000000x64xf32>
  %3 = stablehlo.dot %2, %w : (tensor<1000000x64xf32>, tensor<64x64xf32>) -> tensor<1000000x64xf32>
  return %3 : tensor<1000000x64xf32>
}"#;

/// Passes the step from the per-device sum to the source's product, and no other.
fn around(edits: &[(&str, &str)]) -> (Conclusion, Option<Cutout>) {
    let (source, partition) = programs(SOURCE, DISTRIBUTED, edits);
    let passed = RefCell::new(None);
    let passes = |step: &Cutout| {
        assert_eq!([verify(&step.source), verify(&step.partition.module)], [Ok(()), Ok(())]);
        let is_it =
            step.ends.each_ref().map(|end| &*end.kind) == ["stablehlo.multiply", "stablehlo.add"];
        is_it && passed.replace(Some(step.clone())).is_none()
    };
    (prove_around(&source, &partition, Test { passes: &passes, patience: 50 }), passed.into_inner())
}

fn result_shape(module: &Module) -> &[usize] {
    module.functions[0].results[0].ty.shape()
}

#[test]
fn the_proof_goes_on_after_a_step_that_passes() {
    assert_open(judge(SOURCE, DISTRIBUTED, &[]), "not known to compute");
    let (conclusion, step) = around(&[]);
    assert_proved(conclusion);
    let step = step.unwrap();
    assert_eq!(
        [result_shape(&step.source), result_shape(&step.partition.module)],
        [[8, 2], [2, 2]]
    );
    assert!(step.is_free);
}

#[test]
fn what_follows_the_step_must_still_be_proved() {
    let (conclusion, step) = around(&[("dot %2, %w", "dot %p, %w")]);
    assert!(step.is_some() && conclusion != Conclusion::Proved);
}

#[test]
fn a_dimension_that_an_op_reads_along_keeps_its_length() {
    let sum = "%2 = stablehlo.add %p, %q";
    for (op, shape) in [
        ("stablehlo.reverse %q, dims = [1] : tensor<1000000x64xf32>", [2, 64]),
        ("stablehlo.reverse %q, dims = [0] : tensor<1000000x64xf32>", [1000000, 2]),
    ] {
        let edited = format!("%r = {op}\n%2 = stablehlo.add %p, %r");
        assert_eq!(result_shape(&around(&[(sum, &edited)]).1.unwrap().partition.module), shape);
    }
}
