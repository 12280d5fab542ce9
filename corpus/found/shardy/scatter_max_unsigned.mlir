module {
  sdy.mesh @mesh = <["a"=2]>
  func.func public @main(%arg0: tensor<2xui16>, %arg1: tensor<1xui16>, %arg2: tensor<2x1xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}, {}]>}) -> (tensor<1xui16>) {
    %0 = "stablehlo.scatter"(%arg1, %arg2, %arg0) <{scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
    ^bb0(%arg3: tensor<ui16>, %arg4: tensor<ui16>):
      %1 = stablehlo.maximum %arg3, %arg4 : tensor<ui16>
      stablehlo.return %1 : tensor<ui16>
    }) : (tensor<1xui16>, tensor<2x1xi32>, tensor<2xui16>) -> tensor<1xui16>
    return %0 : tensor<1xui16>
  }
}
