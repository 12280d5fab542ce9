//! What the engine prints between its stages is a valid program.

use shardcheck_engine::partition::{Stage, partition_until};
use shardcheck_engine::{PropagationOptions, propagate};
use shardcheck_ir::{Module, parse};

fn read_back(module: Module) -> String {
    let text = module.to_string();
    parse(&text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    text
}

#[test]
fn sub_axes_join_across_an_axis_of_size_one() {
    let text = r#"sdy.mesh @m = <["x"=4, "unit"=1]>
        func.func @main(%a: tensor<8xf32> {sdy.sharding = #sdy.sharding<@m, [{"x":(1)2, "unit", "x":(2)2}]>}) { return }"#;
    let propagated = propagate(parse(text).unwrap(), &Default::default()).unwrap();
    assert!(read_back(propagated).contains(r#"[{"x"}]"#));
}

#[test]
fn a_token_is_replicated_along_no_manual_axis() {
    let text = r#"sdy.mesh @m = <["x"=2]>
        func.func @main(%t: !stablehlo.token) -> !stablehlo.token {
          %0 = sdy.manual_computation(%t) in_shardings=[<@m, []>] out_shardings=[<@m, []>] manual_axes={"x"} (%u: !stablehlo.token) {
            sdy.return %u : !stablehlo.token
          } : (!stablehlo.token) -> !stablehlo.token
          return %0 : !stablehlo.token
        }"#;
    let mut options = PropagationOptions::default();
    options.keep_open = true;
    assert!(!read_back(propagate(parse(text).unwrap(), &options).unwrap()).contains("replicated"));
}

#[test]
fn a_whole_tensor_comes_onto_the_mesh_before_it_is_unreduced() {
    for sharding in ["[{}]", r#"[{"p"}]"#] {
        let text = format!(
            r#"sdy.mesh @other = <["p"=6]>
            sdy.mesh @m = <["x"=2, "y"=3]>
            func.func @main(%a: tensor<6xf32> {{sdy.sharding = #sdy.sharding<@other, {sharding}>}})
                -> (tensor<6xf32> {{sdy.sharding = #sdy.sharding<@m, [{{}}], unreduced={{"x"}}>}}) {{
              %0 = sdy.reshard %a <@m, [{{}}], unreduced={{"x"}}> : tensor<6xf32>
              return %0 : tensor<6xf32>
            }}"#
        );
        let lowered =
            partition_until(parse(&text).unwrap(), &Default::default(), Stage::Collectives);
        assert!(read_back(lowered.unwrap()).contains("_to_unreduced"));
    }
}
