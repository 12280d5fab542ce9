module {
  sdy.mesh @mesh = <["b"=2, "c"=2]>
  func.func public @main(%arg0: tensor<8x4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"b"}, {"c"}]>}) -> (tensor<8x1xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"c"}, {}]>}) {
    %0:2 = "stablehlo.custom_call"(%arg0) <{call_target_name = "_SPMDInternalOp_MultiSlice", backend_config = "dimension=1,amount=1,start_indices=[0,1],limit_indices=[8,2],strides=[1,1],bufferize=1"}> {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{"b"}, {"c"}]>, <@mesh, [{"b"}, {"c"}]>]>} : (tensor<8x4xf32>) -> (tensor<8x1xf32>, tensor<8x1xf32>)
    %1 = stablehlo.add %0#0, %0#1 : tensor<8x1xf32>
    return %1 : tensor<8x1xf32>
  }
}
