module {
  sdy.mesh @mesh = <["b"=2]>
  func.func public @main(%arg0: tensor<1x2x1xf32>, %arg1: tensor<1x2x1xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"b"}, {}]>}, %arg2: tensor<1x2xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {"b"}]>}, %arg3: tensor<1x2xf32> {sdy.sharding = #sdy.sharding<@mesh, [{}, {}]>}, %arg4: tensor<1x2x1xi32>) -> (tensor<1x2x1xf32>) {
    %0:2 = "stablehlo.scatter"(%arg0, %arg1, %arg4, %arg2, %arg3) <{scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0, 1], input_batching_dims = [2], scatter_indices_batching_dims = [0], scatter_dims_to_operand_dims = [1], index_vector_dim = 2>}> ({
    ^bb0(%arg5: tensor<f32>, %arg6: tensor<f32>, %arg7: tensor<f32>, %arg8: tensor<f32>):
      %1 = stablehlo.add %arg5, %arg7 : tensor<f32>
      %2 = stablehlo.add %arg6, %arg8 : tensor<f32>
      stablehlo.return %1, %2 : tensor<f32>, tensor<f32>
    }) : (tensor<1x2x1xf32>, tensor<1x2x1xf32>, tensor<1x2x1xi32>, tensor<1x2xf32>, tensor<1x2xf32>) -> (tensor<1x2x1xf32>, tensor<1x2x1xf32>)
    return %0#0 : tensor<1x2x1xf32>
  }
}
