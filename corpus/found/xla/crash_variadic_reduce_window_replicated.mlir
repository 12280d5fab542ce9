module {
  sdy.mesh @mesh = <["a"=2]>
  func.func public @main(%arg0: tensor<2xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}]>}, %arg1: tensor<2xf32>) -> (tensor<2xf32>) {
    %0 = stablehlo.constant dense<0.0> : tensor<f32>
    %1 = stablehlo.constant dense<0x7F800000> : tensor<f32>
    %2:2 = "stablehlo.reduce_window"(%arg0, %arg1, %0, %1) <{window_dimensions = array<i64: 1>, window_strides = array<i64: 1>}> ({
    ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>, %arg4: tensor<f32>, %arg5: tensor<f32>):
      %3 = stablehlo.add %arg2, %arg4 : tensor<f32>
      %4 = stablehlo.minimum %arg3, %arg5 : tensor<f32>
      stablehlo.return %3, %4 : tensor<f32>, tensor<f32>
    }) {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{?}]>, <@mesh, [{}]>]>} : (tensor<2xf32>, tensor<2xf32>, tensor<f32>, tensor<f32>) -> (tensor<2xf32>, tensor<2xf32>)
    %5 = sdy.reshard %2#0 <@mesh, [{}]> : tensor<2xf32>
    return %5 : tensor<2xf32>
  }
}
