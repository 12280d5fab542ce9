module {
  sdy.mesh @mesh = <["a"=2, "b"=4]>
  func.func public @main(%arg0: tensor<4x1x2xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}, {"a"}]>}, %arg1: tensor<2xf32>) -> (tensor<4x1xf32>) {
    %0 = stablehlo.dot_general %arg0, %arg1, contracting_dims = [2] x [0] {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{"b":(2)2, "b":(1)2}, {"a"}]>]>} : (tensor<4x1x2xf32>, tensor<2xf32>) -> tensor<4x1xf32>
    return %0 : tensor<4x1xf32>
  }
}
