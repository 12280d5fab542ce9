module {
  sdy.mesh @mesh = <["a"=2, "b"=2]>
  func.func public @main(%arg0: tensor<1x1xf32>, %arg1: tensor<2x4xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}, {}]>}, %arg2: tensor<4x2xf32>) -> (tensor<2xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}]>}, tensor<4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"b", "a"}]>}) {
    %0 = "stablehlo.gather"(%arg0, %arg1) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0, 1], start_index_map = [0, 1], index_vector_dim = 0>, slice_sizes = array<i64: 1, 1>}> : (tensor<1x1xf32>, tensor<2x4xi32>) -> tensor<4xf32>
    %1 = stablehlo.dot_general %0, %arg2, contracting_dims = [0] x [0] : (tensor<4xf32>, tensor<4x2xf32>) -> tensor<2xf32>
    return %1, %0 : tensor<2xf32>, tensor<4xf32>
  }
}
