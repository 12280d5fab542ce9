module {
  sdy.mesh @mesh = <["a"=3]>
  func.func public @main(%arg0: tensor<4x9xf32>) -> (tensor<6x3x2xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}, {}, {}]>}) {
    %0 = stablehlo.reshape %arg0 : (tensor<4x9xf32>) -> tensor<6x3x2xf32>
    return %0 : tensor<6x3x2xf32>
  }
}
