module {
  sdy.mesh @mesh = <["a"=2, "b"=2], device_ids=[0, 1, 3, 2]>
  func.func public @main(%arg0: tensor<2xf32>, %arg1: tensor<2x4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}, {"b"}]>}) -> (tensor<4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"b", "a"}]>}) {
    %0 = stablehlo.dot_general %arg0, %arg1, contracting_dims = [0] x [0] : (tensor<2xf32>, tensor<2x4xf32>) -> tensor<4xf32>
    return %0 : tensor<4xf32>
  }
}
