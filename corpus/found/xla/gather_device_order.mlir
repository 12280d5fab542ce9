module {
  sdy.mesh @mesh = <["a"=2, "b"=3], device_ids=[2, 1, 3, 0, 4, 5]>
  func.func public @main(%arg0: tensor<2xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}]>}, %arg1: tensor<1xi32>) -> (tensor<1xf32>) {
    %0 = "stablehlo.gather"(%arg0, %arg1) <{dimension_numbers = #stablehlo.gather<offset_dims = [0], start_index_map = [0], index_vector_dim = 0>, slice_sizes = array<i64: 1>}> {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{"b"}]>]>} : (tensor<2xf32>, tensor<1xi32>) -> tensor<1xf32>
    return %0 : tensor<1xf32>
  }
}
