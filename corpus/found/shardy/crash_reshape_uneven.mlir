module {
  sdy.mesh @mesh = <["a"=6]>
  func.func public @main(%arg0: tensor<8x1xf32>) -> (tensor<4x2xf32>) {
    %0 = sdy.sharding_constraint %arg0 <@mesh, [{"a"}, {}]> : tensor<8x1xf32>
    %1 = stablehlo.reshape %0 : (tensor<8x1xf32>) -> tensor<4x2xf32>
    return %1 : tensor<4x2xf32>
  }
}
