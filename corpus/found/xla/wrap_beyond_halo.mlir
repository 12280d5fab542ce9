module {
  sdy.mesh @mesh = <["b"=3]>
  func.func public @main(%arg0: tensor<4x6x1x1xi32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"b"}, {}, {}]>}) -> (tensor<4x7x1x1xi32>) {
    %0 = "stablehlo.custom_call"(%arg0) <{call_target_name = "_SPMDInternalOp_Wrap", backend_config = "dimension=1,left_amount=1,right_amount=0,bufferize=1"}> {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{}, {"b"}, {}, {}]>]>} : (tensor<4x6x1x1xi32>) -> tensor<4x7x1x1xi32>
    return %0 : tensor<4x7x1x1xi32>
  }
}
