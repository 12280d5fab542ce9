module {
  sdy.mesh @mesh = <["a"=5, "b"=2, "c"=2]>
  func.func public @main(%arg0: tensor<1x2xi32>, %arg1: tensor<2x1xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"c"}, {}]>}) -> (tensor<2x2xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"c"}, {"b"}]>}) {
    %0 = "stablehlo.gather"(%arg1, %arg0) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [1], start_index_map = [1], index_vector_dim = 0>, slice_sizes = array<i64: 2, 1>}> : (tensor<2x1xf32>, tensor<1x2xi32>) -> tensor<2x2xf32>
    return %0 : tensor<2x2xf32>
  }
}
