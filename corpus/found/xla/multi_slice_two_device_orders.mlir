module {
  sdy.mesh @mesh = <["a"=4]>
  sdy.mesh @other = <["a"=4], device_ids=[0, 2, 1, 3]>
  func.func public @main(%arg0: tensor<6x4xi32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"a"}]>}) -> (tensor<6x3xi32>) {
    %0:2 = "stablehlo.custom_call"(%arg0) <{call_target_name = "_SPMDInternalOp_MultiSlice", backend_config = "dimension=1,amount=1,start_indices=[0,0],limit_indices=[6,3],strides=[1,1],bufferize=0"}> {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{}, {"a"}]>, <@mesh, [{}, {"a"}]>]>} : (tensor<6x4xi32>) -> (tensor<6x3xi32>, tensor<6x3xi32>)
    %1 = stablehlo.add %0#0, %0#1 {sdy.sharding = #sdy.sharding_per_value<[<@other, [{}, {"a"}]>]>} : tensor<6x3xi32>
    return %1 : tensor<6x3xi32>
  }
}
