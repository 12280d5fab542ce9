module {
  sdy.mesh @mesh = <["a"=2]>
  func.func public @main(%arg0: tensor<2x1xi32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}, {}]>}, %arg1: tensor<2x1xf32>, %arg2: tensor<2x2xf32>) -> (tensor<2x2xf32>) {
    %0 = "stablehlo.scatter"(%arg2, %arg0, %arg1) <{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
    ^bb0(%arg3: tensor<f32>, %arg4: tensor<f32>):
      %1 = stablehlo.minimum %arg3, %arg4 : tensor<f32>
      stablehlo.return %1 : tensor<f32>
    }) : (tensor<2x2xf32>, tensor<2x1xi32>, tensor<2x1xf32>) -> tensor<2x2xf32>
    return %0 : tensor<2x2xf32>
  }
}
