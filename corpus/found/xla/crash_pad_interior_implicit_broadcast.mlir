module {
  sdy.mesh @mesh = <["a"=6]>
  func.func public @main(%arg0: tensor<5xf32>, %arg1: tensor<18xf32>) -> (tensor<18xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}]>}) {
    %0 = stablehlo.constant dense<-3.0> : tensor<f32>
    %1 = stablehlo.pad %arg0, %0, low = [0], high = [5], interior = [2] : (tensor<5xf32>, tensor<f32>) -> tensor<18xf32>
    %2 = stablehlo.multiply %arg1, %1 : tensor<18xf32>
    return %2 : tensor<18xf32>
  }
}
