module {
  sdy.mesh @mesh = <["b"=2]>
  func.func public @main(%arg0: tensor<2xf32>) -> (tensor<2xf32>) {
    %0 = sdy.manual_computation(%arg0) in_shardings=[<@mesh, [{}]>] out_shardings=[<@mesh, [{}]>] manual_axes={} (%arg1: tensor<2xf32>) {
      %1 = stablehlo.constant dense<0.0> : tensor<2xf32>
      %2 = stablehlo.iota dim = 0 : tensor<2xf32>
      %3 = stablehlo.iota dim = 0 {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{"b"}]>]>} : tensor<2xf32>
      %4:3 = "stablehlo.batch_norm_grad"(%arg1, %1, %2, %3, %2) <{epsilon = 0.25 : f32, feature_index = 0 : i64}> {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{?}]>, <@mesh, [{}]>, <@mesh, [{?}]>]>} : (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>)
      sdy.return %4#0 : tensor<2xf32>
    } : (tensor<2xf32>) -> tensor<2xf32>
    return %0 : tensor<2xf32>
  }
}
