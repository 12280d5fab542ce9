module {
  sdy.mesh @mesh = <["a"=2, "b"=2], device_ids=[1, 3, 2, 0]>
  func.func public @main(%arg0: tensor<2x3xi32>, %arg1: tensor<1x3x3x1xf32>) -> (tensor<2x1x1xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}, {}, {}]>}) {
    %0 = sdy.sharding_constraint %arg1 <@mesh, [{}, {}, {"b"}, {}]> : tensor<1x3x3x1xf32>
    %1 = "stablehlo.gather"(%0, %arg0) <{dimension_numbers = #stablehlo.gather<offset_dims = [1, 2], collapsed_slice_dims = [2, 3], start_index_map = [3, 0, 1], index_vector_dim = 1>, slice_sizes = array<i64: 1, 1, 1, 1>}> : (tensor<1x3x3x1xf32>, tensor<2x3xi32>) -> tensor<2x1x1xf32>
    return %1 : tensor<2x1x1xf32>
  }
}
