module {
  sdy.mesh @mesh = <["a"=2]>
  func.func public @main(%arg0: tensor<1xf32>, %arg1: tensor<1xf32>, %arg2: tensor<2x1xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}, {}]>}) -> (tensor<2x1xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}, {}]>}) {
    %0:3 = "stablehlo.batch_norm_training"(%arg2, %arg0, %arg1) <{epsilon = 0.25 : f32, feature_index = 1 : i64}> {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{?}, {}]>, <@mesh, [{?}]>, <@mesh, [{}]>]>} : (tensor<2x1xf32>, tensor<1xf32>, tensor<1xf32>) -> (tensor<2x1xf32>, tensor<1xf32>, tensor<1xf32>)
    return %0#0 : tensor<2x1xf32>
  }
}
