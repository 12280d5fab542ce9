module {
  sdy.mesh @mesh = <["a"=2, "b"=2]>
  func.func public @main(%arg0: tensor<12xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"a", "b"}]>}) -> (tensor<12xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"b", "a"}]>}) {
    %0:3 = "stablehlo.custom_call"(%arg0) <{call_target_name = "_SPMDInternalOp_MultiRotate", backend_config = "dimension=0,left_amount=2,right_amount=0,bufferize=0"}> {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{"a", "b"}]>, <@mesh, [{"a", "b"}]>, <@mesh, [{"a", "b"}]>]>} : (tensor<12xf32>) -> (tensor<12xf32>, tensor<12xf32>, tensor<12xf32>)
    return %0#0 : tensor<12xf32>
  }
}
