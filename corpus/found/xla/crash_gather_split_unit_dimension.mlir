module {
  sdy.mesh @mesh = <["a"=2, "b"=2]>
  func.func public @main(%arg0: tensor<1x2x4xi32>, %arg1: tensor<2x1xi32>) -> (tensor<2x4x1xi32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"b", "a"}, {}]>}) {
    %0 = sdy.sharding_constraint %arg1 <@mesh, [{"b"}, {"a"}]> : tensor<2x1xi32>
    %1 = "stablehlo.gather"(%0, %arg0) <{dimension_numbers = #stablehlo.gather<offset_dims = [2], operand_batching_dims = [0], start_indices_batching_dims = [1], start_index_map = [1], index_vector_dim = 0>, slice_sizes = array<i64: 1, 1>}> : (tensor<2x1xi32>, tensor<1x2x4xi32>) -> tensor<2x4x1xi32>
    return %1 : tensor<2x4x1xi32>
  }
}
