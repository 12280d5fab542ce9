//! A fault put into the engine's output is traced to the source op that it belongs to.

use shardcheck::check::{Options, Verdict, verify};
use shardcheck::target::{Settings, Spec};
use shardcheck_ir::OpKind;
use shardcheck_ir::ops::UnaryOp;

const LAYERS: &str = r#"sdy.mesh @mesh = <["x"=2, "y"=3]>
func.func @main(%x: tensor<5x6xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {"y"}]>},
                %w: tensor<6x6xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"y"}, {}]>}) -> tensor<5x6xf32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %0:2 = stablehlo.while(%v = %x, %i = %zero) : tensor<5x6xf32>, tensor<i32> cond {
    %end = stablehlo.constant dense<3> : tensor<i32>
    %go = stablehlo.compare LT, %i, %end : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %go : tensor<i1>
  } do {
    %magnitude = stablehlo.abs %v : tensor<5x6xf32> loc("model.py":3:1)
    %product = stablehlo.dot %magnitude, %w : (tensor<5x6xf32>, tensor<6x6xf32>) -> tensor<5x6xf32>
    %next = stablehlo.tanh %product : tensor<5x6xf32> loc("model.py":5:1)
    %one = stablehlo.constant dense<1> : tensor<i32>
    %j = stablehlo.add %i, %one : tensor<i32>
    stablehlo.return %next, %j : tensor<5x6xf32>, tensor<i32>
  }
  return %0#0 : tensor<5x6xf32>
}"#;

#[test]
fn the_changed_op_is_named_with_its_python_line() {
    let program = shardcheck_ir::parse(LAYERS).unwrap();
    let mut engine = "engine".parse::<Spec>().unwrap().open(&Settings::default()).unwrap();
    let right = engine.compile(&program).unwrap();
    assert_eq!(verify(&program, &right, &Options::default()).unwrap().verdict, Verdict::Agree);
    for (changed, line, source) in
        [(UnaryOp::Abs, 10, "model.py:3"), (UnaryOp::Tanh, 12, "model.py:5")]
    {
        let mut wrong = right.clone();
        wrong.module.functions[0].body.walk_mut(&mut |op| {
            if op.kind == OpKind::Unary(changed) {
                op.kind = OpKind::Unary(UnaryOp::Sine);
            }
        });
        let witness = verify(&program, &wrong, &Options::default()).unwrap().witness.unwrap();
        let first = witness.first_divergence.unwrap();
        assert_eq!(
            (first.line, first.source.as_deref(), first.iterations),
            (line, Some(source), vec![0])
        );
    }
}
