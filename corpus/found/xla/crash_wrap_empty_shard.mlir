module {
  sdy.mesh @mesh = <["a"=3]>
  func.func public @main(%arg0: tensor<4x2x1x6xi32>) -> (tensor<6x2x1x6xi32>) {
    %0 = sdy.sharding_constraint %arg0 <@mesh, [{"a"}, {}, {}, {}]> : tensor<4x2x1x6xi32>
    %1 = "stablehlo.custom_call"(%0) <{call_target_name = "_SPMDInternalOp_Wrap", backend_config = "dimension=0,left_amount=1,right_amount=1,bufferize=1"}> {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{"a"}, {}, {}, {}]>]>} : (tensor<4x2x1x6xi32>) -> tensor<6x2x1x6xi32>
    return %1 : tensor<6x2x1x6xi32>
  }
}
