module {
  sdy.mesh @mesh = <["a"=2]>
  func.func public @main(%arg0: tensor<1xf32>, %arg1: tensor<1x2xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"a"}]>}, %arg2: tensor<1x2xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"a"}]>}, %arg3: tensor<1xf32>, %arg4: tensor<1xf32>) -> (tensor<1x2xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"a"}]>}) {
    %0:3 = "stablehlo.batch_norm_grad"(%arg2, %arg3, %arg0, %arg4, %arg1) <{epsilon = 0.25 : f32, feature_index = 0 : i64}> {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{?}, {?}]>, <@mesh, [{}]>, <@mesh, [{?}]>]>} : (tensor<1x2xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1x2xf32>) -> (tensor<1x2xf32>, tensor<1xf32>, tensor<1xf32>)
    return %0#0 : tensor<1x2xf32>
  }
}
