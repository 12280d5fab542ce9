module {
  sdy.mesh @mesh = <["a"=2, "b"=2, "c"=2]>
  func.func public @main(%arg0: tensor<2x4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"b"}, {"c", "a"}]>}, %arg1: tensor<2x1x4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"c"}, {}, {"a", "b"}]>}) -> (tensor<4x1xf32>) {
    %0 = stablehlo.dot_general %arg1, %arg0, batching_dims = [2] x [1], contracting_dims = [0] x [0] {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{"b"}, {"a", "c"}]>]>} : (tensor<2x1x4xf32>, tensor<2x4xf32>) -> tensor<4x1xf32>
    return %0 : tensor<4x1xf32>
  }
}
