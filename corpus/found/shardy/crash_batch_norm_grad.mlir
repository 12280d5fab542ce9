module {
  sdy.mesh @mesh = <["b"=2]>
  func.func public @main(%arg0: tensor<1xf32>, %arg1: tensor<1xf32>, %arg2: tensor<1xf32>, %arg3: tensor<2x1xf32>, %arg4: tensor<2x1xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"b"}, {}]>}) -> (tensor<2x1xf32>) {
    %0:3 = "stablehlo.batch_norm_grad"(%arg4, %arg1, %arg0, %arg2, %arg3) <{epsilon = 0.25 : f32, feature_index = 1 : i64}> {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{}, {}]>, <@mesh, [{?}]>, <@mesh, [{}]>]>} : (tensor<2x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<2x1xf32>) -> (tensor<2x1xf32>, tensor<1xf32>, tensor<1xf32>)
    return %0#0 : tensor<2x1xf32>
  }
}
