module {
  sdy.mesh @mesh = <["a"=6]>
  func.func public @main(%arg0: tensor<1x1xi32>, %arg1: tensor<2x2xi32>) -> (tensor<2x1xi32>) {
    %0 = sdy.sharding_constraint %arg1 <@mesh, [{"a":(1)2}, {}]> : tensor<2x2xi32>
    %1 = "stablehlo.gather"(%arg0, %0) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [1], start_index_map = [1, 0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 1>}> {sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{}, {"a":(3)2}]>]>} : (tensor<1x1xi32>, tensor<2x2xi32>) -> tensor<2x1xi32>
    return %1 : tensor<2x1xi32>
  }
}
