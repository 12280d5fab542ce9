module {
  sdy.mesh @mesh = <["b"=2, "c"=2]>
  func.func public @main(%arg0: tensor<3xf32>, %arg1: tensor<2xi32>) -> (tensor<2xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"b"}]>}) {
    %0 = sdy.sharding_constraint %arg0 <@mesh, [{"c"}]> : tensor<3xf32>
    %1 = "stablehlo.gather"(%0, %arg1) <{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1>}> : (tensor<3xf32>, tensor<2xi32>) -> tensor<2xf32>
    return %1 : tensor<2xf32>
  }
}
