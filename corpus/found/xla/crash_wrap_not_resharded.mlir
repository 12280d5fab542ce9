module {
  sdy.mesh @mesh = <["a"=2]>
  func.func public @main(%arg0: tensor<2x4x2x1x2xbf16> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"a"}, {}, {}, {}]>}) -> (tensor<2x7x2x1x2xbf16> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}, {}, {}, {"a"}]>}) {
    %0 = "stablehlo.custom_call"(%arg0) <{call_target_name = "_SPMDInternalOp_Wrap", backend_config = "dimension=1,left_amount=1,right_amount=2,bufferize=0"}> {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{}, {"a"}, {}, {}, {}]>]>} : (tensor<2x4x2x1x2xbf16>) -> tensor<2x7x2x1x2xbf16>
    return %0 : tensor<2x7x2x1x2xbf16>
  }
}
