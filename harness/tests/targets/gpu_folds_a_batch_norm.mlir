module {
  sdy.mesh @mesh = <["a"=2]>
  func.func public @main(%arg0: tensor<2x4xf32>, %arg1: tensor<4xf32>, %arg2: tensor<2x4xf32>) -> (tensor<8xf32>) {
    %0 = stablehlo.constant dense<[-3.0, 6.0, -2.0, 6.0]> : tensor<4xf32>
    %1 = sdy.reshard %0 <@mesh, [{"a"}]> : tensor<4xf32>
    %2 = stablehlo.constant dense<[0.0, 2.0, 6.0, 1.0]> : tensor<4xf32>
    %3 = stablehlo.multiply %2, %2 : tensor<4xf32>
    %4:3 = "stablehlo.batch_norm_grad"(%arg0, %1, %arg1, %3, %arg2) <{epsilon = 0.25 : f32, feature_index = 1 : i64}> {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{}, {}]>, <@mesh, [{?}]>, <@mesh, [{}]>]>} : (tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<2x4xf32>) -> (tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>)
    %5 = stablehlo.reshape %4#0 : (tensor<2x4xf32>) -> tensor<8xf32>
    %6 = stablehlo.floor %5 : tensor<8xf32>
    return %6 : tensor<8xf32>
  }
}
