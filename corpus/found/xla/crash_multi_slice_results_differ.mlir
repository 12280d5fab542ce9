module {
  sdy.mesh @other = <["b"=2]>
  func.func public @main(%arg0: tensor<4x1x1x16x1xi32> {sdy.sharding = #sdy.sharding<@other, [{}, {}, {}, {"b"}, {}]>}) -> (tensor<4x1x1x9x1xi32>) {
    %0:3 = "stablehlo.custom_call"(%arg0) <{call_target_name = "_SPMDInternalOp_MultiSlice", backend_config = "dimension=3,amount=2,start_indices=[0,0,0,1,0],limit_indices=[4,1,1,10,1],strides=[1,1,1,1,1],bufferize=0"}> {sdy.sharding = #sdy.sharding_per_value<[<@other, [{}, {}, {}, {"b"}, {}]>, <@other, [{}, {}, {}, {"b"}, {}]>, <@other, [{}, {}, {}, {"b"}, {}]>]>} : (tensor<4x1x1x16x1xi32>) -> (tensor<4x1x1x9x1xi32>, tensor<4x1x1x9x1xi32>, tensor<4x1x1x9x1xi32>)
    %1 = sdy.reshard %0#0 <@other, [{}, {}, {}, {}, {}]> : tensor<4x1x1x9x1xi32>
    return %1 : tensor<4x1x1x9x1xi32>
  }
}
