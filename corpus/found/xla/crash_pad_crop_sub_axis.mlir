module {
  sdy.mesh @mesh = <["b"=4]>
  func.func public @main(%arg0: tensor<2x4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"b"}]>}) -> (tensor<2x1xf32>) {
    %0 = stablehlo.constant dense<6.0> : tensor<f32>
    %1 = stablehlo.pad %arg0, %0, low = [0, -3], high = [0, 0], interior = [0, 0] {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{"b":(2)2}, {}]>]>} : (tensor<2x4xf32>, tensor<f32>) -> tensor<2x1xf32>
    return %1 : tensor<2x1xf32>
  }
}
