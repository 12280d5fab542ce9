module {
  sdy.mesh @mesh = <["a"=2, "d"=2]>
  func.func public @main(%arg0: tensor<1x6xi32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"d"}]>}) -> (tensor<1x2xi32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"a"}]>}) {
    %0:2 = "stablehlo.custom_call"(%arg0) <{call_target_name = "_SPMDInternalOp_MultiSlice", backend_config = "dimension=1,amount=1,start_indices=[0,2],limit_indices=[1,4],strides=[1,1],bufferize=0"}> {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{}, {"d"}]>, <@mesh, [{}, {"d"}]>]>} : (tensor<1x6xi32>) -> (tensor<1x2xi32>, tensor<1x2xi32>)
    %1 = stablehlo.add %0#0, %0#1 : tensor<1x2xi32>
    return %1 : tensor<1x2xi32>
  }
}
