//! Enzyme's calls.

use crate::{assert_proved, assert_refuted, judge};

#[test]
fn a_rotation_is_a_halo_from_the_device_before() {
    let source = r#"func.func @main(%a: tensor<4000000xf32> SPLIT) -> (tensor<4000000xf32> SPLIT) {
      %0:2 = stablehlo.custom_call @_SPMDInternalOp_MultiRotate(%a) {backend_config = "dimension=0,left_amount=0,right_amount=1"}
        : (tensor<4000000xf32>) -> (tensor<4000000xf32>, tensor<4000000xf32>)
      return %0#1 : tensor<4000000xf32>
    }"#;
    let per_device = r#"func.func @main(%a: tensor<1000000xf32>) -> tensor<1000000xf32> {
      %last = stablehlo.slice %a [999999:1000000] : (tensor<1000000xf32>) -> tensor<1xf32>
      %rest = stablehlo.slice %a [0:999999] : (tensor<1000000xf32>) -> tensor<999999xf32>
      %halo = "stablehlo.collective_permute"(%last) <{source_target_pairs = dense<[[0, 1], [1, 2], [2, 3], [3, 0]]> : tensor<4x2xi64>, CHANNEL}>
        : (tensor<1xf32>) -> tensor<1xf32>
      %0 = stablehlo.concatenate %halo, %rest, dim = 0 : (tensor<1xf32>, tensor<999999xf32>) -> tensor<1000000xf32>
      return %0 : tensor<1000000xf32>
    }"#;
    assert_proved(judge(source, per_device, &[]));
    assert_refuted(judge(source, per_device, &[("[2, 3], [3, 0]", "[2, 0], [3, 3]")]), "device");
}
