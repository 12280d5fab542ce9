module {
  sdy.mesh @other = <["p"=2]>
  func.func public @main(%arg0: tensor<1xf32>, %arg1: tensor<1xf32>, %arg2: tensor<3x1xf32>) -> (tensor<3x1xf32>) {
    %0 = sdy.sharding_constraint %arg2 <@other, [{"p"}, {}]> : tensor<3x1xf32>
    %1:3 = "stablehlo.batch_norm_training"(%0, %arg0, %arg1) <{epsilon = 0.25 : f32, feature_index = 1 : i64}> {sdy.sharding = #sdy.sharding_per_value<[<@other, [{}, {}]>, <@other, [{?}]>, <@other, [{}]>]>} : (tensor<3x1xf32>, tensor<1xf32>, tensor<1xf32>) -> (tensor<3x1xf32>, tensor<1xf32>, tensor<1xf32>)
    return %1#0 : tensor<3x1xf32>
  }
}
