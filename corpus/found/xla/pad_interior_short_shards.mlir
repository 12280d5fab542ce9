module {
  sdy.mesh @mesh = <["a"=4]>
  func.func public @main(%arg0: tensor<2xf32>) -> (tensor<4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}]>}) {
    %0 = stablehlo.constant dense<4.0> : tensor<f32>
    %1 = stablehlo.pad %arg0, %0, low = [0], high = [1], interior = [1] : (tensor<2xf32>, tensor<f32>) -> tensor<4xf32>
    return %1 : tensor<4xf32>
  }
}
