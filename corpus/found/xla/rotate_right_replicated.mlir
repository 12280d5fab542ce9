module {
  sdy.mesh @mesh = <["a"=2]>
  func.func public @main(%arg0: tensor<1x4x12x5x1xi32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}, {"a"}, {}, {}]>}) -> (tensor<1x4x12x5x1xi32>) {
    %0 = "stablehlo.custom_call"(%arg0) <{call_target_name = "_SPMDInternalOp_RotateRight", backend_config = "dimension=2,amount=9,bufferize=0"}> {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{}, {}, {"a"}, {}, {}]>]>} : (tensor<1x4x12x5x1xi32>) -> tensor<1x4x12x5x1xi32>
    %1 = sdy.reshard %0 <@mesh, [{}, {}, {}, {}, {}]> : tensor<1x4x12x5x1xi32>
    return %1 : tensor<1x4x12x5x1xi32>
  }
}
